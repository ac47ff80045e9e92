"""How the readers phrase their notes and errors."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from aelib.errors import InputError


def quoted(text: object) -> str:
    """Text from a file, in quotes, on one line and cut to a readable length."""
    text = str(text)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(items: Iterable[object], most: int = 5) -> str:
    """``a, b and c``, or ``a, b and 7 more``."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(number: int, noun: str) -> str:
    """``1 row``, ``2,000 rows``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def reading(path: Path | str, otherwise: str = "it is cut off or damaged.") -> Iterator[None]:
    """Turn whatever goes wrong with a file into one sentence that names the file.

    ``otherwise`` ends the sentence where a library fails without a cause that a user can act on.
    """
    try:
        yield
    except Exception as error:  # on a damaged file, SciPy, Pillow and Keras raise any kind
        if str(error).startswith("Cannot read "):  # an inner file, already named
            raise
        if isinstance(error, InputError):
            cause = str(error)
        elif isinstance(error, MemoryError):
            cause = "it does not fit in this computer's memory."
        elif isinstance(error, FileNotFoundError):
            cause = f"there is no file or folder at {str(error.filename)!r}."
        elif isinstance(error, OSError) and error.strerror:
            cause = f"{error.strerror.lower()}."
        else:
            cause = otherwise
        name = path if isinstance(path, str) else path.name or path
        raise InputError(f"Cannot read {quoted(name)}: {cause}") from error
