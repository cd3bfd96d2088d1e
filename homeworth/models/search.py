"""The points of a model's `search`: a whole grid, or a quasi-random draw from lists and ranges."""

import math
from collections.abc import Callable
from itertools import product
from typing import Any, Self

from pydantic import model_validator

from homeworth import limits
from homeworth.errors import HomeworthError
from homeworth.models.estimator import Estimator
from homeworth.params.section import Count, Section, key

DEFAULT_TRIALS = 20
Point = dict[str, Any]


class Range(Section):
    min: int | float = key(..., "the least value")
    max: int | float = key(..., "the greatest")
    log: bool = key(False, "give each tenfold step as many trials, as suits a rate or a penalty")

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if self.min >= self.max:
            raise ValueError("min must be below max")
        if self.log and self.min <= 0:
            raise ValueError("with log, min must be above 0")
        return self

    def at(self, share: float, is_whole: bool) -> float:
        """The value that lies this share of the way along it."""
        low, high = self.min, self.max + is_whole
        value = low * (high / low) ** share if self.log else low + (high - low) * share
        # Four digits of the range's own width are plenty, and easy to copy into params.yaml.
        digits = 3 - math.floor(math.log10(min(abs(value) or high - low, high - low)))
        return min(max(math.floor(value) if is_whole else round(value, digits), low), self.max)


class Trials(Section):
    trials: Count | None = key(None, "how many points to draw; null: the whole grid, or 20")


def search_points(
    search: object, trials: object, path: str, seed: int, estimator_at: Callable[[Point], Estimator]
) -> list[Point]:
    asked = Trials.parse({"trials": trials}, path).trials
    if isinstance(search, dict) and "trials" in search:
        raise HomeworthError(f"{path}.search.trials belongs beside search, as {path}.trials.")
    if not isinstance(search, dict) or not all(map(_is_list_or_range, search.values())):
        raise HomeworthError(
            f"{path}.search must give each setting a list of values, such as max_depth: [4, 8], "
            "or a range, such as learning_rate: {min: 0.02, max: 0.2, log: true}."
        )
    if asked and not search:
        raise HomeworthError(f"{path}.trials needs a search to draw from.")
    ranges = {
        name: Range.parse(values, f"{path}.search.{name}")
        for name, values in search.items()
        if isinstance(values, dict)
    }
    n_points = math.inf if ranges else math.prod(map(len, search.values()))
    n_trials = int(min(asked or (DEFAULT_TRIALS if ranges else n_points), n_points))
    limits.enforce(n_trials, limits.GRID_POINTS, f"{path}.search", "points")
    if n_trials == n_points:
        return [dict(zip(search, values, strict=True)) for values in product(*search.values())]
    # Both ends are tried, so that an error quotes a number that the user wrote.
    lowest, _ = (
        estimator_at(
            {
                name: getattr(ranges[name], end) if name in ranges else search[name][0]
                for name in search
            }
        )
        for end in ("min", "max")
    )
    whole = {
        name
        for name, each in ranges.items()
        if isinstance(each.min + each.max, int) and not lowest.takes(name, each.max - 0.5)
    }

    def value(name: str, share: float) -> Any:
        if name in ranges:
            return ranges[name].at(share, name in whole)
        return search[name][int(share * len(search[name]))]

    points: dict[str, Point] = {}
    for shares in _halton(len(search), 20 * n_trials, seed):
        point = {name: value(name, share) for name, share in zip(search, shares, strict=True)}
        # Lists and whole numbers can give one point twice.
        points.setdefault(repr(point), point)
    return list(points.values())[:n_trials]


def _is_list_or_range(values: object) -> bool:
    if isinstance(values, dict):
        return not values.keys().isdisjoint(["min", "max"])
    return isinstance(values, list) and bool(values)


def _halton(n_settings: int, count: int, seed: int) -> list[list[float]]:
    """Points that fill the unit cube evenly from the first on. No price has a say in them."""
    from scipy.stats import qmc

    return qmc.Halton(n_settings, rng=seed).random(count).tolist()
