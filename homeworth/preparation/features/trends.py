"""Local trends: how each area's prices, and each price tier's, moved against the whole market."""

from dataclasses import replace
from typing import Self

import numpy as np
from pydantic import model_validator

from homeworth.archive import Array, Stored, require
from homeworth.numerics.blocks import spread_sample
from homeworth.numerics.regression import huber_delta
from homeworth.preparation.features.cross_fitting import N_INNER_FOLDS
from homeworth.preparation.features.nearby import point_tree, query
from homeworth.preparation.features.step import Batch, FeatureStep, Training
from homeworth.sales.assignment import map_blocks
from homeworth.sales.categories import UNKNOWN, Categories
from homeworth.sales.rows import Space
from homeworth.tables.dates import DAYS_PER_YEAR

# Periods are half a year at least, and so many at most, since the time grows with their cube.
MIN_PERIOD_YEARS, MAX_PERIODS = 0.5, 16
# An area needs some sales to show a trend. More areas than this would only fill the model file.
MIN_AREA_SALES, MAX_AREAS = 8, 1_500
SALES_PER_BLOCK, MAX_BLOCKS = 400, 64
N_TIERS = 5
# The deviations tried for a local trend's random walk, over a year.
_VOLATILITIES = (0.005, 0.01, 0.02, 0.04, 0.08)
# The deviation of an area's lasting difference from its surroundings, which is no trend.
_LEVEL_DEVIATION = 0.1


class Grouping(Stored):
    """Homes by the categories of an area, by the nearest of some places, or by tiers of value."""

    column: str | None = None
    categories: Categories | None = None
    centres: Array | None = None
    space: Space = "map"
    edges: Array | None = None

    def __len__(self) -> int:
        if self.categories:
            return len(self.categories)
        return len(self.centres) if self.centres is not None else N_TIERS

    def codes(self, batch: Batch) -> np.ndarray:
        if self.column and self.categories:
            return self.categories.codes(batch.rows.columns[self.column])
        if self.centres is not None:
            found = query(point_tree(self.centres), batch.rows.meta.points_in(self.space), 1)
            return np.where(np.isfinite(found.km), found.sales, UNKNOWN)[:, 0]
        assert batch.appraisal and self.edges is not None
        return np.searchsorted(self.edges[: N_TIERS - 1], batch.appraisal.value)


class Trend(Stored):
    grouping: Grouping
    # (inner folds + 1, groups + 1, periods), laid out as in CategoryMeans. The last period is 0.
    logs: Array


class LocalTrends(FeatureStep):
    """Adds to each row's market offset, so that prices are brought to one date by local trends."""

    # The middle of each period.
    days: Array
    trends: list[Trend]

    @model_validator(mode="after")
    def _covers_every_group(self) -> Self:
        for trend in self.trends:
            shape = N_INNER_FOLDS + 1, len(trend.grouping) + 1, len(self.days)
            require(trend.logs.shape == shape and len(self.days) > 1, "areas and their trends")
        return self

    @classmethod
    def fit_transform(cls, batch: Batch, training: Training) -> tuple[Self, Batch] | None:
        """Each grouping in turn explains what the wider ones left."""
        if not (training.settings.local_trends and training.has_index and batch.appraisal):
            return None
        meta, first, last = batch.rows.meta, *np.nanquantile(batch.rows.meta.day, [0.001, 1])
        n_periods = min(int((last - first) / DAYS_PER_YEAR / MIN_PERIOD_YEARS), MAX_PERIODS)
        if n_periods < 2:
            return None
        length = (last - first) / n_periods
        step = cls(days=first + length * (np.arange(n_periods) + 0.5), trends=[])
        period = np.clip(np.nan_to_num((meta.day - first) // length), 0, n_periods - 1).astype(int)
        residuals, trends = batch.residual, []
        for grouping in _groupings(batch, training):
            codes = np.where(np.isnan(meta.day), UNKNOWN, grouping.codes(batch))
            shape = N_INNER_FOLDS + 1, len(grouping) + 1, n_periods
            cells = np.ravel_multi_index((meta.inner_fold, codes, period), shape, mode="wrap")
            paths = _random_walks(cells, shape, residuals, length / DAYS_PER_YEAR)
            if paths is not None:
                residuals = residuals - paths.ravel()[cells]
                logs = (paths - paths[:, :, -1:]).astype(np.float32)
                trends.append(Trend(grouping=grouping, logs=logs))
        step = step.model_copy(update={"trends": trends})
        adjusted = step.transform(batch)
        appraisal = replace(batch.appraisal, residual=residuals + adjusted.rows.meta.offset)
        return step, replace(adjusted, appraisal=appraisal)

    def transform(self, batch: Batch) -> Batch:
        meta, n_periods = batch.rows.meta, len(self.days)
        at = np.interp(np.nan_to_num(meta.day, nan=np.inf), self.days, np.arange(n_periods))
        before = np.minimum(at.astype(int), n_periods - 2)
        offset = meta.offset
        for trend in self.trends:
            codes = trend.grouping.codes(batch)
            start, end = (trend.logs[meta.inner_fold, codes, each] for each in (before, before + 1))
            offset = offset + start + (at - before) * (end - start)
        return replace(batch, rows=batch.rows.with_meta(offset=offset))


def _groupings(batch: Batch, training: Training) -> list[Grouping]:
    assert batch.appraisal
    rows = batch.rows
    found = [Grouping(edges=np.quantile(batch.appraisal.value, np.arange(1, N_TIERS) / N_TIERS))]
    for name in training.areas:
        counts = np.sort(rows.columns[name].value_counts().to_numpy())[::-1]
        least = max(MIN_AREA_SALES, counts[MAX_AREAS:].max(initial=0) + 1)
        if len(categories := Categories.seen_in(rows.columns[name], least)) > 1:
            found.append(Grouping(column=name, categories=categories))
    space = training.spaces[0] if training.spaces else "map"
    points = rows.meta.points_in(space)[spread_sample(len(rows), 2 * MAX_BLOCKS * SALES_PER_BLOCK)]
    blocks = map_blocks(points, min(len(rows) // SALES_PER_BLOCK, MAX_BLOCKS))
    if blocks.max() > 0:
        centres = [np.median(points[blocks == each], axis=0) for each in range(blocks.max() + 1)]
        found.append(Grouping(centres=np.array(centres), space=space))
    return sorted(found, key=len)


def _random_walks(
    cells: np.ndarray, shape: tuple[int, int, int], residuals: np.ndarray, years: float
) -> np.ndarray | None:
    """Each group's path without each inner fold, in `shape`; None if no group has one.

    A Gaussian process: a group's residuals are a level plus a random walk plus noise. With prior
    covariance K, and counts N and sums s by period, the path is (K⁻¹ + N / σ²)⁻¹ s / σ². The
    walk's volatility maximises the marginal likelihood, which shrinks it to the whole market.
    """
    limit = huber_delta(residuals, "huber")
    residuals = np.clip(residuals - np.median(residuals), -limit, limit)
    noise = residuals.var() + 1e-9
    counts, sums = (
        np.bincount(cells, each, np.prod(shape)).reshape(shape)[:, :-1] / noise
        for each in (None, residuals)
    )
    counts, sums = counts.sum(axis=0) - counts, sums.sum(axis=0) - sums
    best = best_walks(counts[-1], sums[-1], years)[0]
    if best == _VOLATILITIES[0]:
        return None
    paths = _posterior(counts, sums, years, best)[2]
    return np.pad(paths - paths.mean(axis=2, keepdims=True), ((0, 0), (0, 1), (0, 0)))


def best_walks(
    counts: np.ndarray, sums: np.ndarray, years: float
) -> tuple[float, np.ndarray, np.ndarray]:
    """The likeliest volatility, with each group's precision and path. See `_random_walks`."""

    def log_marginal_likelihood(volatility: float) -> float:
        prior, precision, paths = _posterior(counts, sums, years, volatility)
        cost = np.linalg.slogdet(precision)[1] + np.linalg.slogdet(prior)[1]
        return float((paths * sums).sum() - cost.sum()) / 2

    best = max(_VOLATILITIES, key=log_marginal_likelihood)
    return best, *_posterior(counts, sums, years, best)[1:]


def _posterior(
    counts: np.ndarray, sums: np.ndarray, years: float, volatility: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    steps = np.arange(counts.shape[-1])
    walk = years * np.minimum.outer(steps, steps)
    walk = walk - walk.mean(axis=0) - walk.mean(axis=1)[:, None] + walk.mean()
    prior = _LEVEL_DEVIATION**2 + volatility**2 * walk
    precision = np.linalg.inv(prior) + counts[..., None] * np.eye(len(steps))
    return prior, precision, np.linalg.solve(precision, sums[..., None])[..., 0]
