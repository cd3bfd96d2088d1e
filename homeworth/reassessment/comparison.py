"""The new values beside those in force, on sales that the model did not learn from."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from homeworth.checks.account import Account
from homeworth.checks.screen import BUNDLE
from homeworth.evaluation.breakdown import default_areas, named_groups
from homeworth.evaluation.chasing import Spike, find_spike
from homeworth.evaluation.evaluate import Evaluation
from homeworth.evaluation.ratio_study import study_by_group
from homeworth.params.sections import Data, Report, Standard
from homeworth.pricing.model import Model
from homeworth.reassessment.roll import Roll
from homeworth.sales.folds import Splits
from homeworth.sales.ids import IdKeys
from homeworth.tables.dates import DAYS_PER_YEAR, as_days, read_day
from homeworth.tables.text import match_name

NEW, PRIOR = "new", "prior"
# The standard allows sales of up to five years, if their prices are adjusted for time.
RECENT_YEARS, MIN_RECENT_SALES = 5, 100
STATISTICS = ("median_ratio", "cod", "prd", "prb")


@dataclass(frozen=True)
class Comparison:
    # For each judged sale: its `day`, and its `price` and each set's value as of the roll's day.
    sales: pd.DataFrame
    # For each set of values, the lines of a ratio study.
    studies: dict[str, pd.DataFrame]
    standard: Standard

    @classmethod
    def of(
        cls,
        roll: Roll,
        model: Model,
        evaluation: Evaluation,
        splits: Splits,
        account: Account,
        data: Data,
        report: Report,
    ) -> Self:
        """A sale's new value is its estimate in the evaluation, made without its price.

        That and the price are brought to the roll's day by one factor, which leaves their ratio.
        """
        homes = (splits.test if evaluation.on_test else splits.train).homes.loc[
            evaluation.sales.index
        ]
        date = model.sales.columns.date
        days = as_days(homes[date.name]) if date else np.full(len(homes), np.nan)
        factors = time_factors(roll, model, days)
        sales = evaluation.sales[["price", "estimate"]].mul(factors, axis=0).assign(day=days)
        sales = sales.rename(columns={"estimate": NEW})
        sales[NEW] *= roll.judged["factor"].reindex(sales.index, fill_value=1.0)
        sales[PRIOR] = np.append(roll.amounts("prior"), np.nan)[parcels_of(homes, roll, model)]
        # One price for several homes is no price of either.
        sales = sales[evaluation.sales["suspected"] != BUNDLE]
        is_recent = sales["day"] > sales["day"].max() - RECENT_YEARS * DAYS_PER_YEAR
        sales = sales[is_recent] if is_recent.sum() >= MIN_RECENT_SALES else sales
        has_prior = sales[PRIOR] > 0
        sales = sales[has_prior] if has_prior.mean() >= 0.5 else sales.drop(columns=PRIOR)

        columns = homes.join(account.unused_columns).loc[sales.index]
        banded = [name for name in (data.built, data.size) if name and match_name(name, columns)]
        names = [*report.groupings, *banded, *([date.name] if date else [])]
        groupings = dict(named_groups(name, columns) for name in names)
        if not report.groupings:
            groupings = default_areas(model.sales.columns, columns) | groupings
        # Both sets are compared as assessments, at the legal level.
        sales[NEW] *= report.standard.level
        prices, worth = sales["price"].to_numpy(), _worth(sales)
        studies = {
            name: study_by_group(
                prices, sales[name].to_numpy(), groupings, report.standard, name == NEW, worth
            )
            for name in (NEW, PRIOR)
            if name in sales
        }
        return cls(sales, studies, report.standard)

    def overall(self, name: str) -> dict[str, float]:
        lines = self.studies[name].query("by == 'all'").set_index("statistic")["value"]
        return {statistic: float(lines[statistic]) for statistic in STATISTICS}


@dataclass(frozen=True)
class Chasing:
    """The roll's own values, and those in force, against the latest sales."""

    spikes: dict[str, Spike]
    # The median change of the parcels that sold lately and of the rest, and whether they differ.
    sold_change: float
    unsold_change: float
    changes_differ: bool

    @classmethod
    def of(cls, roll: Roll, model: Model) -> Self:
        from scipy.stats import mannwhitneyu

        sales, at = model.sales, parcels_of(model.sales.homes, roll, model)
        age = np.nan_to_num(np.nanmax(sales.days, initial=0) - sales.days) / DAYS_PER_YEAR
        is_recent = sales.is_market & (at >= 0) & (age < RECENT_YEARS)
        # Values that chased one year's sales would be lost among five years'.
        windows = [is_recent, *(is_recent & (age // 1 == year) for year in range(RECENT_YEARS))]
        spikes = {}
        for name, column in ((NEW, "value"), (PRIOR, "prior")):
            values = roll.amounts(column)[at]
            found = [find_spike(sales.prices[rows], values[rows]) for rows in windows]
            if found[0]:
                spikes[name] = next((each for each in found if each and each.is_chasing), found[0])
        is_home = ~roll.figures["is_vacant"] & ~roll.figures["is_new"]
        change, has_sold = roll.figures["change"][is_home].dropna(), at[is_recent]
        sold, unsold = change[change.index.isin(has_sold)], change[~change.index.isin(has_sold)]
        gap = abs(np.log1p(sold.median()) - np.log1p(unsold.median()))
        differ = gap > 0.02 and mannwhitneyu(sold, unsold).pvalue < 0.01
        return cls(spikes, sold.median(), unsold.median(), bool(differ))


def _worth(sales: pd.DataFrame) -> np.ndarray:
    """Half the price and half the values, each set brought to the prices' level."""
    values = sales.drop(columns=["day", "price"])
    levelled = values / values.div(sales["price"], axis=0).median()
    return ((sales["price"] + levelled.mean(axis=1)) / 2).to_numpy()


def time_factors(roll: Roll, model: Model, days: np.ndarray) -> np.ndarray:
    """What a price on each day is multiplied by, to bring it to the roll's day."""
    as_of = np.array([read_day(roll.as_of, "roll.as_of") if roll.as_of else np.nan])
    level = model.preparation.features.market_level
    return np.exp(level(as_of) - level(days))


def parcels_of(sold: pd.DataFrame, roll: Roll, model: Model) -> np.ndarray:
    """Each sold home's position in the roll, or -1."""
    own = IdKeys.of(*(cells for _, cells in roll.ids.items()))
    return own.find(IdKeys.of(*(sold[name] for name in model.sales.columns.identity.ids)))
