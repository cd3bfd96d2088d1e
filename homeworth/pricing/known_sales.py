"""The sales that a model learned from, as its file keeps them."""

from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from homeworth.archive import Array, Stored, require
from homeworth.frames import Frame
from homeworth.numerics.blocks import spread_sample
from homeworth.preparation.features.pipeline import FeaturePipeline
from homeworth.sales.categories import Categories
from homeworth.sales.folds import Sales
from homeworth.sales.identity import NO_HOME, HomeIndex
from homeworth.sales.ids import NO_MATCH
from homeworth.sales.lines import positions_on
from homeworth.sales.rows import Rows
from homeworth.sales.schema import Schema
from homeworth.tables.dates import DAYS_PER_YEAR, as_days

USUAL_SHARE = 0.8
# A number is wild if it is beyond the sales' extreme by this share of it.
WILD = 0.2


class KnownSales(Stored):
    columns: Schema
    homes: Frame
    prices: Array
    # One number for all sales of a home. The feature steps know homes by these.
    home_numbers: Array
    # False for a sale that the screen found far from its estimate. It is no comparable.
    is_market: Array
    # Whether a known home's blanks come from its last sale. Formats 1 and 2 keep their estimates.
    fills_blanks: bool = False

    @model_validator(mode="after")
    def _one_price_a_home(self) -> Self:
        shapes = {self.prices.shape, self.home_numbers.shape, self.is_market.shape}
        require(len(self.homes) and shapes == {(len(self.homes),)}, "homes and prices")
        require(self.is_market.dtype == bool and self.is_market.any(), "the market sales")
        return self

    @classmethod
    def of(cls, sales: Sales, features: FeaturePipeline | None = None) -> Self:
        """Of a description, only its effect on the price is kept."""
        effects = pd.DataFrame(0.0, sales.homes.index, sales.schema.text)
        if step := features and features.descriptions:
            for each in step.wordings:
                effects.loc[step.rows, each.vocabulary.column] = each.effects
        return cls(
            columns=sales.schema,
            homes=sales.homes.assign(**effects).reset_index(drop=True),
            prices=sales.prices,
            fills_blanks=True,
            home_numbers=sales.meta["home"].to_numpy(),
            is_market=~sales.homes.index.isin(features.screened.rows if features else []),
        )

    def rows_of(self, homes: pd.DataFrame) -> Rows:
        """Typed homes as rows to price, with those that have sold recognised."""
        sale = self.index.sales_of(homes)
        home, positions = (
            np.append(self.home_numbers, [NO_HOME])[sale],
            positions_on(self.columns, homes),
        )
        # A sold home lies where it did, though its id is now missing or of another system.
        for name, known in self.positions.items() if self.columns.lines else ():
            positions[name] = np.where(sale == NO_MATCH, positions[name], known[sale])
        return Rows.of(self.columns, homes, home=home, **positions)

    @cached_property
    def positions(self) -> dict[str, np.ndarray]:
        return positions_on(self.columns, self.homes)

    @cached_property
    def index(self) -> HomeIndex:
        return HomeIndex(self.columns, self.homes, self.home_numbers)

    @cached_property
    def days(self) -> np.ndarray:
        date = self.columns.date
        return as_days(self.homes[date.name]) if date else np.full(len(self.homes), np.nan)

    @cached_property
    def period(self) -> tuple[float, float] | None:
        days = self.days[self.is_market & np.isfinite(self.days)]
        return (days.min(), days.max()) if len(days) else None

    def years_outside(self, days: np.ndarray) -> np.ndarray:
        """How far each day lies past the latest sale, or (below zero) before the first."""
        return np.nan_to_num(days - days.clip(*self.period or (np.nan, np.nan))) / DAYS_PER_YEAR

    @cached_property
    def categories(self) -> dict[str, Categories]:
        names = [column.name for column in self.columns.features if column.kind == "category"]
        return {name: Categories(names=self.homes[name].cat.categories.tolist()) for name in names}

    @cached_property
    def extremes(self) -> dict[str, tuple[float, float]]:
        numbers = [
            column.name for column in self.columns.features if column.kind in ("number", "yes_no")
        ]
        return {name: (self.homes[name].min(), self.homes[name].max()) for name in numbers}

    def wild_cells(self, rows: Rows) -> dict[str, np.ndarray]:
        """By column, the numbers that lie well beyond those of every sale."""
        names, (least, most) = list(self.extremes), np.reshape([*self.extremes.values()], (-1, 2)).T
        cells = rows.matrix(names)
        is_wild = (cells < least - WILD * np.abs(least)) | (cells > most + WILD * np.abs(most))
        return {names[at]: is_wild[:, at] for at in np.flatnonzero(is_wild.any(axis=0))}

    @cached_property
    def quantiles(self) -> dict[str, list[float]]:
        """Of each column's numbers above zero: the 2nd percentile, the median and the 98th."""
        sample = self.homes[list(self.extremes)].iloc[spread_sample(len(self.homes), 20_000)]
        return sample.where(sample > 0).quantile([0.02, 0.5, 0.98]).to_dict("list")

    @cached_property
    def last_sales(self) -> np.ndarray:
        """For each sale, the position of the latest sale of its home."""
        order = np.argsort(np.nan_to_num(self.days, nan=-np.inf), kind="stable")
        last = pd.Series(order, order).groupby(self.home_numbers[order]).transform("last")
        own = np.arange(len(order))
        return np.where(self.home_numbers == NO_HOME, own, last.sort_index().to_numpy())

    @cached_property
    def usual_values(self) -> dict[str, Any]:
        """For each feature in which nearly all homes agree, such as a waterfront, that value."""
        sample = self.homes.iloc[spread_sample(len(self.homes), 20_000)]
        names = [
            name for name in (*self.categories, *self.extremes) if name not in self.columns.areas
        ]
        counts = {name: sample[name].value_counts() for name in names}
        return {
            name: each.index[0]
            for name, each in counts.items()
            if len(each) and each.iloc[0] >= USUAL_SHARE * len(sample)
        }

    def comparable_values(self, name: str, home: Rows) -> tuple[float, np.ndarray]:
        """One home's value in a column, and every sale's, as numbers or as codes."""
        own, values = home.columns[name], self.homes[name]
        if name in self.categories:
            own, values = self.categories[name].codes(own), values.cat.codes
        return own[0], values.to_numpy()

    @cached_property
    def usual_texts(self) -> list[str]:
        """The descriptions that count, and that nearly every sale has."""
        return [name for name in self.columns.text if (self.homes[name] != 0).mean() > USUAL_SHARE]

    @cached_property
    def missing_shares(self) -> dict[str, float]:
        return self.homes.isna().mean().to_dict()

    def sample(self, count: int) -> pd.DataFrame:
        """Sales spread evenly over the prices, in a fixed order that is not the prices'."""
        by_price = np.argsort(self.prices, kind="stable")
        chosen = by_price[((np.arange(count) + 0.5) / count * len(by_price)).astype(int)]
        return self.homes.iloc[np.random.default_rng(0).permutation(chosen)]
