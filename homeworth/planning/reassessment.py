"""What `init` decides only when it is given parcels."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from homeworth.errors import HomeworthError
from homeworth.ingestion.eligibility import Eligible
from homeworth.ingestion.parcels import MIN_MATCHED, best_match
from homeworth.planning.buildings import find_floor_area, find_lot_area, find_year_built
from homeworth.planning.keys import has_the_form_of_an_id
from homeworth.planning.plan import Plan
from homeworth.planning.profile import Profile, profile_columns
from homeworth.reading import vocabulary as words
from homeworth.reading.dates import DAYS_PER_YEAR, as_days, day_text
from homeworth.reading.inference import counts_rows
from homeworth.reading.schema import id_texts
from homeworth.reading.table import Table
from homeworth.reading.text import match_name, name_key
from homeworth.sampling.folds import Sales
from homeworth.sampling.ids import IdKeys

# The roll is judged on the last year's sales, but on no fewer than this, and on a fifth at most.
MIN_TEST_SALES, MAX_TEST_SHARE = 300, 0.2
# A column that equals the sale's price or date this often is the parcel's last sale.
MIN_ECHOES = 0.1
# Two columns are one if this share of their cells agree.
MIN_AGREEMENT = 0.95
# How closely a value follows the price, in rank, with and without a name that says what it is.
NAMED_CORRELATION, UNNAMED_CORRELATION = 0.25, 0.7
# A part, or a tax, is this share of the price at least.
MIN_LEVEL = 0.002


def join_the_files(plan: Plan) -> None:
    if plan.is_open("data.id"):
        key = find_parcel_id(plan.sources.sales, plan.sources.parcels[0])
        plan.decide("data.id", [key], f'The files are joined by "{key}".')
    plan.join()
    assert plan.joined.parcels
    roll, data = plan.joined.parcels.table, plan.data
    columns = [
        column
        for name, column in profile_columns(roll, np.ones(len(roll), dtype=bool)).items()
        if not match_name(name, [data.target, *data.id, *filter(None, [data.prior])])
    ]
    found = {"size": find_floor_area(columns), "built": find_year_built(columns)}
    for key, meaning in {"size": "the floor area", "built": "the year built"}.items():
        told = f'"{found[key]}" is taken for {meaning}.'
        lacking = f"No column seems to be {meaning}. If one is, name it under data.{key}."
        plan.decide(f"data.{key}", found[key], told if found[key] else lacking)
    # Now a parcel with several buildings can be described by its largest.
    plan.join()


def find_parcel_id(sales: Table, parcels: Table) -> str:
    """The sales' column whose cells are the ids of the parcels."""
    found = {}
    for column in _id_columns(sales):
        share = best_match(parcels, IdKeys.of(id_texts(sales, column.name)))[1]
        is_named = column.is_named(words.PARCEL)
        is_shared = bool(match_name(column.name, parcels.names))
        # Line numbers match one another too, and say nothing.
        is_counter = counts_rows(column.numbers) and (np.diff(column.numbers) > 0).all()
        if share >= MIN_MATCHED and (is_named or not is_counter) or (is_named and is_shared):
            is_id = column.hints(words.ID)
            found[column.name] = share >= MIN_MATCHED, is_named, is_id, is_shared, share
    if not found:
        raise HomeworthError(
            f"No column of {sales.title} seems to hold the parcel ids of {parcels.title}. "
            "Name it with --id."
        )
    return max(found, key=found.__getitem__)


def _id_columns(table: Table) -> list[Profile]:
    return [
        each
        for each in profile_columns(table, np.ones(len(table), dtype=bool)).values()
        if each.distinct > 0.1
        and each.column.kind != "date"
        and (each.is_named(words.PARCEL) or each.hints(words.ID) or has_the_form_of_an_id(each))
        and not each.is_named(words.AREA_UNIT)
    ]


def sort_out_ids(plan: Plan, others: list[str]) -> None:
    """A deed's number stays an id. One that the parcels have too would be taken for theirs."""
    deeds = [name for name in others if not plan.is_at_hand(name) and plan.is_open("data.id")]
    plan.decide("data.id", [*plan.joined.key, *deeds])
    for name in (name for name in others if name not in deeds):
        plan.exclude(name, "it is another id")


def exclude_doubles(plan: Plan, columns: dict[str, Profile]) -> None:
    """Files of parcels often repeat one another's columns under other names."""
    seen: dict[str, pd.Series] = {}
    for name, column in columns.items():
        cells = column.texts.str.lower().reindex(range(min(len(column.rows), 1_000)))
        is_double = (
            other
            for other, theirs in seen.items()
            if (cells == theirs).sum() > MIN_AGREEMENT * cells.count()
        )
        is_joined = name not in plan.sources.sales.names and name in plan.roles.features
        is_free = is_joined and name not in plan.roles.size and not column.is_named(words.ASSESSED)
        if is_free and (other := next(is_double, None)):
            plan.exclude(name, f'it repeats "{other}"')
        elif column.n_distinct >= 20 and plan.is_at_hand(name) and name != plan.roles.target:
            seen[name] = cells


def choose_dates(plan: Plan, sales: Eligible) -> None:
    if not np.isfinite(sales.days).any():
        return
    last = np.nanmax(sales.days)
    told = f"The roll is valued as of the last sale, {day_text(last)}. --as-of sets another day."
    plan.decide("roll.as_of", day_text(last), told)
    n_tested = max((sales.days > last - DAYS_PER_YEAR).sum(), MIN_TEST_SALES)
    plan.decide("split.test_size", float(f"{min(n_tested / len(sales.days), MAX_TEST_SHARE):.2g}"))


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
    for name in (name for name in values if name not in (*plan.roles.prior, *plan.roles.trusted)):
        plan.exclude(name, "it is a part of an assessment, or is made from one")


def _last_sales(train: Sales, days: np.ndarray) -> Iterator[str]:
    for column in train.schema.features:
        cells = train.homes[column.name]
        if column.kind == "date":
            is_echo = as_days(cells) == days
        else:
            # A value that was copied from the price is still the value in force.
            is_value = re.search(words.ASSESSED, name_key(column.name))
            is_echo = column.kind == "number" and not is_value and cells == train.prices
        if np.mean(is_echo) > MIN_ECHOES:
            yield column.name


def _is_a_value(values: pd.Series, prices: pd.Series, in_year: pd.Series) -> bool:
    known, name = values[values > 0], name_key(str(values.name))
    if known.nunique() < 10 or re.search(words.AREA_UNIT, name) and "val" not in name:
        return False
    level, correlation = (known / prices).median(), known.corr(in_year, "spearman")
    if re.search(words.ASSESSED, name):
        return bool(level > MIN_LEVEL and correlation > NAMED_CORRELATION)
    # A part is often named for what it is the value of: Land, Bldg.
    is_round = (known % 10 == 0).mean() > 0.9
    needed = NAMED_CORRELATION if is_round else UNNAMED_CORRELATION
    return bool(0.05 < level < 5 and correlation > needed)


def _rank_as_total(values: pd.Series, prices: pd.Series) -> tuple[bool, bool, float]:
    """A total is larger than its parts, and a newer one as a rule larger than an older."""
    level = float((values[values > 0] / prices).median())
    is_named = bool(re.search(words.IN_FORCE, name_key(str(values.name))))
    return (values > 0).mean() > 0.5, is_named and level > 0.05, level


def choose_defaults(plan: Plan, columns: dict[str, Profile], train: Sales) -> None:
    roles, typical = plan.roles, np.median(train.prices)
    # Prices may be in thousands, or be rents.
    if typical < 20_000:
        plan.decide("roll.round", 10.0 ** int(np.floor(np.log10(typical)) - 3))
    amounts = [columns[name] for name in roles.features if name not in roles.categories]
    sizes = [*roles.size, find_lot_area(amounts)]
    rising = [each.name for each in amounts if each.name in sizes and each.column.kind == "number"]
    told = f"More is never worth less in {' and '.join(rising)}." if rising else None
    plan.decide("train.monotone", {"up": rising, "down": []}, told)
    plan.decide("roll.equity", True)
    groups = [*roles.areas[:1], *(name for name in roles.kinds if columns[name].n_distinct > 1)]
    plan.decide("report.by", groups)
    kept = dict.fromkeys([*roles.address, *groups])
    plan.decide("roll.keep", [name for name in kept if plan.is_at_hand(name)])
