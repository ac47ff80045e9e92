"""Wrote the folder ``v0_1_0``. It ran once, on commit d788dc3: later code must not rerun it."""

# ruff: noqa: I001  (the paths are those of that commit)

import ast
import inspect
import json
import os
import pickle
import pkgutil
import re
import shutil
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import aelib
from aelib import sources
from aelib.chapter.parameters import declarations
from aelib.experiments.sweep import use_workers
from aelib.models.kernel import Gaussian, SmilesTanimoto
from aelib.models.semi_supervised import ClairvoyantClassifier
from aelib.runner.reproduce import execute_all

HERE = Path(__file__).parent / "v0_1_0"
SMILES = ["CCO", "CCN", "CCC", "c1ccccc1", "Cc1ccccc1", "CC(=O)O", "CCOC", "Oc1ccccc1"]


def stored_models():
    x = np.random.default_rng(0).random((40, 6)).astype(np.float32)
    y = np.where(np.arange(40) < 10, x[:, 0] > 0.5, -1)
    model = aelib.train_autoencoder(x, hidden=[5], code_dim=3, batch_size=8, epochs=6, seed=1)
    model.save(HERE / "model.keras")
    expected = {"x": x, "y": y, "smiles": SMILES, "model": model.predict(x, verbose=0)}
    expected["theorem10"] = aelib.generalization_bound(model, x).bound
    expected["certificate"] = aelib.certify(model, x).bound
    transformers = {
        "kae": aelib.KernelAutoencoder(2, max_iter=5).fit(x),
        "kae_landmarks": aelib.KernelAutoencoder(2, max_iter=5, n_landmarks=10).fit(x),
        "k2ae": aelib.K2Autoencoder(2, kernel=Gaussian(), max_iter=5).fit(x),
        "k2ae_smiles": aelib.K2Autoencoder(2, kernel=SmilesTanimoto(), max_iter=5).fit(SMILES),
    }
    classifiers = {
        "decision_sets": aelib.DecisionSetClassifier().fit(x, y),
        "clairvoyant": ClairvoyantClassifier(partial(np.argmax, axis=1)).fit(x, y),
        "poisson": aelib.PoissonClassifier().fit(x, y),
    }
    for name, estimator in transformers.items():
        rows = SMILES if "smiles" in name else x
        expected[name] = estimator.transform(rows)
        expected[f"{name}_distortion"] = estimator.distortion(rows)
    expected |= {name: estimator.predict(x) for name, estimator in classifiers.items()}
    for name, estimator in (transformers | classifiers).items():
        (HERE / f"{name}.pickle").write_bytes(pickle.dumps(estimator))
    np.savez(HERE / "expected.npz", **expected)


def results_and_cache():
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["AELIB_CACHE"] = scratch
        small = {"datasets": ["mnist-sample"], "binarize": False, "hidden": [2], "code_dim": 2}
        plan = {"fig2c_good_set": small | {"epochs": 1, "seeds": [0], "workers": 1}}
        execute_all("quick", plan, Path(scratch, "run", "results"), Path(scratch, "failed"))
        shutil.copytree(Path(scratch, "run", "results"), HERE / "results")
        for task in ("networks.train", "epstein_meir.l2"):
            shutil.copytree(Path(scratch, task), HERE / "cache" / task)


def arguments(function):
    try:
        found = inspect.signature(function).parameters.values()
    except ValueError:
        return []
    return [[p.name, p.kind.name, None if p.default is p.empty else repr(p.default)] for p in found]


def interface():
    page = (sources.ROOT / "book/reference/api.md").read_text(encoding="utf-8")
    api = {}
    for path in re.findall(r"^\.\. auto\w+:: (\S+)", page, re.M):
        thing = pkgutil.resolve_name(path)
        members = [name for name in vars(thing) if name[0] != "_" and not name.startswith("set_")]
        api[path] = {"arguments": arguments(thing), "members": members}
    notebooks = {}
    for name in sources.notebook_names():
        cells = sources.read_notebook(sources.NOTEBOOKS / f"{name}.ipynb").cells
        code = ast.parse("\n".join(cell.source for cell in cells if cell.cell_type == "code"))
        imported = {
            alias.asname or alias.name: f"{node.module}.{alias.name}"
            for node in ast.walk(code)
            if isinstance(node, ast.ImportFrom) and node.module.startswith("aelib")
            for alias in node.names
        }
        used = {
            f"{imported[node.value.id]}.{node.attr}"
            for node in ast.walk(code)
            if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") in imported
        }
        tables = sorted(sources.PUBLISHED.glob(f"{name}*.csv"))
        notebooks[name] = {
            "parameters": list(declarations(sources.parameters_cell(name))),
            "names": sorted({*imported.values(), *used}),
            "columns": {path.name: list(pd.read_csv(path)) for path in tables},
        }
    text = json.dumps({"api": api, "notebooks": notebooks}, indent=1, ensure_ascii=False)
    (HERE / "interface.json").write_text(text + "\n", encoding="utf-8")


def copies():
    for name in ("fig2a_generalization", "table1_cluster_margins"):
        shutil.copy(sources.NOTEBOOKS / f"{name}.ipynb", HERE)
    for name in ("python", "kernel_autoencoders", "your_data"):
        page = (sources.ROOT / f"book/manual/{name}.md").read_text(encoding="utf-8")
        blocks = re.findall(r"^```python\n(.*?)^```$", page, re.M | re.S)
        (HERE / f"manual_{name}.py").write_text("\n".join(blocks), encoding="utf-8")


if __name__ == "__main__":
    use_workers(1)
    stored_models()
    results_and_cache()
    interface()
    copies()
