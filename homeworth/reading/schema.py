"""What each column is, as decided on the training rows. Files to price are read by it too."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from homeworth.archive import Stored
from homeworth.errors import HomeworthError, listed
from homeworth.params.sections import DecimalMark, Units
from homeworth.reading.dates import as_datetimes, as_days, as_years
from homeworth.reading.table import Table
from homeworth.reading.text import distinct_cells, match_name, read_categories

EARTH_RADIUS_KM = 6371.0
_KM_PER_UNIT = {"metres": 0.001, "feet": 0.0003048}


class Column(Stored):
    name: str
    kind: Literal["number", "yes_no", "category", "date"]
    unit: str = ""
    day_first: bool | None = None

    def read(self, table: Table, name: str | None = None) -> tuple[Any, np.ndarray]:
        """The typed values, and which cells could not be read."""
        name = name or self.name
        match self.kind:
            case "number":
                return table.numbers(name, self.unit)
            case "yes_no":
                return table.yes_no(name)
            case "date":
                days, unreadable = table.dates(name, self.day_first)
                return as_datetimes(days), unreadable
            case "category":
                return read_categories(table.cells(name)), np.zeros(len(table), dtype=bool)

    def as_numbers(self, values: pd.Series) -> np.ndarray:
        """Typed values that are not categories, with dates as fractional years."""
        return as_years(as_days(values)) if self.kind == "date" else values.to_numpy()


@dataclass(frozen=True)
class Typed:
    """Homes as the schema read them, and by column the cells that it could not read."""

    homes: pd.DataFrame
    unreadable: dict[str, np.ndarray]


class Schema(Stored):
    target: str
    ids: list[str] = []
    # The ids that name a home, as opposed to a sale or a line.
    home_key: list[str] = []
    date: Column | None = None
    coordinates: list[Column] = []
    units: Units = "degrees"
    features: list[Column] = []
    separator: str = ","
    decimal: DecimalMark | None = None

    @property
    def coordinate_names(self) -> list[str]:
        return [column.name for column in self.coordinates]

    @property
    def columns(self) -> list[Column]:
        return [*([self.date] if self.date else []), *self.coordinates, *self.features]

    def read(self, table: Table) -> Typed:
        """Type a table's homes. It may lack the ids and the date, but nothing else."""
        table = self._with_known_decimal(table)
        found = {column.name: match_name(column.name, table.names) for column in self.columns}
        needed = [column.name for column in (*self.coordinates, *self.features)]
        if missing := [name for name in needed if not found[name]]:
            raise HomeworthError(
                f"{table.title} has no column {listed(missing)}, which the model uses."
            )
        homes: dict[str, Any] = {
            name: _id_texts(table.cells(own))
            for name in self.ids
            if (own := match_name(name, table.names))
        }
        unreadable = {}
        for column in self.columns:
            if found[column.name]:
                homes[column.name], unreadable[column.name] = column.read(table, found[column.name])
            else:
                homes[column.name] = as_datetimes(np.full(len(table), np.nan))
        if self.coordinates:
            first, second = self.coordinate_names
            homes[first], homes[second] = possible_places(homes[first], homes[second], self.units)
        return Typed(
            pd.DataFrame(homes, index=pd.RangeIndex(len(table)), copy=False),
            {name: cells for name, cells in unreadable.items() if cells.any()},
        )

    def points(self, homes: pd.DataFrame) -> np.ndarray:
        """Each home's place in kilometres, (n, 3); NaN where it is unknown."""
        if not self.coordinates:
            return np.full((len(homes), 3), np.nan)
        first, second = (homes[name].to_numpy() for name in self.coordinate_names)
        return points_in_km(first, second, self.units)

    def _with_known_decimal(self, table: Table) -> Table:
        """A file saved like the training file has its decimal mark, unless it shows another."""
        sheets = [
            replace(sheet, usual_decimal=self.decimal)
            if sheet.separator == self.separator
            else sheet
            for sheet in table.sheets
        ]
        return replace(table, sheets=sheets)


def possible_places(
    first: np.ndarray, second: np.ndarray, units: Units
) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates, with NaN in both where they are 0, 0, half given, or off the globe."""
    impossible = np.isnan(first + second) | ((first == 0) & (second == 0))
    if units == "degrees":
        impossible |= (np.abs(first) > 90) | (np.abs(second) > 360)
    return np.where(impossible, np.nan, first), np.where(impossible, np.nan, second)


def points_in_km(first: np.ndarray, second: np.ndarray, units: Units) -> np.ndarray:
    if units != "degrees":
        return np.column_stack([first, second, 0 * first]) * _KM_PER_UNIT[units]
    # Points on a sphere need no fitted projection, and work across the date line.
    latitude, longitude = np.radians(first), np.radians(second)
    ring = np.cos(latitude)
    directions = [ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)]
    return EARTH_RADIUS_KM * np.column_stack(directions)


def _id_texts(cells: pd.Series) -> Any:
    places, texts = distinct_cells(cells)
    return pd.array([*texts, ""], dtype="str")[places]
