"""What `init` and `fit` decide about a user's table. Every decision is a line of params.yaml."""

from collections.abc import Sequence
from typing import Any

from homeworth.checks.eligibility import Eligible
from homeworth.checks.ingest import Ingested, examine
from homeworth.checks.leaks import Leaking, sorted_by_price
from homeworth.checks.splitting import Cut
from homeworth.errors import listed
from homeworth.params.sections import Features, Train
from homeworth.params.writing import inline
from homeworth.planning import reassessment
from homeworth.planning.areas import find_areas
from homeworth.planning.buildings import find_kinds, find_year_built
from homeworth.planning.exclusions import exclude_columns, exclude_leaks
from homeworth.planning.look import Look
from homeworth.planning.overview import overview
from homeworth.planning.plan import Plan
from homeworth.planning.portfolio import REMARKS, portfolio
from homeworth.planning.prior import set_values_aside
from homeworth.planning.profile import Profile, profile_columns
from homeworth.planning.roles import find_roles
from homeworth.planning.split import cut_sales, eligible
from homeworth.planning.types import write_types
from homeworth.planning.validity import invalid_sale_marks
from homeworth.preparation.features.formulas import correlated_sizes
from homeworth.sales.inference import number_column
from homeworth.sales.prices import read_prices
from homeworth.sales.sources import Sources
from homeworth.tables.delimited import UNICODE
from homeworth.tables.shapes import DEGREES
from homeworth.tables.table import Table

# More ratios than this lowered no table's cross-validated error.
AUTO_RATIOS = 8


def make_plan(sources: Sources, given: dict[str, Any], to_price: Table | None = None) -> Plan:
    """`given` is shaped like params.yaml, and names the target at least.

    Whatever depends on how a column behaves against the price is decided on the training rows.
    """
    plan = Plan(sources, given, to_price)
    plan.decide("train.metric", "rmsle")
    _record_spelling(plan)
    if sources.parcels:
        reassessment.join_the_files(plan)
    has_price = read_prices(plan.table, plan.roles.target) > 0
    columns = profile_columns(plan.table, has_price & ~plan.joined.is_undescribed)
    if sources.parcels:
        reassessment.exclude_doubles(plan, columns)
    find_roles(plan, columns)
    _filter_invalid_sales(plan, columns, is_on=bool(sources.parcels))
    cut = cut_sales(plan)
    write_types(plan, cut.training_rows)
    look = Look.at(plan, cut)
    if sources.parcels:
        if reassessment.filter_cheap_deeds(plan, look):
            cut = Cut.of(plan.table, plan.roles, eligible(plan), plan.params)
            look = Look.at(plan, cut)
        set_values_aside(plan, look.sales)
    exclude_columns(plan, look.sales)
    _choose_evidence(plan, look)
    if plan.roles.date and not sources.parcels:
        features = [
            each
            for name, each in columns.items()
            if name in plan.data.numbers and name in plan.roles.features
        ]
        if built := find_year_built(features):
            plan.decide("data.built", built, f'"{built}" is taken for the year built.')
    kinds = find_kinds(columns, plan.roles, look.sales.schema, bool(sources.parcels))
    plan.decide("data.kind", list(dict.fromkeys([*plan.data.kind, *kinds])))
    if sources.parcels:
        reassessment.choose_defaults(plan, columns, look.sales)

    plan.ingested = _examined(plan, cut)
    train, account = plan.ingested.splits.train, plan.ingested.account
    set_aside = account.counts.columns.set_aside
    shown = overview(columns, plan.roles, train, set_aside, plan.personal)
    plan.told[:0] = [*account.warnings, *shown, "", *account.lines()]
    if "models" not in given:
        plan.draft.values["models"] = portfolio(len(train), len(train.schema.features))
        plan.draft.remarks |= {f"models.{name}": remark for name, remark in REMARKS.items()}
    names, metric = plan.params.model_names(), plan.params.section(Train).metric
    blend = ", and their blend" if len(names) > 1 else ""
    plan.told.append(f"Models: {', '.join(names)}{blend}, ranked by {metric}.")
    return plan


def find_market_sales(
    sources: Sources, target: str, ids: list[str], keep: Sequence[Any] = ()
) -> Eligible:
    """The sales that a reassessment would learn from, by the rules that need no model."""
    given = {name: list(values) for name, values in (("id", ids), ("keep", keep)) if values}
    plan = Plan(sources, {"data": {"target": target} | given}, None)
    columns = profile_columns(plan.table, read_prices(plan.table, target) > 0)
    find_roles(plan, columns)
    _filter_invalid_sales(plan, columns, is_on=True)
    plan.decide("data.bundles", "drop")
    return eligible(plan)


def _record_spelling(plan: Plan) -> None:
    tables = (plan.sources.sales, *plan.sources.parcels)
    shapes = next((each.shapes for table in tables for each in table.sheets if each.shapes), None)
    if shapes and shapes.system and plan.is_open("data.reference_system"):
        plan.bring_to(shapes.system if shapes.is_true_to_scale else DEGREES)
    target = plan.table.find(plan.data.target, "data.target")
    if currency := number_column(plan.table, target, is_money=True).format.currency:
        plan.decide("report.currency", currency.upper())
    guessed = {sheet.encoding for sheet in plan.table.sheets} - {None, *UNICODE}
    if len(guessed) == 1:
        (encoding,) = guessed
        told = f"The text seems to be in {encoding}. If accents look wrong, give --encoding."
        plan.decide("data.encoding", encoding, told)


def _choose_evidence(plan: Plan, look: Look) -> None:
    """The areas, and the other ways in which one sale is evidence for another."""
    if plan.is_open("data.areas"):
        areas, why_not = find_areas(look)
        plan.decide("data.areas", list(dict.fromkeys(areas + plan.roles.areas)))
        plan.told += [
            f'"{name}" is not taken for an area: {why}.'
            for name, why in why_not.items()
            if name not in plan.roles.areas
        ]
    sales, roles = look.sales, plan.roles
    telltale = sorted_by_price(sales, roles.trusted)
    for name in sales.schema.lines:
        if name in telltale:
            plan.told.append(f"The order by {name} is not used: it gives the prices away.")
        elif look.placeless.is_alike_along(sales.meta[f"{name}_order"].to_numpy()):
            told = f"Homes that are near in the order of their {name} have like prices."
            plan.decide(f"features.{name}_order", True, told)
    features = plan.params.section(Features)
    has_neighbours = roles.coordinates or features.id_order or features.address_order
    # Sold and unsold homes must be valued alike in a reassessment.
    if (
        roles.date
        and not plan.sources.parcels
        and (has_neighbours or not sales.meta["home"].is_unique)
    ):
        plan.decide("features.own_sales", True)
    if correlated_sizes(sales.rows().without(roles.excluded)):
        plan.decide("features.auto_ratios", AUTO_RATIOS)


def _examined(plan: Plan, cut: Cut) -> Ingested:
    """All the training sales may show a leak that their sample did not."""
    while True:
        try:
            return examine(plan.joined, cut, plan.params, plan.sources.published)
        except Leaking as error:
            before = plan.params.with_defaults()
            exclude_leaks(plan, error.columns)
            for name in error.orders:
                plan.decide(f"features.{name}_order", False)
            if plan.params.with_defaults() == before:
                raise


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
