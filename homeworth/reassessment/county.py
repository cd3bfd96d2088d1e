"""What a roll is made from: the parcels, the model, and the study that made the model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from homeworth.checks.account import Account
from homeworth.evaluation.evaluate import Evaluation
from homeworth.params.sections import Data, Roll
from homeworth.pricing.model import Model
from homeworth.sales.folds import Splits
from homeworth.sales.ids import IdKeys
from homeworth.sales.inference import number_column
from homeworth.sales.parcels import Parcels
from homeworth.sales.rows import Rows
from homeworth.sales.schema import Typed
from homeworth.tables.dates import as_days, day_text, read_day
from homeworth.tables.text import match_name
from homeworth.training.selection import Selection


@dataclass(frozen=True)
class County:
    parcels: Parcels
    model: Model
    splits: Splits
    selection: Selection
    evaluation: Evaluation
    account: Account
    data: Data
    settings: Roll
    # The share of market value at which the law has homes assessed.
    level: float

    @cached_property
    def as_of(self) -> str | None:
        period = self.model.sales.period
        return self.settings.as_of or (day_text(period[1]) if period else None)

    @property
    def day(self) -> float:
        return read_day(self.as_of, "roll.as_of") if self.as_of else np.nan

    @property
    def year(self) -> float:
        return int(self.as_of[:4]) if self.as_of else np.nan

    @cached_property
    def typed(self) -> Typed:
        """A sale must not fill in its own parcel, or sold homes would be valued unlike others."""
        return self.model.read(self.parcels.table, self.as_of, fills=False)[0]

    @cached_property
    def rows(self) -> Rows:
        return self.model.rows_of(self.typed.homes, self.as_of if self.model.sales.period else None)

    def numbers(self, key: str) -> np.ndarray:
        """The parcels' column that a key of `data` names; NaN if it names none."""
        table, given = self.parcels.table, getattr(self.data, key)
        if not (given and (name := match_name(given, table.names))):
            return np.full(len(table), np.nan)
        return number_column(table, name, is_money=key.startswith("prior")).read(table)[0]

    @cached_property
    def areas(self) -> list[np.ndarray]:
        """Each parcel's number in each kind of area, the widest first; at least the whole."""
        homes = self.typed.homes
        own = [pd.factorize(homes[name])[0] + 1 for name in self.model.sales.columns.areas]
        return own or [np.zeros(len(homes), dtype=int)]

    @cached_property
    def points(self) -> np.ndarray:
        """On the map, or else in the order of the ids or the addresses; NaN with neither."""
        return self.rows.meta.points_in(self.model.vicinity.space)

    def to_the_roll_day(self, days: np.ndarray) -> np.ndarray:
        """What a price on each day is multiplied by, to bring it to the roll's day."""
        level = self.model.preparation.features.market_level
        return np.exp(level(np.array([self.day])) - level(days))

    def parcels_of(self, sold: pd.DataFrame) -> np.ndarray:
        """Each sold home's position in the roll, or -1."""
        return self.parcels.ids.find(IdKeys.of(*(sold[name] for name in self.parcels.key)))

    @cached_property
    def judged_sales(self) -> pd.DataFrame:
        """The market sales that have an `estimate` which never saw their `price`."""
        selection, evaluation, train = self.selection, self.evaluation, self.splits.train
        rows = selection.estimates.index
        validated = {"estimate": selection.estimates[selection.best], "is_test": False}
        sales = pd.DataFrame(validated, rows).assign(price=train.meta["price"])
        homes = train.homes.loc[rows]
        if evaluation.on_test:
            sales = pd.concat([sales, evaluation.sales[["estimate", "price"]].assign(is_test=True)])
            homes = pd.concat([homes, self.splits.test.homes.loc[evaluation.sales.index]])
        date = self.model.sales.columns.date
        days = as_days(homes[date.name]) if date else np.nan
        sales = sales.assign(day=days, parcel=self.parcels_of(homes))
        return sales[(sales["parcel"] >= 0) & (sales["estimate"] > 0)]


def median_nearby(values: np.ndarray, areas: list[np.ndarray], fewest: int = 30) -> np.ndarray:
    """For each parcel, the median in its narrowest area that has enough known values."""
    found = np.full(len(values), pd.Series(values).median())
    for codes in areas:
        grouped = pd.Series(values).groupby(codes)
        found = np.where(grouped.transform("count") >= fewest, grouped.transform("median"), found)
    return found
