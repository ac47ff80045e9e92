import keras
import numpy as np
import pytest

import aelib

COUNTS = {
    "dense": (326_814, 784, 30),
    "mnist-conv": (2_126_430, 784, 50),
    "mnist-conv-large": (4_080_926, 784, 50),
    "svhn-conv": (4_364_690, 1024, 50),
}


@pytest.mark.parametrize("name", COUNTS)
def test_the_authors_networks(name):
    count, size, code = COUNTS[name]
    model, x = aelib.original_autoencoder(name), np.random.default_rng(0).random((2, size))
    assert model.count_params() == count
    assert model.encoder(x).shape == (2, code)
    np.testing.assert_array_equal(model(x), model.decoder(model.encoder(x)))
    weighted = [layer for layer in model.encoder.layers + model.decoder.layers if layer.weights]
    assert [layer.activation.__name__ for layer in weighted] == [
        *["relu"] * (len(weighted) - 1),
        "sigmoid",
    ]
    assert model.loss == "binary_crossentropy"
    assert (
        model.optimizer.get_config()
        == keras.optimizers.Adam(name=model.optimizer.name).get_config()
    )


def test_the_weights_start_as_keras_starts_them():
    for weight in aelib.original_autoencoder("mnist-conv").get_weights():
        stock = keras.initializers.GlorotUniform(0)(weight.shape) if weight.ndim > 1 else 0
        assert abs(weight).max() == pytest.approx(np.abs(stock).max(), rel=0.01)


def test_the_seed_and_the_code_size():
    first, again, other = (
        aelib.original_autoencoder("dense", code_dim=7, seed=seed) for seed in (1, 1, 2)
    )
    assert first.encoder.output_shape == (None, 7)
    np.testing.assert_equal(first.get_weights(), again.get_weights())
    assert not np.array_equal(first.get_weights()[0], other.get_weights()[0])


def test_bad_arguments():
    with pytest.raises(aelib.InputError, match="did you mean 'mnist-conv'"):
        aelib.original_autoencoder("mnist_conv")
    with pytest.raises(aelib.InputError, match="code_dim"):
        aelib.original_autoencoder("dense", code_dim=0)
