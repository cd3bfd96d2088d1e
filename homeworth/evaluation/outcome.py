"""What the market did while the test sales were made, beside what the model expected."""

import numpy as np
import pandas as pd

from homeworth.checks.baseline import robust_deviation
from homeworth.numerics.ratio_statistics import MIN_GROUP_SALES
from homeworth.numerics.regression import SURE
from homeworth.preparation.features.market import MarketIndex
from homeworth.tables.dates import as_datetimes

# A dozen periods can be read, and each needs so many sales for a level of its own.
MAX_PERIODS, PERIOD_SALES = 12, 60
# In logs: a forecast that misses by less was right.
MIN_MISS = 0.02
# The standard error of a median, in units of that of a mean.
_MEDIAN_ERROR = 1.253


def market_outcome(market: MarketIndex, days: np.ndarray, misses: np.ndarray) -> pd.DataFrame:
    """By period: its `start` and middle `day`, the log index `expected` and `found`, and the
    latter's `error`. `misses` are the logs of the prices over their estimates.
    """
    sales = pd.DataFrame({"day": days, "miss": misses, "expected": market.at(days)}).dropna()
    count = int(np.clip(len(sales) // PERIOD_SALES, 1, MAX_PERIODS))
    grouped = sales.groupby(sales["day"].rank(method="min").sub(1) * count // len(sales))
    table = grouped.median().assign(start=grouped["day"].min())
    table["found"] = table["expected"] + table.pop("miss")
    table["error"] = _MEDIAN_ERROR * robust_deviation(misses) / np.sqrt(grouped.size())
    return table[grouped.size() >= MIN_GROUP_SALES].reset_index(drop=True)


def outcome_text(market: MarketIndex, outcome: pd.DataFrame) -> str | None:
    """Only of a forecast: of test sales that came after the training sales."""
    if outcome.empty or outcome["day"].min() < market.latest:
        return None
    # The last quarter of the periods, since one alone is noisy.
    late = outcome.tail(-(-len(outcome) // 4))
    found, expected = late["found"].mean(), late["expected"].mean()
    error = late["error"].mean() / np.sqrt(len(late))
    span = f"from {_month(market.latest)} to {_month(late['day'].mean())}"
    moved = f"Prices {_change(found, 'rose about', 'fell about', 'hardly moved')} {span}"
    if abs(found - expected) < max(MIN_MISS, SURE * error):
        change = _change(expected, "a rise of", "a fall of", "no change")
        return f"Prices moved about as the model expected {span}, which was {change}."
    is_off = np.sign(found - expected) * (outcome["found"] - outcome["expected"]) > MIN_MISS / 2
    since = outcome["start"][is_off[::-1].cummin()[::-1] | (outcome.index >= late.index[0])].min()
    return (
        f"{moved}; the model expected {_change(expected, 'a rise of', 'a fall of', 'no change')}, "
        f"so its estimates run {'low' if found > expected else 'high'} from {_month(since)}."
    )


def _change(log: float, up: str, down: str, flat: str) -> str:
    share = np.expm1(log)
    return flat if abs(share) < 0.005 else f"{up if share > 0 else down} {abs(share):.0%}"


def _month(day: float) -> str:
    return pd.Timestamp(as_datetimes(np.array([day]))[0]).strftime("%B %Y")
