"""Importing XGBoost, which can fail for a missing system library and is slow for a needless one."""

import sys
from typing import Any

from homeworth.errors import HomeworthError


def import_xgboost() -> Any:
    try:
        import xgboost
    except (ValueError, OSError) as error:
        # XGBoost raises its own ValueError when its library cannot be loaded.
        raise HomeworthError(
            "XGBoost needs OpenMP. On macOS run `brew install libomp`; on Windows install the "
            "Visual C++ Redistributable; on Linux install libgomp."
        ) from error
    return xgboost


def preload_xgboost() -> None:
    """Nine tenths of XGBoost's import time is scikit-learn, for wrappers that we do not use.

    Only for a process of our own, as it starts: those wrappers then stay unusable in it.
    """
    if "sklearn" not in sys.modules:
        sys.modules["sklearn"] = None  # type: ignore[assignment]
        try:
            import_xgboost()
        finally:
            del sys.modules["sklearn"]
