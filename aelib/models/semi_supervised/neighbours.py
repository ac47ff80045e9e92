"""Lists of nearest neighbours: all that the semi-supervised learners need of the geometry."""

from math import ceil, log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

SHORTLIST_COMPONENTS = 64
SHORTLIST_FACTOR = 4


class Neighbours(NamedTuple):
    """For each query, its k nearest training points, nearest first. Both arrays are (queries, k).

    ``Neighbours(*index.kneighbors(...))`` wraps scikit-learn's result.
    """

    distances: NDArray
    indices: NDArray

    def nearest(self, k: int) -> "Neighbours":
        """Keep the first ``k`` of each list."""
        return Neighbours(self.distances[:, :k], self.indices[:, :k])

    def matrix(self, values: NDArray, n_points: int) -> sparse.csr_array:
        """Place ``values[i, j]`` at ``(i, indices[i, j])`` of a sparse (queries, points) array."""
        n_queries, k = self.indices.shape
        starts = np.arange(n_queries + 1, dtype=np.int32) * k
        entries = (values.flatten(), self.indices.astype(np.int32).ravel(), starts)
        matrix = sparse.csr_array(entries, shape=(n_queries, n_points))
        matrix.eliminate_zeros()
        return matrix


def density_neighbours(n_points: int) -> int:
    """Return k = ⌈2 ln m⌉, the default number of neighbours that make a point dense.

    The widest gap among m points on a curve is about ln m times the mean gap, and k neighbours
    reach k/2 mean gaps to either side. A fixed k would therefore cut clusters apart as m grows.
    """
    return ceil(2 * log(n_points))


def number_rows(x: NDArray) -> NDArray[np.intp]:
    """Number the rows 0, 1, … as they first appear, so that equal ones share a number."""
    seen: dict[bytes, int] = {}
    return np.array([seen.setdefault((row + 0).tobytes(), len(seen)) for row in x])  # −0 + 0 is 0


def exact_neighbours(x: NDArray, x_new: NDArray, k: int) -> tuple[Neighbours, Neighbours]:
    """Find the neighbours among ``x`` of each row of ``x`` (itself excluded) and of ``x_new``."""
    index = NearestNeighbors(n_neighbors=min(k, len(x) - 1)).fit(x)
    return Neighbours(*index.kneighbors()), Neighbours(*index.kneighbors(x_new))


def shortlisted_neighbours(x: NDArray, x_new: NDArray, k: int) -> tuple[Neighbours, Neighbours]:
    """Approximate :func:`exact_neighbours` for images, at a fraction of its cost.

    The first 64 principal components propose 4k candidates, which are then ranked by their full
    distances. Every distance returned is exact, but a true neighbour can be missed:
    :func:`recall` measures how often.
    """
    pca = PCA(min(SHORTLIST_COMPONENTS, *x.shape), svd_solver="covariance_eigh").fit(x)
    own, new = exact_neighbours(pca.transform(x), pca.transform(x_new), SHORTLIST_FACTOR * k)
    return _rank(x, x, own.indices).nearest(k), _rank(x, x_new, new.indices).nearest(k)


def _rank(x: NDArray, queries: NDArray, candidates: NDArray) -> Neighbours:
    squares = np.empty(candidates.shape, x.dtype)
    # One query at a time keeps its candidates in the processor's cache.
    for query, rows, out in zip(queries, candidates, squares, strict=True):
        differences = x[rows]
        differences -= query
        np.vecdot(differences, differences, out=out)
    order = squares.argsort(axis=1)
    return Neighbours(
        np.sqrt(np.take_along_axis(squares, order, 1)), np.take_along_axis(candidates, order, 1)
    )


def recall(found: Neighbours, x: NDArray, queries: NDArray) -> float:
    """Return the share of the true neighbours of ``queries`` that the first lists contain."""
    index = NearestNeighbors(n_neighbors=found.indices.shape[1]).fit(x)
    true = index.kneighbors(queries, return_distance=False)
    return float((true[:, :, None] == found.indices[: len(queries), None, :]).any(axis=2).mean())
