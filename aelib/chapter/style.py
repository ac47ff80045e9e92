"""The module ``style`` gives every figure one look, with the helpers that follow."""

import io
from collections.abc import Iterable, Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.artist import Artist
from matplotlib.figure import Figure

#: The colours of Okabe and Ito, which readers with colour blindness can tell apart.
PALETTE = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"]
BLUE, RED, GREEN, PINK, ORANGE, SKY, BLACK, GREY = PALETTE
#: With more classes than colours, or in print, shapes tell series apart.
MARKERS = ["o", "s", "^", "D", "v", "P", "X", "*", "<", ">"]
#: For ordered values.
SEQUENTIAL = "viridis"
WIDTH = 9.0
DPI = 140


def use_style() -> None:
    sns.set_theme(
        style="ticks",
        palette=PALETTE,
        rc={
            "axes.grid": True,
            "grid.color": "#EBEBEB",
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.labelsize": 11,
            "xtick.labelsize": 10,
            "ytick.labelsize": 10,
            "xtick.major.size": 4,
            "ytick.major.size": 4,
            "xtick.minor.size": 2,
            "ytick.minor.size": 2,
            "legend.fontsize": 10,
            "legend.frameon": False,
            "font.family": "DejaVu Sans",
            "pdf.fonttype": 42,  # some publishers refuse the default, Type 3
            "image.cmap": SEQUENTIAL,
            "figure.constrained_layout.use": True,
            "figure.constrained_layout.hspace": 0.07,
        },
    )


def panels(count: int, height: float = 3.2, columns: int = 3) -> tuple[Figure, list[plt.Axes]]:
    """``count`` axes side by side, wrapping after ``columns``."""
    columns = min(columns, count)
    rows = -(-count // columns)
    size = (min(WIDTH, 6.0 * columns), height * rows)
    figure, axes = plt.subplots(rows, columns, figsize=size, squeeze=False)
    for unused in axes.flat[count:]:
        unused.remove()
    return figure, list(np.ravel(axes)[:count])


def lines(axes: plt.Axes, rows: pd.DataFrame, x: str, series: Mapping[str, Any]) -> None:
    """Each column's mean and range. ``series`` gives its label, colour, marker and line."""
    for column, (label, colour, marker, line) in series.items():
        look = {"label": label, "color": colour, "marker": marker, "linestyle": line}
        sns.lineplot(rows, x=x, y=column, errorbar=("pi", 100), ax=axes, **look)


def strips(images: Mapping[str, np.ndarray], image_shape: tuple[int, ...]) -> Figure:
    """One labelled strip for each set of flat images, whose pixels lie in [0, 1]."""
    figure, axes = plt.subplots(len(images), figsize=(WIDTH, 0.75 * len(images)), squeeze=False)
    for panel, (name, rows) in zip(axes.flat, images.items(), strict=True):
        panel.imshow(np.hstack(list(rows.reshape(-1, *image_shape))), "gray_r", vmin=0, vmax=1)
        panel.set(xticks=[], yticks=[], frame_on=False)
        panel.set_ylabel(name, rotation=0, ha="right", va="center")
    return figure


def ticks_at(axes: plt.Axes, values: Iterable[float], scale: str = "log") -> None:
    """Mark the horizontal axis at these values only."""
    axes.set_xscale(scale)
    axes.set_xticks(ticks := sorted(set(values)), [f"{value:,.10g}" for value in ticks])
    axes.set_xticks([], minor=True)


def shared_legend(figure: Figure, columns: int = 3) -> None:
    """Replace the legends of all panels by one below them."""
    entries: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
        if legend := axes.get_legend():
            legend.remove()
    figure.legend(list(entries.values()), list(entries), loc="outside lower center", ncols=columns)


def to_png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=DPI, bbox_inches="tight", facecolor="white")
    return buffer.getvalue()


def to_pdf(figure: Figure) -> bytes:
    """Without a date, so that the same figure gives the same file."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="pdf", bbox_inches="tight", metadata={"CreationDate": None})
    return buffer.getvalue()
