"""A linear value of a home's own traits, with its location and date taken out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import model_validator

from homeworth.archive import Array, Stored, require
from homeworth.numerics.regression import Moments, robust_weights, rowwise_dot
from homeworth.numerics.smoothing import Smoother
from homeworth.prepare.cross_fitting import PARTS
from homeworth.prepare.levels import Levels
from homeworth.prepare.market import MarketIndex
from homeworth.sampling.rows import Rows

# Categories with more levels than this are taken for areas.
MOST_LEVELS = 15
FEWEST_IN_LEVEL = 10
MAIN_TRAITS = 9
MOST_INDICATORS = 300
BENDS = [-0.5, 1.0]
MOST_BENT = 60

# For each row, the mean of the given values over other sales at about the same place.
Surroundings = Callable[[np.ndarray], np.ndarray]


class Design(Stored):
    """Smoothed numbers, their bends, then indicators of the common levels of small categories."""

    numbers: list[str]
    smoother: Smoother
    # Where a number's slope may change, in z-scores.
    bends: list[float]
    labels: dict[str, Levels]

    @classmethod
    def fit(cls, rows: Rows) -> Self:
        numbers, labels, width = rows.named("number", "gappy", "flag"), {}, 0
        for name in rows.named("label"):
            if len(Levels.seen_in(rows.columns[name])) <= MOST_LEVELS and width < MOST_INDICATORS:
                labels[name] = Levels.seen_in(rows.columns[name], at_least=FEWEST_IN_LEVEL)
                width += len(labels[name])
        bends = BENDS if len(numbers) <= MOST_BENT else []
        return cls(
            numbers=numbers, smoother=Smoother.fit(rows.matrix(numbers)), bends=bends, labels=labels
        )

    @property
    def width(self) -> int:
        return len(self.numbers) * (1 + len(self.bends)) + sum(map(len, self.labels.values()))

    def matrix(self, rows: Rows) -> np.ndarray:
        indicators = [
            levels.codes(rows.columns[name])[:, None] == np.arange(len(levels))
            for name, levels in self.labels.items()
        ]
        scores = self.smoother.transform(rows.matrix(self.numbers), np.float32)
        # Halved, so that the ridge penalty asks more evidence of a bend than of a slope.
        bent = [np.abs(scores - bend) / 2 for bend in self.bends]
        return np.hstack([scores, *bent, *indicators])


@dataclass(frozen=True)
class Appraisal:
    """What the linear model says of some rows."""

    value: np.ndarray
    # The main traits, each in units of what it adds to the log price.
    traits: np.ndarray
    oddness: np.ndarray


class Hedonic(Stored):
    design: Design
    coefficients: Array
    intercept: float
    main: list[int]

    @model_validator(mode="after")
    def _fits_its_design(self) -> Self:
        require(self.coefficients.shape == (self.design.width,), "traits and coefficients")
        require(len(self.design.smoother.centre) == len(self.design.numbers), "traits and scales")
        require(all(0 <= at < len(self.design.numbers) for at in self.main), "the main traits")
        return self

    @property
    def main_names(self) -> list[str]:
        return [self.design.numbers[at] for at in self.main]

    def appraise(self, matrix: np.ndarray) -> Appraisal:
        scores = matrix[:, : len(self.design.numbers)].astype(float)
        return Appraisal(
            value=self.intercept + rowwise_dot(matrix, self.coefficients),
            traits=(matrix[:, self.main] * self.coefficients[self.main]).astype(np.float32),
            oddness=np.sqrt((scores**2).sum(axis=1) / max(scores.shape[1], 1)),
        )


def fit_hedonic(
    rows: Rows, around: Surroundings, parts: np.ndarray, with_index: bool
) -> tuple[Hedonic, MarketIndex | None, np.ndarray]:
    """Also returns each row's value under coefficients fitted without its part."""
    design = Design.fit(rows)
    matrix, logs = design.matrix(rows), np.log(rows.facts.price)
    # Differences from the surroundings cancel location, which would pollute the coefficients.
    centre = matrix.mean(axis=0, dtype=float)
    differences = matrix - centre.astype(np.float32)
    differences -= around(differences)
    index, offset, weights = None, np.zeros(len(rows)), np.ones(len(rows))
    for _ in range(3 if with_index else 2):
        level = logs - offset - (logs - offset).mean()
        target, fitted_weights = level - around(level), weights
        moments = Moments.of(differences, target, weights)
        penalty = moments.best_penalty()
        coefficients = moments.solve(penalty)
        residuals = target - differences @ coefficients.astype(np.float32)
        weights = robust_weights(residuals, "huber")
        if with_index:
            index = MarketIndex.fit(rows.facts.day, residuals + offset)
            offset = index.at(rows.facts.day)

    mean = (logs - offset).mean()
    values = np.empty(len(rows))
    for part in range(PARTS):
        own = parts == part
        others = moments - Moments.of(differences[own], target[own], fitted_weights[own])
        values[own] = mean + (matrix[own] - centre) @ others.solve(penalty)
    effects = np.abs(coefficients) * np.sqrt(np.diag(moments.xx))
    main = np.argsort(-effects[: len(design.numbers)], kind="stable")[:MAIN_TRAITS]
    intercept = float(mean - centre @ coefficients)
    hedonic = Hedonic(
        design=design, coefficients=coefficients, intercept=intercept, main=main.tolist()
    )
    return hedonic, index, values
