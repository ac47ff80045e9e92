"""A stored claim in words and as a table, the same in a notebook, the book and the terminal."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from aelib.chapter import bounds
from aelib.chapter.stored import as_today
from aelib.chapter.text import number, typeset


def mean_and_spread(case: Mapping[str, Any], upper_bound: bool = False) -> str:
    """A case as "mean ± standard deviation", or as "mean (interval)" if it has one."""
    if case["mean"] is None:
        return "undefined"
    if case.get("low") is not None:  # format 1 has no intervals
        values = case["mean"], bounds.down(case["low"], 3), bounds.up(case["high"], 3)
        mean, low, high = (typeset(value, ".3g") for value in values)
        return f"{mean} ({low} to {high})"
    mean = number(bounds.up(case["mean"]) if upper_bound else case["mean"])
    return mean + (f" ± {typeset(case['sd'], '.2g')}" if case["sd"] else "")


def measurements(claim: Mapping[str, Any]) -> list[str]:
    is_bound = claim["upper_bound"]
    return [f"{case['name']}: {mean_and_spread(case, is_bound)}" for case in claim["cases"]]


def undecided(claim: Mapping[str, Any]) -> str:
    """What to add to a verdict that some of the cases had no part in."""
    total, count = len(claim["cases"]), sum(not case["decided"] for case in claim["cases"])
    return f" ({count} of {total} cases undecided)" if 0 < count < total else ""


def weight(claim: Mapping[str, Any]) -> str:
    """The second answer with its reason, or why the claim counts as no finding."""
    if claim["check"]:
        return f"This is a consistency check, and not a finding: {claim['check']}"
    return f"The evidence is {claim['support']}. {claim['reason']}"


def case_table(claim: Mapping[str, Any]) -> pd.DataFrame:
    """A claim's cases, then those of its control and of its rivals."""
    claim = as_today(claim)
    tests = [("Control", claim["control"])] if claim["control"] else []
    tests += [(f"With {rival['name']}", rival) for rival in claim["rivals"]]
    cases = claim["cases"] + [
        case | {"name": f"{label}: {case['name']}"}
        for label, test in tests
        for case in test["cases"]
    ]
    heading = "Ours (mean ± sd)"
    if any(case["low"] is not None for case in cases):
        mixed = any(case["low"] is None and case["sd"] for case in cases)
        heading = f"Ours (mean{' ± sd, or with its' if mixed else ','} 95% interval)"
    rows = [
        {
            "Case": case["name"],
            "Source": "–" if case["paper"] is None else number(case["paper"]),
            heading: mean_and_spread(case, claim["upper_bound"]),
            "Also": case.get("note") or "–",
            "Sample size": case["n"],
            "Criterion met": ("yes" if case["holds"] else "no") if case["decided"] else "undecided",
        }
        for case in cases
    ]
    table = pd.DataFrame(rows)
    return table.drop(columns=[name for name in table if set(table[name]) == {"–"}])
