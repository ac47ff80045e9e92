"""Formulas on plain arrays."""

import math
from collections.abc import Sequence

import numpy as np

from aelib.errors import InputError


def spectral_norm(matrix: np.ndarray) -> float:
    """The largest singular value (Eq. 17)."""
    return float(np.linalg.norm(np.asarray(matrix, np.float64), 2))


def frobenius_norm(matrix: np.ndarray) -> float:
    """The root of the sum of squared entries (Eq. 17)."""
    return float(np.linalg.norm(np.asarray(matrix, np.float64)))


def perturbation_bound(
    weights: Sequence[np.ndarray], perturbations: Sequence[np.ndarray], input_bound: float
) -> float:
    """Lemma 11: how far the logits can move when ``perturbations`` are added to the weights."""
    norms = np.array([spectral_norm(matrix) for matrix in weights])
    moves = np.array([spectral_norm(matrix) for matrix in perturbations])
    if moves.shape != norms.shape or np.any(moves * len(norms) > norms) or not norms.all():
        raise InputError("Lemma 11 needs one U for each non-zero W, with ‖U‖₂ ≤ ‖W‖₂ / d.")
    return float(math.e * input_bound * norms.prod() * (moves / norms).sum())


def grouped_standard_error(values: np.ndarray, groups: np.ndarray) -> float:
    """The standard error of a mean whose groups, not rows, are independent."""
    totals = np.bincount(groups, values - values.mean())
    return float(np.sqrt((totals**2).sum() * len(totals) / (len(totals) - 1)) / len(values))
