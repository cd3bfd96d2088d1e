"""Where fits run: on this machine's cores, or on a Dask cluster."""

import os
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from operator import methodcaller
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from homeworth.numerics.blocks import cores
from homeworth.training.cluster import ADDRESS_VARIABLE, Cluster

T = TypeVar("T")


@dataclass(frozen=True)
class Workers:
    executor: Executor
    slots: int
    result_of: Callable[[Future[Any]], Any] = methodcaller("result")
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
                    yield self.result_of(waiting.popleft())
            while waiting:
                yield self.result_of(waiting.popleft())


@contextmanager
def open_workers() -> Iterator[Workers]:
    if address := os.environ.get(ADDRESS_VARIABLE):
        with Cluster.open(address) as cluster:
            yield Workers(cluster.executor, cluster.slots, cluster.result_of, is_local=False)
        return
    pool = ThreadPoolExecutor(cores())
    try:
        yield Workers(pool, cores())
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
