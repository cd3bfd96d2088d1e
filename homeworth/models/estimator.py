"""What every model kind is: checked settings that can be fitted, giving a storable predictor."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from homeworth.params.section import Section, is_allowed, key
from homeworth.params.sections import Metric, TargetScale

if TYPE_CHECKING:
    import numpy as np

    from homeworth.models.predictor import Predictor
    from homeworth.numerics.regression import Loss

# Under `encode.categories: auto`, trees get codes and smooth models get one-hot columns.
View = Literal["trees", "smooth"]


@dataclass(frozen=True, kw_only=True)
class Task:
    """What to fit: x is (n_rows, n_features) in 32 bits, and y is (n_rows,)."""

    x: np.ndarray
    y: np.ndarray
    metric: Metric
    seed: int
    threads: int
    # Pairs of x and y to record an error on after each round; nothing is learned from them.
    eval_sets: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)
    # A fit of the same settings that stopped at another round, to cut short or carry on.
    warm_start: Predictor | None = None
    # For each feature: 1 if predictions must never fall as it rises, -1 if never rise, else 0.
    directions: tuple[int, ...] = ()


@dataclass(frozen=True)
class Fit:
    predictor: Predictor
    # (n_features,)
    coefficients: np.ndarray | None = None
    importances: np.ndarray | None = None
    # The error after each round: (rounds,) on the training rows, and (eval sets, rounds).
    training_curve: np.ndarray | None = None
    eval_curves: np.ndarray | None = None
    curve_metric: str | None = None
    # Of an iterative solver: how far it went, and the setting that ended it.
    steps: int | None = None
    stopped_by: str | None = None


class Estimator(Section):
    view: ClassVar[View] = "smooth"
    allows_missing: ClassVar[bool] = False
    # Whether it honours `Task.directions`. Other kinds are not shown the monotone columns.
    can_be_constrained: ClassVar[bool] = False
    # Whether its fit is plain data. Only such a model can win, or be part of the blend.
    is_storable: ClassVar[bool] = True

    target: TargetScale = key(
        "auto", "the scale of the price for this model, in place of train.target"
    )

    @classmethod
    def at_point(cls, values: dict[str, Any], point: dict[str, Any], path: str) -> Self:
        """The estimator of an entry under `models`, at one point of its search."""
        return cls.parse(values | point, path)

    def takes(self, setting: str, value: float) -> bool:
        """Whether one of this kind's own settings may have this value."""
        field = self.by_key().get(setting)
        return bool(field and is_allowed(field, value))

    @classmethod
    def predictor_type(cls) -> type[Predictor]:
        raise NotImplementedError

    def fit(self, task: Task) -> Fit:
        raise NotImplementedError

    @property
    def stops_early(self) -> bool:
        return False

    def with_rounds(self, rounds: int) -> Estimator:
        """The same settings, run for a fixed number of rounds."""
        raise NotImplementedError


class RobustEstimator(Estimator):
    loss: Literal["auto", "squared", "huber", "absolute"] = key(
        "auto", "huber resists wild sales; auto is absolute for mae, and otherwise squared"
    )

    def loss_for(self, metric: Metric) -> Loss:
        if self.loss == "auto":
            return "absolute" if metric == "mae" else "squared"
        if self.loss == "huber" and metric == "mae":
            return "absolute"
        return self.loss


class FlexibleEstimator(RobustEstimator):
    start: Literal["constant", "linear"] = key(
        "constant", "with linear, it learns only what a ridge model leaves unexplained"
    )
