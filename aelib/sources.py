"""The notebooks and the book, in a checkout or inside an installed package."""

import ast
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import nbformat
import yaml

_PACKAGE = Path(__file__).parent
ROOT = _PACKAGE / "_sources" if (_PACKAGE / "_sources").is_dir() else _PACKAGE.parent
NOTEBOOKS = ROOT / "notebooks"
PUBLISHED = ROOT / "book" / "results"


def notebook_names() -> list[str]:
    """Every notebook, in the order of the book."""
    return in_book_order(path.stem for path in NOTEBOOKS.glob("*.ipynb"))


def in_book_order(names: Iterable[str]) -> list[str]:
    """A name that the table of contents lacks comes last."""
    contents = (ROOT / "_toc.yml").read_text(encoding="utf-8") + "\n"
    return sorted(
        names, key=lambda name: (contents.find(f"results/{name}\n") % len(contents), name)
    )


def read_notebook(path: Path) -> nbformat.NotebookNode:
    return nbformat.read(path, as_version=4)


def parameters_cell(name: str) -> str:
    """The source of a notebook's parameters: the ``paper`` profile. Empty for an unknown name."""
    path = NOTEBOOKS / f"{name}.ipynb"
    cells = read_notebook(path).cells if path.exists() else []
    return "\n".join(cell.source for cell in cells if "parameters" in cell.metadata.get("tags", []))


def quick_overrides(name: str) -> dict[str, Any]:
    """What the ``quick`` profile changes in a notebook."""
    return dict(quick_profile().get(name) or {})


def quick_profile() -> dict[str, Any]:
    """Every notebook's overrides, in the order in which a quick run starts them."""
    return dict(yaml.safe_load((NOTEBOOKS / "quick.yml").read_text(encoding="utf-8")))


def tree_of(code: str) -> str:
    """A cell's code without its comments and formatting, if it is valid Python."""
    try:
        return ast.dump(ast.parse(code))
    except SyntaxError:
        return code
