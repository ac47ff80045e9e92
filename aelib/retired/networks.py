"""Autoencoders of the paper's class, from data or from Keras to plain arrays."""

from itertools import pairwise

import keras
import numpy as np
from numpy.typing import ArrayLike

from aelib.errors import InputError
from aelib.inspection.generalization import dense_layers, has_biases
from aelib.inspection.walker import walk
from aelib.models.networks import glorot_uniform
from aelib.models.recipe import Recipe
from aelib.models.training import train_autoencoder
from aelib.theory.layers import ACTIVATIONS
from aelib.theory.network import Network


def initial_weights(widths: tuple[int, ...], rng: np.random.Generator) -> list[np.ndarray]:
    """Glorot's uniform draw, which is Keras's default."""
    return [glorot_uniform(shape, rng) for shape in pairwise(widths)]


def train_network(x: ArrayLike, recipe: Recipe, seed: int) -> Network:
    """Train the recipe's network, and return its weights as arrays."""
    return network_of(train_autoencoder(x, seed=seed, **vars(recipe)))


def network_of(model: keras.Model) -> Network:
    """The weights of a chain of Dense layers without biases; any other model is refused."""
    try:
        layers, shift = dense_layers(model)
    except InputError as error:
        raise InputError(f"The model is outside the paper's class: {error}") from error.__cause__
    if has_biases(model, layers):
        raise InputError("The model is outside the paper's class: it has biases.")
    weights = tuple(layer.weights.astype(np.float32) for layer in layers)
    names = {activation: name for name, activation in ACTIVATIONS.items()}
    # Stricter than nested_halves: 0.1.0 knew an encoder by this name alone.
    if encoders := [part for part in model.layers if part.name == "encoder"]:
        code_layer = sum(isinstance(layer, keras.layers.Dense) for layer in walk(encoders[0]))
    else:
        code_layer = 1 + int(np.argmin([matrix.shape[1] for matrix in weights[:-1]]))
    return Network(weights, tuple(names[layer.activation] for layer in layers), code_layer, shift)
