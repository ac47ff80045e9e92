"""Directives that tabulate ``claims.json`` and ``run.json``."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.util.docutils import SphinxDirective

from aelib.chapter.claims import mean_and_spread
from aelib.chapter.text import number, plain
from aelib.runner import compare
from aelib.runner.book import RERUN_FOLDER
from aelib.runner.results import Results
from aelib.runner.site.pages import duration, machine, short_commit

PUBLISHED = "book/results"


class _FromResults(SphinxDirective):
    def markdown(self) -> str:
        raise NotImplementedError

    def results(self, folder: str = PUBLISHED) -> Results:
        return Results.read(Path(self.env.srcdir, folder))

    def run(self) -> list[nodes.Node]:
        return self.parse_text_to_nodes(self.markdown())


class VerdictSummary(_FromResults):
    """The published claims by verdict, each a link to its evidence."""

    def markdown(self) -> str:
        claims, rows = self.results().claims, []
        for verdict in ("reproduced", "partly", "not reproduced", "holds", "fails"):
            if group := [claim for claim in claims if claim["verdict"] == verdict]:
                owner = "Ours" if verdict in ("holds", "fails") else "Theirs"
                links = " · ".join(_link(claim["id"], claim) for claim in group)
                rows.append([f"{owner}: {{verdict}}`{group[0]['id']}`", links])
        return _table(["Claims", "Evidence"], rows)


class VerdictTable(_FromResults):
    """Every published claim of the notebooks named as arguments, case by case."""

    optional_arguments = 99

    def markdown(self) -> str:
        blocks = []
        for claim in self.results().claims:
            if claim["notebook"] in self.arguments:
                rows = [
                    [
                        plain(case["name"]),
                        "–" if case["paper"] is None else number(case["paper"]),
                        mean_and_spread(case),
                        str(case["n"]),
                        "yes" if case["holds"] else "no",
                    ]
                    for case in claim["cases"]
                ]
                blocks += [
                    f"{{verdict}}`{claim['id']}` **{plain(claim['statement'])}**\\\n"
                    f"{plain(claim['criterion'])} Evidence: {_link(claim['id'], claim)}.",
                    _table(["Case", "Source", "Ours (mean ± sd)", "Runs", "Met"], rows),
                ]
        return "\n\n".join(blocks)


class RerunLandmarks(_FromResults):
    """What a rerun got for the numbers that the paper states."""

    def markdown(self) -> str:
        rows = compare.landmarks(self.results(RERUN_FOLDER))
        return _table(compare.LANDMARK_HEADINGS, [list(map(plain, row)) for row in rows])


class RerunClaims(_FromResults):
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
        summary = plain(compare.summary(outcomes) if run.claims else compare.NO_CLAIM)
        return f"{summary}\n\n{_table(['Claim', 'Your run', 'Published', 'Comparison'], rows)}"


class RunTable(_FromResults):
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
                entry["date"],
                short_commit(entry),
            ]
            for name, entry in entries.items()
        ]
        machines = dict.fromkeys(
            f"{machine(entry)}; "
            + ", ".join(f"{name} {version}" for name, version in entry["packages"].items())
            for entry in entries.values()
        )
        table = _table(["Notebook", "Time", "Memory", "Cache", "Date", "Commit"], rows)
        return "\n\n".join([table, *(f"Run on {plain(text)}." for text in machines)])


def _link(text: str, claim: Mapping[str, Any], folder: str = PUBLISHED) -> str:
    return f"{{doc}}`{text} </{folder}/{claim['notebook']}>`"


def _findings(claim: Mapping[str, Any]) -> str:
    cases = (f"{plain(case['name'])}: {mean_and_spread(case)}" for case in claim["cases"])
    return "<br>".join([f"**{claim['verdict']}**", *cases])


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if rows else ""
