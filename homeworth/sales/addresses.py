"""One key for the usual spellings of an address."""

import pandas as pd

_SHORT = {
    "street": "st",
    "avenue": "ave",
    "road": "rd",
    "drive": "dr",
    "lane": "ln",
    "court": "ct",
    "place": "pl",
    "boulevard": "blvd",
    "terrace": "ter",
    "circle": "cir",
    "north": "n",
    "south": "s",
    "east": "e",
    "west": "w",
}


def address_keys(parts: pd.DataFrame) -> pd.Series:
    """Without letter case, accents and marks, and with "Street" as "st"."""
    texts = (" " + cells.astype("str").fillna("") for _, cells in parts.items())
    text = sum(texts, pd.Series("", parts.index, dtype="str")).str.normalize("NFKD").str.lower()
    text = text.str.replace("[\u0300-\u036f]", "", regex=True).str.replace(
        r"[\s.,#]+", " ", regex=True
    )
    for word, short in _SHORT.items():
        text = text.str.replace(rf"\b{word}\b", short, regex=True)
    return text.str.strip()
