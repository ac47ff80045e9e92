"""Claims, their cases, and the rule that turns cases into a verdict."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd
import yaml
from numpy.typing import ArrayLike

from aelib.chapter.text import number, typeset

NOT_COMPARABLE = "not comparable"


@dataclass(frozen=True)
class Case:
    """One data set, row or dimension of a claim. What is unknown or undefined is ``None``."""

    name: str
    paper: float | None
    mean: float | None
    sd: float | None
    n: int
    holds: bool

    @classmethod
    def of(cls, name: str, values: ArrayLike, *, holds: Any, paper: float | None = None) -> "Case":
        """Summarize one measurement per seed. ``holds`` is the criterion, applied to the means."""
        sample = np.asarray(values, dtype=np.float64).ravel()
        mean = sample.mean() if sample.size else None
        sd = sample.std(ddof=1) if sample.size > 1 else None
        return cls(name, _finite(paper), _finite(mean), _finite(sd), sample.size, bool(holds))


@cache
def catalogue() -> dict[str, dict[str, Any]]:
    """The statement and criterion of every claim, by id, in the order of the book."""
    return dict(yaml.safe_load((files("aelib.chapter") / "claims.yml").read_text(encoding="utf-8")))


def verdict(cases: Sequence[Case], *, own: bool, comparable: bool) -> str:
    if not comparable or not cases:
        return NOT_COMPARABLE
    held = sum(case.holds for case in cases)
    if own:
        return "holds" if held == len(cases) else "fails"
    return "reproduced" if held == len(cases) else "partly" if held else "not reproduced"


def judge(
    claim_id: str, notebook: str, cases: Sequence[Case], measure: str, *, comparable: bool
) -> dict[str, Any]:
    """A claim as ``claims.json`` stores it."""
    entry = catalogue()[claim_id]
    return {
        "id": claim_id,
        "statement": entry["statement"],
        "criterion": f"{entry['criterion']} Reported: {measure.rstrip('.')}.",
        "verdict": verdict(cases, own=entry.get("own", False), comparable=comparable),
        "notebook": notebook,
        "cases": [asdict(case) for case in cases],
    }


def mean_and_spread(case: Mapping[str, Any]) -> str:
    """A stored case as "mean ± standard deviation"."""
    if case["mean"] is None:
        return "undefined"
    return number(case["mean"]) + (f" ± {typeset(case['sd'], '.2g')}" if case["sd"] else "")


def case_table(claim: Mapping[str, Any]) -> pd.DataFrame:
    """A stored claim's cases, for readers."""
    rows = [
        {
            "Case": case["name"],
            "Source": "–" if case["paper"] is None else number(case["paper"]),
            "Ours (mean ± sd)": mean_and_spread(case),
            "Runs": case["n"],
            "Criterion met": "yes" if case["holds"] else "no",
        }
        for case in claim["cases"]
    ]
    table = pd.DataFrame(rows)
    return table.drop(columns="Source") if rows and set(table["Source"]) == {"–"} else table


def _finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
