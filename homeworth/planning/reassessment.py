"""What `init` decides only when it is given parcels."""

import numpy as np
import pandas as pd

from homeworth.checks.eligibility import Eligible
from homeworth.errors import HomeworthError, listed
from homeworth.numerics.regression import SURE
from homeworth.params.sections import MIN_PRIOR_SALES, Roll
from homeworth.params.writing import inline
from homeworth.planning.buildings import find_floor_area, find_lot_area, find_year_built
from homeworth.planning.keys import has_the_form_of_an_id
from homeworth.planning.look import Look
from homeworth.planning.plan import Plan
from homeworth.planning.profile import Profile, profile_columns
from homeworth.planning.uses import set_other_uses_aside
from homeworth.sales.folds import Sales
from homeworth.sales.ids import IdKeys
from homeworth.sales.inference import counts_rows
from homeworth.sales.parcels import MIN_MATCHED, best_match
from homeworth.sales.schema import id_texts
from homeworth.tables import vocabulary as words
from homeworth.tables.dates import DAYS_PER_YEAR, day_text, read_day
from homeworth.tables.table import Table
from homeworth.tables.text import match_name, read_categories

# The roll is judged on the last year's sales, but on no fewer than this, and on a fifth at most.
MIN_TEST_SALES, MAX_TEST_SHARE = 300, 0.2
# Two columns are one if this share of their cells agree.
MIN_AGREEMENT = 0.95
# A kind of deed is no market sale if it fetches under this share of what the commonest does.
CHEAP, MAX_CODES = 0.8, 40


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
    if lot := find_lot_area(columns):
        plan.decide("data.lot", lot, f'"{lot}" is taken for the size of the lot.')
    # No home stands on nothing, or was built in the year 0.
    zeros = [
        each.name
        for each in columns
        if each.column.kind == "number"
        and (each.name in (lot, found["built"]) or each.hints(words.YEAR) and _are_years(each))
        and (each.numbers == 0).any()
    ]
    if zeros:
        plan.decide("data.blank_if_zero", zeros, f"In {listed(zeros)}, 0 is taken for not known.")
    set_other_uses_aside(plan, columns)
    # Now a parcel's buildings can be summed.
    plan.join()


def _are_years(column: Profile) -> bool:
    return bool(column.numbers.any() and np.median(column.numbers[column.numbers != 0]) > 1_700)


def find_parcel_id(sales: Table, parcels: Table) -> str:
    """The sales' column whose cells are the ids of the parcels."""
    found = {}
    for column in _id_columns(sales):
        share = best_match(parcels, IdKeys.of(id_texts(sales, column.name)))[1]
        is_named = column.hints(words.PARCEL)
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
        and (each.hints(words.PARCEL) or each.hints(words.ID) or has_the_form_of_an_id(each))
        and not each.hints(words.AREA_UNIT)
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
        is_free = is_joined and name not in plan.roles.size and not column.hints(words.ASSESSED)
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
    if (roll := plan.params.section(Roll)).use_prior and roll.prior_as_of:
        # The others of these sales must show how far the values in force can be trusted.
        n_later = (sales.days > read_day(roll.prior_as_of, "roll.prior_as_of") + 1).sum()
        n_tested = n_later // 3 if n_later >= 3 * MIN_PRIOR_SALES / 2 else n_tested
    plan.decide("split.test_size", float(f"{min(n_tested / len(sales.days), MAX_TEST_SHARE):.2g}"))


def filter_cheap_deeds(plan: Plan, look: Look) -> bool:
    """A code that only the sales have, and whose sales are far cheaper, marks invalid ones."""
    homes, rules = look.sales.homes, []
    of_the_sale = [name for name in plan.roles.features if not plan.is_at_hand(name)]
    names = [name for name in of_the_sale if name in homes and homes[name].nunique() <= MAX_CODES]
    residuals = pd.Series(look.baseline(of_the_sale).tamed if names else 0.0, homes.index)
    for name in names:
        codes = read_categories(plan.table.cells(name).iloc[homes.index])
        groups = residuals.groupby(codes).agg(["median", "size"])
        gaps = groups["median"] - groups["median"][groups["size"].idxmax()] if len(groups) else 0
        is_sure = gaps * np.sqrt(groups["size"]) < -SURE * residuals.std()
        if cheap := groups.index[(gaps < np.log(CHEAP)) & is_sure].tolist():
            rules.append({"column": name, "not_in": cheap})
    if not rules or not plan.is_open("data.keep"):
        return False
    told = f"Some deeds are far cheaper than the rest, and are taken for invalid: {inline(rules)}."
    plan.decide("data.keep", [*plan.draft.values["data"].get("keep", []), *rules], told)
    return True


def choose_defaults(plan: Plan, columns: dict[str, Profile], train: Sales) -> None:
    roles, typical = plan.roles, np.median(train.prices)
    # Prices may be in thousands, or be rents.
    if typical < 20_000:
        plan.decide("roll.round", 10.0 ** int(np.floor(np.log10(typical)) - 3))
    amounts = [columns[name] for name in roles.features if name not in roles.categories]
    sizes = [*roles.size, plan.data.lot]
    rising = [each.name for each in amounts if each.name in sizes and each.column.kind == "number"]
    told = f"More is never worth less in {' and '.join(rising)}." if rising else None
    plan.decide("train.monotone", {"up": rising, "down": []}, told)
    if not roles.kinds:
        plan.told.append("No column seems to be the kind of home. If one is, list it in data.kind.")
    plan.decide("roll.equity", True)
    groups = [*roles.areas[:1], *(name for name in roles.kinds if columns[name].n_distinct > 1)]
    plan.decide("report.by", groups)
    kept = dict.fromkeys([*roles.address, *groups])
    plan.decide("roll.keep", [name for name in kept if plan.is_at_hand(name)])
