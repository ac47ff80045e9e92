"""Theorem 10 of Epstein & Meir, with the constant of its O(·) taken as 1."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aelib.errors import InputError
from aelib.theory.checks import check_confidence, check_margins


def spectral_norm(matrix: np.ndarray) -> float:
    """The largest singular value (Eq. 17), exactly."""
    return float(np.linalg.norm(np.asarray(matrix, dtype=np.float64), 2))


def frobenius_norm(matrix: np.ndarray) -> float:
    """The root of the sum of squared entries (Eq. 17)."""
    return float(np.linalg.norm(np.asarray(matrix, dtype=np.float64)))


def cube_radius(n_entries: int, shift: float = 0.0) -> float:
    """B: the largest norm of ``x - shift`` over the whole cube [0, 1]^M, not over a sample."""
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
    stable_rank_sum: float  #: ∑ ‖W‖_F² / ‖W‖₂²
    m: int
    margin_gap: float  #: γ₂ − γ₁
    delta: float

    @property
    def norm_term(self) -> float:
        """C = B² d² h ln(dh) ∏‖W‖₂² ∑ ‖W‖_F² / ‖W‖₂²."""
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
    if m < 1 or not input_bound > 0 or not len(weights):
        raise InputError("Theorem 10 needs at least one layer, one example and a positive B.")
    norms = [(spectral_norm(matrix), frobenius_norm(matrix)) for matrix in weights]
    return NormBound(
        input_bound=input_bound,
        depth=len(weights),
        width=max(max(matrix.shape) for matrix in weights),
        spectral_product=math.prod(spectral for spectral, _ in norms),
        stable_rank_sum=sum((whole / spectral) ** 2 for spectral, whole in norms if spectral),
        m=m,
        margin_gap=gamma2 - gamma1,
        delta=delta,
    )


def perturbation_bound(
    weights: Sequence[np.ndarray], perturbations: Sequence[np.ndarray], input_bound: float
) -> float:
    """Lemma 11: how far the logits can move when ``perturbations`` are added to the weights."""
    norms = np.array([spectral_norm(matrix) for matrix in weights])
    moves = np.array([spectral_norm(matrix) for matrix in perturbations])
    if moves.shape != norms.shape or np.any(moves * len(norms) > norms) or not norms.all():
        raise InputError("Lemma 11 needs one U for each non-zero W, with ‖U‖₂ ≤ ‖W‖₂ / d.")
    return float(math.e * input_bound * norms.prod() * (moves / norms).sum())
