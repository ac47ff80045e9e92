"""The result of :func:`aelib.evaluate_autoencoder`."""

from dataclasses import dataclass, field
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN

import numpy as np
import pandas as pd

from aelib.theory.clusters import ClusterMargin, code_margin_bound
from aelib.theory.held_out import Certificate
from aelib.theory.lipschitz import LipschitzBounds
from aelib.theory.rounding import shortened

MODEL, PCA, CONSTANT = "Autoencoder", "PCA", "Constant output"
_OUTWARDS = dict.fromkeys(["margin_bound", "mu_bound", "theorem10", "c_upper"], ROUND_CEILING)
_OUTWARDS |= dict.fromkeys(["c_pairwise", "c_lower", "eq26"], ROUND_FLOOR)


@dataclass
class Report:
    """What the book's theory says about one autoencoder. ``print`` it, or see :meth:`summary`.

    A part that does not apply is ``None``, and ``left_out`` gives the reason under its name.
    """

    n: int  #: examples evaluated
    gamma: float
    delta: float
    mu: float  #: the mean L2 error, Eq. 14, in the data's units
    margin_loss: float  #: the mean of Eq. 9 at ``gamma``
    examples: dict[str, np.ndarray]  #: a few inputs, and each method's outputs for them
    comparison: pd.DataFrame  #: ``mu`` and ``margin_loss`` of the model, PCA and a constant
    margin_curve: pd.DataFrame  #: each method's ``margin_loss`` against ``gamma``
    good_set: pd.DataFrame  #: the ``share`` in the good set against ``epsilon_over_mu``
    code_layer: str | None = None  #: the name of the layer whose output is the code
    code_dim: int | None = None
    certificate: Certificate | None = None
    input_margin: ClusterMargin | None = None  #: η
    code_margin: ClusterMargin | None = None  #: η′
    lipschitz: LipschitzBounds | None = None  #: of the decoder, over the whole code space
    pairwise_lipschitz: float | None = None  #: the decoder's largest stretch between codes seen
    theorem10: float | None = None  #: Eq. 18 with its constant taken as 1
    notes: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)

    def summary(self) -> pd.DataFrame:
        """One row per number: its ``quantity``, ``meaning``, ``value`` and ``kind``."""
        share = self.good_set.loc[self.good_set["epsilon_over_mu"] == 1, "share"].item()
        confident = f"bound, with confidence {1 - self.delta:.12g}"
        rows = [
            ("margin_loss", f"Margin loss at γ = {self.gamma:g}", self.margin_loss, "measured"),
            ("mu", "Mean L₂ error μ", self.mu, "measured"),
            ("good_set", "Share in the good set at ε = μ", share, "measured"),
        ]
        if held_out := self.certificate:
            rows += [
                ("margin_bound", "Expected margin loss, at most", held_out.bound, confident),
                ("mu_bound", "Expected L₂ error, at most", held_out.mu_bound, confident),
            ]
        if self.theorem10 is not None:
            rows += [("theorem10", "Theorem 10", self.theorem10, "order of magnitude")]
        if self.input_margin:
            rows += [("eta", "Cluster margin η of inputs", self.input_margin.distance, "measured")]
        if self.code_margin:
            eta_code = self.code_margin.distance
            rows += [("eta_code", "Cluster margin η′ of codes", eta_code, "measured")]
        if self.pairwise_lipschitz is not None:
            stretch = self.pairwise_lipschitz
            rows += [("c_pairwise", "Decoder's stretch between codes", stretch, "measured")]
        if bracket := self.lipschitz:
            rows += [
                ("c_lower", "Decoder's Lipschitz constant, at least", bracket.lower, "witnessed"),
                ("c_upper", "Decoder's Lipschitz constant, at most", bracket.upper, "proven"),
            ]
        if self.input_margin and self.lipschitz and self.lipschitz.upper > 0:
            best = code_margin_bound(self.input_margin.distance, self.mu, 0, self.lipschitz.upper)
            kind = "bound on η′ within the good set" if best > 0 else "not positive, so void"
            rows += [("eq26", "Eq. 26 at ε = 0", float(best), kind)]
        return pd.DataFrame(rows, columns=["quantity", "meaning", "value", "kind"])

    def rounded_summary(self) -> pd.DataFrame:
        """:meth:`summary` to four digits, with each bound rounded outwards so that it stays one."""
        table = self.summary()
        ways = (_OUTWARDS.get(quantity, ROUND_HALF_EVEN) for quantity in table["quantity"])
        return table.assign(value=list(map(float, map(shortened, table["value"], ways))))

    def __repr__(self) -> str:
        tables = (self.rounded_summary().drop(columns="quantity"), self.comparison)
        text = [table.to_string(index=False, float_format="{:.4g}".format) for table in tables]
        reasons = [f"No {part}: {reason}" for part, reason in self.left_out.items()]
        return "\n\n".join([*text, "\n".join([*self.notes, *reasons])])
