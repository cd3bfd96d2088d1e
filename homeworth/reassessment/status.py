"""Which parcels the model cannot value, and which a person should look at."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from homeworth.checks.account import Account
from homeworth.params.sections import Data
from homeworth.pricing.model import Model
from homeworth.reassessment.county import County, median_nearby
from homeworth.sales.categories import UNKNOWN, Categories
from homeworth.sales.parcels import LAST_YEAR, Parcels, are_no_homes
from homeworth.sales.rows import Rows
from homeworth.tables.text import match_name, read_categories
from homeworth.tables.vocabulary import BARE_LAND, hints_at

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
# A cell is a slip at so many times the largest among the sales, or as a year before this.
WILD, FIRST_YEAR = 5, 1_000
# The status that an objection gives, its words, and the parcels that it applies to.
Objection = tuple[str, str, np.ndarray]


@dataclass(frozen=True)
class Objections:
    found: list[Objection]
    is_overridden: np.ndarray

    @classmethod
    def of(cls, county: County, priced: pd.DataFrame, is_vacant: np.ndarray) -> Self:
        """Those that are known before the values are."""
        model, parcels, rows = county.model, county.parcels, county.rows
        of_homes = [
            *_on_the_building(county),
            *_on_the_kind(model, parcels, county.account, county.data),
            *_on_the_columns(model, rows),
            *_on_the_figures(model, rows, priced),
        ]
        is_no_home = are_no_homes(parcels.table, county.data)
        found = [
            (NOT_VALUED, "it is no home", is_no_home),
            *((given, words, own & ~is_vacant & ~is_no_home) for given, words, own in of_homes),
            (REVIEW, "it has no known place near a sale", _lack_a_place(model, rows)),
            (REVIEW, "it has no id", parcels.ids.joined.isna().to_numpy()),
        ]
        return cls(found, np.zeros(len(rows), dtype=bool))

    @property
    def is_refused(self) -> np.ndarray:
        return np.logical_or.reduce([each[2] for each in self.found if each[0] == NOT_VALUED])

    def with_values(
        self, county: County, values: np.ndarray, is_vacant: np.ndarray, is_overridden: np.ndarray
    ) -> "Objections":
        prior, limit = county.numbers("prior"), county.settings.review_change
        change = values / np.where(prior > 0, prior, np.nan)
        # Land and homes may have moved quite differently.
        usual = np.where(
            is_vacant,
            *(
                median_nearby(np.where(own, change, np.nan), county.areas)
                for own in (is_vacant, ~is_vacant)
            ),
        )
        is_far = np.abs(change / usual - 1) > limit
        is_unvalued = np.isnan(values)
        found = [
            *self.found,
            (
                NOT_VALUED,
                "it is vacant, and its land cannot be valued",
                is_unvalued & ~self.is_refused & ~is_overridden,
            ),
            (
                REVIEW,
                f"it moves over {limit:.0%} more than like parcels in its area",
                is_far & ~is_overridden,
            ),
        ]
        # Of a parcel that is not valued, nothing more need be said.
        found = [
            (status, words, applies & ~is_unvalued if status == REVIEW else applies)
            for status, words, applies in found
        ]
        return Objections([each for each in found if each[2].any()], is_overridden)

    @property
    def status(self) -> np.ndarray:
        """A person has looked at a parcel that is overridden."""
        status = np.full(len(self.is_overridden), OK, dtype=object)
        for given, _, applies in self.found:
            status[applies & ~self.is_overridden] = given
        return status

    @property
    def counts(self) -> dict[str, int]:
        counts: Counter[str] = Counter()
        for _, words, applies in self.found:
            counts[words] += int((applies & ~self.is_overridden).sum())
        return dict(+counts)

    def notes(self, of_the_model: pd.Series) -> pd.Series:
        """Each parcel's objections, and then the model's own notes."""
        notes = of_the_model.copy()
        for _, words, applies in reversed(self.found):
            notes[applies] = (f"{words}; " + notes[applies]).str.removesuffix("; ")
        return notes


def are_vacant(county: County) -> np.ndarray:
    """With no floor area, and said to be land; or with no kind and no year built either."""
    table = county.parcels.table
    is_land, is_blank = np.zeros(len(table), dtype=bool), ~(county.numbers("built") > 0)
    for name in filter(None, (match_name(each, table.names) for each in county.data.kind)):
        kinds = read_categories(table.cells(name))
        is_land |= kinds.isin([each for each in kinds.categories if hints_at(each, BARE_LAND)])
        is_blank &= np.asarray(pd.isna(kinds))
    return (is_land | is_blank) & ~(county.numbers("size") > 0) & bool(county.data.size)


def _on_the_building(county: County) -> Iterator[Objection]:
    built, has_size = county.numbers("built"), county.numbers("size") > 0
    yield NOT_VALUED, "it has no floor area on record", ~has_size & bool(county.data.size)
    is_impossible = (built > LAST_YEAR) | ((built != 0) & (built < FIRST_YEAR))
    yield REVIEW, "its year built is impossible", is_impossible
    yield REVIEW, "it was built after the valuation date", (built > county.year) & ~is_impossible
    yield REVIEW, "it is a new building", (built >= county.year - 1) & (built <= county.year)
    for file, n_rows in county.parcels.n_rows.items():
        yield REVIEW, f"it has several rows in {file}", n_rows > 1
    for name, (least, most) in county.model.sales.extremes.items():
        values = county.rows.columns[name]
        is_wild = ((values < 0) & (least >= 0)) | ((values > WILD * most) & (most > 0))
        yield (
            REVIEW,
            f"its {name} looks impossible",
            is_wild & (name != county.data.lot or values < 0),
        )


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
