"""Finding columns that give the price away, by trying the simple formulas that make them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from homeworth.archive import Stored
from homeworth.errors import HomeworthError
from homeworth.numerics.blocks import spread_sample
from homeworth.reading.inference import infer_column
from homeworth.reading.schema import Schema
from homeworth.reading.table import Table
from homeworth.reading.text import words_of

# Median misses of the best formula. Leaks are within about 1%; honest columns miss by 13% and more.
LEAK_MISS = 0.02
STRONG_MISS = 0.2
SAMPLE_ROWS = 2_000
SCREENING_ROWS = 200
MIN_ROWS = 12
MAX_TERMS = 6
_PRICE_WORDS = {
    "price", "value", "valuation", "assessed", "assessment", "appraised", "appraisal", "asking",
    "estimate", "tax", "amount", "cost", "rent", "fee", "usd", "eur", "ppsf", "psf", "psm", "av",
    "preis", "prix", "precio", "preço", "preco", "prezzo", "cena", "valor", "单价", "总价",
}  # fmt: skip


class Finding(Stored):
    column: str
    formula: str
    miss: float
    is_price: bool

    def __str__(self) -> str:
        return f"{self.formula} to within {self.miss:.1%}"


@dataclass(frozen=True)
class Scan:
    leaks: list[Finding]
    strong: list[Finding]


def scan_for_leaks(
    schema: Schema, homes: pd.DataFrame, prices: np.ndarray, trusted: Collection[str] = ()
) -> Scan:
    """Give it training rows only."""
    sample = spread_sample(len(homes), SAMPLE_ROWS)
    numbers = [column for column in schema.features if column.kind == "number"]
    columns = {column.name: homes[column.name].to_numpy()[sample] for column in numbers}
    money = {
        column.name
        for column in numbers
        if words_of(column.name) & _PRICE_WORDS or "/" in column.unit
    }
    prices = prices[sample]
    alone = {name: _alone(name, values, prices, name in money) for name, values in columns.items()}
    singles = sorted(filter(None, alone.values()), key=lambda finding: finding.miss)
    leaks = [finding for finding in singles if finding.miss <= LEAK_MISS]
    # A part that is a leak by itself, such as a tax, is still a part of a total.
    for total in _totals(columns, prices, money):
        if total.column not in _columns_of(leaks):
            leaks.append(total)
    rest = {name: values for name, values in columns.items() if name not in _columns_of(leaks)}
    for product, pair in _products(rest, prices, money):
        if pair.isdisjoint(_columns_of(leaks)):
            leaks.append(product)
    leaks = [leak for leak in leaks if leak.column not in trusted]
    strong = [
        each
        for each in singles
        if each.miss <= STRONG_MISS and each.column not in _columns_of(leaks)
    ]
    return Scan(leaks, strong)


def excluded_leaks(
    table: Table, excluded: list[str], schema: Schema, homes: pd.DataFrame, prices: np.ndarray
) -> list[Finding]:
    """Which of the excluded columns would have given the price away."""
    rows = homes.index.to_numpy()
    columns = [
        infer_column(table, name, rows) for name in excluded if name not in (*homes, schema.target)
    ]
    numbers = [column for column in columns if column.kind == "number"]
    if not numbers:
        return []
    homes = homes.join(pd.DataFrame({column.name: column.read(table)[0] for column in numbers}))
    scan = scan_for_leaks(
        schema.model_copy(update={"features": [*schema.features, *numbers]}), homes, prices
    )
    return [leak for leak in scan.leaks if leak.column in excluded]


def _columns_of(findings: list[Finding]) -> set[str]:
    return {finding.column for finding in findings}


def refuse_leaks(scan: Scan) -> None:
    if scan.leaks:
        causes = "; ".join(f'"{leak.column}" gives the price away: {leak}' for leak in scan.leaks)
        raise HomeworthError(
            f"{causes}. List it under data.exclude, "
            "or under data.trust if it is known before the sale."
        )


def _miss(guesses: np.ndarray, prices: np.ndarray) -> float:
    """The median miss, or infinity where the formula does little better than one price for all."""
    if len(prices) < MIN_ROWS:
        return np.inf
    miss = float(np.median(np.abs(guesses / prices - 1)))
    plain = float(np.median(np.abs(np.median(prices) / prices - 1)))
    return miss if miss < (0.2 if miss <= LEAK_MISS else 0.6) * plain else np.inf


def _alone(name: str, values: np.ndarray, prices: np.ndarray, is_price: bool) -> Finding | None:
    known = np.isfinite(values) & (values != 0)
    if known.sum() < max(MIN_ROWS, 0.02 * len(values)):
        return None
    values, prices = values[known], prices[known]
    factor = np.median(prices / values)
    formulas = {f'the price is {factor:.4g} × "{name}"': _miss(factor * values, prices)}
    if min(formulas.values()) > LEAK_MISS and len(np.unique(values)) >= MIN_ROWS:
        formulas[f'the price follows from "{name}"'] = _miss(_along_curve(values, prices), prices)
    formula = min(formulas, key=formulas.__getitem__)
    return (
        Finding(column=name, formula=formula, miss=formulas[formula], is_price=is_price)
        if formulas[formula] < np.inf
        else None
    )


def _along_curve(values: np.ndarray, prices: np.ndarray) -> np.ndarray:
    """Any rising or falling function, such as a log or a tax in bands, by matched quantiles."""
    shares = np.linspace(0, 1, min(len(values) // 4, 30))
    rises = np.median(prices[values >= np.median(values)]) >= np.median(
        prices[values <= np.median(values)]
    )
    return np.interp(
        values, np.quantile(values, shares), np.quantile(prices, shares if rises else 1 - shares)
    )


def _totals(
    columns: dict[str, np.ndarray], prices: np.ndarray, money: set[str]
) -> Iterator[Finding]:
    """Columns that, plus or minus a few others, are the price."""
    names = list(columns)
    terms = (
        np.nan_to_num(np.array(list(columns.values())).reshape(len(names), len(prices))) / prices
    )
    sizes = np.median(terms, axis=1)
    moves = np.vstack([terms, -terms])[:, spread_sample(len(prices), SCREENING_ROWS)]
    explained: set[str] = set()
    for start in [at for at in np.argsort(-sizes) if 0.25 < sizes[at] < 4][:10]:
        total, used, formula = terms[start], [start], f'"{names[start]}"'
        while len(used) < MAX_TERMS:
            shortfall = total[spread_sample(len(prices), SCREENING_ROWS)] - 1
            misses = np.median(np.abs(shortfall + moves), axis=1)
            misses[used + [at + len(names) for at in used]] = np.inf
            negative, at = divmod(int(misses.argmin()), len(names))
            if not misses.min() < 0.95 * np.median(np.abs(shortfall)):
                break
            total = total + (-terms[at] if negative else terms[at])
            used, formula = [*used, at], f'{formula} {"−" if negative else "+"} "{names[at]}"'
        # Sums are exact but for rounding; an assessment's parts come near the price honestly.
        miss = _miss(total * prices, prices)
        if len(used) > 1 and miss <= LEAK_MISS / 2 and names[start] not in explained:
            explained |= {names[at] for at in used}
            yield Finding(
                column=names[start],
                formula=f"the price is {formula}",
                miss=miss,
                is_price=names[start] in money,
            )


def _products(
    columns: dict[str, np.ndarray], prices: np.ndarray, money: set[str]
) -> Iterator[tuple[Finding, set[str]]]:
    """Pairs whose product or quotient is in proportion to the price."""
    names = list(columns)
    with np.errstate(all="ignore"):
        logs = np.log(np.array(list(columns.values())).reshape(len(names), len(prices)))
    logs[~np.isfinite(logs)] = np.nan
    screened = spread_sample(len(prices), SCREENING_ROWS)
    for first, second, sign in _close_pairs(logs[:, screened], np.log(prices[screened])):
        combined = np.exp(logs[first] + sign * logs[second])
        known = np.isfinite(combined)
        factor = np.median(prices[known] / combined[known])
        miss = _miss(factor * combined[known], prices[known])
        if miss <= LEAK_MISS:
            pair = names[first], names[second]
            # Of a price per area and an area, the computed one has a price's name, or more values.
            culprit = max(
                pair,
                key=lambda name: (
                    name in money,
                    "per" in words_of(name),
                    len(np.unique(columns[name])),
                ),
            )
            formula = (
                f'the price is {factor:.4g} × "{pair[0]}" {"×" if sign > 0 else "÷"} "{pair[1]}"'
            )
            yield (
                Finding(column=culprit, formula=formula, miss=miss, is_price=culprit in money),
                set(pair),
            )


def _close_pairs(logs: np.ndarray, log_prices: np.ndarray) -> Iterator[tuple[int, int, int]]:
    # Steps from row to row cancel the formula's unknown factor, so no median is needed.
    steps, price_steps = np.diff(logs).astype(np.float32), np.diff(log_prices).astype(np.float32)
    for first in range(len(logs)):
        for sign in (1, -1):
            distances = np.abs(steps[first] - price_steps + sign * steps)
            close, known = (
                (distances < 2.5 * LEAK_MISS).sum(axis=1),
                np.isfinite(distances).sum(axis=1),
            )
            for second in np.flatnonzero((close > 0.4 * known) & (known >= MIN_ROWS - 1)):
                if second > first or (sign < 0 and second != first):
                    yield first, int(second), sign
