"""The second sign of a leak: classes whose prices do not overlap, though scatter would mix them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from homeworth.checks.baseline import robust_deviation
from homeworth.checks.suspects import Suspects
from homeworth.preparation.features.phrases import Phrases

# Classes are bands if half the baseline's scatter would have them overlap this many times as much.
TIMES = 10
# Bands of a price per unit are looked for under this many of the strongest numbers.
MAX_DIVISORS = 4
# And bands within a group, under this many categories: those with the most values come last.
MAX_GROUPINGS = 6


def find_bands(suspects: Suspects, strongest: list[str]) -> Iterator[tuple[str, str]]:
    """Each column whose values, or words, are bands of the price; and that in words."""
    logs, whole = np.log(suspects.prices), np.zeros(len(suspects.prices), dtype=int)
    scales: list[tuple[str, str | None, np.ndarray, np.ndarray]] = [
        ("the price", None, logs, whole)
    ]
    for name in [name for name in strongest if name in suspects.numbers][:MAX_DIVISORS]:
        values = np.where(suspects.numbers[name] > 0, suspects.numbers[name], np.nan)
        scales.append((f'the price per "{name}"', name, logs - np.log(values), whole))
    for name, groups in list(suspects.categories.items())[-MAX_GROUPINGS:]:
        scales.append((f'the price within each "{name}"', name, logs, groups))
    classes = suspects.categories | {
        name: pd.factorize(values, use_na_sentinel=False)[0]
        for name, values in suspects.numbers.items()
    }
    homes, struck = suspects.sample.homes, list(suspects.struck)
    fitted = (Phrases.fit_transform(name, homes[name].array, struck) for name in suspects.texts)
    words = [(vocabulary, vectors > 0) for vocabulary, vectors in filter(None, fitted)]
    for title, own, amounts, groups in scales:
        order = _in_order(amounts, groups)
        for name in (name for name in suspects.columns if name in classes and name != own):
            # A band may be filled in for some sales only, or be blank below a price.
            is_filled = suspects.is_filled(name)
            tries = [order] if is_filled.all() else [order, order[is_filled[order]]]
            if any(_are_bands(suspects, classes[name], amounts, groups, each) for each in tries):
                yield name, f"its values are bands of {title}"
        for vocabulary, has in words:
            # Only a phrase whose sales come in few runs can be one, which is found for all at once.
            runs = (has[order[1:]] != has[order[:-1]]).sum(axis=0).A1
            found = np.flatnonzero(runs < has[order].sum(axis=0).A1 / 2)
            for at in sorted(found, key=lambda at: -len(vocabulary.phrases[at])):
                if _are_bands(suspects, has[:, at].toarray()[:, 0] * 1, amounts, groups, order):
                    word = vocabulary.phrases[at]
                    yield vocabulary.column, f'its words, such as "{word}", are bands of {title}'
    yield from _ranks(suspects, logs)


def _ranks(suspects: Suspects, logs: np.ndarray) -> Iterator[tuple[str, str]]:
    """Bands of one sale each: a number that sorts a group's sales just as their prices do."""
    schema, homes = suspects.sample.schema, suspects.sample.homes
    years = pd.factorize(homes[schema.date.name].dt.year)[0] + 1 if schema.date else 0 * logs
    for own, codes in list(suspects.categories.items())[-MAX_GROUPINGS:]:
        for groups in (codes, codes * (years.max() + 1) + years):
            order = _in_order(logs, groups)
            is_pair = (np.diff(groups[order]) == 0) & (np.diff(logs[order]) > 0)
            for name, values in suspects.numbers.items():
                steps = np.sign(np.nan_to_num(np.diff(values[order])[is_pair]))
                n_steps = np.count_nonzero(steps)
                # Honest classes of a few values step only where one ends and the next begins.
                is_fine = n_steps > 4 * TIMES and len(np.unique(values)) > 4 * TIMES
                if is_fine and abs(steps.sum()) > (1 - 1 / TIMES) * n_steps:
                    yield name, f'it ranks the prices within each "{own}"'


def _in_order(amounts: np.ndarray, groups: np.ndarray) -> np.ndarray:
    order = np.lexsort((amounts, groups))
    return order[np.isfinite(amounts[order])]


def _are_bands(
    suspects: Suspects,
    codes: np.ndarray,
    amounts: np.ndarray,
    groups: np.ndarray,
    order: np.ndarray,
) -> bool:
    """A runs test. Honest classes that do not overlap lie apart, so jiggling hardly mixes them.

    Bands are cut where prices are dense, and the least jiggle mixes them.
    """
    codes, amounts, groups = codes[order], amounts[order], groups[order]
    cells = pd.factorize(groups * (codes.max(initial=0) + 1) + codes)[0]

    def overlaps(order: np.ndarray | slice) -> int:
        return np.count_nonzero(np.diff(cells[order])) - cells.max(initial=0)

    found, random = overlaps(slice(None)), np.random.default_rng(0)
    if overlaps(np.lexsort((random.random(len(cells)), groups))) < TIMES * max(found, 1):
        return False
    # The baseline's own misses are no scatter of the prices, so a class's spread caps it.
    spread = robust_deviation(
        amounts - pd.Series(amounts).groupby(cells).transform("median").to_numpy()
    )
    jiggles = random.normal(0, min(suspects.scatter, spread) / 2, (5, len(cells)))
    expected = np.mean([overlaps(np.lexsort((amounts + each, groups))) for each in jiggles])
    return bool(expected >= TIMES * (found + 0.5))


def is_sorted_by_price(positions: np.ndarray, prices: np.ndarray, least_miss: float) -> bool:
    """Whether a home's neighbours in an order give its price more closely than a market allows.

    In an honest order, a third of the prices lie between those on either side.
    """
    first = np.unique(positions, return_index=True)[1]
    logs = np.log(prices[first[np.isfinite(positions[first])]])
    steps = np.diff(logs)
    turns = np.sign(steps[steps != 0][1:] * steps[steps != 0][:-1])
    if len(turns) < TIMES:
        return False
    is_exact = np.median(np.abs(steps)) < min(least_miss, robust_deviation(logs) / TIMES)
    return bool(is_exact or turns.mean() > 0.5)
