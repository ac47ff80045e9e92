import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aelib import sources
from aelib.chapter import Chapter, bounds, evidence
from aelib.chapter.parameters import declarations


@given(st.floats(-1e12, 1e12))
def test_the_shown_bounds_enclose_the_value(value):
    assert bounds.down(value) <= value <= bounds.up(value)
    assert bounds.up(value) - bounds.down(value) <= 1.01e-3 * abs(value) + 1e-300


def test_a_table_rounds_its_bounds_outwards_and_the_rest_to_the_nearest(tmp_path):
    declared = declarations(sources.parameters_cell("code_margin"))
    namespace = {name: each.default for name, each in declared.items()} | {"output_dir": tmp_path}
    frame = pd.DataFrame({"Proven C": [1.23411, 12345.1], "Eq. 26": [1.23489, -0.11111]})
    Chapter("code_margin", namespace).table(frame.assign(μ=1.23411))
    text = (tmp_path / "code_margin-table1.tex").read_text(encoding="utf-8")
    text = re.sub(r"\\phantom\S*}", "", text)
    assert "1.235 & 1.234 & 1.234" in text and "12,346 &" in text and "0.1112 &" in text


def test_a_claim_on_a_bound_shows_it_rounded_up():
    claim = {"upper_bound": True, "cases": [{"name": "a", "mean": 11.021, "sd": None}]}
    assert evidence.measurements(claim) == ["a: 11.03"]
    assert evidence.measurements(claim | {"upper_bound": False}) == ["a: 11.02"]


@pytest.mark.parametrize("heading", bounds.UPPER + bounds.LOWER)
def test_every_heading_of_a_bound_is_one_that_a_notebook_uses(heading):
    texts = [path.read_text(encoding="utf-8") for path in sources.NOTEBOOKS.glob("*.ipynb")]
    assert any(f'\\"{heading}\\"' in text for text in texts)
