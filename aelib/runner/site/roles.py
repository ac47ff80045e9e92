"""The roles ``measured``, ``verdict`` and ``support``. What the run lacks fails the build."""

from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.util import logging
from sphinx.util.docutils import SphinxRole

from aelib.errors import InputError
from aelib.runner.site import numbers

_LOGGER = logging.getLogger(__name__)


class Measured(SphinxRole):
    def node(self, book: Path) -> nodes.Node:
        return nodes.Text(numbers.measured(book, self.text))

    def run(self) -> tuple[list[nodes.Node], list[Any]]:
        try:
            return [self.node(Path(self.env.srcdir, "book"))], []
        except InputError as error:
            _LOGGER.warning(str(error), location=self.get_location())
            return [nodes.Text("??")], []


class Verdict(Measured):
    """A claim's first answer, as a link to the numbers that decided it."""

    def node(self, book: Path) -> nodes.Node:
        verdict = numbers.claim(book, self.text)["verdict"]
        target = {"refdomain": "std", "reftype": "ref", "reftarget": f"claim-{self.text}"}
        link = addnodes.pending_xref("", nodes.inline(text=verdict), refexplicit=True, **target)
        return nodes.inline("", "", link, classes=["verdict", verdict.replace(" ", "-")])


class Support(Measured):
    def node(self, book: Path) -> nodes.Node:
        return nodes.Text(numbers.claim(book, self.text)["support"])
