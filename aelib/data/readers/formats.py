"""Choose the reader for a path, and find the files that belong with it."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aelib.data.dataset import Dataset
from aelib.data.readers.assemble import assemble
from aelib.data.readers.binary import read_array, read_mat, read_npz
from aelib.data.readers.frames import Frame, read_parquet
from aelib.data.readers.images import read_image_folder
from aelib.data.readers.options import DatasetOptions
from aelib.data.readers.part import Contents, Part
from aelib.data.readers.sheets import Sheet
from aelib.data.readers.streams import Text, open_bytes, suffix_of
from aelib.data.readers.table import Table
from aelib.data.readers.vectors import read_label_list, read_table
from aelib.data.readers.wording import listed, quoted, reading
from aelib.errors import InputError

_SIGNATURES = {
    "npy": rb"\x93NUMPY",
    "idx": rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x04]",
    "npz": rb"PK\x03\x04",
    "mat": rb"MATLAB \d\.\d MAT",
    "parquet": rb"PAR1[^ -~\s]",  # a header in text could start with PAR1 too
}
_READERS = {"folder": read_image_folder, "npz": read_npz, "mat": read_mat}
_WORKBOOKS = (".xlsx", ".xlsm")  # zip archives, as .npz files are
_PICKLES = (".pkl", ".pickle", ".pt", ".pth", ".joblib")
_OTHER_FORMATS = (".json", ".jsonl", ".xml", ".html", ".h5", ".hdf5", ".png", ".jpg")
_IDX_IMAGES = re.compile(r"images[-.]idx3", re.IGNORECASE)


def read_dataset(path: str | os.PathLike[str] | pd.DataFrame, /, **read_options: Any) -> Dataset:
    """Read images or vectors, scale them to [0, 1], and split them if they have no test part.

    ``path`` is an ``.npz``, ``.npy``, IDX, ``.mat``, CSV, TSV, Parquet or ``.xlsx`` file, gzipped
    or not, a folder of images or of Parquet parts, or a DataFrame. The result's ``notes`` state
    every decision taken. The keys of ``read_options`` are listed in the book, under "Data files".
    """
    options, test_file = DatasetOptions.checked(read_options), None
    source = path if isinstance(path, pd.DataFrame) else Path(path).expanduser()
    name = Path(os.path.abspath(source)).name if isinstance(source, Path) else "DataFrame"  # noqa: PTH100
    with reading(name):
        if isinstance(source, Path):
            test_file = _test_file_of(source := _idx_file_in(source) or source)
        contents = _read(source, options, options.labels_file)
        if test_file := options.test_file or (test_file if len(contents.parts) == 1 else None):
            with reading(test_file):
                test = _read(test_file.expanduser(), options, options.test_labels_file)
            contents.parts[1:] = test.parts[:1]
            contents.notes.append(f"The test part is {quoted(test_file.name)}.")
            contents.notes += [f"Test part: {n}" for n in test.notes if n not in contents.notes]
        return assemble(options.name or name, contents, options)


def _format_of(path: Path) -> str:
    """The format by the file's first bytes, which are more reliable than its name."""
    if path.is_dir():
        parts = (file.suffix == ".parquet" for file in path.rglob("[!._]*") if file.is_file())
        return "parquet" if next(parts, False) and all(parts) else "folder"
    with open_bytes(path) as file:
        start, suffix = file.read(16), suffix_of(path)
    for name, signature in _SIGNATURES.items():
        if re.match(signature, start):
            return "xlsx" if name == "npz" and suffix in _WORKBOOKS else name
    if re.match(rb"\x80[\x02-\x05]", start) or suffix in _PICKLES:
        raise InputError("it is a pickle, and loading one could run code; use numpy.savez instead.")
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("it is in Excel's old format, or has a password; save it as plain .xlsx.")
    if suffix in (".npy", ".npz", ".parquet") or re.search(r"idx\d|\.idx$", path.name.lower()):
        raise InputError("it does not start as its name promises, so it is damaged or misnamed.")
    if suffix in _OTHER_FORMATS:
        raise InputError(
            f"{quoted(suffix)} is not a format for images or vectors; use .npz, .npy, IDX, .mat, "
            ".csv, .tsv, .parquet, .xlsx or a folder of images."
        )
    return "mat" if suffix == ".mat" else "text"  # version 4 of MATLAB's format has no signature


def _read(path: Path | pd.DataFrame, options: DatasetOptions, labels_file: Path | None) -> Contents:
    if isinstance(path, pd.DataFrame):
        contents = read_table(Frame(path, options), options)
    elif (kind := _format_of(path)) == "parquet":
        contents = read_table(Frame(read_parquet(path), options), options)
    elif kind in ("text", "xlsx"):
        lines = Text(path, options.encoding) if kind == "text" else Sheet(path, options)
        contents = read_table(Table(lines, options), options)
    elif options.label_column:
        raise InputError("label_column applies only to tables; see y_key and labels_file.")
    elif kind in _READERS:
        contents = _READERS[kind](path, options)
    else:
        with open_bytes(path) as file:
            contents = Contents([Part(read_array(file))], [])
        if kind == "idx" and not labels_file:
            labels_file = _sibling(path, _IDX_IMAGES.sub("labels-idx1", path.name))
    if labels_file:
        with reading(labels_file):
            contents.parts[0].y = _read_labels(labels_file.expanduser(), len(contents.parts[0].x))
        contents.notes.append(f"Labels are from {quoted(labels_file.name)}.")
    return contents


def _read_labels(path: Path, expected: int) -> np.ndarray:
    if (kind := _format_of(path)) not in ("text", "npy", "idx"):
        raise InputError("a file of labels must be .npy, IDX or text.")
    with open_bytes(path) as file:
        return read_label_list(path, expected) if kind == "text" else read_array(file)


def _sibling(path: Path, name: str) -> Path | None:
    """The other file of that name beside ``path``, in any letter case and gzipped or not."""

    def plain(name: str) -> str:
        return name.lower().removesuffix(".gz").replace(".idx", "-idx")

    others = (file for file in sorted(path.parent.iterdir()) if file.is_file())
    return next((f for f in others if plain(f.name) == plain(name) != plain(path.name)), None)


def _test_file_of(path: Path) -> Path | None:
    """The test file, for the two formats whose names follow a convention."""
    if _format_of(path) not in ("idx", "mat"):
        return None
    names = (path.name.lower().replace("train", word) for word in ("t10k", "test"))
    return next(filter(None, (_sibling(path, name) for name in names)), None)


def _idx_file_in(path: Path) -> Path | None:
    """The training images, if ``path`` is a folder laid out like MNIST's download."""
    files = sorted(path.glob("[!.]*"))
    found = [f for f in files if _IDX_IMAGES.search(f.name) and "train" in f.name.lower()]
    found = [file for file in found if file.is_file()]
    if len({file.name.removesuffix(".gz") for file in found}) > 1:
        raise InputError(f"it holds {listed(quoted(f.name) for f in found)}; give the path of one.")
    return found[0] if found else None
