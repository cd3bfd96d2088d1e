"""The model kinds, and the entries under `models`. A new kind takes a module and a line here."""

from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any, Self

from homeworth.errors import HomeworthError, did_you_mean
from homeworth.models.estimator import Estimator
from homeworth.models.search import search_points
from homeworth.params.file import Params
from homeworth.params.sections import BLEND, Train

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
    def parse(cls, name: str, values: object, seed: int) -> Self:
        path = f"models.{name}"
        if not isinstance(values, dict) or "kind" not in values:
            raise HomeworthError(f"{path} needs a kind: {' | '.join(KINDS)}.")
        settings = dict(values)
        kind, search = settings.pop("kind"), settings.pop("search", None) or {}
        if not isinstance(kind, str) or kind not in KINDS:
            raise HomeworthError(
                f'{path}.kind is "{kind}", which is not known. {did_you_mean(kind, KINDS)}'
            )
        trials = settings.pop("trials", None)
        estimator_at = partial(estimator_type(kind).at_point, settings, path=path)
        points = search_points(search, trials, path, seed, estimator_at)
        if both := [setting for setting in search if setting in settings]:
            raise HomeworthError(f"{path}.{both[0]} is both set and searched. Keep one of the two.")
        return cls(name, kind, points, list(map(estimator_at, points)))


def model_entries(params: Params) -> list[ModelEntry]:
    entries = [
        ModelEntry.parse(name, params.model(name), params.seed) for name in params.model_names()
    ]
    if not any(entry.estimators[0].is_storable for entry in entries):
        raise HomeworthError(
            "models has only custom entries, which a model file cannot hold. Add another, such "
            "as `ridge: {kind: ridge}`."
        )
    _check_winner(params.section(Train).winner, entries)
    return entries


def _check_winner(winner: str, entries: list[ModelEntry]) -> None:
    storable = [entry.name for entry in entries if entry.estimators[0].is_storable]
    choices = ["auto", *storable, *([BLEND] if storable[1:] else [])]
    if winner not in choices:
        causes = {entry.name: "a model file cannot hold a custom model" for entry in entries}
        cause = (causes | {BLEND: "a blend needs two models"}).get(winner, "no model has that name")
        raise HomeworthError(
            f'train.winner is "{winner}", but {cause}. {did_you_mean(winner, choices)}'
        )
