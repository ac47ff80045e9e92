"""Theorem 10 for a Keras model."""

from dataclasses import asdict, dataclass

import keras
from numpy.typing import ArrayLike

from aelib.errors import InputError
from aelib.models.autoencoder import network_of
from aelib.theory.checks import as_unit_rows
from aelib.theory.generalization import NormBound, cube_radius, norm_bound
from aelib.theory.losses import margin_loss, mean_error_bound


@dataclass(frozen=True)
class GeneralizationBound(NormBound):
    """Eq. 18 with its constant taken as 1, so an order of magnitude and not a guarantee."""

    empirical: float  #: the training loss at γ₂
    bound: float  #: ``empirical + root``, for the expected loss at γ₁
    mu_bound: float  #: Theorem 9


def generalization_bound(
    model: keras.Model,
    x_train: ArrayLike,
    *,
    gamma1: float = 0.45,
    gamma2: float = 0.49,
    delta: float = 0.05,
) -> GeneralizationBound:
    """Theorems 10 and 9 for a model trained on ``x_train`` (m, M). Biases are refused."""
    network, x = network_of(model), as_unit_rows(x_train, "x_train")
    m, n_entries = x.shape
    if n_entries != len(network.weights[0]):
        raise InputError(f"The model takes {len(network.weights[0])} entries, not {n_entries}.")
    radius = cube_radius(n_entries, network.shift)
    factors = norm_bound(network.weights, radius, m, gamma1, gamma2, delta)
    empirical = float(margin_loss(x, network.reconstruct(x), gamma2).mean())
    bound = empirical + factors.root
    mu_bound = float(mean_error_bound(bound, gamma1, n_entries))
    return GeneralizationBound(
        **asdict(factors), empirical=empirical, bound=bound, mu_bound=mu_bound
    )
