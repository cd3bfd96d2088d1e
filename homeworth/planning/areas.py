"""Which numbers are really codes, and which categories are places. Give it training rows only."""

from functools import cached_property

import numpy as np
import pandas as pd

from homeworth.models.linear import fit_ridge
from homeworth.numerics.blocks import spread_sample
from homeworth.numerics.scaling import SoftClipScaler
from homeworth.planning.buildings import names_a_kind
from homeworth.sales.folds import Sales
from homeworth.tables import vocabulary as words
from homeworth.tables.vocabulary import hints_at

SAMPLE_ROWS = 20_000
# More areas than this repeat one another.
MAX_AREAS = 8
# With no map or name to go by, a place is a category of at least this many values that explains
# this share of what the numbers leave. Styles and materials explain a few percent.
MIN_UNNAMED_AREAS, MIN_EXPLAINED = 10, 0.12
_PLACES = words.AREA | words.ADDRESS


class Categorising:
    """The evidence on the features in `names`."""

    def __init__(self, train: Sales, names: list[str]) -> None:
        self.sample = train.loc(train.homes.index[spread_sample(len(train), SAMPLE_ROWS)])
        self.schema, self.homes = train.schema, self.sample.homes
        self.columns = [each for each in train.schema.features if each.name in names]
        self.log_prices = np.log(self.sample.prices)
        self.points = train.schema.points(self.homes)

    @cached_property
    def codes(self) -> list[str]:
        return [
            each.name for each in self.columns if each.kind == "number" and self._is_code(each.name)
        ]

    def areas(self, declared: list[str]) -> list[str]:
        """From the widest to the narrowest."""
        names = [
            each.name for each in self.columns if each.kind == "category" or each.name in declared
        ]
        counts = {name: self.homes[name].nunique() for name in names}
        found: list[str] = []
        for name in sorted(names, key=counts.__getitem__):
            if counts[name] >= 2 and self._is_area(name, counts[name], found):
                found.append(name)
        return found[-MAX_AREAS:]

    def _is_code(self, name: str) -> bool:
        """Whole numbers are codes if their order means nothing."""
        values = self.homes[name]
        known = values.dropna()
        n_values, is_year = known.nunique(), known[known != 0].between(1700, 2100).mean() > 0.95
        if (
            n_values < 3
            or (known % 1).any()
            or is_year
            or hints_at(name, words.MEASURE)
            or n_values > 0.6 * len(known)
        ):
            return False
        if hints_at(name, words.CODE | words.AREA) or names_a_kind(name):
            return True
        groups = pd.factorize(values)[0]
        # Postcodes are long, about as long, and not round.
        lengths = np.floor(np.log10(known.clip(lower=1)))
        if (
            lengths.median() == lengths.max() >= 3
            and (known.unique() % 10).any()
            and n_values <= 30
        ):
            return _explained(groups, self.log_prices) > 0.03
        trend = abs(values.rank().corr(pd.Series(self.log_prices, values.index).rank()))
        if n_values < 12 or trend > 0.35:
            return False
        if self.has_map:
            return self._spread_within(name) < 0.4
        # For a quantity, values near each other do as well as equal ones.
        nearby = values.rank(method="dense") // max(n_values // 20, 2)
        own, smooth = (
            _explained(pd.factorize(each)[0], self.log_prices) for each in (values, nearby)
        )
        # Among many values, homes of one development share a lot size too.
        needed = 10 if n_values <= 200 else 20
        is_common = len(known) / n_values >= needed or hints_at(name, words.COUNTER)
        return bool(is_common and own > 0.1 and own > 1.5 * smooth)

    def premiums(self, area: str) -> np.ndarray:
        return _means_of_others(pd.factorize(self.homes[area])[0], self.residuals)

    def why_no_area(self, name: str) -> str | None:
        """Nothing, unless the column's name is an area's."""
        if hints_at(name, words.KIND | words.MEASURE) or not hints_at(name, _PLACES):
            return None
        if name not in self.homes:
            return None
        if not isinstance(self.homes[name].dtype, pd.CategoricalDtype):
            is_code = not hints_at(name, words.SIZE) and self.homes[name].nunique() > 2
            return "its numbers seem to be amounts" if is_code else None
        return "homes that share it are not near one another" if self.has_map else None

    def _is_area(self, name: str, n_values: int, wider: list[str]) -> bool:
        is_kind = hints_at(name, words.KIND)
        is_street = hints_at(name, words.STREET) and n_values >= MIN_UNNAMED_AREAS
        is_named = (hints_at(name, _PLACES) or is_street) and not is_kind
        if self.has_map:
            return self._spread_within(name) < (0.9 if is_named else 0.5)
        if is_named or is_kind or n_values < MIN_UNNAMED_AREAS:
            return is_named
        # The likes of "3 rooms" and "5 out of 10" explain much of a price too.
        if self.homes[name].dropna().astype("str").str.match(r"\d{1,2} ?[^\W\d]").mean() > 0.5:
            return False
        groups = pd.factorize(self.homes[name])[0]
        is_nested = any(_explained(groups, self._random_effects(each)) > 0.8 for each in wider)
        return is_nested or _explained(groups, self.residuals) > MIN_EXPLAINED

    @cached_property
    def has_map(self) -> bool:
        return bool(np.isfinite(self.points[:, 0]).mean() > 0.2)

    def _spread_within(self, name: str) -> float:
        """How far apart two homes of one category are, over how far any two are, in the median."""
        placed = np.isfinite(self.points[:, 0]) & self.homes[name].notna().to_numpy()
        shuffled = np.random.default_rng(0).permutation(np.flatnonzero(placed))
        points, codes = self.points[shuffled], pd.factorize(self.homes[name].iloc[shuffled])[0]
        order = np.argsort(codes, kind="stable")
        within = np.linalg.norm(np.diff(points[order], axis=0), axis=1)[np.diff(codes[order]) == 0]
        overall = np.linalg.norm(np.diff(points, axis=0), axis=1)
        if len(within) <= 0.2 * len(points):
            return np.inf
        return float(np.median(within) / (np.median(overall) or np.inf))

    def _random_effects(self, name: str) -> np.ndarray:
        """A random number for each category, which a column that is nested in them explains."""
        codes = pd.factorize(self.homes[name], use_na_sentinel=False)[0]
        return np.random.default_rng(0).random(codes.max() + 1)[codes]

    @cached_property
    def residuals(self) -> np.ndarray:
        """What a ridge model of the numbers and the date leaves of the log price."""
        columns = [
            each for each in self.columns if each.kind != "category" and each.name not in self.codes
        ]
        columns += [self.schema.date] if self.schema.date else []
        x = np.column_stack(
            [0 * self.log_prices, *(each.as_numbers(self.homes[each.name]) for each in columns)]
        )
        x = SoftClipScaler.fit(x).transform(x)
        residuals = self.log_prices - fit_ridge(x, self.log_prices, None, "huber").predict(x)
        return residuals.clip(*np.quantile(residuals, [0.01, 0.99]))


def _means_of_others(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Leave-one-out means of centred values by category, each shrunk by one row of zero."""
    codes, values = codes + 1, values - values.mean()
    return (np.bincount(codes, values)[codes] - values) / np.bincount(codes)[codes]


def _explained(codes: np.ndarray, values: np.ndarray) -> float:
    """The leave-one-out R² of the categories' means."""
    return float(1 - (values - _means_of_others(codes, values)).var() / (values.var() or np.inf))
