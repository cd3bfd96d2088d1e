"""Importing libraries, which is most of what a short stage or command does."""

import atexit
import gc
import os
import sys
import threading
from importlib import import_module
from typing import Any

from homeworth.errors import HomeworthError

# Fits run in threads, and two large imports at once can each get half of the other's modules.
_lock, _importing = threading.Lock(), threading.local()


def import_quickly() -> None:
    """For a process of our own, before its imports. A notebook's Python is left as it is."""
    sys.meta_path.insert(0, _NotForXgboost)
    # Imports make many objects that last, which the collector would go through again and again.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Idle OpenBLAS threads spin for a tenth of a second, on cores that our own threads need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")


def import_in_turn(name: str) -> Any:
    """For a library that a fit imports when it first needs it."""
    with _lock:
        _importing.name = name
        try:
            return import_module(name)
        finally:
            _importing.name = None


def import_xgboost() -> Any:
    try:
        return import_in_turn("xgboost")
    except (ValueError, OSError) as error:
        # XGBoost raises its own ValueError when its library cannot be loaded.
        raise HomeworthError(
            "XGBoost needs OpenMP. On macOS run `brew install libomp`; on Windows install the "
            "Visual C++ Redistributable; on Linux install libgomp."
        ) from error


class _NotForXgboost:
    """Where it can, XGBoost imports scikit-learn for wrappers that we do not use: half a second.

    Only the thread that is importing XGBoost is refused, and nothing is put in `sys.modules`.
    """

    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == "sklearn" and getattr(_importing, "name", None) == "xgboost":
            raise ModuleNotFoundError(name=name)
