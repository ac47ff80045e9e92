"""Theorem 10 for a Keras model."""

import math
from dataclasses import asdict, dataclass

import keras
import numpy as np
from numpy.typing import ArrayLike

from aelib.errors import InputError
from aelib.models.autoencoder import _chain, _is_shift, _outside_class
from aelib.theory.checks import as_unit_rows
from aelib.theory.generalization import NormBound, absorb_biases, cube_radius, norm_bound
from aelib.theory.losses import margin_loss, mean_error_bound
from aelib.theory.network import Network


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
    """Theorems 10 and 9 for a model trained on ``x_train`` (m, M).

    The model is a chain of Dense layers, ReLU or linear inside and a sigmoid at the end, after an
    optional fixed shift of the input. With biases, the factors are those of the bias-free network
    that computes the same from ``(x, 1)``. Any other model is refused, with the cause.
    """
    (network, has_constant), x = _bias_free_form(model), as_unit_rows(x_train, "x_train")
    m, n_entries = x.shape
    if n_entries != (taken := len(network.weights[0]) - has_constant):
        raise InputError(f"The model takes {taken} entries, not {n_entries}.")
    factors = norm_bound_of(model, m, gamma1=gamma1, gamma2=gamma2, delta=delta)
    inputs = np.insert(x, n_entries, 1 + network.shift, axis=1) if has_constant else x
    empirical = float(margin_loss(x, network.reconstruct(inputs), gamma2).mean())
    bound = empirical + factors.root
    mu_bound = float(mean_error_bound(bound, gamma1, n_entries))
    return GeneralizationBound(
        **asdict(factors), empirical=empirical, bound=bound, mu_bound=mu_bound
    )


def norm_bound_of(
    model: keras.Model, m: int, *, gamma1: float = 0.45, gamma2: float = 0.49, delta: float = 0.05
) -> NormBound:
    """The factors of Eq. 18 for a model trained on ``m`` inputs. They need no data."""
    network, has_constant = _bias_free_form(model)
    radius = cube_radius(len(network.weights[0]) - has_constant, network.shift)
    return norm_bound(network.weights, math.hypot(radius, has_constant), m, gamma1, gamma2, delta)


def _bias_free_form(model: keras.Model) -> tuple[Network, bool]:
    """The model in the paper's class, and whether its input has gained a constant entry."""
    layers = list(_chain(model))
    shift = -float(layers.pop(0).offset) if layers and _is_shift(layers[0]) else 0.0
    for layer in layers:
        if "Conv" in type(layer).__name__:
            raise _outside_class(layer, "is convolutional, and the theorem is for dense networks")
    for layer in layers:
        allowed = ("sigmoid",) if layer is layers[-1] else ("relu", "linear")
        if type(layer) is not keras.layers.Dense:
            raise _outside_class(layer, f"is a {type(layer).__name__}, not a Dense layer")
        if layer.activation not in [keras.activations.get(name) for name in allowed]:
            raise _outside_class(layer, f"has an activation other than {' or '.join(allowed)}")
    if len(layers) < 2:
        raise InputError("An autoencoder needs at least two Dense layers.")
    weights = [keras.ops.convert_to_numpy(layer.kernel) for layer in layers]
    if has_constant := any(layer.use_bias for layer in layers):
        biases = [one.bias.numpy() if one.use_bias else np.zeros(one.units) for one in layers]
        weights = absorb_biases(weights, biases)
    activations = tuple(layer.activation.__name__ for layer in layers)
    return Network(tuple(weights), activations, 1, shift), has_constant
