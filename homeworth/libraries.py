"""Importing libraries, which is most of what a short stage or command does."""

import atexit
import gc
import os
import sys
import threading
from importlib import import_module
from typing import Any

from homeworth.errors import HomeworthError

_is_own_process = False
# Fits run in threads, and one must not import scikit-learn while another is hiding it.
_lock = threading.Lock()


def import_quickly() -> None:
    """For a process of our own, before its imports. A notebook's Python is left as it is."""
    global _is_own_process
    _is_own_process = True
    # Imports make many objects that last, which the collector would go through again and again.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Idle OpenBLAS threads spin for a tenth of a second, on cores that our own threads need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")


def import_in_turn(name: str) -> Any:
    """For a library that a fit imports when it first needs it."""
    with _lock:
        return import_module(name)


def import_xgboost() -> Any:
    with _lock:
        return _import_xgboost()


def _import_xgboost() -> Any:
    # Where it can, XGBoost imports scikit-learn for wrappers that we do not use: half a second.
    hides_sklearn = _is_own_process and sys.modules.keys().isdisjoint(["sklearn", "xgboost"])
    if hides_sklearn:
        sys.modules["sklearn"] = None  # type: ignore[assignment]
    try:
        import xgboost
    except (ValueError, OSError) as error:
        # XGBoost raises its own ValueError when its library cannot be loaded.
        raise HomeworthError(
            "XGBoost needs OpenMP. On macOS run `brew install libomp`; on Windows install the "
            "Visual C++ Redistributable; on Linux install libgomp."
        ) from error
    finally:
        if hides_sklearn:
            del sys.modules["sklearn"]
    return xgboost
