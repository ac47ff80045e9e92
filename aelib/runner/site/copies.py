"""Directives that say where the project and copies of the book are, as far as that is known."""

from aelib import __version__
from aelib.runner import addresses
from aelib.runner.book import ARCHIVE, BOOK_PDF, EXPORT_MARK, REPORT_PDF, SOURCE
from aelib.runner.site.directive import Generated
from aelib.runner.site.rerun_box import short_commit


class _Copies(Generated):
    def exported(self) -> bool:
        return self.path(EXPORT_MARK).exists()

    def link(self, file: str, text: str) -> str:
        # As HTML, because these files are made from the book, after Sphinx has checked its links.
        return f'<a href="{"../" * self.env.docname.count("/")}{file}">{text}</a>'


class Downloads(_Copies):
    """The PDF files and the archive, or how to make them."""

    def markdown(self) -> str:
        if not self.exported():
            return "{ref}`One command <export>` makes a PDF and an archive of this book."
        return (
            f"To keep or to send: {self.link(REPORT_PDF, 'the short report')} and "
            f"{self.link(BOOK_PDF, 'the whole book')} as PDF, or "
            f"{self.link(ARCHIVE, 'an archive of these pages')}, which needs no network."
        )


class GetTheSource(_Copies):
    """How a reader of this copy gets the code."""

    def markdown(self) -> str:
        ways = []
        if self.exported():
            ways.append(f"Unpack {self.link(SOURCE, 'the source')}, and enter its folder `aelib`.")
        if url := addresses.repository():
            ways.append(f"Clone the repository:\n\n```shell\ngit clone {url} aelib\ncd aelib\n```")
        return "\n\nOr: ".join(ways) or (
            "This copy of the book was built from the source, and names no address for it. Enter "
            "the folder that holds its `Makefile`. To pass on the book with its source inside, "
            "{ref}`export it <export>`."
        )


class Citation(Generated):
    """The book's BibTeX entry."""

    def markdown(self) -> str:
        commits = {short_commit(entry) for entry in self.results().notebooks.values()}
        origin = f", with the results of commit {commits.pop()}" if len(commits) == 1 else ""
        fields = {
            "author": "{The aelib project}",
            "title": self.config.html_title,
            "year": self.config.copyright,
            "note": f"Version {__version__}{origin}. Written by language models",
            "url": addresses.site() or addresses.repository(),
        }
        lines = ",\n".join(f"  {key} = {{{value}}}" for key, value in fields.items() if value)
        return f"```bibtex\n@misc{{aelib,\n{lines}\n}}\n```"
