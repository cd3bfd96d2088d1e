"""What each column is, as decided on the training rows. Files to price are read by it too."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from homeworth.archive import Stored
from homeworth.errors import HomeworthError, listed
from homeworth.frames import float_columns
from homeworth.params.sections import DecimalMark, Units
from homeworth.sales.ordering import Line, Ordering
from homeworth.tables.dates import DateOrder, as_datetimes, as_days, as_years
from homeworth.tables.numbers import NumberFormat
from homeworth.tables.points import points_in_km, possible_places, read_points
from homeworth.tables.table import Table
from homeworth.tables.text import distinct_cells, read_categories

# From here on, a number cell cannot tell one whole number from the next.
_LARGEST_EXACT = 2**53


class Column(Stored):
    name: str
    kind: Literal["number", "yes_no", "category", "date"]
    format: NumberFormat = NumberFormat()
    date_order: DateOrder | None = None
    # The table's columns that it is made of, if it is not one itself: a year and a month, or
    # points as text, of which it is the north (0) or the east (1).
    made_of: list[str] = []
    axis: Literal[0, 1] | None = None
    blank_if_zero: bool = False

    @property
    def sources(self) -> list[str]:
        return self.made_of or [self.name]

    def read(self, table: Table) -> tuple[Any, np.ndarray]:
        """The typed values, and which cells could not be read."""
        if self.axis is not None:
            cells = table.cells(self.sources[0])
            values = read_points(cells)[:, self.axis]
            return values, np.isnan(values) & pd.notna(read_categories(cells))
        match self.kind:
            case "number":
                values, unreadable = table.numbers(self.name, self.format)
                if self.blank_if_zero:
                    values = np.where(values == 0, np.nan, values)
                return values, unreadable
            case "yes_no":
                return table.yes_no(self.name)
            case "date":
                days, unreadable = table.dates(self.sources, self.date_order)
                return as_datetimes(days), unreadable
            case "category":
                return read_categories(table.cells(self.name)), np.zeros(len(table), dtype=bool)

    def as_numbers(self, values: pd.Series) -> np.ndarray:
        """Typed values that are not categories, with dates as fractional years."""
        return as_years(as_days(values)) if self.kind == "date" else values.to_numpy()


@dataclass(frozen=True)
class Typed:
    """Homes as the schema read them, and by column the cells that it could not read."""

    homes: pd.DataFrame
    unreadable: dict[str, np.ndarray]
    # By column: the cells that come from a home's last record; and how far the whole has shifted.
    filled: dict[str, np.ndarray] = field(default_factory=dict)
    shifted: dict[str, float] = field(default_factory=dict)

    def take(self, rows: Any) -> "Typed":
        unreadable, filled = (
            {name: cells[rows] for name, cells in each.items()}
            for each in (self.unreadable, self.filled)
        )
        return Typed(self.homes.iloc[rows], unreadable, filled, self.shifted)


class Identity(Stored):
    """What tells one home from another. `sales.identity` decides and uses it."""

    # The ids that name a home, as opposed to a sale or a line.
    ids: list[str] = []
    # The columns that together tell homes apart where there is no id; none, if they do not.
    features: list[str] = []
    # The address or the coordinates, if one place nearly always holds one home.
    place: list[str] = []


class Schema(Stored):
    target: str
    ids: list[str] = []
    identity: Identity = Identity()
    date: Column | None = None
    coordinates: list[Column] = []
    units: Units = "degrees"
    # Of the GIS file that gave the coordinates, if one did.
    reference_system: str | None = None
    address: list[str] = []
    text: list[str] = []
    # The orders of the ids and of the addresses, where they may say which homes are near.
    lines: dict[Line, Ordering] = {}
    # In the order that models get them, which depends on neither their names nor their positions.
    features: list[Column] = []
    # The features that only formulas read.
    operands: list[str] = []
    # The features that are places, from the widest to the narrowest.
    areas: list[str] = []
    # The features that say what kind of home it is.
    kinds: list[str] = []
    # 1 for a feature whose rise never lowers a value, and -1 for one whose rise never raises it.
    monotone: dict[str, int] = {}
    # The training table's other columns. A column that is in neither list is new.
    ignored: list[str] = []
    separator: str | None = ","
    decimal: DecimalMark | None = None

    @property
    def coordinate_names(self) -> list[str]:
        return [column.name for column in self.coordinates]

    @property
    def columns(self) -> list[Column]:
        return [*([self.date] if self.date else []), *self.coordinates, *self.features]

    @property
    def free_features(self) -> list[Column]:
        """Those that are not monotone. Only they may decide which sales a home is shown."""
        return [column for column in self.features if column.name not in self.monotone]

    @property
    def numbered_areas(self) -> dict[str, str]:
        """The areas that are amounts too, and the name of each one's reading as an area."""
        numbers = [each.name for each in self.features if each.kind != "category"]
        return {name: f"{name}, as an area" for name in self.areas if name in numbers}

    @property
    def labels(self) -> list[str]:
        """The columns that say which home a row is about, and are copied to outputs."""
        return self.ids or self.address

    @property
    def sources(self) -> list[str]:
        """Every column of a table that is read."""
        typed = [name for column in self.columns for name in column.sources]
        return list(dict.fromkeys([*self.ids, *self.address, *self.text, *typed]))

    def read(self, table: Table) -> Typed:
        """Type a table whose columns have our names. It may lack the ids, address and date."""
        table, names = self._with_known_decimal(table), set(table.names)
        homes: dict[str, Any] = {
            name: id_texts(table, name) for name in (*self.ids, *self.address) if name in names
        }
        homes |= {name: table.cells(name).astype("str").array for name in self.text}
        unreadable = {}
        ready = table.sheets[0].typed_numbers() if len(table.sheets) == 1 else {}
        for column in self.columns:
            is_plain = column.kind == "number" and not (column.made_of or column.blank_if_zero)
            if is_plain and column.name in ready:
                homes[column.name] = ready[column.name]
            elif names.issuperset(column.sources):
                homes[column.name], unreadable[column.name] = column.read(table)
            elif column is self.date:
                homes[column.name] = as_datetimes(np.full(len(table), np.nan))
            else:
                raise HomeworthError(f"{table.title} has no column {listed(column.sources)}.")
        if self.coordinates:
            first, second = self.coordinate_names
            homes[first], homes[second] = possible_places(homes[first], homes[second], self.units)
        return Typed(
            pd.DataFrame(homes, index=pd.RangeIndex(len(table)), copy=bool(ready)),
            {name: cells for name, cells in unreadable.items() if cells.any()},
        )

    def numbers_of(self, homes: pd.DataFrame) -> dict[str, np.ndarray]:
        """The coordinates and the features that are no categories; dates as fractional years."""
        columns = [each for each in (*self.coordinates, *self.features) if each.kind != "category"]
        plain = float_columns(homes, [each.name for each in columns if each.kind != "date"])
        return {
            each.name: each.as_numbers(homes[each.name])
            if each.kind == "date"
            else plain[each.name]
            for each in columns
        }

    def as_shown(self, homes: pd.DataFrame) -> pd.DataFrame:
        """Typed homes as a page shows them: with yes and no as words."""
        names = [column.name for column in self.features if column.kind == "yes_no"]
        return homes.assign(**{name: homes[name].map({0: "no", 1: "yes"}) for name in names})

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


def id_texts(table: Table, name: str) -> Any:
    """Ids as they were written. They are never read as numbers."""
    cells = table.cells(name)
    if isinstance(cells.dtype, pd.StringDtype):
        return cells.fillna("").astype("str").array
    if any(
        isinstance(cell, float) and abs(cell) >= _LARGEST_EXACT for cell in cells.unique().tolist()
    ):
        raise HomeworthError(
            f'{table.title}: the ids in "{name}" are stored as numbers, and are too long for that: '
            "their last digits are lost. Export them as text."
        )
    places, texts = distinct_cells(cells)
    return pd.array([*texts, ""], dtype="str")[places]
