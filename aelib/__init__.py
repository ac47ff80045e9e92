"""Autoencoders, their guarantees, and the code behind the book.

Names are imported on first use, so that ``import aelib`` loads no TensorFlow.
"""

import time
from importlib import import_module
from typing import Any

__version__ = "0.3.0"

#: A file of aelib that has changed since then may differ from the code that is loaded.
IMPORTED_AT = time.time()

HOMES = {
    "InputError": "aelib.errors",
    "load_dataset": "aelib.data.load",
    "load_molecules": "aelib.data.molecules",
    "margin_loss": "aelib.theory.losses",
    "squared_error_bound": "aelib.theory.losses",
    "bound_improvement": "aelib.theory.clusters",
    "cluster_margin": "aelib.theory.clusters",
    "kl_inverse": "aelib.theory.concentration",
    "original_autoencoder": "aelib.models.networks",
    "train_autoencoder": "aelib.models.training",
    "MarginLoss": "aelib.models.metrics",
    "generalization_bound": "aelib.inspection.generalization",
    "lipschitz_bounds": "aelib.inspection.lipschitz",
    "certify": "aelib.inspection.certify",
    "anomaly_threshold": "aelib.inspection.anomalies",
    "evaluate_autoencoder": "aelib.inspection.evaluation",
    "KernelAutoencoder": "aelib.models.kernel",
    "K2Autoencoder": "aelib.models.kernel",
    "DecisionSetClassifier": "aelib.models.semi_supervised",
    "PoissonClassifier": "aelib.models.semi_supervised",
}

__all__ = sorted(HOMES)


def __getattr__(name: str) -> Any:
    if name not in HOMES:
        raise AttributeError(f"module 'aelib' has no attribute {name!r}")
    return getattr(import_module(HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
