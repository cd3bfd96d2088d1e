"""Turning categories into numbers, and putting numbers on one scale."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from homeworth import limits
from homeworth.archive import Array, Stored, require
from homeworth.errors import HomeworthError, listed
from homeworth.params.sections import Encode
from homeworth.prepare.cross_fitting import ALL_PARTS, LevelMeans, SoldHomes, deal_parts
from homeworth.prepare.levels import UNSEEN, Levels
from homeworth.reading.labels import cell_text, find_column
from homeworth.sampling.rows import Rows, Tag

_ZERO_OR_ONE = ("flag", "one_hot", "auto_one_hot")
_LARGEST_SCORE = 1e15


class Coding(Stored):
    """How one column of categories becomes one or more columns of numbers."""

    column: str
    tag: Tag
    levels: Levels
    # For codes: a number for each level, and a last one for gaps and new values.
    codes: Array | None = None
    means: LevelMeans | None = None

    @model_validator(mode="after")
    def _covers_every_level(self) -> Self:
        width = len(self.levels) + 1
        require(self.codes is None or self.codes.shape == (width,), "levels and codes")
        require(self.means is None or self.means.means.shape[1] == width, "levels and means")
        return self

    def columns(self, labels: pd.Categorical, parts: np.ndarray) -> dict[str, np.ndarray]:
        codes = self.levels.codes(labels)
        if self.means:
            return {self.column: self.means.lookup(codes, parts)}
        if self.codes is not None:
            return {self.column: self.codes[codes]}
        indicators = (codes == np.arange(len(self.levels))[:, None]).astype(np.float32)
        names = [f"{self.column} = {level}" for level in self.levels.names]
        return dict(zip(names, indicators, strict=True))


class Scale(Stored):
    centre: float
    spread: float
    # What replaces a gap; null keeps it, for the models that take gaps.
    fill: float | None

    def apply(self, values: np.ndarray) -> np.ndarray:
        values = np.where(np.isfinite(values), values, np.nan if self.fill is None else self.fill)
        return np.minimum(
            np.maximum((values - self.centre) / self.spread, -_LARGEST_SCORE), _LARGEST_SCORE
        )


class Encoder(Stored):
    codings: list[Coding]
    sold: SoldHomes | None
    scales: dict[str, Scale]

    def transform(self, rows: Rows) -> Rows:
        parts = self.sold.parts_of(rows.facts) if self.sold else np.full(len(rows), ALL_PARTS)
        return _scaled(_coded(rows, self.codings, parts), self.scales)


def fit_encoder(settings: Encode, seed: int, rows: Rows) -> tuple[Encoder, Rows]:
    parts = deal_parts(rows.facts, seed)
    fitting = rows.fitting()
    codings = _codings(settings, fitting, parts[rows.facts.fits])
    coded = _coded(rows, codings, parts)
    if not coded.columns:
        raise HomeworthError(
            "No column is left to learn from. Drop fewer under impute, features and encode."
        )
    scales = {
        name: _scale(coded.columns[name][rows.facts.fits], settings, keeps_gaps=tag == "gappy")
        for name, tag in coded.tags.items()
        if tag not in _ZERO_OR_ONE
    }
    sold = SoldHomes.of(rows.facts, parts) if any(coding.means for coding in codings) else None
    return Encoder(codings=codings, sold=sold, scales=scales), _scaled(coded, scales)


def _coded(rows: Rows, codings: list[Coding], parts: np.ndarray) -> Rows:
    coded = rows.without(rows.named("label"))
    for coding in codings:
        coded = coded.with_columns(coding.columns(rows.columns[coding.column], parts), coding.tag)
    return coded


def _scaled(rows: Rows, scales: dict[str, Scale]) -> Rows:
    scaled = {name: scale.apply(rows.columns[name]) for name, scale in scales.items()}
    return Rows({**rows.columns, **scaled}, rows.tags, rows.facts)


def _scale(values: np.ndarray, settings: Encode, keeps_gaps: bool) -> Scale:
    finite = np.isfinite(values)
    known = values[finite] if finite.any() else np.zeros(1)
    median = float(np.median(known))
    filled = known if keeps_gaps else np.where(finite, values, median)
    centre, spread = 0.0, 1.0
    if settings.scale == "standard":
        centre, spread = filled.mean(), filled.std()
    elif settings.scale == "robust":
        centre, spread = median, np.ptp(np.quantile(filled, [0.25, 0.75]))
    # Rounding leaves a constant column with a tiny spread, which must not be blown up.
    spread = spread if spread > 1e-12 * abs(centre) else 1.0
    return Scale(centre=centre, spread=spread, fill=None if keeps_gaps else median)


def _codings(settings: Encode, rows: Rows, parts: np.ndarray) -> list[Coding]:
    orders = {
        _category(name, rows, f"encode.ordered[{number}].columns"): order.order
        for number, order in enumerate(settings.ordered)
        for name in order.columns
    }
    chosen = {
        _category(rule.column, rows, f"encode.columns[{number}].column"): rule.strategy
        for number, rule in enumerate(settings.columns)
    }
    level, codings, width = rows.facts.level, [], len(rows.columns)
    for name in rows.named("label"):
        if name in orders:
            codings.append(_in_given_order(name, rows.columns[name], orders[name]))
            continue
        levels = Levels.seen_in(rows.columns[name])
        strategy = chosen.get(name, settings.categories)
        if (
            name not in chosen
            and strategy in ("auto", "one_hot")
            and len(levels) > settings.max_one_hot
        ):
            strategy = settings.above_max
        if strategy in ("auto", "one_hot"):
            width += len(levels)
            limits.enforce(
                width, limits.ENCODED_COLUMNS, f'With "{name}" as one-hot, the table', "columns"
            )
            codings.append(
                Coding(
                    column=name,
                    tag="auto_one_hot" if strategy == "auto" else "one_hot",
                    levels=levels,
                )
            )
        if strategy == "ordinal":
            codes = np.array([*range(len(levels)), UNSEEN], dtype=float)
            codings.append(Coding(column=name, tag="code", levels=levels, codes=codes))
        if strategy in ("auto", "target"):
            means = LevelMeans.fit(levels.codes(rows.columns[name]), len(levels), level, parts)
            if strategy == "target":
                codings.append(Coding(column=name, tag="target", levels=levels, means=means))
            else:
                # Codes in order of price let a tree part cheap from dear in one split.
                ranks = means.means[ALL_PARTS].argsort(kind="stable").argsort().astype(float)
                codings.append(Coding(column=name, tag="auto_code", levels=levels, codes=ranks))
    return codings


def _category(name: str, rows: Rows, setting: str) -> str:
    found = find_column(name, rows.tags, setting)
    if rows.tags[found] != "label":
        raise HomeworthError(
            f'{setting}: "{found}" holds numbers. List it under data.categories first.'
        )
    return found


def _in_given_order(name: str, labels: pd.Categorical, order: list) -> Coding:
    """A value outside the order, such as a gap's filler, ranks below all of it."""
    levels = Levels(names=[cell_text(value) for value in order])
    if (levels.codes(labels) == UNSEEN).all() and len(seen := Levels.seen_in(labels)) > 1:
        raise HomeworthError(
            f'encode.ordered: "{name}" holds none of the values in its order, '
            f"but {listed(seen.names)}."
        )
    codes = np.array([*range(len(levels)), UNSEEN], dtype=float)
    return Coding(column=name, tag="code", levels=levels, codes=codes)
