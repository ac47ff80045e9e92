"""Notices when the published results no longer belong to the code."""

import math
from pathlib import Path

import numpy as np
import pandas as pd

from aelib import sources
from aelib.chapter.stored import read_json
from aelib.errors import InputError
from aelib.runner.ownership import files_of
from aelib.runner.results import SNAPSHOT, Results

# Another processor rounds differently, and training amplifies that.
RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE = 0.1, 1e-3


def check_published(quick_run: Path) -> str:
    """Raise if a notebook's code or its quick measurements have moved since publication."""
    run, snapshot = Results.read(quick_run), read_snapshot()
    faults = {}
    for name in sources.notebook_names():
        if run.notebooks.get(name, {}).get("profile") != "quick":
            raise InputError(f"{quick_run} holds no quick run of {name}: run aelib reproduce.")
        if name not in snapshot:
            faults[name] = "has not been published"
        elif code_differs(name, sources.PUBLISHED):
            faults[name] = "has other code than its published copy"
        elif moved := drift(snapshot[name], measurements(quick_run, name)):
            faults[name] = f"has left its snapshot: {'; '.join(moved[:3])}"
    if faults:
        raise InputError(
            "The published results are stale.\n"
            + "".join(f"  {name} {fault}\n" for name, fault in faults.items())
            + f"Rerun: aelib reproduce --profile paper --publish --only {' '.join(faults)}"
        )
    count = sum(map(len, snapshot.values()))
    return f"The published run matches the code, and {count} quick measurements their snapshot."


def code_differs(name: str, published: Path) -> bool:
    """Compares syntax trees, so comments, formatting and prose are free."""

    def trees(folder: Path) -> list[str]:
        cells = sources.read_notebook(folder / f"{name}.ipynb").cells
        return [sources.tree_of(cell.source) for cell in cells if cell.cell_type == "code"]

    return trees(sources.NOTEBOOKS) != trees(published)


def measurements(folder: Path, name: str) -> dict[str, float]:
    """The mean magnitude of every numeric column that a notebook saved, apart from timings."""
    means = {}
    tables = [path for path in files_of(folder, name) if path.suffix == ".csv"]
    # A rank correlation of a few points jumps when rounding swaps two of them.
    for path in (path for path in tables if not path.stem.endswith("-correlations")):
        for column, values in pd.read_csv(path).select_dtypes("number").items():
            finite = values[np.isfinite(values)]
            if len(finite) and "seconds" not in column:
                means[f"{path.stem}: {column}"] = float(f"{finite.abs().mean():.6g}")
    return means


def drift(then: dict[str, float], now: dict[str, float]) -> list[str]:
    """The measurements that moved beyond the tolerance, appeared or vanished."""
    return [
        f"{key} was {then.get(key, 'absent')} and is {now.get(key, 'absent')}"
        for key in then | now
        if not math.isclose(
            then.get(key, math.nan),
            now.get(key, math.nan),
            rel_tol=RELATIVE_TOLERANCE,
            abs_tol=ABSOLUTE_TOLERANCE,
        )
    ]


def read_snapshot() -> dict[str, dict[str, float]]:
    path = sources.PUBLISHED / SNAPSHOT
    return read_json(path)["notebooks"] if path.exists() else {}
