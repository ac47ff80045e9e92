"""Fit many Keras autoencoders: in parallel, cached, and resumed after an interruption."""

import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import keras
import numpy as np

from aelib.errors import InputError
from aelib.jobs.resume import Resume
from aelib.jobs.sweep import sweep
from aelib.models.recipe import LAYER_SETTINGS, Recipe
from aelib.models.training import check_names, compile_and_fit, fit_autoencoder
from aelib.theory.checks import as_unit_rows


@dataclass(frozen=True, eq=False)
class Job:
    """A model to train on ``x[rows]``, from the weights that it has."""

    model: keras.Model
    x: np.ndarray
    recipe: Recipe  #: how to compile and fit; its settings for layers play no part
    seed: int = 0
    rows: np.ndarray | None = None  #: ``None`` takes all
    keep_epochs: tuple[int, ...] = ()  #: earlier epochs whose weights to return as well


@dataclass(frozen=True, eq=False)
class Fitted:
    """What a fit leaves, beside the weights in its model."""

    loss: np.ndarray  #: of each epoch
    seconds: float  #: of one processor core
    weights: dict[int, list[np.ndarray]]  #: after each kept epoch, and the last


def fit_all(jobs: Sequence[Job], train: Callable[..., None] = compile_and_fit) -> list[Fitted]:
    """Train the model of every job in place, unless the cache holds the outcome.

    ``train(model, batches, recipe, **hooks)`` compiles and fits, and passes ``hooks`` to ``fit``.
    Its code is part of the cache key, so a notebook may define and edit it.
    """
    for job in jobs:
        check_names(job.recipe)
    arguments = [
        {
            "packed": _Packed.of(job.model),
            "x": job.x,
            "rows": job.rows,
            "settings": {k: v for k, v in vars(job.recipe).items() if k not in LAYER_SETTINGS},
            "seed": job.seed,
            "keep_epochs": job.keep_epochs,
            "train": train,
        }
        for job in jobs
    ]
    # The longest go first, so that no core is left alone with one at the end.
    order = sorted(range(len(jobs)), key=lambda index: -_work(jobs[index]))
    done = sweep(_fit, [arguments[i] for i in order], description="Training", resumable=True)
    records, fitted = dict(zip(order, done, strict=True)), []
    for index, job in enumerate(jobs):
        record = records[index]
        epochs = sorted({int(name.partition("/")[0]) for name in record if "/" in name})
        weights = {e: [record[f"{e}/{i}"] for i in range(len(job.model.weights))] for e in epochs}
        job.model.set_weights(weights[epochs[-1]])
        fitted.append(Fitted(record["loss"], float(record["seconds"].sum()), weights))
    return fitted


def _work(job: Job) -> int:
    """A rough guess at how long a fit takes, to compare it with others."""
    steps = job.recipe.total_steps(len(job.x if job.rows is None else job.rows))
    return steps * job.recipe.batch_size * job.model.count_params()


@dataclass(frozen=True)
class _Packed:
    """A model on its way to a worker. Its pickle holds a date, so the rest makes the key."""

    config: dict[str, Any]
    weights: list[np.ndarray]
    own_classes: dict[str, type]
    pickled: bytes = field(compare=False)

    @classmethod
    def of(cls, model: keras.Model) -> "_Packed":
        if not model.weights:
            raise InputError("The model has no weights yet: give it an Input, or call it once.")
        kinds = {type(layer) for layer in _layers(model)}
        own = {kind.__name__: kind for kind in kinds if not kind.__module__.startswith("keras.")}
        config = keras.saving.serialize_keras_object(model)
        return cls(config, model.get_weights(), own, pickle.dumps(model))

    def unpack(self) -> keras.Model:
        try:
            with keras.saving.custom_object_scope(self.own_classes), warnings.catch_warnings():
                # Keras misses the state of an optimizer that has taken no step.
                warnings.filterwarnings("ignore", "Skipping variable loading for optimizer")
                return pickle.loads(self.pickled)
        except (TypeError, ValueError) as error:
            raise InputError(
                "Keras cannot save and load this model, so no worker can get it: "
                "give its classes a get_config, and register its functions."
            ) from error


def _layers(layer: keras.Layer) -> Iterator[keras.Layer]:
    yield layer
    parts = layer.layers if isinstance(layer, keras.Model) else vars(layer).values()
    for part in (part for part in parts if isinstance(part, keras.Layer)):
        yield from _layers(part)


def _fit(
    packed: _Packed,
    x: np.ndarray,
    rows: np.ndarray | None,
    settings: dict[str, Any],
    seed: int,
    keep_epochs: tuple[int, ...],
    train: Callable[..., None],
    backup: Path | None,
) -> dict[str, np.ndarray]:
    keras.utils.set_random_seed(seed)  # for dropout and noise
    model, resume = packed.unpack(), Resume(backup, keep_epochs)
    x = x if rows is None else x[rows]
    as_unit_rows(x, "x")
    fit_autoencoder(model, x, Recipe(**settings), seed, train, [resume], resume.epochs_done)
    resume.keep_weights()
    return resume.record
