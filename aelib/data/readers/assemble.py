"""From arrays as a file holds them to a data set: shape, colour, labels and split."""

import math

import numpy as np
import pandas as pd

from aelib.data.dataset import Dataset
from aelib.data.readers import limits
from aelib.data.readers.cells import tidy
from aelib.data.readers.options import DatasetOptions
from aelib.data.readers.part import Contents, Part
from aelib.data.readers.scaling import to_unit_interval
from aelib.data.readers.wording import counted, listed, quoted
from aelib.errors import InputError

_LUMA = np.array([19595, 38470, 7471])  # Pillow's weights for red, green and blue, out of 2**16
_LARGEST_LABEL = 9_999  # larger numbers are codes, such as postcodes, and are renumbered


def assemble(name: str, contents: Contents, options: DatasetOptions) -> Dataset:
    """Check the parts and bring them into the form that every chapter expects."""
    parts, notes = contents.parts, contents.notes
    _match_columns(parts[0], parts[-1], notes)
    for i, where in enumerate(("", " of the test part")[: len(parts)]):
        parts[i] = _checked(parts[i], where, options.drop_missing, notes)
        parts[i].x = _as_images_or_vectors(parts[i].x, options, notes)
    if (shape := parts[0].x.shape[1:]) != (other := parts[-1].x.shape[1:]):
        raise InputError(f"training examples have shape {shape}, but test ones {other}.")
    _number_labels(parts, notes)
    # Replacing the list's items frees the arrays that they held.
    if len(parts) == 2:
        parts[:] = [_shuffled_if_sorted(part, options.split_seed, notes) for part in parts]
    else:
        parts[:] = _split(parts[0], options, notes)
    train, test = parts
    rows = [part.x.reshape(len(part.x), -1) for part in parts]
    x_train, x_test, note = to_unit_interval(rows[0], rows[1], options.scale or contents.scale)
    notes.append(note)
    image_shape = shape if len(shape) > 1 else None
    return Dataset(name, x_train, train.y, x_test, test.y, image_shape, tuple(dict.fromkeys(notes)))


def _match_columns(train: Part, test: Part, notes: list[str]) -> None:
    """Put the test table's columns in the training table's order, if both have a header."""
    if train.names is None or test.names is None or train.names == test.names:
        return
    if set(train.names).isdisjoint(test.names):
        notes.append("The two parts have no column name in common, so columns go by position.")
    elif sorted(train.names) == sorted(set(test.names)) == sorted(test.names):
        test.x = test.x[:, pd.Index(test.names).get_indexer(train.names)]
        notes.append("The test part's columns were matched to the training part's by name.")
    else:
        odd = listed(map(quoted, sorted({*train.names} ^ {*test.names}))) or "a repeated name"
        raise InputError(f"the two parts' data columns differ in {odd}; name them alike.")


def _checked(part: Part, where: str, drop_missing: bool, notes: list[str]) -> Part:
    x = part.x
    if x.dtype.kind not in "biuf":
        raise InputError(f"the data{where} must be real numbers, not of type {x.dtype}.")
    if not 2 <= x.ndim <= 4 or not x.size:
        raise InputError(f"the data{where} need one vector or image per row, not shape {x.shape}.")
    limits.check_size(len(x), x[0].size)
    if part.y is not None:
        part.y = _one_label_per_row(part.y, len(x), where, notes)
    bad = ~np.isfinite(x).all(axis=tuple(range(1, x.ndim)))
    unlabelled = np.zeros(len(x), bool) if part.y is None else pd.isna(part.y)
    if not (rows := np.flatnonzero(bad | unlabelled)).size:
        return part
    if not drop_missing or len(rows) == len(x):
        values = x[rows[0]].ravel()
        column = np.isfinite(values).argmin()
        fault = f", column {column + 1:,} is {values[column]}" if bad[rows[0]] else " has no label"
        raise InputError(
            f"row {rows[0] + 1:,}{where}{fault} (counting from 1); "
            "set drop_missing in read_options to true to leave out such rows."
        )
    dropped = counted(len(rows), "row")
    notes.append(f"Dropped {dropped}{where} with a missing value: {listed(rows + 1)}.")
    return part.take(~(bad | unlabelled))


def _one_label_per_row(y: np.ndarray, rows: int, where: str, notes: list[str]) -> np.ndarray:
    if y.dtype.kind not in "biufSUO":
        raise InputError(f"labels must be whole numbers or text, not of type {y.dtype}.")
    if y.ndim == 2 and 1 in y.shape:
        y = y.ravel()
    elif y.ndim == 2 and np.isin(y, (0, 1)).all() and np.all(y.sum(axis=1) == 1):
        y = y.argmax(axis=1)
        notes.append("Labels are one-hot rows, read as the position of the 1.")
    if y.ndim != 1:
        raise InputError(f"the labels{where} have shape {y.shape}, but must be one per example.")
    if len(y) != rows:
        raise InputError(f"there are {rows:,} examples{where}, but {counted(len(y), 'label')}.")
    return np.char.decode(y, "utf-8", "replace") if y.dtype.kind == "S" else y


def _as_images_or_vectors(x: np.ndarray, options: DatasetOptions, notes: list[str]) -> np.ndarray:
    """Shape (n, M), (n, h, w), or (n, h, w, 3) if colour is kept."""
    width, shape = x[0].size, options.image_shape
    if x.ndim == 2 and not shape and width >= 64 and (side := math.isqrt(width)) ** 2 == width:
        shape = side, side
        notes.append(f"Rows of {width:,} values are drawn as images of {side} by {side}.")
    if options.transpose:
        if x.ndim == 2 and not shape:
            raise InputError("transpose needs images; set image_shape in read_options.")
        notes.append("The images were transposed, as asked.")
    if flat := x.ndim == 2:
        if not shape:
            return x
        if math.prod(shape) != width:
            raise InputError(f"image_shape {list(shape)} does not match rows of {width:,} values.")
        x = x.reshape(len(x), *shape, order="F" if options.transpose else "C")
    if x.ndim == 4 and x.shape[3] not in (1, 3, 4) and x.shape[1] in (1, 3):
        x = np.moveaxis(x, 1, 3)
        notes.append("The second axis is taken for the colour channels.")
    if x.ndim == 4 and x.shape[3] == 4 and np.all(x[..., 3] == x[0, 0, 0, 3]):
        x = x[..., :3]
        notes.append("Left out the fourth channel, which is constant.")
    if x.ndim == 4 and x.shape[3] not in (1, 3):
        raise InputError(f"its shape {x.shape} is not (images, height, width, 1 or 3 channels).")
    if x.ndim == 4 and x.shape[3] == 1:
        x = x[..., 0]
    if options.transpose and not flat:
        x = x.swapaxes(1, 2)
    if shape and x.shape[1:3] != shape[:2]:
        raise InputError(f"its images have shape {x.shape[1:]}, and only image files are resized.")
    if x.ndim == 4 and not options.colour:
        x = _grey(x)
        notes.append("Converted to grey (colour in read_options keeps the colours).")
    return x


def _grey(x: np.ndarray) -> np.ndarray:
    """Pillow's grey levels, rounded as it rounds them if the values are 8-bit in any guise."""
    blocks = np.array_split(x, math.ceil(x.size / 2**22))
    unit = 255 if x.dtype.kind in "bf" and x.max() <= 1 else 1
    eight_bit = x.dtype.kind in "iu" or all(
        np.allclose(block * unit, np.round(block * unit), rtol=0, atol=1e-3) for block in blocks
    )
    if not eight_bit:
        return np.concatenate([(block @ _LUMA / 2**16).astype(np.float32) for block in blocks])
    levels = (np.floor(np.round(block * float(unit)) @ _LUMA / 2**16 + 0.5) for block in blocks)
    kind = np.uint8 if x.dtype == np.uint8 else np.float32
    return np.concatenate([(level / unit).astype(kind) for level in levels])


def _number_labels(parts: list[Part], notes: list[str]) -> None:
    """Small whole numbers stay as they are; other labels are numbered in sorted order."""
    labels = [part.y for part in parts if part.y is not None]
    if len(labels) < len(parts):
        notes.append(
            "Only one part has labels, so none are used." if labels else "There are no labels."
        )
        for part in parts:
            part.y = None
        return
    if numeric := all(y.dtype.kind in "biuf" for y in labels):
        joined = np.concatenate(labels).astype(float)
        if (odd := joined[np.isinf(joined) | (joined != np.round(joined))]).size:
            raise InputError(
                f"labels must name classes, but one is {odd[0]:g}; in read_options, set "
                "label_column or y_key to none, or list the column in ignore_columns."
            )
    else:
        joined = np.array([_label_text(label) for y in labels for label in y.tolist()], object)
    codes, classes = pd.factorize(joined, sort=True)
    if lone := [quoted(_label_text(label)) for label in classes[np.bincount(codes) == 1]]:
        notes.append(f"Labels that only one example has: {listed(lone)}.")
    if numeric and classes[0] >= 0 and classes[-1] <= _LARGEST_LABEL:
        codes = joined
    else:
        key = (f"{quoted(_label_text(label))} is {i}" for i, label in enumerate(classes))
        notes.append(f"Classes are numbered in sorted order: {listed(key, most=10)}.")
    for part, y in zip(parts, np.split(codes, [len(labels[0])]), strict=False):
        part.y = y.astype(np.int64)


def _label_text(label: object) -> str:
    return f"{label:.0f}" if isinstance(label, float) else tidy(str(label))


def _shuffled_if_sorted(part: Part, seed: int, notes: list[str]) -> Part:
    """Chapters take "the first n" rows, which must not all be of one class."""
    if part.y is None:
        return part
    classes, runs = len(np.unique(part.y)), 1 + np.count_nonzero(np.diff(part.y))
    if not 1 < classes == runs < len(part.y):
        return part
    notes.append(f"Rows sorted by class were shuffled within their part (split_seed {seed}).")
    return part.take(np.random.default_rng(seed).permutation(len(part.y)))


def _split(whole: Part, options: DatasetOptions, notes: list[str]) -> list[Part]:
    """A seeded split, with both parts in random order."""
    rows = len(whole.x)
    if rows < 2:
        raise InputError("it has one example, and a training and a test part need two.")
    held_out = min(max(round(options.test_fraction * rows), 1), rows - 1)
    order = np.random.default_rng(options.split_seed).permutation(rows)
    notes.append(
        f"There is no test part, so the rows were shuffled (split_seed {options.split_seed}) and "
        f"{held_out:,} of {rows:,} set aside as one."
    )
    return [whole.take(order[held_out:]), whole.take(order[:held_out])]
