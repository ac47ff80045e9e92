"""Theorem 10 with every constant explicit. The book's page on the explicit bound has the proof."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aelib.errors import InputError
from aelib.theory.generalization import norm_bound


@dataclass(frozen=True)
class ExplicitBound:
    """The proven bound on ``L_γ₁ − L̂_γ₂``, with the quantities of its proof."""

    gap: float
    kl: float
    sigma: float
    """Standard deviation of the prior and of the perturbation."""
    beta: float
    """Geometric mean of the layers' spectral norms."""
    grid_index: int
    """The k with ``(1 + 1/d)^k ≤ β < (1 + 1/d)^(k+1)``."""


def grid_weight(index: int) -> float:
    """Return the share of δ spent on one cell of the grid. All the integers' shares sum to ¾."""
    return 1 / (2 * (abs(index) + 1) * (abs(index) + 2))


def noise_radii(shapes: Sequence[tuple[int, ...]], *, own_widths: bool) -> np.ndarray:
    """Return τ, one per layer: with probability ½, every N(0, σ²) matrix has norm below σ τ.

    For a p × q layer, ``τ = √(2 max(p, q) ln(2d (p + q)))``. Without ``own_widths``, p and q are
    both the largest width h, the input's included, which gives Eq. 22.
    """
    sides = np.array(shapes, dtype=float)
    if not own_widths:
        sides[:] = sides.max()
    return np.sqrt(2 * sides.max(axis=1) * np.log(2 * len(sides) * sides.sum(axis=1)))


def explicit_bound(
    weights: Sequence[np.ndarray],
    input_bound: float,
    m: int,
    gamma1: float,
    gamma2: float,
    delta: float,
    *,
    own_widths: bool = False,
) -> ExplicitBound:
    """Bound ``L_γ₁ − L̂_γ₂`` with probability 1 − δ, for all weights of these shapes at once.

    The network has no biases, ReLU or linear hidden layers and a sigmoid output, and
    ``input_bound`` bounds the norm of every possible input. ``own_widths`` follows Remark 13.
    """
    factors = norm_bound(weights, input_bound, m, gamma1, gamma2, delta)
    if not factors.spectral_product:
        raise InputError("The explicit bound allows no layer that is all zero.")
    depth = factors.depth
    beta = factors.spectral_product ** (1 / depth)

    # σ may depend on the weights only through their cell of a grid fixed in advance.
    ratio = 1 + 1 / depth
    index = math.floor(math.log(beta, ratio))
    beta_below, beta_above = ratio**index, ratio ** (index + 1)
    radii = noise_radii([matrix.shape for matrix in weights], own_widths=own_widths)
    lemma_applies = beta_below / (depth * radii.max())
    output_stays_close = (
        2 * (gamma2 - gamma1) / (math.e * input_bound * beta_above ** (depth - 1) * radii.sum())
    )
    sigma = float(min(lemma_applies, output_stays_close))

    kl = float(beta**2 * factors.stable_rank_sum / (2 * sigma**2))
    confidence = math.log(8 * math.sqrt(m) / (grid_weight(index) * delta)) / 2
    return ExplicitBound(math.sqrt((kl + confidence) / m), kl, sigma, beta, index)
