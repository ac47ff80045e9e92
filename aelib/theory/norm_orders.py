"""Two other norm-based generalization terms, as orders of magnitude.

Both were proved for other losses, and their constants are dropped here, so neither is a bound on
an autoencoder's loss. Weights are (in, out) matrices, and ``margin`` is γ₂ − γ₁.
"""

import math
from collections.abc import Sequence

import numpy as np

from aelib.theory.generalization import layer_norms


def spectral_complexity(weights: Sequence[np.ndarray]) -> float:
    """Bartlett et al.'s ``Π‖W‖₂ · (Σ (‖W‖₂,₁ / ‖W‖₂)^(2/3))^(3/2)``, with zero reference matrices.

    ``‖W‖₂,₁`` sums, over a layer's units, the L2 norm of each unit's incoming weights.
    """
    spectral = layer_norms(weights)[0]
    by_unit = np.array([np.linalg.norm(matrix, axis=0).sum(dtype=float) for matrix in weights])
    return float(spectral.prod() * np.sum((by_unit / spectral) ** (2 / 3)) ** 1.5)


def bartlett_order(
    weights: Sequence[np.ndarray], input_bound: float, m: int, margin: float
) -> float:
    """Return ``B · spectral complexity · ln h / (margin · √m)``, with h the largest width."""
    width = max(max(matrix.shape) for matrix in weights)
    return input_bound * spectral_complexity(weights) * math.log(width) / (margin * math.sqrt(m))


def golowich_order(
    weights: Sequence[np.ndarray], input_bound: float, m: int, margin: float
) -> float:
    """Return Golowich et al.'s ``B √d Π‖W‖_F / (margin · √m)``."""
    frobenius = math.prod(float(np.linalg.norm(matrix)) for matrix in weights)
    return input_bound * math.sqrt(len(weights)) * frobenius / (margin * math.sqrt(m))
