"""The model kinds. Adding one takes a module and a line here."""

from importlib import import_module
from itertools import product
from typing import Any

from homeworth import limits
from homeworth.errors import HomeworthError, did_you_mean
from homeworth.models.estimator import Estimator

KINDS = {
    "linear": "linear.Linear",
    "ridge": "linear.Ridge",
    "lasso": "linear.Lasso",
    "decision_tree": "trees.DecisionTree",
    "random_forest": "trees.RandomForest",
    "xgboost": "boosting.XGBoost",
    "kernel": "kernel.Kernel",
    "network": "network.Network",
}


def estimator_type(kind: str) -> type[Estimator]:
    module, name = KINDS[kind].split(".")
    return getattr(import_module(f"homeworth.models.{module}"), name)


def grid_of(name: str, entry: Any) -> list[tuple[dict[str, Any], Estimator]]:
    """Each point of an entry under `models`, with its estimator; one without `search`."""
    path = f"models.{name}"
    if not isinstance(entry, dict) or "kind" not in entry:
        raise HomeworthError(f"{path} needs a kind: {' | '.join(KINDS)}.")
    settings = dict(entry)
    kind, search = settings.pop("kind"), settings.pop("search", None) or {}
    if not isinstance(kind, str) or kind not in KINDS:
        raise HomeworthError(
            f'{path}.kind is "{kind}", which is not known. {did_you_mean(kind, KINDS)}'
        )
    if not isinstance(search, dict) or not all(
        isinstance(each, list) and each for each in search.values()
    ):
        raise HomeworthError(
            f"{path}.search must give a list of values for each setting, such as max_depth: [4, 8]."
        )
    size, estimator = 1, estimator_type(kind)
    for setting, values in search.items():
        if setting in settings:
            raise HomeworthError(f"{path}.{setting} is both set and searched. Keep one of the two.")
        size *= len(values)
        limits.enforce(size, limits.GRID_POINTS, f"{path}.search", "points")
    points = [dict(zip(search, values, strict=True)) for values in product(*search.values())]
    return [(point, estimator.parse({**settings, **point}, path)) for point in points]
