"""Shuffled batches for ``fit``, gathered from an array that TensorFlow never copies whole."""

import math

import keras
import numpy as np
import tensorflow as tf

from aelib.errors import InputError
from aelib.models.recipe import Recipe


class Batches(keras.callbacks.Callback):
    """``dataset`` yields (inputs, targets) of whichever epoch ``fit`` has begun.

    The order is drawn beforehand, so a resumed fit meets the batches that it would have met.
    As in Keras, an epoch is one pass that ends in a short batch, unless the recipe counts steps.
    """

    def __init__(
        self, x: np.ndarray, model: keras.Model, recipe: Recipe, rng: np.random.Generator
    ) -> None:
        super().__init__()
        size = min(recipe.batch_size, len(x))
        if recipe.steps:
            order = shuffled_batches(len(x), size, recipe.steps, rng).reshape(recipe.epochs, -1)
        else:
            order = np.array([rng.permutation(len(x)) for _ in range(recipe.epochs)], np.int32)
        inputs = np.ascontiguousarray(as_model_input(model, x))  # a DataFrame's rows are not
        target_shape = (-1, *model(inputs[:1]).shape[1:])
        if math.prod(target_shape[1:]) != x[0].size:
            raise InputError(
                f"The model is not an autoencoder: it maps {x[0].size:,} values "
                f"to {math.prod(target_shape[1:]):,}."
            )
        self._inputs, self._order, self._size, self._epoch = inputs, order, size, 0

        def batch(start: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            chosen = tf.numpy_function(self._gather, [start], tf.float32)
            chosen = tf.ensure_shape(chosen, (None, *inputs.shape[1:]))
            return chosen, tf.reshape(chosen, target_shape)

        self.dataset = untuned(tf.data.Dataset.range(0, order.shape[1], size).map(batch))

    def on_epoch_begin(self, epoch: int, logs: object = None) -> None:
        self._epoch = epoch

    def _gather(self, start: int) -> np.ndarray:
        return self._inputs[self._order[self._epoch, start : start + self._size]]


def untuned(dataset: tf.data.Dataset) -> tf.data.Dataset:
    """``dataset`` without the autotuner, for whose sleeping thread an epoch's end may wait."""
    options = tf.data.Options()
    options.autotune.enabled = False
    return dataset.with_options(options)


def shuffled_batches(
    n_rows: int, batch_size: int, steps: int, rng: np.random.Generator
) -> np.ndarray:
    """Row numbers (steps, batch). Passes run into each other, so that every batch is full."""
    size = min(batch_size, n_rows)
    passes = [rng.permutation(n_rows).astype(np.int32) for _ in range(-(-steps * size // n_rows))]
    return np.concatenate(passes)[: steps * size].reshape(steps, size)


def as_model_input(model: keras.Model, x: np.ndarray) -> np.ndarray:
    """``x`` as float32, in the shape that the model declares, if it declares one."""
    x, shape = x.astype(np.float32, copy=False), getattr(model, "input_shape", (None, None))[1:]
    if None in shape or not shape:
        return x
    have, want = ([n for n in sides if n > 1] for sides in (x.shape[1:], shape))
    scrambled = len(have) > 1 and len(want) > 1 and have != want
    if scrambled or math.prod(shape) != x[0].size:  # type: ignore[arg-type]
        raise InputError(f"The model takes examples of shape {shape}, not {x.shape[1:]}.")
    return x.reshape(len(x), *shape)
