"""Groups of sales by price, by area or by a column of the user's, and the ranges within them."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from homeworth.checks.account import Account
from homeworth.numerics.metrics import floored, interval_score
from homeworth.numerics.ratio_statistics import MIN_GROUP_SALES
from homeworth.params.sections import Report
from homeworth.pricing.confidence import GRADES
from homeworth.sales.assignment import map_blocks
from homeworth.sales.folds import Sales
from homeworth.sales.schema import Schema
from homeworth.sales.strata import cut_strata
from homeworth.tables.figures import figure_text
from homeworth.tables.text import find_column, read_categories
from homeworth.tables.vocabulary import AREA, BUILT, CODE, MEASURE, PRICE, SIZE, YEAR, hints_at

# Enough for every area of a large county.
MAX_GROUPS = 1_000
MAX_PERIODS = 12
# A number with so few values is a count; and with more than these, it is no code.
MAX_COUNTS, MAX_CODES = 20, 100
ESTIMATE_FIFTH = "fifth of the estimate"
MAP_AREAS = 8
SMALL_GROUPS, BLANK = "(smaller groups)", "(blank)"


def check_report_columns(settings: Report, train: Sales, account: Account) -> None:
    """The evaluation needs these only after all the training, which is late to learn of a slip."""
    names = [*train.homes, *account.unused_columns]
    for name in settings.groupings:
        find_column(name, names, "report.by", "the table")
    for number, each in enumerate(settings.labels):
        known = [*names, train.schema.target]
        find_column(each.column, known, f"report.labels[{number}].column", "the table")


@dataclass(frozen=True)
class Bands:
    """Equal shares of the sales, numbered from 1 for the cheapest, and each one's prices."""

    groups: pd.Categorical
    prices: dict[str, str]

    @classmethod
    def of(cls, amounts: np.ndarray, count: int) -> Self:
        count = int(np.clip(len(amounts) // MIN_GROUP_SALES, 1, count))
        ranks = np.argsort(np.argsort(amounts, kind="stable"))
        names = [str(number + 1) for number in range(count)]
        # To three digits, so that no edge is one sale's price.
        edges = [
            figure_text(float(f"{edge:.3g}"))
            for edge in np.quantile(amounts, np.arange(1, count) / count)
        ]
        between = [f"{lower} to {upper}" for lower, upper in pairwise(edges)]
        prices = [f"up to {edges[0]}", *between, f"over {edges[-1]}"] if edges else ["any amount"]
        groups = pd.Categorical.from_codes(ranks * count // len(amounts), names)
        return cls(groups, dict(zip(names, prices, strict=True)))


def named_groups(
    name: str, columns: pd.DataFrame, fewest: int = MIN_GROUP_SALES
) -> tuple[str, pd.Categorical]:
    """A column's groups, with the small ones pooled. An amount is cut into fifths."""
    name = find_column(name, columns.columns, "report.by", "the table")
    cells = columns[name]
    if pd.api.types.is_datetime64_dtype(cells):
        cells = periods(cells)
    elif pd.api.types.is_float_dtype(cells) and _is_an_amount(name, cells.dropna()):
        return name, fifths(cells.to_numpy())
    groups = read_categories(cells)
    groups = groups.set_categories(dict.fromkeys([*groups.categories, BLANK])).fillna(BLANK)
    counts = groups.value_counts()
    largest = counts[counts >= fewest].nlargest(MAX_GROUPS).index
    names = sorted(largest, key=lambda group: (len(group) * group.isdecimal(), group))
    pooled = groups.set_categories([*names, SMALL_GROUPS]).fillna(SMALL_GROUPS)
    return name, pooled.remove_unused_categories()


def fifths(numbers: np.ndarray) -> pd.Categorical:
    known = numbers[np.isfinite(numbers)]
    edges = np.quantile(known, [0.2, 0.4, 0.6, 0.8], method="nearest") if len(known) else known
    # Years keep their last digit.
    digits = 4 if len(known) and 1_700 < np.median(known) < 2_100 else 3
    return cut_strata(numbers, sorted({float(f"{edge:.{digits}g}") for edge in edges}))


def periods(dates: pd.Series) -> pd.Series:
    """Quarters, or years where those would be too many to read."""
    quarters = dates.dt.to_period("Q")
    return (dates.dt.to_period("Y") if quarters.nunique() > MAX_PERIODS else quarters).astype("str")


def _is_an_amount(name: str, numbers: pd.Series) -> bool:
    """Whole numbers are codes, as wards' are, unless they are many, years or measures."""
    count = numbers.nunique()
    if count <= MAX_COUNTS or (numbers % 1 > 0).any():
        return count > MAX_COUNTS
    if hints_at(name, AREA | CODE) and not hints_at(name, MEASURE):
        return False
    return count > MAX_CODES or hints_at(name, SIZE | YEAR | BUILT | PRICE)


def default_areas(schema: Schema, homes: pd.DataFrame) -> dict[str, pd.Categorical]:
    if schema.areas or not schema.coordinates:
        areas = homes[schema.areas[:1]].astype("category")
        return dict(named_groups(name, areas) for name in areas)
    blocks = map_blocks(schema.points(homes), MAP_AREAS)
    middles = homes[schema.coordinate_names][blocks >= 0].groupby(blocks[blocks >= 0]).mean()
    digits = 2 if schema.units == "degrees" else 0
    names = [
        f"{at + 1}: around {first:.{digits}f}, {second:.{digits}f}"
        for at, first, second in middles.itertuples()
    ]
    return {"part of the map": pd.Categorical.from_codes(blocks, names)}


def misses_table(
    sales: pd.DataFrame, groupings: dict[str, pd.Categorical], level: float
) -> pd.DataFrame:
    """The ranges' coverage and the estimates' misses: overall, by band and in each group."""
    bands = Bands.of(sales["estimate"].to_numpy(), 5)
    sets = [("all", "all", sales)]
    for by, groups in ({ESTIMATE_FIFTH: bands.groups} | groupings).items():
        sets += [
            (by, str(name), rows)
            for name, rows in sales.groupby(groups)
            if len(rows) >= MIN_GROUP_SALES
        ]
    return pd.DataFrame(
        {
            "by": by,
            "group": name,
            "sales": len(rows),
            "coverage": rows["price"].between(rows["low"], rows["high"]).mean(),
            "width": ((rows["high"] - rows["low"]) / rows["estimate"].abs()).median(),
            "interval_score": interval_score(rows["price"], rows["low"], rows["high"], level),
            "mdape": (rows["estimate"] / rows["price"] - 1).abs().median(),
            "bias": (rows["estimate"] / rows["price"] - 1).median(),
            "band": bands.prices.get(name, "") if by == ESTIMATE_FIFTH else "",
        }
        for by, name, rows in sets
    )


def misses_by_confidence(sales: pd.DataFrame) -> pd.DataFrame:
    """By the largest FSD that is accepted: the share of the homes valued, and how those did."""
    limits = sorted({*GRADES.values(), *sales["fsd"].quantile([0.25, 0.5, 0.75]).round(2)})
    misses = floored(sales["estimate"].to_numpy(), sales["price"].to_numpy()) / sales["price"]
    lines = [
        {
            "max_fsd": limit,
            "share": own.mean(),
            "mdape": (misses[own] - 1).abs().median(),
            "ppe10": ((misses[own] - 1).abs() <= 0.1).mean(),
            "stated": np.sqrt((sales["fsd"][own] ** 2).mean()),
            "found": np.log(misses[own]).std(),
        }
        for limit in limits
        if (own := sales["fsd"] <= limit).sum() >= MIN_GROUP_SALES
    ]
    return pd.DataFrame(lines).drop_duplicates("share") if lines else pd.DataFrame()
