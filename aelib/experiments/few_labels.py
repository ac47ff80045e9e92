"""Classifying images from a few labels, in each representation and with each learner."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from aelib.data.dataset import Dataset
from aelib.errors import InputError
from aelib.experiments.representations import CODES, Representation
from aelib.jobs.sweep import sweep
from aelib.models.semi_supervised.decision_sets import (
    OUTSIDE,
    DecisionSets,
    SetwiseLearner,
    fit_supervised,
    sets_of,
)
from aelib.models.semi_supervised.neighbours import density_neighbours
from aelib.models.semi_supervised.poisson import GRAPH_NEIGHBOURS, PoissonGraph, vote
from aelib.theory.network import Network

NEAREST, LOGISTIC = "nearest label", "logistic regression"
SETS, GRAPH, UNWEIGHTED_GRAPH = "decision sets", "graph", "graph, unweighted"
JOINT_CODES, JOINT_HEAD = "joint training", "joint classifier"
DENSE_SHARES = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0)


@dataclass(frozen=True, eq=False)
class Targets:
    """A data set's labels, as class numbers from 0. A class seen only in the test part is -1."""

    dataset: str
    train: np.ndarray
    test: np.ndarray

    @classmethod
    def of(cls, data: Dataset, most_per_class: int) -> "Targets":
        """Number the classes, and check that each has ``most_per_class`` training rows."""
        if data.y_train is None or data.y_test is None:
            raise InputError(f"{data.name} has no labels, so accuracy cannot be measured.")
        classes, train, counts = np.unique(data.y_train, return_inverse=True, return_counts=True)
        if len(classes) < 2:
            raise InputError(f"{data.name} has only one class, so there is nothing to classify.")
        if counts.min() < most_per_class:
            raise InputError(
                f"Class {classes[counts.argmin()]} of {data.name} has {counts.min()} training "
                f"rows, fewer than the {most_per_class} labels per class asked for."
            )
        return cls(data.name, train, pd.Index(classes).get_indexer(data.y_test))

    @property
    def n_classes(self) -> int:
        return int(self.train.max()) + 1

    @property
    def majority_accuracy(self) -> float:
        """The test accuracy of always answering with the commonest training class."""
        return float(np.mean(self.test == np.bincount(self.train).argmax()))

    def draw(self, per_class: int, draw: int, balanced: bool = True) -> np.ndarray:
        """The rows whose labels are revealed: ``per_class`` of each class, or as many at random."""
        order = np.random.default_rng(draw).permutation(len(self.train))
        if not balanced:
            return order[: per_class * self.n_classes]
        by_class = [order[self.train[order] == c][:per_class] for c in range(self.n_classes)]
        return np.concatenate(by_class)


Problem = tuple[Targets, Sequence[Representation]]


def accuracies(problems: Sequence[Problem], per_class: Sequence[int], draws: int) -> pd.DataFrame:
    """Test accuracy by data set, representation, learner, labels per class and draw."""
    settings = [{"per_class": count, "draws": range(draws)} for count in per_class]
    return _in_every_space(_score, problems, settings, "Labelling")


def uniform_accuracies(problems: Sequence[Problem], per_class: int, draws: int) -> pd.DataFrame:
    """The same on autoencoder codes, with as many labels drawn without regard to class."""
    codes = [(targets, [s for s in spaces if s.name == CODES]) for targets, spaces in problems]
    setting = {"per_class": per_class, "draws": range(draws), "balanced": False}
    return _in_every_space(_score, codes, [setting], "Uniform labels")


def _in_every_space(
    task: Any, problems: Sequence[Problem], settings: list[dict[str, Any]], description: str
) -> pd.DataFrame:
    jobs = [
        {"targets": targets, "space": space, **setting}
        for targets, spaces in problems
        for space in spaces
        for setting in settings
    ]
    return pd.concat(sweep(task, jobs, description=description), ignore_index=True)


def _score(
    targets: Targets,
    space: Representation,
    per_class: int,
    draws: Sequence[int],
    balanced: bool = True,
) -> pd.DataFrame:
    """The estimators' own steps, with the graph and the sets shared between the draws."""
    graph = PoissonGraph(space.own.nearest(GRAPH_NEIGHBOURS))
    train_sets, test_sets = sets_of(space.own, space.new)
    records = []
    for draw in draws:
        rows = targets.draw(per_class, draw, balanced)
        x, y = space.train[rows], targets.train[rows]
        predictions = {
            SETS: SetwiseLearner(None, x, y, train_sets[rows]).predict(space.test, test_sets)
        }
        for name, estimator in {NEAREST: None, LOGISTIC: LogisticRegression(max_iter=2000)}.items():
            predictions[name] = fit_supervised(estimator, x, y).predict(space.test)
        # Reweighting changes nothing when the classes have equally many labels.
        for name in [GRAPH] if balanced else [GRAPH, UNWEIGHTED_GRAPH]:
            labels = graph.label(space.train, rows, y, reweight=name == GRAPH)
            shares = vote(space.new.nearest(GRAPH_NEIGHBOURS), labels, targets.n_classes)
            predictions[name] = shares.argmax(axis=1)
        for name, predicted in predictions.items():
            records.append(_record(targets, space.name, name, per_class, draw, predicted))
    return pd.DataFrame(records)


def _record(
    targets: Targets, space: str, learner: str, per_class: int, draw: int, predicted: np.ndarray
) -> dict[str, Any]:
    return {
        "dataset": targets.dataset,
        "representation": space,
        "learner": learner,
        "per_class": per_class,
        "draw": draw,
        "accuracy": float(np.mean(predicted == targets.test)),
    }


def joint_accuracies(
    data: Sequence[Dataset], networks: Sequence[Network], per_class: int, draws: int, steps: int
) -> pd.DataFrame:
    """The same after each network is trained further with each draw's labels."""
    jobs = [
        {"data": d, "network": network, "per_class": per_class, "draw": draw, "steps": steps}
        for d, network in zip(data, networks, strict=True)
        for draw in range(draws)
    ]
    return pd.concat(sweep(_joint, jobs, description="Joint training"), ignore_index=True)


def _joint(data: Dataset, network: Network, per_class: int, draw: int, steps: int) -> pd.DataFrame:
    from aelib.models.semi_supervised.joint import train_jointly

    targets = Targets.of(data, per_class)
    rows = targets.draw(per_class, draw)
    network, head = train_jointly(
        network, data.x_train, rows, targets.train[rows], steps=steps, seed=draw
    )
    train, test = network.encode(data.x_train), network.encode(data.x_test)
    own = _record(targets, JOINT_CODES, JOINT_HEAD, per_class, draw, (test @ head).argmax(axis=1))
    others = _score(targets, Representation.of_codes(JOINT_CODES, train, test), per_class, [draw])
    return pd.concat([others, pd.DataFrame([own])], ignore_index=True)


def gains_over_codes(table: pd.DataFrame) -> pd.DataFrame:
    """The graph learner's accuracy in each representation minus that on autoencoder codes.

    Differences are in ``points``, and paired: both sides use the same labelled rows.
    """
    graph = table[table["learner"] == GRAPH]
    is_codes = graph["representation"] == CODES
    keys = ["dataset", "per_class", "draw"]
    pairs = graph[~is_codes].merge(graph[is_codes], on=keys, suffixes=("", "_codes"))
    pairs["points"] = 100 * (pairs["accuracy"] - pairs["accuracy_codes"])
    return pairs[["representation", *keys, "points"]]


def set_structure(problems: Sequence[Problem], n_sets: int) -> pd.DataFrame:
    """How the training rows fall into decision sets, from the smallest radius to the largest.

    ``largest`` is the share of the rows in the largest set. ``reachable`` is the share that the
    ``n_sets`` best sets get right, if each is given its commonest label. It would be near 1 at some
    radius if the classes were that many separated clusters. ``recall`` is the representation's.
    """
    return _in_every_space(_structure, problems, [{"n_sets": n_sets}], "Sets")


def _structure(targets: Targets, space: Representation, n_sets: int) -> pd.DataFrame:
    own = space.own.nearest(density_neighbours(len(space.train)))
    records = []
    for share in DENSE_SHARES:
        found = DecisionSets.find(own, share)
        sets = found.locate_training(own)
        inside = sets != OUTSIDE
        counts = np.zeros((sets.max() + 1, targets.n_classes))
        np.add.at(counts, (sets[inside], targets.train[inside]), 1 / len(sets))
        records.append(
            {
                "dataset": targets.dataset,
                "representation": space.name,
                "dense_share": share,
                "radius": found.radius,
                "sets": len(counts),
                "largest": counts.sum(axis=1).max(),
                "reachable": np.sort(counts.max(axis=1))[-n_sets:].sum(),
                "recall": space.recall,
            }
        )
    return pd.DataFrame(records)
