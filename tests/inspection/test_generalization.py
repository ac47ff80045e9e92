import math

import keras
import numpy as np
import pytest
from keras import layers

import aelib
from aelib.inspection.generalization import norm_bound_of

X = np.random.default_rng(0).random((300, 6), dtype=np.float32)


def dense(units, activation, bias=False):
    return layers.Dense(units, activation, use_bias=bias, bias_initializer="he_normal")


def nested(encoder, decoder):
    return keras.Sequential([keras.Input((6,)), *map(keras.Sequential, (encoder, decoder))])


def test_theorem_10_on_a_trained_model():
    x = aelib.load_dataset("mnist-sample").x_train[:256]
    model = aelib.train_autoencoder(x, hidden=(16,), code_dim=4, batch_size=32, epochs=5, seed=3)
    result = aelib.generalization_bound(model, x)
    norms = [np.linalg.svd(matrix, compute_uv=False)[0] for matrix in model.get_weights()]
    assert result.spectral_product == pytest.approx(np.prod(norms), 1e-5)
    assert (result.input_bound, result.width) == (28, 784)
    assert result.empirical == pytest.approx((abs(x - model(x).numpy()) > 0.01).mean(), 1e-4)
    assert (result.bound, result.mu_bound) == (result.empirical + result.root, 28)


@pytest.mark.parametrize(("shift", "middle_bias"), [(0.0, True), (0.5, False)])
def test_biases_against_a_bias_free_keras_network_on_a_constant_input(shift, middle_bias):
    parts = [dense(5, "relu", True), dense(2, None, middle_bias), dense(6, "sigmoid", True)]
    start = [layers.Rescaling(1.0, offset=-shift)] if shift else []
    model = nested([*start, *parts[:2]], parts[2:])

    augmented = keras.Sequential(
        [keras.Input((7,)), dense(6, "relu"), dense(3, None), dense(6, "sigmoid")]
    )
    matrices = [np.zeros(shape) for shape in ((7, 6), (6, 3), (3, 6))]
    for matrix, part in zip(matrices, parts, strict=True):
        matrix[:-1, : part.units] = part.kernel
        matrix[-1, : part.units] = part.bias if part.use_bias else 0
    matrices[0][6, 5] = matrices[1][5, 2] = 1
    augmented.set_weights(matrices)
    output = augmented(np.c_[X - shift, np.ones(300)]).numpy()
    np.testing.assert_allclose(output, model(X), atol=1e-5)

    singular = [np.linalg.svd(matrix, compute_uv=False) for matrix in matrices]
    norm_term = (6 * (1 - shift) ** 2 + 1) * 3**2 * 7 * math.log(3 * 7)
    norm_term *= math.prod(s[0] ** 2 for s in singular) * sum(s @ s / s[0] ** 2 for s in singular)
    root = math.sqrt((norm_term + math.log(3 * 300 / 0.1)) / (0.1**2 * 300))
    settings = {"gamma1": 0.2, "gamma2": 0.3, "delta": 0.1}
    result = aelib.generalization_bound(model, X, **settings)
    assert result.root == pytest.approx(root) == norm_bound_of(model, 300, **settings).root
    assert result.empirical == pytest.approx(np.mean(abs(X - output) > 0.2), abs=1e-3)
    assert aelib.evaluate_autoencoder(model, X, x_train=X).theorem10 == pytest.approx(
        aelib.generalization_bound(model, X).bound
    )


def test_theorem_10_does_not_cover_a_convolutional_network():
    encoder = [layers.Reshape((2, 3, 1)), layers.Conv2D(2, 2), layers.Flatten()]
    with pytest.raises(aelib.InputError, match="does not cover.*convolutional"):
        norm_bound_of(nested(encoder, [dense(6, "sigmoid")]), 100)


def test_theorem_10_takes_a_functional_chain_and_refuses_other_models():
    inputs, twice = keras.Input((6,)), dense(6, "sigmoid")
    outputs = {
        None: dense(6, "sigmoid")(dense(3, "relu")(inputs)),
        "activation": dense(6, "sigmoid")(dense(3, "tanh")(inputs)),
        "layer 1 of 2": twice(twice(inputs)),
        "plain": dense(6, "sigmoid")(5 * dense(3, "relu")(inputs)),
    }
    assert aelib.generalization_bound(keras.Model(inputs, outputs.pop(None)), X).depth == 2
    for cause, output in outputs.items():
        with pytest.raises(aelib.InputError, match=cause):
            aelib.generalization_bound(keras.Model(inputs, output), X)


def test_a_shared_layer_counts_each_time():
    inputs, twice, last = keras.Input((6,)), dense(6, "relu"), dense(6, "sigmoid")
    result = norm_bound_of(keras.Model(inputs, last(twice(twice(inputs)))), 100)
    norms = [np.linalg.norm(part.kernel, 2) for part in (twice, twice, last)]
    assert (result.depth, result.spectral_product) == (3, pytest.approx(np.prod(norms)))


@pytest.mark.parametrize("kind", [bool, np.uint8])
def test_whole_numbers_give_the_training_loss_of_a_shifted_model_with_biases(kind):
    start = layers.Rescaling(1.0, offset=-0.5)
    model, x = nested([start, dense(5, "relu", True)], [dense(6, "sigmoid", True)]), X.round()
    result = aelib.generalization_bound(model, x.astype(kind), gamma1=0.1, gamma2=0.2)
    assert result.empirical == pytest.approx(np.mean(abs(x - model(x).numpy()) > 0.3))


def test_the_authors_dense_network_has_the_constant_even_while_its_biases_are_zero():
    result = norm_bound_of(aelib.original_autoencoder("dense"), 6000)
    assert (result.depth, result.width) == (4, 785)
    assert result.input_bound == pytest.approx(math.sqrt(785))


def test_layers_that_only_reshape_or_activate_change_nothing():
    first, last = dense(3, None, True), dense(6, None, True)
    parts = [layers.Flatten(), first, layers.ReLU(), layers.Dropout(0.5), last]
    parts += [layers.Activation("sigmoid"), layers.Reshape((2, 3))]
    on_images = keras.Sequential([keras.Input((2, 3)), *parts])
    flat = nested([dense(3, "relu", True)], [dense(6, "sigmoid", True)])
    flat.set_weights(on_images.get_weights())
    expected = aelib.generalization_bound(flat, X)
    assert aelib.generalization_bound(on_images, X.reshape(-1, 2, 3)) == expected
    with pytest.raises(aelib.InputError, match="images of shape"):
        aelib.generalization_bound(on_images, X.reshape(-1, 3, 2))


def test_low_rank_updates_count_in_the_weights():
    model = nested([first := dense(3, "relu")], [last := dense(6, "sigmoid")])
    before = first.kernel.numpy()
    first.enable_lora(1)
    first.lora_kernel_a.assign(np.ones((6, 1)))
    first.lora_kernel_b.assign(np.ones((1, 3)))
    expected = np.linalg.norm(before + 1, 2) * np.linalg.norm(last.kernel, 2)
    assert norm_bound_of(model, 100).spectral_product == pytest.approx(expected, 1e-5)
