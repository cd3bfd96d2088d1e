"""Importing XGBoost, which is slow, and can fail for a missing system library."""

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
