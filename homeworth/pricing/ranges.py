"""Prediction intervals by normalised conformal prediction, with a learned scale for each side."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import ValidationInfo, model_validator

from homeworth.archive import Array, Stored, needs_checks, require
from homeworth.errors import HomeworthError
from homeworth.libraries import import_xgboost
from homeworth.models.boosting import BoostedTrees
from homeworth.numerics.blocks import spread_sample
from homeworth.preparation.features.backtests import USUAL_ERROR
from homeworth.preparation.features.market import MarketIndex
from homeworth.pricing.blanks import Blanks
from homeworth.sales.categories import Categories
from homeworth.sales.rows import CATEGORICAL, Evidence, Rows

# The scales are cross-fitted, so that no row is calibrated on a scale that learned from it.
N_INNER_FOLDS = 3
# The size of an error is a faint signal: more rows, columns or categories only add time.
MAX_ROWS, MAX_FEATURES, MAX_CATEGORIES = 40_000, 30, 40
# Distance, scatter, novelty and disagreement come first, and may only widen a range.
_N_WIDENING = 4
# In logs. It only keeps exp() finite.
_WIDEST = 20


@dataclass(frozen=True)
class Estimated:
    """What is known of some estimates before their prices are."""

    homes: Rows
    evidence: Evidence
    log_estimates: np.ndarray
    # The day of valuation, and the log of the market index on it.
    day: np.ndarray
    offset: np.ndarray
    disagreement: np.ndarray


class ScaleFeatures(Stored):
    """The columns that the size of an error is learned from."""

    numbers: list[str]
    categories: dict[str, Categories]
    # The mean log price, which 32 bits would round differently in each currency.
    centre: float = 0.0
    # Whether the day and the years past the last sale are among them. Errors grow with those
    # years, and they are larger in some markets, of which the latest is the best guide.
    dated: bool = False

    @classmethod
    def fit(cls, homes: Rows, errors: np.ndarray) -> Self:
        """In a wide table, those whose groups or fifths differ most in their errors' sizes."""
        seen = {name: Categories.seen_in(homes.columns[name]) for name in homes.named(*CATEGORICAL)}
        sizes = pd.Series(np.abs(errors)).rank().to_numpy()

        def most_telling(names: list[str]) -> list[str]:
            if len(names) <= MAX_FEATURES:
                return names
            groups = {
                name: seen[name].codes(homes.columns[name])
                if name in seen
                else (5 * pd.Series(homes.columns[name]).rank(pct=True)).fillna(-1) // 1
                for name in names
            }
            spread = {
                name: pd.Series(sizes).groupby(np.asarray(each)).transform("mean").var()
                for name, each in groups.items()
            }
            return sorted(names, key=lambda name: -spread[name])[:MAX_FEATURES]

        small = [name for name, each in seen.items() if len(each) <= MAX_CATEGORIES]
        return cls(
            numbers=most_telling(homes.named("place", "number")),
            categories={name: seen[name] for name in most_telling(small)},
            dated=bool(np.isfinite(homes.meta.day).any()),
            centre=np.log(homes.meta.price).mean(),
        )

    @property
    def width(self) -> int:
        return _N_WIDENING + 2 + 2 * self.dated + len(self.numbers) + len(self.categories)

    def transform(self, estimated: Estimated) -> np.ndarray:
        evidence, columns = estimated.evidence, estimated.homes.columns
        deflated = estimated.log_estimates - estimated.offset
        features = [
            *(evidence.distance, evidence.scatter, evidence.novelty, estimated.disagreement),
            *(deflated - self.centre, deflated - evidence.local_value),
            *((evidence.years_ahead, estimated.day) if self.dated else ()),
            *(columns[name] for name in self.numbers),
            *(each.codes(columns[name]) for name, each in self.categories.items()),
        ]
        return np.column_stack(features).astype(np.float32)


class Ranges(Stored):
    """In logs, a side of a range is √((q · stretch · scale)² + z² · (drift² + blanks²)).

    q is the conformal quantile of `scores`, and z the normal quantile, at the level asked for.
    """

    level: float
    features: ScaleFeatures
    # Models of the log of the usual error on each side; a range uses their mean.
    below: list[BoostedTrees]
    above: list[BoostedTrees]
    # Out-of-fold errors in units of those scales, in rising order.
    scores: Array
    # Trees stay flat past what they have seen. So beyond the distance and the novelty that were
    # calibrated on, a range is stretched by 1 + stretch_rate · ln(how many times beyond).
    max_distance: float
    max_novelty: float
    stretch_rate: float = 0.5
    # Past the last sale the market takes a random walk, which moves all homes at once.
    yearly_drift: float
    # And its trend may be misjudged, by so much a year.
    trend_drift: float = 0.0
    # The share of that uncertainty which a published index, of a wider market, takes away.
    published_share: float = 0.7
    # Files of formats 1 and 2 have neither of these, and keep their ranges.
    widens_before: bool = False
    blanks: Blanks = Blanks()

    @model_validator(mode="after")
    def _is_usable(self, info: ValidationInfo) -> Self:
        has_scores = self.scores.ndim == 1 and len(self.scores)
        require(self.below and self.above and has_scores, "the ranges")
        for scale in (*self.below, *self.above) if needs_checks(info) else ():
            scale.check(self.features.width)
        return self

    def around(
        self, estimated: Estimated, level: float, years: np.ndarray
    ) -> dict[str, np.ndarray]:
        """`low`, `high` and `fsd`. `years` is how far each day lies past the sales, or before."""
        return self.figures(estimated.log_estimates, *self.parts(estimated, years), level)

    def parts(self, estimated: Estimated, years: np.ndarray) -> tuple[Any, Any, Any]:
        """The scales of the two sides (2, n); a further deviation; and a further reach."""
        x, evidence = self.features.transform(estimated), estimated.evidence
        beyond = np.fmax(evidence.distance / self.max_distance, 1)
        beyond = beyond * np.fmax(evidence.novelty / self.max_novelty, 1)
        logs = [
            np.mean([each.predict(x) for each in side], axis=0) for side in (self.below, self.above)
        ]
        scales = np.exp(logs) * (1 + self.stretch_rate * np.log(beyond))
        blanks = self.blanks.reach(estimated.homes) / _normal_reach(self.level)
        # The estimate ignores what a description claims beyond the bounds, and it may be true.
        overstated = np.nan_to_num(evidence.overstated)
        return scales, np.hypot(self.drift(evidence, years), blanks), overstated

    def figures(
        self, logs: np.ndarray, scales: np.ndarray, deviation: Any, reach: Any, level: float
    ) -> dict[str, np.ndarray]:
        further = np.hypot(_normal_reach(level) * deviation, reach)
        below, above = np.hypot(conformal_quantile(self.scores, level) * scales, further)
        variance = self._mean_square * (scales**2).mean(axis=0) + deviation**2 + reach**2 / 4
        return {
            "low": np.exp(logs - np.minimum(below, _WIDEST)),
            "high": np.exp(logs + np.minimum(above, _WIDEST)),
            "fsd": np.sqrt(variance),
        }

    @cached_property
    def _mean_square(self) -> float:
        """Of the scores. A few wild prices would otherwise set every home's deviation."""
        return float((np.minimum(self.scores, np.quantile(self.scores, 0.995)) ** 2).mean())

    def drift(self, evidence: Evidence, years: np.ndarray) -> np.ndarray:
        years = np.abs(years) if self.widens_before else np.maximum(years, 0)
        years = years - self.published_share * np.nan_to_num(evidence.published_years)
        return np.sqrt(
            np.maximum(self.yearly_drift**2 * years + (self.trend_drift * years) ** 2, 0)
        )


def _normal_reach(level: float) -> float:
    return NormalDist().inv_cdf(0.5 + level / 2)


def fit_ranges(
    estimated: Estimated, market: MarketIndex | None, level: float, seed: int
) -> tuple[Ranges, pd.DataFrame]:
    """Calibrate on out-of-fold estimates. Also returns those rows' figures and `error`."""
    meta, years_ahead = estimated.homes.meta, np.nan_to_num(estimated.evidence.years_ahead)
    errors = np.log(meta.price) - estimated.log_estimates
    check_level(level, len(errors))
    if market and years_ahead.any():
        errors = _without_the_markets_share(errors, meta.fold, years_ahead)
    yearly_error = (market and market.yearly_error) or USUAL_ERROR
    features = ScaleFeatures.fit(estimated.homes, errors)
    x = features.transform(estimated)
    # Errors are larger in some periods, so for later sales a scale is judged on another period.
    is_later = np.median(years_ahead) > 0
    together = meta.fold if is_later else np.unique(meta.group, return_inverse=True)[1]
    inner_fold = together % N_INNER_FOLDS
    sides: list[list[BoostedTrees]] = [[], []]
    scales = np.empty((2, len(x)))
    for own in (inner_fold == number for number in range(N_INNER_FOLDS)):
        others = np.flatnonzero(~own)[spread_sample(int((~own).sum()), MAX_ROWS)]
        for side, sign in enumerate((-1, 1)):
            sides[side].append(_fit_scale(x[others], sign * errors[others], seed))
            scales[side, own] = np.exp(sides[side][-1].predict(x[own]))
    scores = np.sort(np.maximum(-errors / scales[0], errors / scales[1]))
    ranges = Ranges(
        level=level,
        features=features,
        below=sides[0],
        above=sides[1],
        scores=scores[spread_sample(len(scores), 10_000)],
        max_distance=_nearly_largest(estimated.evidence.distance),
        max_novelty=_nearly_largest(estimated.evidence.novelty),
        yearly_drift=yearly_error / np.sqrt(2),
        trend_drift=yearly_error / np.sqrt(2),
        widens_before=True,
    )
    drift = ranges.drift(estimated.evidence, years_ahead) if market else 0
    figures = ranges.figures(estimated.log_estimates, scales, drift, 0, level)
    return ranges, pd.DataFrame(figures, meta.row).assign(error=errors)


def _without_the_markets_share(
    errors: np.ndarray, fold: np.ndarray, years: np.ndarray
) -> np.ndarray:
    """Later sales share the miss of the market's forecast, which the drift allows for by itself."""
    periods = pd.Series(errors).groupby([fold, years // 0.5])
    shared = periods.transform("median").to_numpy() - np.median(errors)
    # The median of a few sales is mostly their own errors.
    sizes = periods.transform("size").to_numpy()
    return errors - shared * sizes / (sizes + 20)


def check_level(level: float, n_scores: int) -> None:
    """The largest of n errors is exceeded by the next one in n + 1 cases."""
    if level > n_scores / (n_scores + 1) + 1e-9:
        raise HomeworthError(
            f"A range at a level of {level:g} needs {np.ceil(level / (1 - level) - 1e-9):.0f} "
            f"cross-validated sales, and there are {n_scores}. Add sales, or set the level to "
            f"{np.floor(100 * n_scores / (n_scores + 1)) / 100:g} at most."
        )


def conformal_quantile(scores: np.ndarray, level: float) -> float:
    """The ⌈(n + 1) · level⌉-th of n sorted scores."""
    return float(scores[min(int(np.ceil((len(scores) + 1) * level)), len(scores)) - 1])


def _fit_scale(x: np.ndarray, errors: np.ndarray, seed: int) -> BoostedTrees:
    """Poisson regression of the errors above zero: its mean is positive, and zeros do no harm."""
    xgboost = import_xgboost()
    tiny = 0.001 * max(float(np.abs(errors).mean()), 1e-9)
    # The share of the other side keeps a scale from vanishing where no error fell on this one.
    sizes = np.maximum(errors, 0) + 0.3 * np.abs(errors) + tiny
    sizes = np.minimum(sizes, np.quantile(np.abs(errors), 0.995) + tiny)
    relative = (sizes / sizes.mean()).astype(np.float32)

    def poisson(logs: np.ndarray, _: object) -> tuple[np.ndarray, np.ndarray]:
        means = np.exp(logs)
        return means - relative, np.maximum(means, 0.5 * (means + relative))

    # Heavily regularised, since one error says little of the size of the next.
    settings = {
        "base_score": 0.0,
        "learning_rate": 0.1,
        "max_depth": 5,
        "min_child_weight": 50,
        "reg_lambda": 100,
        "colsample_bynode": 0.3,
        "subsample": 0.7,
        "max_bin": 64,
        "monotone_constraints": (1,) * _N_WIDENING,
        "seed": seed,
    }
    rounds = int(np.clip(np.sqrt(len(x)), 5, 100))
    booster = xgboost.train(settings, xgboost.DMatrix(x), rounds, obj=poisson)
    return BoostedTrees(trees=bytes(booster.save_raw("ubj")), constant=np.log(sizes.mean()))


def _nearly_largest(values: np.ndarray) -> float:
    known = values[np.isfinite(values)]
    return (float(np.quantile(known, 0.999)) if len(known) else 0) or 1.0
