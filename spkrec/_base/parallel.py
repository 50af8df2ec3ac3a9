"""Parallel mapping through joblib, on threads unless the user configures another backend."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

from spkrec._base.types import Matrices

_controller = cache(ThreadpoolController)
_blas_setting = threading.Lock()


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """Rules out oversubscription, and sums that depend on n_jobs.

    The setting is process-wide, so only the first caller changes it, and puts it back.
    """
    with ExitStack() as stack:
        if _blas_setting.acquire(blocking=False):
            stack.callback(_blas_setting.release)
            stack.enter_context(_controller().limit(limits=1, user_api="blas"))
        yield


def _run[T](function: Callable[..., T], task: object) -> T | Exception:
    try:
        with _one_blas_thread():  # again, for workers in other processes
            return function(task)
    except Exception as error:
        return error


def _in_pool[T](function: Callable[..., T], tasks: Sequence, n_jobs: int | None) -> Iterator[T]:
    """An error waits for the running tasks: one left in native code can abort Python's exit."""
    # The multiprocessing backend can neither yield results nor pickle these functions.
    can_yield = get_active_backend(prefer="threads")[0].supports_return_generator
    pool = Parallel(n_jobs, None if can_yield else "threading", "generator", prefer="threads")
    errors: list[Exception] = []
    for result in pool(delayed(_run)(function, x) for x in takewhile(lambda _: not errors, tasks)):
        if isinstance(result, Exception):
            errors.append(result)
        elif not errors:
            yield result
    if errors:
        raise errors[0]


@contextmanager
def progress(label: str, total: int, verbose: int) -> Iterator[Callable[[], object]]:
    """A function to call after each step, which moves a bar under `verbose`."""
    if not verbose:
        yield lambda: None
        return
    from tqdm.auto import tqdm

    with tqdm(desc=label, total=total) as bar:
        yield bar.update


def parallel_map[T](
    function: Callable[..., T],
    tasks: Sequence,
    n_jobs: int | None,
    verbose: int = 0,
    label: str = "",
) -> Iterator[T]:
    """Yield `function(task)` for each task, in order."""
    with _one_blas_thread(), progress(label, len(tasks), verbose) as advance:
        is_serial = len(tasks) == 1 or effective_n_jobs(n_jobs) == 1
        for result in map(function, tasks) if is_serial else _in_pool(function, tasks, n_jobs):
            advance()
            yield result


class Workers(NamedTuple):
    """An estimator's `n_jobs` and `verbose`, for the parts that it hands work to."""

    n_jobs: int | None = None
    verbose: int = 0

    def map[T](self, function: Callable[..., T], tasks: Sequence, label: str) -> list[T]:
        return list(parallel_map(function, tasks, self.n_jobs, self.verbose, label))


def batches[T](items: Iterable[T], sizes: Sequence[int], limit: int) -> list[list[T]]:
    """Split items, in order, into runs whose sizes add up to at most `limit`, if they can."""
    runs: list[list[T]] = []
    room = 0
    for item, size in zip(items, sizes, strict=True):
        if not runs or size > room:
            runs.append([])
            room = limit
        runs[-1].append(item)
        room -= size
    return runs


def frame_batches(items: Matrices, limit: int = 16_384) -> list[list[np.ndarray]]:
    """Runs of utterances that are each a worthwhile task."""
    return batches(items, list(map(len, items)), limit)


class Lock:
    """A lock that an estimator can hold: a pickle or a deep copy gets a new one."""

    def __init__(self) -> None:
        self._lock = threading.RLock()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *error: object) -> None:
        self._lock.release()

    def __reduce__(self) -> tuple:
        return Lock, ()
