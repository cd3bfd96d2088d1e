"""Every key of params.yaml outside `models`, with its default and its comment."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from homeworth.params.expressions import columns_in, parse
from homeworth.params.section import Count, Name, Positive, Section, Whole, key, rare_key

Metric = Literal["rmse", "mae", "rmsle"]
TargetScale = Literal["auto", "none", "log", "standard"]
DecimalMark = Literal["point", "comma"]
Units = Literal["degrees", "metres", "feet"]
NumberFill = Literal[
    "median", "mean", "most_frequent", "constant", "drop_column", "drop_rows", "leave"
]
LabelFill = Literal["constant", "most_frequent", "drop_column", "drop_rows", "leave"]
Encoding = Literal["auto", "one_hot", "ordinal", "target", "drop"]
Cell = bool | int | float | str
BLEND = "blend"
# So many training sales after their date must judge the values in force, for those to be used.
MIN_PRIOR_SALES = 100
OVERRIDES = "data/overrides.csv"
DECISIONS = "data/decisions.csv"
INDEX = "data/index"
PARCELS = "data/parcels"


class Seed(Section):
    seed: Annotated[int, Field(ge=0, lt=2**31)] = key(42, "fixes every random choice")


class KeepRule(Section):
    column: Name = key(..., "the column to test")
    among: list[Cell | None] | None = key(
        None, "keep these values; null is a missing one", alias="in"
    )
    not_in: list[Cell | None] | None = key(None, "drop these values")
    min: float | str | None = key(None, "keep from this number, or date in quotes, on")
    max: float | str | None = key(None, "keep up to this number, or date in quotes")

    @model_validator(mode="after")
    def _tests_something(self) -> Self:
        if (self.among, self.not_in, self.min, self.max) == (None, None, None, None):
            raise ValueError("a rule needs one of in, not_in, min and max")
        return self


class Conversion(Section):
    before: str = key(..., 'the first day of the new currency or unit, in quotes: "2009-01-01"')
    factor: Positive = key(..., "what earlier prices are multiplied by; 1 says that a jump is real")


class Spelling(Section):
    sheet: Name | None = key(None, "a workbook's sheet; null takes the one with the columns needed")
    encoding: str | None = key(
        None, "the encoding of text that is not Unicode, such as cp1250; null guesses it"
    )
    decimal: DecimalMark | None = key(None, "the decimal mark, where a file does not show it")
    day_first: bool | None = key(
        None, "whether 03/04/2020 is 3 April, where a file does not show it"
    )
    year_first: bool | None = key(
        None, "whether 21-03-15 is in 2021, where a file does not show it"
    )

    @model_validator(mode="after")
    def _has_a_real_encoding(self) -> Self:
        try:
            b"a".decode(self.encoding or "utf-8", errors="ignore")
        except LookupError:
            raise ValueError(f'"{self.encoding}" is not a known encoding') from None
        return self

    @property
    def date_order(self) -> Literal["dmy", "mdy", "ymd"] | None:
        if self.year_first:
            return "ymd"
        return None if self.day_first is None else "dmy" if self.day_first else "mdy"


class Data(Spelling):
    path: str = key("data/raw", "a file, or a folder of files with the same columns")
    target: Name = key("price", "the column of prices")
    id: list[Name] = key([], "columns that name a home or a sale, which are copied to the output")
    date: Name | Annotated[list[Name], Field(min_length=1, max_length=3)] | None = key(
        None, "the day of sale: one column, or [year, month], or [year, month, day]"
    )
    coordinates: Annotated[list[Name], Field(max_length=2)] | None = key(
        None, "[latitude, longitude], or [x, y], or one column of points"
    )
    coordinate_units: Units = key("degrees", "the units of the coordinates")
    reference_system: str | None = rare_key(
        None, "what the shapes of GIS files are brought to, such as EPSG:4326"
    )
    areas: list[Name] = key([], "categories that are places, from the widest to the narrowest")
    address: Annotated[list[Name], Field(max_length=2)] = key(
        [], "the address, in one column or as the number and the street"
    )
    text: list[Name] = key([], "descriptions, and lists such as Pool; Garage")
    kind: list[Name] = key([], "columns that give the kind of home, which comparable sales share")
    numbers: list[Name] = key([], "columns that are numbers, even if some of their cells are words")
    categories: list[Name] = key([], "numbers that are really categories, such as postcodes")
    use: Literal["all"] | list[Name] = key("all", "the columns to learn from, or all")
    exclude: list[Name] = key([], "columns never to learn from")
    trust: list[Name] = key([], "columns that look like leaks but are known before the sale")
    keep: list[KeepRule] = key([], "row filters: {column: …, in | not_in | min | max: …}")
    conversions: list[Conversion] = rare_key([], "changes of currency: {before: …, factor: …}")
    token_price: Annotated[float, Field(ge=0, lt=1)] = key(
        0.01, "a price under this share of the median is no sale; 0 keeps every price"
    )
    one_market: bool = key(True, "leave out a second market, such as rents among sales")
    bundles: Literal["keep", "drop"] = key(
        "keep", "drop asks whether rows with one date and price were sold for that total"
    )
    decisions: str = key(
        DECISIONS, "the file in which you say to use single sales, or to leave them out"
    )
    index: str = key(INDEX, "where a published price index may be put, as dates and levels")
    parcels: list[str] = rare_key(
        [], "files to join to the sales by data.id; the first is the roll"
    )
    prior: Name | None = rare_key(None, "the value in force, which no model learns from")
    prior_land: Name | None = rare_key(None, "the part of the value in force that is the land's")
    not_homes: list[Cell] = rare_key([], "values of data.kind that get no value, such as offices")
    lot: Name | None = rare_key(None, "the size of the lot, by which land is valued")
    blank_if_zero: list[Name] = rare_key([], "columns in which 0 stands for not known")
    size: Name | None = rare_key(None, "the floor area; a parcel with none has no building")
    built: Name | None = rare_key(None, "the year built, about which a sale may be of the bare lot")


class Split(Section):
    kind: Literal["stratified", "random", "time", "group", "spatial"] = key(
        "stratified", "how sales are held out"
    )
    by: Name | None = key(
        None, "the column to stratify or to group by; null stratifies by the price"
    )
    bins: Annotated[int, Field(ge=1, le=100)] | list[float] = key(
        5, "how many strata of equal size to cut, or a list of their upper edges"
    )
    blocks: Annotated[int, Field(ge=2)] = key(
        64, "how many blocks a spatial split cuts the map into"
    )
    test_size: Annotated[float, Field(ge=0, lt=1)] = key(
        0.2, "the share held out for the test; 0 gives only cross-validated figures"
    )
    folds: Literal["auto"] | Annotated[int, Field(ge=1, le=100)] = key(
        "auto",
        "auto uses 10 folds up to 1,000 rows, 5 up to 60,000, and one validation set above",
    )


class ImputeRule(Section):
    column: Name = key(..., "the column")
    strategy: NumberFill = key("constant", "how its missing values are filled")
    value: float | str | None = key(None, "the constant; null takes the section's")


class Impute(Section):
    numbers: NumberFill = key("median", "how missing numbers are filled")
    categories: LabelFill = key("constant", "how missing categories are filled")
    number_constant: float = key(0, "what `constant` puts in a column of numbers")
    category_constant: Name = key("(missing)", "what `constant` puts in a column of categories")
    flag: bool = key(True, 'add a "was missing" column for each column of numbers that lacks some')
    columns: list[ImputeRule] = key([], "exceptions: {column: …, strategy: …, value: …}")


class Ratio(Section):
    name: Name = key(..., "the new column")
    of: Name = key(..., "the numerator")
    per: Name = key(..., "the denominator")


class Formula(Section):
    name: Name = key(..., "the new column")
    formula: str = key(..., "arithmetic over columns, with backticks around names with spaces")

    @model_validator(mode="after")
    def _can_be_read(self) -> Self:
        if not columns_in(parse(self.formula)):
            raise ValueError(f"{self.formula} names no column. Put a name in backticks, not quotes")
        return self


@dataclass(frozen=True)
class OwnColumn:
    """An entry of features.ratios or features.formulas."""

    setting: str
    name: str
    formula: str


def quotient(of: str, per: str) -> str:
    return " / ".join("`{}`".format(name.replace("`", "``")) for name in (of, per))


class Features(Section):
    screen: bool = key(True, "do not learn from sales that are far from an out-of-fold estimate")
    ratios: list[Ratio] = key([], "quotients of two columns: {name: …, of: …, per: …}")
    formulas: list[Formula] = key([], 'columns of your own: {name: …, formula: "log(a + b)"}')
    auto_ratios: Whole = key(0, "also add this many ratios of columns that grow together")
    drop: list[Name] = key([], "columns to drop once the ratios and formulas are made")
    neighbours: bool = key(True, "learn from nearby and comparable sales; needs data.coordinates")
    id_order: bool = key(False, "find neighbours in the order of the parcel numbers too")
    address_order: bool = key(False, "find neighbours along the streets too; needs data.address")
    own_sales: bool = key(False, "learn from a home's own earlier sales; needs data.date")
    descriptions: bool = key(True, "learn from the words and phrases in data.text")
    strike: list[Name] = key([], "words and phrases never to learn from")
    area_premiums: bool = key(True, "learn what each of data.areas adds")
    market_index: bool = key(True, "bring prices to one date, and estimates back; needs data.date")
    local_trends: bool = key(True, "let areas and price tiers move against the whole market")

    @property
    def own_columns(self) -> list[OwnColumn]:
        """In the order in which they are made, so that each may use the earlier ones."""
        ratios = [
            OwnColumn(f"features.ratios[{at}]", each.name, quotient(each.of, each.per))
            for at, each in enumerate(self.ratios)
        ]
        return ratios + [
            OwnColumn(f"features.formulas[{at}]", each.name, each.formula)
            for at, each in enumerate(self.formulas)
        ]


class Order(Section):
    columns: list[Name] = key(..., "the columns that share this order")
    order: list[Cell] = key(..., "their values, lowest first")


class EncodeRule(Section):
    column: Name = key(..., "the column")
    strategy: Encoding = key(..., "how it is encoded, however many values it has")


class Encode(Section):
    categories: Encoding = key(
        "auto", "how they become numbers; auto gives trees codes, and other models one-hot"
    )
    max_one_hot: Count = key(30, "the most distinct values that one_hot and auto take")
    above_max: Literal["target", "ordinal", "drop"] = key(
        "target", "how a column with more values than that is encoded"
    )
    ordered: list[Order] = key([], "ranked values: {columns: […], order: [Po, Fa, TA, Gd, Ex]}")
    columns: list[EncodeRule] = key([], "exceptions: {column: …, strategy: …}")
    scale: Literal["standard", "robust", "none"] = key(
        "standard", "how numbers are scaled; flags and one-hot columns never are"
    )


class Monotone(Section):
    up: list[Name] = key([], "columns in which more is never worth less")
    down: list[Name] = key([], "columns in which more is never worth more")


class Train(Section):
    metric: Metric = key("rmse", "the error that models are tuned, blended and ranked by")
    target: TargetScale = key(
        "auto", "how the price is scaled; auto is standard for rmse, and otherwise log"
    )
    winner: str = key("auto", "the model that ships; auto lets cross-validation choose")
    refit: bool = key(True, "the model that ships also learns from the test sales")
    monotone: Monotone = key(
        Monotone(), "columns whose rise never lowers (up) or raises (down) a value"
    )


class Ranges(Section):
    level: Annotated[float, Field(ge=0.5, le=0.99)] = key(
        0.9, "the share of prices that should fall between low and high"
    )


class Label(Section):
    column: Name = key(..., "the column")
    label: Name = key(..., "what the pages call it")


class Standard(Section):
    level: Positive = key(1.0, "the share of market value at which the law has homes assessed")
    cod: list[Annotated[float, Field(ge=0)]] = key(
        [5, 15], "the range of the COD for this kind of property"
    )

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if len(self.cod) != 2 or self.cod[0] >= self.cod[1]:
            raise ValueError(f"cod must be a low and a high end, such as [5, 15]; got {self.cod}")
        if self.level > 2:
            raise ValueError(f"level is a share, such as 0.35 for 35%; got {self.level:g}")
        return self


class Report(Section):
    by: Name | list[Name] | None = key(None, "a column, or several, to break the errors down by")
    currency: str = key("", "its sign or code, for the pages")
    labels: list[Label] = key([], "readable names for the pages: {column: …, label: …}")
    standard: Standard = rare_key(Standard(), "what a ratio study is judged by")

    def label(self, column: str) -> str:
        """The user's label; or else the name in words, if it is written as code."""
        for each in self.labels:
            if _plain(each.column) == _plain(column):
                return each.label
        if not re.fullmatch(r"[\w .]+", column):
            return column
        spaced = re.sub(
            r"(?<=[a-z]{2})(?=[A-Z]|\d\d)|(?<=[a-z])(?=[A-Z][a-z])|(?<=[A-Z])(?=[A-Z][a-z]{2})",
            " ",
            column,
        )
        # Short words in capitals are abbreviations.
        words = [
            word if word.isupper() and len(word) <= 3 else word.lower()
            for word in spaced.replace("_", " ").split()
        ]
        text = " ".join(words) or column
        return text[0].upper() + text[1:]

    @property
    def groupings(self) -> list[str]:
        return [self.by] if isinstance(self.by, str) else self.by or []


def _plain(name: str) -> str:
    return re.sub(r"[\s_.-]+", "", name.casefold())


def _check_day(name: str, day: str | None) -> None:
    try:
        date.fromisoformat(day or "2025-01-01")
    except ValueError:
        raise ValueError(f'{name} must be a date such as "2025-01-31"; got "{day}"') from None


class Roll(Section):
    as_of: str | None = key(
        None, "the day of valuation, after which no sale is used; null is the last sale's"
    )
    round: Positive = key(100, "values are multiples of this")
    keep: list[Name] = key([], "columns to copy into the roll")
    equity: bool = key(False, "correct the tilt between cheap and dear homes")
    prior_as_of: str | None = key(None, "the day on which the values in force were set, if known")
    use_prior: bool = key(False, "take the values in force as evidence too; needs prior_as_of")
    overrides: str = key(OVERRIDES, "the file in which a person sets single parcels' values")
    review_change: Positive = key(
        0.3, "a parcel that moves this much more than its area goes to review"
    )

    @model_validator(mode="after")
    def _has_real_days(self) -> Self:
        _check_day("as_of", self.as_of)
        _check_day("prior_as_of", self.prior_as_of)
        if self.use_prior and not self.prior_as_of:
            raise ValueError("use_prior needs prior_as_of, since earlier sales cannot judge them")
        if self.as_of and self.prior_as_of and self.use_prior and self.prior_as_of >= self.as_of:
            raise ValueError("use_prior needs a prior_as_of that is earlier than as_of")
        return self


class Predict(Spelling):
    path: str = key(..., "the file to price")
    as_of: str | None = key(None, 'value every row on this day, in quotes: "2025-01-01"')

    @model_validator(mode="after")
    def _has_a_real_day(self) -> Self:
        _check_day("as_of", self.as_of)
        return self


SECTIONS: dict[str, type[Section]] = {
    section.__name__.lower(): section
    for section in (Data, Split, Impute, Features, Encode, Train, Ranges, Report, Roll)
}
