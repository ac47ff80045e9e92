"""The Sphinx extension through which the book's pages read a run."""

import re
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from aelib.runner.site import roles, tables
from aelib.runner.site.pages import alt_texts, compose


def setup(app: Sphinx) -> dict[str, Any]:
    app.setup_extension("sphinx.ext.autodoc")
    app.add_role("measured", roles.Measured())
    app.add_role("verdict", roles.Verdict())
    app.add_directive("verdict-summary", tables.VerdictSummary)
    app.add_directive("verdict-table", tables.VerdictTable)
    app.add_directive("rerun-landmarks", tables.RerunLandmarks)
    app.add_directive("rerun-claims", tables.RerunClaims)
    app.add_directive("run-table", tables.RunTable)
    app.connect("source-read", _compose_results_page)
    app.connect("doctree-read", _describe_figures)
    app.connect("autodoc-process-docstring", _keep_trailing_underscores)
    # Pages depend on files that Sphinx does not track.
    app.connect("env-get-outdated", lambda app, env, *_: env.found_docs)
    return {"parallel_read_safe": True}


def _compose_results_page(app: Sphinx, docname: str, source: list[str]) -> None:
    path = Path(app.env.doc2path(docname))
    if path.suffix == ".ipynb":
        source[0] = compose(Path(app.srcdir), path)


def _describe_figures(app: Sphinx, doctree: nodes.document) -> None:
    # MyST-NB takes one alt text for a whole cell, and a cell may show several figures.
    path = Path(app.env.doc2path(app.env.docname))
    if path.suffix == ".ipynb":
        for image, alt in zip(doctree.findall(nodes.image), alt_texts(path), strict=False):
            image["alt"] = alt or image.get("alt", "")


def _keep_trailing_underscores(*event: Any) -> None:
    # reStructuredText reads the name of a fitted attribute, such as codes_, as a link.
    lines = event[-1]
    lines[:] = [re.sub(r"^(:ivar \w+)_:", r"\1\\_:", line) for line in lines]
