import io
import json
from dataclasses import replace
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

from aelib import InputError, sources
from aelib.chapter import Case, Chapter, Control, Rival, evidence, plain
from aelib.chapter.claims import verdict
from aelib.chapter.parameters import declarations
from aelib.chapter.tables import to_csv, to_html, to_latex
from aelib.chapter.text import number

WON, LOST, OPEN = (Case.paired("case", d) for d in ([5, 6, 7], [-5, -6, -7], [-1, 2, 5]))
WORDS = {"statement": "It is so.", "criterion": "It wins.", "measure": "the lead"}


@pytest.mark.parametrize(
    ("cases", "theirs", "ours", "yours"),
    [
        ([WON, WON], "reproduced", "holds", "met on your settings"),
        ([WON, OPEN], "reproduced", "inconclusive", "met on your settings"),
        ([WON, LOST], "partly", "fails", "not met on your settings"),
        ([LOST, OPEN], "not reproduced", "fails", "not met on your settings"),
        ([OPEN, OPEN], "inconclusive", "inconclusive", "undecided on your settings"),
        ([], "not comparable", "not comparable", "not comparable"),
    ],
)
def test_verdicts(cases, theirs, ours, yours):
    assert verdict(cases, own=False, comparable=True) == theirs
    assert verdict(cases, own=True, comparable=True) == ours
    assert verdict(cases, own=False, comparable=False) == yours


def test_a_claim_shows_its_intervals_its_undecided_cases_its_control_and_its_rivals(tmp_path):
    tests = {"control": Control("raw pixels", [LOST]), "rivals": [Rival("PCA", [WON])]}
    good_set_chapter(tmp_path, {}).claim("a", [WON, replace(OPEN, name="other")], **WORDS, **tests)
    (claim,) = json.loads((tmp_path / "fig2c_good_set.json").read_bytes())["claims"]
    assert evidence.undecided(claim) == " (1 of 2 cases undecided)"
    assert evidence.case_table(claim).to_numpy().tolist() == [
        ["case", "6 (3.51 to 8.49)", 3, "yes"],
        ["other", "2 (−5.46 to 9.46)", 3, "undecided"],
        ["Control: case", "−6 (−8.49 to −3.51)", 3, "no"],
        ["With PCA: case", "6 (3.51 to 8.49)", 3, "yes"],
    ]
    assert evidence.weight(claim) == (
        "The evidence is strong. The control (raw pixels) clearly misses the criterion; with PCA, "
        "the criterion is still met. Only the cases that came out were put to this test."
    )
    assert "Ours (mean, 95% interval)" in evidence.case_table(claim)
    spread = claim["cases"][0] | {"low": None, "high": None, "sd": 1.0}
    mixed = evidence.case_table(claim | {"cases": [spread]})
    assert mixed["Ours (mean ± sd, or with its 95% interval)"][0] == "6 ± 1"
    assert "not a finding: we matched it." in evidence.weight(claim | {"check": "we matched it."})


def test_one_difference_decides_nothing():
    assert Case.paired("a", [3]) == Case("a", None, 3, None, 1, False, None, None, False)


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
    ("columns", "mu", "loss", "expected"),
    [
        (["mu", "test_loss"], 1, 0.1, "met on your settings"),
        (["mu", "test_loss"], 1, 0.3, "not comparable"),
        (["mu"], 1, 0.3, "met on your settings"),  # it does not concern the margin loss
        (["mu"], 3, 0.1, "not comparable"),
    ],
)
def test_networks_that_lose_to_a_constant_are_not_judged(columns, mu, loss, expected, tmp_path):
    chapter = good_set_chapter(tmp_path, {"epochs": 1})
    chapter.record_data(SimpleNamespace(name="mine", checksum="", notes=[]))
    row = {"dataset": "mine", "mu": mu, "constant_mu": 2, "test_loss": loss, "constant_loss": 0.2}
    chapter.record_baselines(pd.DataFrame([row]))
    chapter.claim("a", [WON], **WORDS, must_beat_constant=columns)
    (claim,) = json.loads((tmp_path / "fig2c_good_set.json").read_bytes())["claims"]
    assert claim["verdict"] == expected
    assert ("lose to a constant" in claim["criterion"]) == (expected == "not comparable")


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
    chapter.claim("good-set", [Case.of("MNIST", 1, holds=True)], **WORDS)
    record = json.loads((tmp_path / "fig2c_good_set.json").read_bytes())
    assert record["parameters"][name] == value != record["earlier_parameters"][0][name]
    assert (record["profile"], record["claims"][0]["verdict"]) == ("custom", "met on your settings")


@pytest.mark.parametrize(
    ("edit", "verdict"),
    [
        (lambda cells: cells, "reproduced"),
        (lambda cells: ["", "1 +", f"{cells[0]}  # a note", *cells[1:]], "reproduced"),
        (lambda cells: [f"{cells[0]}\nepochs = 1", *cells[1:]], "met on your settings"),
        (lambda cells: [*cells[:-1], f"{cells[-1]}\npass"], "met on your settings"),
    ],
)
def test_an_edited_copy_of_a_notebook_gives_no_published_verdict(edit, verdict, tmp_path):
    cells = sources.read_notebook(sources.NOTEBOOKS / "fig2c_good_set.ipynb").cells
    history = []
    chapter = good_set_chapter(tmp_path, {"In": history})
    history += edit([cell.source for cell in cells if cell.cell_type == "code"][1:])
    chapter.claim("a", [WON], **WORDS)
    (claim,) = json.loads((tmp_path / "fig2c_good_set.json").read_bytes())["claims"]
    assert claim["verdict"] == verdict


def test_a_default_edited_by_hand_can_contradict_another(tmp_path):
    with pytest.raises(InputError, match="contradict"):
        good_set_chapter(tmp_path, {"hidden": [8], "architecture": "svhn-conv"})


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


def test_latex_escapes_every_cell():
    table = pd.DataFrame({"η′ & C": ["[a]_1 \\input{b}", "5%"], "n": [1, 2], "x": [-2e-7, np.nan]})
    lines = to_latex(table, "#1", "tab:a b}").splitlines()
    assert lines[1:-2] == [
        r"\caption{\#1}",
        r"\label{tab:a-b-}",
        r"\begin{tabular}{lll}",
        r"\toprule",
        r"\ensuremath{\eta}' \& C & n & x \\",
        r"\midrule",
        r"{[}a]\_1 {\textbackslash}input\{b\} & 1 & "
        r"\ensuremath{-}2 {\texttimes} 10\ensuremath{^-}\ensuremath{^7} \\",
        r"5\% & 2 & {\textendash} \\",
        r"\bottomrule",
    ]


def test_latex_aligns_numbers_on_their_decimal_points():
    table = pd.DataFrame({"a": [63.0, 8.76, -123.4], "b": ["1.5 ± 0.1", "1,024.25", None]})
    minus = r"\ensuremath{-}"
    assert to_latex(table, "", "tab:x").splitlines()[6:9] == [
        rf"\phantom{{{minus}0}}63.00 & \phantom{{0,00}}1.5 \ensuremath{{\pm}} 0.1 \\",
        rf"\phantom{{{minus}00}}8.76 & 1,024.25 \\",
        rf"{minus}123.4 & {{\textendash}} \\",
    ]


def test_a_case_shows_every_number_that_decides_it():
    cases = [
        Case.within("a", 1, least=0.9, also=False, note="the gap grows"),
        Case.of("b", 1, holds=1),
    ]
    claim = {"cases": list(map(vars, cases)), "control": None, "rivals": [], "upper_bound": False}
    table = evidence.case_table(claim | {"support": "untested"})
    assert table[["Also", "Criterion met"]].to_numpy().tolist() == [
        ["the gap grows", "no"],
        ["–", "yes"],
    ]


def test_figures_and_tables_are_left_for_those_who_cite(tmp_path):
    chapter = good_set_chapter(tmp_path, {})
    chapter.figure(plt.subplots()[0], caption="", alt="")
    for caption in ("first", "second", "first"):
        chapter.table(pd.DataFrame({"a": [1]}), caption=caption)
    assert (tmp_path / "fig2c_good_set.pdf").read_bytes().startswith(b"%PDF")
    assert [("first" in path.read_text()) for path in sorted(tmp_path.glob("*.tex"))] == [1, 0]


def test_tables_that_share_a_caption_keep_a_file_each(tmp_path):
    chapter = good_set_chapter(tmp_path, {})
    for name, value in [("left", 1), ("right", 2), ("left", 3)]:
        chapter.table(pd.DataFrame({"name": [name], "value": [value]}), caption="The same")
    first, second = (path.read_text() for path in sorted(tmp_path.glob("*.tex")))
    assert "left & 3" in first and "right & 2" in second
