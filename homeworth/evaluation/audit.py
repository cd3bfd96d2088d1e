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
from homeworth.evaluation.watching import MODEL, MONTH, last_before, watch_table
from homeworth.planning.planner import find_market_sales
from homeworth.planning.reassessment import find_parcel_id
from homeworth.sales.assignment import connected_groups
from homeworth.sales.ids import NO_MATCH, IdKeys
from homeworth.sales.inference import infer_column, number_column
from homeworth.sales.parcels import key_columns
from homeworth.sales.schema import id_texts
from homeworth.sales.sources import Sources
from homeworth.tables.dates import DAYS_PER_YEAR, as_datetimes, day_text, read_day
from homeworth.tables.table import Table
from homeworth.tables.text import match_name, read_categories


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
    # A roll has that column too, but is one set of values, which any sales can judge.
    is_log = values is not sales and "as_of" in values.names and "status" not in values.names
    is_listed = rows != NO_MATCH
    if is_log:
        rows, is_unclear = _rows_by_date(values, sales, key, eligible), np.zeros_like(is_unclear)
    own = np.append(amounts, np.nan)[rows]
    reasons = {
        "outside the dates asked for": _are_outside(eligible, request),
        f"not in {values.title}": ~is_listed,
        "no estimate before the sale": rows == NO_MATCH,
        "several different values": is_unclear,
        "one price for several homes": totals_among(eligible.prices, eligible.days, own),
        "declined" if is_log else "no value above zero": ~(own > 0),
    }
    kept = np.ones(len(rows), dtype=bool)
    counts = eligible.ledger["reason"].value_counts(sort=False).to_dict()
    left_out = {reason_text(reason): count for reason, count in counts.items()}
    for reason, applies in reasons.items():
        # In the end, `asked` also has the sales whose homes were declined.
        asked, left_out[reason], kept = kept, int((kept & applies).sum()), kept & ~applies
    listed = "; ".join(f"{reason} ({count:,})" for reason, count in left_out.items() if count)
    if kept.sum() < 2:
        raise HomeworthError(f"Too few sales are left for a ratio study. Left out: {listed}.")

    columns: dict[str, object] = {}
    for name in request.by:
        table, at = (values, rows) if match_name(name, values.names) else (sales, eligible.rows)
        column = infer_column(table, table.find(name, "--by"))
        columns[column.name] = column.read(table)[0][at[asked]]
    cells = pd.DataFrame(columns, range(asked.sum()))
    groupings = dict(named_groups(name, cells[kept[asked]]) for name in cells)
    watched = None
    if is_log:
        issued = pd.DataFrame({"price": eligible.prices, "estimate": np.where(kept, own, np.nan)})
        for end in ("low", "high"):
            has_it = end in values.names
            issued[end] = number_column(values, end).read(values)[0][rows] if has_it else np.nan
        months = np.datetime_as_string(as_datetimes(eligible.days[asked]), "M")
        by = {MONTH: pd.Categorical(months)}
        for name in (name for name in (MODEL, "confidence") if name in values.names):
            by[name] = read_categories(values.cells(name))[rows[asked]]
        watched = watch_table(issued[asked], by | dict(named_groups(name, cells) for name in cells))
    joined = "" if values is sales else f", paired with {values.title} by {', '.join(key)}"
    lines = [
        f"{kept.sum():,} of the {len(sales):,} rows of {sales.title} are used{joined}.",
        *([f"Left out: {listed}."] if listed else []),
        *_on_the_period(eligible.days[kept])[: 1 if is_log else None],
    ]
    return Audit(value, own[kept], eligible.prices[kept], groupings, lines, watched)


def _rows_by_id(
    values: Table, sales: Table, key: list[str], amounts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each sale's row among the values, and whether its id has other values too."""
    ids, sold = _ids(values, sales, key)
    rows = ids.find(sold)
    parcels = pd.Series(amounts).groupby(connected_groups(*ids.forms()))
    return rows, np.append(parcels.transform("nunique", dropna=False) > 1, False)[rows]


def _rows_by_date(log: Table, sales: Table, key: list[str], eligible: Eligible) -> np.ndarray:
    if not np.isfinite(eligible.days).any():
        raise HomeworthError(f"{log.title} is a log, so {sales.title} needs a date of sale.")
    sale_days = np.full(len(sales), np.nan)
    sale_days[eligible.rows] = eligible.days
    ids, sold = _ids(log, sales, key)
    return last_before(ids, log.dates(["as_of"], None).floats, sold, sale_days)[eligible.rows]


def _ids(values: Table, sales: Table, key: list[str]) -> tuple[IdKeys, IdKeys]:
    known = pd.DataFrame({name: id_texts(sales, name) for name in key})
    ids = IdKeys.of(*(id_texts(values, name) for name in key_columns(values, key, known)))
    return ids, IdKeys.of(*(known[name] for name in key))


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
    advice = "Prices are not adjusted for time, so narrow that with --since and --until."
    return [
        line,
        *[advice] * bool(np.ptp(days) > 2 * DAYS_PER_YEAR),
        "Values that were set after a sale have seen it, and look better than they are.",
    ]
