"""Whether a far sale's own columns say that it would be far, as those of a price-capped flat do.

Such a sale is a part of the market that the baseline misses. One that merely belongs to a sort in
which some sales are far cannot be told from an ordinary home, and is not learned as one.
"""

import numpy as np

from homeworth.libraries import import_xgboost
from homeworth.numerics.blocks import spread_sample
from homeworth.sales.rows import CATEGORICAL, Rows, Tag

# A class explains its far sales if this share of it are far on one side, and at least so many.
CLASS_SHARE, MIN_CLASS = 0.8, 3
# Several columns together explain a sale if this share of the sales like it are far, which so many
# far sales can show. A half had the same median miss in backtests, and a larger RMSLE.
COMPANY_CHANCE, MIN_COMPANY = 0.2, 20
# Enough to find a kind of sale that is common enough to matter.
MAX_ROWS, ROUNDS = 50_000, 20


def explained_by_a_class(rows: Rows, tag: Tag, side: np.ndarray) -> np.ndarray:
    """`side` is -1 for a sale far below its estimate, 1 for one far above, and else 0. (n,)"""
    found = np.zeros(len(rows), dtype=bool)
    for codes in (rows.columns[name].codes.astype(int) + 1 for name in rows.named(tag)):
        for is_far in (side < 0, side > 0):
            # One day's deeds may all be one transfer, so those count once.
            first = np.unique([codes[is_far], np.nan_to_num(rows.meta.day[is_far], nan=-1)], axis=1)
            deeds = first[0].astype(int) if np.isfinite(rows.meta.day).any() else codes[is_far]
            sizes, far = np.bincount(codes), np.bincount(codes, is_far)
            is_common = np.bincount(deeds, minlength=len(sizes)) >= MIN_CLASS
            found |= is_far & (is_common & (far >= CLASS_SHARE * sizes))[codes]
    return found


def have_company(rows: Rows, side: np.ndarray, seed: int) -> np.ndarray:
    """By a small boosted classifier of being far, cross-fitted on two halves."""
    is_far = side != 0
    if is_far.sum() < MIN_COMPANY:
        return np.zeros(len(rows), dtype=bool)
    xgboost = import_xgboost()
    codes = [rows.columns[name].codes for name in rows.named(*CATEGORICAL)]
    numbers = rows.matrix(rows.named("number", "nullable", "place", "date", "flag"), np.float32)
    x, chance = np.column_stack([numbers, *codes]), np.zeros(len(rows))
    settings = {"objective": "binary:logistic", "max_depth": 5, "max_bin": 64, "seed": seed}
    halves = np.random.default_rng(seed).integers(2, size=rows.meta.group.max() + 1)
    for own in (halves[rows.meta.group] == half for half in (0, 1)):
        others = np.flatnonzero(~own)[spread_sample(int((~own).sum()), MAX_ROWS)]
        if x.shape[1] and is_far[others].any() and is_far[own].any():
            training = xgboost.QuantileDMatrix(x[others], is_far[others], max_bin=64)
            booster = xgboost.train(settings, training, ROUNDS)
            chance[own & is_far] = booster.inplace_predict(x[own & is_far])
    return chance > COMPANY_CHANCE
