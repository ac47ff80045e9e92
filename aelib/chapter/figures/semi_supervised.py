"""Figures and tables of the semi-supervised chapter."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from aelib.chapter import style
from aelib.experiments import few_labels as images
from aelib.experiments import loop_learning as loops

# Curves often coincide, so those drawn first are wider.
_LOOP_LINES: dict[str, dict] = {
    loops.SUPERVISED: {"color": style.GREY, "linewidth": 5, "alpha": 0.6},
    loops.CLAIRVOYANT: {"color": style.ORANGE, "linewidth": 5, "alpha": 0.6},
    loops.ON_INPUTS: {"color": style.RED, "marker": "s"},
    loops.ON_CODES: {"color": style.BLUE, "marker": "o"},
    loops.ON_PCA: {"color": style.GREEN, "marker": "x", "linestyle": ":", "markeredgecolor": None},
}
_LOOP_AXES = {
    "m": "Points m",
    "n": "Labels n",
    "margin": "Cluster margin η",
    "input_dim": "Input dimension N",
}
_LEARNER_LINES: dict[str, dict] = {
    images.NEAREST: {"color": style.GREY, "linewidth": 5, "alpha": 0.6},
    images.LOGISTIC: {"color": style.GREEN, "marker": "^"},
    images.SETS: {"color": style.RED, "marker": "s", "linestyle": "--", "markersize": 5},
    images.GRAPH: {"color": style.BLUE, "marker": "o"},
}


def loop_sets(example: pd.DataFrame) -> Figure:
    """The labels, then the sets found on the inputs and on the codes."""
    figure, panels = style.panels(3, height=3.2)
    views = [("inputs", "label"), ("inputs", "set"), ("codes", "set")]
    for axes, (space, column) in zip(panels, views, strict=True):
        points = example[example["space"] == space]
        palette = [style.SKY, style.PINK] if column == "label" else style.PALETTE[:6]
        colours = np.array(palette)[points[column] % len(palette)]
        axes.scatter(points["u"], points["v"], s=3, c=np.where(points[column] < 0, "k", colours))
        axes.set_title("True labels" if column == "label" else f"Sets found on the {space}")
        axes.set_aspect("equal", adjustable="datalim")
        axes.set_axis_off()
    return figure


def loop_errors(table: pd.DataFrame) -> Figure:
    """Each learner's error against each varied quantity. Bands span the seeds."""
    figure, panels = style.panels(4, height=3.1, columns=2)
    for axes, (varied, label) in zip(panels, _LOOP_AXES.items(), strict=True):
        rows = table[table["varied"] == varied]
        for learner, line in _LOOP_LINES.items():
            runs = rows[rows["learner"] == learner]
            sns.lineplot(
                runs, x="value", y="error", errorbar=("pi", 100), label=learner, ax=axes, **line
            )
        style.ticks_at(axes, rows["value"], "linear" if varied == "margin" else "log")
        axes.set(xlabel=label, ylabel="Test error", ylim=(-0.02, table["error"].max() + 0.03))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    style.shared_legend(figure, columns=5)
    return figure


def set_structure(table: pd.DataFrame) -> Figure:
    """For each data set, the largest set and what the best sets get right, against the radius."""
    measures = {"largest": "Images in the largest set", "reachable": "Right in the best sets"}
    figure, panels = style.panels(2 * table["dataset"].nunique(), height=2.9, columns=2)
    for row, (name, rows) in enumerate(table.groupby("dataset", sort=False)):
        for axes, (column, label) in zip(panels[2 * row :], measures.items(), strict=False):
            by = "representation"
            sns.lineplot(rows, x="dense_share", y=column, hue=by, style=by, ax=axes)
            axes.set(title=name, xlabel="Dense share (grows with the radius)", ylabel=label)
            axes.set_ylim(0, 1.02)
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_formatter(PercentFormatter(1, decimals=0))
    style.shared_legend(figure, columns=4)
    return figure


def accuracy_curves(table: pd.DataFrame) -> Figure:
    """Accuracy against labels per class: a row per data set, a column per representation."""
    groups = table.groupby(["dataset", "representation"], sort=False)
    columns = table["representation"].nunique()
    figure, panels = style.panels(groups.ngroups, height=3.0, columns=columns)
    for i, (axes, ((name, space), rows)) in enumerate(zip(panels, groups, strict=True)):
        for learner, line in _LEARNER_LINES.items():
            runs = rows[rows["learner"] == learner]
            sns.lineplot(
                runs, x="per_class", y="accuracy", errorbar="sd", label=learner, ax=axes, **line
            )
        style.ticks_at(axes, rows["per_class"])
        axes.set(title=space, xlabel="Labels per class", ylabel=f"Test accuracy, {name}")
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        shown = table.loc[table["dataset"] == name, "accuracy"]
        axes.set_ylim(shown.min() - 0.02, min(1.0, shown.max() + 0.04))
        if i % columns:
            axes.set_ylabel("")
            axes.tick_params(labelleft=False)
    style.shared_legend(figure, columns=4)
    return figure


def accuracy_table(table: pd.DataFrame) -> pd.DataFrame:
    """Mean ± standard deviation over the draws, in percent, with a column per learner."""

    def summary(accuracy: pd.Series) -> str:
        spread = f" ± {100 * accuracy.std():.1f}" if len(accuracy) > 1 else ""
        return f"{100 * accuracy.mean():.1f}{spread}"

    cells = table.pivot_table(
        "accuracy", ["dataset", "representation"], "learner", aggfunc=summary, sort=False
    )
    order = [*_LEARNER_LINES, images.UNWEIGHTED_GRAPH, images.JOINT_HEAD]
    cells = cells[[learner for learner in order if learner in cells]].fillna("–")
    cells = cells.reset_index().rename(columns={"dataset": "data", "representation": "features"})
    return cells.rename(columns=str.capitalize).rename_axis(columns=None)


def gain_table(gains: pd.DataFrame) -> pd.DataFrame:
    """Mean ± standard error of paired differences, in points, with a column per data set."""

    def summary(gain: pd.Series) -> str:
        spread = f" ± {gain.sem():.2f}" if len(gain) > 1 else ""
        return f"{gain.mean():+.2f}{spread}"

    cells = gains.pivot_table("points", "representation", "dataset", aggfunc=summary, sort=False)
    return cells.rename_axis(index="Features", columns=None).reset_index()
