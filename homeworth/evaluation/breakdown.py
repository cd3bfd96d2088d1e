"""Groups of sales by price, by area or by a column of the user's, and the ranges within them."""

import numpy as np
import pandas as pd

from homeworth.checks.account import Account
from homeworth.numerics.metrics import interval_score
from homeworth.numerics.ratio_statistics import MIN_GROUP_SALES
from homeworth.params.sections import Report
from homeworth.sales.assignment import map_blocks
from homeworth.sales.folds import Sales
from homeworth.sales.schema import Schema
from homeworth.sales.strata import cut_strata
from homeworth.tables.text import find_column, read_categories

# As many rows as a table on a page can hold.
MAX_GROUPS = 40
MAP_AREAS = 8
SMALL_GROUPS = "(smaller groups and blanks)"


def check_report_columns(settings: Report, train: Sales, account: Account) -> None:
    """The evaluation needs these only after all the training, which is late to learn of a slip."""
    names = [*train.homes, *account.unused_columns]
    for name in settings.groupings:
        find_column(name, names, "report.by", "the table")
    for number, each in enumerate(settings.labels):
        known = [*names, train.schema.target]
        find_column(each.column, known, f"report.labels[{number}].column", "the table")


def ranked_groups(values: np.ndarray, count: int) -> pd.Categorical:
    """Equal shares of the rows, numbered from 1 for the lowest."""
    ranks = np.argsort(np.argsort(values, kind="stable"))
    return pd.Categorical.from_codes(
        ranks * count // len(values), [str(number + 1) for number in range(count)]
    )


def named_groups(name: str, columns: pd.DataFrame) -> tuple[str, pd.Categorical]:
    """A column's largest groups, and the rest as one. One of many numbers is cut into fifths."""
    name = find_column(name, columns.columns, "report.by", "the table")
    cells = columns[name]
    if pd.api.types.is_datetime64_dtype(cells):
        cells = cells.dt.to_period("Q").astype("str")
    elif pd.api.types.is_float_dtype(cells) and cells.nunique() > MAX_GROUPS:
        return name, cut_strata(cells.to_numpy(), 5)
    groups = read_categories(cells)
    counts = groups.value_counts()
    largest = counts[counts >= MIN_GROUP_SALES].nlargest(MAX_GROUPS).index
    names = sorted(largest, key=lambda group: (len(group) * group.isdecimal(), group))
    pooled = groups.set_categories([*names, SMALL_GROUPS]).fillna(SMALL_GROUPS)
    return name, pooled.remove_unused_categories()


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


def coverage_table(
    sales: pd.DataFrame, groupings: dict[str, pd.Categorical], level: float
) -> pd.DataFrame:
    sets = [("all", "all", sales)]
    for by, groups in groupings.items():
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
        }
        for by, name, rows in sets
    )
