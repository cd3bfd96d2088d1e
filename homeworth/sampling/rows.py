"""Rows on their way through preparation: their features, and the facts that travel beside them."""

from dataclasses import dataclass, fields, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from homeworth.reading.dates import DAYS_PER_YEAR, as_days
from homeworth.reading.labels import GAP_WORDS, label_key, name_key, unused_name
from homeworth.reading.schema import Schema
from homeworth.sampling.folds import ONLY_TRAINS

# place and date are never filled by `impute`; gappy numbers keep their gaps to the end.
# auto_code goes to trees only, and auto_one_hot to smooth models only.
Tag = Literal[
    "number", "gappy", "place", "date", "label", "flag",
    "one_hot", "code", "target", "auto_code", "auto_one_hot",
]  # fmt: skip
NO_HOME = -1


@dataclass(frozen=True)
class Facts:
    """What no model sees as a feature. Each is an array with one value for each row."""

    row: np.ndarray
    fold: np.ndarray
    # Rows that a split keeps together: repeats, a group or a block of the map.
    unit: np.ndarray
    # Hashes of the home's id, and of its place and numbers. The second stands in where there are
    # no ids; where there are, it holds the date too, and so marks a copy of the same sale.
    home: np.ndarray
    twin: np.ndarray
    day: np.ndarray
    x: np.ndarray
    y: np.ndarray
    z: np.ndarray
    price: np.ndarray
    # The log of the market index.
    offset: np.ndarray
    # False for a row that is priced but not learned from.
    fits: np.ndarray
    # How much evidence there is: kilometres to nearby sales, their scatter, how odd the home is,
    # and the log price that they suggest.
    distance: np.ndarray
    scatter: np.ndarray
    oddness: np.ndarray
    local: np.ndarray

    def arrays(self) -> dict[str, np.ndarray]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @classmethod
    def joined(cls, parts: list["Facts"]) -> "Facts":
        return cls(
            *map(np.concatenate, zip(*(part.arrays().values() for part in parts), strict=True))
        )

    def take(self, rows: Any) -> "Facts":
        return Facts(**{name: values[rows] for name, values in self.arrays().items()})

    @property
    def points(self) -> np.ndarray:
        return np.column_stack([self.x, self.y, self.z])

    @property
    def level(self) -> np.ndarray:
        """The log price, brought to the date of the latest sale."""
        return np.log(self.price) - self.offset


@dataclass(frozen=True)
class Rows:
    """Columns are plain arrays, or Categoricals for labels: one row must be quick to price."""

    columns: dict[str, Any]
    tags: dict[str, Tag]
    facts: Facts

    @classmethod
    def of(cls, schema: Schema, homes: pd.DataFrame, sales: pd.DataFrame | None = None) -> "Rows":
        columns: dict[str, Any] = {}
        tags: dict[str, Tag] = {}
        # Sorted, so that the order of a file's columns changes nothing.
        for column in [
            *schema.coordinates,
            *sorted(schema.traits, key=lambda each: name_key(each.name)),
        ]:
            name, cells = column.name, homes[column.name]
            if column.kind == "label":
                columns[name], tags[name] = cells.array, "label"
            elif column.kind == "date":
                columns[name], tags[name] = as_years(as_days(cells)), "date"
            else:
                columns[name] = cells.to_numpy()
                tags[name] = "place" if column in schema.coordinates else "number"
        count = len(homes)
        gaps = np.full(count, np.nan)
        day = as_days(homes[schema.date.name]) if schema.date else gaps
        x, y, z = schema.points(homes).T
        numbers = [columns[name] for name in tags if tags[name] != "label"]

        def of_sales(name: str, otherwise: np.ndarray) -> np.ndarray:
            return sales[name].to_numpy() if sales is not None and name in sales else otherwise

        facts = Facts(
            row=homes.index.to_numpy(),
            fold=of_sales("fold", np.full(count, ONLY_TRAINS)),
            unit=of_sales("unit", np.full(count, -1)),
            home=_home_hashes(schema, homes),
            twin=_hashes([day if schema.home_key else gaps, *numbers]),
            day=day, x=x, y=y, z=z,
            price=of_sales("price", gaps),
            offset=np.zeros(count),
            fits=np.ones(count, dtype=bool),
            distance=gaps, scatter=gaps, oddness=gaps, local=gaps,
        )  # fmt: skip
        return cls(columns, tags, facts)

    def __len__(self) -> int:
        return len(self.facts.row)

    def take(self, rows: Any) -> "Rows":
        columns = {name: values[rows] for name, values in self.columns.items()}
        return Rows(columns, self.tags, self.facts.take(rows))

    def fitting(self) -> "Rows":
        return self if self.facts.fits.all() else self.take(self.facts.fits)

    def narrowed(self) -> "Rows":
        """In the 32-bit floats that models work in."""
        columns = {
            name: values.astype(np.float32, copy=False) for name, values in self.columns.items()
        }
        return Rows(columns, self.tags, self.facts)

    def named(self, *tags: Tag) -> list[str]:
        return [name for name, tag in self.tags.items() if tag in tags]

    def matrix(self, names: list[str], dtype: Any = np.float64) -> np.ndarray:
        matrix = np.empty((len(names), len(self)), dtype=dtype)
        for line, name in zip(matrix, names, strict=True):
            line[:] = self.columns[name]
        return matrix.T

    def with_facts(self, **facts: np.ndarray) -> "Rows":
        return replace(self, facts=replace(self.facts, **facts))

    def with_columns(self, new: dict[str, np.ndarray], tag: Tag) -> "Rows":
        columns, tags = dict(self.columns), dict(self.tags)
        for wanted_name, values in new.items():
            name = unused_name(wanted_name, columns)
            columns[name], tags[name] = values, tag
        return Rows(columns, tags, self.facts)

    def without(self, names: list[str]) -> "Rows":
        tags = {name: tag for name, tag in self.tags.items() if name not in names}
        return Rows({name: self.columns[name] for name in tags}, tags, self.facts)


def as_years(days: Any) -> Any:
    return 1970 + days / DAYS_PER_YEAR


def _home_hashes(schema: Schema, homes: pd.DataFrame) -> np.ndarray:
    if not schema.home_key or not set(schema.home_key) <= set(homes.columns):
        return np.full(len(homes), NO_HOME)
    ids = [
        np.array([label_key(cell) for cell in homes[name].tolist()], dtype=object)
        for name in schema.home_key
    ]
    blank = np.logical_and.reduce([pd.Index(keys).isin(GAP_WORDS) for keys in ids])
    return np.where(blank, NO_HOME, _hashes(ids))


def _hashes(columns: list[np.ndarray]) -> np.ndarray:
    total = np.zeros(len(columns[0]), dtype=np.uint64)
    for values in columns:
        # Rounded, so that a spreadsheet's last digit does not make another home of it.
        comparable = (
            values if values.dtype == object else np.nan_to_num(values, nan=-0.5).astype(np.float32)
        )
        total = total * np.uint64(1_000_003) ^ pd.util.hash_array(comparable, categorize=False)
    return (total >> np.uint64(1)).astype(np.int64)
