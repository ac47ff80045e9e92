"""Released import paths of what has moved. Programs and pickles still name them."""

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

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
#: Functions that have left a module which still exists, and the module that has them now.
MOVED_NAMES = {
    "aelib.chapter.claims.case_table": "aelib.chapter.evidence",
    "aelib.chapter.claims.mean_and_spread": "aelib.chapter.evidence",
    "aelib.data.digits.read_svhn_mat": "aelib.retired.svhn",
    "aelib.experiments.kae_metabolites.grouped_standard_error": "aelib.retired.formulas",
    "aelib.models.autoencoder.network_of": "aelib.retired.networks",
    "aelib.models.training.clip_singular_values": "aelib.models.callbacks",
    "aelib.models.training.initial_weights": "aelib.retired.networks",
    "aelib.models.training.shuffled_batches": "aelib.models.batches",
    "aelib.models.training.train_network": "aelib.retired.networks",
    "aelib.theory.generalization.frobenius_norm": "aelib.retired.formulas",
    "aelib.theory.generalization.perturbation_bound": "aelib.retired.formulas",
    "aelib.theory.generalization.spectral_norm": "aelib.retired.formulas",
}


class Aliases(MetaPathFinder, Loader):
    """Makes an old path import the very module or function that now lives elsewhere."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in MOVED:
            return ModuleSpec(name, self)
        has_lost_names = any(old.rpartition(".")[0] == name for old in MOVED_NAMES)
        if has_lost_names and (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = _WithMovedNames(name, spec.origin)
            return spec
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVED[module.__name__])


class _WithMovedNames(SourceFileLoader):
    """A moved name loads on first use, since its new module may import the old one."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        vars(module)["__getattr__"] = partial(_moved_name, module.__name__)


def _moved_name(module: str, name: str) -> Any:
    if home := MOVED_NAMES.get(f"{module}.{name}"):
        return getattr(import_module(home), name)
    raise AttributeError(f"module {module!r} has no attribute {name!r}")
