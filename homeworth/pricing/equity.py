"""Correcting the tilt by which a model values cheap homes high, and dear ones low.

The least error comes from estimates that lean towards the mean, but a tax on those falls harder on
cheap homes. So the estimates are stretched about their middle, which keeps their order.
"""

from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from homeworth.archive import Stored
from homeworth.numerics.blocks import spread_sample
from homeworth.numerics.metrics import floored, fold_errors
from homeworth.numerics.ratio_statistics import PRB_RANGE, PRD_RANGE, are_extreme, ratio_statistics
from homeworth.params.sections import Metric
from homeworth.sales.rows import Metadata

# The stretches tried, the mildest first, since the cost in error grows with the square.
STRETCHES = sorted(np.arange(-40, 81) / 200, key=abs)
# The aim is this share of the standard's ranges, which leaves room for chance; and of the tilt.
MARGIN, TILT_LEFT = 2 / 3, 0.5
# No stretch is taken that raises the error by more than this share.
MAX_COST = 0.02
# The tilt is measured on the latest fifth of the sales, within these bounds.
MIN_SALES, MAX_SALES = 2_000, 10_000
# The median of fewer sales says little of their period.
MIN_PERIOD_SALES = 50


class Equity(Stored):
    """ln value = c + (1 + stretch) · (ln estimate − c), where c is `centre` plus the market."""

    stretch: float = Field(gt=-1)
    centre: float
    # By how much it raised the cross-validated error, as a share.
    cost: float = 0.0

    def apply(self, estimates: np.ndarray, level: np.ndarray) -> np.ndarray:
        """`level` is the log of the market index on each estimate's day."""
        return _stretched(estimates, self.centre + level, self.stretch)


def fit_equity(
    estimates: pd.DataFrame, best: str, meta: Metadata, level: np.ndarray, metric: Metric
) -> tuple[Equity, pd.DataFrame]:
    """From the winner's out-of-fold estimates. Every model's come back corrected.

    Each fold is corrected by the stretch that the other folds give.
    """
    winners = floored(estimates[best].to_numpy(), meta.price)
    # A forecast of the market misses all of a period's sales alike, which is no tilt.
    middles = level + _period_medians(np.log(winners) - level, meta)
    misses = _period_medians(np.log(winners / meta.price), meta)
    logs, prices = np.log(winners) - middles, meta.price * np.exp(misses - middles)

    def stretch_of(rows: np.ndarray) -> float:
        rows = np.flatnonzero(rows)[spread_sample(rows.sum(), 5 * MAX_SALES)]
        if np.isfinite(meta.day).any():
            latest = np.argsort(-meta.day[rows], kind="stable")
            rows = rows[latest[: max(len(rows) // 5, MIN_SALES)]]
        return _mildest(logs[rows], prices[rows])

    stretches = np.empty(len(logs))
    for own in (meta.fold == number for number in np.unique(meta.fold)):
        stretches[own] = stretch_of(~own)
    corrected = estimates.apply(lambda each: _stretched(each.to_numpy(), middles, stretches))
    before, after = (
        fold_errors(metric, meta.price, each[best].to_numpy(), meta.fold).mean()
        for each in (estimates, corrected)
    )
    equity = Equity(
        stretch=stretch_of(np.ones(len(logs), dtype=bool)),
        centre=np.median(middles - misses - level),
        cost=after / before - 1,
    )
    return equity, corrected


def _stretched(estimates: np.ndarray, centre: np.ndarray, stretch: Any) -> np.ndarray:
    return estimates * (np.abs(estimates) / np.exp(centre)) ** stretch


def _period_medians(values: np.ndarray, meta: Metadata) -> np.ndarray:
    """Of each fold's sales in each year, or of the whole fold where those are few."""
    years = pd.Series(values).groupby([meta.fold, np.nan_to_num(meta.day) // 365])
    folds = pd.Series(values).groupby(meta.fold).transform("median")
    return np.where(years.transform("size") >= MIN_PERIOD_SALES, years.transform("median"), folds)


def _mildest(logs: np.ndarray, prices: np.ndarray) -> float:
    """The stretch that first brings PRD and PRB to their aims, or else nearest to them."""
    kept = ~are_extreme(np.exp(logs) / prices)
    logs, prices = logs[kept], prices[kept]

    def tilt(stretch: float) -> tuple[float, float]:
        statistics = ratio_statistics(prices, np.exp((1 + stretch) * logs))
        return float(statistics["prd"]), float(statistics["prb"])

    def error(stretch: float) -> float:
        return float(np.std((1 + stretch) * logs - np.log(prices)))

    least, most = 1 + MARGIN * (np.array(PRD_RANGE) - 1)
    # A slight tilt against dear homes is left alone, since to undo it would raise PRD.
    lowest, highest = MARGIN * np.array(PRB_RANGE)
    lowest, excesses = max(lowest, min(TILT_LEFT * tilt(0)[1], 0)), {}
    for stretch in (each for each in STRETCHES if error(each) <= (1 + MAX_COST) * error(0)):
        prd, prb = tilt(stretch)
        excesses[stretch] = 2 * max(least - prd, prd - most, 0) + max(
            lowest - prb, prb - highest, 0
        )
        if not excesses[stretch] > 0:
            return float(stretch)
    return float(min(excesses, key=excesses.__getitem__))
