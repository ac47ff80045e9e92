"""Checks of an estimator's settings and data, each of which fails at once and names the cause."""

from numbers import Integral, Real
from typing import Any

import numpy as np
import psutil
from scipy import sparse
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_array, validate_data

from aelib.errors import InputError

_FLOATS = [np.float64, np.float32]


def check_positive(name: str, value: Any, *, or_zero: bool = False) -> None:
    number = isinstance(value, Real) and not isinstance(value, bool)
    if not (number and np.isfinite(value) and (value > 0 or (or_zero and value == 0))):
        wanted = "zero or a positive number" if or_zero else "a positive number"
        raise InputError(f"{name} must be {wanted}, not {value!r}.")


def check_count(name: str, value: Any, *, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def check_choice(name: str, value: Any, choices: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def checked_matrix(x: Any, estimator: Any = None, *, reset: bool = False) -> np.ndarray:
    """Return ``x`` as dense, finite floats; with an estimator, also check or record its width."""
    try:
        matrix = dense(check_array(x, "csr", dtype=_FLOATS, ensure_all_finite=False))
        if not (np.isfinite(matrix.min()) and np.isfinite(matrix.max())):
            raise InputError("The input contains NaN or infinity.")
        if estimator is not None:
            validate_data(estimator, x, reset=reset, skip_check_array=True)
    except ValueError as error:
        raise InputError(str(error)) from None
    return matrix


def dense(x: Any) -> Any:
    """Return a sparse matrix as an array, if that fits in memory, and anything else as it is."""
    if not sparse.issparse(x):
        return x
    needed = x.shape[0] * x.shape[1] * x.dtype.itemsize
    check_memory(needed, "Making these sparse rows dense", "reduce them, as with TruncatedSVD")
    return x.toarray()


def check_symmetric(gram: np.ndarray) -> None:
    if gram.shape[0] != gram.shape[1]:
        raise InputError(f"The Gram matrix must be square, but its shape is {gram.shape}.")
    tolerance = 1e-5 * max(gram.max(), -gram.min())
    for rows in gen_batches(len(gram), 256):
        if np.abs(gram[rows] - gram[:, rows].T).max() > tolerance:
            raise InputError("The Gram matrix is not symmetric.")


def checked_operator(operator: Any, size: int, layer: int) -> np.ndarray:
    """Return a layer's matrix A, which is the identity if none is given."""
    if operator is None:
        return np.eye(size)
    matrix = np.array(operator, dtype=float)
    if not (
        matrix.shape == (size, size)
        and np.isfinite(matrix).all()
        and np.allclose(matrix, matrix.T)
        and np.linalg.eigvalsh(matrix)[0] > 0
    ):
        raise InputError(
            f"The operator of layer {layer} must be a symmetric positive definite "
            f"{size} × {size} matrix."
        )
    return matrix


def check_memory(needed: int, task: str, advice: str) -> None:
    """Refuse a task that needs more bytes than are free now."""
    if needed > (available := psutil.virtual_memory().available):
        raise InputError(
            f"{task} needs about {needed / 1e9:,.1f} GB of memory and "
            f"{available / 1e9:,.1f} GB is free: {advice}."
        )
