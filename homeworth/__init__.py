"""Turn a table of property sales into a price model, and price homes with it."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from homeworth.errors import HomeworthError

if TYPE_CHECKING:
    from homeworth.evaluation.ratios import ratio_study
    from homeworth.fitting import fit
    from homeworth.regressor import HomeworthRegressor
    from homeworth.valuation.model import load

__all__ = ["HomeworthError", "HomeworthRegressor", "fit", "load", "ratio_study"]
__version__ = "0.3.0"

# Imported on first use, so that `homeworth --help` and each stage load only what they need.
_MODULES = {
    "fit": "fitting",
    "HomeworthRegressor": "regressor",
    "load": "valuation.model",
    "ratio_study": "evaluation.ratios",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'homeworth' has no attribute {name!r}")
    return getattr(import_module(f"homeworth.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
