"""Released import paths of modules that have moved. Programs and pickles still name them."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "aelib.experiments.cache": "aelib.jobs.cache",
    "aelib.experiments.cluster": "aelib.jobs.cluster",
    "aelib.experiments.machine": "aelib.jobs.machine",
    "aelib.experiments.sweep": "aelib.jobs.sweep",
    "aelib.experiments.evaluation": "aelib.inspection.evaluation",
    "aelib.experiments.report": "aelib.inspection.report",
    "aelib.experiments.saved_model": "aelib.inspection.saved_model",
    "aelib.experiments.kae_networks": "aelib.models.kae_networks",
    "aelib.models.certify": "aelib.inspection.certify",
    "aelib.models.code_layer": "aelib.inspection.code_layer",
    "aelib.models.generalization": "aelib.inspection.generalization",
    "aelib.models.kernel.checks": "aelib.models.checks",
    "aelib.models.lipschitz": "aelib.inspection.lipschitz",
    "aelib.models.live": "aelib.inspection.live",
    "aelib.theory.lipschitz_proof": "aelib.theory.lipschitz.proof",
    "aelib.theory.lipschitz_search": "aelib.theory.lipschitz.search",
}


class Aliases(MetaPathFinder, Loader):
    """Makes an old path import the very module that now lives elsewhere."""

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVED[module.__name__])
