"""Joint training on reconstruction and classification, which both sources leave as future work."""

from dataclasses import replace

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from aelib.models.autoencoder import to_keras
from aelib.models.batches import shuffled_batches
from aelib.theory.network import Network

BATCH_SIZE = 256
LEARNING_RATE = 1e-3
LABEL_WEIGHT = 0.1


def train_jointly(
    network: Network,
    x: NDArray,
    rows: NDArray,
    targets: NDArray,
    *,
    steps: int,
    label_weight: float = LABEL_WEIGHT,
    seed: int = 0,
) -> tuple[Network, NDArray]:
    """Train ``network`` further, together with a linear classifier on its code.

    The loss is the mean binary cross-entropy of the reconstruction, on a batch of ``x`` (m, M),
    plus ``label_weight`` times the classifier's cross-entropy on all of ``x[rows]``, whose classes
    are ``targets``. Returns the new network and the classifier's weights, (code_dim, classes).
    """
    model = to_keras(network)
    model.decoder.layers[-1].activation = keras.activations.linear  # the loss takes logits
    head = keras.Variable(np.zeros((network.code_dim, targets.max() + 1), np.float32))
    variables = [*model.trainable_variables, head]
    optimizer = keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(LEARNING_RATE, steps))
    optimizer.build(variables)
    labelled = x[rows]

    @tf.function(autograph=False)
    def step(batch: tf.Tensor) -> None:
        with tf.GradientTape() as tape:
            reconstruction = tf.nn.sigmoid_cross_entropy_with_logits(batch, model(batch))
            scores = tf.matmul(model.encoder(labelled), head)
            classification = tf.nn.sparse_softmax_cross_entropy_with_logits(targets, scores)
            loss = tf.reduce_mean(reconstruction) + label_weight * tf.reduce_mean(classification)
        optimizer.apply(tape.gradient(loss, variables), variables)

    for batch in shuffled_batches(len(x), BATCH_SIZE, steps, np.random.default_rng(seed)):
        step(x[batch])
    return replace(network, weights=tuple(model.get_weights())), head.numpy()
