"""Theorem 14's scheme and its rivals, on clusters that meet the clustering assumption."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from aelib.data.synthetic_clusters import NestedLoops
from aelib.errors import InputError
from aelib.experiments.networks import Fit, train_networks
from aelib.jobs.sweep import sweep
from aelib.models.recipe import Recipe
from aelib.models.semi_supervised.decision_sets import OUTSIDE, SetwiseLearner, sets_of
from aelib.models.semi_supervised.neighbours import density_neighbours, exact_neighbours
from aelib.theory.network import Network

SUPERVISED, CLAIRVOYANT = "supervised", "clairvoyant"
ON_INPUTS, ON_CODES, ON_PCA = "sets on inputs", "sets on codes", "sets on PCA"
TEST_POINTS = 2000


@dataclass(frozen=True)
class Setting:
    """m points in N dimensions, n of them labelled, from loops with cluster margin η."""

    m: int
    n: int
    margin: float
    input_dim: int

    def __post_init__(self) -> None:
        if self.m < max(self.n, 2):
            raise InputError(f"{self.m} points are too few for a run with {self.n} labels.")

    @property
    def loops(self) -> NestedLoops:
        return NestedLoops(self.input_dim, self.margin)

    def sample(self, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """The m training points and their labels."""
        return self.loops.sample(self.m, np.random.default_rng([seed, 0]))


def vary_settings(
    base: Setting,
    ranges: Mapping[str, Sequence[Any]],
    recipe: Recipe,
    seeds: Sequence[int],
    draws: int,
) -> pd.DataFrame:
    """Test errors as each field of ``base`` in turn takes its ``ranges`` and its own value.

    There is one row per varied field, value, seed and learner, averaged over ``draws`` choices of
    the labelled points. ``mu`` is the autoencoder's mean reconstruction distance on test points.
    """
    if recipe.code_dim > min(base.input_dim, *ranges.get("input_dim", [base.input_dim])):
        raise InputError(f"A code of {recipe.code_dim} is wider than the loops' inputs.")
    curves = [
        {"varied": name, "value": value, **asdict(replace(base, **{name: value}))}
        for name, values in ranges.items()
        for value in sorted({*values, getattr(base, name)})
    ]
    # Settings that differ only in n share their sample, network and decision sets.
    label_counts: dict[Setting, set[int]] = {}
    for point in curves:
        sample = Setting(point["m"], 0, point["margin"], point["input_dim"])
        label_counts.setdefault(sample, set()).add(point["n"])
    runs = [(setting, seed) for setting in label_counts for seed in seeds]
    networks = train_networks([Fit(s.sample(seed)[0], recipe, seed) for s, seed in runs])
    jobs = [
        {"setting": s, "seed": seed, "network": net, "ns": sorted(label_counts[s]), "draws": draws}
        for (s, seed), net in zip(runs, networks, strict=True)
    ]
    errors = pd.concat(sweep(_errors, jobs, description="Loops"))
    table = pd.DataFrame(curves).merge(errors, on=list(asdict(base)))
    return table.assign(eq26_numerator=table["margin"] - 2 * table["mu"])


def _errors(
    setting: Setting, seed: int, network: Network, ns: list[int], draws: int
) -> pd.DataFrame:
    x, y = setting.sample(seed)
    x_test, y_test = setting.loops.sample(TEST_POINTS, np.random.default_rng([seed, 1]))
    mu = float(np.linalg.norm(network.reconstruct(x_test) - x_test, axis=1).mean())
    orders = [np.random.default_rng([seed, 2, draw]).permutation(len(x)) for draw in range(draws)]
    records = []
    for learner, z, z_test, sets, test_sets in _learners(setting.loops, network, x, x_test):
        for n in ns:
            fitted = [SetwiseLearner(None, z[o[:n]], y[o[:n]], sets[o[:n]]) for o in orders]
            error = np.mean([one.predict(z_test, test_sets) != y_test for one in fitted])
            result = {"learner": learner, "error": error, "sets": int(sets.max()) + 1, "mu": mu}
            records.append({**asdict(setting), "n": n, "seed": seed, **result})
    return pd.DataFrame(records)


def _learners(
    loops: NestedLoops, network: Network, x: np.ndarray, x_test: np.ndarray
) -> Iterator[tuple[str, np.ndarray, np.ndarray, np.ndarray, np.ndarray]]:
    """A learner is its training and test features, and the sets that it puts them in."""
    yield SUPERVISED, x, x_test, np.full(len(x), OUTSIDE), np.full(len(x_test), OUTSIDE)
    yield CLAIRVOYANT, x, x_test, loops.cluster_of(x), loops.cluster_of(x_test)
    pca = PCA(min(network.code_dim, len(x)), svd_solver="covariance_eigh").fit(x)
    encoders = {ON_INPUTS: np.asarray, ON_CODES: network.encode, ON_PCA: pca.transform}
    for learner, encode in encoders.items():
        z, z_test = encode(x), encode(x_test)
        yield learner, z, z_test, *sets_of(*exact_neighbours(z, z_test, density_neighbours(len(x))))


def example_sets(setting: Setting, recipe: Recipe, seed: int) -> pd.DataFrame:
    """One run's points, in the plane of their two leading components, with the sets found.

    There is one row per ``space`` (inputs or codes) and point, for the first 2,000 points.
    """
    (network,) = train_networks([Fit(setting.sample(seed)[0], recipe, seed)])
    return sweep(_example_sets, [{"setting": setting, "network": network, "seed": seed}])[0]


def _example_sets(setting: Setting, network: Network, seed: int) -> pd.DataFrame:
    x, y = setting.sample(seed)
    frames = []
    for learner, z, _, sets, _ in _learners(setting.loops, network, x, x[:1]):
        if learner in (ON_INPUTS, ON_CODES):
            padded = np.pad(z, ((0, 0), (0, 1)))  # a 1-D code still has a plane
            u, v = PCA(2, svd_solver="covariance_eigh").fit_transform(padded).round(4).T
            space = learner.removeprefix("sets on ")
            frame = pd.DataFrame({"space": space, "u": u, "v": v, "label": y, "set": sets})
            frames.append(frame.head(TEST_POINTS))
    return pd.concat(frames, ignore_index=True)
