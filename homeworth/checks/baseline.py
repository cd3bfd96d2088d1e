"""The baseline: one quick model that knows what each home should fetch, and how prices scatter.

Roles, leaks and the rules for sales all ask it. It is only ever given training rows.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from homeworth.numerics.regression import SURE, likeness_along
from homeworth.params.sections import Features
from homeworth.preparation.features.cross_fitting import InnerFolds
from homeworth.preparation.features.pipeline import fit_steps
from homeworth.preparation.features.step import Batch, Training
from homeworth.preparation.features.surroundings import surroundings
from homeworth.sales.folds import FoldPlan
from homeworth.sales.rows import Evidence, Rows

# A sale is far when it is this many robust deviations from its estimate, and a factor of at least
# this. More is asked of dear sales, which a simple model often undervalues for good reasons.
LOW_DEVIATIONS, LOW_FACTOR = 4.0, 1.7
HIGH_DEVIATIONS, HIGH_FACTOR = 6.0, 3.0
# A normal distribution's standard deviation, in median absolute deviations.
_MAD_TO_SIGMA = 1.4826


@dataclass(frozen=True)
class Baseline:
    """The hedonic model, the market, the areas' premiums, and what is left at the nearest sales."""

    # As the model saw them. Their offset is the market's level on their day.
    rows: Rows
    # Each log price less an estimate in which that sale took no part.
    residuals: np.ndarray
    # The same for other sales, which it was not fitted on.
    residuals_of: Callable[[Rows], np.ndarray]

    @classmethod
    def of(
        cls,
        rows: Rows,
        settings: Features | None = None,
        seed: int = 0,
        plan: FoldPlan | None = None,
    ) -> Self:
        rows = InnerFolds.fit_transform(rows, seed)[1]
        training = Training(
            settings or Features(), seed, rows, plan or FoldPlan(), is_baseline=True
        )
        steps, batch = fit_steps(training)
        premiums = trusted = batch.rows.meta.deflated_log_price - batch.best_value
        mean_around = surroundings(batch.rows, training) if training.map else np.zeros_like
        # A far sale must not make its neighbours look far, so its own surroundings stand in for it.
        for _ in range(3 if training.map else 0):
            around = mean_around(trusted)
            trusted = np.where(are_far(premiums - around), around, premiums)

        def residuals_of(others: Rows) -> np.ndarray:
            new = Batch(others, Evidence.none(len(others)))
            for step in steps.values():
                new = step.transform(new)
            around = training.map.mean_around(others.meta, trusted) if training.map else 0
            return new.rows.meta.deflated_log_price - new.best_value - around

        return cls(batch.rows, premiums - mean_around(trusted), residuals_of)

    @cached_property
    def scatter(self) -> float:
        return robust_deviation(self.residuals)

    @cached_property
    def tamed(self) -> np.ndarray:
        """The residuals about zero, with wild ones pulled in."""
        limit = LOW_DEVIATIONS * self.scatter
        residuals = np.clip(self.residuals - np.median(self.residuals), -limit, limit)
        return residuals - residuals.mean()

    @property
    def moves_with_time(self) -> bool:
        level = self.rows.meta.offset
        return bool(level.std() * np.sqrt(len(level)) > SURE * self.scatter)

    def beyond(self, classes: list[np.ndarray]) -> "Baseline":
        """With the premiums of some classes taken out, in turn."""
        residuals = self.tamed
        for codes in classes:
            residuals = residuals - _means_of_others(codes, residuals)
        return replace(self, residuals=residuals)

    def explained_by(self, codes: np.ndarray) -> float:
        return explained_share(codes, self.tamed)

    def is_alike_along(self, positions: np.ndarray) -> bool:
        """Whether homes that follow one another in some order surely have like residuals."""
        _, first = np.unique(positions, return_index=True)
        return likeness_along(self.residuals[first[np.isfinite(positions[first])]]) > SURE


def explained_share(codes: np.ndarray, values: np.ndarray) -> float:
    """The leave-one-out R² of the classes' means, each shrunk by one row of the overall mean."""
    return float(1 - (values - _means_of_others(codes, values)).var() / (values.var() or np.inf))


def _means_of_others(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    codes, values = codes + 1, values - values.mean()
    return (np.bincount(codes, values)[codes] - values) / np.bincount(codes)[codes]


def robust_deviation(values: np.ndarray) -> float:
    return float(_MAD_TO_SIGMA * np.median(np.abs(values - np.median(values))))


def are_far(residuals: np.ndarray, like: np.ndarray | None = None) -> np.ndarray:
    """Hampel's rule on log residuals (n,): far from their median, in robust deviations."""
    like = residuals if like is None else like
    residuals, sigma = residuals - np.median(like), robust_deviation(like)
    too_low = residuals < -max(LOW_DEVIATIONS * sigma, np.log(LOW_FACTOR))
    return too_low | (residuals > max(HIGH_DEVIATIONS * sigma, np.log(HIGH_FACTOR)))
