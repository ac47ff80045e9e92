"""Gives a chapter's networks their weights: the published ones if those apply, else by training."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from types import SimpleNamespace

import keras
import numpy as np
import pandas as pd

from aelib.chapter.page import Chapter
from aelib.chapter.protocol import Protocol, Run
from aelib.data.load import load_dataset
from aelib.jobs.fits import fit_all
from aelib.jobs.source import same_code
from aelib.models import published
from aelib.models.training import compile_and_fit

_LOADERS = {"MNIST": "mnist", "MNIST sample": "mnist-sample", "SVHN": "svhn"}


def load_or_fit(
    chapter: Chapter, protocol: Protocol, runs: Sequence[Run], train: Callable[..., None]
) -> list[Run]:
    """The runs that now have weights. Of a published network, that is the first seed alone."""
    wanted = chapter.parameters.weights == "published" and protocol.trains
    usable = wanted and same_code(train, compile_and_fit)
    groups: dict[tuple[str, int], list[Run]] = {}
    for run in runs:
        groups.setdefault((run.data.name, run.model.count_params()), []).append(run)
    ready, to_fit = {}, []
    for seeds in groups.values():
        if usable and _are_published(seeds, chapter.parameters):
            ready[seeds[0]] = _loaded(seeds)
        else:
            to_fit += seeds
    if wanted and to_fit:
        chapter.say(
            "*The weights that come with aelib stand only for the book's own data, settings and "
            "`train`. So the networks that differ in any of these are trained here.*"
        )
    fits = fit_all(protocol.jobs(to_fit), train)
    for run, fit in zip(to_fit, fits, strict=protocol.trains):
        # An edited train may stop at another epoch than the one that was planned.
        epoch = run.epoch if max(fit.weights) == run.job.recipe.epochs else max(fit.weights)
        run.model.set_weights(fit.weights[epoch])
        ready[run] = replace(run, fitted=fit, epoch=epoch)
    return [ready.get(run, run) for run in runs if run in ready or run in to_fit]


def stored_epochs(run: Run, measured: pd.Series, *, same_settings: bool) -> pd.DataFrame:
    """A published run's rows of Table 1, for all its seeds and epochs, if they are comparable.

    They are not if the shipped network, ``measured`` afresh, disagrees with its own stored row.
    """
    rows = published.measurements().rename(columns={"seconds": "seconds_per_epoch"})
    ours = rows["architecture"] == run.labels["architecture"]
    rows = rows[ours & rows["seed"].isin(run.published_seeds)]
    own = rows[(rows["seed"] == run.labels["seed"]) & (rows["epoch"] == run.epoch)].iloc[0]
    agree = np.allclose(own.reindex(measured.index).astype(float), measured, 1e-3, 1e-3)
    columns = ["seed", "epoch", "training_loss", "seconds_per_epoch", *measured.index]
    return rows[columns] if same_settings and agree else pd.DataFrame(columns=columns)


def stored_errors(run: Run, measured: np.ndarray) -> dict[int, np.ndarray]:
    """The test errors of a published run's other seeds, if its own are as ``measured``."""
    name = run.labels["architecture"]
    if len(run.published_seeds) < 2:
        return {}
    own, *others = (published.errors(name, seed)[: len(measured)] for seed in run.published_seeds)
    agree = np.allclose(own, measured, 1e-3, 1e-3)
    return dict(zip(run.published_seeds[1:], others, strict=True)) if agree else {}


def _are_published(runs: Sequence[Run], p: SimpleNamespace) -> bool:
    """Whether the seeds of one network are, in everything, those that made its weights."""
    data, name = runs[0].data, runs[0].labels["architecture"]
    record, loader = published.records().get(name), _LOADERS.get(data.name)
    if not record or loader not in [each.lower() for each in p.datasets]:
        return False
    if record["epoch"] < runs[0].epoch and (p.epochs or p.svhn_epochs):
        return False  # the reader asks for more epochs than are published
    seeds = [run.job.seed for run in runs]
    if not data.name.startswith(record["data"]) or seeds != record["seeds"][: len(seeds)]:
        return False
    ours = load_dataset(str(loader))
    book = Protocol(name, code_dim=record["code_dim"], pixels="grey", seeds=seeds).plan([ours])
    return np.array_equal(data.x_test, ours.x_test) and all(
        run.epoch == planned.epoch
        and run.job.recipe == planned.job.recipe
        and run.job.recipe.batch_size == record["batch_size"]
        and np.array_equal(run.x_train, planned.x_train)
        and _same_model(run.model, planned.model)
        for run, planned in zip(runs, book, strict=True)
    )


def _same_model(model: keras.Model, other: keras.Model) -> bool:
    same_layers = model.to_json() == other.to_json()
    return same_layers and all(map(np.array_equal, model.get_weights(), other.get_weights()))


def _loaded(runs: Sequence[Run]) -> Run:
    first, name = runs[0], runs[0].labels["architecture"]
    record = published.records()[name]
    first.model.set_weights(published.weights(name))
    return replace(
        first,
        labels=first.labels | {"m": record["training_images"]},
        epoch=record["epoch"],
        published_seeds=tuple(run.job.seed for run in runs),
    )
