"""Prints pages of the built book to one PDF, with Chromium, so that no TeX is needed."""

import io
import shutil
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from urllib.parse import urldefrag

from playwright.sync_api import Page, sync_playwright
from pypdf import PdfReader, PdfWriter
from pypdf.constants import PageLabelStyle
from pypdf.generic import ArrayObject, NameObject

from aelib import __version__
from aelib.errors import InputError

_MARGINS = {"top": "18mm", "bottom": "20mm", "left": "20mm", "right": "20mm"}
# A link to a file that is not printed would lead nowhere, and name a folder of this machine.
_DROP_DEAD_LINKS = """printed => [...document.links]
    .filter(a => a.protocol === 'file:' && !printed.includes(a.href.split('#')[0]))
    .forEach(a => a.replaceWith(...a.childNodes))"""
_STYLE = """<style>
    body { font: 10pt/1.45 sans-serif; margin: 0 }
    header { break-after: page; font-size: 13pt; padding-top: 70mm; text-align: center }
    h3 { margin: 0.8em 0 0.2em }
    a { color: inherit; display: flex; gap: 0.4em; text-decoration: none }
    a span { border-bottom: 1px dotted #999; flex: 1; margin-bottom: 0.3em }
    footer { break-before: page; font-size: 7pt; padding: 284mm 20mm 0; text-align: right }
</style>"""


def find_browser() -> str:
    for name in ("google-chrome", "chromium", "chromium-browser"):
        if path := shutil.which(name):
            return path
    raise InputError("A PDF needs Chromium or Google Chrome, and neither is on the PATH.")


def print_pages(parts: Mapping[str, Sequence[Path]], pdf: Path, cover: Sequence[str] = ()) -> None:
    """Print the pages of each part, with running numbers, bookmarks and links between them.

    A ``cover``, which is a title and the lines below it, adds a title page and the contents.
    """
    addresses = [path.as_uri() for pages in parts.values() for path in pages]
    writer, starts, titles, running = PdfWriter(), {}, {}, list[str]()
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=find_browser()).new_page()
        for address in addresses:
            tab.goto(address)
            tab.evaluate("() => window.MathJax?.startup?.promise.then(() => document.fonts.ready)")
            tab.evaluate(_DROP_DEAD_LINKS, addresses)
            starts[address], titles[address] = len(running), tab.title().rpartition(" — ")[0]
            writer.append(_printed(tab), outline_item=titles[address])
            running += [titles[address]] * (len(writer.pages) - len(running))
        _add_footers(writer, tab, running)
        if cover:
            tab.set_content(_STYLE + _front_matter(cover, parts, titles, starts))
            writer.merge(0, _printed(tab), outline_item="Title and contents")
    if front := len(writer.pages) - len(running):
        writer.set_page_label(0, front - 1, PageLabelStyle.LOWERCASE_ROMAN)
        writer.set_page_label(front, len(writer.pages) - 1, PageLabelStyle.DECIMAL, start=1)
    _link_inwards(writer, {address: front + start for address, start in starts.items()})
    writer.compress_identical_objects()
    writer.write(pdf)


def _printed(tab: Page) -> io.BytesIO:
    return io.BytesIO(tab.pdf(format="A4", margin=_MARGINS, print_background=True))  # type: ignore[arg-type]


def _add_footers(writer: PdfWriter, tab: Page, titles: Sequence[str]) -> None:
    """Chromium numbers each page of the book from 1, so the footers are printed apart."""
    footers = (
        f"<footer>aelib {__version__} · {escape(title)} · {number}</footer>"
        for number, title in enumerate(titles, start=1)
    )
    tab.goto("about:blank")
    tab.set_content(_STYLE + "".join(footers))
    for sheet, footer in zip(
        writer.pages, PdfReader(io.BytesIO(tab.pdf(format="A4"))).pages, strict=True
    ):
        sheet.merge_page(footer)
        sheet.compress_content_streams()


def _front_matter(
    cover: Sequence[str],
    parts: Mapping[str, Sequence[Path]],
    titles: Mapping[str, str],
    starts: Mapping[str, int],
) -> str:
    title, *lines = map(escape, cover)
    blocks = [f"<header><h1>{title}</h1><p>{'<p>'.join(lines)}</header><h2>Contents</h2>"]
    for caption, pages in parts.items():
        blocks.append(f"<h3>{escape(caption)}</h3>")
        blocks += [
            f'<a href="{address}">{escape(titles[address])}<span></span>{starts[address] + 1}</a>'
            for address in map(Path.as_uri, pages)
        ]
    return "".join(blocks)


def _link_inwards(writer: PdfWriter, starts: Mapping[str, int]) -> None:
    """A link to a printed page leads to its first sheet."""
    for link in (each.get_object() for sheet in writer.pages for each in sheet.annotations or []):
        if (address := urldefrag(link.get("/A", {}).get("/URI", "")).url) in starts:
            target = writer.pages[starts[address]].indirect_reference
            link[NameObject("/Dest")] = ArrayObject([target, NameObject("/Fit")])
            del link["/A"]
