"""What `init` and `fit` decide about a user's table. Every decision is a line of params.yaml."""

from typing import Any

import numpy as np
import pandas as pd

from homeworth.checks.eligibility import Eligible, find_sales
from homeworth.checks.ingest import Ingested, type_and_split
from homeworth.checks.repeats import rare_coincidences
from homeworth.errors import listed
from homeworth.params.sections import Roll, Split, Train
from homeworth.params.writing import inline
from homeworth.planning import reassessment
from homeworth.planning.areas import Categorising
from homeworth.planning.buildings import find_kinds
from homeworth.planning.exclusions import exclude_columns
from homeworth.planning.keys import find_ids, is_text
from homeworth.planning.orders import telling_orders
from homeworth.planning.overview import overview
from homeworth.planning.places import find_address, find_coordinates
from homeworth.planning.plan import Plan
from homeworth.planning.portfolio import REMARKS, portfolio
from homeworth.planning.prior import set_values_aside
from homeworth.planning.profile import Profile, profile_columns
from homeworth.planning.sale_date import find_sale_date
from homeworth.planning.validity import invalid_sale_marks
from homeworth.sales.assignment import TooFewRows
from homeworth.sales.folds import Sales
from homeworth.sales.inference import number_column
from homeworth.sales.prices import read_prices
from homeworth.sales.sources import Sources
from homeworth.tables.dates import day_text
from homeworth.tables.delimited import UNICODE
from homeworth.tables.table import Table

YEAR_DAYS = 365
# More ratios than this lowered no table's cross-validated error.
AUTO_RATIOS = 8
# Two pairs of sales with one date and one price are a coincidence.
MIN_BUNDLED_ROWS = 4
SHUFFLED_DATES = 12


def make_plan(sources: Sources, given: dict[str, Any], to_price: Table | None = None) -> Plan:
    """`given` is shaped like params.yaml, and names the target at least.

    Whatever depends on how a column behaves against the price is decided on the training rows.
    """
    plan = Plan(sources, given, to_price)
    plan.decide("train.metric", "rmsle")
    plan.decide("features.auto_ratios", AUTO_RATIOS)
    _record_spelling(plan)
    if sources.parcels:
        reassessment.join_the_files(plan)
    has_price = read_prices(plan.table, plan.roles.target) > 0
    columns = profile_columns(plan.table, has_price & ~plan.joined.is_undescribed)
    if sources.parcels:
        reassessment.exclude_doubles(plan, columns)
    _find_roles(plan, columns)
    _filter_invalid_sales(plan, columns, is_on=bool(sources.parcels))
    sales = _find_sales(plan)
    if sources.parcels:
        reassessment.choose_dates(plan, sales)
    first_look = _choose_split(plan, sales).splits.train
    if sources.parcels:
        if reassessment.filter_cheap_deeds(plan, first_look):
            sales = _eligible(plan)
            first_look = _typed(plan, sales).splits.train
        set_values_aside(plan, first_look)
    exclude_columns(plan, first_look)
    _find_categories(plan, first_look)
    plan.decide(
        "data.kind", find_kinds(columns, plan.roles, first_look.schema, bool(sources.parcels))
    )
    if sources.parcels:
        reassessment.choose_defaults(plan, columns, first_look)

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


def find_market_sales(sources: Sources, target: str, ids: list[str]) -> Eligible:
    """The sales that a reassessment would learn from, by the rules that need no model."""
    plan = Plan(sources, {"data": {"target": target} | ({"id": ids} if ids else {})}, None)
    columns = profile_columns(plan.table, read_prices(plan.table, target) > 0)
    _find_roles(plan, columns)
    _filter_invalid_sales(plan, columns, is_on=True)
    return _find_sales(plan)


def _record_spelling(plan: Plan) -> None:
    target = plan.table.find(plan.data.target, "data.target")
    if currency := number_column(plan.table, target, is_money=True).format.currency:
        plan.decide("report.currency", currency.upper())
    guessed = {sheet.encoding for sheet in plan.table.sheets} - {None, *UNICODE}
    if len(guessed) == 1:
        (encoding,) = guessed
        told = f"The text seems to be in {encoding}. If accents look wrong, give --encoding."
        plan.decide("data.encoding", encoding, told)


def _find_roles(plan: Plan, columns: dict[str, Profile]) -> None:
    """From the cells alone."""

    def free() -> list[Profile]:
        roles = plan.roles
        taken = {roles.target, *roles.ids, *roles.date, *roles.coordinates, *roles.address}
        taken |= {*roles.text, *roles.areas, *roles.categories, *roles.excluded, *roles.prior}
        return [column for name, column in columns.items() if name not in taken]

    def at_hand() -> list[Profile]:
        return [each for each in free() if plan.is_at_hand(each.name)]

    target, own = plan.roles.target, plan.sources.sales.names
    if plan.is_open("data.date"):
        date, why_not = find_sale_date([each for each in free() if each.name in own], target)
        plan.decide("data.date", date if date[1:] else next(iter(date), None))
        plan.told += [
            f'"{name}" is not taken for the date of sale: {why}.' for name, why in why_not.items()
        ]
    shapes = plan.table.sheets[0].shapes
    if shapes and plan.is_open("data.coordinates") and {*shapes.columns} <= {*plan.table.names}:
        plan.decide("data.coordinate_units", shapes.units)
        told = f"The coordinates are the middles of the shapes, in {shapes.units}."
        plan.decide("data.coordinates", shapes.columns, told)
    elif plan.is_open("data.coordinates"):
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
    ids = find_ids(free(), list(columns.values()), target)
    if plan.joined.key:
        reassessment.sort_out_ids(plan, ids)
    else:
        plan.decide("data.id", ids)
    if len(address := plan.roles.address) == 2:
        plan.decide("data.areas", address[1:])


def _find_sales(plan: Plan) -> Eligible:
    """Rows with one date and one rare price are one sale, if shuffled dates give far fewer."""
    sales = _eligible(plan)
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
    return _eligible(plan)


def _eligible(plan: Plan) -> Eligible:
    as_of = plan.params.section(Roll).as_of
    return find_sales(plan.joined, plan.roles, plan.data, plan.sources.decisions, as_of)


def _typed(plan: Plan, sales: Eligible) -> Ingested:
    return type_and_split(plan.joined, plan.roles, sales, plan.params)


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
    # Sold and unsold homes must be valued alike in a reassessment.
    if train.schema.date and not plan.sources.parcels:
        plan.decide("features.own_sales", True)
    if train.schema.lines:
        for space in telling_orders(Categorising(train, plan.roles.features), train.schema.areas):
            told = (
                f"Homes that are near in the order of their {space} have like prices, so it counts."
            )
            plan.decide(f"features.{space}_order", True, told)


def _filter_invalid_sales(plan: Plan, columns: dict[str, Profile], is_on: bool) -> None:
    """Outside a reassessment it is the user's call, so the line is written but not switched on."""
    roles = plan.roles
    marks = invalid_sale_marks(
        [each for name, each in columns.items() if name not in (roles.target, *roles.date)]
    )
    if not marks or plan.data.keep:
        return
    rules = [{"column": name, "not_in": values} for name, values in marks.items()]
    told, line = f"{listed(marks)} seems to mark invalid sales.", f"keep: {inline(rules)}"
    if is_on:
        plan.decide("data.keep", rules, f"{told} They are left out, by data.{line}")
        for name in marks:
            plan.exclude(name, "it describes the sale, and not the home")
    else:
        offer = "To drop sales that seem not to be at arm's length, use this line instead:"
        plan.draft.offers["data.keep"] = [offer, line]
        plan.told.append(f"{told} To drop them, set data.{line}")
