"""The part of a cache key that follows the code: an edit outdates the results that it can reach."""

import ast
import dis
import hashlib
import inspect
import sys
import textwrap
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType
from typing import Any

import aelib

_ROOT = Path(__file__).parents[2]
#: These decide where a result is computed and kept, not what it is.
_PLUMBING = {"aelib", "aelib.errors", "aelib.storage", "aelib.jobs.sweep", "aelib.jobs.cache"}


def describe(code: Any) -> list[Any]:
    """What a function or class computes, as data. Comments, docstrings and layout do not count.

    That is its module, and every module of aelib that this imports, however indirectly. A function
    of a notebook or script has no module to itself, so its own lines count, and what they name.
    """
    file = getattr(sys.modules.get(code.__module__), "__file__", None)
    if code.__module__ == "__main__" or not file:
        return _loose(code, set())
    named = _loose(code, set()) if "<" in code.__qualname__ else []  # a lambda or a closure
    return [code.__qualname__, *named, *_reached_from(Path(file))]


def _loose(code: Any, seen: set[Any]) -> list[Any]:
    if code in seen:
        return []
    seen.add(code)
    if inspect.isclass(code):
        return [
            _loose(method, seen) for method in vars(code).values() if inspect.isfunction(method)
        ]
    try:
        found: list[Any] = [_digest(_unannotated(textwrap.dedent(inspect.getsource(code))))]
    except (OSError, SyntaxError):  # typed at a prompt, or a lambda within a longer line
        found = [[part.co_code.hex(), part.co_names, _constants(part)] for part in _parts(code)]
    steps = [step for part in _parts(code) for step in dis.get_instructions(part)]
    names = sorted({step.argval for step in steps if step.opname == "LOAD_GLOBAL"})
    values = [code.__globals__[name] for name in names if name in code.__globals__]
    values += [*(code.__defaults__ or ()), *inspect.getclosurevars(code).nonlocals.values()]
    for value in values:
        home = getattr(value, "__name__" if inspect.ismodule(value) else "__module__", None) or ""
        if not (inspect.ismodule(value) or callable(value)):
            found.append(value)
        elif home.startswith("aelib."):
            found.append([getattr(value, "__name__", ""), *_reached_from(*_files(home))])
        elif home == "__main__" and (inspect.isfunction(value) or inspect.isclass(value)):
            found.append(_loose(value, seen))
    return found


def _unannotated(source: str) -> ast.AST:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef):
            node.returns = None
    return tree


def _parts(function: Any) -> Iterator[CodeType]:
    pending = [function.__code__]
    while pending:
        yield (part := pending.pop())
        pending += [inner for inner in part.co_consts if isinstance(inner, CodeType)]


def _constants(part: CodeType) -> list[str]:
    return [repr(value) for value in part.co_consts if not isinstance(value, CodeType)]


def _reached_from(*files: Path) -> list[str]:
    digests, pending = {}, list(files)
    while pending:
        if (file := pending.pop()) not in digests:
            digests[file], imported = _read(file)
            pending += [found for name in imported for found in _files(name)]
    return sorted(digests.values())


@cache
def _read(file: Path) -> tuple[str, list[str]]:
    """A file's digest, and the names that it imports, inside its functions too."""
    tree, imported = ast.parse(file.read_bytes()), []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            imported += [f"{node.module}", *(f"{node.module}.{a.name}" for a in node.names)]
    return _digest(tree), imported


def _files(name: str) -> list[Path]:
    """The file of a module of aelib, or of a name that the package exports; else none."""
    package, _, rest = name.partition(".")
    name = aelib.HOMES.get(rest, name)
    if package != "aelib" or name in _PLUMBING:
        return []
    stem = _ROOT.joinpath(*name.split("."))
    return [file for file in (stem.with_suffix(".py"), stem / "__init__.py") if file.is_file()]


def _digest(tree: ast.AST) -> str:
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    return hashlib.sha256(ast.unparse(tree).encode()).hexdigest()
