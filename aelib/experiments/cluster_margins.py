"""The measurements behind Table 1 of Epstein & Meir."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from aelib.data.dataset import Dataset
from aelib.experiments.epstein_meir import Run
from aelib.jobs.sweep import sweep
from aelib.theory.clusters import bound_improvement, cluster_margin, pairwise_lipschitz
from aelib.theory.losses import l2_errors
from aelib.theory.network import Network

#: Table 1 as printed, by data set and code size.
PRINTED = pd.DataFrame(
    [
        ("MNIST", 30, 3.99, 1.60, 3.39, 1.22),
        ("MNIST", 50, 3.99, 3.41, 1.86, 1.12),
        ("SVHN", 50, 1.58, 0.12, 24.93, 1.23),
    ],
    columns=["dataset", "code_dim", "eta", "eta_code", "lipschitz", "improvement"],
).assign(ratio=lambda table: table["eta_code"] * table["lipschitz"] / table["eta"])


def margin_table(runs: Sequence[Run], sample_size: int) -> pd.DataFrame:
    """One row per run: η, η′ and C on the first ``sample_size`` test rows, and the paper's values.

    ``ratio`` is η′·C / η, which a uniform rescaling of the code leaves unchanged.
    """
    jobs = [
        {"network": run.network, "x": run.data.x_test, "y": run.data.y_test, "size": sample_size}
        for run in runs
    ]
    table = pd.concat(sweep(_margins, jobs, description="Measuring"), ignore_index=True)
    table.insert(0, "dataset", [run.data.name for run in runs])
    table.insert(1, "seed", [run.fit.seed for run in runs])
    table["improvement"] = [
        bound_improvement(run.fit.m, run.fit.x.shape[1], run.network.code_dim) for run in runs
    ]
    table["ratio"] = table["eta_code"] * table["lipschitz"] / table["eta"]
    table["slack"] = table["eta"] - 2 * table["mu"]
    return table.merge(PRINTED, "left", on=["dataset", "code_dim"], suffixes=("", "_paper"))


def margin_by_sample_size(datasets: Sequence[Dataset]) -> pd.DataFrame:
    """η among the first n rows of each part of each data set, and the pair that attains it."""
    labels, jobs = [], []
    for data in datasets:
        parts = {"test": (data.x_test, data.y_test), "training": (data.x_train, data.y_train)}
        for part, (x, y) in parts.items():
            sizes = [n for n in (100, 300, 1000, 3000, 10000, 30000) if n < len(x)] + [len(x)]
            for n in (n for n in sizes if len(np.unique(np.asarray(y)[:n])) > 1):
                labels.append({"dataset": data.name, "part": part, "n": n})
                jobs.append({"x": x, "y": y, "size": n})
    margins = pd.concat(sweep(_input_margin, jobs, description="Margins"), ignore_index=True)
    return pd.DataFrame(labels).join(margins)


def _margins(network: Network, x: np.ndarray, y: np.ndarray, size: int) -> pd.DataFrame:
    codes = network.encode(x)
    x_hat = network.decode(codes)
    row = {
        "input_dim": x.shape[1],
        "code_dim": network.code_dim,
        "eta": cluster_margin(x[:size], y[:size]).distance,
        "eta_code": cluster_margin(codes[:size], y[:size]).distance,
        "lipschitz": pairwise_lipschitz(codes[:size], x_hat[:size], y[:size]),
        "mu": l2_errors(x, x_hat).mean(),
    }
    return pd.DataFrame([row])


def _input_margin(x: np.ndarray, y: np.ndarray, size: int) -> pd.DataFrame:
    margin = cluster_margin(x[:size], y[:size])
    return pd.DataFrame([(margin.distance, *margin.pair)], columns=["eta", "row_a", "row_b"])
