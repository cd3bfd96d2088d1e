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
from homeworth.models.linear import LinearModel, Start
from homeworth.models.predictor import Predictor
from homeworth.numerics.regression import Loss, huber_delta, robust_weights
from homeworth.params.section import Count, NonNegative, Positive, Share, Whole, key

_OWN_SETTINGS = {"target", "loss", "start", "n_estimators", "early_stopping_rounds"}


class BoostedTrees(Predictor):
    """Trees that add to a constant or to a linear model."""

    trees: Ubjson
    constant: float = 0.0
    baseline: LinearModel | None = None

    @cached_property
    def booster(self) -> Any:
        return import_xgboost().Booster(model_file=bytearray(self.trees))

    @cached_property
    def _serial_booster(self) -> Any:
        """For one row, XGBoost's threads would only wait for cores that OpenBLAS still holds."""
        return import_xgboost().Booster({"nthread": 1}, model_file=bytearray(self.trees))

    def start(self, x: np.ndarray) -> np.ndarray:
        return self.baseline.predict(x) if self.baseline else np.full(len(x), self.constant)

    def predict(self, x: np.ndarray) -> np.ndarray:
        booster = self._serial_booster if len(x) == 1 else self.booster
        trees = booster.inplace_predict(np.ascontiguousarray(x)) if len(x) else 0
        return self.start(x) + trees

    def with_trees(self, booster: Any) -> "BoostedTrees":
        trees = bytes(booster.save_raw("ubj"))
        return BoostedTrees(trees=trees, constant=self.constant, baseline=self.baseline)

    def check(self, width: int) -> None:
        check_booster(self.trees, width)
        if self.baseline:
            self.baseline.check(width)


class XGBoost(FlexibleEstimator):
    """Boosted trees. A setting left at null has XGBoost's own default."""

    view: ClassVar[View] = "trees"
    allows_missing: ClassVar[bool] = True
    can_be_constrained: ClassVar[bool] = True

    n_estimators: Count | None = key(
        None, "the most rounds; null is 100, or 2,000 with early stopping"
    )
    early_stopping_rounds: Count | None = key(None, "stop after this many rounds without a gain")
    eval_metric: Literal["rmse", "mae", "mphe"] | None = key(
        None, "the error that early stopping follows; null follows train.metric"
    )
    objective: Literal["reg:squarederror", "reg:absoluteerror", "reg:pseudohubererror"] | None = (
        key(None, "XGBoost's own loss, in place of `loss`")
    )
    huber_slope: Positive | None = key(
        None, "the slope of reg:pseudohubererror and mphe; null takes it from the data"
    )
    learning_rate: Share | None = key(None, "the weight of each tree")
    max_depth: Annotated[int, Field(ge=0, le=30)] | None = key(
        None, "the most splits on the way to a leaf; 0 sets no limit"
    )
    max_leaves: Whole | None = key(None, "the most leaves in a tree; 0 sets no limit")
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
    colsample_bylevel: Share | None = key(None, "the share of those columns for each level")
    colsample_bynode: Share | None = key(None, "the share of those columns for each split")
    reg_alpha: NonNegative | None = key(None, "the L1 penalty on leaves")
    reg_lambda: NonNegative | None = key(None, "the L2 penalty on leaves")
    num_parallel_tree: Count | None = key(None, "trees in each round")
    random_state: Annotated[int, Field(ge=0, lt=2**31)] | None = key(
        None, "its own seed; null takes the study's"
    )
    n_jobs: Count | Literal[-1] | None = key(
        None, "threads for one fit; null takes its share of the cores"
    )

    @classmethod
    def predictor_type(cls) -> type[Predictor]:
        return BoostedTrees

    @property
    def stops_early(self) -> bool:
        return self.early_stopping_rounds is not None

    def with_rounds(self, rounds: int) -> Estimator:
        return self.model_copy(update={"n_estimators": rounds, "early_stopping_rounds": None})

    def fit(self, task: Task) -> Fit:
        rounds = self.n_estimators or (2_000 if self.stops_early else 100)
        loss = "squared" if self.objective else self.loss_for(task.metric)
        if isinstance(task.warm_start, BoostedTrees):
            model, earlier = task.warm_start, task.warm_start.booster
            if earlier.num_boosted_rounds() >= rounds:
                return Fit(model.with_trees(earlier[:rounds]))
            rounds -= earlier.num_boosted_rounds()
        else:
            model, earlier = self._without_trees(task, loss), None

        booster, curves = self._boost(task, model, loss, rounds, earlier)
        gains = booster.get_score(importance_type="total_gain")
        importances = np.array([gains.get(f"f{column}", 0.0) for column in range(task.x.shape[1])])
        return Fit(
            model.with_trees(booster),
            importances=importances / (importances.sum() or 1),
            training_curve=curves[0],
            eval_curves=curves[1 : 1 + len(task.eval_sets)] if task.eval_sets else None,
            curve_metric=self._settings(task)["eval_metric"],
        )

    def _without_trees(self, task: Task, loss: Loss) -> BoostedTrees:
        if self.start == "linear":
            return BoostedTrees(trees=b"", baseline=Start.fit(task, self, loss).baseline)
        constant = np.median(task.y) if loss == "absolute" else task.y.mean()
        return BoostedTrees(trees=b"", constant=constant)

    def _settings(self, task: Task) -> dict[str, Any]:
        return {
            "base_score": 0.0,
            "eval_metric": "mae" if task.metric == "mae" else "rmse",
            "random_state": task.seed,
            # Samples then depend on the round alone, not on what the thread drew before.
            "seed_per_iteration": True,
            "n_jobs": task.threads,
            **({"monotone_constraints": task.directions} if any(task.directions) else {}),
            **self.model_dump(exclude=_OWN_SETTINGS, exclude_none=True),
        }

    def _boost(
        self, task: Task, model: BoostedTrees, loss: Loss, rounds: int, earlier: Any
    ) -> tuple[Any, np.ndarray]:
        """The booster, and the error after each round on the training rows and each eval set."""
        xgboost, settings = import_xgboost(), self._settings(task)
        threads, y = settings["n_jobs"], (task.y - model.start(task.x)).astype(np.float32)
        if self.objective == "reg:pseudohubererror":
            # XGBoost's own slope of one makes every error of a raw price an outlier.
            settings.setdefault("huber_slope", huber_delta(y, "huber"))
        if self.tree_method in ("approx", "exact"):
            training = xgboost.DMatrix(task.x, y, nthread=threads)
        else:
            training = xgboost.QuantileDMatrix(task.x, y, max_bin=self.max_bin, nthread=threads)
        eval_sets = list(task.eval_sets)
        if len(eval_sets) > 1:
            # The callback follows the last set, and it should follow all of them together.
            xs, ys = zip(*eval_sets, strict=True)
            eval_sets.append((np.concatenate(xs), np.concatenate(ys)))
        matrices = [xgboost.DMatrix(x, y - model.start(x), nthread=threads) for x, y in eval_sets]
        stopping = xgboost.callback.EarlyStopping
        callbacks = (
            [stopping(rounds=self.early_stopping_rounds, maximize=False)] if matrices else []
        )

        def robust_objective(predictions: np.ndarray, _: Any) -> tuple[np.ndarray, np.ndarray]:
            """The gradient and hessian of one step of iteratively reweighted least squares."""
            errors = predictions - y
            weights = robust_weights(errors, loss)
            return errors * weights / weights.mean(), weights / weights.mean()

        history: dict[str, dict[str, list[float]]] = {}
        try:
            booster = xgboost.train(
                settings,
                training,
                rounds,
                evals=[(each, f"set{at}") for at, each in enumerate([training, *matrices])],
                obj=None if loss == "squared" else robust_objective,
                callbacks=callbacks,
                evals_result=history,
                verbose_eval=False,
                xgb_model=earlier,
            )
        except xgboost.core.XGBoostError as error:
            cause = str(error).splitlines()[0]
            raise HomeworthError(f"XGBoost refused its settings: {cause}") from error
        return booster, np.array([errors[settings["eval_metric"]] for errors in history.values()])
