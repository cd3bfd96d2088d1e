"""Which rows are market sales, with the reason for every row that is not."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from homeworth.checks import market_rules
from homeworth.checks.account import reason_text
from homeworth.checks.jumps import converted, refuse_a_jump
from homeworth.checks.repeats import find_repeats
from homeworth.errors import HomeworthError
from homeworth.params.sections import Data
from homeworth.params.writing import inline
from homeworth.sales.decisions import LEAVE_OUT, USE, decide
from homeworth.sales.filters import kept_by, read_days
from homeworth.sales.inference import number_column
from homeworth.sales.parcels import Joined, are_no_homes, built_after, lack_a_building
from homeworth.sales.prices import read_prices, refuse_mixed_currencies
from homeworth.sales.roles import Roles
from homeworth.sales.schema import id_texts
from homeworth.tables.dates import as_datetimes, day_text, read_day
from homeworth.tables.figures import figure_text
from homeworth.tables.table import Table
from homeworth.tables.text import match_name, unused_name
from homeworth.tables.vocabulary import AREA_UNIT, LOT, NOT_THE_WHOLE, hints_at

REVIEW_COLUMNS = ("file", "line", "date", "price", "reason", "estimate", "decision")


@dataclass(frozen=True)
class Eligible:
    """`rows` are the sales' positions in the table, and the other arrays are those rows'."""

    rows: np.ndarray
    prices: np.ndarray
    days: np.ndarray
    # Rows that must stay on one side of every split.
    group: np.ndarray
    # Where the user has said to use a sale, no screen may drop it.
    vouched: np.ndarray
    # For every row of the table: its file, line, ids, date and price, and why it was left out.
    ledger: pd.DataFrame
    findings: list[str]

    def take(self, at: np.ndarray) -> "Eligible":
        names = ("rows", "prices", "days", "group", "vouched")
        return replace(self, **{name: getattr(self, name)[at] for name in names})

    @property
    def left_out(self) -> dict[str, int]:
        return self.ledger["reason"].value_counts(sort=False).to_dict()


class _Sieve:
    """The first reason that applies to a row is its reason. The user's word comes before any."""

    def __init__(self, decided: np.ndarray) -> None:
        self.reasons: dict[str, np.ndarray] = {}
        self.kept, self.vouched = np.ones(len(decided), dtype=bool), decided == USE

    def drop(self, reason: str, among_kept: np.ndarray, even_vouched: bool = False) -> np.ndarray:
        rows = np.flatnonzero(self.kept)[among_kept]
        rows = rows if even_vouched else rows[~self.vouched[rows]]
        if len(rows):
            self.reasons[reason], self.kept[rows] = rows, False
        return rows


def find_sales(
    joined: Joined,
    roles: Roles,
    data: Data,
    decisions: Table | None = None,
    as_of: str | None = None,
) -> Eligible:
    table = joined.table
    prices, days = read_prices(table, roles.target), read_days(table, roles.date)
    prices = converted(prices, days, data.conversions)
    labels = {
        unused_name(name, REVIEW_COLUMNS): id_texts(table, name)
        for name in roles.ids or roles.address
    }
    ledger = table.sources.assign(**labels, date=as_datetimes(days), price=prices)
    decided = np.full(len(table), "")
    if decisions:
        # The date and the price may be under the names that the sales have for them.
        own = {"price": roles.target, "date": roles.date[0] if len(roles.date) == 1 else "date"}
        found = {match_name(name, decisions.names): ours for ours, name in own.items()}
        names = {name: ours for name, ours in found.items() if name and ours not in decisions.names}
        decided = decide(decisions.renamed(names), ledger, list(labels))
    sieve, findings = _Sieve(decided), list(joined.findings)
    kept = sieve.kept

    # First of all, so that later sales have no say in any other rule.
    last_day = read_day(as_of, "roll.as_of") if as_of else np.inf
    sieve.drop("after_the_valuation_date", np.floor(days) > last_day, even_vouched=True)
    sieve.drop("no_price", np.isnan(prices[kept]), even_vouched=True)
    sieve.drop("zero_or_negative_price", prices[kept] <= 0, even_vouched=True)
    sieve.drop("decision", decided[kept] == LEAVE_OUT)
    for number, rule in enumerate(data.keep):
        sieve.drop(
            f"keep[{number}] {rule.column}",
            ~kept_by(table, rule, f"data.keep[{number}]", roles)[kept],
        )
    _refuse_nothing_left(sieve, table)
    refuse_mixed_currencies(table, np.flatnonzero(kept), roles.features)
    unvouched = kept & ~sieve.vouched
    refuse_a_jump(prices[unvouched], days[unvouched], data.conversions)

    # Before the rules on prices, to which copies would make a rare price look customary.
    candidates = np.flatnonzero(kept)
    repeats = find_repeats(
        table, roles, candidates, prices[kept], days[kept], data.bundles == "drop", joined.key
    )
    sieve.drop("repeat", repeats.is_copy)
    for reason, applies in _not_of_the_building(joined, roles, data, days).items():
        sieve.drop(reason, applies[kept])
    _refuse_nothing_left(sieve, table)
    findings += _drop_other_prices(sieve, prices, table, roles, data)
    sieve.drop("part_of_a_larger_sale", repeats.is_part[kept[candidates]])
    sieve.drop("bundle", repeats.is_bundle[kept[candidates]])
    if len(lone := sieve.drop("lone_date", market_rules.lone_dates(days[kept]))):
        findings.append(
            f"Dates years from the rest, such as {day_text(days[lone[0]])}, are left out."
        )
    if len(np.unique(prices[kept])) < 2:
        raise HomeworthError(
            f'Every sale has the same "{roles.target}", so there is nothing to learn.'
        )

    codes = np.full(len(table), -1)
    for code, rows in enumerate(sieve.reasons.values()):
        codes[rows] = code
    return Eligible(
        rows=np.flatnonzero(kept),
        prices=prices[kept],
        days=days[kept],
        group=repeats.group[kept[candidates]],
        vouched=sieve.vouched[kept],
        ledger=ledger.assign(
            reason=pd.Categorical.from_codes(codes, pd.Index(sieve.reasons, dtype="str"))
        ),
        findings=findings,
    )


def _refuse_nothing_left(sieve: _Sieve, table: Table) -> None:
    if not sieve.kept.any():
        counts = "; ".join(
            f"{reason_text(reason)}: {len(rows):,}" for reason, rows in sieve.reasons.items()
        )
        raise HomeworthError(f"No sale in {table.title} is left to learn from ({counts}).")


def _not_of_the_building(
    joined: Joined, roles: Roles, data: Data, days: np.ndarray
) -> dict[str, np.ndarray]:
    """By reason, the rows that are no sale of a building that the table describes."""
    return {
        "no_parcel": joined.is_undescribed,
        "not_a_home": are_no_homes(joined.table, data),
        "no_building": lack_a_building(joined.table, roles.size),
        # Only a roll describes each home as it stands today. Elsewhere this may be a sale off plan.
        "before_it_was_built": built_after(
            joined.table, roles.built if joined.parcels else [], days
        ),
    }


def _drop_other_prices(
    sieve: _Sieve, prices: np.ndarray, table: Table, roles: Roles, data: Data
) -> list[str]:
    """Token prices, nominal prices and a second market. Returns what the user should be told."""
    rows, findings = np.flatnonzero(sieve.kept), []
    prices = prices[rows]
    is_nominal = market_rules.nominal_prices(prices) & bool(data.token_price)
    for name in roles.features if is_nominal.any() else ():
        if hints_at(name, AREA_UNIT) and not hints_at(name, LOT | NOT_THE_WHOLE):
            sizes = number_column(table, name).read(table)[0][rows]
            is_nominal &= ~market_rules.are_tiny(prices, is_nominal, sizes)
    # No rent is under a ten-thousandth of a price.
    is_real = ~is_nominal & ~market_rules.token_prices(prices, 1e-4)
    is_other = np.zeros(len(rows), dtype=bool)
    if data.one_market and (market := market_rules.second_market(prices[is_real])):
        is_other[is_real] = market.rows
        side = "max" if market.median < market.main_median else "min"
        rule = {"column": roles.target, side: float(f"{market.boundary:.2g}")}
        findings.append(
            f"There are two markets here, such as rents and sales: {is_other.sum():,} prices are "
            f"around {figure_text(market.median)}, and the rest around "
            f"{figure_text(market.main_median)}. The first are left out. To study those instead, "
            f"set data.keep: {inline([rule])}"
        )
    is_token = np.zeros(len(rows), dtype=bool)
    is_token[~is_other] = market_rules.token_prices(prices[~is_other], data.token_price)
    for reason, applies in {
        "token_price": is_token,
        "nominal_price": is_nominal,
        "other_market": is_other,
    }.items():
        sieve.drop(reason, applies[sieve.kept[rows]])
    if "nominal_price" in sieve.reasons:
        example = figure_text(prices[is_nominal & ~is_token][0])
        findings.append(
            f"Prices such as {example} are on many deeds, with few near them: they are nominal."
        )
    return findings
