"""From a table of cells to typed sales that are split, checked for leaks, and accounted for."""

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
from homeworth.checks.assessments import find_assessments
from homeworth.checks.brake import brakes, groups_of
from homeworth.checks.eligibility import find_sales
from homeworth.checks.leaks import refuse_leaks, scan_for_leaks, sorted_by_price
from homeworth.checks.settings import idle_settings
from homeworth.checks.splitting import Cut
from homeworth.checks.suspects import Suspects
from homeworth.checks.typed_sales import TypedSales, type_sales
from homeworth.errors import HomeworthError
from homeworth.numerics.ratio_statistics import MIN_GROUP_SALES
from homeworth.params.file import Params
from homeworth.params.sections import Data, Features, Roll, Split
from homeworth.sales.folds import Splits
from homeworth.sales.index_file import check_index
from homeworth.sales.parcels import Joined, join_parcels
from homeworth.sales.price_index import PublishedIndex
from homeworth.sales.roles import Roles
from homeworth.sales.sources import Sources
from homeworth.sales.strata import stratum_shares
from homeworth.tables.dates import day_text
from homeworth.tables.table import Table
from homeworth.tables.text import cell_text, read_categories


@dataclass(frozen=True)
class Ingested:
    splits: Splits
    # Apart from the splits, so that only the evaluation and the refit are given them.
    test_prices: pd.Series
    account: Account


def ingest(sources: Sources, params: Params) -> Ingested:
    """Type and split the sales, and stop if a column gives the price away."""
    data = params.section(Data)
    joined = join_parcels(sources.sales, sources.parcels, data)
    roles = Roles.find(joined.table, data)
    sales = find_sales(joined, roles, data, sources.decisions, params.section(Roll).as_of)
    return examine(joined, Cut.of(joined.table, roles, sales, params), params, sources.published)


def examine(joined: Joined, cut: Cut, params: Params, published: PublishedIndex | None) -> Ingested:
    """`init` ends with this very call, so `ingest` cannot stop on a file that it has passed."""
    table, roles = joined.table, Roles.find(joined.table, params.section(Data))
    if params.section(Roll).use_prior and not (roles.prior and roles.date and joined.parcels):
        raise HomeworthError("roll.use_prior needs data.parcels, data.prior and data.date.")
    typed = type_sales(joined, roles, cut, params)
    # Each year brings new assessments, and makes the last value in force an ordinary column.
    is_open = joined.parcels and params.section(Data).use == "all"
    if is_open and (values := find_assessments(table, roles, typed.splits.train)):
        roles = replace(roles, features=[name for name in roles.features if name not in values])
        typed = type_sales(joined, roles, cut, params)
        typed.set_aside.update(dict.fromkeys(values, "an assessment, unless under data.trust"))
    train, struck = typed.splits.train, params.section(Features).strike
    scan = scan_for_leaks(Suspects.of(table, train, struck=struck), roles.trusted)
    refuse_leaks(scan.leaks, sorted_by_price(train, roles.trusted))
    # The report says why an excluded column is excluded, if it leaks.
    excluded = [
        name for name in roles.excluded if name in train.schema.ignored and name != roles.target
    ]
    with_those = Suspects.of(table, train, excluded, struck) if excluded else None
    leaks = scan_for_leaks(with_those, roles.trusted).leaks if with_those else []

    account = account_of(table, roles, cut, typed, params)
    told = [check_index(published, cut.sales.days)] if published else []
    findings = {
        "leaks": [each for each in leaks if each.column in excluded],
        "findings": account.findings + told,
        "strong": scan.strong,
        "idle": idle_settings(params, roles, typed, has_index=bool(published)),
    }
    plan = typed.splits.plan.model_copy(update={"published": published})
    splits = replace(typed.splits, plan=plan)
    return Ingested(splits, typed.test_prices, account.model_copy(update=findings))


def account_of(table: Table, roles: Roles, cut: Cut, typed: TypedSales, params: Params) -> Account:
    sales, is_test, unreadable = cut.sales, cut.is_test, typed.unreadable
    priced = sales.ledger["price"][sales.ledger["price"] > 0]
    counts = Counts(
        rows=RowCounts(
            read=len(table),
            priced=len(priced),
            used=len(sales.rows),
            train=len(typed.splits.train),
            test=len(typed.splits.test),
            repeated=sales.left_out.get("repeat", 0),
            left_out=sales.left_out,
        ),
        lines_skipped=table.skipped,
        target=TargetSummary(
            name=roles.target,
            median=np.median(sales.prices),
            median_of_priced=np.median(priced),
        ),
        split=SplitSummary(
            kind=params.section(Split).kind,
            folds=cut.assignment.n_folds,
            train_months=_months(sales.days[~is_test]),
            test_months=_months(sales.days[is_test]),
        ),
        columns=ColumnSummary(
            set_aside=typed.set_aside,
            excluded=roles.excluded,
            unreadable_cells={name: len(rows) for name, rows in unreadable.items()},
        ),
    )
    left_out = sales.ledger[sales.ledger["reason"].notna()]
    groups = groups_of(table, roles, sales.ledger)
    read = (*typed.splits.train.homes, roles.target)
    unused = {
        name: read_categories(table.cells(name).iloc[sales.rows])
        for name in table.names
        if name not in read
    }
    # An excluded column may be about people, and a report has no group for a rare value anyway.
    for name in unused.keys() & roles.excluded:
        uses = unused[name].value_counts()
        unused[name] = unused[name].set_categories(uses.index[uses >= MIN_GROUP_SALES].tolist())
    return Account(
        counts=counts,
        findings=sales.findings,
        left_out=left_out,
        sources=table.sources.iloc[sales.rows],
        unreadable_examples={
            name: cell_text(table.cells(name).iloc[rows[0]]) for name, rows in unreadable.items()
        },
        strata=stratum_shares(pd.Series(cut.strata), pd.Series(is_test)),
        unused_columns=pd.DataFrame(unused, index=pd.Index(sales.rows)),
        trusted=roles.trusted,
        brakes=brakes(left_out["reason"], groups, "left out"),
        groups=groups,
    )


def _months(days: np.ndarray) -> list[str] | None:
    if not np.isfinite(days).any():
        return None
    return [day_text(np.nanmin(days))[:7], day_text(np.nanmax(days))[:7]]
