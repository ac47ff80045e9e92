"""The talk's Figure 4: predicting the activity of molecules from their codes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import KernelPCA
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import StandardScaler

from aelib.data.molecules import Molecules
from aelib.errors import InputError
from aelib.experiments.kae_splits import split, validation_split
from aelib.jobs.sweep import sweep
from aelib.models.kernel import K2Autoencoder, Tanimoto

KRR, CENTRED_KRR, KPCA, K2AE = "KRR", "Centred KRR", "Kernel PCA", "K²AE"
MEAN = "Training mean"

_TALK_COLUMNS = [(KRR, 0), *product([KPCA, K2AE], [5, 10, 25, 50, 100])]
_TALK_ROWS = [
    [298, 340, 328, 316, 304, 294, 331, 310, 289, 281, 280],
    [300, 347, 319, 315, 298, 292, 334, 310, 286, 278, 272],
    [288, 340, 316, 302, 291, 282, 322, 299, 281, 271, 267],
    [300, 354, 327, 323, 307, 300, 343, 322, 300, 292, 290],
    [295, 341, 319, 299, 290, 280, 326, 307, 284, 275, 273],
]
#: The NMSE in the talk's Figure 4. A method with no code has p = 0.
TALK = pd.DataFrame(
    [
        (method, p, cancer, value / 1e4)
        for cancer, row in enumerate(_TALK_ROWS, start=1)
        for (method, p), value in zip(_TALK_COLUMNS, row, strict=True)
    ],
    columns=["method", "p", "cancer", "nmse"],
)

RIDGES = [0.1, 0.3, 1.0, 3.0]
FORESTS = list(product(["sqrt", "third"], [1, 4]))
PENALTIES = [(1e-3, 1e-4), (1e-4, 1e-4), (1e-3, 1e-3), (1e-2, 1e-3)]


@dataclass(frozen=True)
class Strategy:
    """A way from fingerprints to activities. A method reads only the fields that concern it."""

    method: str
    p: int = 0
    ridge: float = 1.0
    n_trees: int = 100
    split_features: str = "sqrt"  # how many coordinates a tree tries at a split
    leaf_size: int = 1
    lambdas: tuple[float, float] = (1e-4, 1e-4)
    max_iter: int = 25
    n_landmarks: int = 0

    @property
    def setting(self) -> str:
        if self.method in (KRR, CENTRED_KRR):
            return f"ridge {self.ridge:g}"
        forest = f"{self.split_features} of the code per split, leaves of {self.leaf_size}"
        penalties = f"λ₁ {self.lambdas[0]:g}, λ₂ {self.lambdas[1]:g}"
        return penalties if self.method == K2AE else forest


def activities_of(molecules: Molecules, n_targets: int) -> pd.DataFrame:
    """The first columns of activities. A missing value leaves its molecule out of that column."""
    if molecules.activities is None:
        raise InputError(f"Predicting activity needs activities, and {molecules.name} has none.")
    activities = molecules.activities.iloc[:, :n_targets]
    return activities.where(np.isfinite(activities))


def tune(
    bits: np.ndarray, y: pd.DataFrame, base: Strategy, n_candidates: int, seed: int
) -> tuple[list[Strategy], pd.DataFrame]:
    """Choose one setting for each method on a validation part, at the code size ``base.p``.

    The forest is tuned for kernel PCA, and the K²AE then takes that forest as it is.
    """
    parts, chosen, rows = validation_split(bits, seed), [], []

    def choose(candidates: list[Strategy]) -> Strategy:
        candidates = candidates[:n_candidates]
        scores = _scores(bits, y, [(strategy, parts, seed) for strategy in candidates])
        means = [score.mean() for score in scores]
        best = candidates[int(np.argmin(means))]
        for strategy, mean in zip(candidates, means, strict=True):
            rows.append((strategy.method, strategy.setting, mean, strategy is best))
        chosen.append(best)
        return best

    for method in (KRR, CENTRED_KRR):
        choose([Strategy(method, ridge=ridge) for ridge in RIDGES])
    forest = choose([replace(base, method=KPCA, split_features=f, leaf_size=n) for f, n in FORESTS])
    choose([replace(forest, method=K2AE, lambdas=lambdas) for lambdas in PENALTIES])
    return chosen, pd.DataFrame(rows, columns=["method", "setting", "validation_nmse", "chosen"])


def compare(
    bits: np.ndarray,
    y: pd.DataFrame,
    chosen: Sequence[Strategy],
    code_dims: Sequence[int],
    seeds: Sequence[int],
) -> pd.DataFrame:
    """The test NMSE, MSE / mean(y²), of each strategy for each split, code size and target."""
    strategies = [Strategy(MEAN)]
    for strategy in chosen:
        strategies += [replace(strategy, p=p) for p in code_dims] if strategy.p else [strategy]
    splits = {seed: split(bits, seed) for seed in seeds}
    runs = [(strategy, splits[seed], seed) for seed in seeds for strategy in strategies]
    rows = [
        (strategy.method, strategy.p, seed, target, nmse)
        for (strategy, _, seed), scores in zip(runs, _scores(bits, y, runs), strict=True)
        for target, nmse in zip(y.columns, scores, strict=True)
    ]
    return pd.DataFrame(rows, columns=["method", "p", "seed", "target", "nmse"])


def paired_differences(table: pd.DataFrame) -> pd.DataFrame:
    """The K²AE's NMSE minus each rival's, split by split, averaged over the targets."""
    means = table.groupby(["method", "p", "seed"])["nmse"].mean().sort_index()
    rows = [
        (rival, p, seed, nmse - means[rival, p if rival == KPCA else 0, seed])
        for rival in (KPCA, KRR, CENTRED_KRR)
        if rival in means
        for (p, seed), nmse in means[K2AE].items()
    ]
    return pd.DataFrame(rows, columns=["rival", "p", "seed", "difference"])


def _scores(
    bits: np.ndarray,
    y: pd.DataFrame,
    runs: Sequence[tuple[Strategy, tuple[np.ndarray, np.ndarray], int]],
) -> list[np.ndarray]:
    values = y.to_numpy(float)
    for _, parts, _ in runs:
        for rows in parts:
            if (unusable := ~np.nan_to_num(values[rows]).any(axis=0)).any():
                raise InputError(f"{y.columns[unusable][0]} has too few non-zero values to split.")
    jobs = [
        {"bits": bits, "y": values, "train": train, "new": new, "strategy": strategy, "seed": seed}
        for strategy, (train, new), seed in runs
    ]
    return [result["nmse"] for result in sweep(_nmse, jobs, description="Strategies")]


def _nmse(
    bits: np.ndarray,
    y: np.ndarray,
    train: np.ndarray,
    new: np.ndarray,
    strategy: Strategy,
    seed: int,
) -> dict[str, np.ndarray]:
    inputs, new_inputs = _represent(bits[train], bits[new], strategy, seed)
    scores = []
    for known, truth in zip(y[train].T, y[new].T, strict=True):
        rows = np.flatnonzero(np.isfinite(known))
        columns = slice(None) if strategy.p else rows  # a Gram matrix has one for each molecule
        model = _regressor(strategy, seed).fit(inputs[rows][:, columns], known[rows])
        errors = model.predict(new_inputs[:, columns]) - truth
        scores.append(np.nanmean(errors**2) / np.nanmean(truth**2))
    return {"nmse": np.array(scores)}


def _represent(
    train: np.ndarray, new: np.ndarray, strategy: Strategy, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Codes of the training and the new molecules, or Gram matrices for a method with no code."""
    gram, cross = Tanimoto()(train, train), Tanimoto()(new, train)
    if strategy.method == KPCA:
        model = KernelPCA(strategy.p, kernel="precomputed", random_state=seed)
    elif strategy.method == K2AE:
        model = K2Autoencoder(
            strategy.p,
            "precomputed",
            lambdas=strategy.lambdas,
            max_iter=strategy.max_iter,
            n_landmarks=strategy.n_landmarks or None,
            dtype="float32",
            random_state=seed,
        )
    else:
        return gram, cross
    return model.fit_transform(gram), model.transform(cross)


def _regressor(strategy: Strategy, seed: int) -> Any:
    if strategy.method == MEAN:
        return DummyRegressor()
    if strategy.method in (KRR, CENTRED_KRR):
        centring = StandardScaler(with_mean=strategy.method == CENTRED_KRR, with_std=False)
        ridge = KernelRidge(alpha=strategy.ridge, kernel="precomputed")
        return TransformedTargetRegressor(ridge, transformer=centring)
    return RandomForestRegressor(
        strategy.n_trees,
        max_features="sqrt" if strategy.split_features == "sqrt" else 1 / 3,
        min_samples_leaf=strategy.leaf_size,
        random_state=seed,
    )
