"""Linear models: least squares by closed form or gradient descent, ridge and lasso."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from homeworth.archive import Array, require
from homeworth.errors import HomeworthError
from homeworth.libraries import import_in_turn
from homeworth.models.estimator import Estimator, Fit, FlexibleEstimator, RobustEstimator, Task
from homeworth.models.predictor import Predictor
from homeworth.numerics.blocks import in_blocks
from homeworth.numerics.regression import Loss, NormalEquations, robust_weights, rowwise_dot
from homeworth.numerics.scaling import SoftClipScaler
from homeworth.params.section import Count, NonNegative, Positive, key

# Rounds of reweighting after which the coefficients have stopped moving, for practical purposes.
_IRLS_ROUNDS = {"squared": 1, "huber": 3, "absolute": 8}

# For each row. Columns of a few buildings fit those with large coefficients that cancel, which
# cross-validation over sales cannot see, and which misprice the next building.
START_PENALTY = 0.01


class LinearModel(Predictor):
    coefficients: Array
    intercept: float
    scaler: SoftClipScaler | None = None

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.predict_scaled(self.scaler.transform(x) if self.scaler else x)

    def predict_scaled(self, x: np.ndarray) -> np.ndarray:
        return self.intercept + rowwise_dot(x, self.coefficients)

    def check(self, width: int) -> None:
        require(self.coefficients.shape == (width,), "columns and coefficients")
        require(not self.scaler or len(self.scaler.centre) == width, "columns and scales")


def fit_ridge(
    x: np.ndarray,
    y: np.ndarray,
    penalty: float | None,
    loss: Loss = "squared",
    fit_intercept: bool = True,
    least_penalty: float = 0.0,
) -> LinearModel:
    """Ridge regression of y (n,) on x (n, p), made robust by iterative reweighting.

    Without a penalty given, generalised cross-validation chooses one.
    """
    weights = np.ones(len(y))
    for _ in range(_IRLS_ROUNDS[loss]):
        centre = np.einsum("i,ij->j", weights / weights.sum(), x) * fit_intercept
        mean = np.average(y, weights=weights) * fit_intercept
        equations = NormalEquations.of(x, y - mean, weights, centre)
        chosen = max(equations.best_penalty(), least_penalty) if penalty is None else penalty
        coefficients = equations.solve(chosen)
        model = LinearModel(coefficients=coefficients, intercept=mean - centre @ coefficients)
        if loss != "squared":
            weights = robust_weights(y - model.predict_scaled(x), loss)
            weights /= weights.mean()
    return model


@dataclass(frozen=True)
class Start:
    """What a flexible model starts from: a ridge model on scaled features, or the mean."""

    baseline: LinearModel
    ridge: LinearModel
    scaled: np.ndarray
    # What each of the two leaves of y. The ridge's show which sales are wild.
    residuals: np.ndarray
    ridge_residuals: np.ndarray

    @classmethod
    def fit(cls, task: Task, estimator: FlexibleEstimator, loss: Loss) -> Self:
        scaler = SoftClipScaler.fit(task.x)
        scaled = scaler.transform(task.x, np.float32)
        # A ridge model cannot be constrained, so it must do without such features.
        scaled[:, np.flatnonzero(task.directions)] = 0
        ridge = fit_ridge(scaled, task.y, None, loss, least_penalty=START_PENALTY * len(scaled))
        ridge = ridge.model_copy(update={"scaler": scaler})
        residuals = task.y - ridge.predict_scaled(scaled)
        if estimator.start == "linear":
            return cls(ridge, ridge, scaled, residuals, residuals)
        mean = task.y.mean()
        flat = LinearModel(coefficients=0 * ridge.coefficients, intercept=mean, scaler=scaler)
        return cls(flat, ridge, scaled, task.y - mean, residuals)


class ResidualPredictor(Predictor):
    """A baseline, plus a correction that is computed from the same scaled features."""

    baseline: LinearModel

    def predict(self, x: np.ndarray) -> np.ndarray:
        def predict_block(rows: slice) -> np.ndarray:
            assert self.baseline.scaler
            scaled = self.baseline.scaler.transform(x[rows])
            return self.baseline.predict_scaled(scaled) + self.correction(scaled)

        # Small blocks, since a correction may need thousands of numbers for each row.
        return in_blocks(predict_block, len(x), 256)

    def correction(self, scaled: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def check(self, width: int) -> None:
        require(self.baseline.scaler, "the baseline and its scaler")
        self.baseline.check(width)


class _LinearEstimator(Estimator):
    fit_intercept: bool = key(True, "also fit a constant")
    smooth: bool = key(False, "take logs of skewed columns and pull in wild values first")

    @classmethod
    def predictor_type(cls) -> type[Predictor]:
        return LinearModel

    def fit(self, task: Task) -> Fit:
        scaler = SoftClipScaler.fit(task.x) if self.smooth else None
        fit = self._fit(scaler.transform(task.x, np.float32) if scaler else task.x, task)
        assert isinstance(fit.predictor, LinearModel)
        model = fit.predictor.model_copy(update={"scaler": scaler})
        return replace(fit, predictor=model, coefficients=model.coefficients)

    def _fit(self, x: np.ndarray, task: Task) -> Fit:
        raise NotImplementedError


class Linear(_LinearEstimator):
    """Ordinary least squares."""

    solver: Literal["closed_form", "gradient_descent"] = key(
        "closed_form", "how the coefficients are found"
    )
    learning_rate: Positive = key(0.01, "gradient descent's step size")
    tolerance: NonNegative = key(1e-8, "stop when the loss, half the MSE, changes by less")
    max_steps: Count = key(20_000, "the most steps of gradient descent")

    def _fit(self, x: np.ndarray, task: Task) -> Fit:
        if self.solver == "closed_form":
            return Fit(fit_ridge(x, task.y, 0.0, fit_intercept=self.fit_intercept))
        constant = np.full(len(x), self.fit_intercept, x.dtype)
        return self._descend(np.column_stack([x, constant]), task.y)

    def _descend(self, x: np.ndarray, y: np.ndarray) -> Fit:
        """Batch gradient descent from zero: w ← w − rate · 2 Xᵀ(Xw − y) / n."""
        # Xᵀ(Xw − y) is XᵀXw − Xᵀy, so a step costs the same however many rows there are.
        sums = NormalEquations.of(x, y)
        xx, xy, yy = sums.xx / len(y), sums.xy / len(y), sums.yy / len(y)
        weights, losses = np.zeros(len(xy)), [yy / 2]
        half_gradient, converged = -xy, False
        while not converged and len(losses) <= self.max_steps:
            weights -= self.learning_rate * 2 * half_gradient
            half_gradient = xx @ weights - xy
            losses.append((weights @ (half_gradient - xy) + yy) / 2)
            if not losses[-1] <= losses[-2] + 1e-9 * losses[0]:
                raise HomeworthError(
                    f"gradient descent diverged at learning_rate {self.learning_rate:g}. Set it "
                    f"below {1 / np.linalg.eigvalsh(xx)[-1]:.2g}, or set encode.scale to standard."
                )
            converged = abs(losses[-2] - losses[-1]) < self.tolerance
        return Fit(
            LinearModel(coefficients=weights[:-1], intercept=weights[-1]),
            training_curve=np.array(losses[1:]),
            steps=len(losses) - 1,
            stopped_by="tolerance" if converged else "max_steps",
        )


class Ridge(_LinearEstimator, RobustEstimator):
    """Least squares with a penalty on the squares of the coefficients."""

    alpha: Literal["auto"] | NonNegative = key(
        1.0, "the penalty; auto chooses it on the training rows"
    )

    def _fit(self, x: np.ndarray, task: Task) -> Fit:
        penalty = None if self.alpha == "auto" else self.alpha
        return Fit(fit_ridge(x, task.y, penalty, self.loss_for(task.metric), self.fit_intercept))


class Lasso(_LinearEstimator):
    """Least squares with a penalty that sets weak coefficients to zero."""

    alpha: Positive = key(0.001, "the penalty, on the scale of train.target")
    max_iter: Count = key(2_000, "the most iterations of coordinate descent")
    tol: Positive = key(1e-4, "the change below which coordinate descent stops")
    positive: bool = key(False, "allow no negative coefficient")
    selection: Literal["cyclic", "random"] = key("cyclic", "the order of the coordinates")

    def _fit(self, x: np.ndarray, task: Task) -> Fit:
        linear_model = import_in_turn("sklearn.linear_model")
        settings = self.model_dump(exclude={"target", "smooth"})
        lasso = linear_model.Lasso(**settings, precompute=True, random_state=task.seed)
        lasso.fit(x.astype(float), task.y)
        return Fit(
            LinearModel(coefficients=lasso.coef_, intercept=lasso.intercept_),
            stopped_by="max_iter" if lasso.n_iter_ >= self.max_iter else "tol",
        )
