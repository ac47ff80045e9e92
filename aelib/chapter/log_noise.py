"""Keeps TensorFlow's log out of a notebook."""

import logging
import re
import sys
from typing import Any

from IPython import get_ipython
from IPython.display import clear_output

_LOG_LINE = re.compile(
    r"^([IWE]0000 |[\d-]{10} [\d:.]+: [IWE] |WARNING: All log messages|To enable the following"
    r"|=== Source Location Trace|(external|tensorflow)/\S+:\d+$).*\n*",
    re.MULTILINE,
)


def without_log(text: str) -> str:
    return _LOG_LINE.sub("", text)


def hide() -> None:
    """Clear what this cell's imports have printed, and drop later lines of the log."""
    if type(sys.stderr).__module__.startswith("ipykernel"):
        # In a notebook its Python logger prints among the results, and resets its own level.
        logging.getLogger("tensorflow").addFilter(_is_error)
        _filter()
        get_ipython().events.register("pre_run_cell", _filter)  # IPython resets it after each cell
        clear_output()


def _is_error(record: logging.LogRecord) -> bool:
    return record.levelno >= logging.ERROR


def _filter(*event: Any) -> None:
    stream: Any = sys.stderr
    stream.write = lambda text: type(stream).write(stream, without_log(text))
