"""Currencies, multipliers and units of measure, as they are written beside numbers."""

import re

MONEY = re.compile(
    # The last two are currency signs in UTF-8 that were once read as Windows text, such as â‚¬.
    r"[a-z]{0,2}\$|[¢£¥฿₠-⃀￥]|â‚.|â[£¥]|(?<![^\W\d])"
    r"(?:usd|eur|euros?|gbp|pln|chf|cad|aud|nzd|sgd|inr|brl|cny|rmb|jpy|sek|nok|dkk|czk|huf|zar|aed"
    r"|mxn|ars|clp|cop|try|rub|uah|ron|bgn|krw|hkd|twd|thb|php|idr|myr|pkr|egp|ngn|ils"
    r"|zł|zl|kč|kr|rs|rp|rm)(?![^\W\d])\.?"
)
_SAME_CURRENCY = {
    "usd": "$ us$",
    "eur": "€ euro euros",
    "gbp": "£",
    "pln": "zł zl",
    "inr": "₹ rs",
    "brl": "r$",
    "czk": "kč",
}
_MULTIPLIERS = {
    1e3: "k thousand tys tsd тыс 千 천",
    1e4: "万 萬 만",
    1e5: "lac lacs lakh lakhs",
    1e6: "mn mln mio million millions млн",
    1e7: "cr crore crores",
    1e8: "亿 億 억",
    1e9: "bn billion",
}
# Beside anything but money, these are metres, litres, or the letter of a flat.
_MONEY_MULTIPLIERS = {"m": 1e6, "mm": 1e6, "l": 1e5, "b": 1e9}
_SQUARE_METRES = {
    1: "m2 sqm sqmeter sqmeters sqmetre sqmetres qm mq м2 квм μ2 平米 平方米",
    0.09290304: "ft2 sqft sf sqfeet squarefeet",
    0.83612736: "yd2 sqyd sqyrd sqyard sqyards",
    400 / 121: "坪 평",
    4_046.8564224: "ac acre acres",
    10_000: "ha hectare hectares",
}
_METRES = {1: "m", 1_000: "km", 0.3048: "ft feet", 1_609.344: "mi mile miles"}


def _by_word(table: dict) -> dict:
    return {word: value for value, words in table.items() for word in words.split()}


CURRENCY_CODES: dict[str, str] = _by_word(_SAME_CURRENCY)
MULTIPLIERS: dict[str, float] = _by_word(_MULTIPLIERS)
AREAS: dict[str, float] = _by_word(_SQUARE_METRES)
_LENGTHS: dict[str, float] = _by_word(_METRES)


def split_multiplier(suffix: str, is_money: bool) -> tuple[float, str]:
    """The factor that a suffix starts with, and the unit after it: `万元` is 10,000 and `元`."""
    if is_money and suffix in _MONEY_MULTIPLIERS:
        return _MONEY_MULTIPLIERS[suffix], ""
    # Only scripts without spaces run a multiplier into its unit.
    word = suffix[:1] if suffix[:1] in MULTIPLIERS and not suffix[:1].isascii() else suffix
    return (MULTIPLIERS[word], suffix.removeprefix(word)) if word in MULTIPLIERS else (1.0, suffix)


def conversion(unit: str, wanted: str) -> float | None:
    """What one `unit` is in the `wanted` one. A number with no unit is taken to be in it."""
    if unit in ("", wanted):
        return 1.0
    sizes = next((each for each in (AREAS, _LENGTHS) if unit in each and wanted in each), None)
    return sizes[unit] / sizes[wanted] if sizes else None


def is_a_mere_word(word: str, unit: str) -> bool:
    """Whether it is no measure: `floor` beside bare numbers or beside `floors`, but not `12B`."""
    is_measure = word in AREAS or word in _LENGTHS
    return not is_measure and (word[:3] == unit[:3] if unit else len(word) > 2)
