"""Keeping every estimate monotone in some columns, by construction.

Each such column gets a monotone curve, which goes into the rows' offset as the market does. No
later step sees the column, so no feature depends on it. Models learn what the curves leave, and
only those that can be constrained are shown the columns again.
"""

from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
from pydantic import model_validator

from homeworth.archive import Array, Stored, require
from homeworth.numerics.blocks import spread_sample
from homeworth.preparation.features.formulas import Formulas
from homeworth.preparation.features.hedonic import Hedonic
from homeworth.preparation.features.step import Batch, FeatureStep, Training
from homeworth.sales.rows import Rows

# A curve is drawn through these quantiles, and on to so many times the largest value's distance.
_QUANTILES, _REACH = np.linspace(0, 1, 41) ** 0.7, (1.5, 3.0)
# A formula's direction is found by trying it along each curve, on so many homes.
_PROBED_HOMES = 200


class Curve(Stored):
    """What one column adds to the log price: linear between the points, and flat beyond them."""

    column: str
    values: Array
    logs: Array
    # Stands in for a missing value.
    median: float

    @model_validator(mode="after")
    def _is_a_curve(self) -> Self:
        is_line = self.values.ndim == 1 and len(self.values)
        require(is_line and self.values.shape == self.logs.shape, "a curve's points")
        return self

    @classmethod
    def of(cls, hedonic: Hedonic, rows: Rows, column: str, direction: int) -> Self:
        """The hedonic model's own curve, by isotonic regression where that turns back."""
        from scipy.optimize import isotonic_regression

        values, median = _grid(rows.columns[column]), float(np.nanmedian(rows.columns[column]))
        home = rows.take(np.zeros(len(values), dtype=int))
        varied = replace(home, columns=home.columns | {column: values})
        logs = hedonic.design.transform(varied) @ hedonic.coefficients
        logs = isotonic_regression(logs, increasing=direction > 0).x
        logs -= np.interp(median, values, logs)
        return cls(column=column, values=values, logs=logs, median=median)

    def at(self, rows: Rows) -> np.ndarray:
        values = np.nan_to_num(rows.columns[self.column], nan=self.median)
        return np.interp(values, self.values, self.logs)


class MonotoneEffects(FeatureStep):
    is_in_baseline: ClassVar[bool] = False

    curves: list[Curve]
    # Of the monotone columns and the formulas made from them. One with none, 0, is dropped.
    directions: dict[str, int]

    @classmethod
    def fit_transform(cls, batch: Batch, training: Training) -> tuple[Self, Batch] | None:
        rows, own = batch.rows, training.plan.monotone
        if not own:
            return None
        directions = _with_formulas(own, training)
        plain = replace(batch, rows=rows.without([name for name in directions if name not in own]))
        hedonic = Hedonic.fitted(plain, training)[0]
        step = cls(
            curves=[
                Curve.of(hedonic, plain.rows, name, direction)
                for name, direction in own.items()
                if name in rows.tags and np.isfinite(rows.columns[name]).any()
            ],
            directions={name: each for name, each in directions.items() if name in rows.tags},
        )
        return step, step.transform(batch)

    def transform(self, batch: Batch) -> Batch:
        rows = batch.rows
        effect = sum((curve.at(rows) for curve in self.curves), np.zeros(len(rows)))
        tags = dict(rows.tags)
        for name, direction in self.directions.items():
            tags[name] = "up" if direction > 0 else "down"
        rows = replace(rows, tags=tags).with_meta(offset=rows.meta.offset + effect)
        unknown = [name for name, direction in self.directions.items() if not direction]
        return replace(batch, rows=rows.without(unknown), monotone_effect=effect)


class MonotoneValues(FeatureStep):
    """The local value with the monotone effects put back, which trees cannot add up themselves."""

    is_in_baseline: ClassVar[bool] = False

    @classmethod
    def fit_transform(cls, batch: Batch, training: Training) -> tuple[Self, Batch] | None:
        return (cls(), cls().transform(batch)) if training.plan.monotone else None

    def transform(self, batch: Batch) -> Batch:
        assert batch.monotone_effect is not None
        columns = {
            "effect of monotone columns": batch.monotone_effect,
            "value with monotone columns": batch.best_value + batch.monotone_effect,
        }
        return replace(batch, rows=batch.rows.with_columns(columns, "up"))


def _with_formulas(own: dict[str, int], training: Training) -> dict[str, int]:
    """A formula of monotone columns is monotone too, if it moves one way as each of them rises."""
    rows, step = training.rows, Formulas.fit(training.rows, training.settings, training.plan)
    # One negative factor turns a product round, so each column's least value takes part.
    least = [
        np.nan_to_num(rows.columns[name]).argmin() for name in rows.named("number", "nullable")
    ]
    sample = rows.take([*range(len(rows))[spread_sample(len(rows), _PROBED_HOMES)], *least])
    signs: dict[str, set[float]] = {}
    for name in (name for name in own if name in sample.tags):
        values = _grid(rows.columns[name])
        homes = sample.take(np.repeat(np.arange(len(sample)), len(values)))
        homes = step.added_to(
            replace(homes, columns=homes.columns | {name: np.tile(values, len(sample))})
        )
        reached = {name}
        for formula in (each for each in step.formulas if each.sources & reached):
            reached.add(formula.name)
            results = homes.columns[formula.name].reshape(len(sample), -1)
            steps = np.diff(results[~np.isnan(results).all(axis=1)]) * own[name]
            # A result that is missing at some values only would be filled out of order.
            found = {-1.0, 1.0} if np.isnan(steps).any() else set(np.sign(steps[steps != 0]))
            signs.setdefault(formula.name, set()).update(found)
    return own | {
        name: 0 if len(each) > 1 else int(max(each, default=1)) for name, each in signs.items()
    }


def _grid(values: np.ndarray) -> np.ndarray:
    """Rising values that span a column, and go on past its largest."""
    known = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    beyond = np.median(known) + np.array(_REACH) * (known.max() - np.median(known))
    return np.unique([*np.quantile(known, [0.005, *_QUANTILES, 0.995]), *beyond])
