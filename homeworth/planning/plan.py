"""What `init` and `fit` decide about a user's table. Every decision is a line of params.yaml."""

from typing import Any

import numpy as np
import pandas as pd

from homeworth.errors import HomeworthError, listed
from homeworth.ingestion.eligibility import Eligible, find_sales
from homeworth.ingestion.ingest import Ingested, type_and_split
from homeworth.ingestion.leaks import scan_for_leaks
from homeworth.ingestion.prices import read_prices
from homeworth.ingestion.repeats import rare_coincidences
from homeworth.ingestion.suspects import Suspects
from homeworth.params.file import Params
from homeworth.params.sections import Data, Split, Train
from homeworth.params.writing import Draft, inline
from homeworth.planning.areas import Categorising
from homeworth.planning.keys import find_ids, is_text
from homeworth.planning.orders import telling_orders
from homeworth.planning.overview import overview
from homeworth.planning.places import find_address, find_coordinates
from homeworth.planning.portfolio import REMARKS, portfolio
from homeworth.planning.profile import Profile, profile_columns
from homeworth.planning.sale_date import find_sale_date
from homeworth.planning.validity import invalid_sale_marks
from homeworth.reading import vocabulary
from homeworth.reading.dates import day_text
from homeworth.reading.delimited import UNICODE
from homeworth.reading.roles import Roles
from homeworth.reading.table import Table
from homeworth.reading.text import hints_at, match_name
from homeworth.sampling.assignment import TooFewRows
from homeworth.sampling.folds import Sales

YEAR_DAYS = 365
# More ratios than this lowered no table's cross-validated error.
AUTO_RATIOS = 8
# Two pairs of sales with one date and one price are a coincidence.
MIN_BUNDLED_ROWS = 4
SHUFFLED_DATES = 12


class Plan:
    """Settings, and what the user is told of them. What the user gave is never overruled."""

    def __init__(self, table: Table, given: dict[str, Any]) -> None:
        self.table, self.draft = table, Draft(given)
        self.told: list[str] = []
        self._given = {
            f"{section}.{name}"
            for section, values in given.items()
            if isinstance(values, dict)
            for name in values
        }

    @property
    def params(self) -> Params:
        return Params.partly_given(self.draft.values)

    @property
    def data(self) -> Data:
        return self.params.section(Data)

    @property
    def roles(self) -> Roles:
        return Roles.find(self.table, self.data)

    def is_open(self, key: str) -> bool:
        return key not in self._given

    def decide(self, key: str, value: Any, told: str | None = None) -> None:
        if self.is_open(key):
            self.draft.set(key, value)
            self.told += [told] if told else []

    def exclude(self, name: str, reason: str) -> None:
        if name in self.data.exclude:
            return
        self.decide("data.exclude", [*self.data.exclude, name], f'Excluded "{name}": {reason}.')
        self.draft.remarks[f"data.exclude[{name}]"] = reason


def make_plan(
    table: Table,
    given: dict[str, Any],
    to_price: Table | None = None,
    decisions: Table | None = None,
) -> Plan:
    """`given` is shaped like params.yaml, and names the target at least.

    Whatever depends on how a column behaves against the price is decided on the training rows.
    """
    plan = Plan(table, given)
    plan.decide("train.metric", "rmsle")
    plan.decide("features.auto_ratios", AUTO_RATIOS)
    _record_encoding(plan)
    columns = profile_columns(table, read_prices(table, plan.roles.target) > 0)
    _find_roles(plan, columns, to_price)
    sales = _find_sales(plan, decisions)
    first_look = _choose_split(plan, sales).splits.train
    _exclude_columns(plan, first_look, to_price)
    _find_categories(plan, first_look)
    _offer_filters(plan, columns)

    ingested = _typed(plan, sales)
    train, account = ingested.splits.train, ingested.account
    _choose_evidence(plan, train)
    shown = overview(columns, plan.roles, train, account.counts.columns.set_aside)
    plan.told[:0] = [*shown, "", *account.lines()]
    if "models" not in given:
        plan.draft.values["models"] = portfolio(len(train), len(train.schema.features))
        plan.draft.remarks |= {f"models.{name}": remark for name, remark in REMARKS.items()}
    names, metric = plan.params.model_names(), plan.params.section(Train).metric
    blend = ", and their blend" if len(names) > 1 else ""
    plan.told.append(f"Models: {', '.join(names)}{blend}, ranked by {metric}.")
    return plan


def _record_encoding(plan: Plan) -> None:
    guessed = {sheet.encoding for sheet in plan.table.sheets} - {None, *UNICODE}
    if len(guessed) == 1:
        (encoding,) = guessed
        told = f"The text seems to be in {encoding}. If accents look wrong, give --encoding."
        plan.decide("data.encoding", encoding, told)


def _find_roles(plan: Plan, columns: dict[str, Profile], to_price: Table | None) -> None:
    """From the cells alone."""

    def free() -> list[Profile]:
        roles = plan.roles
        taken = {roles.target, *roles.ids, *roles.date, *roles.coordinates, *roles.address}
        taken |= {*roles.text, *roles.areas, *roles.categories, *roles.excluded}
        return [column for name, column in columns.items() if name not in taken]

    def at_hand() -> list[Profile]:
        return [
            each for each in free() if to_price is None or match_name(each.name, to_price.names)
        ]

    target = plan.roles.target
    if plan.is_open("data.date"):
        date, why_not = find_sale_date(free(), target)
        plan.decide("data.date", date if date[1:] else next(iter(date), None))
        plan.told += [
            f'"{name}" is not taken for the date of sale: {why}.' for name, why in why_not.items()
        ]
    if plan.is_open("data.coordinates"):
        found, why_not = find_coordinates(at_hand())
        if found.names:
            plan.decide("data.coordinate_units", found.units)
            told = f"The coordinates are taken to be in {plan.data.coordinate_units}.{found.remark}"
            plan.decide("data.coordinates", found.names, told)
        plan.told += [
            f'"{name}" is not taken for a coordinate: {why}.' for name, why in why_not.items()
        ]
    plan.decide("data.address", find_address(at_hand()))
    plan.decide("data.text", [each.name for each in at_hand() if is_text(each)])
    plan.decide("data.id", find_ids(free(), list(columns.values()), target))
    if len(address := plan.roles.address) == 2:
        plan.decide("data.areas", address[1:])


def _find_sales(plan: Plan, decisions: Table | None) -> Eligible:
    """Rows with one date and one rare price are one sale, if shuffled dates give far fewer."""
    sales = find_sales(plan.table, plan.roles, plan.data, decisions)
    found = (rare_coincidences(sales.prices, sales.days) >= 0).sum()
    # A large bundle would outlast the shuffle, so only two rows of each take part.
    pairs = pd.DataFrame({"price": sales.prices, "day": sales.days})
    pairs = pairs.groupby(["price", "day"]).head(2)
    # Only among nearby dates, since prices that rise with time are alike on one day anyway.
    ranks = pairs["day"].rank(method="dense").to_numpy()
    reach = np.clip(ranks.max(initial=0) / 8, 2, SHUFFLED_DATES)
    ranks = ranks + np.random.default_rng(0).uniform(0, reach, len(ranks))
    shuffled = np.sort(pairs["day"])[np.argsort(np.argsort(ranks))]
    by_chance = (rare_coincidences(pairs["price"].to_numpy(), shuffled) >= 0).sum()
    if not plan.is_open("data.bundles") or found <= 2 * by_chance + MIN_BUNDLED_ROWS:
        return sales
    plan.decide("data.bundles", "drop")
    return find_sales(plan.table, plan.roles, plan.data, decisions)


def _typed(plan: Plan, sales: Eligible) -> Ingested:
    split, seed = plan.params.section(Split), plan.params.seed
    return type_and_split(plan.table, plan.roles, sales, plan.data, split, seed)


def _choose_split(plan: Plan, sales: Eligible) -> Ingested:
    def split_by(kind: str) -> Ingested:
        plan.decide("split.kind", kind)
        return _typed(plan, sales)

    if not plan.is_open("split.kind"):
        return _typed(plan, sales)
    by, days = plan.params.section(Split).by, np.unique(sales.days[np.isfinite(sales.days)])
    # Twelve monthly dates span a year of sales, though their first days are only 334 apart.
    span = np.ptp(days) + np.median(np.diff(days)) if len(days) > 3 else 0
    if span >= YEAR_DAYS and np.isfinite(sales.days).mean() > 0.8 and not by:
        try:
            ingested = split_by("time")
        except TooFewRows:
            pass
        else:
            period = f"{day_text(days[0])} to {day_text(days[-1])}"
            plan.told.append(f"Split: by time, as the sales run from {period}.")
            return ingested
    plan.told.append(f"Split: at random, stratified by {by or 'price'}.")
    return split_by("stratified")


def _exclude_columns(plan: Plan, train: Sales, to_price: Table | None) -> None:
    schema, already_told = train.schema, len(plan.told)
    for name in _echoes_of_the_date(train):
        plan.exclude(name, "it follows the date of sale")
    for column in schema.features:
        if to_price is not None and not match_name(column.name, to_price.names):
            plan.exclude(column.name, "the homes to price do not have it")
    scan = scan_for_leaks(
        Suspects.of(plan.table, train).without(plan.data.exclude), plan.roles.trusted
    )
    for leak in scan.leaks:
        plan.exclude(leak.column, f"a leak: {leak}")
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


def _find_categories(plan: Plan, train: Sales) -> None:
    evidence = Categorising(train, plan.roles.features)
    if plan.is_open("data.categories"):
        plan.decide("data.categories", evidence.codes)
    areas = evidence.areas(plan.roles.categories)
    plan.decide("data.areas", areas + [name for name in plan.roles.areas if name not in areas])
    roles = plan.roles
    for name in roles.features if plan.is_open("data.areas") else ():
        if name not in roles.areas and (why := evidence.why_no_area(name)):
            plan.told.append(f'"{name}" is not taken for an area: {why}.')


def _choose_evidence(plan: Plan, train: Sales) -> None:
    if train.schema.date:
        plan.decide("features.own_sales", True)
    if train.schema.lines:
        for space in telling_orders(Categorising(train, plan.roles.features), train.schema.areas):
            told = (
                f"Homes that are near in the order of their {space} have like prices, so it counts."
            )
            plan.decide(f"features.{space}_order", True, told)


def _offer_filters(plan: Plan, columns: dict[str, Profile]) -> None:
    """Dropping such sales is the user's call, so the line is written but not switched on."""
    roles = plan.roles
    marks = invalid_sale_marks(
        [each for name, each in columns.items() if name not in (roles.target, *roles.date)]
    )
    if marks and not plan.data.keep:
        line = "keep: " + inline(
            [{"column": name, "not_in": values} for name, values in marks.items()]
        )
        plan.draft.offers["data.keep"] = [
            "To drop sales that seem not to be at arm's length, use this line instead:",
            line,
        ]
        plan.told.append(
            f"{listed(marks)} seems to mark invalid sales. To drop them, set data.{line}"
        )
