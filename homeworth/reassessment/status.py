"""Which parcels the model cannot value, and which a person should look at."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from homeworth.checks.account import Account
from homeworth.params.sections import Data
from homeworth.pricing.model import Model
from homeworth.sales.categories import UNKNOWN, Categories
from homeworth.sales.parcels import Parcels, built_after, lack_a_building
from homeworth.sales.rows import Rows
from homeworth.tables.text import match_name, read_categories

OK, REVIEW, NOT_VALUED = "ok", "review", "not_valued"
# With fewer sales of a kind, the model has mostly guessed at it.
MIN_KIND_SALES = 5
# In a column with more values than this, a new one is nothing unusual.
MAX_STYLES = 100
# A column matters if swapping it moves an estimate by this share, on average.
MIN_IMPORTANCE = 0.03
# A range is unusually wide at this many times the median width, in logs; or where its high
# end is this many times its low one.
WIDE, WIDEST = 2.0, 10.0
# Numbers with no more values than this may be codes.
MAX_CODES = 12
# The status that an objection gives, its words, and the parcels that it applies to.
Objection = tuple[str, str, np.ndarray]


@dataclass(frozen=True)
class Objections:
    found: list[Objection]
    n_parcels: int

    @classmethod
    def of(
        cls,
        model: Model,
        parcels: Parcels,
        account: Account,
        data: Data,
        rows: Rows,
        priced: pd.DataFrame,
    ) -> Self:
        found = [
            *_on_the_building(parcels, data, rows),
            *_on_the_kind(model, parcels, account, data),
            *_on_the_columns(model, rows),
            (REVIEW, "it has no known place near a sale", _lack_a_place(model, rows)),
            *_on_the_figures(model, rows, priced),
        ]
        # Of a parcel that is not valued, nothing more need be said.
        is_valued = ~np.logical_or.reduce([each[2] for each in found if each[0] == NOT_VALUED])
        found = [
            (status, words, applies & is_valued if status == REVIEW else applies)
            for status, words, applies in found
        ]
        return cls([each for each in found if each[2].any()], len(rows))

    @property
    def status(self) -> np.ndarray:
        status = np.full(self.n_parcels, OK, dtype=object)
        for given, _, applies in self.found:
            status[applies] = given
        return status

    @property
    def counts(self) -> dict[str, int]:
        return {words: int(applies.sum()) for _, words, applies in self.found}

    def before(self, notes: pd.Series) -> pd.Series:
        """Each parcel's objections, and then the model's own notes if it is valued."""
        notes = notes.mask(self.status == NOT_VALUED, "")
        for _, words, applies in reversed(self.found):
            notes[applies] = (f"{words}; " + notes[applies]).str.removesuffix("; ")
        return notes


def _on_the_building(parcels: Parcels, data: Data, rows: Rows) -> Iterator[Objection]:
    table = parcels.table
    size, built = (
        [own] if name and (own := match_name(name, table.names)) else []
        for name in (data.size, data.built)
    )
    yield NOT_VALUED, "it has no building, or no floor area on record", lack_a_building(table, size)
    yield REVIEW, "it was built after the valuation date", built_after(table, built, rows.meta.day)
    yield REVIEW, "it has no id", parcels.ids.joined.isna().to_numpy()
    for file, n_rows in parcels.n_rows.items():
        yield REVIEW, f"it has several rows in {file}", n_rows > 1


def _on_the_kind(
    model: Model, parcels: Parcels, account: Account, data: Data
) -> Iterator[Objection]:
    """The model does not read a column in which all sales agree, but a parcel may differ there."""
    table, set_aside = parcels.table, account.counts.columns.set_aside
    kinds = [own for name in data.kind if (own := match_name(name, table.names))]
    constant = [name for name, why in set_aside.items() if why in ("constant", "empty")]
    for name in dict.fromkeys([*kinds, *(name for name in constant if name in table.names)]):
        homes = model.sales.homes if name in model.sales.homes else account.unused_columns
        sold, own = read_categories(homes[name]), read_categories(table.cells(name))
        counts = np.append(sold.value_counts().to_numpy(), 0)
        n_sold = counts[Categories(names=sold.categories.tolist()).codes(own)]
        if name in kinds:
            n_sold = np.where(pd.isna(own), pd.isna(sold).sum(), n_sold)
            yield NOT_VALUED, f"no home with its {name} has sold", n_sold == 0
            yield (
                REVIEW,
                f"few homes with its {name} have sold",
                (n_sold > 0) & (n_sold < MIN_KIND_SALES),
            )
        else:
            yield REVIEW, f"no home with its {name} has sold", (n_sold == 0) & pd.notna(own)


def _on_the_columns(model: Model, rows: Rows) -> Iterator[Objection]:
    sales = model.sales
    for name, categories in sales.categories.items():
        if (
            name not in (*sales.columns.areas, *sales.columns.kinds)
            and len(categories) <= MAX_STYLES
        ):
            cells = rows.columns[name]
            is_new = (categories.codes(cells) == UNKNOWN) & pd.notna(cells)
            yield REVIEW, f"no home with its {name} has sold", is_new
    for name, importance in model.importance().itertuples(index=False):
        if name in sales.extremes and len(codes := sales.homes[name].unique()) <= MAX_CODES:
            is_new = ~np.isin(values := rows.columns[name], codes) & np.isfinite(values)
            yield REVIEW, f"no home with its {name} has sold", is_new
        elif importance >= MIN_IMPORTANCE and name in sales.extremes:
            (least, most), values = sales.extremes[name], rows.columns[name]
            yield (
                REVIEW,
                f"its {name} is beyond that of any sale",
                (values < least) | (values > most),
            )
        is_usually_known = name in rows.columns and sales.missing_shares[name] < 0.05
        if importance >= MIN_IMPORTANCE and is_usually_known and name not in sales.columns.text:
            yield REVIEW, f"its {name} is not known", np.asarray(pd.isna(rows.columns[name]))


def _lack_a_place(model: Model, rows: Rows) -> np.ndarray:
    if model.vicinity.exists:
        return model.vicinity.remoteness(rows.meta) > model.vicinity.far
    lacking = [
        model.sales.categories[name].codes(rows.columns[name]) == UNKNOWN
        for name in model.sales.columns.areas
    ]
    return np.logical_and.reduce(lacking) if lacking else np.zeros(len(rows), dtype=bool)


def _on_the_figures(model: Model, rows: Rows, priced: pd.DataFrame) -> Iterator[Objection]:
    yield NOT_VALUED, "the model does not suit it", (priced["estimate"] <= 0).to_numpy()
    widths = np.log(priced["high"] / priced["low"].clip(lower=1e-9)).to_numpy()
    yield (
        REVIEW,
        "its range is unusually wide",
        widths > min(WIDE * np.median(widths), np.log(WIDEST)),
    )
    sales, level = model.sales, model.preparation.features.market_level
    prices = (sales.prices / np.exp(level(sales.days)))[sales.is_market]
    values = priced["estimate"].to_numpy() / np.exp(level(rows.meta.day))
    is_beyond = (values < prices.min()) | (values > prices.max())
    yield REVIEW, "its value is beyond the price of any sale", is_beyond
