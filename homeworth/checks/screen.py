"""Screening out sales that are far from an out-of-fold estimate, so that nothing learns them."""

import numpy as np

from homeworth.checks.baseline import Baseline, are_far
from homeworth.libraries import import_xgboost
from homeworth.numerics.blocks import spread_sample
from homeworth.params.sections import Features
from homeworth.preparation.features.pipeline import Screened
from homeworth.sales.folds import FoldPlan
from homeworth.sales.rows import CATEGORICAL, Rows

# With fewer sales, the quick estimate is too rough to condemn any of them.
MIN_SALES = 50
# A far sale has company when sales like it have this chance of being far, and this many times the
# usual one. Fewer far sales than the minimum cannot show that.
COMPANY_CHANCE, COMPANY_TIMES, MIN_COMPANY = 0.1, 4, 20
# Enough to find a kind of sale that is common enough to matter.
MAX_ROWS, ROUNDS = 50_000, 20


def screen_sales(rows: Rows, settings: Features, seed: int, plan: FoldPlan) -> Screened:
    if not settings.screen or len(rows) < MIN_SALES:
        return Screened.none()
    baseline = Baseline.of(rows, settings, seed, plan)
    meta, far = baseline.rows.meta, are_far(baseline.residuals)
    far &= ~_have_company(baseline.rows, far, seed) & ~meta.vouched
    # An estimate above every price is an extrapolation, and says nothing against the sale.
    far &= meta.deflated_log_price - baseline.residuals <= meta.deflated_log_price.max()
    return Screened(rows=meta.row[far], estimates=baseline.estimates[far])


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
