"""``aelib export``: the site to deploy, with its PDF files and archives."""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import yaml

from aelib import __version__, sources
from aelib.errors import InputError
from aelib.runner import compare
from aelib.runner.book import ARCHIVE, BOOK_PDF, REPORT_PDF, SOURCE, build_book
from aelib.runner.ownership import LEDGER, check_replaceable, files_of, replace_files
from aelib.runner.results import Results

REPORT = "book/report/short"


def export(out: Path, runs: Sequence[Path]) -> None:
    """Write the site in ``out``. Each of ``runs`` is an ``--out`` of ``aelib reproduce``.

    Their notebooks of the ``paper`` profile take the place of the committed ones.
    """
    if not (find_spec("playwright") and find_spec("pypdf")):
        raise InputError("A PDF needs aelib's extra for it: pip install '.[export]'.")
    if not (sources.ROOT / ".git").exists():
        raise InputError("aelib export needs a git checkout of aelib, whose source it packs.")
    from aelib.runner.printing import find_browser, print_pages

    find_browser()
    check_replaceable(out, ["index.html", BOOK_PDF, REPORT_PDF, ARCHIVE, SOURCE])
    with tempfile.TemporaryDirectory(prefix="aelib-export-") as scratch:
        html, own = Path(scratch, "html"), Path(scratch, "own")
        full = gather(runs, {"paper"}, Path(scratch, "paper"))
        others = gather(runs, {"quick", "custom"}, own)
        if runs:
            print(compare.report(others | full, Results.read(sources.PUBLISHED)), flush=True)
        rerun = own if others.notebooks else None
        build_book(html, rerun=rerun, shown=Path(scratch, "paper"), exported=True)
        (html / LEDGER).unlink()
        print_pages(_parts(html), html / BOOK_PDF, _cover())
        print_pages({"": [html / f"{REPORT}.html"]}, html / REPORT_PDF)
        pack = ["git", "archive", "--prefix=aelib/", f"--output={html / SOURCE}", "HEAD"]
        subprocess.run(pack, cwd=sources.ROOT, check=True)
        _archive(html)
        replace_files(html, out, out.rglob("*"))
    print(f"The site: {out / 'index.html'}")


def gather(runs: Sequence[Path], profiles: set[str], folder: Path) -> Results:
    """Copy into one ``folder`` the notebooks that ``runs`` executed with one of ``profiles``."""
    gathered = Results("paper")
    folder.mkdir()
    for origin in (run / "results" for run in runs):
        run = Results.read(origin)
        if not run.notebooks:
            raise InputError(f"{origin.parent} holds no run of aelib reproduce.")
        entries = {k: entry for k, entry in run.notebooks.items() if entry["profile"] in profiles}
        claims = [claim for claim in run.claims if claim["notebook"] in entries]
        gathered |= Results(run.profile, claims, entries)
        for path in (path for name in entries for path in files_of(origin, name)):
            shutil.copyfile(path, folder / path.name)
    gathered.write(folder)
    return gathered


def _parts(html: Path) -> dict[str, list[Path]]:
    contents = yaml.safe_load((sources.ROOT / "_toc.yml").read_bytes())
    parts = {part["caption"]: part["chapters"] for part in contents["parts"]}
    parts = {"": [{"file": contents["root"]}], **parts}
    return {name: [html / f"{page['file']}.html" for page in parts[name]] for name in parts}


def _cover() -> list[str]:
    citation = yaml.safe_load((sources.ROOT / "CITATION.cff").read_bytes())
    version = f"Version {__version__}, {citation['date-released']}"
    return [citation["title"], citation["authors"][0]["name"], version, citation["abstract"]]


def _archive(html: Path) -> None:
    files = sorted(path for path in html.rglob("*") if path.is_file())
    with ZipFile(html / ARCHIVE, "w", ZIP_DEFLATED) as archive:
        for path in files:
            # An archive cannot hold itself, so there its link is plain text.
            content = path.read_bytes().replace(f' href="../{ARCHIVE}"'.encode(), b"")
            archive.writestr(f"aelib-book/{path.relative_to(html).as_posix()}", content)
