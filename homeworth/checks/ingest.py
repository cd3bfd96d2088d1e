"""From a table of cells to typed sales that are split into training rows and test rows."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from homeworth.checks.account import (
    Account,
    ColumnSummary,
    Counts,
    RowCounts,
    SplitSummary,
    TargetSummary,
)
from homeworth.checks.eligibility import Eligible, find_sales
from homeworth.checks.leaks import refuse_leaks, scan_for_leaks
from homeworth.checks.splitting import assign, strata_of
from homeworth.checks.suspects import Suspects
from homeworth.errors import HomeworthError
from homeworth.params.file import Params
from homeworth.params.sections import Data, Features, Monotone, Roll, Split, Train
from homeworth.sales.assignment import TEST
from homeworth.sales.folds import FoldPlan, Sales, Splits
from homeworth.sales.identity import decide_identity, fingerprints, number_homes
from homeworth.sales.index_file import check_index
from homeworth.sales.inference import infer_schema
from homeworth.sales.lines import fit_lines, positions_on
from homeworth.sales.operands import formula_columns
from homeworth.sales.parcels import Joined, join_parcels
from homeworth.sales.prices import refuse_other_units
from homeworth.sales.roles import Roles
from homeworth.sales.schema import Schema
from homeworth.sales.sources import Sources
from homeworth.sales.strata import stratum_shares
from homeworth.tables.dates import day_text
from homeworth.tables.table import Table
from homeworth.tables.text import cell_text, read_categories
from homeworth.tables.vocabulary import PRICE, SIZE, hints_at


@dataclass(frozen=True)
class Ingested:
    splits: Splits
    # Apart from the splits, so that only the evaluation and the refit are given them.
    test_prices: pd.Series
    account: Account


def ingest(sources: Sources, params: Params) -> Ingested:
    """Type and split the sales, and stop if a column gives the price away."""
    data, published = params.section(Data), sources.published
    joined = join_parcels(sources.sales, sources.parcels, data)
    table, roles = joined.table, Roles.find(joined.table, data)
    sales = find_sales(joined, roles, data, sources.decisions, params.section(Roll).as_of)
    ingested = type_and_split(joined, roles, sales, params)
    train, account = ingested.splits.train, ingested.account
    told = [check_index(published, sales.days)] if published else []
    plan = ingested.splits.plan.model_copy(update={"published": published})
    scan = scan_for_leaks(Suspects.of(table, train), roles.trusted)
    refuse_leaks(scan)
    # The report says why an excluded column is excluded, if it leaks.
    excluded = [
        name for name in roles.excluded if name in train.schema.ignored and name != roles.target
    ]
    leaks = (
        scan_for_leaks(Suspects.of(table, train, excluded), roles.trusted).leaks if excluded else []
    )
    findings = {
        "leaks": [each for each in leaks if each.column in excluded],
        "findings": account.findings + told,
        "strong": scan.strong,
        "trusted": roles.trusted,
    }
    return Ingested(
        replace(ingested.splits, plan=plan),
        ingested.test_prices,
        account.model_copy(update=findings),
    )


def type_and_split(joined: Joined, roles: Roles, sales: Eligible, params: Params) -> Ingested:
    table, data, split = joined.table, params.section(Data), params.section(Split)
    strata = strata_of(table, sales, split)
    assignment = assign(table, roles, sales, strata, data, split, params.seed)
    is_test = assignment.fold == TEST
    in_formulas = formula_columns(table, roles, params.section(Features))
    schema, set_aside = infer_schema(table, roles, data, sales.rows[~is_test], in_formulas)
    directions = _directions(params.section(Train).monotone, schema, table)
    schema = schema.model_copy(update={"monotone": directions})
    typed = schema.read(table)
    for name in (each.name for each in schema.features if each.kind == "number"):
        if hints_at(name, SIZE | PRICE):
            refuse_other_units(table, name, typed.homes[name].to_numpy())
    homes = typed.homes.iloc[sales.rows]
    identity = decide_identity(schema, homes[~is_test], joined.key)
    schema = schema.model_copy(update={"identity": identity})
    lines = fit_lines(schema, homes[~is_test], sales.prices[~is_test])
    schema = schema.model_copy(update={"lines": lines})
    meta = pd.DataFrame(
        {
            "price": sales.prices,
            "fold": assignment.fold,
            "group": assignment.group,
            "home": number_homes(schema, homes),
            "fingerprint": fingerprints(schema, homes),
            "line": table.sources["line"].to_numpy()[sales.rows],
            "vouched": sales.vouched,
            **positions_on(schema, homes),
        },
        index=homes.index,
    )
    train = Sales(schema, _own_categories(homes[~is_test]), meta[~is_test])
    test = Sales(schema, _own_categories(homes[is_test]), meta[is_test].drop(columns="price"))
    _refuse_impossible_places(schema, train.homes)

    unreadable = {name: sales.rows[cells[sales.rows]] for name, cells in typed.unreadable.items()}
    unreadable = {name: rows for name, rows in unreadable.items() if len(rows)}
    priced = sales.ledger["price"][sales.ledger["price"] > 0]
    left_out = sales.ledger["reason"].value_counts(sort=False).to_dict()
    counts = Counts(
        rows=RowCounts(
            read=len(table),
            priced=len(priced),
            used=len(sales.rows),
            train=len(train),
            test=len(test),
            repeated=left_out.get("repeat", 0),
            left_out=left_out,
        ),
        lines_skipped=table.skipped,
        target=TargetSummary(
            name=roles.target,
            median=np.median(sales.prices),
            median_of_priced=np.median(priced),
        ),
        split=SplitSummary(
            kind=split.kind,
            folds=assignment.n_folds,
            train_months=_months(sales.days[~is_test]),
            test_months=_months(sales.days[is_test]),
        ),
        columns=ColumnSummary(
            set_aside=set_aside,
            excluded=roles.excluded,
            unreadable_cells={name: len(rows) for name, rows in unreadable.items()},
        ),
    )
    unused = [name for name in table.names if name not in (*homes, schema.target)]
    account = Account(
        counts=counts,
        findings=sales.findings,
        left_out=sales.ledger[sales.ledger["reason"].notna()],
        sources=table.sources.iloc[sales.rows],
        unreadable_examples={
            name: cell_text(table.cells(name).iloc[rows[0]]) for name, rows in unreadable.items()
        },
        strata=stratum_shares(pd.Series(strata), pd.Series(is_test)),
        unused_columns=pd.DataFrame(
            {name: read_categories(table.cells(name).iloc[sales.rows]) for name in unused},
            index=homes.index,
        ),
    )
    plan = FoldPlan(
        n_folds=assignment.n_folds,
        by_time=split.kind == "time",
        monotone=schema.monotone,
        date=roles.date,
        operands=schema.operands,
    )
    return Ingested(Splits(train, test, plan), meta["price"][is_test], account)


def _directions(monotone: Monotone, schema: Schema, table: Table) -> dict[str, int]:
    """A column that the model does not read moves no value, and so needs no direction."""
    kinds = {each.name: each.kind for each in schema.features}
    directions: dict[str, int] = {}
    for key, direction in (("up", 1), ("down", -1)):
        setting = f"train.monotone.{key}"
        for name in (table.find(each, setting) for each in getattr(monotone, key)):
            if directions.setdefault(name, direction) != direction:
                raise HomeworthError(f'train.monotone lists "{name}" under both up and down.')
            if name in schema.sources and kinds.get(name) not in ("number", "yes_no"):
                raise HomeworthError(f'{setting} lists "{name}", which is no column of amounts.')
    return {name: directions[name] for name in kinds if name in directions}


def _own_categories(homes: pd.DataFrame) -> pd.DataFrame:
    """Without the categories that only the other side of the split has."""
    for name in homes.select_dtypes("category"):
        homes[name] = homes[name].cat.remove_unused_categories()
    return homes


def _refuse_impossible_places(schema: Schema, homes: pd.DataFrame) -> None:
    if schema.coordinates and np.isnan(schema.points(homes)[:, 0]).mean() > 0.95:
        raise HomeworthError(
            f"data.coordinates holds almost no places in {schema.units}. Give the latitude first, "
            "or set data.coordinate_units to metres or feet."
        )


def _months(days: np.ndarray) -> list[str] | None:
    if not np.isfinite(days).any():
        return None
    return [day_text(np.nanmin(days))[:7], day_text(np.nanmax(days))[:7]]
