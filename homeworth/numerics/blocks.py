"""Working on a few thousand rows at a time, so that memory does not grow with the table."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

# Large enough to hide NumPy's overhead, and small enough to stay in the processor's cache.
BLOCK_ROWS = 4096


@cache
def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def blocks(count: int, size: int = BLOCK_ROWS) -> list[slice]:
    return [slice(start, start + size) for start in range(0, max(count, 1), size)]


def in_blocks(
    work: Callable[[slice], np.ndarray], count: int, size: int = BLOCK_ROWS, threads: int = 1
) -> np.ndarray:
    slices = blocks(count, size)
    if threads == 1 or len(slices) == 1:
        return np.concatenate([work(rows) for rows in slices])
    with ThreadPoolExecutor(threads) as pool:
        return np.concatenate(list(pool.map(work, slices)))


def spread_sample(count: int, most: int) -> slice:
    """Every n-th row: a sample that needs no seed and copies nothing."""
    return slice(None, None, max(-(-count // most), 1))
