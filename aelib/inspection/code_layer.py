"""Find the code of somebody else's Keras autoencoder, and the decoder that follows it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np

from aelib.errors import InputError, suggestion
from aelib.inspection.live import (
    PROBES,
    Function,
    agree,
    apply,
    make_runnable,
    nested_halves,
    parts_of,
)

Halves = tuple[Function, keras.Model | None]

# They pass a code on unchanged or nearly so, and belong with the layer before them.
_FINISHING = (
    keras.layers.Activation,
    keras.layers.BatchNormalization,
    keras.layers.ELU,
    keras.layers.LayerNormalization,
    keras.layers.LeakyReLU,
    keras.layers.PReLU,
    keras.layers.ReLU,
)


@dataclass(frozen=True)
class Code:
    """Where a model was cut. ``decoder`` is ``None`` if the output needs more than the code."""

    name: str
    reason: str
    width: int
    encoder: Function
    decoder: keras.Model | None


def encoder_of(model: keras.Model) -> Callable[[np.ndarray], np.ndarray]:
    """The map from flat rows (n, M) to flat codes (n, d), cut as ``evaluate_autoencoder`` cuts.

    A model that shows no code is refused: at once, or at first use if its input has no fixed size.
    """

    def encode(rows: np.ndarray) -> np.ndarray:
        rows = np.asarray(rows, dtype=np.float32)
        runnable = make_runnable(model, rows)
        inputs = rows.reshape(len(rows), *runnable.input_shape)
        if (code := find_code(runnable.model, inputs[:PROBES], None)) is None:
            raise InputError("The model shows no hidden layer; give it an encoder and a decoder.")
        return apply(code.encoder, inputs)

    if isinstance(shape := getattr(model, "input_shape", None), tuple) and all(shape[1:]):
        encode(np.random.default_rng(0).random((PROBES, np.prod(shape[1:]))))
    return encode


def find_code(model: keras.Model, probe: np.ndarray, code_layer: str | int | None) -> Code | None:
    """Cut after ``code_layer`` if given, else after a nested encoder, else at the narrowest layer.

    ``code_layer`` is a layer's name, or its number counting from 1 after the input. ``probe`` holds
    a few inputs, in the model's shape. The result is ``None`` if it hides its layers' outputs.
    """
    steps = _in_turn(model, keras.ops.convert_to_tensor(probe))
    is_chain = steps != [model]
    layers = steps if is_chain else parts_of(model)
    encoder, decoder = nested_halves(model)

    def cut(layer: keras.Layer, name: str, reason: str) -> Code | None:
        halves: Halves | None
        if is_chain:
            halves = _cut_chain(steps, steps.index(layer) + 1, probe)
        else:
            halves = _cut_graph(model, layer, probe)
            halves = halves or (
                _cut_nested(model, layer, decoder, probe) if layer is encoder else None
            )
        return halves and Code(name, reason, apply(halves[0], probe).shape[1], *halves)

    if code_layer is not None:
        layer = _chosen(code_layer, layers, parts_of(model) if is_chain else [])
        if code := cut(_last_step(layer, layers), layer.name, "as code_layer asks"):
            return code
        raise InputError(f"The model does not show the output of its layer {layer.name!r}.")
    if encoder is not None and (last := _last_step(encoder, layers)) in layers[:-1]:
        return cut(last, encoder.name, "the nested encoder")

    hidden = _hidden(layers)
    if is_chain:
        widths = [
            apply(_Steps(steps[: steps.index(layer) + 1]), probe).shape[1] for layer in hidden
        ]
    else:
        hidden = [layer for layer in hidden if _symbolic_width(layer)]
        widths = [_symbolic_width(layer) for layer in hidden]
    if not hidden:
        return None
    place = int(np.argmin(widths))
    while place + 1 < len(hidden) and isinstance(hidden[place + 1], _FINISHING):
        if widths[place + 1] != widths[place]:
            break
        place += 1
    later = zip(hidden[place + 1 :], widths[place + 1 :], strict=True)
    tied = any(layer.weights and width == widths[place] for layer, width in later)
    reason = "the first of the narrowest hidden layers" if tied else "the narrowest hidden layer"
    return cut(hidden[place], hidden[place].name, reason)


@dataclass(frozen=True)
class _Steps:
    """Layers applied in turn."""

    layers: list[keras.Layer]

    def __call__(self, x: Any, training: bool = False) -> Any:
        for layer in self.layers:
            x = layer(x, training=training)
        return x


def _in_turn(layer: keras.Layer, x: Any) -> list[keras.Layer]:
    """The innermost layers that, applied in turn, do what ``layer`` does to ``x``."""
    if not isinstance(layer, keras.Model) or not all(part.built for part in parts_of(layer)):
        return [layer]
    with suppress(Exception):  # branches and merges fail in many ways, and all mean "no chain"
        steps, value = [], x
        for part in parts_of(layer):
            steps += _in_turn(part, value)
            value = part(value, training=False)
        if steps and agree(apply(_Steps(steps), x), apply(layer, x)):
            return steps
    return [layer]


def _last_step(layer: keras.Layer, layers: list[keras.Layer]) -> keras.Layer:
    while layer not in layers and isinstance(layer, keras.Model) and parts_of(layer):
        layer = parts_of(layer)[-1]
    return layer


def _chosen(wanted: str | int, layers: list[keras.Layer], nested: list[keras.Layer]) -> keras.Layer:
    if isinstance(wanted, int):
        if not 1 <= wanted < len(layers):
            raise InputError(f"code_layer must count from 1 to {len(layers) - 1}, not {wanted}.")
        return layers[wanted - 1]
    inner = [layer for layer in (*layers, *nested) if _last_step(layer, layers) is not layers[-1]]
    found = list(dict.fromkeys(layer for layer in inner if layer.name == wanted))
    if len(found) > 1:
        raise InputError(f"{len(found)} layers are named {wanted!r}: give code_layer as a number.")
    if not found:
        hint = suggestion(wanted, {layer.name for layer in inner})
        raise InputError(f"code_layer {wanted!r} is not a hidden layer of the model: {hint}")
    return found[0]


def _hidden(layers: list[keras.Layer]) -> list[keras.Layer]:
    """From the first layer that learns a map up to, but not including, the last."""
    learning = [
        i
        for i, one in enumerate(layers)
        if one.weights
        if not isinstance(one, (*_FINISHING, keras.layers.Normalization))
    ]
    return layers[learning[0] : learning[-1]] if learning else []


def _symbolic_width(layer: keras.Layer) -> int:
    """The size of a layer's output in a Functional model, or 0 if it is not known."""
    try:
        return int(np.prod(layer.output.shape[1:]))
    except (AttributeError, TypeError, ValueError):
        return 0


def _cut_chain(steps: list[keras.Layer], count: int, probe: np.ndarray) -> Halves:
    encoder = _Steps(steps[:count])
    shape = tuple(encoder(keras.ops.convert_to_tensor(probe)).shape[1:])
    try:
        return encoder, keras.Sequential([keras.Input(shape), *steps[count:]], name="decoder")
    except Exception:  # a custom layer that works only on real tensors
        return encoder, None


def _cut_graph(model: keras.Model, layer: keras.Layer, probe: np.ndarray) -> Halves | None:
    try:
        encoder = keras.Model(model.inputs[0], layer.output)
        apply(encoder, probe)
    except Exception:  # a subclassed model has no graph
        return None
    try:
        decoder = keras.Model(layer.output, model.outputs[0], name="decoder")
    except Exception:  # a connection passes around the code
        return encoder, None
    return encoder, decoder if _reproduces(model, encoder, decoder, probe) else None


def _cut_nested(
    model: keras.Model, encoder: keras.Layer, decoder: keras.Layer | None, probe: np.ndarray
) -> Halves | None:
    try:
        apply(encoder, probe)
    except Exception:  # the model prepares the encoder's input in its own call
        return None
    return encoder, decoder if _reproduces(model, encoder, decoder, probe) else None


def _reproduces(model: keras.Model, encoder: Any, decoder: Any, probe: np.ndarray) -> bool:
    try:
        return agree(apply(_Steps([encoder, decoder]), probe), apply(model, probe))
    except Exception:
        return False
