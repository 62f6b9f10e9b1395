"""Run work here, in other processes or on a Dask cluster, all through joblib."""

from __future__ import annotations

import os
import pickle
import signal
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from rlproof.errors import InputError, InternalError
from rlproof.garbage import seldom_collected

T = TypeVar("T")
MOST_JOBS = 8  # By default. Each process proves the lemmas that it needs for itself.
CONNECTION_SECONDS = 10
_ONE_AT_A_TIME = threading.Lock()  # A Dask worker has threads, and a prover is not thread-safe.


def count(jobs: int | None, tasks: int, worthwhile: bool) -> int:
    """How many processes to use. None chooses, and -1 means one for every core."""
    if jobs is None and not worthwhile:
        return 1
    if jobs is None or jobs < 0:
        from joblib import effective_n_jobs

        jobs = effective_n_jobs(jobs) if jobs else min(effective_n_jobs(-1), MOST_JOBS)
    return max(1, min(jobs, tasks))


def finished(
    tasks: Sequence[Callable[[], T]], jobs: int, scheduler: str | None = None
) -> Iterator[tuple[int, T]]:
    """Each task's position and result, as the workers finish them."""
    from joblib import Parallel, delayed

    # As bytes, Dask leaves a task's data with the scheduler, where it outlives any worker.
    calls = (delayed(_work)(n, pickle.dumps(task)) for n, task in enumerate(tasks))
    with _backend(scheduler):
        options = {"n_jobs": -1} if scheduler else {"n_jobs": jobs, "initializer": _start}
        parallel = Parallel(return_as="generator_unordered", batch_size=1, **options)
        try:
            for position, answer in parallel(calls):
                value = pickle.loads(answer)
                if isinstance(value, _Raised):
                    raise value.error
                yield position, value
        except (BrokenExecutor, CancelledError) as error:
            raise InternalError(
                "a worker process was killed, perhaps for lack of memory, so there are no "
                "verdicts. Run it again, with fewer --jobs if need be"
            ) from error


class _Raised:
    def __init__(self, error: Exception) -> None:
        self.error = error


def _start() -> None:
    """Leave Ctrl-C and standard output to the main process."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)


def _work(position: int, task: bytes) -> tuple[int, bytes]:
    with _ONE_AT_A_TIME, seldom_collected():
        try:
            value: Any = pickle.loads(task)()
        except (InputError, InternalError) as error:
            value = _Raised(error)
        return position, pickle.dumps(value)


@contextmanager
def _backend(scheduler: str | None) -> Iterator[None]:
    from joblib import parallel_config

    with ExitStack() as stack:
        if scheduler is None:
            # joblib replaces a worker that has grown by 300 MB, between tasks. No work is lost.
            stack.enter_context(warnings.catch_warnings())
            warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
            stack.enter_context(parallel_config(backend="loky", inner_max_num_threads=1))
        else:
            client = stack.enter_context(_connected(scheduler))
            stack.enter_context(parallel_config(backend="dask", client=client))
        yield


def _connected(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask: pip install 'rlproof[dask]'") from error
    try:
        return Client(scheduler, timeout=CONNECTION_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error
