"""One SVHN file as arrays, neither scaled nor split."""

from pathlib import Path

import numpy as np
from scipy.io import loadmat

from aelib.data.readers.shapes import to_grey
from aelib.errors import InputError


def read_svhn_mat(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Grey images (n, height, width) as bytes, and their digits. The file stores 0 as 10."""
    content = loadmat(path, variable_names=["X", "y"])
    colour, labels = content.get("X"), content.get("y")
    if colour is None or labels is None or colour.shape[2:] != (3, labels.size):
        raise InputError(f"{path} needs X of shape (height, width, 3, n) and n labels y.")
    grey = to_grey(np.moveaxis(colour, -1, 0).astype(np.uint8))
    digits = labels.ravel().astype(np.int64)
    return grey, np.where(digits == 10, 0, digits)
