"""Pairing anyone's values with any sales, for `homeworth ratios`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from homeworth.checks.account import reason_text
from homeworth.checks.coincidences import totals_among
from homeworth.checks.eligibility import Eligible
from homeworth.errors import HomeworthError
from homeworth.evaluation.breakdown import named_groups
from homeworth.evaluation.ratio_study import MIN_SALES, Audit
from homeworth.planning.planner import find_market_sales
from homeworth.planning.reassessment import find_parcel_id
from homeworth.sales.assignment import connected_groups
from homeworth.sales.ids import NO_MATCH, IdKeys
from homeworth.sales.inference import infer_column, number_column
from homeworth.sales.parcels import key_columns
from homeworth.sales.schema import id_texts
from homeworth.sales.sources import Sources
from homeworth.tables.dates import DAYS_PER_YEAR, day_text, read_day
from homeworth.tables.table import Table
from homeworth.tables.text import match_name


@dataclass(frozen=True, kw_only=True)
class Request:
    """Which columns to study, and on which sales."""

    value: str
    target: str
    ids: Sequence[str] = ()
    by: Sequence[str] = ()
    since: str | None = None
    until: str | None = None


def audit(values: Table, sales: Table, request: Request) -> Audit:
    """If both are one table, each row has its own value and price. Otherwise ids pair them."""
    value, target = values.find(request.value, "--value"), sales.find(request.target, "--target")
    amounts = number_column(values, value, is_money=True).read(values)[0]
    key = [sales.find(name, "--id") for name in request.ids]
    if values is sales:
        rows, is_unclear = np.arange(len(sales)), np.zeros(len(sales), dtype=bool)
    else:
        key = key or [find_parcel_id(sales, values)]
        rows, is_unclear = _rows_by_id(values, sales, key, amounts)
    if len(sales) < MIN_SALES:
        raise HomeworthError(f"A ratio study needs several sales; {sales.title} has {len(sales)}.")
    eligible = find_market_sales(Sources(sales), target, key)
    rows, is_unclear = rows[eligible.rows], is_unclear[eligible.rows]
    own = np.append(amounts, np.nan)[rows]
    reasons = {
        "outside the dates asked for": _are_outside(eligible, request),
        f"not in {values.title}": rows == NO_MATCH,
        "several different values": is_unclear,
        "no value above zero": ~(own > 0),
        "one price for several homes": totals_among(eligible.prices, eligible.days, own),
    }
    kept = np.ones(len(rows), dtype=bool)
    counts = eligible.ledger["reason"].value_counts(sort=False).to_dict()
    left_out = {reason_text(reason): count for reason, count in counts.items()}
    for reason, applies in reasons.items():
        left_out[reason], kept = int((kept & applies).sum()), kept & ~applies
    listed = "; ".join(f"{reason} ({count:,})" for reason, count in left_out.items() if count)
    if kept.sum() < 2:
        raise HomeworthError(f"Too few sales are left for a ratio study. Left out: {listed}.")

    groupings: dict[str, pd.Categorical] = {}
    for name in request.by:
        table, at = (values, rows) if match_name(name, values.names) else (sales, eligible.rows)
        column = infer_column(table, table.find(name, "--by"))
        cells = pd.DataFrame({column.name: column.read(table)[0][at[kept]]})
        groupings.update([named_groups(column.name, cells)])
    joined = "" if values is sales else f", paired with {values.title} by {', '.join(key)}"
    lines = [
        f"{kept.sum():,} of the {len(sales):,} rows of {sales.title} are used{joined}.",
        *([f"Left out: {listed}."] if listed else []),
        *_on_the_period(eligible.days[kept]),
    ]
    return Audit(value, own[kept], eligible.prices[kept], groupings, lines)


def _rows_by_id(
    values: Table, sales: Table, key: list[str], amounts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each sale's row among the values, and whether its id has other values too."""
    known = pd.DataFrame({name: id_texts(sales, name) for name in key})
    ids = IdKeys.of(*(id_texts(values, name) for name in key_columns(values, key, known)))
    rows = ids.find(IdKeys.of(*(known[name] for name in key)))
    parcels = pd.Series(amounts).groupby(connected_groups(*ids.forms()))
    return rows, np.append(parcels.transform("nunique", dropna=False) > 1, False)[rows]


def _are_outside(sales: Eligible, request: Request) -> np.ndarray:
    if not (request.since or request.until):
        return np.zeros(len(sales.days), dtype=bool)
    if not np.isfinite(sales.days).any():
        raise HomeworthError("--since and --until need a date of sale, and none was found.")
    first = read_day(request.since, "--since") if request.since else -np.inf
    last = read_day(request.until, "--until") if request.until else np.inf
    return ~((first <= sales.days) & (np.floor(sales.days) <= last))


def _on_the_period(days: np.ndarray) -> list[str]:
    if not len(days := days[np.isfinite(days)]):
        return []
    line = f"The sales run from {day_text(days.min())} to {day_text(days.max())}."
    if np.ptp(days) > 2 * DAYS_PER_YEAR:
        line += " Prices are not adjusted for time, so narrow that with --since and --until."
    return [line, "Values that were set after a sale have seen it, and look better than they are."]
