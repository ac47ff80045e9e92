"""Each check's numbers by hand, and an input on which it does not confirm the suspicion."""

from math import e, exp, log, sqrt

import numpy as np
import pytest
from sklearn.decomposition import KernelPCA

from aelib.experiments import errata

# Two images of four pixels, whose errors are these.
X = np.zeros((2, 4))
ERRORS = np.array([[0.0, 0.02, 0.03, 0.2], [0.0, 0.0, 0.07, 0.3]])


def assert_confirmed(check, *numbers):
    assert list(check.numbers.values()) == pytest.approx(numbers, rel=1e-6)
    assert check.confirmed


def test_improvement_column():
    def row(printed, m, n, code):
        rate = log(m) ** 2 / m
        return printed, rate ** (1 / n) / rate ** (1 / code), m ** (1 / code) / m ** (1 / n)

    mnist, svhn = (60_000, 784), (73_257, 1024)
    rows = [*row(1.22, *mnist, 30), *row(1.12, *mnist, 50), *row(1.23, *svhn, 50)]
    assert_confirmed(errata.improvement_column(), *rows, row(0, *svhn, 30)[1])


def test_missing_depth():
    assert_confirmed(errata.missing_depth(5, 0.02), 1.02**5 - 1, 0.02 * e, 0.1 * e)
    assert not errata.missing_depth(depth=2).confirmed


def test_extra_root(random_network):
    assert_confirmed(errata.extra_root(random_network(0)[0]), 4, 2)


def test_missing_parentheses():
    assert_confirmed(errata.missing_parentheses(4, 0.25), 1 / 4, 1 / 8, 7 / 8)
    assert not errata.missing_parentheses(lipschitz=1).confirmed


def test_grid_step():
    assert_confirmed(errata.grid_step(np.array([[0, 0.5, 1]])), 0, 1)


def test_vanishing_mu():
    assert_confirmed(errata.vanishing_mu(0.4, 100), 1, 1e-8)


def test_weak_markov():
    assert_confirmed(errata.weak_markov(np.array([0.0, 1, 1, 6])), 1 / 4, 1, 1 / 2)


def test_symmetric_errors():
    missed, allowed = 3 / 8, 0.05**2
    estimate = sqrt(4 * (missed * (allowed + 1) / 2 + (1 - missed) * allowed / 2))
    root_r = sqrt(4 * (missed + (1 - missed) * allowed))
    measured, rms = (0.2**2 + 0.07**2 + 0.3**2) / 3, sqrt(np.sum(ERRORS**2) / 2)
    numbers = (allowed + 1) / 2, measured, estimate, rms, estimate / root_r
    assert_confirmed(errata.symmetric_errors(X, ERRORS, 0.45), *numbers)
    assert not errata.symmetric_errors(X, X + 0.7, 0.45).confirmed


def test_clustering_conditions():
    codes = np.array([[0, 1], [2, 1], [3, 1], [1, 1.0]])
    assert_confirmed(errata.clustering_conditions(codes, slope=2), 1 / 4, 1 / sqrt(5))
    assert not errata.clustering_conditions(codes + 1).confirmed


def test_size_of_the_gain():
    rates = [(log(m) ** 2 / m) ** (1 / k) for m, k in [(60_000, 30), (60_000, 50), (73_257, 50)]]
    example = 5, 1.02, log(754), log(1.02**784), log(5.1**30)
    assert_confirmed(errata.size_of_the_gain(5, 1.02), *rates, *example)
    assert not errata.size_of_the_gain(c0_over_eta=2).confirmed


def test_limit_of_the_bound():
    assert_confirmed(errata.limit_of_the_bound(X, ERRORS, 0.45, 0.49), 3 / 8, 5 / 8)
    assert not errata.limit_of_the_bound(X, X, 0.45, 0.49).confirmed


def test_kernel_pca_slide():
    x = np.random.default_rng(0).random((30, 6))
    values, vectors = np.linalg.eigh(x @ x.T)
    centred = np.linalg.qr(KernelPCA(2, kernel="linear").fit_transform(x))[0]
    angle = np.degrees(np.arccos(np.linalg.svd(vectors[:, -2:].T @ centred)[1].min()))
    optimum, of_centred = values[:-2].sum() / 30, (values.sum() - np.sum((centred.T @ x) ** 2)) / 30
    numbers = sqrt(values[-1]), values[-1], sqrt(values[-1]), angle, optimum, optimum, of_centred
    assert_confirmed(errata.kernel_pca_slide(x, size=2), *numbers)


def test_confidence_term():
    assert_confirmed(errata.confidence_term(0.2), 0.2, 2 * exp(-5 * log(2)), 0.2)
    assert not errata.confidence_term(0.5).confirmed  # the two readings meet there
