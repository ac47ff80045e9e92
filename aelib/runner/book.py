"""Build the book in a scratch copy of its sources, with a rerun's pages added."""

import shutil
import sys
import tempfile
from pathlib import Path

import yaml

from aelib import sources
from aelib.chapter.log_noise import without_log
from aelib.errors import InputError
from aelib.runner import addresses
from aelib.runner.guard import guarded
from aelib.runner.ownership import LEDGER, files_of, replace_files
from aelib.runner.results import Results

RERUN_FOLDER = "your_run"
#: Where another run takes the published one's place, this folder keeps the published claims.
COMMITTED = "book/committed"
#: A file of this name among the sources says that the downloads will be there.
EXPORT_MARK = ".exported"
BOOK_PDF, REPORT_PDF = "aelib-book.pdf", "aelib-report.pdf"
ARCHIVE, SOURCE = "aelib-html.zip", "aelib-source.zip"
_RERUN_PAGE = """# Your run

This part has a page for each notebook that you executed, with your figures beside the published
ones. The rest of the book discusses the published run.

```{rerun-changes}
```

```{rerun-landmarks}
```

```{rerun-claims}
```

```{run-table} your_run
```
"""
# Sphinx keeps millions of objects alive, which the collector would search over and over.
_JUPYTER_BOOK = """import gc; gc.set_threshold(100_000)
from jupyter_book.cli.main import main; main()"""


def build_book(
    html: Path, *, rerun: Path | None = None, shown: Path | None = None, exported: bool = False
) -> None:
    """Write the book in ``html``. Any warning is an error, and leaves ``html`` as it was.

    The results in ``rerun`` get a part of their own, and those in ``shown`` replace the published.
    """
    with tempfile.TemporaryDirectory(prefix="aelib-book-") as name:
        root = Path(name)
        for folder in ("book", "notebooks"):
            shutil.copytree(sources.ROOT / folder, root / folder, copy_function=shutil.copyfile)
        for file in ("_config.yml", "_toc.yml", "CITATION.cff", "CHANGELOG.md"):
            shutil.copyfile(sources.ROOT / file, root / file)
        _add_addresses(root / "CITATION.cff")
        if exported:
            (root / EXPORT_MARK).touch()
        if shown:
            _replace_published(root, shown)
        _adapt_contents(root, rerun)
        command = [sys.executable, "-c", _JUPYTER_BOOK, "build", name, "-qnW", "--keep-going"]
        quiet = {"NO_COLOR": "1", "TF_CPP_MIN_LOG_LEVEL": "3"}
        with guarded(command, root / "build.log", quiet) as build:
            failed = build.wait()
        if failed:
            log = (root / "build.log").read_text(encoding="utf-8", errors="replace")
            log = without_log(log.split("Traceback (most recent call last)")[0] or log)
            raise InputError(f"The book did not build:\n{log.replace(name, '').strip()}")
        replace_files(root / "_build" / "html", html, html.rglob("*"))


def _add_addresses(citation: Path) -> None:
    known = {"url": addresses.site(), "repository-code": addresses.repository()}
    with citation.open("a", encoding="utf-8") as file:
        file.writelines(f"{key}: {url}\n" for key, url in known.items() if url)


def _replace_published(root: Path, shown: Path) -> None:
    folder = root / "book" / "results"
    committed, new = Results.read(folder), Results.read(shown)
    if new.notebooks:
        committed.write(root / COMMITTED)
        (committed | new).write(folder)
    for name in new.notebooks:
        for path in files_of(folder, name):
            path.unlink()
        for path in files_of(shown, name):
            shutil.copyfile(path, folder / path.name)
    (folder / LEDGER).unlink()  # it lists the committed files only


def _adapt_contents(root: Path, rerun: Path | None) -> None:
    contents = yaml.safe_load((root / "_toc.yml").read_text(encoding="utf-8"))
    # A chapter that is being written has no published page yet.
    for part in contents["parts"]:
        part["chapters"] = [
            page for page in part["chapters"] if any(root.glob(f"{page['file']}.*"))
        ]
    if rerun:
        results = Results.read(rerun)
        results.write(root / RERUN_FOLDER)
        for path in (path for name in results.notebooks for path in files_of(rerun, name)):
            shutil.copyfile(path, root / RERUN_FOLDER / path.name)
        (root / RERUN_FOLDER / "index.md").write_text(_RERUN_PAGE, encoding="utf-8")
        pages = [{"file": f"{RERUN_FOLDER}/{name}"} for name in results.notebooks]
        overview = {"file": f"{RERUN_FOLDER}/index", "title": "Overview", "sections": pages}
        contents["parts"].insert(0, {"caption": "Your run", "chapters": [overview]})
    (root / "_toc.yml").write_text(yaml.safe_dump(contents), encoding="utf-8")
