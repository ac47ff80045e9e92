"""The cache of trained models and sweep results: one ``.npz`` file per result, with no pickles."""

import dataclasses
import hashlib
import inspect
import io
import json
import warnings
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from aelib.data.dataset import array_checksum
from aelib.jobs import source
from aelib.storage import atomic_path

FORMAT = 1
_HEADER = "__header__"
# RuntimeError is zipfile's word for a flag or a method that it does not know.
_DAMAGE = (OSError, EOFError, KeyError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)

Result: TypeAlias = pd.DataFrame | dict[str, np.ndarray]


class Fingerprints:
    """Hashes arguments by content. An array that many jobs share is read once."""

    def __init__(self) -> None:
        # The array is kept beside its checksum so that its id cannot be reused.
        self._arrays: dict[int, tuple[np.ndarray, str]] = {}

    def key(self, value: Any) -> str:
        text = json.dumps(value, sort_keys=True, default=self._plain)
        return hashlib.sha256(text.encode()).hexdigest()

    def _plain(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            if id(value) not in self._arrays:
                self._arrays[id(value)] = value, array_checksum(value)
            return {"array": self._arrays[id(value)][1]}
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, range):
            return list(value)
        if isinstance(value, pd.DataFrame):
            return _columns(value)
        if isinstance(value, SimpleNamespace):
            return vars(value)
        if inspect.isfunction(value) or inspect.isclass(value):
            return [self._key_or_type(part) for part in source.describe(value)]
        if dataclasses.is_dataclass(value):
            names = [field.name for field in dataclasses.fields(value) if field.compare]
            return {type(value).__name__: {name: getattr(value, name) for name in names}}
        raise TypeError(f"A {type(value).__name__} cannot be part of a cache key.")

    def _key_or_type(self, value: Any) -> str:
        """A notebook's function may name any object, and one without a key must not stop it."""
        try:
            return self.key(value)
        except TypeError:
            return type(value).__name__


def encode(key: str, result: pd.DataFrame | Mapping[str, Any]) -> bytes:
    """A result as the bytes of a cache entry."""
    header: dict[str, Any] = {"format": FORMAT, "key": key}
    arrays: dict[str, Any] = {}
    if isinstance(result, pd.DataFrame):
        header["columns"] = _columns(result)
    else:
        arrays.update(result)
        header["arrays"] = list(arrays)
    arrays[_HEADER] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def decode(key: str, entry: bytes) -> Result:
    """The result in a cache entry. Zip's checksums make a damaged one raise."""
    if zipfile.ZipFile(io.BytesIO(entry)).testzip():
        raise ValueError("The entry is damaged.")
    with np.load(io.BytesIO(entry), allow_pickle=False) as archive:
        header = json.loads(archive[_HEADER].tobytes())
        if (header["format"], header["key"]) != (FORMAT, key):
            raise ValueError("The entry belongs to another key or format.")
        if "arrays" in header:
            return {name: archive[name] for name in header["arrays"]}
    return pd.DataFrame(
        {name: pd.Series(values, dtype=dtype) for name, dtype, values in header["columns"]}
    )


def read(path: Path) -> Result | None:
    """The entry at ``path``, or ``None`` if it is missing or damaged and must be computed."""
    try:
        return decode(path.stem, path.read_bytes())
    except _DAMAGE:
        return None


def write(path: Path, entry: bytes) -> None:
    """Store an entry atomically. If the disk refuses, the run goes on without it."""
    try:
        with atomic_path(path) as scratch:
            scratch.write_bytes(entry)
    except OSError as error:
        warnings.warn(f"A result could not be cached: {error.strerror}.", stacklevel=2)


def _columns(frame: pd.DataFrame) -> list[tuple[Any, str, list[Any]]]:
    frame = frame.reset_index(drop=all(name is None for name in frame.index.names))
    return [(name, str(column.dtype), column.tolist()) for name, column in frame.items()]
