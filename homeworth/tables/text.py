"""Names and categories: how they are tidied, and when two spellings are the same one."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from homeworth.errors import HomeworthError, did_you_mean

# "None" is left out on purpose: it is a real answer to "what veneer?".
MISSING_WORDS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "<na>"})
_WHOLE_NUMBER = re.compile(r"0*(\d+)(?:[.,]0{1,2})?")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d+$)")
_SYNONYMS = {"true": "yes", "false": "no"}


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).replace("\ufeff", "").split())


def normalise(text: str) -> str:
    """Text for comparing: no letter case, and plain forms of the likes of `１２` and `m²`."""
    return tidy(unicodedata.normalize("NFKC", text)).casefold()


def category_key(value: object) -> str:
    """The same for spellings of one category: `02134`, `2134` and `2134.0`, or `Oak` and `OAK `."""
    normalised = normalise(str(value)).removesuffix(".")
    if whole := _WHOLE_NUMBER.fullmatch(normalised):
        return whole[1]
    return _SYNONYMS.get(normalised) or _DECIMAL_COMMA.sub(".", normalised)


def cell_text(cell: Any) -> str:
    """A cell of a workbook or frame as its user would type it."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return str(int(cell))
    if isinstance(cell, Decimal):
        return re.sub(r"\.0*$|(\.\d*?)0+$", r"\1", f"{cell:f}")
    return "" if pd.isna(cell) is True else str(cell).removesuffix(" 00:00:00")


def as_arrow(cells: pd.Series) -> pa.Array:
    """Text cells, with "" for a missing one."""
    texts = pa.array(cells.array, pa.large_string())
    return (texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts).fill_null("")


def distinct_cells(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each distinct cell as text, and every row's place among them; a missing cell's is -1."""
    places, distinct = pd.factorize(cells.array)
    return places, [cell_text(cell) for cell in distinct.tolist()]


def read_categories(cells: pd.Series) -> pd.Categorical:
    """Categories with one spelling each: the first seen, or one that kept its leading zeros."""
    places, texts = distinct_cells(cells)
    keys = [category_key(text) for text in texts]
    spellings: dict[str, str] = {}
    for text, key in zip(map(tidy, texts), keys, strict=True):
        if key not in MISSING_WORDS and (key not in spellings or text.startswith("0")):
            spellings[key] = text
    code_of = {key: code for code, key in enumerate(spellings)}
    codes = np.array([*(code_of.get(key, -1) for key in keys), -1])
    names = pd.Index(list(spellings.values()), dtype="str")
    return pd.Categorical.from_codes(codes[places], names, validate=False)


def name_key(name: str) -> str:
    """The same for `SaleDate`, `sale_date` and `SALE DATE`."""
    return re.sub(r"[\s_.-]", "", normalise(name))


def match_name(name: str, names: Iterable[str]) -> str | None:
    """The column that `name` means, whatever its letter case, spaces and underscores."""
    candidates = list(names)
    if name in candidates:
        return name
    key = name_key(name)
    return next((each for each in candidates if name_key(each) == key), None)


def find_column(name: str, names: Iterable[str], setting: str, owner: str = "the model") -> str:
    candidates = list(names)
    if found := match_name(name, candidates):
        return found
    raise HomeworthError(
        f'{setting} is "{name}", but {owner} has no such column. {did_you_mean(name, candidates)}'
    )


def unused_name(name: str, taken: Iterable[str]) -> str:
    candidate, copy = name, 1
    while candidate in taken:
        copy += 1
        candidate = f"{name} ({copy})"
    return candidate
