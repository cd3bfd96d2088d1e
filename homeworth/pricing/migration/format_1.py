"""Opening model files of format 1: fields are renamed, and its constants are written out.

The constants here are those of format 1. They stay, whatever today's defaults become.
"""

import zipfile
from typing import Any

import numpy as np
import pandas as pd

from homeworth.frames import read_frame
from homeworth.preparation.features.pipeline import Screened
from homeworth.sales.identity import NO_HOME, hash_rows
from homeworth.tables.text import MISSING_WORDS, category_key, normalise

Json = dict[str, Any]

_WEIGHTING = {
    "rings": [3, 8, 20, 64],
    "main_ring": 8,
    "distance_softening": 0.3,
    "distance_floor": 0.05,
    "dissimilarity_softening": 0.2,
    "later_sale_weight": 0.001,
    "kriging": {"n_sales": 24, "nugget": 0.25, "similarity_share": 0.6, "time_share": 0.0},
}


def from_format_1(content: Json, archive: zipfile.ZipFile) -> Json:
    about = content["about"]
    kept = ("homeworth", "best", "metric", "cv", "includes_test_sales")
    return {
        "sales": _sales(content["sales"], archive),
        "preparation": _preparation(content["preparation"]),
        "members": [_member(member) for member in content["members"]],
        "blend": content["blend"],
        "ranges": _ranges(content["ranges"]),
        "about": {name: about[name] for name in kept} | {"params": None, "leaderboard": None},
    }


def _renamed(fields: Json, **new_names: str) -> Json:
    return {new_names.get(name, name): value for name, value in fields.items()}


def _sales(sales: Json, archive: zipfile.ZipFile) -> Json:
    old, homes = sales["columns"], read_frame(archive.read(sales["homes"]))
    # Models took the features in the order of their names.
    features = sorted(old["traits"], key=lambda column: normalise(column["name"].replace("_", " ")))
    schema = {name: old[name] for name in ("target", "ids", "units", "separator", "decimal")} | {
        "identity": {"ids": old["home_key"]},
        "date": old["date"] and _column(old["date"]),
        "coordinates": list(map(_column, old["coordinates"])),
        "features": list(map(_column, features)),
    }
    return sales | {
        "columns": schema,
        "homes": homes,
        "home_numbers": _home_numbers(homes, old["home_key"]),
        "is_market": np.ones(len(homes), dtype=bool),
    }


def _column(column: Json) -> Json:
    return {
        "name": column["name"],
        "kind": "category" if column["kind"] == "label" else column["kind"],
        "format": {"unit": column["unit"], "currency": "", "is_money": False, "has_ranges": True},
        "date_order": {True: "dmy", False: "mdy", None: None}[column["day_first"]],
    }


def _home_numbers(homes: pd.DataFrame, ids: list[str]) -> np.ndarray:
    """Format 1 knew a home by a hash of its ids, which now serves as its number."""
    if not ids:
        return np.full(len(homes), NO_HOME)
    keys = [np.array([*map(category_key, homes[name].tolist())], dtype=object) for name in ids]
    blank = np.logical_and.reduce([pd.Index(each).isin(MISSING_WORDS) for each in keys])
    return np.where(blank, NO_HOME, hash_rows(keys))


def _preparation(preparation: Json) -> Json:
    features, encoder = preparation["features"], preparation["encoder"]
    nobody = {"homes": np.empty(0, dtype=int), "parts": np.empty(0, dtype=int)}
    inner_folds = _renamed(features["sold"] or encoder["sold"] or nobody, parts="folds")
    scalers = {name: _renamed(each, spread="scale") for name, each in encoder["scales"].items()}
    return {
        "imputer": _renamed(preparation["imputer"], labels="categories"),
        "features": {
            "inner_folds": inner_folds,
            "screened": Screened.none(),
            "steps": _feature_steps(features),
        },
        "encoder": {
            "columns": [_renamed(each, levels="categories") for each in encoder["codings"]]
        },
        "scaler": {"columns": scalers},
    }


def _feature_steps(features: Json) -> Json:
    steps: Json = {"ratios": {"quotients": features["ratios"], "dropped": features["dropped"]}}
    if period := features["period"]:
        steps["sale_date"] = {"first": period[0], "last": period[1]}
    if hedonic := features["hedonic"]:
        design = _with_scaler(_renamed(hedonic["design"], bends="knots", labels="categories"))
        steps["hedonic"] = hedonic | {"design": design | {"knot_weight": 0.5}}
    if features["index"]:
        steps["market"] = features["index"]
    if premiums := features["premiums"]:
        steps["areas"] = {"premiums": [_renamed(each, levels="categories") for each in premiums]}
    if neighbours := features["neighbours"]:
        sale_map = _renamed(neighbours["map"], twin="fingerprint", turn="time") | {"n_spare": 8}
        renamed = _renamed(
            neighbours, level="log_price", traits="effects", trait_names="feature_names"
        )
        steps["neighbours"] = renamed | {
            "map": sale_map,
            "weighting": _WEIGHTING,
            "fills_unplaced": False,
            "precision": None,
        }
    return steps


def _with_scaler(fields: Json) -> Json:
    fields = _renamed(fields, smoother="scaler")
    if fields.get("scaler"):
        fields["scaler"] = _renamed(fields["scaler"], spread="scale") | {"limit": 4.0}
    return fields


def _member(member: Json) -> Json:
    predictor = _renamed(
        _with_scaler(member["predictor"]), gaps_go_left="missing_go_left", spread="scale"
    )
    if member["kind"] == "kernel":
        predictor = _renamed(predictor, stretch="feature_weights", weights="dual_coefficients")
    if predictor.get("baseline"):
        predictor["baseline"] = _with_scaler(predictor["baseline"])
    target = _renamed(member["target"], scale="kind", spread="scale")
    return member | {"predictor": predictor, "target": target}


def _ranges(ranges: Json) -> Json:
    ranges = _renamed(ranges, signs="features", farthest_km="max_distance", oddest="max_novelty")
    features = _renamed(ranges["features"], labels="categories")
    return ranges | {"features": features, "stretch_rate": 0.5}
