"""What ``make book`` runs once aelib is installed, from an empty cache."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from measuring import save

from aelib.runner.results import Results

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        start, environment = time.perf_counter(), os.environ | {"AELIB_CACHE": cache}
        subprocess.run([sys.executable, "-m", "aelib", "reproduce"], check=True, env=environment)
        seconds = {"all": time.perf_counter() - start}
    notebooks = Results.read(Path("_build", "quick", "results")).notebooks
    seconds |= {name: run["seconds"] for name, run in notebooks.items()}
    save(
        pd.DataFrame({"part": seconds.keys(), "minutes": [s / 60 for s in seconds.values()]}),
        "quick_book",
    )
