"""The model kinds, and the entries under `models`. A new kind takes a module and a line here."""

from dataclasses import dataclass
from importlib import import_module
from itertools import product
from math import prod
from typing import Any, Self

from homeworth import limits
from homeworth.errors import HomeworthError, did_you_mean
from homeworth.models.estimator import Estimator
from homeworth.params.file import Params

KINDS = {
    "linear": "linear.Linear",
    "ridge": "linear.Ridge",
    "lasso": "linear.Lasso",
    "decision_tree": "trees.DecisionTree",
    "random_forest": "trees.RandomForest",
    "xgboost": "boosting.XGBoost",
    "kernel": "kernel.Kernel",
    "network": "network.Network",
    "custom": "custom.Custom",
}


def estimator_type(kind: str) -> type[Estimator]:
    module, name = KINDS[kind].split(".")
    return getattr(import_module(f"homeworth.models.{module}"), name)


@dataclass(frozen=True)
class ModelEntry:
    """One entry under `models`: an estimator for each point of its search, or just one."""

    name: str
    kind: str
    points: list[dict[str, Any]]
    estimators: list[Estimator]

    @classmethod
    def parse(cls, name: str, values: object) -> Self:
        path = f"models.{name}"
        if not isinstance(values, dict) or "kind" not in values:
            raise HomeworthError(f"{path} needs a kind: {' | '.join(KINDS)}.")
        settings = dict(values)
        kind, search = settings.pop("kind"), settings.pop("search", None) or {}
        if not isinstance(kind, str) or kind not in KINDS:
            raise HomeworthError(
                f'{path}.kind is "{kind}", which is not known. {did_you_mean(kind, KINDS)}'
            )
        points = _grid(search, f"{path}.search")
        if both := [setting for setting in search if setting in settings]:
            raise HomeworthError(f"{path}.{both[0]} is both set and searched. Keep one of the two.")
        estimators = [estimator_type(kind).at_point(settings, point, path) for point in points]
        return cls(name, kind, points, estimators)


def model_entries(params: Params) -> list[ModelEntry]:
    entries = [ModelEntry.parse(name, params.model(name)) for name in params.model_names()]
    if not any(entry.estimators[0].is_storable for entry in entries):
        raise HomeworthError(
            "models has only custom entries, which a model file cannot hold. Add another, such "
            "as `ridge: {kind: ridge}`."
        )
    return entries


def _grid(search: object, path: str) -> list[dict[str, Any]]:
    if not isinstance(search, dict) or not all(
        isinstance(values, list) and values for values in search.values()
    ):
        raise HomeworthError(
            f"{path} must give a list of values for each setting, such as max_depth: [4, 8]."
        )
    limits.enforce(prod(map(len, search.values())), limits.GRID_POINTS, path, "points")
    return [dict(zip(search, values, strict=True)) for values in product(*search.values())]
