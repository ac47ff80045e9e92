import io

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

from aelib import sources
from aelib.chapter import Case, Chapter, plain
from aelib.chapter.claims import verdict
from aelib.chapter.parameters import declarations
from aelib.chapter.text import number, to_csv, to_html


@pytest.mark.parametrize(
    ("holds", "theirs", "ours"),
    [
        ([True, True], "reproduced", "holds"),
        ([True, False], "partly", "fails"),
        ([False, False], "not reproduced", "fails"),
        ([], "not comparable", "not comparable"),
    ],
)
def test_verdicts(holds, theirs, ours):
    cases = [Case.of("case", 1, holds=each) for each in holds]
    assert verdict(cases, own=False, comparable=True) == theirs
    assert verdict(cases, own=True, comparable=True) == ours
    assert verdict(cases, own=False, comparable=False) == "not comparable"


def test_a_case_summarizes_its_seeds_without_nan():
    assert Case.of("a", [1, 2, 3], holds=np.True_, paper=2) == Case("a", 2, 2, 1, 3, True)
    assert Case.of("a", np.nan, holds=False, paper=np.nan) == Case("a", None, None, None, 1, False)


@pytest.mark.parametrize(
    ("changes", "profile"),
    [
        ({"workers": 1, "seeds": "[0,1,2]"}, "paper"),
        (sources.quick_overrides("fig2c_good_set"), "quick"),
        ({"epochs": 14}, "custom"),
    ],
)
def test_only_the_default_settings_are_the_paper_profile(changes, profile, tmp_path):
    declared = declarations(sources.parameters_cell("fig2c_good_set"))
    namespace = {name: each.default for name, each in declared.items()} | {"output_dir": tmp_path}
    assert Chapter("fig2c_good_set", namespace | changes).profile == profile


def test_names_from_files_stay_plain_text():
    name = "<b>*a*</b> [x](y) `z`"
    escaped = "&lt;b&gt;*a*&lt;/b&gt; [x](y) `z`"
    assert MarkdownIt().renderInline(plain(name)) == escaped
    assert escaped in to_html(pd.DataFrame({"label": [name]}), "")
    table = pd.DataFrame({"=name": ["=1+1", "-1", "@a"], "value": [-1.5, 0, 1]})
    saved = pd.read_csv(io.StringIO(to_csv(table))).to_dict("list")
    assert saved == {"'=name": ["'=1+1", "-1", "'@a"], "value": [-1.5, 0, 1]}


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (0.123456, "0.1235"),
        (-2.5, "−2.5"),
        (60_000.4, "60,000"),
        (1.002e7, "1.002 × 10⁷"),
        (-2.8e-8, "−2.8 × 10⁻⁸"),
        (np.inf, "inf"),
    ],
)
def test_numbers_are_typeset_as_in_the_prose(value, shown):
    assert number(value) == shown.replace(" ", "\N{NO-BREAK SPACE}")


def test_a_table_keeps_a_mean_and_its_spread_on_one_line():
    assert "1&nbsp;±&nbsp;2" in to_html(pd.DataFrame({"error": ["1 ± 2"]}), "")
