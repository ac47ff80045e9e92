"""What the notebooks of Figure 2 share: its plot, its correlation, and its losses at every γ."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from aelib.chapter import style
from aelib.chapter.claims import Case
from aelib.chapter.protocol import Run
from aelib.theory.losses import l2_errors, mean_error_bound, symmetric_error_estimate

_GAMMAS = np.arange(1, 50) / 100
_DASHES = ["-", "--", ":", "-.", (0, (6, 1, 1, 1, 1, 1))]
_BLOCK_ROWS = 256


def curves(
    table: pd.DataFrame,
    series: Mapping[str, str],
    *,
    ylabel: str,
    x: str = "fraction",
    xlabel: str = "Share of training set",
    by: str = "dataset",
) -> Figure:
    """A panel for each value of ``by``, and a line for each column that ``series`` gives a label.

    A line is the mean over the seeds, and its band spans them.
    """
    groups = table.groupby(by, sort=False)
    figure, panels = style.panels(len(groups), height=3.5 if len(series) > 1 else 3.0)
    for axes, (name, rows) in zip(panels, groups, strict=True):
        for i, (column, label) in enumerate(series.items()):
            sns.lineplot(
                rows,
                x=x,
                y=column,
                errorbar=("pi", 100),
                label=label if len(series) > 1 else None,
                color=style.PALETTE[i % len(style.PALETTE)],
                linestyle=_DASHES[i % len(_DASHES)],
                marker=style.MARKERS[i % len(style.MARKERS)] if rows[x].nunique() <= 12 else None,
                markersize=5,
                ax=axes,
            )
        axes.set(title=name, xlabel=xlabel, ylabel=ylabel if axes is panels[0] else "")
        axes.set_ylim(bottom=min(0, rows[list(series)].min(axis=None)))
        if x == "fraction":
            axes.xaxis.set_major_formatter(PercentFormatter(1))
    if len(series) > 1:
        style.shared_legend(figure, columns=4 if len(series) == 4 else 3)
    return figure


def correlated(
    name: str,
    rows: pd.DataFrame,
    first: str,
    second: str,
    *,
    least: float,
    also: Any = True,
    note: str = "",
) -> Case:
    """The case that two columns, as means over the seeds, rise and fall together by ``fraction``.

    It holds if their Spearman correlation is ``least`` or more. Its spread is that of the single
    seeds' correlations. ``also`` and ``note`` go to :meth:`~aelib.chapter.Case.within`.
    """

    def correlation(rows: pd.DataFrame) -> float:
        means = rows.groupby("fraction")[[first, second]].mean()
        return float(means.corr(method="spearman").loc[first, second])

    by_seed = [correlation(each) for _, each in rows.groupby("seed")]
    case = Case.within(name, correlation(rows), least=least, spread=by_seed, also=also, note=note)
    return replace(case, n=len(by_seed))


def at_every_margin(runs: Sequence[Run]) -> pd.DataFrame:
    """Each run's losses, and their two predictions of its error, at γ = 0.01, 0.02 … 0.49.

    Saved as the part ``margins``, this table gives the notebook's page its sliders.
    """
    tables = []
    for run in runs:
        x_train, x = run.x_train, run.data.x_test
        x_hat = run.network.reconstruct(x)
        errors, loss = l2_errors(x, x_hat), _losses(x, x_hat)
        pairs = [(r, gamma, x.shape[1]) for r, gamma in zip(loss, _GAMMAS, strict=True)]
        columns = {name: run.labels[name] for name in ("dataset", "fraction", "m", "seed")} | {
            "gamma": _GAMMAS,
            "train_loss": _losses(x_train, run.network.reconstruct(x_train)),
            "test_loss": loss,
            "worst_case": [float(mean_error_bound(*each)) for each in pairs],
            "symmetric": [float(symmetric_error_estimate(*each)) for each in pairs],
            "mu": errors.mean(),
            "rms_error": np.sqrt(np.mean(errors**2)),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def _losses(x: np.ndarray, x_hat: np.ndarray) -> np.ndarray:
    """The mean of ``margin_loss`` at every γ. Sorting the gaps once is cheaper than 49 passes."""
    within = np.zeros(len(_GAMMAS), int)
    for start in range(0, len(x), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        gaps = np.sort(abs(np.subtract(x[rows], x_hat[rows], dtype=np.float64)), axis=None)
        within += np.searchsorted(gaps, 0.5 - _GAMMAS, side="right")
    return (x.size - within) / x.size
