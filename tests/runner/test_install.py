"""Every way to install aelib gives a command that works outside the checkout."""

import shutil
import subprocess
import sys

import pytest

from aelib import sources

pytestmark = pytest.mark.slow


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def assert_reproduces(prefix, folder):
    output = run(prefix / "bin/aelib", "reproduce", "--only", "fig2c_good_set", cwd=folder)
    assert "fig2c_good_set: done" in output
    assert (folder / "_build/quick/html/your_run/fig2c_good_set.html").exists()
    run(prefix / "bin/aelib", "notebooks", "copies", cwd=folder)
    assert len(list((folder / "copies").iterdir())) == len(sources.notebook_names())


def test_a_wheel_and_then_a_git_url(tmp_path):
    prefix = tmp_path / "venv"
    run(sys.executable, "-m", "venv", prefix, cwd=tmp_path)
    run(sys.executable, "-m", "build", "--outdir", "dist", sources.ROOT, cwd=tmp_path)
    routes = {"wheel": next(tmp_path.glob("dist/*.whl")), "git": f"git+{sources.ROOT.as_uri()}"}
    for name, origin in routes.items():
        (folder := tmp_path / name).mkdir()
        run(prefix / "bin/pip", "install", "--quiet", origin, cwd=folder)
        assert_reproduces(prefix, folder)
        run(prefix / "bin/pip", "uninstall", "--yes", "aelib", cwd=folder)


def test_conda(tmp_path):
    conda = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
    if conda is None:
        pytest.skip("conda is not installed")
    run("git", "clone", sources.ROOT, "clone", cwd=tmp_path)
    create = ["env", "create", "--yes", "--file", "environment.yml", "--prefix", tmp_path / "env"]
    run(conda, *create, cwd=tmp_path / "clone")
    assert_reproduces(tmp_path / "env", tmp_path)
