"""Coordinates in a kernel's feature space, from a pivoted Cholesky factor of its Gram matrix."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import lapack, solve_triangular
from sklearn.utils import gen_batches

from aelib.errors import InputError
from aelib.models.checks import check_symmetric
from aelib.models.kernel.kernels import Kernel

# Added to the diagonal, relative to its largest entry. The last is what "rounding" may amount to.
_JITTERS = (1e-12, 1e-10, 1e-8, 1e-6, 1e-4)
_NOT_A_KERNEL = "The Gram matrix is not positive semi-definite."


def row_blocks(n: int) -> Iterator[slice]:
    """Split n rows so that a block of a Gram matrix stays small."""
    return gen_batches(n, 1024)


@dataclass(frozen=True)
class Basis:
    """An orthonormal basis of the span of the landmarks' feature vectors φ(x_j).

    Landmarks that add nothing to the span, such as duplicates, are not among the ``pivots``.
    """

    kernel: Kernel
    landmarks: Any
    pivots: np.ndarray  # (rank,) positions among the landmarks
    factor: np.ndarray  # (rank, rank) lower Cholesky factor of the pivots' Gram matrix

    def coordinates(self, x: Any) -> np.ndarray:
        """Project each φ(x) on the basis, (len(x), rank)."""
        result = np.empty((len(x), len(self.pivots)))
        if result.size:
            anchors = self.landmarks[self.pivots]
            for rows in row_blocks(len(x)):
                gram = self.kernel(x[rows], anchors)
                result[rows] = solve_triangular(self.factor, gram.T, lower=True).T
        return result

    def coefficients(self, directions: np.ndarray) -> np.ndarray:
        """Write vectors given in this basis, (rank, p), as sums over the landmarks, (m, p)."""
        result = np.zeros((len(self.landmarks), directions.shape[1]))
        result[self.pivots] = solve_triangular(self.factor, directions, lower=True, trans="T")
        return result


def feature_space(kernel: Kernel, x: Any, landmarks: np.ndarray) -> tuple[Basis, np.ndarray]:
    """Return the basis that ``x[landmarks]`` span, and the coordinates F of all of ``x`` in it.

    F Fᵀ is the Gram matrix if every point is a landmark, and its Nyström approximation otherwise.
    """
    anchors = x[landmarks]
    gram = kernel(anchors, anchors)
    if not np.isfinite(gram).all():
        raise InputError("The kernel gives NaN or infinity on this data: rescale the data.")
    check_symmetric(gram)
    features, pivots = _factorize(gram)
    del gram
    basis = Basis(kernel, anchors, pivots, features[pivots])
    if len(landmarks) == len(x):
        return basis, features
    features, diagonal = basis.coordinates(x), kernel.diagonal(x)
    # A projection cannot be longer than the vector itself.
    if (np.einsum("ij,ij->i", features, features) - diagonal).max() > 1e-2 * abs(diagonal).max():
        raise InputError(_NOT_A_KERNEL)
    return basis, features


def jittered_cholesky(gram: np.ndarray, margin: float = 1.0) -> np.ndarray:
    """Return the lower Cholesky factor, after the least lift of the diagonal that allows one."""
    scale = abs(gram.diagonal()).max() or np.finfo(float).tiny
    for jitter in _JITTERS:
        factor, failed = shifted_cholesky(gram, jitter * scale)
        if not failed:
            return factor if margin == 1 else shifted_cholesky(gram, margin * jitter * scale)[0]
    raise InputError(_NOT_A_KERNEL)


def shifted_cholesky(symmetric: np.ndarray, shift: float) -> tuple[np.ndarray, bool]:
    """Return the lower Cholesky factor of ``symmetric + shift I``, and whether it failed."""
    shifted = symmetric.copy().T  # column-major, so that LAPACK makes no second copy
    shifted[np.diag_indices_from(shifted)] += shift
    factor, info = lapack.dpotrf(shifted, lower=True, overwrite_a=True)
    return factor, info != 0


def _factorize(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return F, (m, rank), with F Fᵀ = gram, and the rows at which F is lower triangular."""
    packed, order, rank, _ = lapack.dpstrf(gram.T, lower=True)
    order = order - 1
    features = np.empty((len(gram), rank))
    features[order] = np.tril(packed[:, :rank])
    rest = order[rank:]
    left_over = gram[np.ix_(rest, rest)] - features[rest] @ features[rest].T
    if abs(left_over).max(initial=0) <= 1e-9 * abs(gram.diagonal()).max():
        return features, order[:rank]
    # The matrix has a negative eigenvalue. The margin keeps the factor away from singular.
    return jittered_cholesky(gram, margin=2), np.arange(len(gram))
