"""Turns an executed notebook into a page: today's prose, folded code, and how to rerun it."""

from pathlib import Path
from typing import Any

import nbformat
from nbformat.v4 import new_markdown_cell

from aelib.chapter.text import plain
from aelib.runner import addresses, compare
from aelib.runner.book import COMMITTED
from aelib.runner.freshness import code_differs
from aelib.runner.results import Results
from aelib.runner.site import your_run
from aelib.runner.site.opening import with_discussion
from aelib.runner.site.rerun_box import rerun_section
from aelib.sources import read_notebook


def compose(root: Path, path: Path) -> str:
    """The page for the executed notebook at ``path``, in a book whose sources are in ``root``."""
    name, notebook = path.stem, read_notebook(path)
    if path.parent == root / "book" / "results":
        if not (is_rewritten := code_differs(name, path.parent)):
            current = read_notebook(root / "notebooks" / path.name).cells
            notebook.cells = with_current_prose(notebook.cells, current)
        discussion = root / "book" / "discussion" / f"{name}.md"
        if discussion.exists():
            notice = run_notice(root, name, is_rewritten) + your_run.link_from_published(root, name)
            notebook.cells = with_discussion(notebook.cells, discussion, notice)
    else:
        notebook.cells = your_run.beside_published(notebook.cells, path, root / "book" / "results")
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        if not {"experiment", "remove-input"} & set(cell.metadata.get("tags", [])):
            _fold(cell)
        for output in cell.outputs:
            if output.get("metadata", {}).get("aelib") == "caption":
                text = output.data["text/markdown"]
                output.data["text/markdown"] = f":::{{container}} aelib-caption\n{text}\n:::"
    notebook.cells.append(new_markdown_cell(rerun_section(path)))
    return str(nbformat.writes(notebook))


def with_current_prose(executed: list[Any], current: list[Any]) -> list[Any]:
    """The executed code with the source notebook's Markdown and tags: those need no rerun."""
    code = [cell for cell in executed if cell.cell_type == "code"]
    for cell in (cell for cell in current if cell.cell_type == "code"):
        cell.update({key: value for key, value in code.pop(0).items() if key != "metadata"})
    return current


def run_notice(root: Path, name: str, is_rewritten: bool = False) -> str:
    """Which run a page shows, whether it agrees with the committed one, and where to open it."""
    run, committed = Results.read(root / "book" / "results"), Results.read(root / COMMITTED)
    entry = run.notebooks[name]
    is_committed = committed.notebooks.get(name, entry) == entry
    kind = "the published run" if is_committed else "a run that was executed for this build"
    text = f"This page shows {kind}, of {entry['date']}."
    if is_rewritten:
        text += (
            " **The notebook has been rewritten since.** The code here is the code that ran, and "
            f"needs that run's commit. To rerun or edit it, use `notebooks/{name}.ipynb`."
        )
    claims = [] if is_committed else [c for c in run.claims if c["notebook"] == name]
    for claim in claims:
        outcome = compare.compare(claim, run, committed)
        text += f" Against the published run, `{claim['id']}`: {plain(compare.describe(outcome))}."
        if outcome[0] == compare.DIFFERS:
            text += " **The text was written for the published run, and may not fit this one.**"
    buttons = "".join(
        f' <a class="aelib-launch" href="{url}">Open in {service}</a>'
        for service, url in addresses.launchers(name).items()
    )
    return f":::{{container}} aelib-caption\n{text}{buttons}\n:::"


def alt_texts(page: str) -> list[str]:
    """The descriptions of a composed page's figures, in order."""
    return [
        output.get("metadata", {}).get("image/png", {}).get("alt", "")
        for cell in nbformat.reads(page, 4).cells
        for output in cell.get("outputs", [])
        if "image/png" in output.get("data", {})
    ]


def _fold(cell: nbformat.NotebookNode) -> None:
    tags = cell.metadata.get("tags", [])
    what = "parameters" if "parameters" in tags else "code"
    what = "changed parameters" if "injected-parameters" in tags else what
    cell.metadata["tags"] = [*tags, "hide-input"]
    cell.metadata["mystnb"] = {
        **cell.metadata.get("mystnb", {}),
        "code_prompt_show": f"Show {what}",
        "code_prompt_hide": f"Hide {what}",
    }
