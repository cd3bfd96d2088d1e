"""Columns that mark the sales which were not at arm's length."""

from homeworth.planning.profile import Profile
from homeworth.tables import vocabulary as words
from homeworth.tables.text import category_key, read_categories
from homeworth.tables.vocabulary import hints_at


def invalid_sale_marks(columns: list[Profile]) -> dict[str, list[str]]:
    """By column, the values that seem to mark such sales."""
    marks = {}
    for column in columns:
        # Assessors write Q for a qualified sale and U for an unqualified one.
        is_q_or_u = column.n_distinct == 2 and set(column.texts.str.lower()) == {"q", "u"}
        is_flag = column.hints(words.VALID, words.NOT_VALID) or is_q_or_u
        if column.n_distinct > 30:
            continue
        yes_is_bad = column.hints(words.NOT_VALID) != column.hints(words.NEGATION)
        bad = {"yes", "y", "1"} if yes_is_bad else {"no", "n", "0", "u"}
        values = read_categories(column.cells).categories.tolist()
        # Whatever its name, a column in which some rows are called sales says that others are none.
        of_dealings = any(hints_at(value, words.A_SALE) for value in values)
        is_of_the_sale = is_flag or of_dealings or column.hints(words.SALE)
        marked = [
            value
            for value in values
            if (is_flag and category_key(value) in bad)
            or (is_of_the_sale and _is_invalid(value))
            or (of_dealings and hints_at(value, words.NO_SALE))
        ]
        if 0 < len(marked) < len(values):
            marks[column.name] = marked
    return marks


def _is_invalid(value: str) -> bool:
    return hints_at(value, words.INVALID_SALE) and not hints_at(value, words.KIND_OF_HOME)
