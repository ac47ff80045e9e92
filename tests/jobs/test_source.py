"""A cached result goes stale when the code behind it changes, and only then."""

import linecache
import shutil
from pathlib import Path

import pytest

import aelib
from aelib.jobs import cache, source

CELL = """
from aelib import margin_loss
gamma, loss = 0.45, "unused"

def inner(x):
    return margin_loss(x, x, gamma)

def task(x):
    return inner(x).loss + 1
"""


@pytest.fixture
def key(tmp_path, monkeypatch):
    """The key of ``task`` in a notebook's cell, with a copy of aelib's files to edit."""
    shutil.copytree(Path(aelib.__file__).parent / "theory", tmp_path / "aelib" / "theory")
    monkeypatch.setattr(source, "_ROOT", tmp_path)

    def of(cell):
        name, namespace = f"<cell {hash(cell)}>", {"__name__": "__main__"}
        linecache.cache[name] = (len(cell), None, cell.splitlines(keepends=True), name)
        exec(compile(cell, name, "exec"), namespace)
        source._read.cache_clear()
        return cache.Fingerprints().key(namespace["task"])

    return of


@pytest.mark.parametrize(
    ("old", "new", "stale"),
    [
        ("+ 1", "+ 2", True),
        ("0.45", "0.4", True),
        ("(x, x,", "(x, 1 - x,", True),
        ("+ 1", "+ 1  # why", False),
        ("task(x)", "task(x: int) -> int", False),
        ("unused", "an attribute has this name too", False),
    ],
)
def test_an_edit_of_a_cell(key, old, new, stale):
    assert (key(CELL.replace(old, new)) != key(CELL)) == stale


@pytest.mark.parametrize(
    ("file", "addition", "stale"),
    [
        ("losses.py", "SCALE = 2", True),
        ("checks.py", "SCALE = 2", True),  # which losses imports
        ("losses.py", "# a comment", False),
        ("clusters.py", "SCALE = 2", False),
    ],
)
def test_an_edit_of_the_library(key, tmp_path, file, addition, stale):
    before, path = key(CELL), tmp_path / "aelib" / "theory" / file
    path.write_bytes(path.read_bytes() + f"{addition}\n".encode())
    assert (key(CELL) != before) == stale
