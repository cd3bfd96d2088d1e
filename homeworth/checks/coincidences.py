"""Whether rows that match do so more often than the table's own rate of chance matches explains."""

import numpy as np
import pandas as pd

from homeworth.checks.baseline import robust_deviation
from homeworth.sales.identity import NO_HOME

# So many rows with one price on one day that chance gives fewer than this.
RARE_CHANCE = 0.005
# Matches are real if there are this many times as many as chance gives.
TIMES_CHANCE = 4


def same_day_and_price(prices: np.ndarray, days: np.ndarray) -> np.ndarray:
    return same_key(pd.factorize(prices)[0], days)


def same_key(numbers: np.ndarray, days: np.ndarray) -> np.ndarray:
    """One number for rows with one number and one day; NO_HOME for those that lack either."""
    keys = pd.DataFrame({"number": numbers, "day": np.where(numbers == NO_HOME, np.nan, days)})
    groups = keys.groupby(["number", "day"], sort=False).ngroup()
    return groups.fillna(NO_HOME).to_numpy(int, copy=True)


def rare_coincidences(prices: np.ndarray, days: np.ndarray) -> np.ndarray:
    """A number for rows that share a date and a price more often than chance explains; else -1.

    A binomial test: each other sale at the price falls on the day with that day's share of sales.
    """
    from scipy.special import bdtrc

    key = same_day_and_price(prices, days)
    dated = key != NO_HOME
    if not dated.any():
        return key
    together, at_price, on_day = (
        np.bincount(codes)[codes]
        for codes in (key[dated], pd.factorize(prices[dated])[0], pd.factorize(days[dated])[0])
    )
    # The day's share leaves these rows out, but is never less than that of an even spread.
    dates = np.unique(days[dated])
    even = np.median(np.diff(dates)) if len(dates) < 0.5 * dated.sum() and len(dates) > 1 else 1
    share = np.maximum((on_day - together) / dated.sum(), min(even / (np.ptp(dates) + 1), 1))
    chance = bdtrc(np.maximum(together - 2, 0), np.maximum(at_price - 1, 1), share)
    # In a small file, a laxer test still takes only a row or two by mistake.
    is_rare = chance < max(RARE_CHANCE, 3 / dated.sum())
    key[np.flatnonzero(dated)[(together < 2) | ~is_rare]] = NO_HOME
    return key


def are_beyond_chance(
    cells: np.ndarray, prices: np.ndarray, days: np.ndarray, n_matches: int
) -> bool:
    """Whether rows that agree in `cells` (a hash), price and date are the same sales.

    Distinct sales agree as often with one on the next date, or at the next price; copies do not.
    """
    varied, fixed = (days, prices) if len(np.unique(np.nan_to_num(days))) > 5 else (prices, days)
    steps = np.unique(np.nan_to_num(varied), return_inverse=True)[1]
    alike = pd.DataFrame({"cells": cells, "fixed": fixed})
    alike = alike.groupby(["cells", "fixed"], dropna=False, sort=False).ngroup().to_numpy()
    keys = np.unique(alike * (steps.max() + 2) + steps)
    # Two dates side by side hold twice as many pairs as one does.
    return bool(n_matches > TIMES_CHANCE * (np.diff(keys) == 1).sum() / 2)


def are_totals(
    days: np.ndarray, prices: np.ndarray, residuals: np.ndarray, is_matched: np.ndarray
) -> np.ndarray:
    """Rows with one date and price, which is nearer the sum of their estimates than each of them.

    Where chance explains the match, only rows that are surely dear are asked.
    """
    scatter = robust_deviation(residuals[~is_matched] if (~is_matched).any() else residuals)
    key = same_day_and_price(prices, days)
    asked = np.flatnonzero((key >= 0) & (is_matched | (residuals > 2 * scatter)))
    deed = pd.factorize(key[asked])[0]
    counts = np.bincount(deed)
    as_one_each = np.sqrt(np.bincount(deed, residuals[asked] ** 2) / counts)
    as_a_total = np.abs(np.log(np.bincount(deed, np.exp(-residuals[asked]))))
    is_total = (counts > 1) & (as_a_total + scatter < as_one_each)
    found = np.zeros(len(days), dtype=bool)
    found[asked] = is_total[deed]
    return found


def totals_among(prices: np.ndarray, days: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The same by anyone's values, at whatever level they are."""
    known, found = values > 0, np.zeros(len(values), dtype=bool)
    if known.any():
        prices, days, logs = prices[known], days[known], np.log(prices[known] / values[known])
        is_matched = rare_coincidences(prices, days) >= 0
        found[known] = are_totals(days, prices, logs - np.median(logs), is_matched)
    return found
