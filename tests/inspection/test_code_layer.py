import keras
import numpy as np
import pytest
from keras import layers

from aelib import InputError
from aelib.inspection.code_layer import encoder_of
from aelib.models.networks import Architecture, build_autoencoder

X = np.random.default_rng(0).random((300, 16), dtype=np.float32)


@pytest.mark.parametrize("convolutions", [(), ((2, 3), None)])
def test_the_encoder_of_a_nested_model(convolutions):
    model = build_autoencoder(Architecture((2,), 5, (4,), convolutions, 16), 0, shift=0.5)
    np.testing.assert_allclose(encoder_of(model)(X), model.encoder(X), atol=1e-6)


@pytest.mark.parametrize("shape", [(4, 4, 1), (None, None, 1)])
def test_the_encoder_of_a_model_on_images_takes_and_gives_flat_rows(shape):
    down, up = layers.Conv2D(1, 2, strides=2), layers.Conv2DTranspose(1, 2, strides=2)
    codes = encoder_of(keras.Sequential([keras.Input(shape), down, up]))(X)
    np.testing.assert_allclose(codes, np.reshape(down(X.reshape(-1, 4, 4, 1)), (-1, 4)), atol=1e-6)


def test_a_model_without_a_hidden_layer_has_no_encoder():
    with pytest.raises(InputError, match="no hidden layer"):
        encoder_of(keras.Sequential([keras.Input((16,)), layers.Dense(16)]))
