"""Descriptions as counts of words and of pairs of words, in any script."""

import re
from collections import Counter
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from homeworth.archive import Array, Stored, require
from homeworth.tables.vocabulary import GIVEN_NAMES

# A phrase in fewer descriptions teaches nothing, and might give one of them away.
MIN_USES = 5
MAX_PHRASES = 40_000
# Scripts without spaces are cut into characters, whose pairs are then about words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# Python does not count the vowel signs of India's scripts as letters.
_WORD = rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[\u0900-\u0dff])+"
# Stands for a mark between two words. Lower-case text cannot hold it.
_STOP = "STOP"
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
    """One column's vocabulary. A description becomes a vector of the rarities of its phrases."""

    column: str
    phrases: list[str]
    # The share of the descriptions that have each phrase.
    shares: Array
    # Words and phrases that are taken out of a description before it is read.
    struck: list[str]
    # A long tail seldom describes the home, and would cost time.
    max_characters: int = 2_000
    # The length of a usual description's vector, which all are divided by, so that a phrase is
    # worth the same in any. Without one, each is divided by its own.
    usual_length: float | None
    # No pair of words runs across one of these marks.
    stops: str = r",;:|/•!?()\n.，。、；"

    @model_validator(mode="after")
    def _one_share_a_phrase(self) -> Self:
        require(self.shares.shape == (len(set(self.phrases)),), "phrases and their shares")
        return self

    @classmethod
    def fit_transform(cls, column: str, texts: Any, struck: list[str]) -> tuple[Self, Any] | None:
        vectoriser = _vectoriser(min_df=MIN_USES, max_features=MAX_PHRASES)
        step = cls(column=column, phrases=[], shares=np.zeros(0), struck=struck, usual_length=1)
        try:
            counts = vectoriser.fit_transform(step._cleaned(texts))
        except ValueError:
            # No phrase is common enough.
            return None
        names = vectoriser.get_feature_names_out()
        uses = dict(zip(names, np.bincount(counts.indices), strict=True))
        barred = {_STOP, *GIVEN_NAMES, *_surnames(uses)}
        is_whole = np.array([barred.isdisjoint(name.split()) for name in names])
        if not is_whole.any():
            return None
        counts = counts[:, is_whole]
        shares = np.bincount(counts.indices, minlength=is_whole.sum()) / counts.shape[0]
        length = np.sqrt(shares @ (1 - np.log(shares)) ** 2)
        found = {"phrases": names[is_whole].tolist(), "shares": shares, "usual_length": length}
        step = step.model_copy(update=found)
        return step, step._weighted(counts)

    def transform(self, texts: Any) -> Any:
        """A sparse matrix, (n, phrases)."""
        return self._weighted(self._vectoriser.transform(self._cleaned(texts)))

    @cached_property
    def _vectoriser(self) -> Any:
        return _vectoriser(vocabulary=self.phrases).fit([])

    def _cleaned(self, texts: Any) -> list[str]:
        """Without amounts, phone numbers and web addresses: a listing may quote its price."""
        import pyarrow as pa
        import pyarrow.compute as pc

        cut = pd.Series(texts, dtype="str").fillna("").str[: self.max_characters]
        lower = pa.array(cut.str.lower())
        for pattern in filter(None, [_pattern_of(self.struck), _PRIVATE]):
            lower = pc.replace_substring_regex(lower, pattern, " ")
        if self.stops:
            lower = pc.replace_substring_regex(lower, f"[{self.stops}]+", f" {_STOP} ")
        return lower.to_pylist()

    def _weighted(self, counts: Any) -> Any:
        counts.sort_indices()
        counts.data = (1 - np.log(self.shares))[counts.indices]
        rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        counts.data /= self.usual_length or np.sqrt(np.bincount(rows, counts.data**2))[rows]
        return counts.astype(np.float32)


def _surnames(uses: dict[str, int]) -> set[str]:
    """Words that mostly follow a given name, as an agent's does."""
    pairs = (name.split() for name in uses if " " in name)
    after = Counter[str]()
    for first, second in (pair for pair in pairs if pair[0] in GIVEN_NAMES):
        after[second] += uses[f"{first} {second}"]
    return {word for word, count in after.items() if 2 * count > uses.get(word, 0)}


def has_any(texts: Any, phrases: list[str]) -> bool:
    import pyarrow as pa
    import pyarrow.compute as pc

    lower, pattern = pa.array(pd.Series(texts, dtype="str").str.lower()), _pattern_of(phrases)
    return bool(pattern and pc.any(pc.match_substring_regex(lower, pattern)).as_py())


def _vectoriser(**settings: Any) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer

    return CountVectorizer(
        token_pattern=_WORD,
        lowercase=False,
        ngram_range=(1, 2),
        binary=True,
        dtype=np.float32,
        **settings,
    )


def _pattern_of(struck: list[str]) -> str:
    """Of whole words, with any spaces or marks between those of a phrase."""
    gap, spaced, unspaced = r"[^\pL\pM\pN]", list[str](), list[str]()
    for words in filter(None, (re.findall(_WORD, each.lower()) for each in struck)):
        is_unspaced = re.search(f"[{_UNSPACED}]", "".join(words))
        (unspaced if is_unspaced else spaced).append(f"{gap}*".join(words))
    runs = [f"(?:^|{gap})(?:(?:{'|'.join(spaced)})(?:$|{gap}+))+"] if spaced else []
    return "|".join([*runs, *unspaced])
