"""The ordinary Keras autoencoders, with biases, that kernel autoencoders are compared with."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class DenseAutoencoder:
    """A mirrored network. The code is linear if there are hidden layers, and activated if not."""

    hidden: tuple[int, ...]
    activation: str
    learning_rate: float

    def __str__(self) -> str:
        layers = "hidden " + "-".join(map(str, self.hidden)) if self.hidden else "no hidden layer"
        return f"{self.activation}, {layers}, rate {self.learning_rate:g}"

    def fit_apply(
        self, x: np.ndarray, new: np.ndarray, code_dim: int, steps: int, seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Train on ``x`` with Adam, and return the codes and reconstructions of ``new``.

        Bits get a sigmoid output and cross-entropy, and anything else a linear output and
        squared error. Inputs are centred, and the output starts at the mean.
        """
        import keras
        import tensorflow as tf

        x, mean = x.astype(np.float32), x.mean(axis=0, dtype=float)
        is_binary = bool(np.isin(x, (0, 1)).all())
        share = np.clip(mean, 1e-4, 1 - 1e-4)
        start = np.log(share / (1 - share)) if is_binary else mean
        rng = np.random.default_rng(seed)

        def dense(width: int, activation: str | None) -> keras.Layer:
            draw = keras.initializers.GlorotUniform(int(rng.integers(2**31)))
            return keras.layers.Dense(width, activation, kernel_initializer=draw)

        code = dense(code_dim, None if self.hidden else self.activation)
        encoder = keras.Sequential([*(dense(w, self.activation) for w in self.hidden), code])
        decoder = [dense(w, self.activation) for w in reversed(self.hidden)]
        model = keras.Sequential(
            [keras.Input(mean.shape), encoder, *decoder, dense(len(mean), None)]
        )
        model.layers[-1].bias.assign(start)
        warmup = steps // 10
        rate = keras.optimizers.schedules.CosineDecay(
            0.0, steps - warmup, warmup_target=self.learning_rate, warmup_steps=warmup
        )
        optimizer = keras.optimizers.Adam(rate)
        optimizer.build(model.trainable_variables)
        loss = tf.nn.sigmoid_cross_entropy_with_logits if is_binary else tf.math.squared_difference

        @tf.function(jit_compile=True)  # `model.fit` would spend most of its time between steps
        def train(rows: tf.Tensor, batches: tf.Tensor) -> None:
            for step in tf.range(steps):
                batch = tf.gather(rows, batches[step])
                with tf.GradientTape() as tape:
                    value = tf.reduce_sum(loss(batch, model(batch - mean))) / batches.shape[1]
                optimizer.apply(tape.gradient(value, model.trainable_variables))

        order = rng.integers(len(x), size=(steps, min(len(x), 128)), dtype=np.int32)
        arguments = tf.constant(x), tf.constant(order)
        train.get_concrete_function(*arguments)(*arguments)  # one trace a model, and no warning
        centred = (new - mean).astype(np.float32)
        output = tf.sigmoid(model(centred)) if is_binary else model(centred)
        return encoder(centred).numpy(), output.numpy()
