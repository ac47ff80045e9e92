"""A held-out certificate for any deterministic Keras autoencoder."""

from typing import Any

import keras
import numpy as np
from numpy.typing import ArrayLike

from aelib.errors import InputError
from aelib.inspection.running import agree, apply, check_autoencoder, input_shape, is_random
from aelib.theory.checks import as_unit_rows, check_confidence, check_margin
from aelib.theory.held_out import Certificate, held_out_certificate

_PROBES = 1024  # many, as a model may be random in only a few of its entries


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
    try:
        images = np.asarray(x_held_out, dtype=np.float32)
    except (TypeError, ValueError):
        raise InputError("The held-out images must be one array of numbers.") from None
    rows = as_unit_rows(images, "x_held_out")
    x = rows.reshape(len(rows), *input_shape(model, images))
    check_autoencoder(model, x)
    _check_deterministic(model, x[:_PROBES])
    return held_out_certificate(rows, apply(model, x), gamma, delta)


def _check_deterministic(model: Any, probes: np.ndarray) -> None:
    """The losses are independent only if each output is a function of its own image."""
    if is_random(model, probes):
        raise InputError(
            "The model's output is random, so certify a deterministic version of it, "
            "such as one that decodes the mean code."
        )
    few = probes[:64]
    halves = [apply(model, half) for half in np.array_split(few, 2) if len(half)]
    # Another batch size may change the order of float32 sums, hence the wider tolerance.
    if not agree(np.concatenate(halves), apply(model, few), 1e-3):
        raise InputError(
            "The model's output for an image depends on the other images in its batch, "
            "so its losses are not independent."
        )
