"""Descriptions as counts of words and of pairs of words, in any script."""

import re
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from homeworth.archive import Array, Stored, require

# A phrase in fewer descriptions teaches nothing, and might give one of them away.
MIN_USES = 5
MAX_PHRASES = 40_000
# Scripts without spaces are cut into characters, whose pairs are then about words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# Python does not count the vowel signs of India's scripts as letters.
_WORD = rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[\u0900-\u0dff])+"
_MULTIPLIER = (
    r"(?:(?:k|m|mm|mn|mio|mil\pL*|bn|thousand|l|lac\pL*|lakh\pL*|cr\pL*)\b|[千万萬亿億만억])"
)
# In the syntax of RE2. Only a lone digit, as in "2 car garage", is sure to be no price.
_PRIVATE = "|".join(
    [
        r"\S+@\S+|https?://\S+|www\.\S+",
        rf"\p{{Sc}} ?\pN[\pN.,']* ?{_MULTIPLIER}?",
        rf"\pN[\pN.,']* ?(?:{_MULTIPLIER}|\p{{Sc}})",
        r"\pN(?:[.,' -]?\pN)+\pL*",
        r"[〇零一二两三四五六七八九十百千]+[万萬亿億]",
        r"(?:\pL+[ -])?(?:hundred|thousand|million|lakh|crore)s?\b",
    ]
)


class Phrases(Stored):
    """One column's vocabulary. A description becomes a binary TF-IDF vector of unit length."""

    column: str
    phrases: list[str]
    # The share of the descriptions that have each phrase.
    shares: Array
    # Words and phrases that are taken out of a description before it is read.
    struck: list[str]
    # A long tail seldom describes the home, and would cost time.
    max_characters: int = 2_000

    @model_validator(mode="after")
    def _one_share_a_phrase(self) -> Self:
        require(self.shares.shape == (len(set(self.phrases)),), "phrases and their shares")
        return self

    @classmethod
    def fit_transform(cls, column: str, texts: Any, struck: list[str]) -> tuple[Self, Any] | None:
        vectoriser = _vectoriser(min_df=MIN_USES, max_features=MAX_PHRASES)
        limit = cls.model_fields["max_characters"].default
        try:
            counts = vectoriser.fit_transform(_cleaned(texts, limit, struck))
        except ValueError:
            # No phrase is common enough.
            return None
        phrases = vectoriser.get_feature_names_out().tolist()
        shares = np.bincount(counts.indices, minlength=len(phrases)) / counts.shape[0]
        step = cls(column=column, phrases=phrases, shares=shares, struck=struck)
        return step, step._weighted(counts)

    def transform(self, texts: Any) -> Any:
        """A sparse matrix, (n, phrases)."""
        return self._weighted(
            self._vectoriser.transform(_cleaned(texts, self.max_characters, self.struck))
        )

    @cached_property
    def _vectoriser(self) -> Any:
        return _vectoriser(vocabulary=self.phrases).fit([])

    def _weighted(self, counts: Any) -> Any:
        counts.sort_indices()
        counts.data = (1 - np.log(self.shares))[counts.indices]
        rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        counts.data /= np.sqrt(np.bincount(rows, counts.data**2))[rows]
        return counts.astype(np.float32)


def has_any(texts: Any, phrases: list[str]) -> bool:
    import pyarrow as pa
    import pyarrow.compute as pc

    lower, pattern = pa.array(pd.Series(texts, dtype="str").str.lower()), _pattern_of(phrases)
    return bool(pattern and pc.any(pc.match_substring_regex(lower, pattern)).as_py())


def _vectoriser(**settings: Any) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer

    return CountVectorizer(
        token_pattern=_WORD, ngram_range=(1, 2), binary=True, dtype=np.float32, **settings
    )


def _cleaned(texts: Any, limit: int, struck: list[str]) -> list[str]:
    """Without amounts, phone numbers and addresses on the web: a listing may quote its price."""
    import pyarrow as pa
    import pyarrow.compute as pc

    lower = pa.array(pd.Series(texts, dtype="str").fillna("").str[:limit].str.lower())
    if pattern := _pattern_of(struck):
        lower = pc.replace_substring_regex(lower, pattern, " ")
    return pc.replace_substring_regex(lower, _PRIVATE, " ").to_pylist()


def _pattern_of(struck: list[str]) -> str:
    """Of whole words, with any spaces or marks between those of a phrase."""
    gap, spaced, unspaced = r"[^\pL\pM\pN]", list[str](), list[str]()
    for words in filter(None, (re.findall(_WORD, each.lower()) for each in struck)):
        is_unspaced = re.search(f"[{_UNSPACED}]", "".join(words))
        (unspaced if is_unspaced else spaced).append(f"{gap}*".join(words))
    runs = [f"(?:^|{gap})(?:(?:{'|'.join(spaced)})(?:$|{gap}+))+"] if spaced else []
    return "|".join([*runs, *unspaced])
