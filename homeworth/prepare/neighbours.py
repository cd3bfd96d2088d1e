"""Features from neighbouring sales, and from the comparable ones among them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import model_validator

from homeworth.archive import Array, Stored, require
from homeworth.numerics.blocks import blocks
from homeworth.prepare.hedonic import Appraisal, Surroundings
from homeworth.prepare.kriging import kriging_weights
from homeworth.prepare.nearby import Found, MapInTraining, SaleMap, over_the_map
from homeworth.reading.dates import DAYS_PER_YEAR
from homeworth.sampling.rows import Facts

RINGS = (3, 8, 20, 64)
SURROUNDING_SALES = 8
KRIGED_SALES = 24
DISTANCE = "distance to nearest 8"
SCATTER = "scatter of nearby premiums"
LOCAL = "value by comparables"


@dataclass(frozen=True)
class _Around:
    """Some homes' neighbours: a line for each home, and a column for each neighbour."""

    sales: np.ndarray
    seen: np.ndarray
    km: np.ndarray
    closeness: np.ndarray
    level: np.ndarray
    premium: np.ndarray
    usual_premium: np.ndarray
    # For each main trait, the home's less the neighbour's.
    gaps: list[np.ndarray]
    value: np.ndarray


class Neighbours(Stored):
    """Each mapped sale's log price at the latest date, and what its traits leave unexplained."""

    map: SaleMap
    level: Array
    premium: Array
    traits: Array
    trait_names: list[str]
    dated: bool
    # The usual distance between neighbours, which makes every weight free of units.
    usual_km: float

    @model_validator(mode="after")
    def _one_entry_a_sale(self) -> Self:
        count = len(self.map.points)
        require(self.level.shape == self.premium.shape == (count,), "sales and prices")
        require(self.traits.shape == (len(self.trait_names), count), "sales and traits")
        return self

    def features(
        self, facts: Facts, own: Appraisal, near: Callable[[np.ndarray, int], Found] | None = None
    ) -> dict[str, np.ndarray]:
        search = near or (lambda rows, count: self.map.near(facts.take(rows), count))
        names: list[str] = []

        def summarise(rows: np.ndarray) -> np.ndarray:
            found = search(rows, RINGS[-1])
            columns = self._summary(found, facts.take(rows), own.value[rows], own.traits[rows])
            names[:] = columns
            block = np.column_stack(list(columns.values())).astype(np.float32)
            block[np.isinf(found.km[:, 0])] = np.nan
            return block

        matrix = over_the_map(summarise, facts.points)
        by_column = np.empty(matrix.shape[::-1], dtype=matrix.dtype)
        for rows in blocks(len(matrix)):
            by_column[:, rows] = matrix[rows].T
        return dict(zip(names, by_column, strict=True))

    def _summary(
        self, found: Found, facts: Facts, value: np.ndarray, traits: np.ndarray
    ) -> dict[str, np.ndarray]:
        seen = np.isfinite(found.km)
        km = np.where(seen, found.km, 0).astype(np.float32)
        premium = self.premium[found.sales]
        closeness = seen / (km + np.float32(0.3 * self.usual_km))
        gaps = [
            own[:, None] - theirs[found.sales]
            for own, theirs in zip(traits.T, self.traits, strict=True)
        ]
        around = _Around(
            found.sales,
            seen,
            km,
            closeness,
            self.level[found.sales],
            premium,
            _mean(premium, closeness),
            gaps,
            value,
        )
        columns = (
            self._by_distance(around)
            | self._by_likeness(around)
            | self._by_kriging(around, facts.points)
        )
        if self.dated:
            # Earlier sales only, since a home to price has no later ones.
            years = np.nan_to_num((facts.day[:, None] - self.map.turn[found.sales]) / DAYS_PER_YEAR)
            recent = np.where(years > 0, 1 / (1 + np.abs(years)) ** 2, 0.001)
            columns["premium of recent neighbours"] = _mean(premium, closeness * recent)
        return columns

    def _by_distance(self, around: _Around) -> dict[str, np.ndarray]:
        columns = {}
        for ring in RINGS:
            weights, km = (
                around.closeness[:, :ring],
                _mean(around.km[:, :ring], around.seen[:, :ring]),
            )
            columns[f"price of nearest {ring}"] = _mean(around.level[:, :ring], weights)
            columns[f"premium of nearest {ring}"] = _mean(around.premium[:, :ring], weights)
            columns[f"distance to nearest {ring}"] = np.log(km + 0.05 * self.usual_km)
        value = around.value + columns["premium of nearest 8"]
        deviations, here = (
            around.premium - around.usual_premium[:, None],
            around.seen & (around.km == 0),
        )
        return columns | {
            "value by nearest 8": value,
            "value against nearest 8": value - columns["price of nearest 8"],
            SCATTER: _mean(np.abs(deviations), around.closeness),
            "sales at this address": np.log1p(here.sum(axis=1)),
            "premium at this address": (deviations * here).sum(axis=1) / (here.sum(axis=1) + 1),
        }

    def _by_likeness(self, around: _Around) -> dict[str, np.ndarray]:
        columns, unlikeness = {}, np.zeros_like(around.km)
        for name, gaps in zip(self.trait_names, around.gaps, strict=True):
            columns[f"{name} against neighbours"] = _mean(gaps, around.closeness)
            unlikeness += gaps**2
        unlikeness /= _mean(unlikeness, around.seen)[:, None] + np.float32(1e-9)
        alike = around.closeness / (0.2 + unlikeness)
        return columns | {
            "premium of comparables": _mean(around.premium, alike),
            LOCAL: around.value + _mean(around.premium, alike**2),
            "price of comparables": _mean(around.level, alike**2),
        }

    def _by_kriging(self, around: _Around, points: np.ndarray) -> dict[str, np.ndarray]:
        near = np.s_[:, :KRIGED_SALES]
        offsets = np.nan_to_num(self.map.points[around.sales[near]] - points[:, None]).astype(
            np.float32
        )
        gaps = np.stack([each[near] for each in around.gaps] or [0 * around.km[near]], axis=2)
        reach = around.km[near].max(axis=1) + np.float32(0.3 * self.usual_km)
        weights = kriging_weights(offsets, gaps, around.seen[near], reach)

        def kriged(values: np.ndarray, usual: np.ndarray) -> np.ndarray:
            return usual + (weights * (values[near] - usual[:, None])).sum(axis=1)

        premium = kriged(around.premium, around.usual_premium)
        return {
            "premium by kriging": premium,
            "value by kriging": around.value + premium,
            "price by kriging": kriged(around.level, _mean(around.level, around.closeness)),
        }


def fit_neighbours(
    training: MapInTraining, level: np.ndarray, own: Appraisal, trait_names: list[str]
) -> Neighbours:
    sample = training.near(slice(None, None, len(level) // 2_000 + 1), SURROUNDING_SALES).km
    apart = sample[np.isfinite(sample) & (sample > 0)]
    rows = training.rows
    return Neighbours(
        map=training.map,
        level=level[rows].astype(np.float32),
        premium=(level - own.value)[rows].astype(np.float32),
        traits=np.ascontiguousarray(own.traits[rows].T),
        trait_names=trait_names,
        dated=bool(np.isfinite(training.facts.day).any()),
        usual_km=float(np.median(apart)) if len(apart) else 1.0,
    )


def map_surroundings(training: MapInTraining) -> Surroundings:
    from scipy.sparse import csr_array

    count = len(training.parts)

    def nearest(rows: np.ndarray) -> np.ndarray:
        found = training.near(rows, SURROUNDING_SALES)
        return np.where(np.isfinite(found.km), training.rows[found.sales], -1)

    sales = over_the_map(nearest, training.facts.points)
    seen = sales >= 0
    shares = (seen / np.maximum(seen.sum(axis=1, keepdims=True), 1)).astype(np.float32)
    starts = np.arange(count + 1) * SURROUNDING_SALES
    means = csr_array((shares.ravel(), np.maximum(sales, 0).ravel(), starts), shape=(count, count))
    return lambda values: means @ values


def _mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (values * weights).sum(axis=1) / np.maximum(weights.sum(axis=1), 1e-30)
