import subprocess
import sys

import keras
import numpy as np
import pytest

import aelib
from aelib.models import training
from aelib.models.autoencoder import network_of, to_keras
from aelib.models.recipe import Recipe
from aelib.theory.network import Network

SMALL = {"hidden": (16,), "code_dim": 4, "batch_size": 32, "epochs": 5}


@pytest.fixture(scope="module")
def x():
    return aelib.load_dataset("mnist-sample").x_train[:256]


@pytest.fixture(scope="module")
def model(x):
    return aelib.train_autoencoder(x, seed=3, **SMALL)


@pytest.mark.parametrize(("shift", "code"), [(0.5, "relu"), (0.0, "linear")])
def test_the_loop_takes_the_same_steps_as_keras(x, shift, code):
    # Few steps: once rounding puts a ReLU on the other side of its kink, two runs part ways.
    recipe = Recipe(**SMALL | {"epochs": 2}, shift=shift, code_activation=code)
    rng = np.random.default_rng(0)
    start = training.initial_weights(recipe.widths(784), rng)
    rates = recipe.learning_rates(len(x))
    stock = to_keras(Network(tuple(start), recipe.activations, 2, shift))
    stock.compile(keras.optimizers.Adam(), "binary_crossentropy")
    for rate, rows in zip(rates, training.shuffled_batches(256, 32, len(rates), rng), strict=True):
        stock.optimizer.learning_rate.assign(rate)
        stock.train_on_batch(x[rows], x[rows])
    ours = training.train_network(x, recipe, 0)
    for matrix, expected, first in zip(ours.weights, stock.get_weights(), start, strict=True):
        assert np.linalg.norm(matrix - expected) < 1e-3 * np.linalg.norm(first - expected)


@pytest.mark.parametrize("layout", ["read-only", "columns first", "strided", "misaligned"])
def test_the_resident_tensor_is_a_copy_of_an_array_of_any_layout(x, layout):
    source = {
        "read-only": np.frombuffer(x.tobytes(), x.dtype).reshape(x.shape),
        "columns first": np.asfortranarray(x),
        "strided": np.repeat(x, 2, axis=1)[:, ::2],
        "misaligned": np.append(x[0, 0], x)[1:].reshape(x.shape),
    }[layout]
    tensor = training.resident_tensor(source)
    if source.flags.writeable:
        source[:] = -1
    np.testing.assert_array_equal(2 * tensor, 2 * x)


def test_a_fit_does_not_depend_on_the_one_before(x, model):
    other = aelib.train_autoencoder(x, seed=4, **SMALL)
    again = aelib.train_autoencoder(x, seed=3, **SMALL)
    np.testing.assert_array_equal(again(x), model(x))
    assert not np.array_equal(other(x), model(x))


def test_a_fresh_process_loads_the_model_and_trains_the_same_one(x, model, tmp_path):
    model.save(tmp_path / "model.keras")
    script = f"""
import keras, numpy as np
saved = keras.saving.load_model("model.keras")  # before aelib: only built-in layers
import aelib
x = aelib.load_dataset("mnist-sample").x_train[:256]
trained = aelib.train_autoencoder(x, seed=3, **{SMALL})
parts = saved.get_layer("decoder")(saved.get_layer("encoder")(x))
np.save("outputs.npy", [saved(x), parts, trained(x)])
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    np.testing.assert_array_equal(np.load(tmp_path / "outputs.npy"), [model(x)] * 3)


def test_the_arrays_compute_what_the_keras_model_does(x):
    model = aelib.train_autoencoder(1 - x, code_activation="linear", **SMALL)
    network = network_of(model)
    assert network.shift == 0.5
    np.testing.assert_allclose(network.encode(x), model.encoder(x), atol=1e-4)
    np.testing.assert_allclose(network.reconstruct(x), model(x), atol=1e-5)


def test_the_metric_is_the_margin_loss_and_survives_saving(x, model, tmp_path):
    copy = to_keras(network_of(model))
    copy.compile(loss="mse", metrics=[aelib.MarginLoss(0.3)])
    copy.save(tmp_path / "compiled.keras")
    loaded = keras.saving.load_model(tmp_path / "compiled.keras")
    scores = loaded.evaluate(x, x, batch_size=100, verbose=0, return_dict=True)
    assert scores["margin_loss"] == pytest.approx(aelib.margin_loss(x, model(x), 0.3).mean(), 1e-4)


def test_the_spectral_limit_holds_and_is_the_nearest_point(x):
    network = training.train_network(x, Recipe(**SMALL, spectral_limit=1.0), 0)
    assert max(np.linalg.norm(matrix, 2) for matrix in network.weights) == pytest.approx(1, 1e-5)
    matrix = np.random.default_rng(0).normal(size=(4, 9))
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    expected = left * np.minimum(values, 2.5) @ right
    np.testing.assert_allclose(training.clip_singular_values(matrix, 2.5), expected, atol=1e-12)


def test_theorem_10_on_a_model(x, model):
    result = aelib.generalization_bound(model, x)
    norms = [np.linalg.svd(matrix, compute_uv=False)[0] for matrix in model.get_weights()]
    assert result.spectral_product == pytest.approx(np.prod(norms), 1e-5)
    assert result.empirical == pytest.approx((abs(x - model(x).numpy()) > 0.01).mean(), 1e-4)
    assert (result.bound, result.mu_bound) == (result.empirical + result.root, 28)


def test_theorem_10_takes_a_functional_chain_and_refuses_other_models(x):
    def dense(units, activation, bias=False):
        return keras.layers.Dense(units, activation, use_bias=bias)

    inputs, twice = keras.Input((784,)), dense(784, "relu")
    outputs = {
        None: dense(784, "sigmoid")(dense(3, "relu")(inputs)),
        "biases": dense(784, "sigmoid")(dense(3, "relu", bias=True)(inputs)),
        "activation": dense(784, "sigmoid")(dense(3, "tanh")(inputs)),
        "chain": dense(784, "sigmoid")(twice(twice(inputs))),
        "plain": dense(784, "sigmoid")(5 * dense(3, "relu")(inputs)),
    }
    assert aelib.generalization_bound(keras.Model(inputs, outputs.pop(None)), x).depth == 2
    for cause, output in outputs.items():
        with pytest.raises(aelib.InputError, match=cause):
            aelib.generalization_bound(keras.Model(inputs, output), x)


def test_bad_training_input(x):
    with pytest.raises(aelib.InputError, match=r"\[0, 1\]"):
        aelib.train_autoencoder(255 * x)
    with pytest.raises(aelib.InputError, match="code_dim"):
        aelib.train_autoencoder(x, code_dim=0)


def test_importing_aelib_and_its_mathematics_loads_no_tensorflow():
    script = (
        "import sys, aelib; assert 'numpy' not in sys.modules; "
        "aelib.cluster_margin, aelib.load_dataset, aelib.kl_inverse, aelib.K2Autoencoder; "
        "import aelib.chapter; assert 'tensorflow' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
