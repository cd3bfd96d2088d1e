"""homeworth as a scikit-learn estimator."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from homeworth.errors import HomeworthError
from homeworth.fitting import checked_params, fit
from homeworth.tables.arrow import as_pandas, is_frame
from homeworth.tables.text import name_key, unused_name


class HomeworthRegressor(RegressorMixin, BaseEstimator):
    """A tuned blend of price models, as `homeworth.fit` makes it.

    Parameters
    ----------
    params : dict, default=None
        Shaped like params.yaml; it overrides what homeworth would decide. No test sales are held
        out unless it sets `split.test_size`. An array's columns are called x0, x1, …

    Attributes
    ----------
    model_ : the fitted model, with its ranges, reasons, leaderboard and report.
    """

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        self.params = params

    def fit(self, X: Any, y: Any) -> Self:
        """X may hold text, dates and missing values. y is the prices."""
        if y is None:
            raise ValueError(
                "HomeworthRegressor requires y to be passed, but the target y is None."
            )
        homes, prices = self._frame(X, reset=True), column_or_1d(y, warn=True)
        check_consistent_length(homes, prices)
        if len(homes) < 2:
            raise HomeworthError(f"There are too few sales to learn from: n_samples={len(homes)}.")
        name = y.name if isinstance(y, pd.Series) and isinstance(y.name, str) else "price"
        target = unused_name(name_key(name), [name_key(str(each)) for each in homes.columns])
        params = checked_params(self.params, target)
        params["split"] = {"test_size": 0, **(params.get("split") or {})}
        self.model_ = fit(homes.assign(**{target: prices}), target, params, verbose=False)
        for line in self.model_.omissions:
            warnings.warn(line, stacklevel=2)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The estimates. `model_.predict` gives their ranges and notes too."""
        check_is_fitted(self)
        return self.model_.predict(self._frame(X, reset=False))["estimate"].to_numpy(copy=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.target_tags.positive_only = True
        return tags

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if is_frame(X):
            X = as_pandas(X)
            validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            X = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)
        numbered = [f"x{at}" for at in range(self.n_features_in_)]
        names = getattr(self, "feature_names_in_", numbered)
        return pd.DataFrame(X).set_axis(list(names), axis=1)
