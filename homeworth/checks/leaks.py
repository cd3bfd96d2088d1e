"""Finding the columns that give the price away, and blaming those that were made from it."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd

from homeworth.archive import Stored
from homeworth.checks.bands import find_bands, is_sorted_by_price
from homeworth.checks.leak_models import (
    ESSENTIAL_SHARE,
    Formula,
    best_formula,
    candidates,
    few_rates,
    with_a_rate,
)
from homeworth.checks.suspects import Suspects
from homeworth.errors import HomeworthError
from homeworth.sales.folds import Sales
from homeworth.sales.ordering import Line
from homeworth.tables.vocabulary import ASKING, EARLIER, PRICE, hints_at

# Median misses. A column that holds the price is within 2% of it even when it is rounded, where an
# asking price misses by a few percent. Several honest columns come closer than one, so less is
# allowed of a formula: no market's scatter is as small.
ALONE_MISS, LEAK_MISS = 0.02, 0.015
STRONG_MISS = 0.2
EXACT_MISS = 1e-7
# A column that follows the price more loosely cannot give it by itself.
MIN_CORRELATION = 0.6


class Finding(Stored):
    column: str
    formula: str
    # None for bands, which hold the price exactly, but give no one figure for it.
    miss: float | None
    is_price: bool = False

    def __str__(self) -> str:
        return self.formula + ("" if self.miss is None else f", to within {self.miss:.1%}")


@dataclass(frozen=True)
class Scan:
    leaks: list[Finding]
    strong: list[Finding]


def scan_for_leaks(suspects: Suspects, trusted: Collection[str] = ()) -> Scan:
    """After each leak is taken out, what is left is searched again."""
    correlations = _rank_correlations(suspects)
    related = correlations.index[correlations > MIN_CORRELATION]
    alone = {name: best_formula(suspects, (name,)) for name in related}
    alone = dict(sorted(alone.items(), key=lambda item: item[1].miss))
    asking = {name for name, formula in alone.items() if _is_asking_price(suspects, formula)}
    exempt = {*trusted, *filter(suspects.seems_size, suspects.columns)}
    exempt |= set(filter(suspects.seems_year, suspects.numbers))
    exempt |= {name for name in asking if hints_at(name, ASKING)}
    leaks = []
    for name in (name for name in alone if name not in exempt):
        formula = few_rates(suspects, name)
        formula = formula if name in asking or formula.miss < alone[name].miss else alone[name]
        leaks += [_finding(suspects, name, formula)] if formula.miss <= ALONE_MISS else []
    # A trusted column that gives the price by itself would hide every other.
    hiding = [name for name in {*trusted} & alone.keys() - asking if alone[name].miss <= ALONE_MISS]
    while True:
        left = suspects.without([*hiding, *(each.column for each in leaks)])
        bands = (
            Finding(column=name, formula=text, miss=None)
            for name, text in find_bands(left, list(correlations.index))
            if name not in exempt | asking
        )
        if not (
            found := _by_a_rate(left, exempt, {name: alone[name].miss for name in asking})
            or _by_a_formula(left, exempt)
            or list(islice(bands, 1))
        ):
            break
        leaks += found
    strong = [
        _finding(suspects, name, formula)
        for name, formula in alone.items()
        if name not in (leak.column for leak in leaks) and _is_strong(suspects, name, formula)
    ]
    return Scan(leaks, strong)


def _is_strong(suspects: Suspects, name: str, formula: Formula) -> bool:
    """A formula is fitted where its column is filled, and that says little if it seldom is."""
    is_usual = (np.nan_to_num(suspects.numbers[name]) != 0).mean() > 0.5
    return formula.miss <= STRONG_MISS and bool(is_usual or hints_at(name, PRICE | ASKING))


def sorted_by_price(train: Sales, trusted: Collection[str]) -> list[Line]:
    """The orders that give prices away, as those of ids that were dealt out by price do."""
    return [
        name
        for name, line in train.schema.lines.items()
        if not set(line.columns) & set(trusted)
        and is_sorted_by_price(train.meta[f"{name}_order"].to_numpy(), train.prices, LEAK_MISS)
    ]


class Leaking(HomeworthError):
    """`init` catches it, and changes the settings as it says."""

    def __init__(self, message: str, columns: list[Finding], orders: list[Line]) -> None:
        super().__init__(message)
        self.columns, self.orders = columns, orders


def refuse_leaks(columns: list[Finding], orders: list[Line]) -> None:
    causes = [f'"{leak.column}" gives the price away: {leak}' for leak in columns]
    remedy = "List it under data.exclude, or"
    if orders and not columns:
        causes = [f"The order by {orders[0]} gives the price away: the sales are sorted by it"]
        remedy = f"Set features.{orders[0]}_order to false, or list its column"
    if causes:
        advice = f"{remedy} under data.trust if it is known before the sale."
        raise Leaking(f"{'; '.join(causes)}. {advice}", columns, orders)


def _finding(suspects: Suspects, name: str, formula: Formula, remark: str = "") -> Finding:
    return Finding(
        column=name,
        formula=remark + formula.text,
        miss=formula.miss,
        is_price=suspects.seems_money(name),
    )


def _rank_correlations(suspects: Suspects) -> pd.Series:
    """Each number's |Spearman correlation| with the price where it is filled, strongest first."""
    prices = pd.Series(suspects.prices)

    def correlation(values: np.ndarray) -> float:
        known = np.nan_to_num(values) != 0
        ranks = pd.Series(values)[known].rank(), prices[known].rank()
        return abs(np.corrcoef(*ranks)[0, 1]) if min(each.nunique() for each in ranks) > 1 else 0

    found = {name: correlation(values) for name, values in suspects.numbers.items()}
    return pd.Series(found, dtype=float).sort_values(ascending=False, kind="stable")


def _is_asking_price(suspects: Suspects, formula: Formula) -> bool:
    """About the price, but with the scatter that bargaining leaves and arithmetic does not."""
    (name,) = formula.columns
    ratios = suspects.numbers[name] / suspects.prices
    ratios = ratios[ratios > 0]
    if not len(ratios) or not 0.85 < np.median(ratios) < 1.2 or formula.miss > STRONG_MISS:
        return False
    # Many homes sell for just what was asked, so it is the upper quartile that shows the scatter.
    scatter = np.nanquantile(np.abs(formula.guesses / suspects.prices - 1), 0.75)
    return bool(scatter > (0.005 if hints_at(name, ASKING) else ALONE_MISS))


def _by_a_rate(suspects: Suspects, exempt: set[str], asking: dict[str, float]) -> list[Finding]:
    """Before other formulas, so that of an index and a price divided by it, the index stays.

    What passes for an asking price is none if a rate explains most of its miss, which `asking` has.
    """
    return [
        _finding(suspects, name, formula)
        for name in suspects.numbers
        if name not in exempt
        for formula in sorted(with_a_rate(suspects, name), key=lambda each: each.miss)[:1]
        if formula.miss <= min(LEAK_MISS, ESSENTIAL_SHARE * asking.get(name, np.inf))
    ]


def _by_a_formula(suspects: Suspects, exempt: set[str]) -> list[Finding]:
    for names in candidates(suspects):
        formula = _pruned(suspects, best_formula(suspects, names))
        if formula.miss > LEAK_MISS or len(formula.columns) < 2:
            continue
        # A category is a bystander, and so is a column that only improves on the others a little.
        blameable = [
            name
            for name in formula.columns
            if name in suspects.numbers.keys() - exempt
            and max(formula.miss, 1e-3) < ESSENTIAL_SHARE * _without(suspects, formula, name).miss
        ]
        if culprits := _culprits(suspects, formula, blameable):
            remark = "it may be made from the price, or the other may: " if culprits[1:] else ""
            return [_finding(suspects, name, formula, remark) for name in culprits]
    return []


def _without(suspects: Suspects, formula: Formula, name: str) -> Formula:
    rest = tuple(each for each in formula.columns if each != name)
    if not suspects.numbers.keys() & set(rest):
        return replace(formula, miss=np.inf, columns=rest)
    return best_formula(suspects, rest)


def _pruned(suspects: Suspects, formula: Formula) -> Formula:
    for name in formula.columns if formula.miss <= LEAK_MISS else ():
        if (shorter := _without(suspects, formula, name)).miss <= 1.2 * formula.miss + 1e-9:
            formula = shorter
    return formula


def _culprits(suspects: Suspects, formula: Formula, names: list[str]) -> list[str]:
    """Each kind of evidence narrows the field, the strongest first. What is left is blamed."""

    def is_signed(name: str) -> bool:
        return bool((suspects.numbers[name] < 0).mean() > 0.02)

    def is_total(name: str) -> bool:
        share = np.nanmedian(suspects.numbers[name] / suspects.prices)
        return formula.is_sum and bool(share >= 1)

    tests = (
        suspects.blank_when_unsold.__contains__,
        # A difference from the price, or a percentage of it, goes below zero.
        is_signed,
        is_total,
        lambda name: _is_result(suspects, formula, name),
        suspects.seems_rate,
        lambda name: not hints_at(name, EARLIER | ASKING),
        suspects.seems_money,
    )
    for test in tests:
        names = [name for name in names if test(name)] or names
    return names


def _is_result(suspects: Suspects, formula: Formula, name: str) -> bool:
    """Whether a column's last digit is that of a result of the formula's other columns."""
    values, digit = suspects.numbers[name], _last_digit(suspects.numbers[name])
    if formula.miss < EXACT_MISS:
        # A difference has the finest digit of its terms, and nobody measures to seven decimals.
        terms = [suspects.numbers[each] for each in formula.columns if each in suspects.numbers]
        return digit == (min(map(_last_digit, terms)) if formula.is_sum else 0)
    # If the column's rounding causes the misses, errors ten times as large cause ten times theirs.
    errors = 10 * digit * np.random.default_rng(0).uniform(-0.5, 0.5, len(values))
    shaken = replace(suspects, numbers=suspects.numbers | {name: values + errors})
    return 7 < best_formula(shaken, formula.columns).miss / formula.miss < 14


def _last_digit(values: np.ndarray) -> float:
    """100 for numbers in round hundreds, 0.01 for two decimals; 0 if they are not rounded."""
    values = values[np.nan_to_num(values) != 0]
    for digit in 10.0 ** np.arange(6, -7, -1):
        if np.isclose(np.round(values / digit) * digit, values, rtol=1e-14, atol=0).mean() > 0.95:
            return float(digit)
    return 0.0
