"""What one would guess with no model: the median price nearby."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from homeworth.preparation.features.nearby import point_tree, query
from homeworth.preparation.features.step import area_columns
from homeworth.sales.folds import Fold

# About as many as an appraiser would look at.
LOCAL_SALES = 10


def local_medians(folds: Iterable[Fold]) -> tuple[str, pd.Series]:
    """The rule in words, and its guess for each validation row."""
    rules, guesses = zip(*map(_local_medians, folds), strict=True)
    return rules[-1], pd.concat(guesses)


def _local_medians(fold: Fold) -> tuple[str, pd.Series]:
    prices, rows = fold.train.meta.price, fold.validation
    rule, guesses = "the median price of all sales", np.full(len(rows), np.nan)
    placed = np.isfinite(fold.train.meta.x)
    if placed.sum() > LOCAL_SALES:
        found = query(point_tree(fold.train.meta.points[placed]), rows.meta.points, LOCAL_SALES)
        rule = f"the median price of the {LOCAL_SALES} nearest sales"
        medians = np.median(prices[placed][found.sales], axis=1)
        guesses = np.where(np.isfinite(found.km[:, 0]), medians, np.nan)
    elif areas := area_columns(fold.train):
        # The finest area that has enough sales for a median.
        fine = [each for each in areas.items() if len(each[1]) * LOCAL_SALES <= len(prices)]
        name, categories = fine[-1] if fine else next(iter(areas.items()))
        rule = f"the median price in the same {name}"
        by_area = pd.Series(prices).groupby(categories.codes(fold.train.columns[name])).median()
        guesses = by_area.reindex(categories.codes(rows.columns[name])).to_numpy()
    return rule, pd.Series(guesses, index=rows.meta.row).fillna(np.median(prices))
