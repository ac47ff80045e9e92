"""Numbers and verdicts for prose, looked up in the published run so that none is typed."""

import re
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal, localcontext
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aelib.chapter.text import typeset
from aelib.errors import InputError
from aelib.runner.results import Results

_SUMMARIES = {"mean": "mean", "min": "min", "max": "max", "sd": "std", "sum": "sum"}
_DIRECTIONS = {"up": ROUND_CEILING, "down": ROUND_FLOOR}


def measured(book: Path, query: str) -> str:
    """Answer ``FILE; [max|min|sd|sum] COLUMN; column=value; …; [up|down] FORMAT`` with one number.

    ``FILE`` is a CSV file in ``book/results``, or ``benchmarks/NAME``, or ``run`` for the
    times in ``run.json``. The default summary of the matching rows is their mean.
    A bound stays true only if it is rounded ``up``, or for a lower one ``down``.
    """
    try:
        stem, column, *filters, style = (
            part.strip() for part in " ".join(query.split()).split(";")
        )
        rows = _table(book, stem)
        for name, _, wanted in (condition.partition("=") for condition in filters):
            rows = rows[_matches(rows[name.strip()], wanted.strip())]
        summary, _, rest = column.partition(" ")
        summary, column = (summary, rest) if summary in _SUMMARIES and rest else ("mean", column)
        value = float(rows[column].agg(_SUMMARIES[summary]))
        if rows.empty or np.isnan(value):
            raise ValueError("no row has a value")
        direction, _, style = style.rpartition(" ")
        if not direction:
            return typeset(value, style)
        with localcontext(rounding=_DIRECTIONS[direction]):
            return typeset(Decimal(repr(value)), style)
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"The run has no number for {query!r}: {error!r}.") from None


def claim(book: Path, claim_id: str) -> dict[str, Any]:
    for stored in Results.read(book / "results").claims:
        if stored["id"] == claim_id:
            return stored
    raise InputError(f"The published run has no claim {claim_id!r}.")


def resolve(book: Path, markdown: str) -> str:
    """Plain Markdown, with every ``measured``, ``verdict`` and ``support`` role as its text."""
    text = re.sub(r"\{measured\}`([^`]*)`", lambda role: measured(book, role[1]), markdown)
    return re.sub(r"\{(verdict|support)\}`([^`]*)`", lambda r: claim(book, r[2])[r[1]], text)


@cache
def _table(book: Path, stem: str) -> pd.DataFrame:
    if stem == "run":
        runs = pd.DataFrame.from_dict(Results.read(book / "results").notebooks, orient="index")
        return runs.assign(notebook=runs.index, cold_hours=runs["cold_seconds"] / 3600)
    return pd.read_csv(book / ("" if "/" in stem else "results") / f"{stem}.csv")


def _matches(column: pd.Series, wanted: str) -> Any:
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        return np.isclose(column, float(wanted), rtol=1e-6, atol=0)
    return column.astype(str) == wanted
