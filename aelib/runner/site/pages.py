"""Turns an executed notebook into a page: today's prose, folded code, and how to rerun it."""

import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
from nbformat.v4 import new_markdown_cell

from aelib.chapter.text import counted
from aelib.runner.results import Results, files_of
from aelib.sources import read_notebook


def compose(root: Path, path: Path) -> str:
    """The page for the executed notebook at ``path``, in a book whose sources are in ``root``."""
    name, notebook = path.stem, read_notebook(path)
    if path.parent == root / "book" / "results":
        notebook.cells = with_current_prose(
            notebook.cells, read_notebook(root / "notebooks" / path.name).cells
        )
        discussion = root / "book" / "discussion" / f"{name}.md"
        if discussion.exists():
            notebook.cells.append(new_markdown_cell(discussion.read_text(encoding="utf-8")))
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        tags = cell.metadata.get("tags", [])
        what = "parameters" if "parameters" in tags else "changed parameters" if tags else "code"
        cell.metadata["tags"] = [*tags, "hide-input"]
        cell.metadata["mystnb"] = {
            "code_prompt_show": f"Show {what}",
            "code_prompt_hide": f"Hide {what}",
        }
        for output in cell.outputs:
            if output.get("metadata", {}).get("aelib") == "caption":
                text = output.data["text/markdown"]
                output.data["text/markdown"] = f":::{{container}} aelib-caption\n{text}\n:::"
    entry = Results.read(path.parent).notebooks[name]
    notebook.cells.append(new_markdown_cell(_rerun_section(path, entry)))
    return str(nbformat.writes(notebook))


def with_current_prose(executed: list[Any], current: list[Any]) -> list[Any]:
    """The executed code cells among the source notebook's Markdown: prose needs no rerun."""
    code = [cell for cell in executed if cell.cell_type == "code"]
    if len(code) != sum(cell.cell_type == "code" for cell in current):
        return executed
    return [code.pop(0) if cell.cell_type == "code" else cell for cell in current]


def alt_texts(path: Path) -> list[str]:
    """The descriptions of an executed notebook's figures, in order."""
    return [
        output.get("metadata", {}).get("image/png", {}).get("alt", "")
        for cell in read_notebook(path).cells
        for output in cell.get("outputs", [])
        if "image/png" in output.get("data", {})
    ]


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:.1f} min"


def _rerun_section(path: Path, entry: Mapping[str, Any]) -> str:
    name = path.stem
    options = "".join(
        f" \\\n  -p {key} {shlex.quote(value if isinstance(value, str) else json.dumps(value))}"
        for key, value in entry["overrides"].items()
    )
    files = [file.name for file in files_of(path.parent, [name]) if file.suffix != ".png"]
    downloads = " · ".join(f"{{download}}`{file}`" for file in files)
    reused = entry["cache"]["reused"]
    cache = f"reusing {counted(reused, 'cached result')}" if reused else "with nothing cached"
    return (
        f"## Rerun this page\n\n````bash\npapermill notebooks/{name}.ipynb out.ipynb{options}\n````"
        f"\n\nThis run took {duration(entry['seconds'])} on {entry['hardware']['cores']} cores, "
        f"{cache}. To change a parameter, see {{doc}}`/book/manual/rerun`."
        f"\n\nDownloads: {downloads}"
    )
