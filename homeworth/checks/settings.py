"""The settings that have nothing to act on in this table, so that none is ignored in silence."""

from collections.abc import Iterator

import numpy as np
from pydantic import BaseModel

from homeworth.checks.screen import MIN_SALES as MIN_SCREENED
from homeworth.checks.typed_sales import TypedSales
from homeworth.params.file import Params
from homeworth.params.sections import SECTIONS, Data, Features, Split, Train
from homeworth.preparation.features.formulas import correlated_sizes
from homeworth.preparation.features.phrases import has_any
from homeworth.preparation.features.step import MIN_SALES
from homeworth.preparation.features.trends import MIN_PERIOD_YEARS
from homeworth.sales.folds import Sales
from homeworth.sales.roles import Roles
from homeworth.tables.dates import DAYS_PER_YEAR, as_days
from homeworth.tables.text import match_name


def idle_settings(params: Params, roles: Roles, typed: TypedSales, has_index: bool) -> list[str]:
    """A sentence for each. A key at its default was not set by anyone, and needs none."""

    def is_set(key: str) -> bool:
        section, name = key.split(".")
        settings: BaseModel = params.section(SECTIONS[section])
        return getattr(settings, name) != type(settings).model_fields[name].default

    train = typed.splits.train
    keys: dict[str, str] = {}
    for key, is_idle, why in (*_switches(params, train), *_of_the_split(params, typed)):
        if is_idle and is_set(key):
            keys.setdefault(key, why)
    if has_index and not params.section(Features).market_index:
        keys["data.index"] = "features.market_index is off"
    return [f"{key} changes nothing, because {why}." for key, why in keys.items()] + [
        f'{key} lists "{name}" in vain, because {why}.'
        for key, name, why in _columns(params, roles, typed)
    ]


def _switches(params: Params, train: Sales) -> Iterator[tuple[str, bool, str]]:
    schema, data, features = train.schema, params.section(Data), params.section(Features)
    days = as_days(train.homes[schema.date.name]) if schema.date else np.zeros(0)
    days = days[np.isfinite(days)]
    for name in ("own_sales", "market_index", "local_trends"):
        yield f"features.{name}", not schema.date, "data.date is not set"
        yield f"features.{name}", len(days) < MIN_SALES, "too few sales have a date"
    yield "features.local_trends", not features.market_index, "features.market_index is off"
    is_short = not len(days) or float(np.ptp(days)) < 2 * MIN_PERIOD_YEARS * DAYS_PER_YEAR
    yield "features.local_trends", is_short, "the training sales span under a year"
    has_neighbours = schema.lines or (schema.coordinates and features.neighbours)
    is_alone = not has_neighbours and train.meta["home"].is_unique
    yield "features.own_sales", is_alone, "no home is sold twice"
    has_places = schema.coordinates or (schema.areas and not schema.lines)
    yield "features.neighbours", not has_places, "data.coordinates is not set"
    yield "data.coordinate_units", not schema.coordinates, "data.coordinates is not set"
    yield "data.reference_system", not schema.reference_system, "no file has shapes with one"
    yield "features.id_order", not schema.ids, "data.id is not set"
    yield "features.id_order", not schema.identity.ids, "the ids only number the rows"
    yield "features.id_order", "id" not in schema.lines, "the ids are excluded, or too few"
    yield "features.address_order", "address" not in schema.lines, "data.address gives no order"
    for key in ("features.descriptions", "features.strike"):
        yield key, not schema.text, "no column under data.text is used"
    yield "features.strike", not features.descriptions, "features.descriptions is off"
    texts = (train.homes[name] for name in schema.text if features.strike)
    is_absent = not any(has_any(each, features.strike) for each in texts)
    yield "features.strike", is_absent, "no description has any of its words"
    yield "features.area_premiums", not schema.areas, "no column under data.areas is used"
    yield "features.screen", len(train) < MIN_SCREENED, f"it needs {MIN_SCREENED} sales"
    sizes = correlated_sizes(train.sample(5_000).rows()) if features.auto_ratios else []
    yield "features.auto_ratios", not sizes, "no two columns are sizes that grow together"
    numbers = [each.name for each in schema.features if each.kind == "number"]
    is_read = data.parcels or (schema.date and match_name(data.built or "", numbers))
    yield "data.built", not is_read, "it needs data.date, and to be a number that is learned from"
    yield "data.bundles", not data.date, "data.date is not set"


def _of_the_split(params: Params, typed: TypedSales) -> Iterator[tuple[str, bool, str]]:
    kind = params.section(Split).kind
    yield "split.by", kind not in ("stratified", "group"), f"split.kind is {kind}"
    yield "split.bins", kind != "stratified", f"split.kind is {kind}"
    yield "split.blocks", kind != "spatial", f"split.kind is {kind}"
    yield "train.refit", not len(typed.splits.test), "split.test_size is 0"


def _columns(params: Params, roles: Roles, typed: TypedSales) -> Iterator[tuple[str, str, str]]:
    """Each name in a list of columns that the model does not read as that list says."""
    schema, data = typed.splits.train.schema, params.section(Data)
    monotone, names = params.section(Train).monotone, [*schema.sources, *schema.ignored]
    read = {each.name: each.kind for each in schema.features}
    lists = {
        "data.use": ([] if data.use == "all" else data.use, [*schema.sources, roles.target]),
        "data.text": (data.text, schema.text),
        "data.address": (data.address, schema.address),
        "data.areas": (data.areas, schema.areas),
        "data.kind": (data.kind, schema.kinds),
        "data.categories": (data.categories, read),
        "train.monotone": (monotone.up + monotone.down, schema.monotone),
    }
    causes = {
        "it is under data.exclude": roles.excluded,
        "it is the price, or the value in force": [roles.target, *roles.prior],
        "it has another role": [name for name in schema.sources if name not in read] + roles.text,
    }
    causes |= {
        f"it is {why}": [name for name, own in typed.set_aside.items() if own == why]
        for why in typed.set_aside.values()
    }
    for key, (listed, obeyed) in lists.items():
        for name in (match_name(each, [*names, roles.target]) or each for each in listed):
            if name not in obeyed:
                found = (why for why, columns in causes.items() if name in columns)
                yield key, name, next(found, "it is not under data.use")
    # A type may stand for a column that is not used: it holds when the column is used again.
    for name in (name for name in roles.numbers if name in roles.categories):
        yield "data.numbers", name, "it is under data.categories too"
    for name in (name for name in roles.trusted if name in roles.excluded):
        yield "data.trust", name, "it is under data.exclude"
