"""Quick models that try to give the price, almost exactly, from a few columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product
from typing import Literal

import numpy as np

from homeworth.checks.suspects import Suspects
from homeworth.numerics.blocks import spread_sample

# Fewer rows than this fit any formula.
MIN_ROWS = 12
# Leaks are made from the price and a few other columns. Honest models need many.
MAX_TERMS = 5
# A category with more values would fit the sample by memory.
MAX_CATEGORIES = 60
# The share of the rows that a robust fit keeps. The others may be typing errors.
KEPT_SHARE = 0.75
MAX_RATES = 12
# A column that was made from the price leaves at most this share of the miss without it.
ESSENTIAL_SHARE = 0.25
_SCREENING_ROWS = 200


@dataclass(frozen=True)
class Formula:
    form: Literal["sum", "product", "additive"]
    text: str
    # The median of |guess / price − 1|.
    miss: float
    columns: tuple[str, ...]
    # The price that it gives for each row; NaN where it gives none.
    guesses: np.ndarray

    @property
    def is_sum(self) -> bool:
        return self.form == "sum"


def candidates(suspects: Suspects) -> Iterator[tuple[str, ...]]:
    """Small sets of columns that may give the price: close pairs, then a greedy search's steps."""
    yield from _close_pairs(suspects)
    chosen = _forward_selection(suspects)
    yield from (tuple(chosen[:count]) for count in range(2, len(chosen) + 1))


def best_formula(suspects: Suspects, names: tuple[str, ...]) -> Formula:
    """Of: a sum; one column times, or dividing, a sum of the others; and an additive model."""
    numbers = [name for name in names if name in suspects.numbers]
    formulas = [_additive(suspects, names)] if len(names) > 1 or numbers else []
    if numbers:
        formulas.append(_linear(suspects, names, None, 0))
    if len(numbers) > 2:
        formulas.append(_additive(suspects, names, with_products=True))
    formulas += [_linear(suspects, names, *each) for each in product(numbers, (1, -1))]
    # A flexible model must earn its place over an exact formula.
    return min(formulas, key=lambda each: each.miss * (1.2 if each.form == "additive" else 1))


def with_a_rate(suspects: Suspects, name: str) -> Iterator[Formula]:
    """The price as the column times a rate that depends on one category, or on the date.

    The rate cancels between two sales of one class, so the classes may be as many as they like.
    """
    with np.errstate(all="ignore"):
        logs, prices = np.log(suspects.numbers[name]), np.log(suspects.prices)
    for other, codes in suspects.categories.items():
        order = np.flatnonzero(np.isfinite(logs))
        order = order[np.argsort(codes[order], kind="stable")]
        steps = np.diff(prices[order])
        is_pair = (np.diff(codes[order]) == 0) & (steps != 0)
        if is_pair.sum() >= 2 * MIN_ROWS:
            miss = np.median(np.abs(steps - np.diff(logs[order]))[is_pair]) / np.sqrt(2)
            if miss < ESSENTIAL_SHARE * np.median(np.abs(steps[is_pair])) / np.sqrt(2):
                text = f'the price is "{name}" × a rate for each "{other}"'
                yield Formula("product", text, float(miss), (name, other), suspects.prices)


def few_rates(suspects: Suspects, name: str) -> Formula:
    """The column as one of a few shares of the price, as a commission is."""
    pairs = np.unique(np.column_stack([suspects.numbers[name], suspects.prices]), axis=0)
    logs = np.sort(np.log(np.divide(*pairs[pairs[:, 0] > 0].T)))
    # Rates lie apart, and the rounding of the column scatters each a little.
    rates = np.split(logs, np.flatnonzero(np.diff(logs) > 0.005) + 1)
    tight = [each for each in sorted(rates, key=len)[-MAX_RATES:] if len(each) >= 5]
    tight = [each - np.median(each) for each in tight if np.ptp(each) < 0.01]
    holds = sum(map(len, tight)) > max(0.8 * len(logs), 2 * MIN_ROWS)
    miss = float(np.median(np.abs(np.concatenate(tight)))) if holds else np.inf
    text = f'"{name}" is one of {len(tight)} fixed shares of the price'
    return Formula("product", text, miss, (name,), suspects.prices)


def _miss(guesses: np.ndarray, prices: np.ndarray) -> float:
    known = np.isfinite(guesses)
    if known.sum() < max(MIN_ROWS, 0.02 * len(prices)):
        return np.inf
    miss, plain = (
        float(np.median(np.abs(each / prices[known] - 1)))
        for each in (guesses[known], np.median(prices[known]))
    )
    # Where all prices are about one, any formula gives them, and the closer the more it must add.
    return miss if miss < (0.6 if miss > 0.02 else ESSENTIAL_SHARE) * plain else np.inf


def _linear(suspects: Suspects, names: tuple[str, ...], pivot: str | None, power: int) -> Formula:
    """price = pivot^power × (a constant for each category + Σ coefficient × column)."""
    prices, terms = suspects.prices, [name for name in names if name != pivot]
    numbers = [np.nan_to_num(suspects.numbers[name]) for name in terms if name in suspects.numbers]
    labels = [suspects.categories[name] for name in terms if name in suspects.categories]
    with np.errstate(all="ignore"):
        factor = suspects.numbers[pivot] ** float(power) if pivot else np.ones(len(prices))
    known = np.isfinite(factor) & (factor != 0) & (np.any(numbers, axis=0) | (not numbers))
    x = np.column_stack([np.ones(len(prices)), *numbers, *map(_indicators, labels)])
    # Divided by the price, so that it is the relative misses that are least.
    relative = x[known] * (factor / prices)[known, None]
    guesses = np.full(len(prices), np.nan)
    guesses[known] = _robust_fit(relative, np.ones(known.sum())) * prices[known]

    rest = " and ".join(f'"{name}"' for name in terms)
    if pivot is None:
        text = f"a {'sum of multiples' if terms[1:] else 'multiple'} of {rest}"
    elif not terms:
        text = f'{"a multiple of" if power > 0 else "a constant ÷"} "{pivot}"'
    else:
        operand = f"an amount set by {rest}," if labels or terms[1:] else f"a multiple of {rest}"
        text = f'{operand} {"×" if power > 0 else "÷"} "{pivot}"'
    form: Literal["sum", "product"] = "product" if pivot else "sum"
    return Formula(form, f"the price is {text}", _miss(guesses, prices), names, guesses)


def _additive(suspects: Suspects, names: tuple[str, ...], with_products: bool = False) -> Formula:
    """log price = Σ a spline of each number + an effect of each category.

    The products of the numbers, and of their squares, add the likes of years × a yearly gain.
    """
    known = np.ones(len(suspects.prices), dtype=bool)
    if len(names) == 1:
        known = np.nan_to_num(suspects.numbers[names[0]]) != 0
    guesses = np.full(len(known), np.nan)
    if known.sum() >= MIN_ROWS:
        x = [np.ones(known.sum()), *(_basis(suspects, name, known) for name in names)]
        numbers = [
            np.nan_to_num(suspects.numbers[name]) for name in names if name in suspects.numbers
        ]
        for first, second in combinations(numbers if with_products else [], 2):
            first, second = first - np.median(first), second - np.median(second)
            x += [first * second, first * second**2, first**2 * second]
        logs = _robust_fit(np.column_stack(x), np.log(suspects.prices[known]))
        guesses[known] = np.exp(np.clip(logs, -50, 50))
    text = "the price follows from " + " and ".join(f'"{name}"' for name in names)
    return Formula("additive", text, _miss(guesses, suspects.prices), names, guesses)


def _robust_fit(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Least trimmed squares by concentration steps. Returns leave-one-out predictions, (n,)."""
    if len(y) < max(MIN_ROWS, 3 * x.shape[1]):
        return np.full(len(y), np.nan)
    usual, largest = np.quantile(np.abs(x), [0.99, 1], axis=0)
    x = x / np.maximum(usual, largest * 1e-6 + 1e-30)
    # The first step leaves out rows with wild values, which would otherwise pull the fit to them.
    kept = np.abs(x).max(axis=1) <= 2
    for _ in range(5):
        inverse = np.linalg.pinv(x[kept].T @ x[kept], rtol=1e-13, hermitian=True)
        residuals = y - x @ (inverse @ (x[kept].T @ y[kept]))
        leverage = kept * ((x @ inverse) * x).sum(axis=1)
        left_out = residuals / np.maximum(1 - leverage, 1e-3)
        kept = np.abs(left_out) <= np.quantile(np.abs(left_out), KEPT_SHARE)
    return y - left_out


def _indicators(codes: np.ndarray) -> np.ndarray:
    """Of the commonest categories, but for the first, which the constant stands for."""
    counts = np.bincount(codes)
    common = np.argsort(-counts, kind="stable")[1 : min(MAX_CATEGORIES, len(codes) // 8)]
    return (codes[:, None] == common[counts[common] >= 3]).astype(float)


def _basis(suspects: Suspects, name: str, rows: np.ndarray) -> np.ndarray:
    """A number as a linear spline, of its log if it is positive; a category as indicators."""
    if name in suspects.categories:
        return _indicators(suspects.categories[name][rows])
    values = suspects.numbers[name][rows]
    known = np.isfinite(values)
    if known.any() and (values[known] > 0).all():
        values = np.log(values)
    if not known.any() or not np.ptp(values[known]):
        return known[:, None].astype(float)
    knots = np.unique(
        np.quantile(values[known], np.linspace(0.001, 0.999, min(len(values) // 25, 7) + 2))
    )
    ramps = np.clip(
        (np.nan_to_num(values, nan=knots[0])[:, None] - knots[:-1]) / np.diff(knots), 0, 1
    )
    return ramps if known.all() else np.column_stack([ramps, known])


def _forward_selection(suspects: Suspects) -> list[str]:
    """Greedily add the column whose basis explains most of what the chosen ones leave."""
    rows = np.zeros(len(suspects.prices), dtype=bool)
    rows[spread_sample(len(rows), 1_000)] = True
    bases = {
        name: _basis(suspects, name, rows) for name in (*suspects.numbers, *suspects.categories)
    }
    y, x = np.log(suspects.prices[rows]), np.ones((rows.sum(), 1))
    chosen: list[str] = []
    kept = np.ones(len(y), dtype=bool)
    while bases and len(chosen) < MAX_TERMS:
        vectors, sizes, _ = np.linalg.svd(x[kept], full_matrices=False)
        span = vectors[:, sizes > 1e-9 * sizes[0]]
        residuals = y[kept] - span @ (span.T @ y[kept])
        scores = {name: _score(basis[kept], span, residuals) for name, basis in bases.items()}
        chosen.append(min(scores, key=scores.__getitem__))
        x = np.hstack([x, bases.pop(chosen[-1])])
        misses = np.abs(y - _robust_fit(x, y))
        if np.isnan(misses).any():
            return chosen[:-1]
        kept = misses <= np.quantile(misses, 0.9)
    return chosen


def _score(basis: np.ndarray, span: np.ndarray, residuals: np.ndarray) -> float:
    """The generalised cross-validation error once `basis` (n, k) joins the orthonormal `span`."""
    within, along = span.T @ basis, basis.T @ residuals
    gram = basis.T @ basis - within.T @ within + 1e-6 * np.eye(len(along))
    left = residuals @ residuals - along @ np.linalg.solve(gram, along)
    return float(left / max(len(residuals) - span.shape[1] - len(along), 1e-3) ** 2)


def _close_pairs(suspects: Suspects) -> Iterator[tuple[str, str]]:
    """Pairs whose product or quotient is in proportion to the price, on the rows that have both."""
    names, sample = list(suspects.numbers), spread_sample(len(suspects.prices), _SCREENING_ROWS)
    log_prices = np.log(suspects.prices[sample])
    with np.errstate(all="ignore"):
        logs = np.log(
            np.reshape([each[sample] for each in suspects.numbers.values()], (-1, len(log_prices)))
        )
    logs[~np.isfinite(logs)] = np.nan
    # Steps from row to row cancel the formula's unknown factor, so no median is needed.
    steps, price_steps = np.diff(logs).astype(np.float32), np.diff(log_prices).astype(np.float32)
    for first, sign in product(range(len(names)), (1, -1)):
        distances = np.abs(steps[first] - price_steps + sign * steps)
        close, known = (distances < 0.05).sum(axis=1), np.isfinite(distances).sum(axis=1)
        for second in np.flatnonzero((close > 0.4 * known) & (known >= MIN_ROWS - 1)):
            if second > first or (sign < 0 and second != first):
                yield names[first], names[second]
