"""A run in format 3 opens whole. This one is the published Figure 2(a) of 0.3.0."""

import json
from pathlib import Path

from aelib.chapter.evidence import case_table
from aelib.runner.results import Results

FOLDER = Path(__file__).parent / "v0_3_0" / "results"


def test_a_run_is_read_with_nothing_lost():
    run = Results.read(FOLDER)
    (claim,) = json.loads((FOLDER / "claims.json").read_bytes())["claims"]
    (entry,) = json.loads((FOLDER / "run.json").read_bytes())["notebooks"].values()
    assert run.claims[0].items() >= claim.items()
    assert run.notebooks["fig2a_generalization"].items() >= entry.items()
    assert case_table(run.claims[0])["Criterion met"].tolist() == ["yes"] * 4 + ["no"]
