"""What ``run.json`` says about the code and the machine behind a result."""

import json
import platform
import subprocess
from contextlib import suppress
from importlib.metadata import distribution, version
from typing import Any

import psutil
from joblib import cpu_count

from aelib import sources
from aelib.jobs import machine

_PACKAGES = ("aelib", "tensorflow", "keras", "numpy", "scipy", "scikit-learn", "pandas", "rdkit")


def provenance() -> dict[str, Any]:
    return {
        "commit": commit(),
        "packages": {"python": platform.python_version(), **{p: version(p) for p in _PACKAGES}},
        "hardware": {
            "processor": machine.processor(),
            "device": machine.device(),
            "cores": cpu_count(only_physical_cores=True),
            "memory_gb": round(psutil.virtual_memory().total / 1e9),
            "system": f"{platform.system()} {platform.machine()}",
        },
    }


def commit() -> str | None:
    """The commit, marked if the code has changed since. ``None`` for a plain wheel."""

    def git(*arguments: str) -> str:
        command = ["git", "-C", str(sources.ROOT), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    if (sources.ROOT / ".git").exists():
        with suppress(OSError, subprocess.CalledProcessError):
            modified = git("status", "--porcelain", "aelib", "notebooks")
            return git("rev-parse", "HEAD") + ("-modified" if modified else "")
    origin = json.loads(distribution("aelib").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id")
