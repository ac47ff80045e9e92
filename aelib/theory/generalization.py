"""Theorem 10 of Epstein & Meir, with the constant of its O(·) taken as 1."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aelib.errors import InputError
from aelib.theory.checks import check_confidence, check_margins


def layer_norms(weights: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Eq. 17: each matrix's spectral norm ‖W‖₂, and its stable rank ‖W‖_F² / ‖W‖₂², or 0."""
    if not len(weights) or not all(np.isfinite(matrix).all() for matrix in weights):
        raise InputError("A bound by norms needs at least one layer, and finite weights.")
    singular = [np.linalg.svd(np.asarray(w, np.float64), compute_uv=False) for w in weights]
    stable_ranks = [np.sum((values / (values[0] or 1)) ** 2) for values in singular]
    return np.array([values[0] for values in singular]), np.array(stable_ranks)


def cube_radius(n_entries: int, shift: float = 0.0) -> float:
    """B: the largest norm of ``x - shift`` over the whole unit cube, not over a sample."""
    return math.sqrt(n_entries) * max(abs(shift), abs(1 - shift))


def absorb_biases(weights: Sequence[np.ndarray], biases: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The (in, out) matrices of the bias-free ReLU network that computes the same from ``(x, 1)``.

    Each gains its bias as a row, and each but the last a column that hands the 1 on.
    """
    stacked = [np.vstack(pair) for pair in zip(weights, biases, strict=True)]
    carrying = [np.pad(matrix, ((0, 0), (0, 1))) for matrix in stacked[:-1]]
    for matrix in carrying:
        matrix[-1, -1] = 1
    return [*carrying, stacked[-1]]


@dataclass(frozen=True)
class NormBound:
    """The factors of Eq. 18. With its constant unknown, ``root`` is an order of magnitude."""

    input_bound: float  #: B
    depth: int  #: d
    width: int  #: h, the largest side of any weight matrix
    spectral_product: float  #: ∏ ‖W‖₂
    stable_rank_sum: float  #: :math:`\sum \|W\|_F^2 / \|W\|_2^2`
    m: int
    margin_gap: float  #: γ₂ − γ₁
    delta: float

    @property
    def norm_term(self) -> float:
        """C = B² d² h ln(dh) ∏‖W‖₂², times the sum of the stable ranks."""
        size = self.depth**2 * self.width * math.log(self.depth * self.width)
        return (self.input_bound * self.spectral_product) ** 2 * size * self.stable_rank_sum

    @property
    def root(self) -> float:
        """√((C + ln(dm/δ)) / ((γ₂ − γ₁)² m)), which Eq. 18 adds to the training loss."""
        confidence = math.log(self.depth * self.m / self.delta)
        return math.sqrt((self.norm_term + confidence) / self.m) / self.margin_gap

    @property
    def scaled_root(self) -> float:
        """``root / √C``, our reading of what Figure 2(a) plots. It bounds nothing."""
        return self.root / math.sqrt(self.norm_term) if self.norm_term else math.inf


def norm_bound(
    weights: Sequence[np.ndarray],
    input_bound: float,
    m: int,
    gamma1: float,
    gamma2: float,
    delta: float,
) -> NormBound:
    """The factors of Eq. 18 for a bias-free ReLU network trained on ``m`` inputs."""
    check_margins(gamma1, gamma2)
    check_confidence(delta)
    if not (m >= 1 and input_bound > 0):
        raise InputError("The sample size and the bound on the inputs must be positive.")
    spectral, stable_ranks = layer_norms(weights)
    return NormBound(
        input_bound=input_bound,
        depth=len(weights),
        width=max(max(matrix.shape) for matrix in weights),
        spectral_product=float(spectral.prod()),
        stable_rank_sum=float(stable_ranks.sum()),
        m=m,
        margin_gap=gamma2 - gamma1,
        delta=delta,
    )
