"""Run a command so that none of its descendants outlives it, or the process that started it.

A guard process stands between the two and holds a pipe from the starter. The pipe closes however
the starter ends, by SIGKILL too, and the guard then ends the command, its kernel and its workers.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

_GRACE_SECONDS = 3


@contextmanager
def guarded(command: Sequence[str], log: Path, env: Mapping[str, str]) -> Iterator[psutil.Popen]:
    """Start ``command``, writing to ``log``. Leaving the block ends all that it started."""
    with log.open("wb") as file:
        guard = psutil.Popen(
            [sys.executable, "-P", __file__, *command],
            stdin=subprocess.PIPE,
            stdout=file,
            stderr=subprocess.STDOUT,
            env={**os.environ, **env},
            start_new_session=True,  # or Ctrl-C would end the guard before it has done its work
        )
    try:
        yield guard
    finally:
        guard.stdin.close()
        guard.wait()


def _guard(command: Sequence[str]) -> int:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    pipe_open = threading.Thread(target=os.read, args=(0, 1), daemon=True)
    pipe_open.start()
    # A worker whose kernel has died is nobody's descendant any more, so they are remembered.
    family: set[psutil.Process] = set()
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    try:
        while child.poll() is None and pipe_open.is_alive():
            family.update(psutil.Process().children(recursive=True))
            with suppress(subprocess.TimeoutExpired):
                child.wait(0.5)
        return 0 if child.poll() == 0 else 1
    finally:
        _end(family.union(psutil.Process().children(recursive=True)))


def _end(family: set[psutil.Process]) -> None:
    # Asked first, joblib's tracker removes the workers' shared memory before it goes.
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for member in family:
            with suppress(psutil.Error):
                end(member)
        deadline = time.monotonic() + _GRACE_SECONDS
        while any(map(alive, family)) and time.monotonic() < deadline:
            time.sleep(0.05)


def alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


if __name__ == "__main__":
    sys.exit(_guard(sys.argv[1:]))
