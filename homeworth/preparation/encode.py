"""Turning categories into numbers."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from homeworth import limits
from homeworth.archive import Array, Stored, require
from homeworth.errors import HomeworthError, listed
from homeworth.numerics.scaling import unit_free
from homeworth.params.sections import Cell, Encode, Encoding
from homeworth.preparation.features.cross_fitting import CategoryMeans
from homeworth.sales.categories import UNKNOWN, Categories
from homeworth.sales.rows import CATEGORICAL, Rows, Tag
from homeworth.tables.text import cell_text, find_column


class ColumnEncoder(Stored):
    """One column of categories as codes, as means of the price, or else as one-hot columns."""

    column: str
    tag: Tag
    categories: Categories
    # A number for each category, and a last one for missing and new values.
    codes: Array | None = None
    means: CategoryMeans | None = None

    @model_validator(mode="after")
    def _covers_every_category(self) -> Self:
        width = len(self.categories) + 1
        require(self.codes is None or self.codes.shape == (width,), "categories and codes")
        require(self.means is None or self.means.means.shape[1] == width, "categories and means")
        return self

    @classmethod
    def ordinal(cls, column: str, categories: Categories) -> Self:
        codes = np.array([*range(len(categories)), UNKNOWN], dtype=float)
        return cls(column=column, tag="code", categories=categories, codes=codes)

    def transform(self, rows: Rows) -> dict[str, np.ndarray]:
        codes = self.categories.codes(rows.columns[self.column])
        if self.means:
            return {self.column: self.means.lookup(codes, rows.meta.inner_fold)}
        if self.codes is not None:
            return {self.column: self.codes[codes]}
        indicators = codes == np.arange(len(self.categories))[:, None]
        names = [f"{self.column} = {name}" for name in self.categories.names]
        return dict(zip(names, indicators, strict=True))


class Encoder(Stored):
    columns: list[ColumnEncoder]

    @classmethod
    def fit_transform(cls, rows: Rows, settings: Encode) -> tuple[Self, Rows]:
        orders = {
            _find_category(name, rows, f"encode.ordered[{number}].columns"): order.order
            for number, order in enumerate(settings.ordered)
            for name in order.columns
        }
        exceptions = {
            _find_category(rule.column, rows, f"encode.columns[{number}].column"): rule.strategy
            for number, rule in enumerate(settings.columns)
        }
        encoders, width = [], len(rows.columns)
        for name in rows.named(*CATEGORICAL):
            if name in orders:
                encoders.append(_in_given_order(name, rows.columns[name], orders[name]))
                continue
            categories = Categories.seen_in(rows.columns[name])
            strategy = exceptions.get(name) or _strategy(settings, len(categories))
            if strategy in ("auto", "one_hot"):
                width += len(categories)
                subject = f'With "{name}" as one-hot, the table'
                limits.enforce(width, limits.ENCODED_COLUMNS, subject, "columns")
            encoders += _fit_column(rows, name, categories, strategy)
        encoder = cls(columns=encoders)
        encoded = encoder.transform(rows)
        if not encoded.columns:
            raise HomeworthError(
                "No column is left to learn from. Drop fewer under impute, features and encode."
            )
        return encoder, encoded

    def transform(self, rows: Rows) -> Rows:
        encoded = rows.without(rows.named(*CATEGORICAL))
        for encoder in self.columns:
            encoded = encoded.with_columns(encoder.transform(rows), encoder.tag)
        return encoded


def _strategy(settings: Encode, n_categories: int) -> Encoding:
    too_many = settings.categories in ("auto", "one_hot") and n_categories > settings.max_one_hot
    return settings.above_max if too_many else settings.categories


def _fit_column(
    rows: Rows, name: str, categories: Categories, strategy: Encoding
) -> list[ColumnEncoder]:
    if strategy == "drop":
        return []
    if strategy == "one_hot":
        return [ColumnEncoder(column=name, tag="one_hot", categories=categories)]
    if strategy == "ordinal":
        return [ColumnEncoder.ordinal(name, categories)]
    means = CategoryMeans.fit(
        categories.codes(rows.columns[name]),
        len(categories),
        rows.meta.deflated_log_price,
        rows.meta.inner_fold,
    )
    if strategy == "target":
        return [ColumnEncoder(column=name, tag="target", categories=categories, means=means)]
    # Codes in order of price let a tree part cheap from dear in one split. Each inner fold has
    # the order of the others, so that no row's code holds its own price.
    order = unit_free(means.means - means.means[:, -1:]).argsort(kind="stable")
    ranks = CategoryMeans(means=order.argsort().astype(float))
    return [
        ColumnEncoder(column=name, tag="auto_one_hot", categories=categories),
        ColumnEncoder(column=name, tag="auto_code", categories=categories, means=ranks),
    ]


def _find_category(name: str, rows: Rows, setting: str) -> str:
    found = find_column(name, rows.tags, setting)
    if rows.tags[found] not in CATEGORICAL:
        raise HomeworthError(
            f'{setting}: "{found}" holds numbers. List it under data.categories first.'
        )
    return found


def _in_given_order(name: str, values: pd.Categorical, order: list[Cell]) -> ColumnEncoder:
    """A value outside the order, such as the fill of missing ones, ranks below all of it."""
    categories, seen = Categories(names=list(map(cell_text, order))), Categories.seen_in(values)
    if (categories.codes(values) == UNKNOWN).all() and len(seen) > 1:
        raise HomeworthError(
            f'encode.ordered: "{name}" holds none of the values in its order, '
            f"but {listed(seen.names)}."
        )
    return ColumnEncoder.ordinal(name, categories)
