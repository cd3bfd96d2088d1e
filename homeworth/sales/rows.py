"""Rows on their way through preparation: their features, and the metadata beside them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from homeworth.sales.assignment import ONLY_TRAINS
from homeworth.sales.identity import NO_HOME, fingerprints
from homeworth.sales.lines import positions_on
from homeworth.sales.schema import Schema
from homeworth.sales.texts import Texts
from homeworth.tables.dates import as_days
from homeworth.tables.text import read_categories, unused_name

# What a column is, which decides the steps and the models that take it. `impute` never fills a
# place or a date, and a nullable number keeps its missing values to the end. Only trees get
# auto_code, and only the other models get auto_one_hot. Only models that can be constrained get
# the columns that are marked up or down.
Tag = Literal[
    "number", "nullable", "place", "date", "category", "area", "flag", "text",
    "one_hot", "code", "target", "auto_code", "auto_one_hot", "up", "down",
]  # fmt: skip
CATEGORICAL: tuple[Tag, ...] = ("category", "area")
NO_INNER_FOLD = -1
# Where neighbours are looked for.
Space = Literal["map", "id", "address", "area"]


def missing_flag(column: str) -> str:
    return f"{column} was missing"


@dataclass(frozen=True)
class RowArrays:
    """A base for dataclasses in which every field has one value for each row."""

    def arrays(self) -> dict[str, np.ndarray]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def take(self, rows: Any) -> Self:
        return type(self)(**{name: values[rows] for name, values in self.arrays().items()})

    @classmethod
    def concatenate(cls, pieces: Sequence[Self]) -> Self:
        names = [each.name for each in fields(cls)]
        return cls(
            **{name: np.concatenate([getattr(each, name) for each in pieces]) for name in names}
        )


@dataclass(frozen=True)
class Metadata(RowArrays):
    """What is known of rows, but is not a feature."""

    # The row's position in the user's table.
    row: np.ndarray
    fold: np.ndarray
    # Rows that a split keeps together: repeats, one value of split.by, or a block of the map.
    group: np.ndarray
    home: np.ndarray
    # The home whose earlier sales count. It is the row's own, except where reasons are sought.
    history: np.ndarray
    fingerprint: np.ndarray
    # Whether the user has said to learn from the sale, whatever a screen makes of it.
    vouched: np.ndarray
    # Features made from prices leave out the sales in the row's own inner fold.
    inner_fold: np.ndarray
    day: np.ndarray
    x: np.ndarray
    y: np.ndarray
    z: np.ndarray
    # Positions in the order of the ids, and of the addresses.
    id_order: np.ndarray
    address_order: np.ndarray
    price: np.ndarray
    # What is taken off the log price before models learn it: the market's level on the row's day,
    # and the effects of the monotone columns.
    offset: np.ndarray

    @property
    def points(self) -> np.ndarray:
        """Places in kilometres, (n, 3)."""
        return np.column_stack([self.x, self.y, self.z])

    def points_in(self, space: Space) -> np.ndarray:
        """Places on a line, or on the map, for which places within areas may stand in; (n, 3)."""
        if space in ("map", "area"):
            return self.points
        return getattr(self, f"{space}_order")[:, None] * np.array([1.0, 0, 0])

    @property
    def deflated_log_price(self) -> np.ndarray:
        """The log price, brought to the date of the latest sale, less any monotone effects."""
        return np.log(self.price) - self.offset


@dataclass(frozen=True)
class Evidence(RowArrays):
    """How much the feature steps had to go on. Ranges are wider where it is little."""

    # The mean distance to the nearest sales, in kilometres.
    distance: np.ndarray
    # The mean absolute deviation of those sales' premiums.
    scatter: np.ndarray
    # The root mean square of the home's z-scores.
    novelty: np.ndarray
    # The log price that the home's features and its surroundings suggest.
    local_value: np.ndarray
    # How far the row's day is past the last sale, and how much of that a published index covers.
    years_ahead: np.ndarray
    published_years: np.ndarray
    # How much more its descriptions claim, in logs, than any in training did.
    overstated: np.ndarray

    @classmethod
    def none(cls, n_rows: int) -> Self:
        return cls(**{each.name: np.full(n_rows, np.nan) for each in fields(cls)})


@dataclass(frozen=True)
class Rows:
    """Columns are plain arrays or Categoricals: a DataFrame would make one row slow to price."""

    columns: dict[str, Any]
    tags: dict[str, Tag]
    meta: Metadata

    @classmethod
    def of(cls, schema: Schema, homes: pd.DataFrame, **known: np.ndarray) -> "Rows":
        """`known` gives any of the metadata that homes to price lack, such as `price`."""
        columns: dict[str, Any] = {}
        tags: dict[str, Tag] = {}
        numbers = schema.numbers_of(homes)
        for name in schema.coordinate_names:
            columns[name], tags[name] = numbers[name], "place"
        for column in schema.features:
            name = column.name
            if column.kind == "category":
                columns[name], tags[name] = (
                    homes[name].array,
                    "area" if name in schema.areas else "category",
                )
            else:
                columns[name] = numbers[name]
                tags[name] = "date" if column.kind == "date" else "number"
        for name, reading in schema.numbered_areas.items():
            columns[reading], tags[reading] = read_categories(pd.Series(numbers[name])), "area"
        for name in schema.text:
            columns[name], tags[name] = Texts(homes[name].array, np.arange(len(homes))), "text"
        n_rows = len(homes)
        missing = np.full(n_rows, np.nan)
        x, y, z = schema.points(homes).T
        if "fingerprint" not in known:
            known["fingerprint"] = fingerprints(schema, homes)
        if "id_order" not in known:
            known |= positions_on(schema, homes)
        unknown = {
            "fold": np.full(n_rows, ONLY_TRAINS),
            "group": np.full(n_rows, -1),
            "home": np.full(n_rows, NO_HOME),
            "price": missing,
            "vouched": np.zeros(n_rows, dtype=bool),
        }
        meta = Metadata(
            history=known.get("home", unknown["home"]),
            row=homes.index.to_numpy(),
            inner_fold=np.full(n_rows, NO_INNER_FOLD, dtype=np.int8),
            day=as_days(homes[schema.date.name]) if schema.date else missing,
            x=x,
            y=y,
            z=z,
            offset=np.zeros(n_rows),
            **unknown | known,
        )
        return cls(columns, tags, meta)

    def __len__(self) -> int:
        return len(self.meta.row)

    def take(self, rows: Any) -> "Rows":
        columns = {name: values[rows] for name, values in self.columns.items()}
        return Rows(columns, self.tags, self.meta.take(rows))

    def named(self, *tags: Tag) -> list[str]:
        return [name for name, tag in self.tags.items() if tag in tags]

    def matrix(self, names: list[str], dtype: Any = np.float64) -> np.ndarray:
        columns = [self.columns[name] for name in names]
        return np.array(columns, dtype=dtype).reshape(len(names), len(self)).T

    def with_meta(self, **changes: np.ndarray) -> "Rows":
        return replace(self, meta=replace(self.meta, **changes))

    def with_columns(self, new: dict[str, np.ndarray], tag: Tag) -> "Rows":
        columns, tags = dict(self.columns), dict(self.tags)
        for wanted_name, values in new.items():
            name = unused_name(wanted_name, columns)
            columns[name], tags[name] = values, tag
        return Rows(columns, tags, self.meta)

    def without(self, names: list[str]) -> "Rows":
        tags = {name: tag for name, tag in self.tags.items() if name not in names}
        return Rows({name: self.columns[name] for name in tags}, tags, self.meta)
