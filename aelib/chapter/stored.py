"""The JSON files of a run: today's format, and the way from the earlier one."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from aelib.errors import InputError
from aelib.storage import write_text

FORMAT = 2


def read_json(path: Path, *keys: str) -> dict[str, Any]:
    """A file of any format so far, as today's. It must have these ``keys``."""
    try:
        content = dict(json.loads(path.read_text(encoding="utf-8")))
    except (TypeError, ValueError):
        content = {}
    if content.get("format", FORMAT) not in (1, FORMAT):
        raise InputError(f"{path} has format {content['format']}; this aelib reads 1 and {FORMAT}.")
    if not content.keys() >= {"format", *keys}:
        raise InputError(f"{path} is not the JSON that aelib writes: move it away.")
    if content["format"] == 1 and "claims" in content:
        content["claims"] = [from_format_1(claim) for claim in content["claims"]]
    return content | {"format": FORMAT}


def write_json(path: Path, **content: Any) -> None:
    text = json.dumps({"format": FORMAT, **content}, indent=1, ensure_ascii=False, allow_nan=False)
    write_text(path, text + "\n")


def from_format_1(claim: Mapping[str, Any]) -> dict[str, Any]:
    """That format knew no intervals and no controls, and took every case as decided."""
    cases = [case | {"low": None, "high": None, "decided": True} for case in claim["cases"]]
    return {**claim, "cases": cases, "control": None}
