"""Which columns are places: by the map, by their names, or by what they explain of the prices."""

import numpy as np
import pandas as pd

from homeworth.checks.baseline import explained_share
from homeworth.planning.look import MIN_UNNAMED_AREAS, Look
from homeworth.tables import vocabulary as words
from homeworth.tables.vocabulary import hints_at

# More areas than this repeat one another.
MAX_AREAS = 8
# With no map or name to go by, a place explains this share of what the other columns leave.
# Styles and materials explain a few percent.
MIN_EXPLAINED = 0.12
# Two homes of one area are at most this share as far apart as any two: without a name, and with.
UNNAMED_SPREAD, NAMED_SPREAD = 0.5, 0.9


def find_areas(look: Look) -> tuple[list[str], dict[str, str]]:
    """From the widest to the narrowest; and why each other column with a place's name is none.

    A column of numbers stays one too, so that the model has both readings.
    """
    homes, features = look.sales.homes, look.plan.roles.features
    kinds = {each.name: each.kind for each in look.sales.schema.features if each.name in features}
    codes = {name: pd.factorize(homes[name])[0] for name in kinds}
    counts = {name: each.max() + 1 for name, each in codes.items()}
    names = sorted((name for name in kinds if counts[name] > 1), key=counts.__getitem__)
    named = [name for name in names if kinds[name] == "category" and _is_named(name, counts[name])]
    numbers = [name for name in names if kinds[name] == "number"]
    unnamed = [name for name in names if kinds[name] == "category" and name not in named]
    # One of several figures of a building tells a new building's worth, and as an area it cannot.
    unnamed += [
        name
        for name in numbers
        if _may_be_a_code(homes[name])
        and not any(_go_together(codes[name], codes[each]) for each in numbers)
    ]
    unnamed = [name for name in unnamed if not hints_at(name, words.KIND)]
    points = look.sales.schema.points(homes)
    if np.isfinite(points[:, 0]).mean() > 0.2:
        limits = dict.fromkeys(unnamed, UNNAMED_SPREAD) | dict.fromkeys(named, NAMED_SPREAD)
        found = [name for name in limits if _spread_within(codes[name], points) < limits[name]]
    else:
        found = list(named)
        for name in unnamed:
            if counts[name] >= MIN_UNNAMED_AREAS and not _counts_things(homes[name]):
                known = [codes[each] for each in found]
                is_nested = any(_lies_within(codes[name], each) for each in known)
                share = look.placeless.beyond(known).explained_by(codes[name])
                is_place = share > MIN_EXPLAINED or (is_nested and name not in numbers)
                found += [name] if is_place else []
    why_not = dict.fromkeys(named, "homes that share it are not near one another")
    areas = [name for name in names if name in found][-MAX_AREAS:]
    return areas, {name: why for name, why in why_not.items() if name not in found}


def _is_named(name: str, n_values: int) -> bool:
    is_street = hints_at(name, words.STREET) and n_values >= MIN_UNNAMED_AREAS
    is_place = hints_at(name, words.AREA | words.ADDRESS) or is_street
    return is_place and not hints_at(name, words.KIND)


def _may_be_a_code(values: pd.Series) -> bool:
    """Whole numbers that repeat, and that are no years, and not named as amounts."""
    known = values[values > 0]
    is_amount = hints_at(str(values.name), words.SIZE - {"area"}) or (known % 1).any()
    is_year = known.between(1700, 2100).mean() > 0.95
    return 2 < known.nunique() <= len(known) / MIN_UNNAMED_AREAS and not (is_amount or is_year)


def _counts_things(values: pd.Series) -> bool:
    """The likes of "3 rooms" and "5 out of 10" explain much of a price too."""
    return bool(values.dropna().astype("str").str.match(r"\d{1,2} ?[^\W\d]").mean() > 0.5)


def _lies_within(codes: np.ndarray, area: np.ndarray) -> bool:
    """Then it explains a random number for each of the area's values."""
    random = np.random.default_rng(0).random(area.max() + 2)
    return area.max() < codes.max() and explained_share(codes, random[area]) > 0.8


def _go_together(codes: np.ndarray, others: np.ndarray) -> bool:
    return _lies_within(codes, others) or _lies_within(others, codes)


def _spread_within(codes: np.ndarray, points: np.ndarray) -> float:
    """How far apart two homes of one class are, over how far any two are, in the median."""
    placed = np.flatnonzero(np.isfinite(points[:, 0]) & (codes >= 0))
    shuffled = np.random.default_rng(0).permutation(placed)
    points, codes = points[shuffled], codes[shuffled]
    order = np.argsort(codes, kind="stable")
    within = np.linalg.norm(np.diff(points[order], axis=0), axis=1)[np.diff(codes[order]) == 0]
    overall = np.linalg.norm(np.diff(points, axis=0), axis=1)
    if len(within) <= 0.2 * len(points):
        return np.inf
    return float(np.median(within) / (np.median(overall) or np.inf))
