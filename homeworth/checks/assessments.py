"""Finding the assessments among a roll's columns, from which a reassessment must not learn."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from homeworth.sales.folds import Sales
from homeworth.sales.inference import number_column
from homeworth.sales.roles import Roles
from homeworth.tables import vocabulary as words
from homeworth.tables.dates import DAYS_PER_YEAR, as_days
from homeworth.tables.table import Table
from homeworth.tables.vocabulary import hints_at

# How closely a value follows the price, in rank, with and without a name that says what it is.
NAMED_CORRELATION, UNNAMED_CORRELATION = 0.25, 0.7
# A part, or a tax, is this share of the price at least.
MIN_LEVEL = 0.002
# A column is made from the value in force if it follows it this closely, in rank.
MADE_FROM_CORRELATION = 0.9


def find_assessments(table: Table, roles: Roles, train: Sales) -> list[str]:
    """The features that are values or their parts, or are made from the value in force."""
    homes, prices = train.homes, pd.Series(train.prices, train.homes.index)
    days = as_days(homes[train.schema.date.name]) if train.schema.date else np.zeros(len(homes))
    names = [each.name for each in train.schema.features if each.kind == "number"]
    numbers = homes[[name for name in names if name in roles.features]]
    # Among the sales of one year, since a value is of one day.
    in_year = prices / prices.groupby(np.nan_to_num(days) // DAYS_PER_YEAR).transform("median")
    values = [name for name in numbers if _is_a_value(numbers[name], prices, in_year)]
    for prior in roles.prior:
        in_force = number_column(table, prior, is_money=True).read(table)[0][homes.index]
        values += _made_from(pd.Series(in_force, homes.index), numbers, roles.size)
    return [name for name in dict.fromkeys(values) if name not in roles.trusted]


def _made_from(prior: pd.Series, numbers: pd.DataFrame, size: list[str]) -> Iterator[str]:
    """A tax on the value in force, or that value per unit of floor area, under any name."""
    area = numbers[size[0]] if size and size[0] in numbers else pd.Series(1.0, prior.index)

    def distance(values: pd.Series) -> float:
        known = (values > 0) & (prior > 0)
        return (
            1 - values[known].corr(prior[known], "spearman") if values[known].nunique() > 9 else 1
        )

    for name, values in numbers.items():
        is_size = hints_at(name, words.AREA_UNIT) and not hints_at(name, words.NOT_THE_WHOLE)
        if is_size or name in size or values.nunique() < 30:
            continue
        limit = 1 - MADE_FROM_CORRELATION
        # The floor area follows the value by itself, so the product must do far better.
        if distance(values) < limit or distance(values * area) < min(limit, distance(area) / 5):
            yield name


def _is_a_value(values: pd.Series, prices: pd.Series, in_year: pd.Series) -> bool:
    known, name = values[values > 0], str(values.name)
    if known.nunique() < 10 or hints_at(name, words.AREA_UNIT) and not hints_at(name, words.VALUE):
        return False
    level, correlation = (known / prices).median(), known.corr(in_year, "spearman")
    if hints_at(name, words.ASSESSED):
        return bool(level > MIN_LEVEL and correlation > NAMED_CORRELATION)
    # A part is often named for what it is the value of: Land, Bldg.
    is_round = (known % 10 == 0).mean() > 0.9
    needed = NAMED_CORRELATION if is_round else UNNAMED_CORRELATION
    return bool(0.05 < level < 5 and correlation > needed)
