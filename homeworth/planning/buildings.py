"""Which columns give a home's kind, its floor area, its lot and its year, by names and cells."""

import numpy as np

from homeworth.planning.profile import Profile
from homeworth.sales.roles import Roles
from homeworth.sales.schema import Schema
from homeworth.tables import vocabulary as words

# More values than this are too fine to ask of a comparable sale.
MAX_KINDS = 60
# A measurement has more values than a count of rooms.
MIN_SIZES = 15


def find_kinds(
    columns: dict[str, Profile], roles: Roles, schema: Schema, has_roll: bool
) -> list[str]:
    """A roll may hold kinds that never sold, so there a column counts even if all sales agree."""
    return [
        name
        for name, column in columns.items()
        if name in roles.features
        and name not in roles.areas
        and (has_roll or name in schema.sources)
        and names_a_kind(name)
        and (column.column.kind == "category" or name in roles.categories or column.n_distinct == 1)
        and 0 < column.n_distinct <= MAX_KINDS
    ]


def names_a_kind(name: str) -> bool:
    """Whether it is the kind of the whole property, and not of its roof or its heating."""
    own = words.words_of(name)
    return (
        bool(own & words.KIND_OF_PROPERTY) and own <= words.KIND_OF_PROPERTY | words.OF_A_PROPERTY
    )


def find_floor_area(columns: list[Profile]) -> str | None:
    """That of the living space, if one is named so; the best filled, and then the largest."""
    sizes = [
        each for each in _sizes(columns) if not each.hints(words.LOT) and _bulk(each)[0] >= 0.5
    ]
    best = max(sizes, key=lambda each: (each.hints(words.LIVING), *_bulk(each)), default=None)
    return best.name if best else None


def find_lot_area(columns: list[Profile]) -> str | None:
    lots = [each for each in _sizes(columns) if each.hints(words.LOT)]
    return max(lots, key=_bulk).name if lots else None


def find_year_built(columns: list[Profile]) -> str | None:
    """The one that is named so; or else well-filled years that span decades, the earliest such."""
    years = {each.name: each.numbers[each.numbers > 0] for each in columns}
    found = [
        each
        for each in columns
        if len(own := years.get(each.name, ()))
        and 1_700 < np.median(own) < 2_100
        and not each.hints(words.REBUILT, words.AREA_UNIT, words.SALE)
    ]
    unnamed = [
        each
        for each in found
        if len(own := years[each.name]) > 0.5 * len(each.rows)
        and np.ptp(own) > 20
        and 1_500 < np.quantile(own, 0.02) < np.quantile(own, 0.99) < 2_100
    ]
    named = [each for each in found if each.hints(words.BUILT)]
    best = named or sorted(unnamed, key=lambda each: np.median(years[each.name]))
    return best[0].name if best else None


def _sizes(columns: list[Profile]) -> list[Profile]:
    return [
        each
        for each in columns
        if each.hints(words.AREA_UNIT)
        and not each.hints(words.NOT_THE_WHOLE)
        and len(np.unique(each.numbers)) >= MIN_SIZES
    ]


def _bulk(column: Profile) -> tuple[float, float]:
    return round((column.numbers > 0).sum() / len(column.rows), 1), float(np.median(column.numbers))
