"""Ids, whatever their padding, dashes, letter case or leading zeros."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from homeworth.tables.text import MISSING_WORDS

NO_MATCH = -1
# Shorter ids can all have one length by chance.
MIN_PADDED_WIDTH = 6


@dataclass(frozen=True)
class IdKeys:
    """Two plain forms of each id; both are missing where it is blank.

    `0012-0340` is `12 340` in pieces, which `12.340` matches too, and `120340` when joined, which
    `00120340` matches too.
    """

    pieces: pd.Series
    joined: pd.Series
    # The share that are padded to the usual length, where no piece can take a digit from the next.
    padded_share: float

    @classmethod
    def of(cls, *columns: pd.Series) -> Self:
        """From text cells. Several columns make one id."""
        texts = [
            _plain(pd.Series(column, dtype="str").reset_index(drop=True)) for column in columns
        ]
        text = texts[0].str.cat(texts[1:], sep=" ") if texts[1:] else texts[0]
        pieces = text.str.replace(r"\b0+(\w)", r"\1", regex=True).str.strip()
        padded = text.str.replace(" ", "", regex=False)
        joined = padded.str.lstrip("0")
        widths = padded[joined != ""].str.len()
        usual = widths[widths >= MIN_PADDED_WIDTH].value_counts().to_numpy().max(initial=0)
        return cls(
            pieces.where(joined != ""), joined.where(joined != ""), usual / max(len(widths), 1)
        )

    @cached_property
    def joins_safely(self) -> bool:
        """False where the pieces matter, as they do between `1-23` and `12-3`."""
        if self.padded_share == 1:
            return True
        cut = self.pieces.str.contains(" ", regex=False)
        forms = pd.DataFrame({"pieces": self.pieces[cut], "joined": self.joined[cut]})
        return bool(forms.drop_duplicates()["joined"].is_unique)

    def forms(self) -> list[np.ndarray]:
        """For each form that can be trusted, a number for each id; NO_MATCH where it is blank."""
        forms = [self.pieces, self.joined] if self.joins_safely else [self.pieces]
        return [pd.factorize(form)[0] for form in forms]

    def find(self, others: "IdKeys") -> np.ndarray:
        """For each of `others`, the position of the last equal id here, or NO_MATCH."""
        by_pieces, by_joined = (
            np.append(positions.to_numpy(), NO_MATCH)[positions.index.get_indexer(keys)]
            for positions, keys in zip(self._positions, (others.pieces, others.joined), strict=True)
        )
        if not self.joins_safely:
            by_joined[others.pieces.str.contains(" ", regex=False)] = NO_MATCH
        return np.where(by_pieces == NO_MATCH, by_joined, by_pieces)

    def rows_like(self, row: int) -> np.ndarray:
        """The positions of all ids that equal this one."""
        form = self.joined if self.joins_safely else self.pieces
        return np.flatnonzero(form == form[row])

    @cached_property
    def _positions(self) -> list[pd.Series]:
        forms = pd.DataFrame({"pieces": self.pieces, "joined": self.joined}).dropna()
        by_pieces = forms["pieces"].drop_duplicates(keep="last")
        # A joined form that could be either of two ids matches neither.
        distinct = forms.drop_duplicates(keep="last")["joined"]
        by_joined = distinct.drop_duplicates(keep="last" if self.joins_safely else False)
        return [pd.Series(keys.index, index=keys.array) for keys in (by_pieces, by_joined)]


def _plain(cells: pd.Series) -> pd.Series:
    """In lower case, with one space for every run of punctuation."""
    text = cells.fillna("").str.strip().str.lower()
    text = text.where(~text.isin(MISSING_WORDS), "")
    # A whole number that was saved as a float.
    text = text.str.replace(r"^(\d+)[.,]0$", r"\1", regex=True)
    return text.str.replace(r"[\x00-/:-@\[-`{-\x7f]+", " ", regex=True).str.strip()
