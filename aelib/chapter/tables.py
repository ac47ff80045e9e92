"""A table as CSV, HTML and LaTeX. Labels from a reader's files stay plain in each."""

import html
import re
from typing import Any

import pandas as pd
from pylatexenc.latexencode import unicode_to_latex

from aelib.chapter.text import number, typeset

#: The sign and the whole part of a number that starts a cell, as in "−1,024.5 ± 2".
_WHOLE_PART = re.compile(r"(−?)(\d[\d,]*)(\.\d+)?%?( .*)?")
_MISSING = "–"


def to_csv(frame: pd.DataFrame) -> str:
    """CSV in which a spreadsheet finds no formula: such a cell starts with an apostrophe."""

    def inert(cell: Any) -> Any:
        risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{cell}" if risky and not re.fullmatch(r"[+-][\d.]+", cell) else cell

    safe = _with_named_index(frame)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].map(inert)
    return safe.rename(columns=inert).to_csv(index=False, float_format="%.8g", lineterminator="\n")


def to_html(frame: pd.DataFrame, caption: str) -> str:
    """A small table with its caption above it."""
    table = _with_named_index(frame).astype(object).apply(_as_text)
    markup = table.to_html(index=False, border=0, classes="table").replace(" ± ", "&nbsp;±&nbsp;")
    return (
        '<div class="aelib-table tex2jax_ignore mathjax_ignore">'
        f'<p class="aelib-caption">{html.escape(caption)}</p>{markup}</div>'
    )


def to_latex(frame: pd.DataFrame, caption: str, label: str) -> str:
    """The same table for a document that loads ``booktabs``, with its decimal points aligned."""
    cells = _with_named_index(frame).astype(object).apply(_as_text).apply(_aligned)
    return str(
        cells.rename(columns=_escaped).to_latex(
            index=False, caption=_escaped(caption) or None, label=re.sub(r"[^\w:-]", "-", label)
        )
    )


def _with_named_index(frame: pd.DataFrame) -> pd.DataFrame:
    numbered = frame.index.names == [None] and pd.api.types.is_integer_dtype(frame.index)
    return frame.reset_index(drop=numbered).rename(columns={} if numbered else {"index": ""})


def _as_text(column: pd.Series) -> pd.Series:
    """In a column that was rounded, numbers get back their last zeros, up to four digits."""
    floats = [cell for cell in column.dropna() if isinstance(cell, float)]
    most = next((n for n in range(5) if all(round(cell, n) == cell for cell in floats)), None)

    def text_of(cell: Any) -> str:
        if pd.isna(cell):
            return _MISSING
        if not isinstance(cell, float):
            return " ".join(str(cell).split())
        if most is None or abs(cell) >= 1000:
            return number(cell)
        return typeset(cell, f".{min(most, 4 - len(str(int(abs(cell))).lstrip('0')))}f")

    return column.map(text_of)


def _aligned(column: pd.Series) -> pd.Series:
    """In a column of numbers, invisible signs and digits make every whole part equally wide."""
    found = {cell: _WHOLE_PART.fullmatch(" ".join(cell.split())) for cell in column}
    numbers = {cell: match for cell, match in found.items() if match}
    if found.keys() - {_MISSING} != numbers.keys():
        return column.map(_escaped)
    sign = max((match[1] for match in numbers.values()), default="")
    widest = max((re.sub(r"\d", "0", match[2]) for match in numbers.values()), key=len, default="")

    def padded(cell: str) -> str:
        match = numbers.get(cell)
        space = ("" if match[1] else sign) + widest[: -len(match[2])] if match else ""
        return rf"\phantom{{{_escaped(space)}}}" * bool(space) + _escaped(cell)

    return column.map(padded)


def _escaped(text: object) -> str:
    latex = unicode_to_latex(" ".join(str(text).split()), unknown_char_warning=False)
    # After the end of a row, TeX would take these for its options.
    return re.sub(r"^[\[*]", r"{\g<0>}", latex)
