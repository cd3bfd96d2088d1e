"""Why an estimate is what it is, found by asking the whole model about altered homes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from homeworth.features.earlier_sales import EarlierSales
from homeworth.features.pipeline import FeaturePipeline
from homeworth.prepare.preparation import Preparation
from homeworth.reading.dates import day_text
from homeworth.reading.text import unused_name
from homeworth.sampling.folds import stacked
from homeworth.sampling.identity import NO_HOME
from homeworth.sampling.rows import Rows
from homeworth.valuation.sales import KnownSales
from homeworth.writing.figures import figure_text

TYPICAL = "typical home"
# About how many altered homes are priced for one answer.
BUDGET = 8_000
MAX_PHRASES = 6
MAIN_COLUMNS = 6
# The columns that get a line of their own in a comparable's adjustments.
MAX_LINES = 11
TIME, OTHERS = "date of sale", "other columns"


@dataclass(frozen=True)
class Explainer:
    sales: KnownSales
    preparation: Preparation
    price: Callable[[Rows], np.ndarray]

    @property
    def features(self) -> FeaturePipeline:
        return self.preparation.features

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        """The user's columns, with the coordinates as one; and the home's earlier sales."""
        schema = self.sales.columns
        groups = {name: [name] for name in (*(each.name for each in schema.features), *schema.text)}
        if schema.coordinates or self.features.neighbours:
            groups = {self._location: schema.coordinate_names} | groups
        return groups | ({self._history: []} if "earlier_sales" in self.features.steps else {})

    @property
    def _location(self) -> str:
        return unused_name("location", self.sales.columns.sources)

    @property
    def _history(self) -> str:
        return unused_name("earlier sales", self.sales.columns.sources)

    def reasons(self, home: pd.DataFrame, day: float) -> pd.DataFrame:
        """Shapley values of the log estimate, by antithetic permutation sampling.

        Each walk goes from a sold home to this one, changing a column at a time in a random
        order. A column's value is the mean step that it makes.
        """
        groups = self.groups
        walks = int(np.clip(BUDGET // (2 * len(groups) + 2), 8, 200))
        text_effects, phrases = self._read_descriptions(home)
        rows = self._rows(stacked(home.assign(**text_effects), self.sales.sample(walks)), day)
        orders = np.random.default_rng(0).permuted(
            np.tile(np.arange(len(groups)), (walks, 1)), axis=1
        )
        # Each order is also walked backwards, which cancels most of the sampling error.
        orders, starts = (
            np.vstack([orders, len(groups) - 1 - orders]),
            np.tile(np.arange(1, walks + 1), 2),
        )
        steps = np.arange(len(groups) + 1)
        sources = {
            name: np.where(steps > orders[:, [at]], 0, starts[:, None]).ravel()
            for at, name in enumerate(groups)
        }
        estimates = self.price(
            self._mixed(rows, sources, np.zeros(len(orders) * len(steps), dtype=int))
        )
        logs = self._log_like(estimates).reshape(len(orders), len(steps))
        effects = np.take_along_axis(np.diff(logs), orders, axis=1).mean(axis=0)
        typical, estimate = self._knee * np.sinh(logs[:, 0].mean()), estimates[-1]
        # One rate turns effects on the log into amounts that add up to the estimate.
        rate = (estimate - typical) / effects.sum() if abs(effects.sum()) > 1e-9 else typical
        cells = self.sales.columns.as_shown(home).iloc[0]
        shown = {name: _shown(cells, columns) for name, columns in groups.items()} | phrases
        if not groups.get(self._location, True):
            shown[self._location] = _shown(cells, [*home.filter(self.sales.columns.labels)][:1])
        if self._history in groups:
            shown[self._history] = self._last_sale(rows.take([0]))
        values = list(shown.values())
        table = pd.DataFrame({"reason": list(groups), "value": values, "amount": rate * effects})
        table = table.sort_values("amount", key=np.abs, ascending=False, kind="stable")
        start = pd.DataFrame({"reason": [TYPICAL], "value": [""], "amount": [typical]})
        return pd.concat([start, table], ignore_index=True)

    def adjustments(self, home: pd.DataFrame, positions: np.ndarray, day: float) -> pd.DataFrame:
        """The steps in log value from each of some sales to the home: (sales, lines of a grid).

        Time comes first. The columns then change one by one, the location last.
        """
        schema, sold = self.sales.columns, self.sales.homes.iloc[positions]
        ranked = [name for name in self.importance["column"] if name in schema.sources]
        lines = {name: [name] for name in ranked[:MAX_LINES]}
        others = [name for name in self.groups if name not in (*lines, self._location)]
        if others or self._location not in self.groups:
            lines[unused_name(OTHERS, schema.sources)] = others
        lines |= {self._location: [self._location]} if self._location in self.groups else {}
        names = [unused_name(TIME, schema.sources), *lines]
        if not len(sold):
            return pd.DataFrame(columns=names, dtype=float)

        subject = home.assign(**self._read_descriptions(home)[0])
        rows = self._rows(stacked(subject, sold), day)
        # A sale must not be its own earlier sale.
        rows = rows.with_meta(history=np.append(rows.meta.history[0], [NO_HOME] * len(sold)))
        steps, own = np.arange(len(lines) + 1), np.arange(1, len(sold) + 1)[:, None]
        sources = {
            name: np.where(steps > at, 0, own).ravel()
            for at, members in enumerate(lines.values())
            for name in members
        }
        otherwise = np.where(steps == len(lines), 0, own).ravel()
        logs = self._log_like(self.price(self._mixed(rows, sources, otherwise)))
        now = rows.take(own[:, 0])
        then = now.with_meta(day=np.where(np.isnan(days := self.sales.days[positions]), day, days))
        changes = np.diff(logs.reshape(len(sold), len(steps)))
        table = np.column_stack([self._level(now) - self._level(then), changes])
        return pd.DataFrame(table, columns=names)

    def unusual_traits(self, home: Rows) -> dict[str, float]:
        """Where one home differs from nearly all others, what that adds to its log value."""
        usual = self.sales.homes.head(1).assign(**self.sales.usual_values)
        usual = self._rows(usual.astype(self.sales.homes.dtypes))
        names = [
            name
            for name in self.sales.usual_values
            if pd.notna(home.columns[name][0])
            and len({self.sales.comparable_values(name, each)[0] for each in (home, usual)}) > 1
        ]
        if not names:
            return {}
        altered = home.take(np.zeros(len(names) + 1, dtype=int))
        for at, name in enumerate(names):
            values = [*home.columns[name]] * len(altered)
            values[at] = usual.columns[name][0]
            is_category = name in self.sales.categories
            altered.columns[name] = pd.Categorical(values) if is_category else np.array(values)
        logs = self._log_like(self.price(altered))
        return dict(zip(names, logs[-1] - logs[:-1], strict=True))

    def against_the_trends(self) -> dict[str, float]:
        """For the monotone columns, and the numbers that matter most."""
        numbers = [name for name in self.importance["column"] if name in self.sales.extremes]
        names = dict.fromkeys([*numbers[:MAIN_COLUMNS], *self.sales.columns.monotone])
        return {name: self._against_the_trend(name) for name in names}

    def _against_the_trend(self, column: str) -> float:
        """The share of homes whose value moves against the usual way when a number rises.

        It rises by a tenth, or by one if it counts something. A tenth of a year built would be
        centuries, so the rise is at most half the column's deviation.
        """
        homes, known = self.sales.sample(400), self.sales.homes[column].dropna()
        step = np.minimum(0.1 * np.abs(homes[column].to_numpy()), 0.5 * known.std())
        step = 1 if known.nunique() <= 20 and not (known % 1).any() else step
        rows = self._rows(homes)
        raised = replace(rows, columns=rows.columns | {column: rows.columns[column] + step})
        changes = (self._log_like(self.price(raised)) - self._log_like(self.price(rows))).round(9)
        return float(np.mean(changes * np.sign(changes.mean()) < 0))

    @cached_property
    def importance(self) -> pd.DataFrame:
        """Permutation importance: the mean change in the log estimate when a column is swapped."""
        groups = self.groups
        count = int(np.clip(BUDGET // (len(groups) + 1), 20, 500))
        rows, own = self._rows(self.sales.sample(count)), np.tile(np.arange(count), len(groups) + 1)
        swapped = np.repeat(np.arange(len(groups) + 1), count)
        sources = {
            name: np.where(swapped == at, (own + 1) % count, own) for at, name in enumerate(groups)
        }
        logs = self._log_like(self.price(self._mixed(rows, sources, own))).reshape(-1, count)
        table = pd.DataFrame(
            {"column": list(groups), "importance": np.abs(logs[:-1] - logs[-1]).mean(axis=1)}
        )
        return table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)

    def effect(self, column: str) -> pd.DataFrame:
        """Partial dependence: the geometric mean estimate at each of a column's usual values."""
        known, homes = self.sales.homes[column].dropna(), self.sales.sample(50)
        if column in self.sales.categories or known.nunique() == 2:
            values = known.value_counts().head(12).index.tolist()
        else:
            values = (
                known.quantile(np.linspace(0.02, 0.98, 13), interpolation="nearest")
                .unique()
                .tolist()
            )
        altered = homes.iloc[np.tile(np.arange(len(homes)), len(values))].copy()
        altered[column] = pd.Series(values, dtype=known.dtype).repeat(len(homes)).array
        logs = self._log_like(self.price(self._rows(altered))).reshape(len(values), len(homes))
        return pd.DataFrame({"value": values, "estimate": self._knee * np.sinh(logs.mean(axis=1))})

    @property
    def _knee(self) -> float:
        return 0.001 * float(np.median(self.sales.prices))

    def _level(self, rows: Rows) -> np.ndarray:
        """What the date adds to the log value: by the index, or without one by the whole model."""
        if self.features.market:
            return self.preparation.transform(rows)[0].meta.offset
        return self._log_like(self.price(rows))

    def _log_like(self, estimates: np.ndarray) -> np.ndarray:
        """asinh(estimate / knee): as a log for real prices, but defined below zero too."""
        return np.arcsinh(estimates / self._knee)

    def _rows(self, homes: pd.DataFrame, day: float = np.nan) -> Rows:
        return self.sales.rows_of(homes).with_meta(day=np.full(len(homes), day))

    def _mixed(self, rows: Rows, sources: dict[str, np.ndarray], otherwise: np.ndarray) -> Rows:
        """Homes whose columns come from different rows. Metadata goes with the location."""
        columns = {
            column: rows.columns[column][sources[name]]
            for name, members in self.groups.items()
            for column in members
        }
        meta = rows.meta.take(sources.get(self._location, otherwise))
        history = rows.meta.history[sources.get(self._history, otherwise)]
        return replace(rows, columns=columns, meta=replace(meta, history=history))

    def _read_descriptions(self, home: pd.DataFrame) -> tuple[dict[str, float], dict[str, str]]:
        """By column: the effect of one home's description, and the phrases that make most of it."""
        names, step = self.sales.columns.text, self.features.descriptions
        effects, shown = dict.fromkeys(names, 0.0), dict.fromkeys(names, "")
        inner_fold = self.features.inner_folds.transform(self._rows(home)).meta.inner_fold[0]
        for each in step.wordings if step else ():
            name = each.vocabulary.column
            found = each.phrases_in(home[name].iloc[0], inner_fold)
            effects[name] = float(found.sum())
            strongest = found.head(MAX_PHRASES).items()
            shown[name] = ", ".join(
                f"{phrase} ({'+' if effect > 0 else '−'})" for phrase, effect in strongest
            )
        return effects, shown

    def _last_sale(self, home: Rows) -> str:
        step = self.features.steps["earlier_sales"]
        assert isinstance(step, EarlierSales) and self.sales.period
        last_day = np.nan_to_num(home.meta.day[0], nan=self.sales.period[1]) - step.min_days
        is_own = (self.sales.home_numbers == home.meta.home[0]) & self.sales.is_market
        earlier = np.flatnonzero(is_own & (self.sales.days < last_day))
        if not len(earlier):
            return "none"
        at = earlier[self.sales.days[earlier].argmax()]
        return f"{figure_text(self.sales.prices[at])} on {day_text(self.sales.days[at])}"


def _shown(home: Any, columns: list[str]) -> str:
    return ", ".join(shown_value(home[name]) for name in columns)


def shown_value(value: Any) -> str:
    if pd.isna(value):
        return "(missing)"
    if isinstance(value, pd.Timestamp):
        return value.date().isoformat()
    return f"{value:.8g}" if isinstance(value, float) else str(value)
