"""Every file that a study reads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from homeworth.errors import HomeworthError
from homeworth.params.sections import Data
from homeworth.sales.decisions import read_decisions
from homeworth.sales.index_file import read_index
from homeworth.sales.price_index import PublishedIndex
from homeworth.tables.table import Table


@dataclass(frozen=True)
class Sources:
    sales: Table
    # The first is the roll.
    parcels: Sequence[Table] = ()
    decisions: Table | None = None
    published: PublishedIndex | None = None

    @classmethod
    def read(cls, data: Data) -> Self:
        sales = Table.read(Path(data.path), data, [data.target], data.reference_system)
        return cls(sales, read_parcel_files(data), read_decisions(data.decisions), read_index(data))

    def brought_to(self, system: str) -> "Sources":
        sales, *parcels = (each.brought_to(system) for each in (self.sales, *self.parcels))
        return replace(self, sales=sales, parcels=parcels)


def read_parcel_files(data: Data) -> list[Table]:
    # The sheet is the one setting that says nothing of how another file is spelled.
    spelling, tables = data.model_copy(update={"sheet": None}), []
    for path in (Path(each).expanduser() for each in data.parcels):
        if path.is_dir():
            raise HomeworthError(f"{path} is a folder. Name each file of parcels by itself.")
        tables.append(Table.read(path, spelling, data.id[:1], data.reference_system))
        if not len(tables[-1]):
            raise HomeworthError(f"{path.name} has a header but no rows.")
    return tables
