"""Rules that tell, with no model, that a price or a date is not a market sale's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from homeworth.tables.dates import DAYS_PER_YEAR

# A nominal price is under this share of the median, and on many deeds with few prices near it.
NOMINAL_SHARE = 0.25
# A year's rent is about a twentieth of a price, and no two kinds of home are that far apart with
# nothing in between. The margin allows for rents of dear homes beside prices of cheap ones.
MARKET_RATIO = 15
# In a file of sales, the dearer market is the sales, unless it is under this share of the rows.
DEARER_SHARE = 0.2
# So long without a sale parts a few dates from the rest.
LONE_YEARS = 2


@dataclass(frozen=True)
class SecondMarket:
    rows: np.ndarray
    boundary: float
    median: float
    main_median: float


def token_prices(prices: np.ndarray, share: float) -> np.ndarray:
    """Prices under `share` of the median."""
    # Where most deeds are $1 transfers, the plain median is itself a token price.
    real = prices[prices >= np.quantile(prices, 0.9) * min(share, 1e-4)]
    return prices < share * np.median(real)


def are_tiny(prices: np.ndarray, is_low: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The low prices of homes smaller than nearly all others, which are list prices after all."""
    if not len(others := sizes[~is_low & (sizes > 0)]):
        return np.zeros(len(prices), dtype=bool)
    usual = pd.Series(np.where(sizes > 0, sizes, np.nan)).groupby(prices).transform("median")
    return is_low & ((usual <= np.quantile(others, 0.02)) & (usual < np.median(others))).to_numpy()


def nominal_prices(prices: np.ndarray) -> np.ndarray:
    """Low prices that are written by custom: a spike, where a market would give a spread."""
    values, at, counts = np.unique(prices, return_inverse=True, return_counts=True)
    is_common = counts >= max(5, 0.002 * len(prices))
    # Other spikes are not a spread, so only the rarer prices count as company.
    others = np.concatenate([[0], np.cumsum(np.where(is_common, 1, counts))])
    company = (
        others[np.searchsorted(values, 2 * values)] - others[np.searchsorted(values, values / 2)]
    )
    # But round prices side by side are a market of a few kinds of flat.
    totals = np.concatenate([[0], np.cumsum(counts)])
    beside = (
        totals[np.searchsorted(values, 1.15 * values)]
        - totals[np.searchsorted(values, values / 1.15)]
    )
    is_spike = is_common & (counts >= 3 * company) & (counts >= 3 * (beside - counts))
    rest = prices[~is_spike[at]]
    # Where nearly all prices are spikes, they come from a short list, and none is nominal.
    if len(rest) < 0.1 * len(prices):
        return np.zeros(len(prices), dtype=bool)
    return (is_spike & (values < NOMINAL_SHARE * np.median(rest)))[at]


def second_market(prices: np.ndarray) -> SecondMarket | None:
    """Two modes of the log price with a deep valley between them, as rents and sales have."""
    logs = np.log10(prices)
    # Bins of a quarter in price, smoothed over their neighbours.
    counts, edges = np.histogram(logs, np.arange(logs.min() - 0.2, logs.max() + 0.3, 0.1))
    density = np.convolve(counts, [1, 2, 3, 2, 1], "same")
    peaks = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    valleys = np.flatnonzero(density < 0.15 * peaks)
    for at in valleys[np.lexsort((density[valleys], -peaks[valleys]))]:
        boundary = 10 ** edges[at : at + 2].mean()
        cheap, dear = prices[prices < boundary], prices[prices >= boundary]
        is_market = min(len(np.unique(each)) for each in (cheap, dear)) >= max(
            10, len(prices) / 2_000
        )
        if is_market and np.median(dear) >= MARKET_RATIO * np.median(cheap):
            if len(dear) >= DEARER_SHARE * len(prices):
                return SecondMarket(prices < boundary, boundary, np.median(cheap), np.median(dear))
            return SecondMarket(prices >= boundary, boundary, np.median(dear), np.median(cheap))
    return None


def lone_dates(days: np.ndarray) -> np.ndarray:
    """Dates years from the rest: typing errors, and placeholders such as 1900-01-01."""
    dates, counts = np.unique(days[np.isfinite(days)], return_counts=True)
    if len(dates) < 10:
        return np.zeros(len(days), dtype=bool)
    run = np.concatenate([[0], np.cumsum(np.diff(dates) > LONE_YEARS * DAYS_PER_YEAR)])
    n_rows, n_dates = np.bincount(run, counts), np.bincount(run)
    is_few = n_rows <= max(2, 0.005 * counts.sum())
    # A placeholder is on many rows, but is one date, long before the others.
    is_placeholder = (n_dates == 1) & (
        dates[np.searchsorted(run, np.arange(len(n_rows)))] < np.median(dates) - 20 * DAYS_PER_YEAR
    )
    is_lone = (is_few | is_placeholder) & (n_dates < 0.1 * len(dates))
    if n_rows[is_lone & ~is_placeholder].sum() > 0.05 * counts.sum() + 2:
        is_lone &= is_placeholder
    return np.isin(days, dates[is_lone[run]])
