"""Which columns are about people: their names, phone numbers, and mailing or e-mail addresses."""

import re

from homeworth.planning.places import is_shaped_like_an_address
from homeworth.planning.profile import Profile
from homeworth.tables import vocabulary as words

_EMAIL = r"[^@\s]+@[^@\s]+\.\w\w"
# With a prefix, or as France and North America write them. Parcel numbers keep no such rules.
_PHONE = (
    r"^(?:\+\d[\d ().-]{7,}|\(0?\d{2,4}\) ?[\d -]{6,}|0\d(?:[ .]\d\d){4}"
    r"|(?:1[ .-])?[2-9]\d\d[ .-][2-9]\d\d[ .-]\d{4})$"
)
# GARCIA, ALEX J; A. Garcia; Garcia A.J.; Mrs Garcia. In any script.
_INITIAL = (
    r"^[^\d,]+, ?[^\d\s,]+ [^\W\d]\.?$|^(?:[^\W\d]\. ?){1,2}[^\d\s,]{3,}$"
    r"|^[^\d\s,]{3,},? (?:[^\W\d]\. ?){1,2}$|^(?:Mrs?|Ms|Herr|Frau|Mme|Sra?)\.? "
)
# The share of the distinct cells in which a short list of given names finds one.
MIN_GIVEN_NAMES = 0.25
# "Seller" with fewer values than this says what kind of seller it is, and not who.
MIN_PEOPLE = 10
_PLACES = words.AREA | words.STREET | words.ADDRESS


def personal_data(column: Profile) -> str | None:
    """What it holds, if it is about people."""
    is_words, is_of_a_person = column.column.kind == "category", column.hints(words.PERSON)
    if column.share_matching(f"^{_EMAIL}\\S*$") > 0.5:
        return "e-mail addresses"
    has_digits = column.share_matching(r"^[^a-zA-Z]*(?:\d\D{0,2}){7}") > 0.5
    is_named = is_of_a_person or column.hints(words.CONTACT)
    is_phone = column.share_matching(_PHONE) > 0.9 and not column.hints(words.PARCEL)
    is_long_number = has_digits and not column.hints(_PLACES, words.PRICE, words.DATE)
    if is_phone or (
        is_long_number and column.column.kind != "date" and (is_named or column.hints(words.PHONE))
    ):
        return "phone numbers"
    if is_named and (column.hints(_PLACES) or is_shaped_like_an_address(column)):
        return None if column.hints(words.MEASURE) else "mailing addresses"
    if (
        is_words
        and _holds_names(column)
        and (is_named or not column.hints(_PLACES, words.NAMED_AFTER))
    ):
        return "people's names"
    if is_of_a_person and column.hints(words.OF_A_PERSON):
        return "people's names or traits"
    is_who = is_words and not column.hints(words.KIND, words.TEXT)
    if is_named and column.n_distinct >= MIN_PEOPLE and (is_who or column.hints(words.ID)):
        return "people's names or numbers"
    return None


def _holds_names(column: Profile) -> bool:
    cells = column.texts.head(2_000).drop_duplicates().tolist()

    def is_name(cell: str) -> bool:
        parts = re.findall(r"[^\W\d_]+", cell.casefold())
        has_given_name = 1 < len(parts) < 9 and not words.GIVEN_NAMES.isdisjoint(parts)
        is_a_place = re.search(r"\d", cell) or words.NAMED_AFTER.intersection(parts)
        return bool((has_given_name or re.search(_INITIAL, cell)) and not is_a_place)

    return len(cells) > 2 and sum(map(is_name, cells)) > max(MIN_GIVEN_NAMES * len(cells), 1)
