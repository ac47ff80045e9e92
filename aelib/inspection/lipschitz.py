"""Lipschitz bounds for a Keras model, which is first read as a chain of layers."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import keras
import numpy as np

from aelib.errors import InputError
from aelib.theory.layers import (
    ACTIVATIONS,
    LINEAR,
    Activation,
    Layer,
    apply_layers,
    elu,
    leaky_relu,
)
from aelib.theory.lipschitz import LipschitzBounds, bracket_lipschitz

# At inference these leave the flattened values as they are.
_IDENTITIES = (
    keras.layers.ActivityRegularization,
    keras.layers.AlphaDropout,
    keras.layers.Dropout,
    keras.layers.Flatten,
    keras.layers.GaussianDropout,
    keras.layers.GaussianNoise,
    keras.layers.Identity,
    keras.layers.InputLayer,
    keras.layers.Reshape,
)


def lipschitz_bounds(
    model: Any, *, restarts: int = 16, steps: int = 200, iterations: int = 20, seed: int = 0
) -> LipschitzBounds:
    """Enclose the L2 Lipschitz constant of exactly this model, over its whole input space.

    Pass the decoder to get Theorem 14's C. ``.upper`` is proven, and ``.lower`` is the ratio
    ``‖f(a) − f(b)‖ / ‖a − b‖`` at the two inputs in ``.witness``, of shape (2, input shape).
    Both concern the model in inference mode and in exact arithmetic.

    The model must be one chain of Dense, activation, BatchNormalization, Rescaling, reshaping and
    dropout layers, nested at will. Any other layer is refused by name. The search takes ``steps``
    steps from each of ``restarts`` points, and the proof is tightened for ``iterations`` steps.
    """
    bounds = bracket_lipschitz(
        layers_of(model), restarts=restarts, steps=steps, iterations=iterations, seed=seed
    )
    return replace(bounds, witness=bounds.witness.reshape(2, *_input_shape(model)))


def layers_of(model: Any) -> list[Layer]:
    """Return the chain of layers that computes the same function, on flattened inputs."""
    if not isinstance(model, keras.Model):
        raise InputError(f"A Keras model is needed, not a {type(model).__name__}.")
    parts = list(_leaves(model))
    input_shape = shape = _input_shape(model)
    chain: list[Layer] = []
    for part in parts:
        _append(chain, part, shape)
        if type(part) in (keras.layers.Dense, keras.layers.Flatten, keras.layers.Reshape):
            shape = tuple(part.compute_output_shape((1, *shape))[1:])
    chain = _as_matrices(chain or [_entrywise(1.0, 0.0, shape)])

    # A last guard against settings that change a layer's function without changing its class.
    probes = np.random.default_rng(0).standard_normal((8, *input_shape)).astype(np.float32)
    actual = keras.ops.convert_to_numpy(model(probes, training=False)).reshape(8, -1)
    expected = apply_layers(chain, probes.reshape(8, -1))
    if np.abs(actual - expected).max() > 1e-2 * np.abs(expected).max() + 1e-6:
        raise _refusal(model, "its output differs from that of its layers applied in turn")
    return chain


def _input_shape(model: Any) -> tuple[int, ...]:
    shape = getattr(model, "input_shape", None)
    if not isinstance(shape, tuple) or None in shape[1:]:
        raise _refusal(model, "it needs one input of a fixed shape, declared with keras.Input")
    return shape[1:]


def _refusal(part: Any, reason: str) -> InputError:
    return InputError(
        f"Cannot bound the Lipschitz constant of '{part.name}' ({type(part).__name__}): {reason}."
    )


def _leaves(part: Any) -> Iterator[Any]:
    """Yield the layers in the order in which they are applied, a shared one each time."""
    if not isinstance(part, keras.Model):
        yield part
    elif type(part) is keras.Sequential:
        for layer in part.layers:
            yield from _leaves(layer)
    elif type(part).__module__.startswith("keras.") and hasattr(part, "_nodes_by_depth"):
        if len(part.inputs) != 1 or len(part.outputs) != 1:
            raise _refusal(part, "it has several inputs or outputs")
        # The public list of layers omits bare operations, such as 2 * x, and repeated calls.
        nodes = [
            node
            for depth in sorted(part._nodes_by_depth, reverse=True)
            for node in part._nodes_by_depth[depth]
        ]
        for node in nodes:
            if len(node.input_tensors) > 1:
                raise _refusal(node.operation, "it joins several branches")
        for node in nodes:
            yield from _leaves(node.operation)
    else:
        raise _refusal(part, "a subclassed model does not show how its layers are connected")


def _append(chain: list[Layer], part: Any, shape: tuple[int, ...]) -> None:
    kind = type(part)  # not isinstance: a subclass may compute anything
    if kind is keras.layers.Flatten and part.data_format == "channels_first" and len(shape) > 1:
        raise _refusal(part, "it reorders the channels")
    if kind in _IDENTITIES:
        return
    if kind is keras.layers.Dense:
        if math.prod(shape[:-1]) != 1:
            raise _refusal(part, "its input is not flat")
        bias = _array(part.bias) if part.use_bias else np.zeros(part.units)
        chain.append(Layer(_array(part.kernel), bias, _named_activation(part)))
    elif kind is keras.layers.Rescaling:
        chain.append(_entrywise(part.scale, part.offset, shape))
    elif kind is keras.layers.BatchNormalization:
        gain = _array(part.gamma) if part.scale else 1.0
        scale = gain / np.sqrt(_array(part.moving_variance) + part.epsilon)
        offset = (_array(part.beta) if part.center else 0.0) - scale * _array(part.moving_mean)
        along_axis = [1] * (len(shape) + 1)
        along_axis[part.axis] = -1
        chain.append(
            _entrywise(scale.reshape(along_axis[1:]), offset.reshape(along_axis[1:]), shape)
        )
    else:
        activation = _activation_layer(part)
        open_end = chain and chain[-1].activation is LINEAR
        last = chain.pop() if open_end else _entrywise(1.0, 0.0, shape)
        chain.append(replace(last, activation=activation))


def _entrywise(scale: Any, offset: Any, shape: tuple[int, ...]) -> Layer:
    """A layer that holds only the diagonal of its weights, until :func:`_as_matrices`."""
    scales, offsets = (np.broadcast_to(_array(v), shape).ravel() for v in (scale, offset))
    return Layer(scales, offsets, LINEAR)


def _as_matrices(chain: list[Layer]) -> list[Layer]:
    """Fold each diagonal into the next layer if possible, as an image-sized matrix is costly."""
    folded: list[Layer] = []
    for layer in chain:
        if folded and folded[-1].weights.ndim == 1 and folded[-1].activation is LINEAR:
            last, weights = folded.pop(), layer.weights
            carried = last.bias * weights if weights.ndim == 1 else last.bias @ weights
            layer = Layer((last.weights * weights.T).T, carried + layer.bias, layer.activation)
        folded.append(layer)
    return [
        replace(layer, weights=np.diag(layer.weights)) if layer.weights.ndim == 1 else layer
        for layer in folded
    ]


def _activation_layer(part: Any) -> Activation:
    kind = type(part)
    if kind is keras.layers.Activation:
        return _named_activation(part)
    if kind is keras.layers.LeakyReLU:
        return leaky_relu(float(part.negative_slope))
    if kind is keras.layers.ELU:
        return elu(float(part.alpha))
    if kind is keras.layers.ReLU:
        if part.threshold != 0:
            raise _refusal(part, "it jumps at its threshold")
        return leaky_relu(float(part.negative_slope), part.max_value)
    raise _refusal(part, "there is no rule for this kind of layer")


def _named_activation(part: Any) -> Activation:
    for name, activation in ACTIVATIONS.items():
        if part.activation is keras.activations.get(name):
            return activation
    name = getattr(part.activation, "__name__", type(part.activation).__name__)
    if isinstance(part.activation, keras.Layer):  # as in Dense(8, activation=LeakyReLU())
        return _activation_layer(part.activation)
    raise _refusal(part, f"there is no rule for its activation, {name}")


def _array(value: Any) -> np.ndarray:
    if isinstance(value, int | float | list | tuple):
        return np.asarray(value, dtype=np.float64)
    return np.asarray(keras.ops.convert_to_numpy(value), dtype=np.float64)
