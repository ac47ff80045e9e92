"""Training, with the whole loop compiled once per architecture."""

import threading
from functools import lru_cache
from itertools import pairwise
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from aelib.errors import InputError
from aelib.models.autoencoder import to_keras
from aelib.models.recipe import Recipe, input_shift
from aelib.theory.checks import as_unit_rows
from aelib.theory.network import Network

# Keras's defaults for Adam.
BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-7
_STEPS_PER_CALL = 256
_STEPS_PER_PROJECTION = 16
_TENSOR_ALIGNMENT = 64  # bytes; TensorFlow aborts on a buffer with less
# Fits of one architecture share a loop's variables.
_ONE_FIT_AT_A_TIME = threading.Lock()


def train_autoencoder(x: ArrayLike, *, seed: int = 0, **settings: Any) -> keras.Model:
    """Train a bias-free autoencoder on the rows of ``x`` (n, M), which lie in [0, 1].

    ``settings`` are the fields of :class:`~aelib.models.recipe.Recipe`. The result is an ordinary
    Keras model whose ``encoder`` and ``decoder`` are nested models of those names. A seed gives
    the same weights again on the same device with the same number of threads.
    """
    return to_keras(train_network(x, Recipe(**settings), seed))


def train_network(x: ArrayLike, recipe: Recipe, seed: int) -> Network:
    """Minimize binary cross-entropy with Adam, and return the weights as arrays."""
    x = as_unit_rows(x, "x").astype(np.float32, copy=False)
    shift = input_shift(x) if recipe.shift is None else recipe.shift
    widths, limit = recipe.widths(x.shape[1]), recipe.spectral_limit
    rng = np.random.default_rng(seed)
    start = initial_weights(widths, rng)
    rates = recipe.learning_rates(len(x)).astype(np.float32)
    batches = shuffled_batches(len(x), recipe.batch_size, len(rates), rng)
    stride = _STEPS_PER_CALL if limit is None else _STEPS_PER_PROJECTION
    with _ONE_FIT_AT_A_TIME:
        loop = _loop(widths, recipe.activations, shift)
        loop.reset(start)
        resident = resident_tensor(x)
        for first in range(0, len(rates), stride):
            steps = slice(first, first + stride)
            loop.run(resident, batches[steps], rates[steps])
            if limit is not None:
                for kernel in loop.kernels:
                    kernel.assign(clip_singular_values(kernel.numpy(), limit))
        weights = tuple(kernel.numpy() for kernel in loop.kernels)
    if not all(np.isfinite(matrix).all() for matrix in weights):
        raise InputError(f"Training diverged: lower learning_rate ({recipe.learning_rate}).")
    return Network(weights, recipe.activations, len(recipe.hidden) + 1, shift)


def resident_tensor(x: np.ndarray) -> tf.Tensor:
    """A tensor of ``x``. On a CPU it takes one copy, where ``tf.constant`` takes two."""
    if tf.config.list_logical_devices("GPU"):
        return tf.constant(x)
    buffer = np.empty(x.nbytes + _TENSOR_ALIGNMENT, np.uint8)
    first = -buffer.ctypes.data % _TENSOR_ALIGNMENT
    aligned = buffer[first : first + x.nbytes].view(x.dtype).reshape(x.shape)
    aligned[:] = x
    return tf.experimental.dlpack.from_dlpack(aligned.__dlpack__())


def initial_weights(widths: tuple[int, ...], rng: np.random.Generator) -> list[np.ndarray]:
    """Glorot's uniform draw, which is Keras's default."""
    return [
        (rng.uniform(-1, 1, shape) * np.sqrt(6 / sum(shape))).astype(np.float32)
        for shape in pairwise(widths)
    ]


def shuffled_batches(
    n_rows: int, batch_size: int, steps: int, rng: np.random.Generator
) -> np.ndarray:
    """Row numbers (steps, batch). Epochs run into each other, so that every batch is full."""
    size = min(batch_size, n_rows)
    epochs = [rng.permutation(n_rows).astype(np.int32) for _ in range(-(-steps * size // n_rows))]
    return np.concatenate(epochs)[: steps * size].reshape(steps, size)


def clip_singular_values(matrix: np.ndarray, limit: float) -> np.ndarray:
    """The nearest matrix whose spectral norm is at most ``limit``."""
    if matrix.shape[0] < matrix.shape[1]:
        return clip_singular_values(matrix.T, limit).T
    squares, right = np.linalg.eigh(matrix.T.astype(np.float64) @ matrix)
    large = squares > limit**2
    right, excess = right[:, large], 1 - limit / np.sqrt(squares[large])
    return (matrix - (matrix @ right * excess) @ right.T).astype(matrix.dtype)


class _Loop:
    """The weights, Adam's state and the compiled steps for one architecture."""

    def __init__(self, widths: tuple[int, ...], activations: tuple[str, ...], shift: float) -> None:
        self.activations, self.shift = activations, shift
        self.kernels, self.means, self.squares = (
            [tf.Variable(tf.zeros(shape)) for shape in pairwise(widths)] for _ in range(3)
        )
        self.count = tf.Variable(0.0)
        signature = [
            tf.TensorSpec([None, widths[0]]),
            tf.TensorSpec([None, None], tf.int32),
            tf.TensorSpec([None]),
        ]
        self.run = tf.function(self._run, input_signature=signature, autograph=False)

    def reset(self, weights: list[np.ndarray]) -> None:
        for kernel, matrix in zip(self.kernels, weights, strict=True):
            kernel.assign(matrix)
        for state in (*self.means, *self.squares, self.count):
            state.assign(tf.zeros_like(state))

    def _run(self, x: tf.Tensor, batches: tf.Tensor, rates: tf.Tensor) -> None:
        def advance(i: tf.Tensor) -> list[tf.Tensor]:
            self._step(tf.gather(x, batches[i]), rates[i])
            return [i + 1]

        tf.while_loop(lambda i: i < tf.size(rates), advance, [0], parallel_iterations=1)

    def _step(self, batch: tf.Tensor, rate: tf.Tensor) -> None:
        """Back-propagation written out, which is a tenth faster than a gradient tape."""
        inputs = [batch - self.shift if self.shift else batch]
        for kernel, activation in zip(self.kernels, self.activations, strict=True):
            output = inputs[-1] @ kernel
            inputs.append(tf.nn.relu(output) if activation == "relu" else output)
        # The gradient of the summed cross-entropy in the logits. Adam ignores a gradient's scale
        # but for its epsilon, so scaling that takes the steps of the mean cross-entropy.
        slope = tf.sigmoid(inputs.pop()) - batch
        epsilon = EPSILON * tf.cast(tf.size(batch), tf.float32)
        count = self.count.assign_add(1.0)
        for i in reversed(range(len(self.kernels))):
            gradient = tf.matmul(inputs[i], slope, transpose_a=True)
            if i:
                with tf.control_dependencies([gradient]):  # a fixed order suits the CPU's cache
                    slope = tf.matmul(slope, self.kernels[i], transpose_b=True)
                if self.activations[i - 1] == "relu":
                    slope = tf.raw_ops.ReluGrad(gradients=slope, features=inputs[i])
            # Once nothing reads the kernel any more, the fused update needs no copy of it.
            with tf.control_dependencies([slope]):
                tf.raw_ops.ResourceApplyAdam(
                    var=self.kernels[i].handle,
                    m=self.means[i].handle,
                    v=self.squares[i].handle,
                    beta1_power=BETA_1**count,
                    beta2_power=BETA_2**count,
                    lr=rate,
                    beta1=BETA_1,
                    beta2=BETA_2,
                    epsilon=epsilon,
                    grad=gradient,
                )


_loop = lru_cache(maxsize=8)(_Loop)
