import io
import json

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

from aelib import InputError, sources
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
    assert good_set_chapter(tmp_path, changes).profile == profile


def good_set_chapter(folder, changes):
    declared = declarations(sources.parameters_cell("fig2c_good_set"))
    namespace = {name: each.default for name, each in declared.items()} | {"output_dir": folder}
    return Chapter("fig2c_good_set", namespace | changes)


@pytest.mark.parametrize(
    ("change", "name", "value"),
    [
        (lambda p: setattr(p, "epochs", 3), "epochs", 3),
        (lambda p: p.seeds.pop(), "seeds", [0, 1]),
        (lambda p: p.read_options.update(header=True), "read_options", {"header": True}),
    ],
)
def test_a_parameter_changed_in_a_later_cell_is_recorded(change, name, value, tmp_path):
    chapter = good_set_chapter(tmp_path, {})
    change(chapter.parameters)
    chapter.claim("good-set", [Case.of("MNIST", 1, holds=True)], measure="the share")
    record = json.loads((tmp_path / "fig2c_good_set.json").read_bytes())
    assert record["parameters"][name] == value != record["earlier_parameters"][0][name]
    assert (record["profile"], record["claims"][0]["verdict"]) == ("custom", "not comparable")


def test_a_default_edited_by_hand_can_contradict_another(tmp_path):
    with pytest.raises(InputError, match="contradict"):
        good_set_chapter(tmp_path, {"hidden": [8], "architecture": "svhn-conv"})
    assert good_set_chapter(tmp_path, {"binarize": True}).parameters.pixels == "rounded"


def test_a_readers_own_images_are_shown_as_they_were_read(tmp_path):
    np.savez(tmp_path / "mine.npz", x=np.random.default_rng(0).random((40, 6, 6)))
    good_set_chapter(
        tmp_path, {"datasets": ["mnist-sample", str(tmp_path / "mine.npz")]}
    ).datasets()
    assert [path.name for path in tmp_path.glob("*.png")] == ["fig2c_good_set-as_read_2.png"]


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
