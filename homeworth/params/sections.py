"""Every key of params.yaml outside `models`, with its default and its comment."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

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


class Spelling(Section):
    sheet: Name | None = key(None, "a workbook's sheet; null: the one with the columns needed")
    encoding: str | None = key(
        None, "of text files that are not Unicode, such as cp1250; null: detect it"
    )
    decimal: DecimalMark | None = key(
        None, "point | comma: the decimal mark, where a file does not show it"
    )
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
    target: Name = key("price", "the price")
    id: list[Name] = key([], "copied to the output, never learned from")
    date: Name | Annotated[list[Name], Field(min_length=1, max_length=3)] | None = key(
        None, "the day of sale: one column, or [year, month], or [year, month, day]"
    )
    coordinates: Annotated[list[Name], Field(max_length=2)] | None = key(
        None, "[latitude, longitude], or [x, y], or one column of points"
    )
    coordinate_units: Units = key("degrees", "degrees | metres | feet")
    areas: list[Name] = key([], "categories that are places, from the widest to the narrowest")
    address: Annotated[list[Name], Field(max_length=2)] = key(
        [], "one column, or the number and the street"
    )
    text: list[Name] = key([], "descriptions, and lists such as Pool; Garage")
    kind: list[Name] = key([], "what kind of home it is; comparable sales are of the same")
    categories: list[Name] = key([], "numbers that are really categories, such as postcodes")
    use: Literal["all"] | list[Name] = key("all", "all, or a list of the columns to learn from")
    exclude: list[Name] = key([], "columns never to learn from")
    trust: list[Name] = key([], "columns that look like leaks but are known before the sale")
    keep: list[KeepRule] = key([], "row filters: {column: …, in | not_in | min | max: …}")
    token_price: Annotated[float, Field(ge=0, lt=1)] = key(
        0.01, "a price under this share of the median is not a sale; 0: no price is nominal"
    )
    one_market: bool = key(True, "leave out a second market, such as rents among sales")
    bundles: Literal["keep", "drop"] = key(
        "keep", "keep | drop: rows with one date and one rare price, but no id in common"
    )
    decisions: str = key(DECISIONS, "your own word on single sales: use, or leave out")
    index: str = key(INDEX, "a published price index, if one is there: dates, and their levels")
    parcels: list[str] = rare_key(
        [], "files to join to the sales by data.id; the first is the roll"
    )
    prior: Name | None = rare_key(None, "the value in force: compared with, never learned from")
    size: Name | None = rare_key(None, "the floor area; a parcel with none has no building")
    built: Name | None = rare_key(None, "the year built; an earlier sale is left out")


class Split(Section):
    kind: Literal["stratified", "random", "time", "group", "spatial"] = key(
        "stratified", "stratified | random | time | group | spatial"
    )
    by: Name | None = key(None, "the column to stratify (null: the target) or to group by")
    bins: Annotated[int, Field(ge=1, le=100)] | list[float] = key(
        5, "inner edges of the strata, right-closed; or a number of quantile bins"
    )
    blocks: Annotated[int, Field(ge=2)] = key(
        64, "how many blocks a spatial split cuts the map into"
    )
    test_size: Annotated[float, Field(ge=0, lt=1)] = key(
        0.2, "the share held out for the test; 0: cross-validated figures only"
    )
    folds: Literal["auto"] | Annotated[int, Field(ge=1, le=100)] = key(
        "auto",
        "auto uses 10 folds up to 1,000 rows, 5 up to 60,000, and 1 (a validation set) above",
    )


class ImputeRule(Section):
    column: Name = key(..., "the column")
    strategy: NumberFill = key("constant", "as under numbers or categories")
    value: float | str | None = key(None, "the constant; null: the section's")


class Impute(Section):
    numbers: NumberFill = key(
        "median", "median | mean | most_frequent | constant | drop_column | drop_rows | leave"
    )
    categories: LabelFill = key(
        "constant", "constant | most_frequent | drop_column | drop_rows | leave"
    )
    number_constant: float = key(0, "what `constant` puts in a column of numbers")
    category_constant: Name = key("(missing)", "what `constant` puts in a column of categories")
    flag: bool = key(True, 'add a "was missing" column for each column of numbers that lacks some')
    columns: list[ImputeRule] = key([], "exceptions: {column: …, strategy: …, value: …}")


class Ratio(Section):
    name: Name = key(..., "the new column")
    of: Name = key(..., "the numerator")
    per: Name = key(..., "the denominator")


class Features(Section):
    screen: bool = key(True, "do not learn from sales that are far from an out-of-fold estimate")
    ratios: list[Ratio] = key([], "new columns: {name: …, of: …, per: …}")
    auto_ratios: Whole = key(0, "also add this many ratios of columns that grow together")
    drop: list[Name] = key([], "columns to drop once the ratios are made")
    neighbours: bool = key(True, "learn from nearby and comparable sales; needs data.coordinates")
    id_order: bool = key(False, "find neighbours in the order of the parcel numbers too")
    address_order: bool = key(False, "find neighbours along the streets too; needs data.address")
    own_sales: bool = key(False, "learn from a home's own earlier sales; needs data.date")
    descriptions: bool = key(True, "learn from the words and phrases in data.text")
    strike: list[Name] = key([], "words and phrases never to learn from")
    area_premiums: bool = key(True, "learn what each of data.areas adds")
    market_index: bool = key(True, "bring prices to one date, and estimates back; needs data.date")
    local_trends: bool = key(True, "let areas and price tiers move against the whole market")


class Order(Section):
    columns: list[Name] = key(..., "the columns that share this order")
    order: list[Cell] = key(..., "their values, lowest first")


class EncodeRule(Section):
    column: Name = key(..., "the column")
    strategy: Encoding = key(..., "as under categories; the limit on one-hot does not apply")


class Encode(Section):
    categories: Encoding = key(
        "auto", "one_hot | ordinal | target | drop; auto: codes for trees, one-hot for the rest"
    )
    max_one_hot: Count = key(30, "the most distinct values that one_hot and auto take")
    above_max: Literal["target", "ordinal", "drop"] = key(
        "target", "target | ordinal | drop: for columns with more"
    )
    ordered: list[Order] = key([], "ranked values: {columns: […], order: [Po, Fa, TA, Gd, Ex]}")
    columns: list[EncodeRule] = key([], "exceptions: {column: …, strategy: …}")
    scale: Literal["standard", "robust", "none"] = key(
        "standard", "standard | robust | none; columns of 0 and 1 made here stay as they are"
    )


class Monotone(Section):
    up: list[Name] = key([], "columns in which more is never worth less")
    down: list[Name] = key([], "columns in which more is never worth more")


class Train(Section):
    metric: Metric = key("rmse", "rmse | mae | rmsle: what is tuned, blended and ranked by")
    target: TargetScale = key("auto", "none | log | standard; auto: standard for rmse, else log")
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


class Report(Section):
    by: Name | list[Name] | None = key(
        None, "a column, or several, to break the ratio study down by"
    )
    currency: str = key("", "its sign or code, for the pages")
    labels: list[Label] = key([], "readable names for the pages: {column: …, label: …}")

    @property
    def groupings(self) -> list[str]:
        return [self.by] if isinstance(self.by, str) else self.by or []


def _check_day(name: str, day: str | None) -> None:
    try:
        date.fromisoformat(day or "2025-01-01")
    except ValueError:
        raise ValueError(f'{name} must be a date such as "2025-01-31"; got "{day}"') from None


class Roll(Section):
    as_of: str | None = key(
        None, "the day of valuation; no later sale is used. null: the last sale"
    )
    round: Positive = key(100, "values are multiples of this")
    keep: list[Name] = key([], "columns to copy into the roll")
    equity: bool = key(False, "correct the tilt between cheap and dear homes")
    prior_as_of: str | None = key(None, "the day on which the values in force were set, if known")

    @model_validator(mode="after")
    def _has_real_days(self) -> Self:
        _check_day("as_of", self.as_of)
        _check_day("prior_as_of", self.prior_as_of)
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
