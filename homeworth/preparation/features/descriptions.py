"""What a home's description adds to the value of its other features."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from homeworth.archive import Array, Stored, require
from homeworth.numerics.blocks import blocks, spread_sample
from homeworth.numerics.regression import huber_delta
from homeworth.preparation.features.cross_fitting import N_INNER_FOLDS
from homeworth.preparation.features.phrases import Phrases
from homeworth.preparation.features.step import Batch, FeatureStep, Training
from homeworth.sales.texts import Texts

# More descriptions than this add more time than they take off the error.
MAX_ROWS = 60_000
# For vectors of unit length. It is strong, and the weights are then scaled back up, by so much
# at most. Cross-validation preferred that to a weak penalty.
PENALTY, MAX_SLOPE = 20.0, 8.0
# Conjugate gradients are within a fraction of a percent of the solution by then.
N_STEPS = 25
# The share of the training descriptions that lie beyond each bound.
RARE = 0.001
_ROWS_AT_ONCE = 20_000


class Wording(Stored):
    """One column's phrases and their weights."""

    vocabulary: Phrases
    # (phrases, inner folds + 1): without each inner fold, then with all rows.
    weights: Array
    # The effect of each training row's description. The model file has these, and not the texts.
    effects: Array
    # The least and the most that a description can add: about as much as any in training did.
    bounds: tuple[float, float] | None = None

    @model_validator(mode="after")
    def _one_weight_a_phrase(self) -> Self:
        shape = len(self.vocabulary.phrases), N_INNER_FOLDS + 1
        require(self.weights.shape == shape, "phrases and their weights")
        return self

    def effects_of(self, texts: Texts, inner_fold: np.ndarray) -> np.ndarray:
        """On the log price, before the bounds. A column of numbers holds effects already."""
        if pd.api.types.is_float_dtype(texts.dtype):
            return np.asarray(texts.read())
        effects = np.empty(len(texts))
        for rows in blocks(len(texts), _ROWS_AT_ONCE):
            by_fold = self.vocabulary.transform(texts[rows].read()) @ self.weights
            effects[rows] = _own(by_fold, inner_fold[rows])
        return effects

    def bounded(self, effects: np.ndarray) -> np.ndarray:
        return np.clip(effects, *self.bounds) if self.bounds else effects

    def phrases_in(self, text: str, inner_fold: int) -> pd.Series:
        """What each phrase of one description adds, the strongest first."""
        vector = self.vocabulary.transform(pd.array([text], dtype="str"))
        names = [self.vocabulary.phrases[at] for at in vector.indices]
        effects = pd.Series(vector.data * self.weights[vector.indices, inner_fold], names)
        return effects.sort_values(key=np.abs, ascending=False, kind="stable")


class Descriptions(FeatureStep):
    is_in_baseline: ClassVar[bool] = False

    # The training rows' positions in the table.
    rows: Array
    wordings: list[Wording]

    @classmethod
    def fit_transform(cls, batch: Batch, training: Training) -> tuple[Self, Batch] | None:
        """Cross-fitted ridge regression of what the other columns leave, on all the phrases."""
        from scipy.sparse import hstack

        rows, settings = batch.rows, training.settings
        if not (settings.descriptions and rows.named("text") and batch.appraisal):
            return None
        sample = np.zeros(len(rows), dtype=bool)
        sample[spread_sample(len(rows), MAX_ROWS)] = True
        fitted = [
            each
            for name in rows.named("text")
            if (
                each := Phrases.fit_transform(
                    name, rows.columns[name][sample].read(), settings.strike
                )
            )
        ]
        if not fitted:
            return None
        y = batch.residual[sample]
        limit, inner_fold = huber_delta(y, "huber"), rows.meta.inner_fold
        y = np.clip(y - np.median(y), -limit, limit)
        # With a constant, so that common words need not stand in for one.
        x = hstack([*(x for _, x in fitted), np.ones((len(y), 1), np.float32)]).tocsr()
        weights = _cross_fitted_ridge(x, y, inner_fold[sample])[:-1]

        wordings = []
        pieces = np.split(weights, np.cumsum([x.shape[1] for _, x in fitted])[:-1])
        for (vocabulary, x), own in zip(fitted, pieces, strict=True):
            wording = Wording(vocabulary=vocabulary, weights=own, effects=np.empty(len(rows)))
            texts = rows.columns[vocabulary.column][~sample]
            wording.effects[sample] = _own(x @ own, inner_fold[sample])
            wording.effects[~sample] = wording.effects_of(texts, inner_fold[~sample])
            least, most = np.quantile(np.append(wording.effects, [0]), [RARE, 1 - RARE])
            wordings.append(wording.model_copy(update={"bounds": (min(least, 0), max(most, 0))}))
        step = cls(rows=rows.meta.row, wordings=wordings)
        return step, step._with_effects(batch, [each.effects for each in wordings])

    def transform(self, batch: Batch) -> Batch:
        columns, inner_fold = batch.rows.columns, batch.rows.meta.inner_fold
        effects = [
            each.effects_of(columns[each.vocabulary.column], inner_fold) for each in self.wordings
        ]
        return self._with_effects(batch, effects)

    def phrases(self) -> pd.DataFrame:
        """Each phrase's share of descriptions, and its effect on the log price in a usual one."""
        tables = []
        for each in self.wordings:
            words = each.vocabulary
            rarity = 1 - np.log(words.shares)
            effect = each.weights[:, -1] * rarity / np.sqrt(words.shares @ rarity**2)
            columns = {"phrase": words.phrases, "share": words.shares, "effect": effect}
            tables.append(pd.DataFrame({"column": words.column, **columns}))
        return pd.concat(tables).sort_values(
            "effect", key=np.abs, ascending=False, kind="stable", ignore_index=True
        )

    def _with_effects(self, batch: Batch, claims: list[np.ndarray]) -> Batch:
        assert batch.appraisal
        pairs = list(zip(self.wordings, claims, strict=True))
        columns = {f"effect of {each.vocabulary.column}": each.bounded(own) for each, own in pairs}
        excess = sum(np.abs(own - each.bounded(own)) for each, own in pairs)
        appraisal = replace(batch.appraisal, value=batch.appraisal.value + sum(columns.values()))
        columns["value with its description"] = appraisal.value
        return replace(
            batch.with_columns(columns, overstated=np.asarray(excess)), appraisal=appraisal
        )


def _own(by_fold: np.ndarray, inner_fold: np.ndarray) -> np.ndarray:
    return by_fold[np.arange(len(by_fold)), inner_fold]


def _cross_fitted_ridge(x: Any, y: np.ndarray, inner_fold: np.ndarray) -> np.ndarray:
    """For sparse x (n, p): the weights without each inner fold, and with all rows; (p, folds + 1).

    Conjugate gradients solve all the (XᵀMX + λI) w = XᵀMy at once, where M leaves out a fold. The
    weights are then scaled by the slope of y on its out-of-fold estimate, which is 0 for noise.
    """
    masks = (inner_fold[:, None] != np.arange(N_INNER_FOLDS + 1)).astype(np.float32)
    transposed = x.T.tocsr()
    residual = transposed @ (masks * y[:, None].astype(np.float32))
    weights, direction, size = 0 * residual, residual.copy(), (residual**2).sum(axis=0)
    for _ in range(N_STEPS):
        image = transposed @ (masks * (x @ direction)) + np.float32(PENALTY) * direction
        length = size / ((direction * image).sum(axis=0) + 1e-30)
        weights += length * direction
        residual -= length * image
        size, before = (residual**2).sum(axis=0), size
        direction = residual + size / (before + 1e-30) * direction
    estimates = _own(x @ weights, inner_fold)
    estimates = estimates - estimates.mean()
    slope = estimates @ y / (estimates @ estimates + 1e-30)
    return weights * np.float32(np.clip(slope, 0, MAX_SLOPE))
