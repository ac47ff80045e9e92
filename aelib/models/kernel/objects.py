"""Kernels on things that are not vectors, and the choice of a kernel by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from aelib.errors import InputError
from aelib.models.checks import dense
from aelib.models.kernel.kernels import Gaussian, Kernel, Linear, Polynomial, Tanimoto

_NAMED = {
    "linear": Linear,
    "polynomial": Polynomial,
    "gaussian": Gaussian,
    "rbf": Gaussian,
    "tanimoto": Tanimoto,
}


@dataclass
class Pairwise(Kernel):
    """Any Python function ``function(a, b) -> float`` of two items, used as a kernel."""

    function: Callable[[Any, Any], float]

    def __call__(self, x: Any, y: Any) -> np.ndarray:
        gram = np.array([[self.function(a, b) for b in y] for a in x], dtype=float)
        if gram.shape != (len(x), len(y)):
            raise InputError("A kernel function must take two items and return one number.")
        if not np.isfinite(gram).all():
            raise InputError("The kernel function returned NaN or infinity.")
        return gram


@dataclass
class SmilesTanimoto(Kernel):
    """The Tanimoto kernel between SMILES strings, on RDKit's ``"path"`` or ``"morgan"`` bits."""

    fingerprint: str = "path"
    n_bits: int = 2048

    def __call__(self, x: Any, y: Any) -> np.ndarray:
        from aelib.data.fingerprints import fingerprints  # only molecules need RDKit

        bits = (fingerprints(as_items(each), self.fingerprint, self.n_bits) for each in (x, y))
        return Tanimoto()(*bits)

    def diagonal(self, x: Any) -> np.ndarray:
        return np.ones(len(x))


@dataclass
class GramRows:
    """Points known only by their kernel values. It is indexed like a list of those points."""

    rows: np.ndarray  # against the training set
    diagonal: np.ndarray | None
    positions: np.ndarray  # in the training set; read only for training points

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, index: Any) -> "GramRows":
        diagonal = None if self.diagonal is None else self.diagonal[index]
        # Rows stay shared, so that picking landmarks copies no part of the matrix.
        return GramRows(self.rows, diagonal, self.positions[index])


@dataclass
class Precomputed(Kernel):
    """Looks values up in :class:`GramRows`. The second argument must be training points."""

    def __call__(self, x: GramRows, y: GramRows) -> np.ndarray:
        return x.rows[np.ix_(x.positions, y.positions)].astype(float, copy=False)

    def diagonal(self, x: GramRows) -> np.ndarray:
        if x.diagonal is None:
            raise InputError(
                "With a precomputed kernel, pass the new points' own k(x, x) as diagonal=."
            )
        return x.diagonal


def as_kernel(choice: Any) -> Kernel:
    """Turn a name, a :class:`Kernel` or a function of two items into a :class:`Kernel`."""
    if isinstance(choice, Kernel):
        return choice
    if isinstance(choice, str) and choice in _NAMED:
        return _NAMED[choice]()
    if callable(choice) and not isinstance(choice, type):
        return Pairwise(choice)
    if isinstance(choice, str) and choice == "precomputed":
        raise InputError("Only the kernel of a K2Autoencoder can be 'precomputed'.")
    raise InputError(
        f"Unknown kernel {choice!r}: give one of {', '.join(_NAMED)}, a Kernel or a function."
    )


def as_items(items: Any) -> np.ndarray:
    """Wrap a sequence of anything in an array, which can be indexed by a list of positions."""
    items = items.to_numpy() if hasattr(items, "to_numpy") else dense(items)
    if isinstance(items, str | bytes) or not hasattr(items, "__len__") or len(items) == 0:
        raise InputError("The data must be a list of one or more items.")
    if isinstance(items, np.ndarray):
        is_column = items.shape[1:] == (1,) and items.dtype.kind in "OSUT"
        return items[:, 0] if is_column else items
    # A list of rows holds views of an array that the caller may change later.
    own = (item.copy() if isinstance(item, np.ndarray) else item for item in items)
    return np.fromiter(own, dtype=object, count=len(items))
