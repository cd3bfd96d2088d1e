"""A ratio study of any values against any prices."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from homeworth.errors import HomeworthError
from homeworth.evaluation.breakdown import Bands, named_groups
from homeworth.evaluation.fairness import gaps_at_one_price
from homeworth.evaluation.standard import ALL, PRICE_TENTH, VALUE_BAND, failing
from homeworth.numerics.metrics import floored
from homeworth.numerics.ratio_statistics import (
    MIN_GROUP_SALES,
    are_extreme,
    ratio_statistics,
    with_intervals,
    worth_of,
)
from homeworth.params.sections import Standard
from homeworth.sales.inference import number_column
from homeworth.tables.arrow import as_pandas, is_frame
from homeworth.tables.table import Table

FIGURES = ["value", "low", "high", "untrimmed"]
COLUMNS = [
    "by", "group", "sales", "statistic", "value", "low", "high", "trimmed", "untrimmed", "band",
    "fails",
]  # fmt: skip
# Within a band of prices, these would only show that the band was cut by price.
_MOOT_IN_A_BAND = ["prd", "prb", "mki", "gap_at_one_price"]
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
    # Of a log of issued estimates, the table that watches them.
    watched: pd.DataFrame | None = None


def ratio_study(
    values: Any, prices: Any, by: Any = None, standard: dict[str, Any] | None = None
) -> pd.DataFrame:
    """Study how fair some values are, by the prices at which those homes sold.

    Parameters
    ----------
    values, prices : array-like
        A value and a price for each sale. Pairs in which either is missing or not above zero are
        left out, with a warning that counts them.
    by : array-like, DataFrame or dict, optional
        Each sale's group, or several columns of groups.
    standard : dict, optional
        As `report.standard`, such as `{"level": 0.35, "cod": [5, 20]}`.

    Returns
    -------
    DataFrame
        A row for each statistic of the whole and of each group, as in `metrics/ratio_study.csv`.
    """
    if isinstance(standard, dict) and isinstance(standard.get("cod"), tuple):
        standard = standard | {"cod": list(standard["cod"])}
    limits = Standard.parse(standard, "standard")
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
    return study_by_group(amounts[kept], values[kept], groups, limits)


def study_by_group(
    prices: np.ndarray,
    values: np.ndarray,
    groupings: dict[str, pd.Categorical],
    standard: Standard,
    is_blind: bool = False,
    worth: np.ndarray | None = None,
) -> pd.DataFrame:
    """A line for each statistic of the whole, of each band of prices and of each group.

    Each group is trimmed on its own. `is_blind` says that the values never saw these sales, and
    `worth` puts several sets of values into the same bands.
    """
    if len(prices) < MIN_SALES:
        raise HomeworthError(f"A ratio study needs several sales with a value; got {len(prices)}.")
    values = floored(values, prices) / standard.level
    worth = worth_of(prices, values) if worth is None else worth
    bands = {PRICE_TENTH: Bands.of(prices, 10), VALUE_BAND: Bands.of(worth, 5)}
    is_kept = ~_are_extreme_everywhere(values / prices, groupings.values())
    whole = _figures(prices, values, is_kept)
    lines = [[ALL, ALL, "", is_kept.sum(), (~is_kept).sum(), *each] for each in whole.items()]
    for by, groups in ({by: each.groups for by, each in bands.items()} | groupings).items():
        members = pd.Series(groups.codes).groupby(groups.codes).indices
        members.pop(-1, None)
        kept = np.zeros(len(prices), dtype=bool)
        for rows in members.values():
            kept[rows] = ~are_extreme(values[rows] / prices[rows])
        if not members:
            continue
        gaps = gaps_at_one_price(prices[kept], values[kept], groups.codes[kept])
        for code, rows in members.items():
            found, name = _figures(prices[rows], values[rows], kept[rows]), groups.categories[code]
            found["relative_level"] = found["median_ratio"] / whole["median_ratio"][0]
            found["gap_at_one_price"] = np.append(gaps[code], np.nan)
            band = bands[by].prices[name] if by in bands and by not in groupings else ""
            shown = 1 if len(rows) >= MIN_GROUP_SALES else np.nan
            lines += [
                [by, str(name), band, kept[rows].sum(), (~kept[rows]).sum(), statistic, shown * own]
                for statistic, own in found.items()
                if not (band and statistic in _MOOT_IN_A_BAND)
            ]
    study = pd.DataFrame(
        [[*line[:-1], *line[-1]] for line in lines],
        columns=["by", "group", "band", "sales", "trimmed", "statistic", *FIGURES],
    )
    study[FIGURES] = study[FIGURES].where(np.isfinite).round(12)
    study.loc[study["statistic"] == "median_ratio", FIGURES] *= standard.level
    return study.assign(fails=failing(study, standard, is_blind))[COLUMNS]


def _figures(prices: np.ndarray, values: np.ndarray, kept: np.ndarray) -> dict[str, np.ndarray]:
    """Each statistic's FIGURES."""
    if kept.sum() < MIN_SALES:
        return dict.fromkeys(ratio_statistics(*np.ones((2, MIN_SALES))), np.full(4, np.nan))
    untrimmed, found = ratio_statistics(prices, values), with_intervals(prices[kept], values[kept])
    return {name: np.append(each, untrimmed[name]) for name, each in found.items()}


def _are_extreme_everywhere(ratios: np.ndarray, groupings: Iterable[pd.Categorical]) -> np.ndarray:
    """A ratio stays in the whole if it is ordinary for one of its groups, however bad that is."""
    is_extreme = are_extreme(ratios)
    for groups in groupings:
        grouped = pd.Series(ratios).groupby(groups.codes)
        is_group = (grouped.transform("size") >= MIN_GROUP_SALES / 2).to_numpy()
        is_extreme &= are_extreme(ratios / grouped.transform("median").to_numpy()) | ~is_group
    return is_extreme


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
