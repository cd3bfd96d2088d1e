"""Where fits run: on this machine's cores, or on a Dask cluster."""

import os
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from homeworth.errors import HomeworthError
from homeworth.fingerprint import fingerprint
from homeworth.numerics.blocks import cores

T = TypeVar("T")
ADDRESS_VARIABLE = "DASK_SCHEDULER_ADDRESS"
# How long a scheduler may take to answer, and to have a worker.
PATIENCE_SECONDS = 10


@dataclass(frozen=True)
class Workers:
    executor: Executor
    slots: int
    is_local: bool = True

    def run(
        self, work: Callable[..., T], jobs: Iterable[tuple[Any, ...]], count: int
    ) -> Iterator[T]:
        """Results in order. `work` gets a job's arguments, then the threads that it may use."""
        threads = max(self.slots // max(count, 1), 1) if self.is_local else 1
        waiting: deque[Future[T]] = deque()
        # Set around the threads, since a filter that each of them set would outlast it.
        with threadpool_limits(threads, user_api="blas"), warnings.catch_warnings():
            # A lasso that ran out of iterations says so in its `stopped_by`.
            warnings.filterwarnings("ignore", "Objective did not converge")
            for job in jobs:
                waiting.append(self.executor.submit(work, *job, threads))
                # Jobs hold their rows, so only a few are made ahead.
                while len(waiting) > 2 * self.slots or (waiting and waiting[0].done()):
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()


@contextmanager
def open_workers() -> Iterator[Workers]:
    if address := os.environ.get(ADDRESS_VARIABLE):
        with _cluster(address) as workers:
            yield workers
        return
    pool = ThreadPoolExecutor(cores())
    try:
        yield Workers(pool, cores())
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _cluster(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise HomeworthError(
            f"{ADDRESS_VARIABLE} is set, which needs the extra homeworth[dask]."
        ) from None
    try:
        client = Client(address, timeout=PATIENCE_SECONDS)
    except (OSError, ValueError):
        raise HomeworthError(
            f"The Dask scheduler at {address} does not answer. "
            f"Start it, or unset {ADDRESS_VARIABLE}."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        except TimeoutError:
            raise HomeworthError(f"The Dask scheduler at {address} has no workers.") from None
        strangers = [
            name
            for name, found in client.run(fingerprint, on_error="return").items()
            if found != fingerprint()
        ]
        if strangers:
            raise HomeworthError(
                f"The Dask worker at {strangers[0]} does not have this version of homeworth."
            )
        try:
            # Unlike scattered data, a task sent with its arguments survives a worker's death.
            yield Workers(
                client.get_executor(pure=False), sum(client.nthreads().values()), is_local=False
            )
        except KilledWorker:
            raise HomeworthError(
                "A fit killed several Dask workers in turn. Give them more memory."
            ) from None
