from itertools import pairwise, product

import numpy as np
import pytest
from scipy.optimize import approx_fprime, linprog

from aelib import InputError
from aelib.theory.layers import (
    ACTIVATIONS,
    LINEAR,
    Layer,
    apply_layers,
    bias_free_layers,
    leaky_relu,
    merge_linear,
)
from aelib.theory.lipschitz import bracket_lipschitz
from aelib.theory.lipschitz.proof import _evaluate, proven_bound
from aelib.theory.lipschitz.search import jacobian_norms, stretch


def random_chain(widths, names, seed, bias=1.0):
    rng = np.random.default_rng(seed)
    return [
        Layer(rng.normal(size=shape), bias * rng.normal(size=shape[1]), ACTIVATIONS[name])
        for shape, name in zip(pairwise(widths), names, strict=True)
    ]


def exact_constant(layers):
    """The largest Jacobian norm over the ReLU patterns whose region has an interior."""
    n_inputs = len(layers[0].weights)

    def largest(depth, matrix, offset, rows, limits):
        layer = layers[depth]
        matrix, offset = matrix @ layer.weights, offset @ layer.weights + layer.bias
        if depth == len(layers) - 1:
            return np.linalg.norm(matrix, 2)
        best = 0.0
        for signs in map(np.array, product([-1.0, 1.0], repeat=len(offset))):
            # Maximize the room s with which sign · (z @ matrix + offset) ≥ s for every unit.
            region = np.vstack([rows, np.c_[-(matrix * signs).T, np.ones(len(signs))]])
            sides = np.r_[limits, signs * offset]
            free = [(None, None)] * n_inputs + [(None, 1)]
            if -linprog(-np.eye(n_inputs + 1)[-1], region, sides, bounds=free).fun > 1e-9:
                on = signs > 0
                best = max(best, largest(depth + 1, matrix * on, offset * on, region, sides))
        return best

    return largest(0, np.eye(n_inputs), np.zeros(n_inputs), np.empty((0, n_inputs + 1)), [])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("bias", [0.0, 1.0])
@pytest.mark.parametrize("widths", [(2, 6, 3), (4, 5, 1), (2, 3, 3, 2)])
def test_bounds_enclose_the_constant_from_enumerated_patterns(widths, bias, seed):
    layers = random_chain(widths, ["relu"] * (len(widths) - 2) + ["linear"], seed, bias)
    bounds, exact = bracket_lipschitz(layers), exact_constant(layers)
    assert 0 < bounds.lower <= exact <= bounds.upper <= bounds.product_of_norms
    if len(layers) == 2:  # deeper chains have slivers of regions that the search can miss
        assert bounds.lower >= 0.95 * exact


@pytest.mark.parametrize("seed", range(3))
def test_a_bias_free_sigmoid_output_costs_exactly_a_quarter(seed):
    layers = random_chain((3, 6, 4), ["relu", "sigmoid"], seed, bias=0)
    bounds, exact = bracket_lipschitz(layers), exact_constant(layers) / 4
    assert 0.99 * exact <= bounds.lower <= exact <= bounds.upper


def test_the_proof_sees_that_two_units_share_the_work():
    # relu(z) + relu(−z) = |z|. Only both units at once, or neither, would cancel.
    layers = bias_free_layers([np.array([[1.0, -1.0]]), np.ones((2, 1))], ["relu", "linear"])
    bounds = bracket_lipschitz(layers)
    assert bounds.product_of_norms == pytest.approx(2)
    assert (bounds.lower, bounds.upper) == pytest.approx((1, 1), rel=1e-2)


def test_optimizing_the_multipliers_beats_the_closed_form():
    layers = random_chain((8, 30, 30, 10), ["relu", "relu", "sigmoid"], 0)
    bounds = bracket_lipschitz(layers)
    assert bounds.lower < bounds.upper < 0.9 * proven_bound(layers, 0) < bounds.product_of_norms


@pytest.mark.parametrize("activation", [*ACTIVATIONS.values(), leaky_relu(-1), leaky_relu(3, 2)])
def test_no_pair_of_points_beats_the_proof(activation):
    grid = np.linspace(-12, 12, 100_001)
    slopes = np.diff(activation.function(grid)) / np.diff(grid)
    assert activation.min_slope - 1e-9 <= slopes.min()
    assert slopes.max() <= activation.max_slope + 1e-9

    chain = random_chain((2, 4, 3, 2), ["linear"] * 3, 1)
    layers = [Layer(layer.weights, layer.bias, activation) for layer in chain]
    bounds = bracket_lipschitz(layers)
    points = np.random.default_rng(0).normal(scale=2, size=(20_000, 2))
    sampled = stretch(layers, points, points + 1e-3 * points[::-1]).max()
    assert max(sampled, bounds.lower) <= bounds.upper
    assert bounds.lower >= 0.9 * sampled


def test_the_gradient_of_the_proof_matches_finite_differences():
    matrices = [layer.weights / 4 for layer in random_chain((3, 4, 5, 3), ["relu"] * 3, 0)]
    activations = [ACTIVATIONS["gelu"], ACTIVATIONS["leaky_relu"]]

    def evaluate(log_t):
        return _evaluate(matrices, activations, np.split(np.exp(log_t), [4]))

    log_t = np.linspace(1, 3, 9)
    expected = approx_fprime(log_t, lambda t: evaluate(t)[1])
    np.testing.assert_allclose(evaluate(log_t)[2], expected, atol=1e-5)


def test_a_linear_chain_is_merged_and_bounded_exactly():
    layers = random_chain((4, 3, 5), ["linear", "linear"], 0)
    points = np.random.default_rng(0).normal(size=(5, 4))
    (merged,) = merge_linear(layers)
    np.testing.assert_allclose(apply_layers([merged], points), apply_layers(layers, points))
    exact, bounds = np.linalg.norm(merged.weights, 2), bracket_lipschitz(layers)
    assert bounds.lower <= exact <= bounds.upper < 1.00001 * bounds.lower
    np.testing.assert_allclose(jacobian_norms(layers, points), exact, rtol=1e-6)


def test_a_constant_function_has_constant_zero():
    layers = bias_free_layers([np.zeros((2, 3)), np.ones((3, 2))], ["relu", "sigmoid"])
    bounds = bracket_lipschitz(layers)
    assert bounds.lower == bounds.upper == 0


def test_bad_weights_and_efforts_are_refused():
    with pytest.raises(InputError, match="NaN"):
        bracket_lipschitz([Layer(np.full((2, 2), np.nan), np.zeros(2), LINEAR)])
    with pytest.raises(InputError, match="restarts"):
        bracket_lipschitz(random_chain((2, 2), ["relu"], 0), restarts=0)
