"""What every model kind is: checked settings that can be fitted, giving a storable predictor."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from homeworth.params.section import Section, key
from homeworth.params.sections import Metric, TargetScale

if TYPE_CHECKING:
    import numpy as np

    from homeworth.models.predictor import Predictor
    from homeworth.numerics.regression import Loss

View = Literal["trees", "smooth"]


@dataclass(frozen=True)
class Task:
    x: np.ndarray
    y: np.ndarray
    metric: Metric
    seed: int
    threads: int
    # Rows to record an error on after each round; nothing is learned from them.
    watched: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)
    # A fit of the same settings that stopped at another round, to cut short or carry on.
    resumed: Predictor | None = None


@dataclass(frozen=True)
class Fit:
    predictor: Predictor
    # One value for each column.
    coefficients: np.ndarray | None = None
    importances: np.ndarray | None = None
    # One value for each round; `watched_curves` has a line for each watched set.
    curve: np.ndarray | None = None
    watched_curves: np.ndarray | None = None
    remarks: dict[str, Any] = field(default_factory=dict)


class Estimator(Section):
    view: ClassVar[View] = "smooth"
    takes_gaps: ClassVar[bool] = False

    target: TargetScale = key("auto", "this model's own train.target")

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
        "auto", "huber resists wild sales; auto: absolute when the metric is mae, else squared"
    )

    def loss_for(self, metric: Metric) -> Loss:
        if self.loss == "auto":
            return "absolute" if metric == "mae" else "squared"
        if self.loss == "huber" and metric == "mae":
            return "absolute"
        return self.loss


class FlexibleEstimator(RobustEstimator):
    start: Literal["constant", "linear"] = key(
        "constant", "linear: learn only what a ridge model leaves"
    )
