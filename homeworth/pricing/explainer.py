"""Asking the whole model about altered homes, on which reasons, effects and adjustments rest."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from homeworth.preparation.features.pipeline import FeaturePipeline
from homeworth.preparation.preparation import Preparation
from homeworth.pricing.known_sales import KnownSales
from homeworth.sales.rows import Rows
from homeworth.tables.text import unused_name
from homeworth.tables.vocabulary import AMENITY, AREA_UNIT, MEASURE, RATE, SIZE, hints_at

# About how many altered homes are priced for one answer.
BUDGET = 8_000
MAX_PHRASES = 6
# A column has a direction if its effects that way exceed the others by this share of them all.
ONE_WAY = 0.4
_NO_SIZE = (MEASURE - SIZE) | RATE | {"age"}


@dataclass(frozen=True)
class Explainer:
    sales: KnownSales
    preparation: Preparation
    price: Callable[[Rows], np.ndarray]
    # Of each column of grades, its categories' ranks.
    grades: dict[str, np.ndarray]

    @property
    def features(self) -> FeaturePipeline:
        return self.preparation.features

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        """The user's columns, with the coordinates as one; and the home's earlier sales."""
        schema = self.sales.columns
        groups = {name: [name] for name in (*(each.name for each in schema.features), *schema.text)}
        groups |= {name: [name, reading] for name, reading in schema.numbered_areas.items()}
        if schema.coordinates or self.features.neighbours:
            groups = {self.location: schema.coordinate_names} | groups
        return groups | ({self.history: []} if "earlier_sales" in self.features.steps else {})

    @property
    def location(self) -> str:
        return unused_name("location", self.sales.columns.sources)

    @property
    def history(self) -> str:
        return unused_name("earlier sales", self.sales.columns.sources)

    @cached_property
    def importance(self) -> pd.DataFrame:
        """Permutation importance: the mean change in the log estimate when a column is swapped."""
        sizes = np.abs(self._swaps[1]).mean(axis=1)
        table = pd.DataFrame({"column": list(self.groups), "importance": sizes})
        return table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def directions(self) -> dict[str, int]:
        """1 for a number of which more is worth more, and -1 for one of which it is worth less."""
        (rows, changes), found = self._swaps, {}
        for name, change in zip(self.groups, changes, strict=True):
            if name in self.sales.extremes:
                rises = np.nan_to_num(np.sign(np.roll(rows.columns[name], -1) - rows.columns[name]))
                if abs(rises @ change) > ONE_WAY * np.abs(change).sum():
                    found[name] = int(np.sign(rises @ change))
                if hints_at(name, AREA_UNIT | AMENITY) and not hints_at(name, _NO_SIZE):
                    found[name] = 1
        return found | self.sales.columns.monotone

    @cached_property
    def _swaps(self) -> tuple[Rows, np.ndarray]:
        """Some homes, and by group the change in each when it takes that from the next home."""
        groups = self.groups
        count = int(np.clip(BUDGET // (len(groups) + 1), 20, 500))
        rows, own = self.rows(self.sales.sample(count)), np.tile(np.arange(count), len(groups) + 1)
        swapped = np.repeat(np.arange(len(groups) + 1), count)
        sources = {
            name: np.where(swapped == at, (own + 1) % count, own) for at, name in enumerate(groups)
        }
        logs = self.log_like(self.price(self.mixed(rows, sources, own))).reshape(-1, count)
        return rows, logs[:-1] - logs[-1]

    @property
    def _knee(self) -> float:
        return 0.001 * float(np.median(self.sales.prices))

    def log_like(self, estimates: np.ndarray) -> np.ndarray:
        """asinh(estimate / knee): as a log for real prices, but defined below zero too."""
        return np.arcsinh(estimates / self._knee)

    def from_log_like(self, logs: Any) -> Any:
        return self._knee * np.sinh(logs)

    def rows(self, homes: pd.DataFrame, day: float = np.nan) -> Rows:
        return self.sales.rows_of(homes).with_meta(day=np.full(len(homes), day))

    def mixed(self, rows: Rows, sources: dict[str, np.ndarray], otherwise: np.ndarray) -> Rows:
        """Homes whose columns come from different rows. Metadata goes with the location."""
        columns = {
            column: rows.columns[column][sources[name]]
            for name, members in self.groups.items()
            for column in members
        }
        meta = rows.meta.take(sources.get(self.location, otherwise))
        history = rows.meta.history[sources.get(self.history, otherwise)]
        return replace(rows, columns=columns, meta=replace(meta, history=history))

    def read_descriptions(self, home: pd.DataFrame) -> tuple[dict[str, float], dict[str, str]]:
        """By column: the effect of one home's description, and the phrases that make most of it."""
        names, step = self.sales.columns.text, self.features.descriptions
        effects, shown = dict.fromkeys(names, 0.0), dict.fromkeys(names, "")
        inner_fold = self.features.inner_folds.transform(self.rows(home)).meta.inner_fold[0]
        for each in step.wordings if step else ():
            name = each.vocabulary.column
            # Of a home that has sold, the model keeps only the effect.
            if pd.api.types.is_float_dtype(home[name]):
                effects[name] = float(home[name].iloc[0])
                continue
            found = each.phrases_in(home[name].iloc[0], inner_fold)
            effects[name] = float(found.sum())
            strongest = found.head(MAX_PHRASES).items()
            shown[name] = ", ".join(
                f"{phrase} ({'+' if effect > 0 else '−'})" for phrase, effect in strongest
            )
        return effects, shown
