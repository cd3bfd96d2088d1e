"""Finding the value in force, and all that must not be learned from with it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from homeworth.planning.plan import Plan
from homeworth.sales.folds import Sales
from homeworth.sales.inference import number_column
from homeworth.tables import vocabulary as words
from homeworth.tables.dates import DAYS_PER_YEAR, as_days
from homeworth.tables.vocabulary import hints_at

# A column that equals the sale's price or date this often is the parcel's last sale.
MIN_ECHOES = 0.1
# How closely a value follows the price, in rank, with and without a name that says what it is.
NAMED_CORRELATION, UNNAMED_CORRELATION = 0.25, 0.7
# A part, or a tax, is this share of the price at least.
MIN_LEVEL = 0.002
# A column is made from the value in force if it follows it this closely, in rank.
MADE_FROM_CORRELATION = 0.9


def set_values_aside(plan: Plan, train: Sales) -> None:
    """The value in force, its parts, and the parcels' last sales are never learned from."""
    homes, prices = train.homes, pd.Series(train.prices, train.homes.index)
    days = as_days(homes[train.schema.date.name]) if train.schema.date else np.zeros(len(homes))
    for name in _last_sales(train, days):
        plan.exclude(name, "it is of the parcel's last sale")

    names = [each.name for each in train.schema.features if each.kind == "number"]
    numbers = homes[[name for name in names if name in plan.roles.features]]
    # Among the sales of one year, since a value is of one day.
    in_year = prices / prices.groupby(np.nan_to_num(days) // DAYS_PER_YEAR).transform("median")
    values = [name for name in numbers if _is_a_value(numbers[name], prices, in_year)]
    if (at_hand := list(filter(plan.is_at_hand, values))) and not plan.data.prior:
        prior = max(at_hand, key=lambda name: _rank_as_total(numbers[name], prices))
        told = f'"{prior}" is the value in force. It is compared with, and never learned from.'
        plan.decide("data.prior", prior, told)
    roles = plan.roles
    for prior in roles.prior:
        in_force = number_column(plan.table, prior, is_money=True).read(plan.table)[0][homes.index]
        values += _made_from(pd.Series(in_force, homes.index), numbers, roles.size)
    for name in (name for name in values if name not in (*roles.prior, *roles.trusted)):
        plan.exclude(name, "it is a part of an assessment, or is made from one")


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


def _last_sales(train: Sales, days: np.ndarray) -> Iterator[str]:
    for column in train.schema.features:
        cells = train.homes[column.name]
        if column.kind == "date":
            is_echo = as_days(cells) == days
        else:
            # A value that was copied from the price is still the value in force.
            is_value = hints_at(column.name, words.ASSESSED)
            is_echo = column.kind == "number" and not is_value and cells == train.prices
        if np.mean(is_echo) > MIN_ECHOES:
            yield column.name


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


def _rank_as_total(values: pd.Series, prices: pd.Series) -> tuple[bool, bool, float]:
    """A total is larger than its parts, and a newer one as a rule larger than an older."""
    level = float((values[values > 0] / prices).median())
    is_named = hints_at(str(values.name), words.IN_FORCE)
    return (values > 0).mean() > 0.5, is_named and level > 0.05, level
