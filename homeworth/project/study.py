"""What `init` decides about a user's table. Every decision becomes a line of params.yaml."""

from dataclasses import dataclass, field

import numpy as np

from homeworth.errors import HomeworthError, listed
from homeworth.params.sections import Data, Metric, Split
from homeworth.params.writing import Draft, inline
from homeworth.project import recognition
from homeworth.project.portfolio import REMARKS, portfolio
from homeworth.reading.dates import day_text
from homeworth.reading.inference import Roles, infer_column
from homeworth.reading.labels import match_name
from homeworth.reading.table import Table
from homeworth.sampling.eligibility import Sales, find_bundles, find_sales
from homeworth.sampling.folds import TooFewRows
from homeworth.sampling.ingestion import Ingested, ingest, summary_lines
from homeworth.scoring.leaks import scan_for_leaks

YEAR_DAYS = 365
AUTO_RATIOS = 8


@dataclass
class Study:
    table: Table
    seed: int = 42
    draft: Draft = field(default_factory=Draft)
    told: list[str] = field(default_factory=list)

    @property
    def data(self) -> Data:
        return Data.parse(self.draft.values["data"], "data")

    def exclude(self, name: str, reason: str) -> None:
        self.draft.values["data"].setdefault("exclude", []).append(name)
        self.draft.remarks[f"data.exclude[{name}]"] = reason
        self.told.append(f'Excluded "{name}": {reason}.')


def plan_study(
    table: Table, given: Data, metric: Metric, test_size: float, to_price: Table | None
) -> Study:
    study = Study(table)
    draft = study.draft
    draft.values["data"] = {
        **given.model_dump(exclude_defaults=True),
        "target": table.find(given.target, "--target"),
    }
    draft.set("train.metric", metric)
    draft.set("split.test_size", test_size)
    draft.set("features.auto_ratios", AUTO_RATIOS)
    _find_roles(study, to_price)
    sales = find_sales(table, Roles.find(table, study.data), study.data)
    ingested = _choose_split(study, sales)
    study.told += summary_lines(ingested)
    _judge_columns(study, ingested, to_price)
    _offer_filters(study, sales)
    draft.values["models"] = portfolio(
        ingested.account["rows"]["train"], len(ingested.schema.traits)
    )
    draft.remarks |= {f"models.{name}": remark for name, remark in REMARKS.items()}
    study.told.append(
        f"Models: {', '.join(draft.values['models'])}, and their blend, ranked by {metric}."
    )
    return study


def _find_roles(study: Study, to_price: Table | None) -> None:
    table, draft = study.table, study.draft
    columns = [infer_column(table, name) for name in table.names if name != study.data.target]
    if date := recognition.sale_date(table, columns):
        draft.set("data.date", date)
        study.told.append(f'Date of sale: "{date}".')
    at_hand = [
        column for column in columns if to_price is None or match_name(column.name, to_price.names)
    ]
    names, units = recognition.coordinates(table, at_hand) or ([], "degrees")
    if names:
        draft.set("data.coordinates", names)
        draft.set("data.coordinate_units", units)
        study.told.append(f"Coordinates: {listed(names)}, taken to be in {units}.")
    if ids := recognition.ids(
        table, [column for column in columns if column.name not in (date, *names)]
    ):
        draft.set("data.id", ids)
        study.told.append(f"Ids, never learned from: {listed(ids)}.")


def _choose_split(study: Study, sales: Sales) -> Ingested:
    def split_by(kind: str) -> Ingested:
        study.draft.set("split.kind", kind)
        return ingest(
            study.table, study.data, Split.parse(study.draft.values["split"], "split"), study.seed
        )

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
            study.told.append(
                f"Split: by time, as the sales run from {period}; the newest are the test."
            )
            return ingested
    study.told.append("Split: at random, stratified by price.")
    return split_by("stratified")


def _judge_columns(study: Study, ingested: Ingested, to_price: Table | None) -> None:
    """On the training rows alone."""
    homes, sales = ingested.part(test=False)
    prices, schema = sales["price"].to_numpy(), ingested.schema
    scan = scan_for_leaks(schema, homes, prices)
    for leak in scan.leaks:
        study.exclude(leak.column, f"a leak: {leak}")
    for column in schema.traits if to_price else []:
        if (
            to_price
            and column.name not in study.data.exclude
            and not match_name(column.name, to_price.names)
        ):
            study.exclude(column.name, "the homes to price do not have it")
    kept = [column for column in schema.traits if column.name not in study.data.exclude]
    if not (kept or schema.coordinates or schema.date):
        raise HomeworthError(
            f"No column is left to learn from. {' '.join(study.told[-len(schema.traits) :])}"
        )
    for finding in scan.strong:
        if finding.is_price and finding.column not in study.data.exclude:
            study.told.append(
                f'Kept "{finding.column}", which is strong ({finding}). '
                "It must be known before the sale."
            )
    labels = [
        column.name
        for column in kept
        if column.kind == "number"
        and recognition.is_label(column.name, homes[column.name].to_numpy(), np.log(prices))
    ]
    if labels:
        study.draft.set("data.categories", labels)
        study.told.append(f"Numbers taken as labels: {listed(labels)}.")


def _offer_filters(study: Study, sales: Sales) -> None:
    """Dropping sales is the user's call, so these lines are written but not switched on."""
    table, offers = study.table, study.draft.offers
    columns = [infer_column(table, name) for name in table.names if name != study.data.target]
    if marks := recognition.invalid_sale_marks(table, columns):
        line = "keep: " + inline(
            [{"column": name, "not_in": values} for name, values in marks.items()]
        )
        offers["data.keep"] = [
            "To drop sales that seem not to be at arm's length, use this line instead:",
            line,
        ]
        study.told.append(
            f"{listed(marks)} seems to mark invalid sales. To drop them, set data.{line}"
        )
    bundled = find_bundles(sales.prices, sales.days).sum() if study.data.date else 0
    if (
        bundled
        and bundled
        > 2
        * find_bundles(
            sales.prices, np.random.default_rng(study.seed).permutation(sales.days)
        ).sum()
    ):
        finding = f"{bundled:,} rows share a date and a price, as parcels sold for one total do."
        offers["data.bundles"] = [finding]
        study.told.append(f"{finding} To drop them, set data.bundles: drop")
