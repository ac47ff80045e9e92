import numpy as np

from aelib.models.kae_networks import DenseAutoencoder


def test_a_linear_network_finds_pca():
    x, new = np.split(np.random.default_rng(0).normal(size=(150, 3)) * [2, 0.5, 0.2] + 7, [120])
    axis = np.linalg.svd(x - x.mean(axis=0))[2][:1]
    codes, decoded = DenseAutoencoder((), "linear", 0.05).fit_apply(x, new, 1, 410, seed=0)
    assert codes.shape == (30, 1)
    expected = x.mean(axis=0) + (new - x.mean(axis=0)) @ axis.T @ axis
    np.testing.assert_allclose(decoded, expected, atol=0.05)


def test_bits_come_back_as_probabilities():
    bits = np.repeat(np.eye(4), 10, axis=0)
    decoded = DenseAutoencoder((8,), "tanh", 0.05).fit_apply(bits, np.eye(4), 2, 200, seed=0)[1]
    assert decoded.min() > 0 and decoded.max() < 1
    np.testing.assert_allclose(decoded, np.eye(4), atol=0.05)
