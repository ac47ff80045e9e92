import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aelib import InputError
from aelib.theory import generalization as theory


def test_norms_match_the_eigenvalues():
    matrix = np.random.default_rng(0).normal(size=(7, 4))
    squares = np.linalg.eigvalsh(matrix.T @ matrix)
    spectral, stable_ranks = theory.layer_norms([matrix, np.zeros((4, 2))])
    assert spectral == pytest.approx([math.sqrt(squares.max()), 0])
    assert stable_ranks == pytest.approx([squares.sum() / squares.max(), 0])
    with pytest.raises(InputError, match="finite"):
        theory.layer_norms([np.nan * matrix])


def test_theorem_10_in_closed_form():
    weights = [np.eye(3, 2) * [2, 1], 3 * np.eye(2, 3)]
    bound = theory.norm_bound(weights, 5, 100, 0.1, 0.3, 0.5)
    norm_term = 25 * 4 * 3 * math.log(6) * 36 * (1.25 + 2)
    assert bound.norm_term == pytest.approx(norm_term)
    assert bound.root == pytest.approx(math.sqrt((norm_term + math.log(400)) / (0.04 * 100)))


def test_the_scaled_root_forgets_the_network(random_network):
    for seed in range(3):
        bound = theory.norm_bound(random_network(seed)[0].weights, 28, 400, 0.45, 0.49, 0.05)
        assert bound.scaled_root == pytest.approx(25 / 20, rel=1e-4)


def test_the_input_bound_covers_the_cube():
    assert (theory.cube_radius(784), theory.cube_radius(1024, 0.5)) == (28, 16)


@given(st.integers(0, 10**6), st.floats(0.001, 0.999), st.booleans())
def test_lemma_11_on_random_networks(random_network, seed, size, aligned):
    network, x = random_network(seed)
    network = replace(network, activations=("relu", "relu", "relu", "linear"))
    rng, moves = np.random.default_rng(seed), []
    for matrix in network.weights:
        move = matrix if aligned else rng.normal(size=matrix.shape)
        moves.append(move * size * np.linalg.norm(matrix, 2) / np.linalg.norm(move, 2) / 4)
    moved = replace(network, weights=tuple(map(np.add, network.weights, moves)))
    change = np.linalg.norm(moved.reconstruct(x) - network.reconstruct(x), axis=1).max()
    radius = np.linalg.norm(x, axis=1).max()
    norms, sizes = theory.layer_norms(network.weights)[0], theory.layer_norms(moves)[0]
    assert change <= math.e * radius * norms.prod() * (sizes / norms).sum()
