"""Finding the value in force, and all that must not be learned from with it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from homeworth.checks.assessments import find_assessments
from homeworth.planning.plan import Plan
from homeworth.sales.folds import Sales
from homeworth.tables import vocabulary as words
from homeworth.tables.dates import as_days
from homeworth.tables.vocabulary import hints_at

# A column that equals the sale's price or date this often is the parcel's last sale.
MIN_ECHOES = 0.1


def set_values_aside(plan: Plan, train: Sales) -> None:
    """The value in force, its parts, and the parcels' last sales are never learned from."""
    homes, prices = train.homes, pd.Series(train.prices, train.homes.index)
    days = as_days(homes[train.schema.date.name]) if train.schema.date else np.zeros(len(homes))
    for name in _last_sales(train, days):
        plan.exclude(name, "it is of the parcel's last sale")

    values = find_assessments(plan.table, plan.roles, train)
    if (at_hand := list(filter(plan.is_at_hand, values))) and not plan.data.prior:
        prior = max(at_hand, key=lambda name: _rank_as_total(homes[name], prices))
        plan.decide(
            "data.prior", prior, f'"{prior}" is the value in force. No model learns from it.'
        )
        values = find_assessments(plan.table, plan.roles, train)
    lands = [name for name in values if hints_at(name, words.LOT) and plan.is_at_hand(name)]
    if lands and plan.data.prior:
        land = max(lands, key=lambda name: _rank_as_total(homes[name], prices))
        plan.decide("data.prior_land", land)
    for name in (name for name in values if name != plan.data.prior_land):
        plan.exclude(name, "it is a part of an assessment, or is made from one")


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


def _rank_as_total(values: pd.Series, prices: pd.Series) -> tuple[bool, bool, float]:
    """A total is larger than its parts, and a newer one as a rule larger than an older."""
    level = float((values[values > 0] / prices).median())
    is_named = hints_at(str(values.name), words.IN_FORCE)
    return (values > 0).mean() > 0.5, is_named and level > 0.05, level
