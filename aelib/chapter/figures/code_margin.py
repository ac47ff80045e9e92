"""Figures of the chapter on the code's cluster margin."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from aelib.chapter import style

_SPAN: dict = {"errorbar": ("pi", 100)}
# Column: label, colour, marker, line.
_VALUES_OF_C = {
    "product_of_norms": ("Product of norms (upper)", style.GREY, "^", "-"),
    "closed_form": ("Closed-form proof (upper)", style.ORANGE, "D", "-"),
    "upper": ("Optimized proof (upper)", style.RED, "s", "-"),
    "lower": ("Witness (lower)", style.BLUE, "o", "--"),
    "pairwise": ("Pairs of test codes (estimate)", style.GREEN, "v", ":"),
}
_RAYS = {
    "witness_slope": ("Along the witness's direction", style.SKY, "P", "-"),
    "data_slope": ("Along test codes (mean)", style.BLACK, "X", "-"),
}


def lipschitz_values(decoders: pd.DataFrame, rays: pd.DataFrame) -> Figure:
    """Per data set: the values of C by code size, and the largest decoder's slope along rays."""
    groups = decoders.groupby("dataset", sort=False)
    figure, panels = style.panels(2 * len(groups), height=4.4, columns=2)
    for left, right, (name, rows) in zip(panels[::2], panels[1::2], groups, strict=True):
        largest = rows["code_dim"].max()
        along = rays[(rays["dataset"] == name) & (rays["code_dim"] == largest)]
        style.lines(left, rows, "code_dim", _VALUES_OF_C)
        style.lines(right, along, "shrinking", _RAYS)
        proof = rows.loc[rows["code_dim"] == largest, "upper"].mean()
        right.axhline(proof, color=style.RED, zorder=1)
        left.set(title=name, xlabel="Code size", ylabel="Lipschitz constant C", ylim=(0, None))
        left.set_xticks(rows["code_dim"].unique())
        right.set(title=f"{name}, code of {largest}", xscale="log", ylim=left.get_ylim())
        right.set(xlabel="Length, relative to a test code's", ylabel="Norm of the Jacobian")
    style.shared_legend(figure)
    return figure


def against_epsilon(epsilons: pd.DataFrame, share: float) -> Figure:
    """Per data set: Eq. 26, and the share of the images in G_ε, with a line for each code size."""
    groups = epsilons.groupby("dataset", sort=False)
    figure, panels = style.panels(2 * len(groups), height=3.7, columns=2)
    for left, right, (name, rows) in zip(panels[::2], panels[1::2], groups, strict=True):
        rows = rows.assign(code="Code of " + rows["code_dim"].astype(str))
        for axes, column, level in ((left, "eq26", 0.0), (right, "share", share)):
            sns.lineplot(rows, x="epsilon", y=column, hue="code", style="code", ax=axes, **_SPAN)
            axes.axhline(level, color=style.BLACK, linewidth=0.8)
            axes.set(title=name, xlabel="ε")
        left.set_ylabel("Eq. 26, with the proven C")
        right.set_ylabel("Test images in the good set")
        right.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    style.shared_legend(figure, columns=4)
    return figure


def against_code_size(decoders: pd.DataFrame, pca: pd.DataFrame) -> Figure:
    """Eq. 26's numerator against the code size, for the autoencoders and for PCA."""
    groups = decoders.groupby("dataset", sort=False)
    figure, panels = style.panels(len(groups), height=3.6)
    for axes, (name, rows) in zip(panels, groups, strict=True):
        style.lines(axes, rows, "code_dim", {"numerator": ("Autoencoder", style.BLUE, "o", "-")})
        scan = pca[(pca["dataset"] == name) & (pca["code_dim"] >= rows["code_dim"].min() - 8)]
        axes.plot(scan["code_dim"], scan["numerator"], "--", color=style.RED, label="PCA")
        axes.axhline(0, color=style.BLACK, linewidth=0.8)
        axes.set(title=name, xlabel="Code size", ylabel="η − 2(μ + ε)")
        axes.legend(loc="lower right")
    return figure
