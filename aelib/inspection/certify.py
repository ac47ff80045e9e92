"""A held-out certificate for any deterministic Keras autoencoder."""

import math
from typing import Any

import keras
import numpy as np
from numpy.typing import ArrayLike

from aelib.errors import InputError
from aelib.theory.checks import check_confidence, check_margin
from aelib.theory.held_out import Certificate, held_out_certificate

_BATCH = 1024
_PROBES = 64


def certify(
    model: Any, x_held_out: ArrayLike, *, gamma: float = 0.45, delta: float = 0.05
) -> Certificate:
    """Bound a model's expected γ-margin loss and its expected L2 error μ.

    ``x_held_out`` holds n images in [0, 1], flat or in the model's input shape. The result's
    ``.bound`` and ``.mu_bound`` hold together with probability at least 1 − δ, provided that the
    images are independent draws from the distribution of interest and played no part in training
    or choosing the model, which no code can check. ``.empirical`` is the measured margin loss.

    The model runs in inference mode, as in ``predict``. One whose output is random, or depends on
    the rest of the batch, is refused. ``.mu_bound`` concerns the output clipped to [0, 1].
    """
    check_margin(gamma)
    check_confidence(delta)
    if not isinstance(model, keras.Layer):
        raise InputError(f"certify needs a Keras model, not a {type(model).__name__}.")
    x = _as_model_input(model, x_held_out)
    _check_deterministic(model, x[:_PROBES])
    outputs = [_reconstruct(model, x[start : start + _BATCH]) for start in range(0, len(x), _BATCH)]
    return held_out_certificate(x.reshape(len(x), -1), np.concatenate(outputs), gamma, delta)


def _as_model_input(model: Any, images: ArrayLike) -> np.ndarray:
    try:
        x = np.asarray(images, dtype=np.float32)
    except (TypeError, ValueError):
        raise InputError("The held-out images must be one array of numbers.") from None
    if x.ndim < 2 or x.size == 0:
        raise InputError(f"The held-out images need one row per image, but have shape {x.shape}.")
    if not np.all((x >= 0) & (x <= 1)):
        raise InputError(
            f"The held-out images must lie in [0, 1], but run from {x.min():g} to {x.max():g}."
        )
    shape = getattr(model, "input_shape", None)  # subclassed models declare none
    if isinstance(shape, list | dict):
        raise InputError("certify needs a model with one input, but this one has several.")
    if shape is None or None in shape[1:]:
        return x
    if math.prod(shape[1:]) != x[0].size:
        raise InputError(
            f"The model takes {math.prod(shape[1:])} entries, but each image has {x[0].size}."
        )
    return x.reshape(len(x), *shape[1:])


def _reconstruct(model: Any, batch: np.ndarray) -> np.ndarray:
    output = model(batch, training=False)
    if isinstance(output, list | tuple | dict):
        raise InputError("certify needs a model with one output, but this one has several.")
    x_hat = np.asarray(keras.ops.convert_to_numpy(output), dtype=np.float32)
    if x_hat.size != batch.size:
        raise InputError(
            f"The model is not an autoencoder: it maps {batch[0].size} entries "
            f"to {x_hat.size // len(batch)}."
        )
    if not np.isfinite(x_hat).all():
        raise InputError("The model's output holds NaN or infinite values.")
    return x_hat.reshape(len(batch), -1)


def _check_deterministic(model: Any, probes: np.ndarray) -> None:
    """The losses are independent only if each output is a function of its own image."""
    first = _reconstruct(model, probes)
    if not np.allclose(first, _reconstruct(model, probes), rtol=1e-6, atol=1e-6):
        raise InputError(
            "The model's output is random, so certify a deterministic version of it, "
            "such as one that decodes the mean code."
        )
    half = len(probes) // 2
    # Another batch size may change the order of float32 sums, hence the wider tolerance.
    if not np.allclose(first[half:], _reconstruct(model, probes[half:]), rtol=1e-3, atol=1e-3):
        raise InputError(
            "The model's output for an image depends on the other images in its batch, "
            "so its losses are not independent."
        )
