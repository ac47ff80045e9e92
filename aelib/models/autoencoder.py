"""A :class:`~aelib.theory.network.Network` as an ordinary Keras model."""

import keras

from aelib.theory.network import Network


def to_keras(network: Network) -> keras.Model:
    """A model of built-in layers, with nested models named ``encoder`` and ``decoder``."""
    dense = [
        keras.layers.Dense(matrix.shape[1], activation, use_bias=False, kernel_initializer="zeros")
        for matrix, activation in zip(network.weights, network.activations, strict=True)
    ]
    shape = (network.weights[0].shape[0],)
    shift = keras.layers.Rescaling(1.0, offset=-network.shift, name="shift")
    encoder = keras.Sequential(
        [keras.Input(shape), shift, *dense[: network.code_layer]], name="encoder"
    )
    decoder = keras.Sequential(
        [keras.Input((network.code_dim,)), *dense[network.code_layer :]], name="decoder"
    )
    model = keras.Sequential([keras.Input(shape), encoder, decoder], name="autoencoder")
    model.set_weights(network.weights)
    # Past Keras's attribute tracking, which would count the two as further layers.
    vars(model).update(encoder=encoder, decoder=decoder)
    return model
