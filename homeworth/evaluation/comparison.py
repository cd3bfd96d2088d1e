"""Two runs side by side, or many against the best of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from homeworth.errors import HomeworthError
from homeworth.evaluation.runs import Run, common_keys, paired
from homeworth.numerics.differences import Difference
from homeworth.numerics.metrics import fold_errors
from homeworth.params.sections import Metric
from homeworth.sales.assignment import connected_groups
from homeworth.sales.strata import cut_strata

# With fewer sales, an interval rests on too little to be trusted.
MIN_SALES = 20
PRICE_BANDS = 5


@dataclass(frozen=True)
class Shared:
    """The sales that several runs all judged. The metric is the first run's."""

    metric: Metric
    keys: pd.Index
    prices: np.ndarray
    # All zero unless the runs had the same sales in the same folds.
    fold: np.ndarray
    group: np.ndarray
    is_same_split: bool

    @classmethod
    def of(cls, runs: Sequence[Run]) -> Self:
        keys = common_keys(runs)
        if len(keys) < min(MIN_SALES, *(len(run.sales) for run in runs)):
            raise HomeworthError(
                f"These runs were judged on different sales, and have only {len(keys)} in common. "
                "Give them the same prices and split, and do not change the columns and the order "
                "of the rows at once."
            )
        first, *others = sales = [run.sales.loc[keys] for run in runs]
        is_same = all(len(run.sales) == len(keys) for run in runs) and all(
            each["fold"].equals(first["fold"]) for each in others
        )
        group = connected_groups(*(each["group"].to_numpy() for each in sales))
        fold = first["fold"].to_numpy() * is_same
        return cls(runs[0].selection.metric, keys, first["price"].to_numpy(), fold, group, is_same)

    def error(self, estimates: pd.Series) -> float:
        own = estimates.loc[self.keys].to_numpy()
        return float(fold_errors(self.metric, self.prices, own, self.fold).mean())

    def difference(
        self, first: pd.Series, second: pd.Series, level: float = 0.95, among: Any = None
    ) -> Difference:
        """`among` picks some of the sales, whose folds are then pooled."""
        rows = slice(None) if among is None else among
        before, after = (each.loc[self.keys].to_numpy()[rows] for each in (first, second))
        fold = self.fold[rows] * (among is None)
        return Difference.of(
            self.metric, self.prices[rows], (before, after), fold, self.group[rows], level
        )


@dataclass(frozen=True)
class Pair:
    first: Run
    second: Run
    shared: Shared
    overall: Difference
    # For each breakdown, and for the models that both runs have and that changed; if it is fair.
    parts: dict[str, dict[str, Difference]]
    # By dotted key, the two values.
    settings: dict[str, tuple[Any, Any]]

    @classmethod
    def of(cls, first: Run, second: Run) -> Self:
        first, second = paired([first, second])
        shared = Shared.of([first, second])
        overall = shared.difference(first.winner, second.winner)
        parts = _parts(first, second, shared) if first.split == second.split else {}
        settings = dict(_changes(first.selection.params, second.selection.params))
        return cls(first, second, shared, overall, parts, settings)

    @property
    def is_fair(self) -> bool:
        """Another split sets another task, so an error may fall though the model is the same."""
        return self.first.split == self.second.split


@dataclass(frozen=True)
class Ranking:
    runs: list[Run]
    shared: Shared
    best: str
    # Each run against the best, in order of error.
    gaps: dict[str, Difference]
    # The runs that were set another task than most.
    left_out: list[str]

    @classmethod
    def of(cls, runs: Sequence[Run]) -> Self:
        alike = _alike(runs)
        shared = Shared.of(alike)
        best, *_ = ranked = sorted(alike, key=lambda run: shared.error(run.winner))
        level = level_for(len(alike) - 1)
        gaps = {run.name: shared.difference(best.winner, run.winner, level) for run in ranked}
        return cls(
            alike, shared, best.name, gaps, [run.name for run in runs if run.name not in gaps]
        )

    @property
    def tied(self) -> list[str]:
        return [name for name, gap in self.gaps.items() if name != self.best and not gap.is_real]


def level_for(n_intervals: int) -> float:
    """Bonferroni's correction: all of them hold together 19 times in 20."""
    return 1 - 0.05 / max(n_intervals, 1)


def _parts(first: Run, second: Run, shared: Shared) -> dict[str, dict[str, Difference]]:
    models = [name for name in first.estimates if name in second.estimates]
    by_model = {
        name: shared.difference(first.estimates[name], second.estimates[name]) for name in models
    }
    parts = {"model": {name: each for name, each in by_model.items() if each.difference}}
    groupings = {name: cells.array for name, cells in second.areas.loc[shared.keys].items()}
    for by, groups in (groupings | {"price": cut_strata(shared.prices, PRICE_BANDS)}).items():
        members = {str(name): groups == name for name in groups.categories}
        members = {name: rows for name, rows in members.items() if rows.sum() >= MIN_SALES}
        parts[by] = {
            name: shared.difference(first.winner, second.winner, level_for(len(members)), rows)
            for name, rows in members.items()
        }
    return {by: each for by, each in parts.items() if each}


def _alike(runs: Sequence[Run]) -> list[Run]:
    """The runs with the commonest split, as long as they all share half of its sales."""
    tasks = [(run.split, len(run.sales)) for run in runs]
    usual = runs[tasks.index(max(tasks, key=tasks.count))]
    kept = [usual]
    for run in runs:
        if run is not usual and run.split == usual.split:
            together = paired([*kept, run])
            kept = together if 2 * len(common_keys(together)) >= len(usual.sales) else kept
    return kept


def _changes(
    before: dict[str, Any], after: dict[str, Any], prefix: str = ""
) -> Iterator[tuple[str, tuple[Any, Any]]]:
    for name in before | after:
        old, new = before.get(name), after.get(name)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _changes(old, new, f"{prefix}{name}.")
        elif old != new:
            yield f"{prefix}{name}", (old, new)
