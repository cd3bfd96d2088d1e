"""Which columns say where a home is: its coordinates and its address."""

from dataclasses import dataclass, field

import numpy as np

from homeworth.params.sections import Units
from homeworth.planning.profile import Profile
from homeworth.tables import vocabulary as words
from homeworth.tables.points import read_points
from homeworth.tables.vocabulary import words_of

_LETTERS = r"[^\W\d_]"
# A number before or after a word; or, in scripts without spaces, the sign for a house's number.
_ADDRESS = rf"^\d+\S{{0,4}},? .*{_LETTERS}{{3}}|{_LETTERS}{{3}}\.?,? \d+\S{{0,4}}(?:,|$)|\d[號号번]"


@dataclass(frozen=True)
class Coordinates:
    names: list[str] = field(default_factory=list)
    units: Units = "degrees"
    remark: str = ""


def find_coordinates(columns: list[Profile]) -> tuple[Coordinates, dict[str, str]]:
    """The coordinates, and why each other column that looks like one is not."""
    numbers = [each for each in columns if len(np.unique(_nonzero(each))) > 2]
    found = _named_pair(numbers) or _points(columns) or _unnamed_pair(numbers) or Coordinates()
    why_not = {}
    for column in columns:
        named = words_of(column.name) & (words.LATITUDE | words.LONGITUDE) - {"long"}
        if named and column.name not in found.names:
            why_not[column.name] = (
                "another pair is used"
                if found.names
                else "it has no partner that could be the other coordinate"
                if column in numbers
                else "it does not hold varied numbers"
            )
    return found, why_not


def find_address(columns: list[Profile]) -> list[str]:
    """One column with the number and the street, or else one for each."""
    texts = [each for each in columns if each.column.kind == "category" and each.filled > 0.5]
    # A landlord's one mailing address stands beside many homes.
    for column in sorted(texts, key=lambda each: (not each.hints(words.ADDRESS), -each.distinct)):
        if is_shaped_like_an_address(column):
            return [column.name]
    numbers = [
        each
        for each in columns
        if each.hints(words.HOUSE_NUMBER)
        and each.n_distinct >= 5
        and each.share_matching(r"^\d{1,5}\b|^\d{1,5}\w$") > 0.7
    ]
    for street in (each for each in texts if each.hints(words.STREET) and each.n_distinct >= 10):
        # The number stands beside its street.
        position = street.table.names.index
        beside = [
            each for each in numbers if 0 < abs(position(each.name) - position(street.name)) <= 2
        ]
        if beside:
            return [
                min(beside, key=lambda each: abs(position(each.name) - position(street.name))).name,
                street.name,
            ]
    return []


def is_shaped_like_an_address(column: Profile) -> bool:
    is_named = column.hints(words.ADDRESS)
    # "3 bedrooms" has a number and a word too, but few values.
    if column.share_matching(_ADDRESS) <= (0.5 if is_named else 0.8) or column.distinct <= 0.1:
        return False
    n_words = column.texts.str.count(" ").median() + 1
    n_names = column.texts.str.replace(r"[\d\W]+", "", regex=True).nunique()
    return bool(n_words <= 12 if is_named else n_names >= 20 and n_words <= 6)


def _nonzero(column: Profile) -> np.ndarray:
    return column.numbers[column.numbers != 0]


def _size(column: Profile) -> float:
    return float(np.median(np.abs(_nonzero(column))))


def _is_precise(column: Profile, decimals: int) -> bool:
    values = _nonzero(column)
    return bool((np.abs(values - values.round(decimals - 1)) > 1e-9).mean() > 0.5)


def _named_pair(columns: list[Profile]) -> Coordinates | None:
    # Degrees have decimals, and more are asked of a bare x and y, which may be lengths.
    for north_words, east_words, decimals in (
        (words.LATITUDE, words.LONGITUDE, 1),
        (words.Y, words.X, 4),
    ):
        north, east = (
            max(
                (
                    each
                    for each in columns
                    if each.hints(hint) and (_size(each) > 1_000 or _is_precise(each, decimals))
                ),
                key=lambda each: (-len(words_of(each.name)), each.n_distinct),
                default=None,
            )
            for hint in (north_words, east_words)
        )
        if not (north and east) or north is east:
            continue
        if max(_size(north), _size(east)) > 1_000:
            is_feet = east.hints(frozenset({"ft", "feet"}))
            return Coordinates([east.name, north.name], "feet" if is_feet else "metres")
        if _size(north) <= 90 and _size(east) <= 360:
            return Coordinates([north.name, east.name])
        if _size(east) <= 90 and _size(north) <= 360:
            return Coordinates(
                [east.name, north.name], remark=" They are swapped: no latitude is over 90."
            )
    return None


def _points(columns: list[Profile]) -> Coordinates | None:
    for column in columns:
        if column.column.kind == "category" and column.share_matching(r"\d[ ,;]+[-+]?\d") > 0.5:
            points = read_points(column.texts.head(500))
            if np.isfinite(points[:, 0]).mean() > 0.5:
                is_grid = np.nanmedian(np.abs(points)) > 1_000
                return Coordinates([column.name], "metres" if is_grid else "degrees")
    return None


def _unnamed_pair(columns: list[Profile]) -> Coordinates | None:
    """Two varied columns side by side that span little of their size, as a town does of a map."""
    remark = " Their names do not say so, but their values do."
    varied = [each for each in columns if each.distinct > 0.2 and _span(each) < 0.2 * _size(each)]
    degrees = [
        each for each in varied if _size(each) <= 180 and _span(each) < 10 and _is_precise(each, 4)
    ]
    if _are_a_pair(degrees):
        degrees.sort(key=lambda each: _size(each) > 90)
        return Coordinates([each.name for each in degrees], remark=remark)
    # Unlike ids, a grid's two coordinates span about as much, and do not rise from row to row.
    grid = [
        each
        for each in varied
        if 5e4 < _size(each) < 1e7
        and (np.diff(each.numbers) > 0).mean() < 0.8
        and not each.hints(words.ID, words.PRICE, words.DATE, words.AREA)
    ]
    if _are_a_pair(grid) and 0.2 < _span(grid[0]) / _span(grid[1]) < 5:
        return Coordinates([each.name for each in grid], "metres", remark)
    return None


def _span(column: Profile) -> float:
    return float(np.ptp(np.quantile(_nonzero(column), [0.05, 0.95])))


def _are_a_pair(columns: list[Profile]) -> bool:
    positions = [each.table.names.index(each.name) for each in columns]
    return len(positions) == 2 and abs(positions[0] - positions[1]) == 1
