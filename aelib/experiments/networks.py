"""Trained autoencoders, shared between chapters through the cache."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from aelib.jobs.sweep import sweep
from aelib.models.recipe import Recipe, input_shift
from aelib.theory.network import Network

#: Raise this by hand whenever a change to training changes the weights.
TRAINING_VERSION = 1


@dataclass(frozen=True, eq=False)
class Fit:
    """One network to train, on a ``fraction`` of ``x`` but for as many steps as on all of it."""

    x: np.ndarray
    recipe: Recipe
    seed: int
    fraction: float = 1.0

    @property
    def m(self) -> int:
        """The number of rows trained on."""
        return max(1, round(self.fraction * len(self.x)))

    @property
    def rows(self) -> np.ndarray:
        """The rows trained on."""
        return nested_subset(self.x, self.m, self.seed)


def nested_subset(x: np.ndarray, m: int, seed: int) -> np.ndarray:
    """``m`` random rows of ``x``. For one seed, a smaller subset lies within every larger one."""
    if m == len(x):
        return x
    return x[np.sort(np.random.default_rng([seed, 1]).permutation(len(x))[:m])]


def train_networks(fits: Sequence[Fit]) -> list[Network]:
    """Train whichever of ``fits`` the cache does not hold, in parallel."""
    jobs = [{"x": fit.x, "m": fit.m, "recipe": fit.recipe, "seed": fit.seed} for fit in fits]
    entries = sweep(_train, jobs, version=TRAINING_VERSION, description="Training")
    return [
        Network(
            weights=tuple(entry[f"layer{i}"] for i in range(len(fit.recipe.activations))),
            activations=fit.recipe.activations,
            code_layer=len(fit.recipe.hidden) + 1,
            shift=float(entry["shift"]),
        )
        for fit, entry in zip(fits, entries, strict=True)
    ]


def _train(x: np.ndarray, m: int, recipe: Recipe, seed: int) -> dict[str, np.ndarray]:
    from aelib.models.training import train_network

    shift = input_shift(x) if recipe.shift is None else recipe.shift
    recipe = replace(recipe, steps=recipe.total_steps(len(x)), shift=shift)
    network = train_network(nested_subset(x, m, seed), recipe, seed)
    layers = {f"layer{i}": matrix for i, matrix in enumerate(network.weights)}
    return {**layers, "shift": np.array(shift)}
