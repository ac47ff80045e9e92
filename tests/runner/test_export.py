"""What the deploying workflow does beyond running the notebooks."""

import shutil
import zipfile
from dataclasses import replace

import nbformat
import pytest
from pypdf import PdfReader

from aelib import InputError, __version__, sources
from aelib.runner import addresses, book, export, printing
from aelib.runner.cli import main
from aelib.runner.ownership import files_of
from aelib.runner.results import Results
from aelib.runner.site.pages import run_notice

NAME = "kae_generalization"
WORKFLOW = {
    "GITHUB_SERVER_URL": "https://github.com",
    "GITHUB_REPOSITORY": "a/b",
    "GITHUB_SHA": "c",
}


@pytest.fixture(autouse=True)
def no_workflow(monkeypatch):
    for key in (*WORKFLOW, "AELIB_SITE_URL"):
        monkeypatch.delenv(key, raising=False)


def another_run(folder, profile="paper", **changes):
    published = Results.read(sources.PUBLISHED)
    (claim,) = [claim for claim in published.claims if claim["notebook"] == NAME]
    entry = published.notebooks[NAME] | {"date": "2030-01-01", "profile": profile}
    replace(published, claims=[claim | changes], notebooks={NAME: entry}).write(folder / "results")
    for path in files_of(sources.PUBLISHED, NAME):
        shutil.copy(path, folder / "results")
    return folder


def test_addresses_come_from_the_workflow_alone(monkeypatch, tmp_path, capsys):
    assert "href" not in run_notice(sources.ROOT, NAME) and not addresses.repository()
    assert main(["notebooks", "--for-colab", str(tmp_path)]) == 1
    assert "GITHUB_REPOSITORY" in capsys.readouterr().err
    for key, value in WORKFLOW.items():
        monkeypatch.setenv(key, value)
    notice = run_notice(sources.ROOT, NAME)
    assert f"/github/a/b/blob/colab/{NAME}.ipynb" in notice and "/v2/gh/a/b/c?" in notice
    assert main(["notebooks", "--for-colab", str(tmp_path)]) == 0
    first, *rest = nbformat.read(tmp_path / f"{NAME}.ipynb", 4).cells
    assert first.source == '%pip install --quiet "aelib @ git+https://github.com/a/b@c"'
    (small,) = (cell for cell in rest if "injected-parameters" in cell.metadata.get("tags", []))
    assert "parameters" in rest[rest.index(small) - 1].metadata.tags
    exec(small.source, {}, settings := {})
    assert settings.items() >= sources.quick_overrides(NAME).items()
    rest.remove(small)
    assert rest == sources.read_notebook(sources.NOTEBOOKS / f"{NAME}.ipynb").cells


@pytest.mark.parametrize(("changes", "warns"), [({}, False), ({"verdict": "partly"}, True)])
def test_a_page_of_another_run_says_so_and_warns_if_it_differs(tmp_path, changes, warns):
    shutil.copytree(sources.PUBLISHED, tmp_path / "book" / "results")
    export.gather([another_run(tmp_path / "run", **changes)], {"paper"}, tmp_path / "shown")
    book._replace_published(tmp_path, tmp_path / "shown")
    notice = run_notice(tmp_path, NAME)
    assert "executed for this build, of 2030-01-01" in notice
    assert ("may not fit" in notice, "replicated" in notice) == (warns, not warns)
    assert "shows the published run" in run_notice(tmp_path, "kae_words")


def test_a_reduced_run_never_takes_the_published_ones_place(tmp_path):
    assert not export.gather([another_run(tmp_path, "quick")], {"paper"}, tmp_path / "a").notebooks
    with pytest.raises(InputError, match="holds no run"):
        export.gather([tmp_path / "missing"], {"paper"}, tmp_path / "b")


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    try:
        printing.find_browser()
    except InputError:
        pytest.skip("no Chromium is installed")
    folder = tmp_path_factory.mktemp("printed")
    bodies = {
        "One": '<a href="Two.html#x">a</a><p style="break-before: page">More',
        "Two": '<a href="x.csv">A download</a>',
    }
    for title, body in bodies.items():
        text = f'<meta charset="utf-8"><title>{title} — aelib</title>{body}'
        (folder / f"{title}.html").write_text(text, encoding="utf-8")
    parts = {"A part": [folder / f"{title}.html" for title in bodies]}
    printing.print_pages(parts, folder / "out.pdf", export._cover())
    return folder / "out.pdf"


def test_a_pdf_has_a_title_page_contents_and_running_numbers(printed):
    pdf = PdfReader(printed)
    title, contents, *body = (" ".join(page.extract_text().split()) for page in pdf.pages)
    assert "two works on autoencoders" in title and f"Version {__version__}" in title
    assert contents == "Contents A part One 1 Two 3"
    footers = [text.partition(f"aelib {__version__} · ")[2] for text in body]
    assert footers == ["One · 1", "One · 2", "Two · 3"]
    assert pdf.page_labels == ["i", "ii", "1", "2", "3"]


def test_a_pdf_links_its_pages_and_shows_no_dead_link(printed):
    pdf = PdfReader(printed)
    sheets = [page.indirect_reference for page in pdf.pages]
    links = [[link.get_object() for link in page.annotations or []] for page in pdf.pages]
    targets = [[sheets.index(link["/Dest"][0]) for link in each] for each in links]
    assert targets == [[], [2, 4], [4], [], []]
    assert {entry.title: pdf.get_destination_page_number(entry) for entry in pdf.outline} == {
        "Title and contents": 0,
        "One": 2,
        "Two": 4,
    }
    blue = [b"0 0 .9333 rg" in page.get_contents().get_data() for page in pdf.pages[2:]]
    assert blue == [True, False, False]
    assert b"file:" not in printed.read_bytes()


@pytest.mark.slow
def test_the_whole_export(tmp_path):
    assert (
        main(["export", str(another_run(tmp_path / "run")), "--out", str(tmp_path / "site")]) == 0
    )
    front = (tmp_path / "site/book/index.html").read_text(encoding="utf-8")
    assert all(f'"../{name}"' in front for name in (book.BOOK_PDF, book.REPORT_PDF, book.ARCHIVE))
    assert 5 <= len(PdfReader(tmp_path / "site" / book.REPORT_PDF).pages) <= 7
    assert (
        f"aelib-book/{book.SOURCE}" in zipfile.ZipFile(tmp_path / "site" / book.ARCHIVE).namelist()
    )
