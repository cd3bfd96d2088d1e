"""What one would guess with no model: the median price nearby, at the prices of the day."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from homeworth.preparation.features.nearby import point_tree, query
from homeworth.preparation.features.step import area_columns
from homeworth.sales.folds import Fold
from homeworth.sales.rows import Rows
from homeworth.tables.dates import DAYS_PER_YEAR

# About as many as an appraiser would look at.
LOCAL_SALES = 10
RECENT_YEARS = 2
# A year with fewer sales has no level of its own.
MIN_YEAR_SALES = 20


def local_medians(
    folds: Iterable[Fold], prices: pd.Series, label: Callable[[str], str]
) -> tuple[str, pd.Series]:
    """The rule in words, and its guess for each validation row.

    Of several such rules, the one that comes nearest to `prices` is given, so that the model is
    measured against the hardest.
    """
    tried = []
    for versions in zip(*(_versions(fold, label) for fold in folds), strict=True):
        guesses = pd.concat(guess for _, guess in versions)
        tried.append(((guesses / prices - 1).abs().median(), versions[-1][0], guesses))
    return min(tried, key=lambda each: each[0])[1:]


def _versions(fold: Fold, label: Callable[[str], str]) -> list[tuple[str, pd.Series]]:
    train, rows = fold.train, fold.validation
    plain, days = _local_medians(train, train.meta.price, rows, label), train.meta.day
    if not np.isfinite(days).any() or np.nanmax(days) - np.nanmin(days) < DAYS_PER_YEAR:
        return [plain] * 3
    ages = (np.nanmax(days) - days) / DAYS_PER_YEAR
    recent = train.take(ages < RECENT_YEARS)
    rule, guesses = _local_medians(recent, recent.meta.price, rows, label)
    sales = pd.DataFrame({"day": days, "price": train.meta.price}).groupby(-np.floor(ages))
    years = sales.median()[sales.size() >= min(MIN_YEAR_SALES, sales.size().max())]
    then, now = (
        np.interp(np.nan_to_num(each.meta.day, nan=np.nanmax(days)), years["day"], years["price"])
        for each in (train, rows)
    )
    dated, shares = _local_medians(train, train.meta.price / then, rows, label)
    return [
        plain,
        (f"{rule} in the last {RECENT_YEARS} years", guesses),
        (f"{dated} (brought to date by each year's median)", shares * now),
    ]


def _local_medians(
    train: Rows, prices: np.ndarray, rows: Rows, label: Callable[[str], str]
) -> tuple[str, pd.Series]:
    rule, guesses = "the median price of all sales", np.full(len(rows), np.nan)
    placed = np.isfinite(train.meta.x)
    if placed.sum() > LOCAL_SALES:
        found = query(point_tree(train.meta.points[placed]), rows.meta.points, LOCAL_SALES)
        rule = f"the median price of the {LOCAL_SALES} nearest sales"
        medians = np.median(prices[placed][found.sales], axis=1)
        guesses = np.where(np.isfinite(found.km[:, 0]), medians, np.nan)
    elif areas := area_columns(train):
        # The finest area that has enough sales for a median.
        fine = [each for each in areas.items() if len(each[1]) * LOCAL_SALES <= len(prices)]
        name, categories = fine[-1] if fine else next(iter(areas.items()))
        rule = f"the median price in the same {label(name)}"
        by_area = pd.Series(prices).groupby(categories.codes(train.columns[name])).median()
        guesses = by_area.reindex(categories.codes(rows.columns[name])).to_numpy()
    return rule, pd.Series(guesses, index=rows.meta.row).fillna(np.median(prices))
