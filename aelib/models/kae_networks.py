"""The ordinary Keras autoencoders, with biases, that kernel autoencoders are compared with."""

from dataclasses import dataclass

import numpy as np

# A call from Python costs more than a step, but with fewer calls TensorFlow warns of retracing.
_CALLS_PER_FIT = 20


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

        from aelib.models.batches import untuned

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
        loss = tf.nn.sigmoid_cross_entropy_with_logits if is_binary else tf.math.squared_difference
        model.compile(
            keras.optimizers.Adam(rate),
            lambda rows, outputs: tf.reduce_sum(loss(rows, outputs), axis=1),
            steps_per_execution=max(1, steps // _CALLS_PER_FIT),
            jit_compile=True,
        )
        model.optimizer.build(model.trainable_variables)  # or else the step is traced twice
        pairs = tf.constant(x - mean.astype(np.float32)), tf.constant(x)
        order = rng.integers(len(x), size=(steps, min(len(x), 128)), dtype=np.int32)
        batches = tf.data.Dataset.from_tensor_slices(order).map(
            lambda rows: tuple(tf.gather(side, rows) for side in pairs)
        )
        model.fit(untuned(batches), shuffle=False, verbose=0)
        centred = (new - mean).astype(np.float32)
        output = tf.sigmoid(model(centred)) if is_binary else model(centred)
        return encoder(centred).numpy(), output.numpy()
