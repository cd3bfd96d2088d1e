"""The one error that users can fix, and how commands show it."""

import difflib
import os
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class HomeworthError(ValueError):
    """Bad input or settings. The message names the cause."""


def did_you_mean(name: object, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or lists a few when none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if nearest := difflib.get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0.55):
        return f'Did you mean "{by_folded[nearest[0]]}"?'
    return f"The choices are {listed(by_folded.values(), most=12)}." if by_folded else ""


def listed(names: Iterable[str], most: int = 6) -> str:
    quoted = [f'"{name}"' for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


@contextmanager
def one_line_errors() -> Iterator[None]:
    """End a command with a message and no traceback, where the cause lies outside the program."""
    try:
        yield
    except HomeworthError as error:
        sys.exit("error: " + " ".join(str(error).splitlines()))
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"error: {place}{error.strerror or error}.")
    except MemoryError:
        sys.exit("error: out of memory. Use fewer folds, columns or models, or a larger machine.")
    except KeyboardInterrupt:
        _stop_at_once()


def quiet_interrupts() -> None:
    """For a process of our own, before its imports: Ctrl-C then ends it with no traceback."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda *_: _stop_at_once())


def _stop_at_once() -> None:
    print("Interrupted. Run the same command to carry on.", file=sys.stderr, flush=True)
    # A normal exit would wait for the fits that other threads are in the middle of.
    os._exit(130)
