"""The model that ``your_autoencoder`` reports on: a reader's file, or one trained for the data."""

import hashlib
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import keras

from aelib.data.dataset import Dataset
from aelib.experiments.networks import Fit, train_networks
from aelib.inspection.saved_model import load_saved_model
from aelib.models.autoencoder import to_keras
from aelib.models.recipe import Recipe

_USUAL_CODE_DIM = 30


class Origin(NamedTuple):
    """Where a model came from. A trained one has no file, and so no name or checksum."""

    notes: tuple[str, ...]
    name: str = ""
    checksum: str = ""


def model_for(data: Dataset, p: SimpleNamespace) -> tuple[keras.Model, Origin]:
    """Load the notebook's parameter ``model``, or train as its other parameters say."""
    if p.model:
        model, path = load_saved_model(p.model), Path(p.model).expanduser()
        with path.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
        note = f"A model with {model.count_params():,} parameters, loaded in safe mode."
        return model, Origin((note,), path.name, checksum)

    m, n_entries = data.x_train.shape
    recipe = Recipe(
        hidden=p.hidden,
        code_dim=p.code_dim or min(_USUAL_CODE_DIM, max(n_entries // 2, 1)),
        code_activation=p.code_activation,
        epochs=p.epochs,
        batch_size=p.batch_size,
        learning_rate=p.learning_rate,
    )
    if recipe.total_steps(m) < p.min_steps:
        recipe = replace(recipe, steps=p.min_steps)
    (network,) = train_networks([Fit(data.x_train, recipe, p.seed)])
    widths = "-".join(map(str, recipe.widths(n_entries)))
    steps = recipe.total_steps(m)
    note = f"Trained a {widths} autoencoder without biases on {data.name}, for {steps:,} steps."
    return to_keras(network), Origin((note,))
