"""Run many jobs through joblib, one thread each, and cache each result as it arrives."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that the thread limit reaches it)
from joblib import Parallel, cpu_count, delayed, parallel_config
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from aelib.jobs import cache, machine
from aelib.storage import cache_folder

#: How many results this process has "computed", and how many "reused" from before it started.
usage: Counter[str] = Counter()
_computed_here: set[str] = set()
_settings: dict[str, Any] = {"workers": 0, "scheduler": ""}


@dataclass(frozen=True)
class Pool:
    """Where jobs run: the workers' environment, and the errors that mean a worker was lost."""

    environment: Mapping[str, str]
    lost_worker: tuple[type[BaseException], ...] = ()


def use_workers(workers: int = 0, scheduler: str = "") -> None:
    """Send later sweeps to ``workers`` processes (0: one per core), or to a Dask ``scheduler``."""
    _settings.update(workers=workers, scheduler=scheduler)
    if workers == 1 and machine.can_pin_tensorflow():
        machine.pin_tensorflow()


def sweep(
    task: Callable[..., Any],
    jobs: Sequence[Mapping[str, Any]],
    *,
    version: int = 1,
    description: str = "",
    resumable: bool = False,
) -> list[Any]:
    """``[task(**job) for job in jobs]``, in parallel and cached.

    A task is a module-level function that touches no disk and returns a DataFrame or a dict of
    arrays. The key follows the job, the task's code and all of aelib that this imports. Raise
    ``version`` if the results change for another reason. Only this process uses the cache, so
    workers need no shared disk.

    A ``resumable`` task also gets ``backup``, a path at which to keep its unfinished work. On a
    cluster that is ``None``.
    """
    name = f"{task.__module__.rpartition('.')[2]}.{task.__name__.lstrip('_')}"
    folder, fingerprints = cache_folder() / name, cache.Fingerprints()
    with _pool() as pool:
        shared = fingerprints.key([task, version, pool.environment])
        keys = [fingerprints.key([shared, dict(job)]) for job in jobs]
        results = {key: cache.read(folder / f"{key}.npz") for key in keys}
        pending = {key: job for key, job in zip(keys, jobs, strict=True) if results[key] is None}
        backups = {key: folder / f"{key}-unfinished.npz" for key in pending if resumable}
        for key, backup in backups.items():
            pending[key] = {**pending[key], "backup": None if _settings["scheduler"] else backup}
        usage["reused"] += len(results.keys() - pending.keys() - _computed_here)
        with tqdm(total=len(pending), desc=description or name, disable=not pending) as progress:
            for key, entry in _finish(task, pending, pool):
                cache.write(folder / f"{key}.npz", entry)
                if resumable:
                    with suppress(OSError):
                        backups[key].unlink()
                # Decoded like any cached result, so that a cold and a warm run cannot differ.
                results[key] = cache.decode(key, entry)
                _computed_here.add(key)
                usage["computed"] += 1
                progress.update()
    return [results[key] for key in keys]


@contextmanager
def _pool() -> Iterator[Pool]:
    if _settings["scheduler"]:
        from aelib.jobs.cluster import connect

        with connect(_settings["scheduler"]) as (environment, lost_worker):
            yield Pool(environment, lost_worker)
        return
    workers = _settings["workers"] or cpu_count(only_physical_cores=True)
    if workers == 1 and not machine.can_pin_tensorflow():
        workers = 2  # weights depend on the thread count, so fit in a fresh process
    with parallel_config("loky", n_jobs=workers, inner_max_num_threads=1):
        yield Pool(machine.environment())


def _finish(
    task: Callable[..., Any], pending: dict[str, Mapping[str, Any]], pool: Pool, retries: int = 3
) -> Iterator[tuple[str, bytes]]:
    while pending:
        calls = [delayed(_run)(task, key, **job) for key, job in pending.items()]
        try:
            for key, entry in Parallel(return_as="generator_unordered", batch_size=1)(calls):
                del pending[key]
                yield key, entry
        except pool.lost_worker:
            if not retries:
                raise
            retries -= 1


def _run(task: Callable[..., Any], key: str, /, **job: Any) -> tuple[str, bytes]:
    machine.pin_tensorflow()
    with threadpool_limits(1):
        return key, cache.encode(key, task(**job))
