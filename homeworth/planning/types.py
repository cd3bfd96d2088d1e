"""Writing down which columns are numbers, so that a later file cannot retype one."""

import numpy as np

from homeworth.planning.buildings import names_a_kind
from homeworth.planning.plan import Plan
from homeworth.planning.profile import Profile
from homeworth.sales.inference import FREE_TEXT_SHARE
from homeworth.tables import vocabulary as words
from homeworth.tables.text import name_key


def write_types(plan: Plan, training_rows: np.ndarray) -> None:
    roles = plan.roles
    declared = (*roles.categories, *roles.numbers, *roles.areas)
    names = [name for name in roles.features if name not in declared]
    columns = Profile.of_rows(plan.table, names, training_rows)
    codes = [each.name for each in columns if _is_code(each)]
    plan.decide("data.categories", codes)
    numbers = [each.name for each in columns if each.column.kind == "number"]
    plan.decide("data.numbers", [name for name in numbers if name not in plan.data.categories])


def _is_code(column: Profile) -> bool:
    """Numbers that are named as codes, and categories that a later file might show as numbers."""
    if column.n_distinct < 2 or column.distinct > FREE_TEXT_SHARE:
        return False
    if column.column.kind != "number":
        return column.column.kind == "category" and column.share_matching(r"^[\d.]+$") > 0.5
    values = column.numbers[column.numbers != 0]
    is_year = ((values >= 1700) & (values <= 2100)).mean() > 0.95
    is_named = column.hints(words.CODE, words.AREA) or names_a_kind(column.name)
    # Census tracts are the one kind of code with decimals.
    is_shaped = column.is_whole or column.hints(words.TRACT)
    is_measure = column.hints(words.MEASURE) and name_key(column.name) not in words.AREA
    return is_named and is_shaped and not (is_year or is_measure or set(values) <= {1})
