"""Turn a table of property sales into a price model, and price homes with it."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from homeworth.errors import HomeworthError

if TYPE_CHECKING:
    from homeworth.evaluation.ratio_study import ratio_study
    from homeworth.fitting import fit
    from homeworth.pricing.model import load
    from homeworth.regressor import HomeworthRegressor

__all__ = ["HomeworthError", "HomeworthRegressor", "fit", "load", "ratio_study"]
__version__ = "0.3.0"

# Imported on first use, so that `homeworth --help` and each stage load only what they need.
_MODULES = {
    "fit": "fitting",
    "HomeworthRegressor": "regressor",
    "load": "pricing.model",
    "ratio_study": "evaluation.ratio_study",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'homeworth' has no attribute {name!r}")
    return getattr(import_module(f"homeworth.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
