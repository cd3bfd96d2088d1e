"""What `init` and `fit` decide about a user's table. Every decision is a line of params.yaml."""

from typing import Any

import numpy as np

from homeworth.errors import HomeworthError, listed
from homeworth.ingestion.eligibility import Eligible, find_bundles, find_sales
from homeworth.ingestion.ingest import Ingested, type_and_split
from homeworth.ingestion.leaks import scan_for_leaks
from homeworth.params.file import Params
from homeworth.params.sections import Data, Split, Train
from homeworth.params.writing import Draft, inline
from homeworth.planning import recognition
from homeworth.planning.portfolio import REMARKS, portfolio
from homeworth.reading.dates import day_text
from homeworth.reading.inference import Roles, infer_column
from homeworth.reading.table import Table
from homeworth.reading.text import match_name
from homeworth.sampling.assignment import TooFewRows
from homeworth.sampling.folds import Sales

YEAR_DAYS = 365
# More ratios than this lowered no table's cross-validated error.
AUTO_RATIOS = 8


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

    def is_open(self, key: str) -> bool:
        return key not in self._given

    def decide(self, key: str, value: Any, told: str | None = None) -> None:
        if self.is_open(key):
            self.draft.set(key, value)
            self.told += [told] if told else []

    def exclude(self, name: str, reason: str) -> None:
        self.decide("data.exclude", [*self.data.exclude, name], f'Excluded "{name}": {reason}.')
        self.draft.remarks[f"data.exclude[{name}]"] = reason


def make_plan(table: Table, given: dict[str, Any], to_price: Table | None = None) -> Plan:
    """`given` is shaped like params.yaml, and names the target at least."""
    plan = Plan(table, given)
    plan.decide("train.metric", "rmsle")
    plan.decide("features.auto_ratios", AUTO_RATIOS)
    _find_roles(plan, to_price)
    sales = find_sales(table, Roles.find(table, plan.data), plan.data)
    ingested = _choose_split(plan, sales)
    plan.told += ingested.account.lines()
    train = ingested.splits.train
    _judge_columns(plan, train, to_price)
    _offer_filters(plan, sales)
    if "models" not in given:
        plan.draft.values["models"] = portfolio(len(train), len(train.schema.features))
        plan.draft.remarks |= {f"models.{name}": remark for name, remark in REMARKS.items()}
    names, metric = plan.params.model_names(), plan.params.section(Train).metric
    blend = ", and their blend" if len(names) > 1 else ""
    plan.told.append(f"Models: {', '.join(names)}{blend}, ranked by {metric}.")
    return plan


def _find_roles(plan: Plan, to_price: Table | None) -> None:
    table, data = plan.table, plan.data
    taken = [data.target, data.date, *data.id, *(data.coordinates or []), *data.exclude]
    taken = [match_name(name, table.names) for name in (*taken, *data.categories) if name]
    columns = [infer_column(table, name) for name in table.names if name not in taken]
    if date := recognition.sale_date(table, columns):
        plan.decide("data.date", date, f'Date of sale: "{date}".')
    at_hand = [
        each for each in columns if to_price is None or match_name(each.name, to_price.names)
    ]
    names, units = recognition.coordinates(table, at_hand) or ([], "degrees")
    if names and plan.is_open("data.coordinates"):
        plan.decide("data.coordinate_units", units)
        told = f"Coordinates: {listed(names)}, taken to be in {plan.data.coordinate_units}."
        plan.decide("data.coordinates", names, told)
    if ids := recognition.ids(table, [each for each in columns if each.name not in (date, *names)]):
        plan.decide("data.id", ids, f"Ids, never learned from: {listed(ids)}.")


def _choose_split(plan: Plan, sales: Eligible) -> Ingested:
    def split_by(kind: str) -> Ingested:
        plan.decide("split.kind", kind)
        return type_and_split(plan.table, plan.data, plan.params.section(Split), plan.params.seed)

    if not plan.is_open("split.kind"):
        return split_by(plan.params.section(Split).kind)
    days = np.unique(sales.days[np.isfinite(sales.days)])
    # Twelve monthly dates span a year of sales, though their first days are only 334 apart.
    span = np.ptp(days) + np.median(np.diff(days)) if len(days) > 3 else 0
    if span >= YEAR_DAYS and np.isfinite(sales.days).mean() > 0.8:
        try:
            ingested = split_by("time")
        except TooFewRows:
            pass
        else:
            period = f"{day_text(days[0])} to {day_text(days[-1])}"
            plan.told.append(
                f"Split: by time, as the sales run from {period}; the newest are the test."
            )
            return ingested
    plan.told.append("Split: at random, stratified by price.")
    return split_by("stratified")


def _judge_columns(plan: Plan, train: Sales, to_price: Table | None) -> None:
    schema, homes = train.schema, train.homes
    trusted = [plan.table.find(name, "data.trust") for name in plan.data.trust]
    scan, already_told = scan_for_leaks(schema, homes, train.prices, trusted), len(plan.told)
    for leak in scan.leaks:
        plan.exclude(leak.column, f"a leak: {leak}")
    for column in schema.features:
        is_lacking = to_price is not None and not match_name(column.name, to_price.names)
        if is_lacking and column.name not in plan.data.exclude:
            plan.exclude(column.name, "the homes to price do not have it")
    excluded = plan.data.exclude
    kept = [column for column in schema.features if column.name not in excluded]
    if not (kept or schema.coordinates or schema.date):
        raise HomeworthError(
            f"No column is left to learn from. {' '.join(plan.told[already_told:])}"
        )
    for finding in scan.strong:
        if finding.is_price and finding.column not in excluded:
            plan.told.append(
                f'Kept "{finding.column}", which is strong ({finding}). '
                "It must be known before the sale."
            )
    codes = [
        column.name
        for column in kept
        if column.kind == "number"
        and recognition.is_code(column.name, homes[column.name].to_numpy(), np.log(train.prices))
    ]
    if codes:
        plan.decide("data.categories", codes, f"Numbers taken as categories: {listed(codes)}.")


def _offer_filters(plan: Plan, sales: Eligible) -> None:
    """Dropping sales is the user's call, so these lines are written but not switched on."""
    table, offers, data = plan.table, plan.draft.offers, plan.data
    columns = [infer_column(table, name) for name in table.names if name != data.target]
    if not data.keep and (marks := recognition.invalid_sale_marks(table, columns)):
        line = "keep: " + inline(
            [{"column": name, "not_in": values} for name, values in marks.items()]
        )
        offers["data.keep"] = [
            "To drop sales that seem not to be at arm's length, use this line instead:",
            line,
        ]
        plan.told.append(
            f"{listed(marks)} seems to mark invalid sales. To drop them, set data.{line}"
        )
    bundled = find_bundles(sales.prices, sales.days).sum() if data.date else 0
    shuffled = np.random.default_rng(plan.params.seed).permutation(sales.days)
    if bundled and bundled > 2 * find_bundles(sales.prices, shuffled).sum():
        finding = f"{bundled:,} rows share a date and a price, as parcels sold for one total do."
        offers["data.bundles"] = [finding]
        plan.told.append(f"{finding} To drop them, set data.bundles: drop")
