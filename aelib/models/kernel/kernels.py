"""Scalar kernels, with the derivatives that training needs.

The polynomial, Gaussian and Tanimoto kernels are functions of an inner product. That is the dot
product by default, and any other kernel if it is given as ``base``.
"""

from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from aelib.errors import InputError
from aelib.models.checks import check_count, check_positive

# exp(-40) is below the rounding of 1. Smaller values only lead to slow subnormal arithmetic.
_LOWEST_EXPONENT = -40.0
_BANDWIDTH_SAMPLE = 1000


class Kernel(BaseEstimator):
    """A positive semi-definite kernel. Its settings can be searched, as in ``kernel__gamma``."""

    def __call__(self, x: Any, y: Any) -> np.ndarray:
        """Return the Gram matrix, (len(x), len(y)), as a new float64 array."""
        raise NotImplementedError

    def diagonal(self, x: Any) -> np.ndarray:
        """Return k(x_i, x_i), shape (len(x),)."""
        return np.array([self(x[i : i + 1], x[i : i + 1])[0, 0] for i in range(len(x))])

    def resolved(self, x: Any) -> Self:
        """Return a copy with its settings checked, and those left open taken from ``x``."""
        return copy(self)

    @property
    def on_vectors(self) -> bool:
        """Whether the inputs are rows of numbers, in which the kernel can be differentiated."""
        return False

    def pull_back(
        self, weights: np.ndarray, x: np.ndarray, y: np.ndarray, gram: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the gradients of Σ weights_ij k(x_i, y_j) in x and in y.

        ``weights`` is overwritten. ``gram`` is ``self(x, y)``, if that is at hand.
        """
        raise NotImplementedError

    def diagonal_gradient(self, x: np.ndarray) -> np.ndarray:
        """Return the gradient of k(x_i, x_i) in x_i, row by row."""
        raise NotImplementedError


@dataclass
class Linear(Kernel):
    """k(x, y) = ⟨x, y⟩."""

    def __call__(self, x: Any, y: Any) -> np.ndarray:
        return np.asarray(x, dtype=float) @ np.asarray(y, dtype=float).T

    def diagonal(self, x: Any) -> np.ndarray:
        return np.einsum("ij,ij->i", x, x, dtype=float)

    @property
    def on_vectors(self) -> bool:
        return True

    def pull_back(
        self, weights: np.ndarray, x: np.ndarray, y: np.ndarray, gram: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        return weights @ y, (x.T @ weights).T

    def diagonal_gradient(self, x: np.ndarray) -> np.ndarray:
        return 2 * x


@dataclass
class Derived(Kernel):
    """A kernel that is a function of the inner product ``base``."""

    base: Kernel = field(default_factory=Linear, kw_only=True)

    def resolved(self, x: Any) -> Self:
        if not isinstance(self.base, Kernel):
            raise InputError("A kernel's base must be a Kernel: wrap a function in Pairwise.")
        return replace(self, base=self.base.resolved(x))

    @property
    def on_vectors(self) -> bool:
        return isinstance(self.base, Kernel) and self.base.on_vectors


@dataclass
class Polynomial(Derived):
    """k(x, y) = (gamma ⟨x, y⟩ + coef0) ** degree. ``gamma=None`` is 1 / mean ⟨x, x⟩."""

    degree: int = 2
    gamma: float | None = None
    coef0: float = 1.0

    def __call__(self, x: Any, y: Any) -> np.ndarray:
        return self._affine(self.base(x, y)) ** self.degree

    def diagonal(self, x: Any) -> np.ndarray:
        return self._affine(self.base.diagonal(x)) ** self.degree

    def resolved(self, x: Any) -> Self:
        check_count("The polynomial kernel's degree", self.degree)
        check_positive("The polynomial kernel's coef0", self.coef0, or_zero=True)
        kernel = super().resolved(x)
        if self.gamma is None:
            return replace(kernel, gamma=1 / (float(kernel.base.diagonal(x).mean()) or 1.0))
        check_positive("The polynomial kernel's gamma", self.gamma)
        return kernel

    def pull_back(
        self, weights: np.ndarray, x: np.ndarray, y: np.ndarray, gram: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        weights *= self._slope(self.base(x, y))
        return self.base.pull_back(weights, x, y)

    def diagonal_gradient(self, x: np.ndarray) -> np.ndarray:
        return self._slope(self.base.diagonal(x))[:, None] * self.base.diagonal_gradient(x)

    def _affine(self, inner: np.ndarray) -> np.ndarray:
        return _known(self.gamma) * inner + self.coef0

    def _slope(self, inner: np.ndarray) -> np.ndarray:
        return self.degree * _known(self.gamma) * self._affine(inner) ** (self.degree - 1)


@dataclass
class Gaussian(Derived):
    """k(x, y) = exp(−gamma ‖x − y‖²), in the distance that ``base`` induces.

    ``gamma=None`` is ``sharpness`` over the mean squared distance between the inputs (1,000 of
    them, if there are more).
    """

    gamma: float | None = None
    sharpness: float = 1.0

    def __call__(self, x: Any, y: Any) -> np.ndarray:
        exponent = self._negative_half_distances(x, y)
        exponent *= 2 * _known(self.gamma)
        np.clip(exponent, _LOWEST_EXPONENT, 0.0, out=exponent)
        return np.exp(exponent, out=exponent)

    def diagonal(self, x: Any) -> np.ndarray:
        return np.ones(len(x))

    def resolved(self, x: Any) -> Self:
        kernel = super().resolved(x)
        if self.gamma is not None:
            check_positive("The Gaussian kernel's gamma", self.gamma)
            return kernel
        check_positive("The Gaussian kernel's sharpness", self.sharpness)
        sample = x[np.random.default_rng(0).permutation(len(x))[:_BANDWIDTH_SAMPLE]]
        spread = -2 * float(kernel._negative_half_distances(sample, sample).mean())
        all_alike = spread <= 1e-24 * kernel.base.diagonal(sample).mean()
        return replace(kernel, gamma=self.sharpness / (1.0 if all_alike else spread))

    def pull_back(
        self, weights: np.ndarray, x: np.ndarray, y: np.ndarray, gram: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        weights *= self(x, y) if gram is None else gram
        own_x = weights.sum(axis=1)[:, None] * self.base.diagonal_gradient(x)
        own_y = weights.sum(axis=0)[:, None] * self.base.diagonal_gradient(y)
        cross_x, cross_y = self.base.pull_back(weights, x, y)
        gamma = _known(self.gamma)
        return gamma * (2 * cross_x - own_x), gamma * (2 * cross_y - own_y)

    def diagonal_gradient(self, x: np.ndarray) -> np.ndarray:
        return np.zeros_like(x)

    def _negative_half_distances(self, x: Any, y: Any) -> np.ndarray:
        if isinstance(self.base, Linear):  # far from the origin, the expansion below would cancel
            centre = np.mean(y, axis=0, dtype=float)
            x, y = x - centre, y - centre
        result = self.base(x, y)
        result -= self.base.diagonal(x)[:, None] / 2
        result -= self.base.diagonal(y) / 2
        return result


@dataclass
class Tanimoto(Derived):
    """k(x, y) = ⟨x, y⟩ / (⟨x, x⟩ + ⟨y, y⟩ − ⟨x, y⟩), and 1 between two zero vectors.

    On bits, it is the share of the bits set in either that are set in both.
    """

    def __call__(self, x: Any, y: Any) -> np.ndarray:
        inner, union = self._inner_and_union(x, y)
        both_zero = union == 0
        inner[both_zero] = union[both_zero] = 1
        return np.divide(inner, union, out=inner)

    def diagonal(self, x: Any) -> np.ndarray:
        return np.ones(len(x))

    def pull_back(
        self, weights: np.ndarray, x: np.ndarray, y: np.ndarray, gram: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        inner, union = self._inner_and_union(x, y)
        union[union == 0] = np.inf
        weights /= union
        own = weights * inner / union
        own_x = own.sum(axis=1)[:, None] * self.base.diagonal_gradient(x)
        own_y = own.sum(axis=0)[:, None] * self.base.diagonal_gradient(y)
        cross_x, cross_y = self.base.pull_back(weights + own, x, y)
        return cross_x - own_x, cross_y - own_y

    def diagonal_gradient(self, x: np.ndarray) -> np.ndarray:
        return np.zeros_like(x)

    def _inner_and_union(self, x: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        inner = self.base(x, y)
        union = np.add.outer(self.base.diagonal(x), self.base.diagonal(y))
        union -= inner
        return inner, union


def _known(gamma: float | None) -> float:
    if gamma is None:
        raise InputError("This kernel has no gamma yet: give one, or call resolved(x) first.")
    return gamma
