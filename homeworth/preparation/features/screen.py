"""Screening out sales that are far from an out-of-fold estimate, so that nothing learns them."""

from typing import Self

import numpy as np

from homeworth.archive import Array, Stored
from homeworth.libraries import import_xgboost
from homeworth.numerics.blocks import spread_sample
from homeworth.preparation.features.step import Batch, Training
from homeworth.preparation.features.surroundings import surroundings
from homeworth.sales.rows import CATEGORICAL, Rows

# With fewer sales, the quick estimate is too rough to condemn any of them.
MIN_SALES = 50
# A sale is far when it is this many robust deviations from its estimate, and a factor of at least
# this. More is asked of dear sales, which a simple model often undervalues for good reasons.
LOW_DEVIATIONS, LOW_FACTOR = 4.0, 1.7
HIGH_DEVIATIONS, HIGH_FACTOR = 6.0, 3.0
# A far sale has company when sales like it have this chance of being far, and this many times the
# usual one. Fewer far sales than the minimum cannot show that.
COMPANY_CHANCE, COMPANY_TIMES, MIN_COMPANY = 0.1, 4, 20
# Enough to find a kind of sale that is common enough to matter.
MAX_ROWS, ROUNDS = 50_000, 20
# A normal distribution's standard deviation, in median absolute deviations.
_MAD_TO_SIGMA = 1.4826


class Screened(Stored):
    """The sales that were not learned from: their rows in the table, and their estimates."""

    rows: Array
    estimates: Array

    @classmethod
    def none(cls) -> Self:
        return cls(rows=np.zeros(0, dtype=int), estimates=np.zeros(0))


def screen_sales(batch: Batch, training: Training) -> Screened:
    """`batch` has been through the steps before the neighbours."""
    meta, residuals = batch.rows.meta, _quick_residuals(batch, training)
    far, logs = are_far(residuals), meta.deflated_log_price
    far &= ~_have_company(batch.rows, far, training.seed) & ~meta.vouched
    # An estimate above every price is an extrapolation, and says nothing against the sale.
    far &= logs - residuals <= logs.max()
    return Screened(rows=meta.row[far], estimates=meta.price[far] / np.exp(residuals[far]))


def are_far(residuals: np.ndarray) -> np.ndarray:
    """Hampel's rule on log residuals (n,): far from their median, in median absolute deviations."""
    residuals = residuals - np.median(residuals)
    sigma = _MAD_TO_SIGMA * np.median(np.abs(residuals))
    too_low = residuals < -max(LOW_DEVIATIONS * sigma, np.log(LOW_FACTOR))
    return too_low | (residuals > max(HIGH_DEVIATIONS * sigma, np.log(HIGH_FACTOR)))


def _quick_residuals(batch: Batch, training: Training) -> np.ndarray:
    """Each sale's log price, less an estimate that the sale took no part in.

    The estimate is its local value, plus the mean of what that leaves of the nearest sales' prices.
    """
    premiums = batch.rows.meta.deflated_log_price - batch.best_value
    if not training.map:
        return premiums
    mean_around, trusted = surroundings(batch.rows, training), premiums
    # A far sale must not make its neighbours look far, so it is replaced by its own surroundings.
    for _ in range(3):
        around = mean_around(trusted)
        trusted = np.where(are_far(premiums - around), around, premiums)
    return premiums - mean_around(trusted)


def _have_company(rows: Rows, is_far: np.ndarray, seed: int) -> np.ndarray:
    """Whether sales like each one are often far too, as price-capped flats are. (n,)

    Those are a part of the market that the quick estimate misses, and not mistakes. The chance of
    being far comes from a small boosted classifier, cross-fitted on two halves.
    """
    if is_far.sum() < MIN_COMPANY:
        return np.zeros(len(rows), dtype=bool)
    xgboost = import_xgboost()
    codes = [rows.columns[name].codes for name in rows.named(*CATEGORICAL)]
    numbers = rows.matrix(rows.named("number", "nullable", "place", "date", "flag"), np.float32)
    x, chance = np.column_stack([numbers, *codes]), np.zeros(len(rows))
    settings = {"objective": "binary:logistic", "max_depth": 5, "max_bin": 64, "seed": seed}
    for own in (rows.meta.inner_fold % 2 == half for half in (0, 1)):
        others = np.flatnonzero(~own)[spread_sample(int((~own).sum()), MAX_ROWS)]
        if is_far[others].any() and is_far[own].any():
            training = xgboost.QuantileDMatrix(x[others], is_far[others], max_bin=64)
            booster = xgboost.train(settings, training, ROUNDS)
            chance[own & is_far] = booster.inplace_predict(x[own & is_far])
    return chance > max(COMPANY_CHANCE, COMPANY_TIMES * is_far.mean())
