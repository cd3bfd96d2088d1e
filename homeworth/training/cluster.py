"""A Dask cluster whose workers may come and go while a stage runs."""

import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor, Future, wait
from contextlib import contextmanager
from time import monotonic
from typing import Any, Self

from homeworth.errors import HomeworthError
from homeworth.fingerprint import fingerprint

ADDRESS_VARIABLE = "DASK_SCHEDULER_ADDRESS"
# How long a scheduler may take to answer and to have a worker; and to get one back if all die.
PATIENCE_SECONDS, LOST_SECONDS = 10, 30


class Cluster:
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address, self._checked = client, address, set[str]()
        # Unlike scattered data, a task sent with its arguments survives a worker's death.
        self.executor: Executor = client.get_executor(pure=False)
        self.slots = self._checked_threads()

    @classmethod
    @contextmanager
    def open(cls, address: str) -> Iterator[Self]:
        try:
            from distributed import Client, KilledWorker
        except ImportError:
            raise HomeworthError(
                f"{ADDRESS_VARIABLE} is set, which needs the extra homeworth[dask]."
            ) from None
        # It logs a traceback when its scheduler goes, which the errors here say in one line.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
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
            try:
                yield cls(client, address)
            except KilledWorker:
                raise HomeworthError(
                    "A fit killed several Dask workers in turn. Give them more memory."
                ) from None

    def result_of(self, future: Future[Any]) -> Any:
        """No result is taken until every worker that could have made it has been checked."""
        last_seen = monotonic()
        try:
            while True:
                is_done = bool(wait([future], timeout=0.5).done)
                if self._checked_threads():
                    last_seen = monotonic()
                if is_done:
                    return future.result()
                if monotonic() - last_seen > LOST_SECONDS:
                    raise HomeworthError(
                        f"Every Dask worker has died, and none has joined in {LOST_SECONDS} "
                        "seconds. Start some, and run `dvc repro` again."
                    )
        except (OSError, CancelledError):
            raise HomeworthError(f"The Dask scheduler at {self._address} has gone away.") from None

    def _checked_threads(self) -> int:
        threads = self._client.nthreads()
        if new := sorted(threads.keys() - self._checked):
            for name, found in self._client.run(
                fingerprint, workers=new, on_error="return"
            ).items():
                # A worker that has just died gives no answer, and no result either.
                if found != fingerprint() and not isinstance(found, OSError):
                    raise HomeworthError(
                        f"The Dask worker at {name} does not have this version of homeworth."
                    )
            self._checked.update(new)
        return sum(threads.values())
