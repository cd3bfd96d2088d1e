"""Features from neighbouring sales, and from the comparable ones among them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from homeworth.archive import Array, Stored, require
from homeworth.numerics.blocks import blocks
from homeworth.preparation.features.kriging import Kriging
from homeworth.preparation.features.nearby import (
    N_SURROUNDING,
    Found,
    NeighbourCount,
    SaleMap,
    TrainingMap,
    map_order,
    over_the_map,
)
from homeworth.preparation.features.step import Batch, FeatureStep, Training
from homeworth.sales.rows import Metadata, Rows
from homeworth.tables.dates import DAYS_PER_YEAR

_SCATTER = "scatter of nearby premiums"
_VALUE = "value by comparables"
_BRIEF = [
    "premium of nearest 3",
    "premium of nearest 20",
    "distance to nearest 3",
    "premium by kriging",
    "price by kriging",
]


class Weighting(Stored):
    """The constants of the neighbours' weights. Distances are in units of `usual_km`."""

    # How many nearest sales each mean takes: next door, the street, the block, the district.
    rings: list[NeighbourCount] = [3, 8, 20, 64]
    # The ring that stands for the home's immediate surroundings.
    main_ring: NeighbourCount = N_SURROUNDING
    # A weight is 1 / (distance + this), so that a sale at the same address does not take all.
    distance_softening: float = 0.3
    # Added to a mean distance before its log is taken, since that distance may be zero.
    distance_floor: float = 0.05
    # A comparable's weight is divided by (its dissimilarity + this), for the same reason.
    dissimilarity_softening: float = 0.2
    # The weight of a later sale among the recent ones: it counts only where none is earlier.
    later_sale_weight: float = 0.001
    kriging: Kriging = Kriging()


@dataclass(frozen=True)
class _Neighbourhood:
    """The k neighbours of n homes. Arrays are (n, k) unless marked."""

    sales: np.ndarray
    seen: np.ndarray
    km: np.ndarray
    closeness: np.ndarray
    log_price: np.ndarray
    premium: np.ndarray
    # For each main feature, its effect on the home less its effect on the neighbour.
    differences: list[np.ndarray]
    # (n,): the closeness-weighted mean premium, and the value of the home's own features.
    mean_premium: np.ndarray
    value: np.ndarray


class Neighbours(FeatureStep):
    """Inverse-distance weighted means over the nearest sales.

    A sale's *premium* is its deflated log price less the value of its own features.
    """

    is_in_baseline: ClassVar[bool] = False
    # Its place among the training's spaces. Those after the first get only a few features.
    rank: ClassVar[int] = 0

    map: SaleMap
    # Logs of prices are kept less this, so that 32 bits round them alike in any currency.
    centre: float = 0.0
    # For each sale on the map; `effects` is (main features, sales).
    log_price: Array
    premium: Array
    effects: Array
    feature_names: list[str]
    dated: bool
    # The median distance between neighbours, which makes every weight free of units.
    usual_km: float
    weighting: Weighting = Weighting()
    fills_unplaced: bool = True
    # Features are rounded to so many binary places, or 0.05% of a price, which halves their files.
    precision: int | None = Field(default=11, ge=1, le=30)

    @model_validator(mode="after")
    def _one_entry_a_sale(self) -> Self:
        n_sales = len(self.map.points)
        require(self.log_price.shape == self.premium.shape == (n_sales,), "sales and prices")
        require(self.effects.shape == (len(self.feature_names), n_sales), "sales and features")
        return self

    @classmethod
    def fit_transform(cls, batch: Batch, training: Training) -> tuple[Self, Batch] | None:
        if not (training.map and batch.appraisal and cls.rank < len(training.spaces)):
            return None
        sales = training.map_of(training.spaces[cls.rank]) if cls.rank else training.map
        return cls.among(sales, batch)

    @classmethod
    def among(cls, sales: TrainingMap, batch: Batch) -> tuple[Self, Batch]:
        appraisal, meta = batch.appraisal, batch.rows.meta
        assert appraisal
        km = sales.near(slice(None, None, len(batch.rows) // 2_000 + 1), N_SURROUNDING).km
        km = km[np.isfinite(km) & (km > 0)]
        log_price = meta.deflated_log_price
        step = cls(
            map=sales.map,
            centre=log_price.mean(),
            log_price=(log_price - log_price.mean())[sales.rows].astype(np.float32),
            premium=(log_price - appraisal.value)[sales.rows].astype(np.float32),
            effects=np.ascontiguousarray(appraisal.effects[sales.rows].T, dtype=np.float16),
            feature_names=appraisal.names,
            dated=bool(np.isfinite(meta.day).any()),
            usual_km=float(np.median(km)) if len(km) else 1.0,
            weighting=Weighting(rings=[3, 8, 20]) if cls.rank else Weighting(),
        )
        return step, step._with_features(batch, sales.near, sales.order)

    def transform(self, batch: Batch) -> Batch:
        meta = batch.rows.meta
        return self._with_features(
            batch,
            lambda rows, count: self.map.near(meta.take(rows), count),
            map_order(meta.points_in(self.map.space)),
        )

    @property
    def _softening_km(self) -> np.float32:
        return np.float32(self.weighting.distance_softening * self.usual_km)

    def _with_features(
        self, batch: Batch, near: Callable[[np.ndarray, int], Found], order: np.ndarray
    ) -> Batch:
        appraisal, meta = batch.appraisal, batch.rows.meta
        names: list[str] = []
        assert appraisal

        def summarise(rows: np.ndarray) -> np.ndarray:
            found = near(rows, max(self.weighting.rings))
            value = appraisal.value[rows] - self.centre
            around = self._neighbourhood(found, value, appraisal.effects[rows])
            columns = self._summary(around, meta.take(rows))
            names[:] = columns
            block = np.column_stack(list(columns.values())).astype(np.float32)
            if self.precision:
                block = np.round(block * 2**self.precision) / 2**self.precision
            block[np.isinf(found.km[:, 0])] = np.nan
            return block

        by_row = over_the_map(summarise, order)
        by_column = np.empty(by_row.shape[::-1], dtype=by_row.dtype)
        for rows in blocks(len(by_row)):
            by_column[:, rows] = by_row[rows].T
        columns = dict(zip(names, by_column, strict=True))
        if self.fills_unplaced:
            self._fill(columns, batch)
        space = self.map.space
        place = (
            _diagonals(batch.rows)
            if space in ("map", "area")
            else {f"order of {space}": meta.points_in(space)[:, 0]}
        )
        if self.rank:
            brief = {f"{name}, by {space}": columns[name] for name in _BRIEF}
            return batch.with_columns(brief | place)
        return batch.with_columns(
            columns | place,
            distance=np.exp(columns[f"distance to nearest {self.weighting.main_ring}"]),
            scatter=columns[_SCATTER],
            local_value=columns[_VALUE] + np.float64(self.centre),
        )

    def _fill(self, columns: dict[str, np.ndarray], batch: Batch) -> None:
        """A home with no neighbours gets what its areas and its features say."""
        assert batch.appraisal
        unplaced, value = np.isnan(columns[_VALUE]), batch.best_value
        fills = {
            ("value by", "price"): value - self.centre,
            ("premium of", "premium by"): value - batch.appraisal.value,
        }
        for starts, fill in fills.items():
            for name in (name for name in columns if name.startswith(starts)):
                columns[name][unplaced] = fill[unplaced]

    def _neighbourhood(
        self, found: Found, value: np.ndarray, effects: np.ndarray
    ) -> _Neighbourhood:
        seen = np.isfinite(found.km)
        km = np.where(seen, found.km, 0).astype(np.float32)
        closeness, premium = seen / (km + self._softening_km), self.premium[found.sales]
        return _Neighbourhood(
            sales=found.sales,
            seen=seen,
            km=km,
            closeness=closeness,
            log_price=self.log_price[found.sales],
            premium=premium,
            differences=[
                own[:, None] - theirs[found.sales]
                for own, theirs in zip(effects.T, self.effects, strict=True)
            ],
            mean_premium=_mean(premium, closeness),
            value=value,
        )

    def _summary(self, around: _Neighbourhood, meta: Metadata) -> dict[str, np.ndarray]:
        columns = self._by_distance(around) | self._by_similarity(around)
        columns |= self._by_kriging(around, meta)
        if self.dated:
            # Earlier sales only, since a home to price has no later ones.
            age = np.nan_to_num((meta.day[:, None] - self.map.time[around.sales]) / DAYS_PER_YEAR)
            recency = np.where(
                age > 0, 1 / (1 + np.abs(age)) ** 2, self.weighting.later_sale_weight
            )
            columns["premium of recent neighbours"] = _mean(
                around.premium, around.closeness * recency
            )
        return columns

    def _by_distance(self, around: _Neighbourhood) -> dict[str, np.ndarray]:
        columns, main = {}, self.weighting.main_ring
        floor = self.weighting.distance_floor * self.usual_km
        for ring in self.weighting.rings:
            near = np.s_[:, :ring]
            weights, km = around.closeness[near], _mean(around.km[near], around.seen[near])
            columns[f"price of nearest {ring}"] = _mean(around.log_price[near], weights)
            columns[f"premium of nearest {ring}"] = _mean(around.premium[near], weights)
            columns[f"distance to nearest {ring}"] = np.log(km + floor)
        value = around.value + columns[f"premium of nearest {main}"]
        deviations = around.premium - around.mean_premium[:, None]
        here = around.seen & (around.km == 0)
        return columns | {
            f"value by nearest {main}": value,
            f"value against nearest {main}": value - columns[f"price of nearest {main}"],
            _SCATTER: _mean(np.abs(deviations), around.closeness),
            "sales at this address": np.log1p(here.sum(axis=1)),
            "premium at this address": (deviations * here).sum(axis=1) / (here.sum(axis=1) + 1),
        }

    def _by_similarity(self, around: _Neighbourhood) -> dict[str, np.ndarray]:
        """Dissimilarity is the squared distance in effects, over its mean among the neighbours."""
        columns, dissimilarity = {}, np.zeros_like(around.km)
        for name, differences in zip(self.feature_names, around.differences, strict=True):
            columns[f"{name} against neighbours"] = _mean(differences, around.closeness)
            dissimilarity += differences**2
        dissimilarity /= _mean(dissimilarity, around.seen)[:, None] + np.float32(1e-9)
        weights = around.closeness / (self.weighting.dissimilarity_softening + dissimilarity)
        return columns | {
            "premium of comparables": _mean(around.premium, weights),
            _VALUE: around.value + _mean(around.premium, weights**2),
            "price of comparables": _mean(around.log_price, weights**2),
        }

    def _by_kriging(self, around: _Neighbourhood, meta: Metadata) -> dict[str, np.ndarray]:
        points, days = meta.points_in(self.map.space), np.minimum(meta.day, self.map.time.max())
        near = np.s_[:, : self.weighting.kriging.n_sales]
        offsets = np.nan_to_num(self.map.points[around.sales[near]] - points[:, None])
        differences = [each[near] for each in around.differences] or [0 * around.km[near]]
        years = (self.map.time[around.sales[near]] - days[:, None]) / DAYS_PER_YEAR
        weights = self.weighting.kriging.weights(
            offsets.astype(np.float32),
            np.stack(differences, axis=2),
            around.seen[near],
            reach=around.km[near].max(axis=1) + self._softening_km,
            years=np.nan_to_num(years) if self.dated else None,
        )

        def kriged(values: np.ndarray, mean: np.ndarray) -> np.ndarray:
            return mean + (weights * (values[near] - mean[:, None])).sum(axis=1)

        premium = kriged(around.premium, around.mean_premium)
        return {
            "premium by kriging": premium,
            "value by kriging": around.value + premium,
            "price by kriging": kriged(around.log_price, _mean(around.log_price, around.closeness)),
        }


class SecondNeighbours(Neighbours):
    rank: ClassVar[int] = 1


class ThirdNeighbours(Neighbours):
    rank: ClassVar[int] = 2


def _diagonals(rows: Rows) -> dict[str, np.ndarray]:
    """Trees cut along columns, and coasts and roads seldom run north to south."""
    places = rows.named("place")
    if len(places) < 2:
        return {}
    first, second = (rows.columns[name] for name in places)
    return {" + ".join(places): first + second, " − ".join(places): first - second}


def _mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (values * weights).sum(axis=1) / np.maximum(weights.sum(axis=1), 1e-30)
