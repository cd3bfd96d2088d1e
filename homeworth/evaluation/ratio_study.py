"""A ratio study of any values against any prices."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from homeworth.errors import HomeworthError
from homeworth.evaluation.breakdown import named_groups, ranked_groups
from homeworth.numerics.ratio_statistics import study_by_group
from homeworth.params.sections import Seed
from homeworth.sales.inference import number_column
from homeworth.tables.arrow import as_pandas, is_frame
from homeworth.tables.table import Table

PRICE_TENTH = "price tenth"
# One sale has no spread.
MIN_SALES = 2


@dataclass(frozen=True)
class Audit:
    """Sales with their values, and sentences on how they were chosen."""

    # The values' name.
    value: str
    values: np.ndarray
    prices: np.ndarray
    groupings: dict[str, pd.Categorical]
    lines: list[str]


def ratio_study(values: Any, prices: Any, by: Any = None) -> pd.DataFrame:
    """The rows of `metrics/ratio_study.csv`, for a value and a price of each sale.

    `by` gives each sale's group: one column, or a DataFrame or dict of several. Pairs in which
    either figure is missing or not above zero are left out, with a warning that counts them.
    """
    by = as_pandas(by) if is_frame(by) else by
    if isinstance(by, pd.DataFrame | Mapping):
        groupings = {str(name): cells for name, cells in by.items()}
    else:
        groupings = {} if by is None else {str(getattr(by, "name", None) or "group"): by}
    prices = _column(prices, "prices")
    table = Table.of(
        pd.DataFrame({"values": _column(values, "values", prices), "prices": prices.array})
    )
    values, amounts = (number_column(table, name, True).read(table)[0] for name in table.names)
    kept = (values > 0) & (amounts > 0)
    if not kept.all():
        warnings.warn(
            f"{(~kept).sum():,} of {len(kept):,} sales lack a value or a price above zero, and "
            "were left out.",
            stacklevel=2,
        )
    columns = {name: _column(each, "by", prices)[kept] for name, each in groupings.items()}
    groups = dict(named_groups(name, pd.DataFrame(columns)) for name in columns)
    return with_price_tenths(amounts[kept], values[kept], groups, Seed().seed)


def with_price_tenths(
    prices: np.ndarray, values: np.ndarray, groupings: dict[str, pd.Categorical], seed: int
) -> pd.DataFrame:
    if len(prices) < MIN_SALES:
        raise HomeworthError(f"A ratio study needs several sales with a value; got {len(prices)}.")
    tenths = {PRICE_TENTH: ranked_groups(prices, 10)}
    study = study_by_group(prices, values, tenths | groupings, seed)
    # Within a band of prices, these would only show that the band was cut by price.
    is_moot = (study["by"] == PRICE_TENTH) & study["statistic"].isin(["prd", "prb", "mki"])
    return study[~is_moot].reset_index(drop=True)


def _column(cells: Any, name: str, beside: pd.Series | None = None) -> pd.Series:
    """In the order of `beside`: by label where both have the same labels, else by position."""
    if np.ndim(cells) != 1:
        raise HomeworthError(
            f"{name} must have an entry for each sale; got {type(cells).__name__}."
        )
    column = pd.Series(cells)
    if beside is None:
        return column
    if len(column) != len(beside):
        raise HomeworthError(f"There are {len(beside):,} prices, but {name} has {len(column):,}.")
    has_labels = isinstance(cells, pd.Series) and column.index.is_unique and beside.index.is_unique
    if has_labels and column.index.isin(beside.index).all():
        column = column.loc[beside.index]
    return column.reset_index(drop=True)
