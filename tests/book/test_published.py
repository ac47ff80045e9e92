import ast
import pkgutil
import re

import nbformat
import pytest
import yaml
from sphinx.util.matching import get_matching_files

from aelib import sources
from aelib.chapter.claims import Case, Control, Rival, verdict
from aelib.chapter.support import support
from aelib.runner import freshness
from aelib.runner.ownership import files_of
from aelib.runner.results import Results
from aelib.runner.site.numbers import resolve
from aelib.runner.site.pages import compose

RUN = Results.read(sources.PUBLISHED)


def test_every_claim_has_the_two_answers_of_its_cases():
    def cases(part):
        return [Case(**case) for case in part["cases"]]

    for claim in RUN.claims:
        control = claim["control"] and Control(claim["control"]["name"], cases(claim["control"]))
        rivals = [Rival(rival["name"], cases(rival)) for rival in claim["rivals"]]
        assert claim["cases"] and claim["reason"]
        assert claim["verdict"] == verdict(cases(claim), own=claim["own"], comparable=True)
        assert claim["support"] == support(cases(claim), control, rivals)[0]


@pytest.mark.parametrize("name", sources.notebook_names())
def test_the_published_copy_is_the_paper_profile_of_todays_code(name):
    rerun = f"rerun: aelib reproduce --profile paper --publish --only {name}"
    assert RUN.notebooks[name]["profile"] == "paper", rerun
    assert not freshness.code_differs(name, sources.PUBLISHED), rerun
    assert "has been rewritten" not in compose(sources.ROOT, sources.PUBLISHED / f"{name}.ipynb")


@pytest.mark.parametrize("name", sources.notebook_names())
def test_a_published_notebook_holds_no_log_line(name):
    text = (sources.PUBLISHED / f"{name}.ipynb").read_text(encoding="utf-8")
    assert not re.findall(r"(?:WARNING|INFO|ERROR):\w+:|[IWE]0000 ", text)


def test_the_page_of_an_edited_notebook_keeps_the_code_that_ran_and_says_so(tmp_path, monkeypatch):
    notebook = sources.read_notebook(sources.NOTEBOOKS / "kae_words.ipynb")
    notebook.cells.append(nbformat.v4.new_code_cell("an_edit = 1"))
    nbformat.write(notebook, tmp_path / "kae_words.ipynb")
    monkeypatch.setattr(sources, "NOTEBOOKS", tmp_path)
    page = compose(sources.ROOT, sources.PUBLISHED / "kae_words.ipynb")
    assert "has been rewritten" in page and "an_edit" not in page


@pytest.mark.parametrize("name", sources.notebook_names())
def test_a_notebook_imports_only_what_the_api_page_lists(name):
    page = (sources.ROOT / "book/reference/api.md").read_text(encoding="utf-8")
    listed = [pkgutil.resolve_name(path) for path in re.findall(r"\.\. auto\w+:: (\S+)", page)]
    cells = sources.read_notebook(sources.NOTEBOOKS / f"{name}.ipynb").cells
    code = ast.parse("\n".join(cell.source for cell in cells if cell.cell_type == "code"))
    imported = [
        f"{node.module}.{alias.name}"
        for node in ast.walk(code)
        if isinstance(node, ast.ImportFrom) and node.module.startswith("aelib")
        for alias in node.names
    ]
    assert [path for path in imported if pkgutil.resolve_name(path) not in listed] == []


def test_the_published_run_is_small_and_names_no_machine():
    files = list(sources.PUBLISHED.iterdir())
    assert sum(path.stat().st_size for path in files) <= 25e6
    for path in (path for path in files if path.suffix not in (".png", ".pdf", ".bin")):
        text = re.sub(r'"image/png": "[^"]*"', "", path.read_text(encoding="utf-8"))
        assert not re.search(r"/(home|root|tmp|Users)/|site-packages", text), path.name


def test_the_readme_gives_the_published_findings():
    book = sources.ROOT / "book"
    findings = resolve(book, (book / "_findings.md").read_text(encoding="utf-8"))
    findings = findings.replace("](results/", "](book/results/")
    readme = (sources.ROOT / "README.md").read_text(encoding="utf-8")
    assert " ".join(findings.split()) in " ".join(readme.split()), f"Put in the README:\n{findings}"


@pytest.mark.parametrize(
    "direction, names",
    [
        ("up", r"upper|c_upper|bound\w*|mu_bound\w*|margin_bound|certificate|explicit\w*"),
        ("down", "lower|c_lower"),
    ],
)
def test_the_prose_rounds_bounds_outwards(direction, names):
    pages = [page.read_text(encoding="utf-8") for page in (sources.ROOT / "book").rglob("*.md")]
    queries = re.findall(r"{measured}`([^`]*)`", " ".join(pages))
    bounds = [
        query for query in queries if re.search(rf"; (min |max |quantity=)?({names});", query)
    ]
    assert bounds
    assert [query for query in bounds if f"; {direction} " not in query] == []


def test_a_build_in_a_checkout_skips_what_tools_leave_there(tmp_path):
    for folder in (".pytest_cache", ".venv", "_build", "book"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "README.md").touch()
    config = yaml.safe_load((sources.ROOT / "_config.yml").read_text(encoding="utf-8"))
    found = get_matching_files(tmp_path, exclude_patterns=config["exclude_patterns"])
    assert list(found) == ["book/README.md"]


@pytest.mark.parametrize("name", sources.notebook_names())
def test_a_page_opens_with_its_answer_and_explains_its_greek(name):
    page = nbformat.reads(compose(sources.ROOT, sources.PUBLISHED / f"{name}.ipynb"), 4)
    assert "{admonition} Answer" in page.cells[0].source
    outputs = [output.get("data", {}) for cell in page.cells for output in cell.get("outputs", [])]
    if any("image/png" in data for data in outputs):
        is_table = page.cells[0].source.startswith("# Table")
        assert ("text/html" if is_table else "image/png") in outputs[0]
    shown = str([data.get(kind) for data in outputs for kind in ("text/markdown", "text/html")])
    prose = " ".join(cell.source for cell in page.cells if cell.cell_type == "markdown")
    subjects = yaml.safe_load((sources.ROOT / "book/reference/notation.yml").read_bytes())
    symbols = {key: row[0] for rows in subjects.values() for key, row in rows.items()}
    listed = " ".join(symbols[key] for key in re.search(r"{symbols} (.*)", prose)[1].split())
    greek = {"γ": "gamma", "δ": "delta", "ε": "epsilon", "η": "\\eta", "λ": "lambda", "μ": "mu"}
    assert [sign for sign in greek if sign in shown + prose and greek[sign] not in listed] == []


@pytest.mark.parametrize("name", sources.notebook_names())
def test_every_figure_has_its_pdf_and_every_table_its_latex(name):
    cells = nbformat.read(sources.PUBLISHED / f"{name}.ipynb", 4).cells
    outputs = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    suffixes = [path.suffix for path in files_of(sources.PUBLISHED, name)]
    assert suffixes.count(".pdf") == sum("image/png" in data for data in outputs)
    assert suffixes.count(".tex") == sum("<table" in data.get("text/html", "") for data in outputs)
