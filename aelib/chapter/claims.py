"""Claims, their cases, and the rule for the first answer: does the claim come out?"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from aelib.theory.paired import paired_interval

NOT_COMPARABLE = "not comparable"
INCONCLUSIVE = "inconclusive"
#: What a run with other settings says. It never takes the words of a published verdict.
MET, NOT_MET, UNDECIDED = (f"{word} on your settings" for word in ("met", "not met", "undecided"))


@dataclass(frozen=True)
class Case:
    """One data set, row or dimension of a claim. What is unknown or undefined is ``None``."""

    name: str
    paper: float | None
    mean: float | None
    sd: float | None
    n: int
    holds: bool
    low: float | None = None  #: with ``high``, the 95% interval of a paired difference
    high: float | None = None
    decided: bool = True
    miss: float | None = None  #: how far the mean lies beyond its limit, as a share of the limit
    note: str = ""  #: any other numbers that the criterion looks at

    @classmethod
    def of(
        cls,
        name: str,
        values: ArrayLike,
        *,
        holds: Any,
        paper: float | None = None,
        spread: ArrayLike | None = None,
    ) -> "Case":
        """Summarize one measurement per seed. ``holds`` is the criterion, applied to the means.

        The standard deviation is that of ``spread``, if it is given, and else that of ``values``.
        """
        sample = np.asarray(values, dtype=np.float64).ravel()
        varying = sample if spread is None else np.asarray(spread, dtype=np.float64).ravel()
        mean = sample.mean() if sample.size else None
        sd = varying.std(ddof=1) if varying.size > 1 else None
        return cls(name, _finite(paper), _finite(mean), _finite(sd), sample.size, bool(holds))

    @classmethod
    def within(
        cls,
        name: str,
        values: ArrayLike,
        *,
        least: float = -math.inf,
        most: float = math.inf,
        also: Any = True,
        note: str = "",
        paper: float | None = None,
        spread: ArrayLike | None = None,
    ) -> "Case":
        """The criterion is that the mean lies from ``least`` to ``most``, and that ``also`` holds.

        ``note`` gives the numbers that decide ``also``, which are shown beside the mean.
        The case records by how much it misses, which tells a control that fails from a near miss.
        """
        case = replace(cls.of(name, values, holds=False, paper=paper, spread=spread), note=note)
        if case.mean is None:
            return replace(case, decided=False)
        limit = min(max(case.mean, least), most)
        if limit == case.mean:
            return replace(case, holds=bool(also))
        return replace(case, miss=abs(case.mean / limit - 1) if limit else 1.0)

    @classmethod
    def paired(cls, name: str, differences: ArrayLike, *, test_to_train: float = 0.0) -> "Case":
        """Compare two methods. Positive ``differences`` favour the claim.

        The case is decided only if :func:`~aelib.theory.paired.paired_interval` excludes zero.
        """
        low, high = paired_interval(differences, test_to_train)
        case = cls.of(name, differences, holds=low > 0)
        return replace(case, low=_finite(low), high=_finite(high), decided=low > 0 or high < 0)


class Control(NamedTuple):
    """A claim's criterion, applied to something that should fail it, such as untrained networks.

    Make its cases by :meth:`Case.within` or :meth:`Case.paired`, with the names of the claim's.
    """

    name: str
    cases: Sequence[Case]


class Rival(NamedTuple):
    """A claim's criterion against a stronger rival or under another protocol: it should be met."""

    name: str
    cases: Sequence[Case]


def verdict(cases: Sequence[Case], *, own: bool, comparable: bool) -> str:
    """Whether a claim comes out. ``comparable`` says that the settings are the book's.

    A source's claim is judged by its decided cases. Our ``own`` holds only if all are decided.
    """
    if not cases:
        return NOT_COMPARABLE
    held = [case.holds for case in cases if case.decided]
    if not held or (own and all(held) and len(held) < len(cases)):
        return INCONCLUSIVE if comparable else UNDECIDED
    if not comparable:
        return MET if all(held) else NOT_MET
    if own:
        return "holds" if all(held) else "fails"
    return "reproduced" if all(held) else "partly" if any(held) else "not reproduced"


def is_judged(claim: Mapping[str, Any]) -> bool:
    """Whether a stored claim comes from a run with the book's settings."""
    return claim["verdict"] not in (NOT_COMPARABLE, MET, NOT_MET, UNDECIDED)


def obstacle(
    cases: Sequence[Case], baselines: Sequence[Mapping[Any, Any]], columns: Sequence[str]
) -> str:
    """Why a claim cannot be judged on this run, or nothing if it can.

    In each of ``columns``, "mu" or "test_loss", the networks must beat a constant output.
    """
    if not cases:
        return "Nothing is judged, because this run has no case that the claim speaks of."
    rivals = {"mu": ("constant_mu", "error"), "test_loss": ("constant_loss", "margin loss")}
    for column in columns:
        constant, name = rivals[column]
        for row in (row for row in baselines if row[column] >= row[constant]):
            return (
                f"Nothing is judged, because on {row['dataset']} the networks lose to a constant "
                f"output: their {name} is {row[column]:.3g}, against {row[constant]:.3g}."
            )
    return ""


def unjudged(claim: Mapping[str, Any], reason: str) -> dict[str, Any]:
    """The stored claim with its measurements, but with no verdict on it or on any case."""
    return {
        **claim,
        "criterion": f"{claim['criterion']} {reason}",
        "verdict": NOT_COMPARABLE,
        "cases": [case | {"decided": False} for case in claim["cases"]],
        "control": None,
        "rivals": [],
        "support": "untested",
        "reason": reason,
    }


def _finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
