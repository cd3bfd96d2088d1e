"""Ranges around estimates: a learned scale for each side, calibrated on out-of-fold errors."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np
from pydantic import model_validator

from homeworth.archive import Array, Stored, require
from homeworth.libraries import import_xgboost
from homeworth.models.boosting import Boosted
from homeworth.numerics.blocks import spread_sample
from homeworth.prepare.levels import Levels
from homeworth.prepare.market import MarketIndex
from homeworth.reading.dates import DAYS_PER_YEAR
from homeworth.sampling.rows import Facts, Rows

PARTS = 3
MOST_ROWS = 40_000
MOST_TRAITS = 30
MOST_LEVELS = 40
LEAST_YEARLY_DRIFT = 0.05
# Distance, scatter, oddness and disagreement may only widen a range.
_WIDENING = 4


@dataclass(frozen=True)
class Evidence:
    """What is known of some estimates before their prices are."""

    homes: Rows
    # The facts as `features` left them.
    facts: Facts
    log_estimates: np.ndarray
    disagreement: np.ndarray


class Signs(Stored):
    """The columns that the size of an error is learned from."""

    numbers: list[str]
    labels: dict[str, Levels]

    @classmethod
    def of(cls, homes: Rows) -> Self:
        levels = {
            name: Levels.seen_in(homes.columns[name]) for name in homes.named("label")[:MOST_TRAITS]
        }
        labels = {name: each for name, each in levels.items() if len(each) <= MOST_LEVELS}
        return cls(numbers=homes.named("place", "number")[:MOST_TRAITS], labels=labels)

    @property
    def width(self) -> int:
        return _WIDENING + 2 + len(self.numbers) + len(self.labels)

    def matrix(self, evidence: Evidence) -> np.ndarray:
        facts, columns = evidence.facts, evidence.homes.columns
        level = evidence.log_estimates - facts.offset
        signs = [
            *(facts.distance, facts.scatter, facts.oddness, evidence.disagreement),
            *(level, level - facts.local),
            *(columns[name] for name in self.numbers),
            *(levels.codes(columns[name]) for name, levels in self.labels.items()),
        ]
        return np.column_stack(signs).astype(np.float32)


class Ranges(Stored):
    level: float
    signs: Signs
    # Models of the log of the usual miss on each side; a range uses their mean.
    below: list[Boosted]
    above: list[Boosted]
    # Out-of-fold misses in units of those scales, in rising order.
    scores: Array
    # The farthest and oddest that were calibrated on.
    farthest_km: float
    oddest: float
    yearly_drift: float

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        require(
            self.below and self.above and self.scores.ndim == 1 and len(self.scores), "the ranges"
        )
        for scale in (*self.below, *self.above):
            scale.check(self.signs.width)
        return self

    def around(
        self, evidence: Evidence, level: float, years_ahead: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        x = self.signs.matrix(evidence)
        reach = _conformal(self.scores, level) * self._stretch(evidence.facts)
        # Past the last sale the market takes a random walk, which moves all homes at once.
        drift = NormalDist().inv_cdf(0.5 + level / 2) * self.yearly_drift * np.sqrt(years_ahead)
        below, above = (
            np.hypot(reach * np.exp(np.mean([scale.predict(x) for scale in side], axis=0)), drift)
            for side in (self.below, self.above)
        )
        return _ends(evidence.log_estimates, below, above)

    def _stretch(self, facts: Facts) -> np.ndarray:
        """Trees stay flat past what they have seen, so a home beyond it is widened by rule."""
        beyond = np.fmax(facts.distance / self.farthest_km, 1) * np.fmax(
            facts.oddness / self.oddest, 1
        )
        return 1 + 0.5 * np.log(beyond)


def fit_ranges(
    evidence: Evidence, index: MarketIndex | None, level: float, seed: int
) -> tuple[Ranges, np.ndarray, np.ndarray]:
    """Also returns a low and a high for each row, from scales that did not learn from it."""
    signs, facts = Signs.of(evidence.homes), evidence.facts
    x, misses = signs.matrix(evidence), np.log(facts.price) - evidence.log_estimates
    part = np.unique(facts.unit, return_inverse=True)[1] % PARTS
    sides: list[list[Boosted]] = [[], []]
    scales = np.empty((2, len(x)))
    for own in (part == number for number in range(PARTS)):
        others = np.flatnonzero(~own)[spread_sample(int((~own).sum()), MOST_ROWS)]
        for side, sign in enumerate((-1, 1)):
            sides[side].append(_fit_scale(x[others], sign * misses[others], seed))
            scales[side, own] = np.exp(sides[side][-1].predict(x[own]))
    scores = np.sort(np.maximum(-misses / scales[0], misses / scales[1]))
    ranges = Ranges(
        level=level,
        signs=signs,
        below=sides[0],
        above=sides[1],
        scores=scores[spread_sample(len(scores), 10_000)],
        farthest_km=_extreme(facts.distance),
        oddest=_extreme(facts.oddness),
        yearly_drift=_yearly_drift(index),
    )
    return ranges, *_ends(evidence.log_estimates, *(_conformal(scores, level) * scales))


def _ends(logs: np.ndarray, below: np.ndarray, above: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.exp(logs - np.minimum(below, 20)), np.exp(logs + np.minimum(above, 20))


def _conformal(scores: np.ndarray, level: float) -> float:
    return float(scores[min(int(np.ceil((len(scores) + 1) * level)), len(scores)) - 1])


def _fit_scale(x: np.ndarray, misses: np.ndarray, seed: int) -> Boosted:
    """A Poisson fit of the misses on one side: its mean is positive, and zeros do it no harm."""
    xgboost = import_xgboost()
    usual = max(float(np.abs(misses).mean()), 1e-9)
    # The small share of the other side keeps a scale from vanishing where no miss fell on it.
    sizes = np.minimum(
        np.maximum(misses, 0) + 0.3 * np.abs(misses) + 0.001 * usual,
        np.quantile(np.abs(misses), 0.995) + 0.001 * usual,
    )
    relative = (sizes / sizes.mean()).astype(np.float32)

    def poisson(logs: np.ndarray, _: object) -> tuple[np.ndarray, np.ndarray]:
        means = np.exp(logs)
        return means - relative, np.maximum(means, 0.5 * (means + relative))

    settings = {
        "base_score": 0.0,
        "learning_rate": 0.1,
        "max_depth": 5,
        "min_child_weight": 50,
        "reg_lambda": 100,
        "colsample_bynode": 0.3,
        "subsample": 0.7,
        "max_bin": 64,
        "monotone_constraints": (1,) * _WIDENING,
        "seed": seed,
    }
    rounds = int(np.clip(np.sqrt(len(x)), 5, 100))
    booster = xgboost.train(settings, xgboost.DMatrix(x), rounds, obj=poisson)
    return Boosted(trees=bytes(booster.save_raw("ubj")), constant=float(np.log(sizes.mean())))


def _extreme(values: np.ndarray) -> float:
    known = values[np.isfinite(values)]
    return (float(np.quantile(known, 0.999)) if len(known) else 0) or 1.0


def _yearly_drift(index: MarketIndex | None) -> float:
    if index is None:
        return LEAST_YEARLY_DRIFT
    days = index.days[index.days <= index.latest - DAYS_PER_YEAR]
    changes = index.at(days + DAYS_PER_YEAR) - index.at(days)
    return max(LEAST_YEARLY_DRIFT, float(changes.std()) if len(days) else 0)
