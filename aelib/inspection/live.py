"""Run somebody else's Keras autoencoder: find its input shape, and tame a variational one."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np

from aelib.errors import InputError

PROBES = 32  #: rows on which a model's behaviour is tried out
_BATCH = 256

Function = Callable[..., Any]


@dataclass(frozen=True)
class Runnable:
    """A model with one input and one output of equal size, and what it took to get there."""

    model: keras.Model
    input_shape: tuple[int, ...]
    is_random: bool
    notes: tuple[str, ...] = ()


class MeanCode(keras.Model):
    """The mean of a variational encoder: one of its outputs, or the first half of its only one."""

    def __init__(self, encoder: keras.Model, output: int | None, width: int) -> None:
        super().__init__(name=encoder.name)
        self.variational, self.output_number, self.width = encoder, output, width

    def call(self, x: Any) -> Any:
        outputs = self.variational(x, training=False)
        if self.output_number is None:
            return outputs[:, : self.width]
        return keras.tree.flatten(outputs)[self.output_number]


class Joined(keras.Model):
    """An encoder followed by a decoder."""

    def __init__(self, encoder: keras.Model, decoder: keras.Model) -> None:
        super().__init__(name="autoencoder")
        self.encoder, self.decoder = encoder, decoder

    def call(self, x: Any) -> Any:
        return self.decoder(self.encoder(x, training=False), training=False)


def apply(function: Function, x: np.ndarray) -> np.ndarray:
    """The output in inference mode, a batch at a time, with one flat row per row of ``x``."""
    batches = []
    for start in range(0, len(x), _BATCH):
        batch = x[start : start + _BATCH]
        output = keras.tree.flatten(function(keras.ops.convert_to_tensor(batch), training=False))
        if len(output) != 1:
            raise InputError(f"The model has {len(output)} outputs, but must have just one.")
        batches.append(keras.ops.convert_to_numpy(output[0]).reshape(len(batch), -1))
    return np.concatenate(batches, dtype=np.float32)


def agree(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two outputs are equal but for rounding."""
    return first.shape == second.shape and np.allclose(first, second, 1e-5, 1e-6, equal_nan=True)


def parts_of(model: keras.Model) -> list[keras.Layer]:
    """A model's own layers and nested models, without its input."""
    return [part for part in model.layers if not isinstance(part, keras.layers.InputLayer)]


def nested_halves(model: keras.Model) -> tuple[keras.Layer | None, keras.Layer | None]:
    """The encoder and the decoder: by attribute, by name, or as the only two nested models."""
    parts = parts_of(model)
    nested = [part for part in parts if isinstance(part, keras.Model)]
    weighted = [part for part in parts if part.weights]
    pair = weighted if len(weighted) == 2 and all(p in nested for p in weighted) else [None, None]

    def half(role: str, fallback: keras.Layer | None) -> keras.Layer | None:
        if isinstance(attribute := getattr(model, role, None), keras.Layer):
            return attribute
        named = [part for part in nested if role in part.name.lower().replace("autoencoder", "")]
        return named[0] if len(named) == 1 else fallback

    return half("encoder", pair[0]), half("decoder", pair[1])


def make_runnable(model: keras.Model, x: np.ndarray) -> Runnable:
    """Find how to reconstruct the rows of ``x``, which are flat or image-shaped."""
    if not isinstance(model, keras.Model):
        raise InputError(f"A Keras model is needed, not a {type(model).__name__}.")
    if not model.weights:
        raise InputError("The model has no weights yet, so build and train it first.")
    probe = x[:PROBES]
    encoder, decoder = nested_halves(model)
    has_call = type(model).call is not keras.Model.call
    if not has_call and (encoder is None or decoder is None):
        raise InputError("The model has no call method, nor an encoder and a decoder to join.")
    first = model if has_call else encoder
    shape = _input_shape(first, encoder, probe)
    probe = probe.reshape(len(probe), *shape)
    is_random = has_call and not agree(apply(model, probe), apply(model, probe))

    notes = []
    if (is_random or not has_call) and (joined := _decoding_the_mean(model, probe)):
        model, note = joined
        notes.append(note)
    elif not has_call:
        model = Joined(encoder, decoder)
        notes.append("The model has no call method, so its encoder and decoder were joined.")
    try:
        output = apply(model, probe)
    except (ValueError, TypeError) as error:
        raise InputError("The decoder does not accept the encoder's output.") from error
    if output.shape[1] != probe[0].size:
        raise InputError(
            f"The model is not an autoencoder: it maps {probe[0].size:,} values "
            f"to {output.shape[1]:,}."
        )
    if is_random := not agree(output, apply(model, probe)):
        notes.append(
            "The model's output is random, as a variational autoencoder's is, so every figure is "
            "for one draw and changes from run to run."
        )
    return Runnable(model, shape, is_random, tuple(notes))


def _declared_shapes(layer: keras.Layer | None) -> Iterator[Any]:
    with suppress(AttributeError, ValueError):  # a subclassed model declares none
        yield layer.input_shape  # type: ignore[union-attr]
    with suppress(AttributeError, KeyError, TypeError):
        yield tuple(layer.get_build_config()["input_shape"])  # type: ignore[union-attr]


def _input_shape(model: Any, encoder: keras.Layer | None, probe: np.ndarray) -> tuple[int, ...]:
    size = probe[0].size
    declared = [*_declared_shapes(model), *_declared_shapes(encoder)]
    if declared and isinstance(declared[0], list | dict):
        if len(declared[0]) > 1:
            raise InputError(f"The model has {len(declared[0])} inputs, but must have just one.")
        declared = []
    fixed = [tuple(s[1:]) for s in declared[:1] if all(isinstance(n, int) for n in s[1:])]
    if fixed and (wanted := math.prod(fixed[0])) != size:
        hint = "; colour in read_options keeps the colours" if wanted == 3 * size else ""
        raise InputError(
            f"The model takes {wanted:,} values in the shape {fixed[0]}, "
            f"but each example has {size:,}{hint}."
        )
    if fixed and probe.ndim > 2 and len(fixed[0]) > 1:
        have, want = ([n for n in shape if n > 1] for shape in (probe.shape[1:], fixed[0]))
        if len(have) > 1 and len(want) > 1 and have != want:  # reshaping would scramble the pixels
            raise InputError(f"The model takes images of shape {fixed[0]}, not {probe.shape[1:]}.")
    side = math.isqrt(size)
    guesses = [probe.shape[1:], (*probe.shape[1:], 1), (size,), (side, side, 1), (side, side)]
    failure = None
    for shape in fixed or [shape for shape in guesses if math.prod(shape) == size]:
        try:
            model(keras.ops.convert_to_tensor(probe.reshape(len(probe), *shape)), training=False)
            return shape
        except Exception as error:  # each backend has its own kinds
            failure = failure or error
    raise InputError(f"The model fails on examples of shape {probe.shape[1:]}.") from failure


def _decoding_the_mean(model: keras.Model, probe: np.ndarray) -> tuple[Joined, str] | None:
    """A variational autoencoder without its sampling step, where its parts make that plain."""
    encoder, decoder = nested_halves(model)
    others = [part for part in parts_of(model) if part not in (encoder, decoder)]
    is_sampler = [
        not p.trainable_weights and not type(p).__module__.startswith("keras") for p in others
    ]
    if encoder is None or decoder is None or not all(is_sampler):
        return None
    try:
        outputs = keras.tree.flatten(encoder(keras.ops.convert_to_tensor(probe), training=False))
        width = next(_declared_shapes(decoder))[-1]
        if len(outputs) > 1:
            names = [name.lower() for name in getattr(encoder, "output_names", ())]
            number = next((i for i, name in enumerate(names) if "mean" in name or name == "mu"), 0)
            mean, where = MeanCode(encoder, number, width), f"output {number + 1} of its encoder"
        elif outputs[0].shape[1:] == (2 * width,):
            mean, where = MeanCode(encoder, None, width), "the first half of its encoder's output"
        else:
            return None
        joined = Joined(mean, decoder)
        if not agree(apply(joined, probe), apply(joined, probe)):
            return None
    except Exception:  # the parts do not fit together in the usual way
        return None
    return joined, (
        "The model is variational: it draws its code at random. The report is for the "
        f"deterministic model that decodes the mean code, taken to be {where}."
    )
