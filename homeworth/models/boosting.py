"""Gradient-boosted trees, by XGBoost."""

from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from homeworth.archive import Ubjson
from homeworth.errors import HomeworthError
from homeworth.libraries import import_xgboost
from homeworth.models.booster_file import check_booster
from homeworth.models.estimator import Estimator, Fit, FlexibleEstimator, Task, View
from homeworth.models.linear import Plane, fit_baseline
from homeworth.models.predictor import Predictor
from homeworth.numerics.regression import Loss, robust_weights
from homeworth.params.section import Count, NonNegative, Positive, Share, Whole, key

_OWN_SETTINGS = {"target", "loss", "start", "n_estimators", "early_stopping_rounds"}


class Boosted(Predictor):
    """Trees that add to a constant or to a linear model."""

    trees: Ubjson
    constant: float = 0.0
    baseline: Plane | None = None

    @cached_property
    def booster(self) -> Any:
        return import_xgboost().Booster(model_file=bytearray(self.trees))

    def start(self, x: np.ndarray) -> np.ndarray:
        return self.baseline.predict(x) if self.baseline else np.full(len(x), self.constant)

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.start(x) + (
            self.booster.inplace_predict(np.ascontiguousarray(x)) if len(x) else 0
        )

    def check(self, width: int) -> None:
        check_booster(self.trees, width)
        if self.baseline:
            self.baseline.check(width)


class XGBoost(FlexibleEstimator):
    """Boosted trees. A setting left at null has XGBoost's own default."""

    view: ClassVar[View] = "trees"
    takes_gaps: ClassVar[bool] = True

    n_estimators: Count | None = key(
        None, "the most rounds; null: 100, or 2,000 with early stopping"
    )
    early_stopping_rounds: Count | None = key(None, "stop after this many rounds without a gain")
    eval_metric: Literal["rmse", "mae", "mphe"] | None = key(
        None, "what early stopping watches; null: follows train.metric"
    )
    objective: Literal["reg:squarederror", "reg:absoluteerror", "reg:pseudohubererror"] | None = (
        key(None, "XGBoost's own loss, in place of `loss`")
    )
    huber_slope: Positive | None = key(None, "of reg:pseudohubererror and mphe")
    learning_rate: Share | None = key(None, "the weight of each tree")
    max_depth: Annotated[int, Field(ge=0, le=30)] | None = key(None, "of each tree; 0: no limit")
    max_leaves: Whole | None = key(None, "of each tree; 0: no limit")
    grow_policy: Literal["depthwise", "lossguide"] | None = key(None, "which leaf is split next")
    tree_method: Literal["auto", "hist", "approx", "exact"] | None = key(
        None, "how splits are found"
    )
    max_bin: Annotated[int, Field(ge=2, le=65_535)] | None = key(
        None, "thresholds tried in a column"
    )
    min_child_weight: NonNegative | None = key(None, "about the fewest rows in a leaf")
    max_delta_step: NonNegative | None = key(None, "the largest value of a leaf")
    gamma: NonNegative | None = key(None, "the least gain of a split")
    subsample: Share | None = key(None, "the share of rows for each tree")
    colsample_bytree: Share | None = key(None, "the share of columns for each tree")
    colsample_bylevel: Share | None = key(None, "of those, for each level")
    colsample_bynode: Share | None = key(None, "of those, for each split")
    reg_alpha: NonNegative | None = key(None, "the L1 penalty on leaves")
    reg_lambda: NonNegative | None = key(None, "the L2 penalty on leaves")
    num_parallel_tree: Count | None = key(None, "trees in each round")
    random_state: Annotated[int, Field(ge=0, lt=2**31)] | None = key(None, "null: the seed")
    n_jobs: Count | Literal[-1] | None = key(
        None, "threads for one fit; null: its share of the cores"
    )

    @classmethod
    def predictor_type(cls) -> type[Predictor]:
        return Boosted

    @property
    def stops_early(self) -> bool:
        return self.early_stopping_rounds is not None

    def with_rounds(self, rounds: int) -> Estimator:
        return self.model_copy(update={"n_estimators": rounds, "early_stopping_rounds": None})

    def fit(self, task: Task) -> Fit:
        xgboost = import_xgboost()
        rounds = self.n_estimators or (2_000 if self.stops_early else 100)
        loss = "squared" if self.objective else self.loss_for(task.metric)
        begun = task.resumed if isinstance(task.resumed, Boosted) else self._beginning(task, loss)
        earlier = begun.booster if begun.trees else None
        if earlier and earlier.num_boosted_rounds() >= rounds:
            return Fit(_with_trees(begun, earlier[:rounds]))

        settings = self._settings(task)
        residuals = (task.y - begun.start(task.x)).astype(np.float32)
        training, *watched = self._matrices(task, begun, residuals, settings)
        try:
            booster = xgboost.Booster(settings, [training, *watched], model_file=earlier)
            curves = self._boost(booster, rounds, training, watched, residuals, loss)
        except xgboost.core.XGBoostError as error:
            raise HomeworthError(
                f"XGBoost refused its settings: {str(error).splitlines()[0]}"
            ) from error
        gains = booster.get_score(importance_type="total_gain")
        importances = np.array([gains.get(f"f{column}", 0.0) for column in range(task.x.shape[1])])
        return Fit(
            _with_trees(begun, booster),
            importances=importances / (importances.sum() or 1),
            curve=curves[0],
            watched_curves=curves[1:] if watched else None,
            remarks={"curve_metric": settings["eval_metric"]},
        )

    def _beginning(self, task: Task, loss: Loss) -> Boosted:
        if self.start == "linear":
            return Boosted(trees=b"", baseline=fit_baseline(task.x, task.y, loss)[0])
        return Boosted(
            trees=b"", constant=np.median(task.y) if loss == "absolute" else task.y.mean()
        )

    def _settings(self, task: Task) -> dict[str, Any]:
        return {
            "base_score": 0.0,
            "eval_metric": "mae" if task.metric == "mae" else "rmse",
            "random_state": task.seed,
            # Samples then depend on the round alone, not on what the thread drew before.
            "seed_per_iteration": True,
            "n_jobs": task.threads,
            **self.model_dump(exclude=_OWN_SETTINGS, exclude_none=True),
        }

    def _matrices(
        self, task: Task, begun: Boosted, residuals: np.ndarray, settings: dict[str, Any]
    ) -> list[Any]:
        xgboost, threads = import_xgboost(), settings["n_jobs"]
        if self.tree_method in ("approx", "exact"):
            training = xgboost.DMatrix(task.x, residuals, nthread=threads)
        else:
            training = xgboost.QuantileDMatrix(
                task.x, residuals, max_bin=self.max_bin, nthread=threads
            )
        return [
            training,
            *(xgboost.DMatrix(x, y - begun.start(x), nthread=threads) for x, y in task.watched),
        ]

    def _boost(
        self,
        booster: Any,
        rounds: int,
        training: Any,
        watched: list[Any],
        residuals: np.ndarray,
        loss: Loss,
    ) -> np.ndarray:
        """The error after each round: a line for the fit rows, then one for each watched set."""

        def robust_steps(predictions: np.ndarray, _: Any) -> tuple[np.ndarray, np.ndarray]:
            misses = predictions - residuals
            weights = robust_weights(misses, loss)
            return misses * weights / weights.mean(), weights / weights.mean()

        sets = [(matrix, "rows") for matrix in (training, *watched)]
        errors: list[list[float]] = []
        best, best_round = np.inf, 0
        for number in range(booster.num_boosted_rounds(), rounds):
            booster.update(training, number, None if loss == "squared" else robust_steps)
            errors.append(
                [float(part.rsplit(":", 1)[1]) for part in booster.eval_set(sets).split()[1:]]
            )
            if sum(errors[-1][1:]) < best:
                best, best_round = sum(errors[-1][1:]), number
            if watched and number - best_round >= (self.early_stopping_rounds or rounds):
                break
        return np.array(errors).T


def _with_trees(begun: Boosted, booster: Any) -> Boosted:
    return Boosted(
        trees=bytes(booster.save_raw("ubj")), constant=begun.constant, baseline=begun.baseline
    )
