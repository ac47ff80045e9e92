"""Directives that tabulate ``claims.json`` and ``run.json``."""

from collections.abc import Mapping, Sequence
from typing import Any

from aelib.chapter import evidence
from aelib.chapter.text import plain
from aelib.runner import compare
from aelib.runner.book import RERUN_FOLDER
from aelib.runner.cost import cold_seconds, duration
from aelib.runner.site.directive import PUBLISHED, Generated
from aelib.runner.site.rerun_box import machine, short_commit
from aelib.runner.site.your_run import changes


class VerdictTable(Generated):
    """Every published claim of the notebooks named as arguments, case by case."""

    optional_arguments = 99

    def markdown(self) -> str:
        blocks = []
        for claim in self.results().claims:
            if claim["notebook"] in self.arguments:
                cases = evidence.case_table(claim).map(plain)
                question = "Does it hold?" if claim["own"] else "Does it come out again?"
                blocks += [
                    f"(claim-{claim['id']})=\n**{_link(claim['statement'], claim)}**",
                    f"- *{question}* {{verdict}}`{claim['id']}`{evidence.undecided(claim)}\n"
                    f"- *The criterion:* {plain(claim['criterion'])}\n"
                    f"- *What does it show?* {plain(evidence.weight(claim))}\n"
                    f"- *Its name in the files:* `{claim['id']}`",
                    _table(list(cases), cases.to_numpy().tolist()),
                ]
        return "\n\n".join(blocks)


class RerunChanges(Generated):
    """The parameters that the reader has changed in each notebook."""

    def markdown(self) -> str:
        rows = [
            [f"{{doc}}`{name} </{RERUN_FOLDER}/{name}>`", "<br>".join(own)]
            for name, entry in self.results(RERUN_FOLDER).notebooks.items()
            if (own := changes(name, entry)[0])
        ]
        return _table(["Notebook", "You changed"], rows)


class RerunLandmarks(Generated):
    """What a rerun got for the numbers that the paper states."""

    def markdown(self) -> str:
        rows = compare.landmarks(self.results(RERUN_FOLDER))
        return _table(compare.LANDMARK_HEADINGS, [list(map(plain, row)) for row in rows])


class RerunClaims(Generated):
    """A rerun's claims beside the published ones."""

    def markdown(self) -> str:
        run, published = self.results(RERUN_FOLDER), self.results()
        claims = [c for c in run.claims if run.notebooks[c["notebook"]]["profile"] != "quick"]
        old = {claim["id"]: claim for claim in published.claims}
        outcomes = [compare.compare(claim, run, published) for claim in claims]
        rows = [
            [
                _link(claim["id"], claim, RERUN_FOLDER),
                _findings(claim),
                _findings(old[claim["id"]]) if claim["id"] in old else "–",
                plain(compare.describe(outcome)),
            ]
            for claim, outcome in zip(claims, outcomes, strict=True)
        ]
        summary = compare.summary(outcomes) if run.claims else compare.NO_CLAIM
        return f"{summary}\n\n{_table(['Claim', 'Your run', 'Published', 'Comparison'], rows)}"


class RunTable(Generated):
    """Time, memory and origin of every notebook in the folder given as argument."""

    required_arguments = 1

    def markdown(self) -> str:
        folder = self.arguments[0]
        entries = self.results(folder).notebooks
        rows = [
            [
                f"{{doc}}`{name} </{folder}/{name}>`",
                duration(entry["seconds"]),
                f"{entry['peak_memory_gb']:.1f} GB",
                "cold" if entry["cold_cache"] else "warm",
                duration(seconds) if (seconds := cold_seconds(entry)) else "unknown",
                entry["date"],
                short_commit(entry),
            ]
            for name, entry in entries.items()
        ]
        machines = dict.fromkeys(machine(entry) for entry in entries.values())
        packages = dict.fromkeys(
            f"{name} {version}"
            for entry in entries.values()
            for name, version in entry["packages"].items()
            if name != "aelib"  # the commit says more
        )
        cold = "Estimate if cold"
        table = _table(["Notebook", "Time", "Memory", "Cache", cold, "Date", "Commit"], rows)
        lists = f"Machines: {'; '.join(machines)}. Packages: {', '.join(packages)}."
        return f"{table}\n\n{plain(lists)}"


def _link(text: str, claim: Mapping[str, Any], folder: str = PUBLISHED) -> str:
    return f"{{doc}}`{text} </{folder}/{claim['notebook']}>`"


def _findings(claim: Mapping[str, Any]) -> str:
    verdict = f"**{claim['verdict']}**{evidence.undecided(claim)}"
    return "<br>".join([verdict, *map(plain, evidence.measurements(claim))])


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if rows else ""
