"""Typing the sales by a schema that is decided on the training rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from homeworth.checks.splitting import Cut
from homeworth.errors import HomeworthError
from homeworth.params.file import Params
from homeworth.params.sections import Data, Features, Monotone, Split, Train
from homeworth.sales.folds import FoldPlan, Sales, Splits
from homeworth.sales.identity import decide_identity, fingerprints, number_homes
from homeworth.sales.inference import infer_schema
from homeworth.sales.lines import fit_lines, positions_on
from homeworth.sales.operands import formula_columns
from homeworth.sales.parcels import Joined
from homeworth.sales.prices import refuse_other_units
from homeworth.sales.roles import Roles
from homeworth.sales.schema import Schema
from homeworth.tables.table import Table
from homeworth.tables.vocabulary import PRICE, SIZE, hints_at


@dataclass(frozen=True)
class TypedSales:
    splits: Splits
    test_prices: pd.Series
    # By column: why it is not read, and the rows whose cells could not be.
    set_aside: dict[str, str]
    unreadable: dict[str, np.ndarray]


def type_sales(joined: Joined, roles: Roles, cut: Cut, params: Params) -> TypedSales:
    table, sales, is_test = joined.table, cut.sales, cut.is_test
    features = params.section(Features)
    in_formulas = formula_columns(table, roles, features)
    schema, set_aside = infer_schema(
        table, roles, params.section(Data), cut.training_rows, in_formulas
    )
    directions = _directions(params.section(Train).monotone, schema, table)
    schema = schema.model_copy(update={"monotone": directions})
    typed = schema.read(table)
    numbers = [each.name for each in schema.features if each.kind == "number"]
    for name in numbers:
        if hints_at(name, SIZE | PRICE):
            refuse_other_units(table, name, typed.homes[name].to_numpy())
    homes = typed.homes.iloc[sales.rows]
    training = homes[~is_test]
    schema = schema.model_copy(update={"identity": decide_identity(schema, training, joined.key)})
    by_id = features.id_order and not {*schema.identity.ids} & {*roles.excluded}
    lines = fit_lines(schema, training, by_id, features.address_order)
    schema = schema.model_copy(update={"lines": lines})
    meta = pd.DataFrame(
        {
            "price": sales.prices,
            "fold": cut.assignment.fold,
            "group": cut.assignment.group,
            "home": number_homes(schema, homes),
            "fingerprint": fingerprints(schema, homes),
            "line": table.sources["line"].to_numpy()[sales.rows],
            "vouched": sales.vouched,
            **positions_on(schema, homes),
        },
        index=homes.index,
    )
    train = Sales(schema, _own_categories(training), meta[~is_test])
    test = Sales(schema, _own_categories(homes[is_test]), meta[is_test].drop(columns="price"))
    _refuse_impossible_places(schema, train.homes)
    plan = FoldPlan(
        n_folds=cut.assignment.n_folds,
        by_time=params.section(Split).kind == "time",
        monotone=schema.monotone,
        date=roles.date,
        operands=schema.operands,
        built=next((name for name in roles.built if name in numbers and roles.date), None),
        bundles=bool(roles.date) and params.section(Data).bundles == "drop",
    )
    unreadable = {name: sales.rows[cells[sales.rows]] for name, cells in typed.unreadable.items()}
    unreadable = {name: rows for name, rows in unreadable.items() if len(rows)}
    return TypedSales(Splits(train, test, plan), meta["price"][is_test], set_aside, unreadable)


def _directions(monotone: Monotone, schema: Schema, table: Table) -> dict[str, int]:
    """A column that the model does not read moves no value, and so needs no direction."""
    kinds = {each.name: each.kind for each in schema.features}
    directions: dict[str, int] = {}
    for key, direction in (("up", 1), ("down", -1)):
        setting = f"train.monotone.{key}"
        for name in (table.find(each, setting) for each in getattr(monotone, key)):
            if directions.setdefault(name, direction) != direction:
                raise HomeworthError(f'train.monotone lists "{name}" under both up and down.')
            if name in schema.sources and kinds.get(name) not in ("number", "yes_no"):
                raise HomeworthError(f'{setting} lists "{name}", which is no column of amounts.')
    return {name: directions[name] for name in kinds if name in directions}


def _own_categories(homes: pd.DataFrame) -> pd.DataFrame:
    """Without the categories that only the other side of the split has."""
    for name in homes.select_dtypes("category"):
        homes[name] = homes[name].cat.remove_unused_categories()
    return homes


def _refuse_impossible_places(schema: Schema, homes: pd.DataFrame) -> None:
    if schema.coordinates and np.isnan(schema.points(homes)[:, 0]).mean() > 0.95:
        raise HomeworthError(
            f"data.coordinates holds almost no places in {schema.units}. Give the latitude first, "
            "or set data.coordinate_units to metres or feet."
        )
