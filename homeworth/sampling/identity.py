"""Which rows are the same home. Everything that needs to know asks this module."""

from typing import Self

import numpy as np
import pandas as pd

from homeworth.reading.dates import as_days
from homeworth.reading.schema import Schema
from homeworth.reading.text import MISSING_WORDS, category_key, name_key

NO_HOME = -1


def number_homes(schema: Schema, homes: pd.DataFrame) -> np.ndarray:
    """One number for all rows of a home; NO_HOME where its id is blank."""
    return pd.factorize(id_keys(schema, homes))[0]


class HomeIndex:
    """Recognises, among rows to price, the homes that a model learned from."""

    def __init__(self, schema: Schema, numbers: pd.Series) -> None:
        self.schema, self.numbers = schema, numbers

    @classmethod
    def of(cls, schema: Schema, homes: pd.DataFrame, numbers: np.ndarray) -> Self:
        by_key = pd.Series(numbers, index=id_keys(schema, homes))
        return cls(schema, by_key[by_key.index.notna() & ~by_key.index.duplicated()])

    def numbers_of(self, homes: pd.DataFrame) -> np.ndarray:
        found = self.numbers.index.get_indexer(id_keys(self.schema, homes))
        return np.append(self.numbers.to_numpy(), NO_HOME)[found]


def id_keys(schema: Schema, homes: pd.DataFrame) -> np.ndarray:
    if not schema.home_key or not set(schema.home_key) <= set(homes.columns):
        return np.full(len(homes), None)
    columns = [map(category_key, homes[name].tolist()) for name in schema.home_key]
    rows = zip(*columns, strict=True)
    return np.array(
        [None if set(keys) <= MISSING_WORDS else "\n".join(keys) for keys in rows], dtype=object
    )


def fingerprints(schema: Schema, homes: pd.DataFrame) -> np.ndarray:
    """A hash of each row's place and numbers, which marks copies of it.

    Where there are ids it holds the date too: equal flats are then told apart by their ids.
    """
    dated = schema.date and schema.home_key
    days = (
        as_days(homes[schema.date.name]) if schema.date and dated else np.full(len(homes), np.nan)
    )
    features = sorted(schema.features, key=lambda column: name_key(column.name))
    numbers = [
        column.as_numbers(homes[column.name])
        for column in (*schema.coordinates, *features)
        if column.kind != "category"
    ]
    # In 32 bits, so that a spreadsheet's last digit does not make another home of a row.
    return hash_rows(
        [np.nan_to_num(each, nan=-0.5).astype(np.float32) for each in (days, *numbers)]
    )


def hash_rows(columns: list[np.ndarray]) -> np.ndarray:
    """A non-negative 63-bit hash of each row. Model files hold these, so it must never change."""
    total = np.zeros(len(columns[0]), dtype=np.uint64)
    for values in columns:
        total = total * np.uint64(1_000_003) ^ pd.util.hash_array(values, categorize=False)
    return (total >> np.uint64(1)).astype(np.int64)
