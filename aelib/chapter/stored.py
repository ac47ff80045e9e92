"""The JSON files of a run: today's format, and the way from the earlier ones."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from aelib.chapter.claims import Case, Control
from aelib.chapter.support import support
from aelib.errors import InputError
from aelib.storage import write_text

FORMAT = 3

# What formats 1 and 2 left unsaid about their claims.
_OWN = {
    *("kae-denoises", "certificate-tight", "data-free-bound", "lipschitz-bracket"),
    *("eq26-positive", "ssl-matches-clairvoyant", "ssl-mnist", "ssl-codes-beat-pca"),
}
_UPPER_BOUNDS = {"certificate-tight", "data-free-bound", "lipschitz-bracket"}
_CHECKS = {
    "l2-symmetric": "Eq. 15 is close to 0.707 times √R for any network.",
    "input-margin": "the sample of images was found by matching the printed value.",
    "table1-values": "the epochs were found by matching the printed values.",
    "bound-improvement": "it is arithmetic on the sizes alone.",
}


def read_json(path: Path, *keys: str) -> dict[str, Any]:
    """A file of any format so far, as today's. It must have these ``keys``."""
    try:
        content = dict(json.loads(path.read_text(encoding="utf-8")))
    except (TypeError, ValueError):
        content = {}
    if content.get("format", FORMAT) not in (1, 2, FORMAT):
        raise InputError(f"{path} has format {content['format']}; this aelib reads 1 to {FORMAT}.")
    if not content.keys() >= {"format", *keys}:
        raise InputError(f"{path} is not the JSON that aelib writes: move it away.")
    if content["format"] < FORMAT and "claims" in content:
        content["claims"] = [as_today(claim) for claim in content["claims"]]
    return content | {"format": FORMAT}


def write_json(path: Path, **content: Any) -> None:
    text = json.dumps({"format": FORMAT, **content}, indent=1, ensure_ascii=False, allow_nan=False)
    write_text(path, text + "\n")


def as_today(claim: Mapping[str, Any]) -> dict[str, Any]:
    """A stored claim of any format, as format 3. Its verdict stays the one that it was given."""
    if "control" not in claim:  # format 1 had no intervals, and took every case as decided
        cases = [case | {"low": None, "high": None, "decided": True} for case in claim["cases"]]
        claim = {**claim, "cases": cases, "control": None}
    return dict(claim) if "support" in claim else _from_format_2(claim)


def _from_format_2(claim: Mapping[str, Any]) -> dict[str, Any]:
    def cases_of(part: Mapping[str, Any]) -> list[Case]:
        return [Case(**case) for case in part["cases"]]

    control = claim["control"] and Control(claim["control"]["name"], cases_of(claim["control"]))
    answer, reason = support(cases_of(claim), control, [])
    return {
        **claim,
        "support": answer,
        "reason": reason,
        "own": claim["id"] in _OWN,
        "check": _CHECKS.get(claim["id"], ""),
        "upper_bound": claim["id"] in _UPPER_BOUNDS,
        "rivals": [],
    }
