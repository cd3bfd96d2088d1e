"""What commands tell the user while they run."""

import io
import logging
import os
import sys
from collections.abc import Iterable, Iterator
from time import monotonic
from typing import TypeVar

T = TypeVar("T")
# A log gets a line of progress no more often than this.
QUIET_SECONDS = 10

log = logging.getLogger("homeworth")


def set_up_process() -> None:
    """Prepare a command or a stage. The library itself stays silent unless logging is set up."""
    # Spinning threads make XGBoost several times slower beside any other busy process.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    # Arrow's own allocator keeps what it frees, which NumPy then cannot reuse.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    log.handlers = [logging.StreamHandler(sys.stdout)]
    log.setLevel(logging.INFO)
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)


def progress(items: Iterable[T], total: int, title: str) -> Iterator[T]:
    """A bar on a terminal; elsewhere a plain line for each fifth of a long job."""
    if log.isEnabledFor(logging.INFO) and sys.stderr.isatty():
        from tqdm import tqdm

        yield from tqdm(items, total=total, desc=title, leave=False, delay=1)
        return
    last_time, last_fifth = monotonic(), 0
    for done, item in enumerate(items, start=1):
        yield item
        fifth = 5 * done // total
        if fifth > last_fifth and monotonic() - last_time > QUIET_SECONDS:
            log.info(f"{title}: {done:,} of {total:,}")
            last_time, last_fifth = monotonic(), fifth
