"""The columns that the leak scan looks at, on a sample of the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from homeworth.checks.baseline import Baseline
from homeworth.sales.folds import Sales
from homeworth.sales.inference import infer_column, number_column
from homeworth.sales.schema import Column
from homeworth.tables import units
from homeworth.tables.table import Table
from homeworth.tables.text import read_categories
from homeworth.tables.vocabulary import BUILT, PRICE, RATE, SIZE, YEAR, hints_at

# A formula that holds shows on this many rows as well as on a million.
SAMPLE_ROWS = 2_000


@dataclass(frozen=True)
class Suspects:
    sample: Sales
    numbers: dict[str, np.ndarray]
    # Codes from zero. The month of sale is among them, but is never blamed.
    categories: dict[str, np.ndarray]
    columns: dict[str, Column]
    # Columns that are blank in rows with no price, and filled in those with one.
    blank_when_unsold: set[str]
    texts: list[str]
    # The words that are taken out of descriptions before they are read.
    struck: Sequence[str]

    @property
    def prices(self) -> np.ndarray:
        return self.sample.prices

    @cached_property
    def scatter(self) -> float:
        """Of the log price, about the baseline of the columns that are still suspects."""
        rows = self.sample.rows()
        gone = self.columns.keys() - {*self.numbers, *self.categories}
        return Baseline.of(rows.without(list(gone))).scatter

    @classmethod
    def of(
        cls, table: Table, train: Sales, others: Sequence[str] = (), struck: Sequence[str] = ()
    ) -> Self:
        """The model's features, and any `others` of the table's columns."""
        sample = train.sample(SAMPLE_ROWS)
        schema, homes = sample.schema, sample.homes
        rows, columns = homes.index.to_numpy(), {each.name: each for each in schema.features}
        for name in others:
            columns[name] = infer_column(table, name, rows)
            homes = homes.assign(**{name: columns[name].read(table)[0][rows]})
        numbers = {
            name: homes[name].to_numpy() for name, each in columns.items() if each.kind == "number"
        }
        categories = {
            name: pd.factorize(homes[name], use_na_sentinel=False)[0]
            for name, each in columns.items()
            if each.kind in ("category", "yes_no")
        }
        if schema.date:
            months = homes[schema.date.name].dt.to_period("M")
            categories[schema.date.name] = pd.factorize(months, use_na_sentinel=False)[0]
        unsold = np.flatnonzero(~(number_column(table, schema.target, True).read(table)[0] > 0))[
            :200
        ]
        blank = {
            name
            for name, values in numbers.items()
            if len(unsold) >= 3
            and _blank_share(table, name, unsold) > 0.9
            and np.mean(values > 0) > 0.5
        }
        return cls(sample, numbers, categories, columns, blank, schema.text, struck)

    def without(self, names: Sequence[str]) -> "Suspects":
        numbers, categories = (
            {name: values for name, values in each.items() if name not in names}
            for each in (self.numbers, self.categories)
        )
        texts = [name for name in self.texts if name not in names]
        return replace(self, numbers=numbers, categories=categories, texts=texts)

    def is_filled(self, name: str) -> np.ndarray:
        homes = self.sample.homes
        return homes[name].notna().to_numpy() if name in homes else np.ones(len(homes), dtype=bool)

    def seems_money(self, name: str) -> bool:
        return self.columns[name].format.is_money or hints_at(name, PRICE)

    def seems_rate(self, name: str) -> bool:
        unit = self.columns[name].format.unit
        return hints_at(name, RATE) or bool({"/", "%"} & set(name + unit)) or unit.startswith("per")

    def seems_year(self, name: str) -> bool:
        values = self.numbers[name][self.numbers[name] > 0]
        return hints_at(name, YEAR | BUILT) and bool(((values > 1_000) & (values < 2_100)).all())

    def seems_size(self, name: str) -> bool:
        hinted = hints_at(name, SIZE) or self.columns[name].format.unit in units.AREAS
        is_signed = name in self.numbers and (self.numbers[name] < 0).mean() > 0.02
        return hinted and not (is_signed or self.seems_money(name) or self.seems_rate(name))


def _blank_share(table: Table, name: str, rows: np.ndarray) -> float:
    cells = read_categories(table.cells(name).iloc[rows])
    has_digits = np.append(cells.categories.str.contains("[1-9]"), False)
    return float(1 - has_digits[cells.codes].mean())
