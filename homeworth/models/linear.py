"""Linear models: least squares by closed form or gradient descent, ridge and lasso."""

import warnings
from typing import Literal

import numpy as np

from homeworth.archive import Array, require
from homeworth.errors import HomeworthError
from homeworth.models.estimator import Estimator, Fit, RobustEstimator, Task
from homeworth.models.predictor import Predictor
from homeworth.numerics.regression import Loss, Moments, robust_weights, rowwise_dot
from homeworth.numerics.smoothing import Smoother
from homeworth.params.section import Count, NonNegative, Positive, key


class Plane(Predictor):
    coefficients: Array
    intercept: float
    smoother: Smoother | None = None

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.of_smoothed(self.smoother.transform(x) if self.smoother else x)

    def of_smoothed(self, x: np.ndarray) -> np.ndarray:
        return self.intercept + rowwise_dot(x, self.coefficients)

    def flattened(self, y: np.ndarray) -> "Plane":
        """The mean alone, with the same smoothing."""
        return Plane(coefficients=0 * self.coefficients, intercept=y.mean(), smoother=self.smoother)

    def check(self, width: int) -> None:
        require(self.coefficients.shape == (width,), "columns and coefficients")
        require(not self.smoother or len(self.smoother.centre) == width, "columns and scales")


def fit_plane(
    x: np.ndarray,
    y: np.ndarray,
    penalty: float | None,
    loss: Loss = "squared",
    intercept: bool = True,
) -> Plane:
    """Ridge regression; without a penalty given, generalised cross-validation chooses one."""
    weights = np.ones(len(y))
    for _ in range({"squared": 1, "huber": 3, "absolute": 8}[loss]):
        centre = np.einsum("i,ij->j", weights / weights.sum(), x) * intercept
        mean = np.average(y, weights=weights) * intercept
        moments = Moments.of(x, y - mean, weights, centre)
        coefficients = moments.solve(moments.best_penalty() if penalty is None else penalty)
        plane = Plane(coefficients=coefficients, intercept=mean - centre @ coefficients)
        if loss != "squared":
            weights = robust_weights(y - plane.of_smoothed(x), loss)
            weights /= weights.mean()
    return plane


def fit_baseline(x: np.ndarray, y: np.ndarray, loss: Loss) -> tuple[Plane, np.ndarray]:
    """The ridge that other kinds start from, and the smoothed matrix that it was fitted on."""
    smoother = Smoother.fit(x)
    smoothed = smoother.transform(x, np.float32)
    return fit_plane(smoothed, y, None, loss).model_copy(update={"smoother": smoother}), smoothed


class _Planar(Estimator):
    fit_intercept: bool = key(True, "also fit a constant")
    smooth: bool = key(False, "take logs of skewed columns and pull in wild values first")

    @classmethod
    def predictor_type(cls) -> type[Predictor]:
        return Plane

    def fit(self, task: Task) -> Fit:
        smoother = Smoother.fit(task.x) if self.smooth else None
        fit = self._fit(smoother.transform(task.x, np.float32) if smoother else task.x, task)
        plane = Plane(**{**dict(fit.predictor), "smoother": smoother})
        return Fit(plane, coefficients=plane.coefficients, curve=fit.curve, remarks=fit.remarks)

    def _fit(self, x: np.ndarray, task: Task) -> Fit:
        raise NotImplementedError


class Linear(_Planar):
    """Ordinary least squares."""

    solver: Literal["closed_form", "gradient_descent"] = key(
        "closed_form", "how the coefficients are found"
    )
    learning_rate: Positive = key(0.01, "gradient descent's step size")
    tolerance: NonNegative = key(1e-8, "stop when the loss, half the MSE, changes by less")
    max_steps: Count = key(20_000, "or after this many steps")

    def _fit(self, x: np.ndarray, task: Task) -> Fit:
        if self.solver == "closed_form":
            return Fit(fit_plane(x, task.y, 0.0, intercept=self.fit_intercept))
        return self._descend(
            np.column_stack([x, np.full(len(x), self.fit_intercept, x.dtype)]), task.y
        )

    def _descend(self, x: np.ndarray, y: np.ndarray) -> Fit:
        # Xᵀe is XᵀXw − Xᵀy, so a step costs the same however many rows there are.
        sums = Moments.of(x, y)
        xx, xy, yy = sums.xx / len(y), sums.xy / len(y), sums.yy / len(y)
        weights, history = np.zeros(len(xy)), [yy / 2]
        slope, settled = -xy, False
        while not settled and len(history) <= self.max_steps:
            weights -= self.learning_rate * 2 * slope
            slope = xx @ weights - xy
            history.append((weights @ (slope - xy) + yy) / 2)
            if not history[-1] <= history[-2] + 1e-9 * history[0]:
                raise HomeworthError(
                    f"gradient descent diverged at learning_rate {self.learning_rate:g}. Set it "
                    f"below {1 / np.linalg.eigvalsh(xx)[-1]:.2g}, or set encode.scale to standard."
                )
            settled = abs(history[-2] - history[-1]) < self.tolerance
        remarks = {"steps": len(history) - 1, "stopped_by": "tolerance" if settled else "max_steps"}
        plane = Plane(coefficients=weights[:-1], intercept=weights[-1])
        return Fit(plane, curve=np.array(history[1:]), remarks=remarks)


class Ridge(_Planar, RobustEstimator):
    """Least squares with a penalty on the squares of the coefficients."""

    alpha: Literal["auto"] | NonNegative = key(1.0, "the penalty; auto: chosen on the fit rows")

    def _fit(self, x: np.ndarray, task: Task) -> Fit:
        penalty = None if self.alpha == "auto" else self.alpha
        return Fit(fit_plane(x, task.y, penalty, self.loss_for(task.metric), self.fit_intercept))


class Lasso(_Planar):
    """Least squares with a penalty that sets weak coefficients to zero."""

    alpha: Positive = key(0.001, "the penalty, on the scale of train.target")
    max_iter: Count = key(2_000, "the most passes of coordinate descent")
    tol: Positive = key(1e-4, "its tolerance")
    positive: bool = key(False, "allow no negative coefficient")
    selection: Literal["cyclic", "random"] = key("cyclic", "the order of the coordinates")

    def _fit(self, x: np.ndarray, task: Task) -> Fit:
        from sklearn import exceptions, linear_model

        # Filtered for good, since a scoped filter is not safe among threads; `stopped_by` tells.
        warnings.filterwarnings(
            "ignore", category=exceptions.ConvergenceWarning, module="sklearn.linear_model"
        )
        settings = self.model_dump(exclude={"target", "smooth"})
        lasso = linear_model.Lasso(**settings, precompute=True, random_state=task.seed)
        lasso.fit(x.astype(float), task.y)
        remarks = {"stopped_by": "max_iter" if lasso.n_iter_ >= self.max_iter else "tol"}
        return Fit(Plane(coefficients=lasso.coef_, intercept=lasso.intercept_), remarks=remarks)
