"""Functions that 0.1.0 had outside its API page still work from their old paths."""

import math
import pkgutil

import keras
import numpy as np
import pytest
from scipy.io import savemat

from aelib import InputError, original_autoencoder
from aelib.aliases import MOVED_NAMES
from aelib.data.digits import read_svhn_mat
from aelib.data.molecules import Molecules
from aelib.experiments.kae_metabolites import grouped_standard_error
from aelib.experiments.kae_splits import sample_of
from aelib.models import training
from aelib.models.autoencoder import network_of, to_keras
from aelib.models.recipe import Recipe
from aelib.theory.generalization import frobenius_norm, perturbation_bound, spectral_norm
from aelib.theory.network import Network


@pytest.mark.parametrize("old", MOVED_NAMES)
def test_an_old_path_gives_the_function_from_its_new_module(old):
    assert pkgutil.resolve_name(old).__module__ == MOVED_NAMES[old]


def test_a_name_that_never_was_is_still_missing():
    with pytest.raises(ImportError, match="train_netwrok"):
        from aelib.models.training import train_netwrok  # noqa: F401


def test_the_norms_and_lemma_11():
    matrix = np.diag([3.0, 4.0])
    assert (spectral_norm(matrix), frobenius_norm(matrix)) == (4, 5)
    moved = perturbation_bound([matrix, matrix], [matrix / 4, matrix / 2], input_bound=2)
    assert moved == pytest.approx(math.e * 2 * 16 * 0.75)
    with pytest.raises(InputError, match="Lemma 11"):
        perturbation_bound([matrix, matrix], [matrix, matrix], input_bound=2)


def test_repeating_a_group_leaves_the_standard_error_of_its_mean():
    values, groups = np.array([1.0, 1.0, 3.0, 3.0]), np.array([0, 0, 1, 1])
    assert grouped_standard_error(values, groups) == pytest.approx(1)


def test_a_sample_of_molecules():
    molecules = Molecules("chains", ["C" * n for n in range(1, 6)], None, ())
    assert sample_of(molecules, limit=2).smiles == ["CCC", "CCCCC"]


def test_an_svhn_file_as_grey_bytes(tmp_path):
    colour = np.zeros((1, 2, 3, 2), np.uint8)
    colour[0, 0, 0, 0] = colour[0, 1, 1, 1] = 255
    savemat(tmp_path / "crops.mat", {"X": colour, "y": [[10], [7]]})
    images, digits = read_svhn_mat(tmp_path / "crops.mat")
    assert (images.tolist(), digits.tolist()) == ([[[76, 0]], [[0, 150]]], [0, 7])


def test_the_released_model_as_arrays(release):
    model = keras.saving.load_model(release / "model.keras")
    network, x = network_of(model), np.random.default_rng(0).random((5, model.input_shape[1]))
    np.testing.assert_allclose(network.reconstruct(x), model(x), atol=1e-5)
    np.testing.assert_allclose(network.encode(x), model.get_layer("encoder")(x), atol=1e-5)


def test_a_model_with_biases_has_no_such_arrays():
    with pytest.raises(InputError, match="has biases"):
        network_of(original_autoencoder("dense"))


def test_a_code_is_where_the_encoder_ends_or_else_the_narrowest_layer():
    start = training.initial_weights((6, 2, 3, 6), np.random.default_rng(0))
    model = to_keras(Network(tuple(start), ("relu", "linear", "sigmoid"), code_layer=2))
    unnamed = keras.Sequential([keras.Input((6,)), *model.encoder.layers, *model.decoder.layers])
    assert (network_of(model).code_layer, network_of(unnamed).code_layer) == (2, 1)


def test_training_to_arrays_retraces_the_released_model(release):
    then = network_of(keras.saving.load_model(release / "model.keras"))
    with np.load(release / "expected.npz") as expected:
        recipe = Recipe(hidden=(5,), code_dim=3, batch_size=8, epochs=6)
        now = training.train_network(expected["x"], recipe, 1)
    start = training.initial_weights(recipe.widths(6), np.random.default_rng(1))
    assert (now.activations, now.code_layer, now.shift) == (then.activations, 2, then.shift)
    for first, ours, theirs in zip(start, now.weights, then.weights, strict=True):
        # Keras's schedule warms up one step more slowly.
        assert np.linalg.norm(ours - theirs) < 0.1 * np.linalg.norm(theirs - first)
