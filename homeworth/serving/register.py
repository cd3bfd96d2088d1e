"""The homes that a person can look up: the roll's parcels, or else the homes that have sold."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from homeworth.pricing.model import Model
from homeworth.reports.appeals import Appeals
from homeworth.reports.valuation_page import Subject
from homeworth.sales.addresses import address_keys
from homeworth.sales.ids import NO_MATCH, IdKeys
from homeworth.sales.schema import Typed
from homeworth.tables.text import match_name
from homeworth.tables.vocabulary import AREA_UNIT, LOT, NOT_THE_WHOLE, hints_at

MAX_FOUND = 50


@dataclass(frozen=True)
class Register:
    model: Model
    appeals: Appeals | None

    @cached_property
    def _positions(self) -> np.ndarray:
        """Of each home's latest sale."""
        return np.unique(self.model.sales.last_sales)

    @cached_property
    def homes(self) -> pd.DataFrame:
        if self.appeals:
            return self.appeals.roll.homes
        return self.model.sales.homes.iloc[self._positions].reset_index(drop=True)

    @cached_property
    def names(self) -> pd.DataFrame:
        """Each home's `id` and `address`. Without ids, a home goes by its number here."""
        schema = self.model.sales.columns
        ids = self.appeals.roll.ids if self.appeals else self.homes[schema.identity.ids]
        numbers = pd.Series(np.arange(len(self.homes)) + 1).astype("str")
        address = _joined(self.homes.filter(schema.address))
        return pd.DataFrame({"id": _joined(ids) if ids.shape[1] else numbers, "address": address})

    @cached_property
    def _keys(self) -> IdKeys:
        return IdKeys.of(self.names["id"])

    @cached_property
    def _texts(self) -> pd.Series:
        return address_keys(self.names) + " " + self.names["address"].str.lower()

    @cached_property
    def size(self) -> str | None:
        """The column of floor areas."""
        numbers = self.model.sales.extremes
        if given := (self.model.about.params or {}).get("data", {}).get("size"):
            return match_name(given, numbers)
        sizes = (name for name in self.model.importance()["column"] if name in numbers)
        sizes = (name for name in sizes if hints_at(name, AREA_UNIT))
        return next((name for name in sizes if not hints_at(name, LOT | NOT_THE_WHOLE)), None)

    def find(self, text: str) -> int:
        return int(self._keys.find(IdKeys.of(pd.Series([text])))[0])

    def search(self, text: str) -> pd.DataFrame:
        """The home with that id first; then those whose id or address has every word."""
        has_all = pd.Series(True, self.names.index)
        for word in address_keys(pd.DataFrame([text]))[0].split():
            has_all &= self._texts.str.contains(word, regex=False)
        rows = dict.fromkeys([self.find(text), *np.flatnonzero(has_all)[:MAX_FOUND]])
        return self.names.iloc[[row for row in rows if row != NO_MATCH]]

    def id_of_sale(self, position: int) -> str | None:
        sales = self.model.sales
        if not self.appeals:
            return self.names["id"].iloc[
                np.searchsorted(self._positions, sales.last_sales[position])
            ]
        row = self.find(" ".join(sales.homes[sales.columns.identity.ids].iloc[position]))
        return None if row == NO_MATCH else self.names["id"].iloc[row]

    def subject(self, row: int, size: float | None) -> Subject:
        if self.appeals:
            subject = self.appeals.subject(row)
        else:
            # As of the latest sale, and not of the day on which this home sold.
            date, home = self.model.sales.columns.date, self.homes.iloc[[row]].copy()
            if date:
                home[date.name] = home[date.name].mask([True])
            subject = Subject("As its last sale describes it", Typed(home, {}))
        if size is None or self.size is None:
            return subject
        home = Typed(subject.home.homes.assign(**{self.size: size}), {})
        return replace(subject, title="A trial with another floor area", home=home, on_roll=None)


def _joined(cells: pd.DataFrame) -> pd.Series:
    texts = (each.astype("str").fillna("") for _, each in cells.items())
    return sum((" " + each for each in texts), pd.Series("", cells.index, dtype="str")).str.strip()
