"""Which kinds of property on a roll are no homes."""

import numpy as np
import pandas as pd

from homeworth.planning.buildings import names_a_kind
from homeworth.planning.plan import Plan
from homeworth.planning.profile import Profile
from homeworth.sales.inference import number_column
from homeworth.tables import vocabulary as words
from homeworth.tables.text import read_categories
from homeworth.tables.vocabulary import hints_at


def set_other_uses_aside(plan: Plan, columns: list[Profile]) -> None:
    """A kind is no home if it is named for another use, or has no rooms where most parcels do."""
    assert plan.joined.parcels
    roll = plan.joined.parcels.table
    kinds = [each.name for each in columns if names_a_kind(each.name) and each.n_distinct > 1]
    rooms = [each.name for each in columns if each.hints(words.ROOMS) and len(each.numbers)]
    has_rooms = pd.Series(False, range(len(roll)))
    for name in rooms:
        has_rooms |= number_column(roll, name).read(roll)[0] > 0
    found: dict[str, list[str]] = {}
    for name in kinds if plan.is_open("data.kind") else ():
        cells = read_categories(roll.cells(name))
        shares = has_rooms.groupby(cells).mean()
        lacks_rooms = (shares < 0.25) & (has_rooms[np.asarray(pd.notna(cells))].mean() > 0.5)
        if others := [kind for kind, lacks in lacks_rooms.items() if _is_no_home(kind, lacks)]:
            found[name] = others
    if found and plan.is_open("data.not_homes"):
        others = list(dict.fromkeys(kind for each in found.values() for kind in each))
        told = f"{len(others)} kinds of property are taken for no homes, and get no value."
        plan.decide("data.not_homes", others, f"{told} They are under data.not_homes.")
        plan.decide("data.kind", list(found))


def _is_no_home(kind: str, lacks_rooms: bool) -> bool:
    if hints_at(kind, words.NO_HOME):
        return not hints_at(kind, words.A_HOME)
    return lacks_rooms and not hints_at(kind, words.A_HOME | words.BARE_LAND)
