"""Programs, commands and notebooks written against 0.1.0 keep working."""

import inspect
import json
import pkgutil
import runpy
from pathlib import Path

import pandas as pd
import papermill
import pytest
from sklearn.datasets import load_digits

from aelib import sources
from aelib.chapter.parameters import declarations
from aelib.runner import cli, reproduce

INTERFACE = json.loads((Path(__file__).parent / "v0_1_0/interface.json").read_bytes())
NOTEBOOKS = INTERFACE["notebooks"]


@pytest.mark.parametrize("path", INTERFACE["api"])
def test_a_name_of_the_api_page_keeps_its_arguments_and_members(path):
    thing, then = pkgutil.resolve_name(path), INTERFACE["api"][path]
    assert set(then["members"]) <= set(dir(thing))
    if not then["arguments"]:
        return
    now = inspect.signature(thing).parameters
    for position, (name, kind, default) in enumerate(then["arguments"]):
        assert now[name].kind.name in (kind, "POSITIONAL_OR_KEYWORD")
        assert kind != "POSITIONAL_OR_KEYWORD" or list(now)[position] == name
        assert default in (None, repr(now[name].default))
    added = [now[name] for name in now.keys() - {name for name, *_ in then["arguments"]}]
    assert all(new.default is not new.empty or "VAR" in new.kind.name for new in added)


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_notebook_keeps_its_parameters_and_columns_and_all_that_it_imported(name):
    then = NOTEBOOKS[name]
    assert set(then["parameters"]) <= set(declarations(sources.parameters_cell(name)))
    assert all(pkgutil.resolve_name(path) is not None for path in then["names"])
    for file, columns in then["columns"].items():
        assert set(columns) <= set(pd.read_csv(sources.PUBLISHED / file, nrows=0))


@pytest.mark.parametrize(
    ("name", "own"),
    [
        ("fig2a_generalization", {"fractions": [0.1, 0.2]}),
        ("table1_cluster_margins", {"large_hidden": [12]}),
    ],
)
def test_a_readers_copy_of_a_notebook_runs(release, tmp_path, monkeypatch, name, own):
    monkeypatch.setenv("JUPYTER_PREFER_ENV_PATH", "1")
    small = {"datasets": ["mnist-sample"], "hidden": [8], "epochs": 1, "seeds": [0], "workers": 1}
    papermill.execute_notebook(
        release / f"{name}.ipynb", tmp_path / "out.ipynb", small | own, cwd=tmp_path
    )
    for file, columns in NOTEBOOKS[name]["columns"].items():
        assert set(columns) <= set(pd.read_csv(tmp_path / "results" / file))
    record = json.loads((tmp_path / f"results/{name}.json").read_bytes())
    assert record["parameters"]["hidden"] == [8] and record["claims"]


def test_the_manuals_calls(release, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    load_digits(as_frame=True).frame.to_csv("digits.csv", index=False)
    python, kernels, own_data = (
        runpy.run_path(str(release / f"manual_{page}.py"))
        for page in ("python", "kernel_autoencoders", "your_data")
    )
    assert python["codes"].shape == (1000, 16) and python["report"].mu > 0
    assert python["bracket"].lower <= python["bracket"].upper
    assert kernels["images"].shape == (2000, 784)
    assert own_data["molecules"].activities["pIC50"].tolist() == [4.5, 5.25]


def test_the_commands_flags(monkeypatch):
    calls = []
    monkeypatch.setattr(reproduce, "reproduce", lambda *arguments: calls.append(arguments))
    line = "reproduce --profile paper --only a b -p gamma1 0.3 --out there --publish"
    assert cli.main(line.split()) == 0
    assert calls[0][:5] == ("paper", ["a", "b"], {"gamma1": "0.3"}, Path("there"), True)
    assert cli.main(["data", "mnist-sample"]) == 0


def test_a_claim_read_as_plain_json_is_tabulated_from_the_old_path(release):
    from aelib.chapter.claims import case_table, mean_and_spread

    (claim,) = json.loads((release / "results/claims.json").read_bytes())["claims"]
    assert mean_and_spread(claim["cases"][0] | {"mean": 0.25, "sd": 0.125}) == "0.25 ± 0.12"
    assert case_table(claim).to_dict("records") == [
        {"Case": "MNIST sample", "Ours (mean ± sd)": "1", "Runs": 1, "Criterion met": "yes"}
    ]
