"""Why an estimate is what it is, found by asking the whole model about altered homes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from homeworth.reading.labels import unused_name
from homeworth.sampling.rows import Rows
from homeworth.valuation.sales import KnownSales, stacked

TYPICAL = "typical home"
# About how many altered homes are priced for one answer.
BUDGET = 8_000


@dataclass(frozen=True)
class Questioner:
    sales: KnownSales
    price: Callable[[Rows], np.ndarray]

    @property
    def groups(self) -> dict[str, list[str]]:
        """The user's columns, with the coordinates as one."""
        schema = self.sales.columns
        groups = {column.name: [column.name] for column in schema.traits}
        location = (
            {unused_name("location", groups): schema.coordinate_names} if schema.coordinates else {}
        )
        return location | groups

    def reasons(self, home: pd.DataFrame, day: float) -> pd.DataFrame:
        """Shapley values: walk from sold homes to this one, a column at a time, in any order."""
        groups = self.groups
        walks = int(np.clip(BUDGET // (2 * len(groups) + 2), 8, 200))
        rows = self._rows(stacked(home, self.sales.sample(walks)), day)
        turns = np.random.default_rng(0).permuted(
            np.tile(np.arange(len(groups)), (walks, 1)), axis=1
        )
        # Each order is also walked backwards, which cancels most of the sampling error.
        turns, starts = (
            np.vstack([turns, len(groups) - 1 - turns]),
            np.tile(np.arange(1, walks + 1), 2),
        )
        steps = np.arange(len(groups) + 1)
        sources = {
            name: np.where(steps > turns[:, [at]], 0, starts[:, None]).ravel()
            for at, name in enumerate(groups)
        }
        estimates = self.price(
            self._mixed(rows, sources, np.zeros(len(turns) * len(steps), dtype=int))
        )
        logs = self._log_like(estimates).reshape(len(turns), len(steps))
        effects = np.take_along_axis(np.diff(logs), turns, axis=1).mean(axis=0)
        typical, estimate = self._unit * np.sinh(logs[:, 0].mean()), estimates[-1]
        # One rate turns effects on the log into amounts that add up to the estimate.
        rate = (estimate - typical) / effects.sum() if abs(effects.sum()) > 1e-9 else typical
        values = [_shown(home.iloc[0], columns) for columns in groups.values()]
        table = pd.DataFrame({"reason": list(groups), "value": values, "amount": rate * effects})
        table = table.sort_values("amount", key=np.abs, ascending=False, kind="stable")
        start = pd.DataFrame({"reason": [TYPICAL], "value": [""], "amount": [typical]})
        return pd.concat([start, table], ignore_index=True)

    def importance(self) -> pd.DataFrame:
        """How far an estimate moves, as a share, when one column is taken from another sale."""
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
        """A typical estimate as one column goes through its usual values and the rest stay put."""
        known, homes = self.sales.homes[column].dropna(), self.sales.sample(100)
        if column in self.sales.levels:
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
        return pd.DataFrame({"value": values, "estimate": self._unit * np.sinh(logs.mean(axis=1))})

    @property
    def _unit(self) -> float:
        return 0.001 * float(np.median(self.sales.prices))

    def _log_like(self, estimates: np.ndarray) -> np.ndarray:
        """As a log for real prices, and still defined where a linear model goes below zero."""
        return np.arcsinh(estimates / self._unit)

    def _rows(self, homes: pd.DataFrame, day: float = np.nan) -> Rows:
        return Rows.of(self.sales.columns, homes).with_facts(day=np.full(len(homes), day))

    def _mixed(self, rows: Rows, sources: dict[str, np.ndarray], otherwise: np.ndarray) -> Rows:
        """Homes whose columns come from different rows. Facts go with the location."""
        columns = {
            column: rows.columns[column][sources[name]]
            for name, members in self.groups.items()
            for column in members
        }
        placed_by = next(iter(sources.values())) if self.sales.columns.coordinates else otherwise
        return replace(rows, columns=columns, facts=rows.facts.take(placed_by))


def _shown(home: Any, columns: list[str]) -> str:
    return ", ".join(shown_value(home[name]) for name in columns)


def shown_value(value: Any) -> str:
    if pd.isna(value):
        return "(missing)"
    if isinstance(value, pd.Timestamp):
        return value.date().isoformat()
    return f"{value:.8g}" if isinstance(value, float) else str(value)
