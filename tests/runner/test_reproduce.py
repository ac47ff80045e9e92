"""The runner, on a project of two tiny notebooks."""

import json
import os
import platform
import re
import shutil
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from aelib import InputError, sources
from aelib.runner import freshness, guard, reproduce
from aelib.runner.cli import main
from aelib.runner.results import Results
from aelib.runner.site.pages import compose

BODY = """
import json, pathlib, sys
print("a log line", file=sys.stderr)
folder = pathlib.Path(output_dir)
(folder / "NAME.csv").write_text(f"value\\n{VALUE}\\n")
case = dict(name="a", paper=None, mean=VALUE, sd=None, n=1, holds=True)
claim = dict(id="NAME", verdict="holds", notebook="NAME", cases=[case])
profile = "quick" if workers else "paper"
claim["verdict"] = "not comparable" if workers else "holds"
record = dict(format=1, profile=profile, parameters={}, data={}, cache={}, claims=[claim])
record["cold_seconds"] = 20 if workers else 3000
record["landmarks"] = [dict(quantity="NAME's value", paper=3, got=VALUE)]
_ = (folder / "NAME.json").write_text(json.dumps(record))
"""


def write_notebook(name, value, prose="Prose", tags=(), also=""):
    parameters = new_code_cell('workers: int = 0\noutput_dir: str = ""')
    parameters.metadata.tags = ["parameters"]
    body = new_code_cell(BODY.replace("NAME", name).replace("VALUE", value) + also)
    body.metadata.tags = list(tags)
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = new_notebook(cells=[new_markdown_cell(prose), parameters, body])
    notebook.metadata.kernelspec = kernel
    nbformat.write(notebook, sources.NOTEBOOKS / f"{name}.ipynb")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def enter(root, patch):
    patch.setattr(sources, "ROOT", root)
    patch.setattr(sources, "NOTEBOOKS", root / "notebooks")
    patch.setattr(sources, "PUBLISHED", root / "book" / "results")
    patch.setattr(reproduce, "build_book", lambda html, **_: html.mkdir(exist_ok=True))
    patch.chdir(root)


@pytest.fixture(scope="module")
def published_once(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    with pytest.MonkeyPatch.context() as patch:
        enter(root, patch)
        for name in ("notebooks/quick.yml", "_toc.yml", "pyproject.toml"):
            (root / name).parent.mkdir(exist_ok=True)
            (root / name).write_text("{}")
        write_notebook("one", "1")
        write_notebook("two", "2")
        assert main(["reproduce", "--profile", "paper", "--publish"]) == 0
        assert main(["reproduce"]) == 0
    return root


@pytest.fixture
def project(published_once, tmp_path, monkeypatch):
    enter(shutil.copytree(published_once, tmp_path / "project"), monkeypatch)
    return sources.ROOT


def test_a_published_notebook_has_no_log_line_and_no_local_path(published_once):
    notebook = sources.read_notebook(published_once / "book/results/one.ipynb")
    assert [cell.get("outputs", []) for cell in notebook.cells] == [[], [], []]
    assert "aelib-" not in json.dumps(notebook) and str(published_once) not in json.dumps(notebook)


def test_publishing_one_notebook_keeps_the_other(project, capsys):
    write_notebook("two", "5")
    before, entry = contents(sources.PUBLISHED), Results.read(sources.PUBLISHED).notebooks["one"]
    command = "reproduce --profile paper --publish --only two --no-book --out new"
    assert main(command.split()) == 0
    assert Results.read(sources.PUBLISHED).notebooks["one"] == entry
    assert [path.name for path in (project / "new").iterdir()] == ["results"]
    assert "0 of 1 comparable claims replicated" in capsys.readouterr().out
    assert contents(sources.PUBLISHED)["one.ipynb"] == before["one.ipynb"]
    assert [c["cases"][0]["mean"] for c in Results.read(sources.PUBLISHED).claims] == [1, 5]
    assert freshness.read_snapshot() == {"one": {"one: value": 1}, "two": {"two: value": 5}}


def test_a_failed_notebook_is_named_and_what_had_finished_is_published(project, capsys):
    write_notebook("one", "7")
    write_notebook("two", "1/0")
    before = contents(sources.PUBLISHED)
    (project / "_build/paper/failed").mkdir()
    (project / "_build/paper/failed/two.ipynb").write_text("half debugged")
    assert main(["reproduce", "--profile", "paper", "--publish"]) == 1
    error = capsys.readouterr().err
    assert "two failed: ZeroDivisionError: division by zero" in error and "--only two\n" in error
    assert [c["cases"][0]["mean"] for c in Results.read(sources.PUBLISHED).claims] == [7, 2]
    assert contents(sources.PUBLISHED)["two.ipynb"] == before["two.ipynb"]
    failed = contents(project / "_build/paper/failed")
    assert failed["two.ipynb"] == b"half debugged" and b"ZeroDivision" in failed["two-2.ipynb"]


def test_a_second_run_keeps_the_first_and_ends_with_its_landmarks(project, capsys):
    results = project / "_build/quick/results"
    (results / "two-notes.csv").write_text("mine")
    before = contents(results)
    write_notebook("two", "2.5")
    assert main(["reproduce", "--only", "two"]) == 0
    changed = {name for name, content in before.items() if contents(results)[name] != content}
    assert changed == {"two.ipynb", "two.csv", "claims.json", "run.json", ".aelib.json"}
    assert list(Results.read(results).notebooks) == ["one", "two"]
    output = capsys.readouterr().out
    assert "not comparable" not in output
    assert output.endswith("Quantity      Paper says   You got\ntwo's value   3            2.5\n")


@pytest.mark.parametrize(
    "path",
    [
        "mine/results/run.json",
        "mine/results/claims.json",
        "mine/results/one.csv",
        "mine/html/.buildinfo",
        "_build/quick/results/one.ipynb",
        "_build/quick/results/run.json",
    ],
)
def test_a_file_in_the_way_is_named_before_any_work(project, capsys, path):
    (project / path).parent.mkdir(parents=True, exist_ok=True)
    (project / path).write_text('{"lr": 0.1}')
    assert main(["reproduce", "--out", str((project / path).parents[1])]) == 1
    output, error = capsys.readouterr()
    assert path in error and not output
    assert (project / path).read_text() == '{"lr": 0.1}'


@pytest.mark.skipif(
    sys.platform != "linux", reason="needs a folder that not even root may write in"
)
def test_a_read_only_folder_is_refused_before_any_work(project, capsys):
    assert main(["reproduce", "--out", "/proc/mine"]) == 1
    output, error = capsys.readouterr()
    assert "Cannot write in /proc" in error and not output


def test_two_runs_that_finish_together_both_survive(project, monkeypatch):
    old, both_have_read = Results.read(sources.PUBLISHED), threading.Barrier(2)
    write = Results.write

    def finished(jobs, *_):
        ((name, *_),) = jobs
        (folder := project / name).mkdir()
        yield jobs[0], folder, Results("quick", [], {name: old.notebooks[name]})

    def write_late(results, folder):
        with suppress(threading.BrokenBarrierError):
            both_have_read.wait(0.5)  # which the lock must prevent
        write(results, folder)

    monkeypatch.setattr(reproduce, "execute_all", finished)
    monkeypatch.setattr(Results, "write", write_late)
    with ThreadPoolExecutor(2) as pool:
        list(
            pool.map(
                lambda name: reproduce.reproduce("quick", [name], {}, project / "o"), old.notebooks
            )
        )
    assert list(Results.read(project / "o/results").notebooks) == ["one", "two"]


def test_a_dry_run_adds_up_the_published_costs_and_writes_nothing(project, capsys):
    assert main(["reproduce", "--profile", "paper", "--dry-run", "--out", "new"]) == 0
    assert main(["reproduce", "--dry-run", "--out", "new"]) == 0
    assert re.findall("In all: (.*?)\\.(?= It)", capsys.readouterr().out) == ["1.7 h", "40 s"]
    assert not (project / "new").exists()


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_no_kernel_or_worker_outlives_the_command(project, ending):
    worker = "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(99)'])"
    write_notebook("one", "1", also=f"import subprocess\nw = {worker}\nopen('up', 'w')\nw.wait()")
    script = (
        "from pathlib import Path; from aelib import sources; from aelib.runner.cli import main\n"
        "sources.NOTEBOOKS = Path('notebooks'); main(['reproduce', '--only', 'one'])"
    )
    run = psutil.Popen([sys.executable, "-c", script], env=os.environ | {"TMPDIR": str(project)})
    while not (project / "up").exists():
        assert run.poll() is None
        time.sleep(0.1)
    family = run.children(recursive=True)
    getattr(run, ending)()
    run.wait()
    for _ in range(200):
        if not (left := list(filter(guard.alive, family))):
            break
        time.sleep(0.1)
    assert len(family) >= 3 and not left


@pytest.mark.skipif(platform.machine() != "x86_64", reason="oneDNN is set for x86 alone")
@pytest.mark.parametrize(("chosen", "seen"), [(None, 1), ("0", 0)])
def test_a_notebook_gets_onednn_unless_the_reader_declines(project, monkeypatch, chosen, seen):
    monkeypatch.delenv("TF_ENABLE_ONEDNN_OPTS", raising=False)
    if chosen:
        monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", chosen)
    write_notebook("one", "int(__import__('os').environ['TF_ENABLE_ONEDNN_OPTS'])")
    assert main(["reproduce", "--only", "one", "--out", "mine"]) == 0
    assert (project / "mine/results/one.csv").read_text() == f"value\n{seen}\n"


def test_the_kernel_is_this_python_whatever_else_is_registered(project, monkeypatch):
    (spec := project / "foreign/kernels/python3").mkdir(parents=True)
    (spec / "kernel.json").write_text('{"argv": ["false"], "display_name": "", "language": ""}')
    monkeypatch.setenv("JUPYTER_PATH", str(project / "foreign"))
    write_notebook("one", "1", also=f"assert sys.executable == {sys.executable!r}")
    assert main(["reproduce", "--only", "one"]) == 0


def test_a_page_names_its_run_and_leaves_the_experiment_open(project):
    write_notebook("one", "1", tags=["experiment"])
    cells = nbformat.reads(compose(project, sources.PUBLISHED / "one.ipynb"), 4).cells
    assert ["hide-input" in cell.metadata.tags for cell in cells[1:3]] == [True, False]
    entry = Results.read(sources.PUBLISHED).notebooks["one"]
    assert f"the `paper` run of {entry['date']}, at commit" in cells[-1].source
    small, full = cells[-1].source.split("**The full experiment**")
    assert "about 20 s and" in small and "aelib reproduce --only one\n" in small
    assert f"about 50 min and {entry['peak_memory_gb']:.1f} GB" in full


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--publish"], "only --profile paper"),
        (["--profile", "paper", "--publish", "-p", "workers", "1"], "no -p"),
        (["--only", "tow"], "did you mean 'two'"),
        (["-p", "worker", "1"], "did you mean 'workers'"),
        (["--out", "book"], "overwrite the published run"),
    ],
)
def test_refusals(project, capsys, arguments, cause):
    assert main(["reproduce", *arguments]) == 1
    assert cause in capsys.readouterr().err


def test_prose_and_formatting_are_free_but_code_is_not(project, capsys):
    write_notebook("one", "(1 )", prose="Better prose")
    assert main(["check"]) == 0
    assert "Better prose" in compose(project, sources.PUBLISHED / "one.ipynb")
    write_notebook("one", "2 - 1")
    assert main(["check"]) == 1
    assert capsys.readouterr().err.endswith("--publish --only one\n")


@pytest.mark.parametrize(("value", "status"), [(2.1, 0), (2.5, 1), ("", 1)])
def test_quick_measurements_are_held_to_the_snapshot(project, value, status):
    (project / "_build/quick/results/two.csv").write_text(f"value\n{value}\n")
    assert main(["check"]) == status


def test_notebooks_are_copied_but_never_over_a_readers_edits(project):
    assert main(["notebooks", "copies"]) == main(["notebooks", "copies"]) == 0
    (project / "copies/one.ipynb").write_text("mine")
    assert main(["notebooks", "copies"]) == 1
    assert (project / "copies/one.ipynb").read_text() == "mine"


def test_a_later_format_is_refused(project):
    (sources.PUBLISHED / "run.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="format 99"):
        Results.read(sources.PUBLISHED)
