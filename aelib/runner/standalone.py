"""A notebook that does not import aelib: the runner gives it MNIST and keeps its record."""

from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import pooch

from aelib import sources
from aelib.chapter.parameters import OPERATIONAL, check_parameters, declarations
from aelib.data import digits

#: The parameter by which such a notebook is known.
DATA_FILE = "mnist_file"


def prepare(
    name: str, profile: str, overrides: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The parameters to inject, and the record that a ``Chapter`` would have left."""
    declared = declarations(sources.parameters_cell(name))
    values = check_parameters(overrides, declared, {})
    usual = check_parameters(
        sources.quick_overrides(name) if profile == "quick" else {}, declared, {}
    )
    if path := values[DATA_FILE]:
        data = {"Own file": pooch.file_hash(path)}
    elif profile == "quick":
        path, sample = files("aelib.data") / "embedded/mnist_sample.npz", digits.load_mnist_sample()
        data = {sample.name: sample.checksum}
    else:
        path, mnist = digits.MNIST.path, digits.load_mnist()
        data = {mnist.name: mnist.checksum}
    record = {
        "profile": profile if values == usual else "custom",
        "parameters": {key: value for key, value in values.items() if key not in OPERATIONAL},
        "data": data,
        "cache": {},
        "claims": [],
    }
    return {key: values[key] for key in overrides} | {DATA_FILE: str(path)}, record
