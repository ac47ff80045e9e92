"""Did training work? A chapter's networks beside PCA, and an output that ignores its input."""

from collections.abc import Sequence

import pandas as pd

from aelib.chapter.page import Chapter
from aelib.chapter.protocol import Run
from aelib.chapter.text import plain
from aelib.jobs.sweep import sweep
from aelib.theory.baselines import baseline_errors
from aelib.theory.losses import l2_errors, margin_loss

_HEADINGS = {
    "dataset": "Data",
    "code_dim": "Code size",
    "live_units": "Live units",
    "mu": "Error, network",
    "pca_mu": "Error, PCA",
    "constant_mu": "Error, constant",
    "test_loss": "Loss, network",
    "pca_loss": "Loss, PCA",
    "constant_loss": "Loss, constant",
}


def show_baselines(chapter: Chapter, runs: Sequence[Run], gamma: float) -> None:
    """Show and save the test errors of the largest training set's networks, and of their rivals.

    A broken training run shows here, before it can pass as a finding.
    """
    table = _baseline_table(runs, gamma)
    chapter.record_baselines(table)
    table = table.replace({"dataset": {run.data.name: run.title for run in runs}})
    rounded = dict.fromkeys(run.data.name for run in runs if run.labels["pixels"] == "rounded")
    chapter.table(
        table[list(_HEADINGS)].round(3).round({"live_units": 1}).rename(columns=_HEADINGS),
        caption="A check on training, on the test set: the networks (as a mean over the seeds), "
        "PCA with a code of the same size, and the best constant output. The error is the mean "
        "Euclidean distance from an image to its reconstruction. The loss is the share of pixels "
        f"that are off by more than {0.5 - gamma:.3g}, which is the margin loss at γ = {gamma}. "
        "A code unit is live if some test image activates it."
        + f" The pixels of {' and '.join(rounded)} are rounded to 0 or 1."
        * bool(rounded),
    )
    for name in table.loc[table["mu"] > 1.5 * table["pca_mu"], "dataset"].unique():
        chapter.say(
            f"On {plain(name)}, the network's error is over 1.5 times that of PCA. "
            "If its training was short, try more epochs."
        )


def _baseline_table(runs: Sequence[Run], gamma: float) -> pd.DataFrame:
    largest = max(run.labels["fraction"] for run in runs)
    runs = [run for run in runs if run.labels["fraction"] == largest]
    networks = pd.DataFrame([run.labels | _test_errors(run, gamma) for run in runs])
    groups = networks.groupby(["dataset", "code_dim"], sort=False, as_index=False)
    means = groups[["live_units", "mu", "test_loss"]].mean()
    data = {run.data.name: run.data for run in runs}
    jobs = [
        {"x_train": data[name].x_train, "x": data[name].x_test, "size": size, "gamma": gamma}
        for name, size in zip(means["dataset"], means["code_dim"], strict=True)
    ]
    return means.join(
        pd.DataFrame(sweep(baseline_errors, jobs, description="Baselines"), dtype=float)
    )


def _test_errors(run: Run, gamma: float) -> dict[str, float]:
    x, (codes, x_hat) = run.data.x_test, run.test_outputs
    return {
        "code_dim": codes.shape[1],
        "live_units": codes.any(axis=0).sum(),
        "mu": l2_errors(x, x_hat).mean(),
        "test_loss": margin_loss(x, x_hat, gamma).mean(),
    }
