"""Figure 2's measurements on networks of the paper's class, and the baselines of any network.

The book's Figure 2 shows its formulas in the notebooks. Copies of release 0.1.0's call these.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from aelib.data.dataset import Dataset
from aelib.experiments.networks import Fit, nested_subset, train_networks
from aelib.jobs.sweep import sweep
from aelib.models.recipe import Recipe
from aelib.theory import baselines, good_set
from aelib.theory.generalization import cube_radius, norm_bound
from aelib.theory.losses import (
    l2_errors,
    margin_loss,
    mean_error_bound,
    symmetric_error_estimate,
)
from aelib.theory.network import Network


class Measurable(Protocol):
    """A run of either kind: its ``network`` has ``encode``, ``reconstruct`` and ``code_dim``."""

    @property
    def data(self) -> Dataset: ...
    @property
    def network(self) -> Any: ...
    @property
    def labels(self) -> dict[str, Any]: ...


@dataclass(frozen=True, eq=False)
class Run:
    """A trained network, with what it was trained on."""

    data: Dataset
    fit: Fit
    network: Network

    @property
    def labels(self) -> dict[str, Any]:
        fit = self.fit
        return {"dataset": self.data.name, "fraction": fit.fraction, "m": fit.m, "seed": fit.seed}


def recipe_for(data: Dataset, parameters: Any) -> Recipe:
    """The recipe that a notebook's parameters ask for. A ``code_dim`` of 0 takes the paper's."""
    return Recipe(
        hidden=parameters.hidden,
        code_dim=parameters.code_dim or (50 if data.name.startswith("SVHN") else 30),
        code_activation=parameters.code_activation,
        epochs=parameters.epochs,
        batch_size=parameters.batch_size,
        learning_rate=parameters.learning_rate,
    )


def with_binarized(datasets: Sequence[Dataset], binarize: bool) -> list[Dataset]:
    """The data sets, then a binary copy of each but SVHN, whose photographs have no such form."""
    copies = [data.binarized() for data in datasets if binarize and data.name != "SVHN"]
    return [*datasets, *copies]


def train_runs(
    plans: Sequence[tuple[Dataset, Recipe]],
    seeds: Sequence[int],
    fractions: Sequence[float] = (1.0,),
) -> list[Run]:
    """One network for every plan, fraction of the training set, and seed."""
    fits = [
        (data, Fit(data.x_train, recipe, seed, fraction))
        for data, recipe in plans
        for fraction in sorted(fractions)
        for seed in seeds
    ]
    networks = train_networks([fit for _, fit in fits])
    return [Run(*pair, network) for pair, network in zip(fits, networks, strict=True)]


def generalization_table(
    runs: Sequence[Run], gamma1: float, gamma2: float, delta: float
) -> pd.DataFrame:
    """Figure 2(a), one row per run: both losses, and Eq. 18 with and without its norm term."""
    rows = []
    for run in runs:
        network, fit, x_test = run.network, run.fit, run.data.x_test
        x_train, x_hat = nested_subset(fit.x, fit.m, fit.seed), network.reconstruct(x_test)
        train_loss = margin_loss(x_train, network.reconstruct(x_train), gamma2).mean()
        radius = cube_radius(x_test.shape[1], network.shift)
        bound = norm_bound(network.weights, radius, fit.m, gamma1, gamma2, delta)
        row = {
            "train_loss_gamma2": train_loss,
            "test_loss": margin_loss(x_test, x_hat, gamma1).mean(),
            "test_loss_gamma2": margin_loss(x_test, x_hat, gamma2).mean(),
            "scaled_root": bound.scaled_root,
            "scaled_bound": train_loss + bound.scaled_root,
            "root": bound.root,
            "spectral_product": bound.spectral_product,
        }
        rows.append(run.labels | row)
    return pd.DataFrame(rows)


def l2_table(runs: Sequence[Measurable], gamma1: float) -> pd.DataFrame:
    """Figure 2(b), one row per run: μ on the test set, and what the margin loss says of it."""
    rows = []
    for run in runs:
        x, x_hat = run.data.x_test, run.network.reconstruct(run.data.x_test)
        loss, errors = margin_loss(x, x_hat, gamma1).mean(), l2_errors(x, x_hat)
        row = {
            "live_units": live_units(run.network.encode(x)),
            "test_loss": loss,
            "mu": errors.mean(),
            "rms_error": np.sqrt(np.square(errors).mean()),
            "worst_case": float(mean_error_bound(loss, gamma1, x.shape[1])),
            "symmetric": float(symmetric_error_estimate(loss, gamma1, x.shape[1])),
        }
        rows.append(run.labels | row)
    return pd.DataFrame(rows)


def good_set_table(runs: Sequence[Run], points: int = 41) -> pd.DataFrame:
    """Figure 2(c), one row per run and ε from 0 to 2μ: the share of the test set in G_ε."""
    ratios, tables = np.linspace(0, 2, points).round(6), []
    for run in runs:
        errors = l2_errors(run.data.x_test, run.network.reconstruct(run.data.x_test))
        mu = errors.mean()
        shares = {
            "mu": mu,
            "epsilon_over_mu": ratios,
            "share": [good_set.in_good_set(errors, ratio * mu).mean() for ratio in ratios],
            "eq25": np.maximum(0, 1 - good_set.outside_good_set_bound(mu, ratios * mu)),
            "markov": 1 - good_set.outside_good_set_markov(mu, ratios * mu),
        }
        tables.append(pd.DataFrame(run.labels | shares))
    return pd.concat(tables, ignore_index=True)


def live_units(codes: np.ndarray) -> int:
    """How many units of the code some example activates."""
    return int((codes != 0).any(axis=0).sum())


def baseline_table(runs: Sequence[Measurable], gamma: float) -> pd.DataFrame:
    """Test errors of each architecture at its largest fraction, of PCA, and of the best constant.

    A broken training run shows here, before it can pass as a finding.
    """
    largest = max(run.labels["fraction"] for run in runs)
    runs = [run for run in runs if run.labels["fraction"] == largest]
    networks = l2_table(runs, gamma).assign(code_dim=[run.network.code_dim for run in runs])
    groups = networks.groupby(["dataset", "code_dim"], sort=False, as_index=False)
    means = groups[["live_units", "mu", "test_loss"]].mean()
    data = {run.data.name: run.data for run in runs}
    jobs = [
        {"x": data[name].x_train, "x_test": data[name].x_test, "size": size, "gamma": gamma}
        for name, size in zip(means["dataset"], means["code_dim"], strict=True)
    ]
    rivals = pd.concat(sweep(_baselines, jobs, description="Baselines"), ignore_index=True)
    return means.join(rivals)


def _baselines(x: np.ndarray, x_test: np.ndarray, size: int, gamma: float) -> pd.DataFrame:
    projected = baselines.pca_reconstruction(x, x_test, size)
    median = np.broadcast_to(baselines.best_constant_for_l2(x), x_test.shape)
    window = np.broadcast_to(baselines.best_constant_for_margin(x, gamma), x_test.shape)
    row = {
        "pca_mu": l2_errors(x_test, projected).mean(),
        "pca_loss": margin_loss(x_test, projected, gamma).mean(),
        "constant_mu": l2_errors(x_test, median).mean(),
        "constant_loss": margin_loss(x_test, window, gamma).mean(),
    }
    return pd.DataFrame([row])
