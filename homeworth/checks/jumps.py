"""A jump in the level of prices on one day, which is a change of currency or unit."""

import numpy as np
import pandas as pd

from homeworth.checks.baseline import robust_deviation
from homeworth.errors import HomeworthError
from homeworth.numerics.regression import SURE
from homeworth.params.sections import Conversion
from homeworth.tables.dates import DAYS_PER_YEAR, day_text, read_day

# No market moves by this factor overnight, and two marks to the euro must still show.
MIN_FACTOR = 1.6
# In logs: what a year of high inflation may add between the sales on either side.
MAX_YEARLY_CHANGE = 0.7
# The sales on each side that are compared, at most, in windows that grow fourfold. An estate's
# sales fill a short window, and a trend shows in a long one, but a jump is the same in all.
WINDOWS, MIN_SIDE = (40, 160, 640), 12
# Token prices crowd the lower part.
_QUANTILES = (0.4, 0.6, 0.8)
_MAX_CUTS = 50


def converted(prices: np.ndarray, days: np.ndarray, conversions: list[Conversion]) -> np.ndarray:
    for number, each in enumerate(conversions):
        is_earlier = days < read_day(each.before, f"data.conversions[{number}].before")
        if not is_earlier.any():
            raise HomeworthError(
                f"data.conversions[{number}]: no sale is dated before {each.before}."
            )
        prices = np.where(is_earlier, each.factor * prices, prices)
    return prices


def refuse_a_jump(prices: np.ndarray, days: np.ndarray, conversions: list[Conversion]) -> None:
    """A day that has a conversion is settled, whatever its factor."""
    # An estate's list prices, or a bundle's total, count once.
    sales = pd.DataFrame({"price": prices, "day": days}).dropna().drop_duplicates()
    sales = sales.sample(frac=1, random_state=0).sort_values("day", kind="stable")
    logs, days = np.log(sales["price"].to_numpy()), sales["day"].to_numpy()
    cuts = np.flatnonzero(np.diff(np.floor(days))) + 1
    cuts = cuts[(cuts >= MIN_SIDE) & (cuts <= len(days) - MIN_SIDE)]
    settled = [read_day(each.before, "data.conversions") for each in conversions]
    # The step in the mean rank is largest on the very day, and wild prices cannot sway it.
    sums = np.concatenate([[0], np.cumsum(np.argsort(np.argsort(logs)) / max(len(logs), 1))])
    starts, ends = np.maximum(cuts - WINDOWS[1], 0), np.minimum(cuts + WINDOWS[1], len(days))
    steps = (sums[ends] - sums[cuts]) / (ends - cuts) - (sums[cuts] - sums[starts]) / (
        cuts - starts
    )
    steps *= np.sqrt((ends - cuts) * (cuts - starts) / (ends - starts))
    for cut in cuts[np.argsort(-np.abs(steps), kind="stable")[:_MAX_CUTS]]:
        is_settled = any(abs(np.searchsorted(days, day) - cut) < WINDOWS[1] for day in settled)
        if not is_settled and (jump := _jump(logs, days, cut)):
            cut = _best_cut(logs, cuts, cut, jump)
            day, factor = day_text(days[cut]), float(f"{np.exp(jump):.3g}")
            moves = f"rise {factor:g}" if jump > 0 else f"fall {1 / factor:.3g}"
            raise HomeworthError(
                f"Prices {moves} times over between {day_text(days[cut - 1])} and {day}, as if the "
                "currency or the unit had changed. Give the true day and rate, as in "
                f'data.conversions: [{{before: "{day}", factor: {factor:g}}}], or for init '
                f"--convert {day} {factor:g}. A factor of 1 says that the jump is real."
            )


def _best_cut(logs: np.ndarray, cuts: np.ndarray, cut: int, jump: float) -> int:
    """The cut nearby that leaves the prices nearest to the level of their own side."""
    start, near = max(cut - WINDOWS[1], 0), cuts[np.abs(cuts - cut) < WINDOWS[0]]
    logs = logs[start : cut + WINDOWS[1]]
    level = np.median(logs - jump * (np.arange(len(logs)) >= cut - start))
    costs = np.cumsum(np.abs(logs - level) - np.abs(logs - level - jump))
    return int(near[costs[near - start - 1].argmin()])


def _jump(logs: np.ndarray, days: np.ndarray, cut: int) -> float:
    """In logs; zero unless cheap and dear sales moved alike, in every window."""
    found = []
    for window in WINDOWS:
        before, after = slice(max(cut - window, 0), cut), slice(cut, cut + window)
        shifts = np.quantile(logs[after], _QUANTILES) - np.quantile(logs[before], _QUANTILES)
        years = (np.median(days[after]) - np.median(days[before])) / DAYS_PER_YEAR
        drift = MAX_YEARLY_CHANGE * years * (window == WINDOWS[0]) * (shifts[1] > 0)
        if (np.sign(shifts[1]) * shifts).min() < np.log(MIN_FACTOR) + drift:
            return 0
        sides = logs[before], logs[after]
        error = max(map(robust_deviation, sides)) * np.sqrt(sum(1 / len(each) for each in sides))
        found.append((float(shifts.mean()), error))
    # It is the best of many days, so more is asked of it.
    is_sure = any(abs(shift) > 2 * SURE * error for shift, error in found)
    return found[1][0] if is_sure and len({np.sign(shift) for shift, _ in found}) == 1 else 0
