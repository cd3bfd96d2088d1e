"""The table's columns that the user's formulas read."""

from homeworth.errors import HomeworthError, did_you_mean
from homeworth.params.expressions import columns_in, parse
from homeworth.params.sections import Features
from homeworth.sales.roles import Roles
from homeworth.sales.rows import missing_flag
from homeworth.tables.table import Table
from homeworth.tables.text import match_name


def formula_columns(table: Table, roles: Roles, settings: Features) -> list[str]:
    """Apart from the date and the coordinates, which every model reads anyway."""
    barred = {
        "is the price, which a home to value does not have": [roles.target],
        "is the value in force, which is never learned from": roles.prior,
        "is under data.exclude. Take it off that list, or use another column": roles.excluded,
        "is an id": roles.ids,
        "is under data.text or data.address": {*roles.text, *roles.address} - {*roles.areas},
    }
    made = [*map(missing_flag, table.names), *(f"{each} (north)" for each in roles.coordinates)]
    made += [f"{each} (east)" for each in roles.coordinates]
    own_names: list[str] = []
    found = []
    for own in settings.own_columns:
        for written in columns_in(parse(own.formula)):
            name = None if match_name(written, own_names) else match_name(written, table.names)
            if not (name or match_name(written, own_names + made)):
                raise HomeworthError(
                    f'{own.setting} uses "{written}", but {table.title} has no such column. '
                    + did_you_mean(written, table.names + own_names)
                    + " If it is a category, put it in quotes."
                )
            for why in (why for why, names in barred.items() if name in names):
                raise HomeworthError(f'{own.setting} uses "{name}", which {why}.')
            if name and name not in (*roles.date, *roles.coordinates):
                found.append(name)
        own_names.append(own.name)
    return list(dict.fromkeys(found))
