"""The Sphinx extension through which the book's pages read a run."""

import re
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.config import Config

from aelib.runner import addresses
from aelib.runner.book import COMMITTED, RERUN_FOLDER
from aelib.runner.site import copies, explorer, notation, roles, tables
from aelib.runner.site.pages import alt_texts, compose


def setup(app: Sphinx) -> dict[str, Any]:
    app.setup_extension("sphinx.ext.autodoc")
    app.add_role("measured", roles.Measured())
    app.add_role("verdict", roles.Verdict())
    app.add_role("support", roles.Support())
    app.add_directive("verdict-table", tables.VerdictTable)
    app.add_directive("rerun-changes", tables.RerunChanges)
    app.add_directive("rerun-landmarks", tables.RerunLandmarks)
    app.add_directive("rerun-claims", tables.RerunClaims)
    app.add_directive("run-table", tables.RunTable)
    app.add_directive("notation", notation.Notation)
    app.add_directive("symbols", notation.Symbols)
    app.add_directive("protocol-explorer", explorer.ProtocolExplorer)
    app.add_directive("margin-sliders", explorer.MarginSliders)
    app.add_directive("downloads", copies.Downloads)
    app.add_directive("get-the-source", copies.GetTheSource)
    app.add_directive("citation", copies.Citation)
    app.connect("config-inited", _name_the_run_and_the_repository)
    app.connect("source-read", _compose_page)
    app.connect("doctree-read", _describe_figures)
    app.connect("doctree-read", _link_as_the_published_page)
    app.connect("autodoc-process-docstring", _keep_trailing_underscores)
    # Pages depend on files that Sphinx does not track.
    app.connect("env-get-outdated", lambda app, env, *_: env.found_docs)
    return {"parallel_read_safe": True}


def _name_the_run_and_the_repository(app: Sphinx, config: Config) -> None:
    options = config.html_theme_options
    replaced = Path(app.srcdir, COMMITTED).exists()
    run = "notebooks that were executed for this build" if replaced else "the published run"
    but = ", except in “Your run”" * Path(app.srcdir, RERUN_FOLDER).exists()
    options["extra_footer"] = f"<p>The results come from {run}{but}.</p>"
    if url := addresses.repository():
        options.update(repository_url=url, repository_provider="github", use_repository_button=True)


def _compose_page(app: Sphinx, docname: str, source: list[str]) -> None:
    path = Path(app.env.doc2path(docname))
    if path.suffix == ".ipynb":
        source[0] = explorer.with_sliders(compose(Path(app.srcdir), path), path)
        app.env.temp_data["alt_texts"] = alt_texts(source[0])
    elif docname.startswith("book/theory/"):
        link = f":::{{container}} aelib-caption\n{notation.LINK} lists the book's symbols.\n:::"
        source[0] = source[0].replace("\n## ", f"\n{link}\n\n## ", 1)


def _describe_figures(app: Sphinx, doctree: nodes.document) -> None:
    # MyST-NB takes one alt text for a whole cell, and a cell may show several figures.
    texts = app.env.temp_data.get("alt_texts", [])
    for image, alt in zip(doctree.findall(nodes.image), texts, strict=False):
        image["alt"] = alt or image.get("alt", "")


def _link_as_the_published_page(app: Sphinx, doctree: nodes.document) -> None:
    # A notebook's relative links are written for its place among the published pages.
    if app.env.docname.startswith(f"{RERUN_FOLDER}/"):
        for link in doctree.findall(addnodes.pending_xref):
            if link["reftype"] == "doc" and not link["reftarget"].startswith("/"):
                link["reftarget"] = f"/book/results/{link['reftarget']}"


def _keep_trailing_underscores(*event: Any) -> None:
    # reStructuredText reads the name of a fitted attribute, such as codes_, as a link.
    lines = event[-1]
    lines[:] = [re.sub(r"^(:ivar \w+)_:", r"\1\\_:", line) for line in lines]
