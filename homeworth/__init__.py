"""Turn a table of property sales into a price model, and price homes with it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from homeworth.errors import HomeworthError

if TYPE_CHECKING:
    from os import PathLike

    from homeworth.valuation.model import Model

__all__ = ["HomeworthError", "load"]
__version__ = "0.1.0"


def load(path: str | PathLike[str]) -> Model:
    """Open a model file. Nothing in the file is run."""
    from homeworth.valuation.model import Model

    return Model.open(path)
