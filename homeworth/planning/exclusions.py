"""Which columns must not be learned from."""

import numpy as np
import pandas as pd

from homeworth.checks.leaks import Finding, scan_for_leaks
from homeworth.checks.suspects import Suspects
from homeworth.errors import HomeworthError
from homeworth.params.sections import Features
from homeworth.planning.plan import Plan
from homeworth.sales.folds import Sales
from homeworth.tables import vocabulary
from homeworth.tables.vocabulary import hints_at


def exclude_columns(plan: Plan, train: Sales) -> None:
    schema, already_told = train.schema, len(plan.told)
    for name in _echoes_of_the_date(train):
        plan.exclude(name, "it follows the date of sale")
    for column in schema.features:
        if not plan.is_at_hand(column.name):
            plan.exclude(column.name, "the homes to price do not have it")
    suspects = Suspects.of(plan.table, train, struck=plan.params.section(Features).strike)
    roles = plan.roles
    scan = scan_for_leaks(
        suspects.without([*roles.excluded, *roles.prior, *roles.prior_land]), roles.trusted
    )
    exclude_leaks(plan, scan.leaks)
    # With the area missing or misread, no formula can show such a leak.
    for name in [each.name for each in schema.features if each.kind == "number"]:
        if _is_named_as_unit_price(name) and name not in plan.roles.trusted:
            plan.exclude(name, "its name is that of a price per unit, which is made from the price")
    roles = plan.roles
    if not (
        set(roles.features) & set(train.homes) or roles.coordinates or roles.address or roles.text
    ):
        raise HomeworthError(
            f"No column is left to learn from. {' '.join(plan.told[already_told:])}"
        )
    plan.told += [
        f'Kept "{each.column}", which is strong ({each}). It must be known before the sale.'
        for each in scan.strong
        if each.is_price
    ]


def exclude_leaks(plan: Plan, leaks: list[Finding]) -> None:
    for leak in leaks:
        plan.exclude(leak.column, f"a leak: {leak}")


def _is_named_as_unit_price(name: str) -> bool:
    is_rate = hints_at(name, vocabulary.RATE) or "/" in name
    is_other = hints_at(name, vocabulary.ASKING | vocabulary.EARLIER | vocabulary.NOT_THIS_SALE)
    is_price = hints_at(name, vocabulary.PRICE) or "$" in name
    return is_rate and is_price and hints_at(name, vocabulary.SIZE) and not is_other


def _echoes_of_the_date(train: Sales) -> list[str]:
    """Such a column would carry a trend of its own past the last sale, and ignore `--as-of`."""
    if not train.schema.date:
        return []
    dates = train.homes[train.schema.date.name].dt
    months = 100 * dates.year + dates.month
    parts = [dates.year, dates.month, dates.day, dates.quarter, months]
    parts = [part for part in parts if part.nunique() > 1]

    def is_echo(cells: pd.Series, kind: str) -> bool:
        if kind != "date":
            return kind == "number" and any((cells == part).mean() > 0.95 for part in parts)
        its_months = 100 * cells.dt.year + cells.dt.month
        with np.errstate(all="ignore"):
            return bool(cells.notna().mean() > 0.5 and its_months.corr(months) > 0.95)

    features = train.schema.features
    return [each.name for each in features if is_echo(train.homes[each.name], each.kind)]
