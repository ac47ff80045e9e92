"""Training the mean of a PAC-Bayes posterior, by descending its own certificate."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import keras
import numpy as np
from keras import ops

from aelib.theory.network import Network
from aelib.theory.pac_bayes import gaussian_kl

_STEPS = 60
# Step t has length 1 / (t + _DAMPING), which averages the gradients with nearly equal weights.
_DAMPING = 5
# Training replaces the margin loss's step by a sigmoid, this share of the tolerance ½ − γ wide.
_SOFTNESS = 0.2


class Posterior(keras.Model):
    """:func:`~aelib.models.stochastic.sample_outputs` of given noise, plus the cost of its KL."""

    def __init__(self, prior: Network, sigma: float) -> None:
        super().__init__()
        self.prior, self.sigma = prior, sigma
        self.means = [keras.Variable(matrix) for matrix in prior.weights]
        self.price = keras.Variable(0.0, trainable=False)

    def call(self, inputs: tuple[Any, ...]) -> Any:
        values, *noise = inputs
        values -= self.prior.shift
        layers = zip(self.means, self.prior.weights, self.prior.activations, noise, strict=True)
        for mean, start, activation, draw in layers:
            length = ops.sqrt(ops.sum(ops.square(values), axis=1, keepdims=True) + 1e-12)
            values = keras.activations.get(activation)(values @ mean + self.sigma * length * draw)
            self.add_loss(self.price / (2 * self.sigma**2) * ops.sum(ops.square(mean - start)))
        return values

    def mean_weights(self) -> tuple[np.ndarray, ...]:
        return tuple(mean.numpy() for mean in self.means)


def train_posterior(
    prior: Network,
    sigma: float,
    x: np.ndarray,
    loss: str,
    gamma: float,
    price_of_kl: Callable[[float], float],
    rng: np.random.Generator,
) -> Network:
    """Move the mean away from the prior's, in one pass over x, to lower the certificate.

    ``price_of_kl(kl)`` is what one more nat adds to the certificate. At a minimum of the loss plus
    that cost, the mean lies ``−σ² · gradient / price`` from the prior's, and each step moves
    towards that point. A poor result loosens the certificate, but cannot make it false.
    """
    model = Posterior(prior, sigma)

    def soft_margin_loss(images: Any, outputs: Any) -> Any:
        return ops.sigmoid((ops.abs(outputs - images) / (0.5 - gamma) - 1) / _SOFTNESS)

    def with_noise(images: np.ndarray) -> tuple[Any, np.ndarray]:
        shapes = [(len(images), matrix.shape[1]) for matrix in prior.weights]
        return (images, *(rng.standard_normal(shape, np.float32) for shape in shapes)), images

    def reprice(step: int, logs: Any) -> None:
        price = price_of_kl(gaussian_kl(model.mean_weights(), prior.weights, sigma))
        model.price.assign(price)
        # At a price of 0, the certificate is 1 whatever we do.
        model.optimizer.learning_rate = sigma**2 / price / (step + _DAMPING) if price > 0 else 0.0

    batches = np.array_split(rng.permutation(len(x)), min(_STEPS, len(x)))
    model.compile(keras.optimizers.SGD(), "mse" if loss == "squared" else soft_margin_loss)
    model.optimizer.build(model.trainable_variables)  # or else the step is traced twice
    model.fit(
        (with_noise(x[rows]) for rows in batches),
        steps_per_epoch=len(batches),
        callbacks=[keras.callbacks.LambdaCallback(on_train_batch_begin=reprice)],
        shuffle=False,
        verbose=0,
    )
    return replace(prior, weights=model.mean_weights())
