"""A user's own scikit-learn estimator, which competes but is never stored."""

from collections.abc import Iterator
from contextlib import contextmanager
from inspect import signature
from pkgutil import resolve_name
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import model_validator

from homeworth.errors import HomeworthError
from homeworth.models.estimator import Estimator, Fit, Task
from homeworth.models.predictor import Predictor
from homeworth.params.section import key


class Fitted(Predictor):
    estimator: Any

    def predict(self, x: np.ndarray) -> np.ndarray:
        if not len(x):
            return np.empty(0)
        name = type(self.estimator).__name__
        with _failure_named(f"{name}.predict"):
            predictions = np.asarray(self.estimator.predict(x), dtype=float).reshape(len(x))
        if not np.isfinite(predictions).all():
            raise HomeworthError(f"{name}.predict returned values that are not finite.")
        return predictions


class Custom(Estimator):
    """Any class with scikit-learn's `fit` and `predict`. **Such an entry imports and runs it.**"""

    is_storable: ClassVar[bool] = False

    name: str = key(..., "its module and name, such as lightgbm.LGBMRegressor", alias="class")
    settings: dict[str, Any] = key({}, "its arguments; the keys of `search` are more of them")

    @model_validator(mode="after")
    def _can_be_made(self) -> Self:
        estimator = self._made()
        if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
            raise ValueError(f"{self.name} is not an estimator: it needs fit and predict")
        return self

    @classmethod
    def at_point(cls, values: dict[str, Any], point: dict[str, Any], path: str) -> Self:
        settings = values.get("settings", {})
        merged = settings | point if isinstance(settings, dict) else settings
        return cls.parse(values | {"settings": merged}, path)

    def takes(self, setting: str, value: float) -> bool:
        """A class shows that a setting takes fractions only by its default."""
        parameter = signature(resolve_name(self.name)).parameters.get(setting)
        return bool(parameter and isinstance(parameter.default, float))

    def fit(self, task: Task) -> Fit:
        estimator = self._made()
        known = estimator.get_params() if hasattr(estimator, "get_params") else {}
        # Left alone, it would differ from run to run, and fight the other folds for the cores.
        for name, value in (("random_state", task.seed), ("n_jobs", task.threads)):
            if name in known and name not in self.settings:
                estimator.set_params(**{name: value})
        with _failure_named(f"{self.name}.fit"):
            estimator.fit(task.x, task.y)
        return Fit(
            Fitted(estimator=estimator),
            coefficients=_per_feature(estimator, "coef_", task),
            importances=_per_feature(estimator, "feature_importances_", task),
        )

    def _made(self) -> Any:
        with _failure_named(f"importing {self.name}"):
            kind = resolve_name(self.name)
        if not isinstance(kind, type):
            raise HomeworthError(f"{self.name} is not a class")
        with _failure_named(f"making a {self.name}"):
            return kind(**self.settings)


def _per_feature(estimator: Any, attribute: str, task: Task) -> np.ndarray | None:
    values = np.ravel(getattr(estimator, attribute, []))
    return values.astype(float) if len(values) == task.x.shape[1] else None


@contextmanager
def _failure_named(action: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # The user's code may raise anything.
        cause = f"{type(error).__name__}: {error}".rstrip(".")
        raise HomeworthError(f"{action} failed with {cause}.") from error
