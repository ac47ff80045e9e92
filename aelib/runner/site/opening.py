"""Opens a results page with its question, its answer and its figure.

``book/discussion/NAME.md`` starts with YAML that names the ``figure`` and the ``table`` to show,
counting from 1, and the page's ``symbols``. Its text up to the first heading is the answer.
"""

from pathlib import Path
from typing import Any

import yaml
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

#: The type of each one's output, and how many outputs it has with its caption.
_OUTPUTS = {"figure": ("image/png", 2), "table": ("text/html", 1)}


def with_discussion(cells: list[Any], path: Path, notice: str) -> list[Any]:
    """The page's cells in the order of reading. ``notice`` goes beneath the answer."""
    _, header, text = path.read_text(encoding="utf-8").split("---\n", 2)
    options = yaml.safe_load(header) or {}
    answer, _, discussion = text.partition("\n## ")
    blocks = cells[0].source.split("\n\n")
    asked = 1 + next((i for i, block in enumerate(blocks) if i and "?" in block), 1)
    opening = [*blocks[:asked], f":::{{admonition}} Answer\n:class: aelib-answer\n{answer}\n:::"]
    shown = [_take(cells, kind, options[kind]) for kind in options if kind in _OUTPUTS]
    below = [f"```{{symbols}} {options['symbols']}\n```"] if "symbols" in options else []
    below += [options.get("then", ""), notice, "## The experiment", *blocks[asked:]]
    return [
        new_markdown_cell("\n\n".join(opening)),
        *shown,
        new_markdown_cell("\n\n".join(below)),
        *cells[1:],
        new_markdown_cell(f"## {discussion}"),
    ]


def _take(cells: list[Any], kind: str, number: int) -> Any:
    """A cell with that figure or table and its caption, which leave their own."""
    media_type, length = _OUTPUTS[kind]
    outputs, place = [
        (cell.outputs, place)
        for cell in cells
        for place, output in enumerate(cell.get("outputs", []))
        if media_type in output.get("data", {})
    ][number - 1]
    taken = outputs[place : place + length]
    moved = f"*This step makes the {kind} at the top of the page.*"
    outputs[place : place + length] = [new_output("display_data", {"text/markdown": moved})]
    # MyST-NB drops a cell that has no source.
    return new_code_cell(kind, outputs=taken, metadata={"tags": ["remove-input"]})
