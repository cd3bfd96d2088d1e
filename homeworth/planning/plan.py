"""The settings that are being decided, and what the user is told of them."""

from copy import copy, deepcopy
from typing import Any

from homeworth.checks.ingest import Ingested
from homeworth.params.file import Params
from homeworth.params.sections import Data
from homeworth.params.writing import Draft
from homeworth.sales.parcels import join_parcels
from homeworth.sales.roles import Roles
from homeworth.sales.sources import Sources
from homeworth.tables.table import Table
from homeworth.tables.text import match_name


class Plan:
    """What the user gave is never overruled."""

    def __init__(self, sources: Sources, given: dict[str, Any], to_price: Table | None) -> None:
        self.sources, self.draft, self._to_price = sources, Draft(given), to_price
        self.joined = join_parcels(sources.sales, [], self.data)
        self.told: list[str] = []
        # The columns about people, whose cells are never shown.
        self.personal: list[str] = []
        # The sales as the finished plan types and splits them.
        self.ingested: Ingested
        self._given = {
            f"{section}.{name}"
            for section, values in given.items()
            if isinstance(values, dict)
            for name in values
        }

    @property
    def table(self) -> Table:
        return self.joined.table

    @property
    def params(self) -> Params:
        return Params.partly_given(self.draft.values)

    @property
    def data(self) -> Data:
        return self.params.section(Data)

    @property
    def roles(self) -> Roles:
        return Roles.find(self.table, self.data)

    def trial(self) -> "Plan":
        """A copy, whose decisions change nothing here."""
        other = copy(self)
        other.draft, other.told = deepcopy(self.draft), []
        return other

    def join(self) -> None:
        self.joined = join_parcels(self.sources.sales, self.sources.parcels, self.data)

    def bring_to(self, system: str) -> None:
        """Every file's shapes, to one reference system."""
        self.decide("data.reference_system", system)
        self.sources = self.sources.brought_to(system)
        self._to_price = self._to_price.brought_to(system) if self._to_price else None
        self.joined = join_parcels(self.sources.sales, [], self.data)

    def is_at_hand(self, name: str) -> bool:
        """Whether the homes that are to be priced have this column too."""
        tables = (self._to_price, self.joined.parcels.table if self.joined.parcels else None)
        return all(match_name(name, table.names) for table in tables if table is not None)

    def is_open(self, key: str) -> bool:
        return key not in self._given

    def _forget(self, name: str) -> None:
        """Take a column off the lists that only a column to learn from belongs on."""
        for key in ("text", "areas", "categories", "kind", "address"):
            if name in (names := getattr(self.data, key)):
                self.decide(f"data.{key}", [each for each in names if each != name])

    def decide(self, key: str, value: Any, told: str | None = None) -> None:
        if self.is_open(key):
            self.draft.set(key, value)
            self.told += [told] if told else []

    def exclude(self, name: str, reason: str) -> None:
        if name in self.data.exclude:
            return
        self.decide("data.exclude", [*self.data.exclude, name], f'Excluded "{name}": {reason}.')
        self.draft.remarks[f"data.exclude[{name}]"] = reason
        if self.is_open("data.exclude"):
            self._forget(name)
