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
from homeworth.sales.rows import Rows
from homeworth.sales.texts import Texts

# More descriptions than this add more time than they take off the error.
MAX_ROWS = 60_000
# For vectors of unit length. It is strong, and the weights are then scaled back up, by so much
# at most. Cross-validation preferred that to a weak penalty.
PENALTY, MAX_SLOPE = 20.0, 8.0
# Conjugate gradients are within a fraction of a percent of the solution by then.
N_STEPS = 25
_ROWS_AT_ONCE = 20_000


class Wording(Stored):
    """One column's phrases and their weights."""

    vocabulary: Phrases
    # (phrases, inner folds + 1): without each inner fold, then with all rows.
    weights: Array
    # The effect of each training row's description. The model file has these, and not the texts.
    effects: Array

    @model_validator(mode="after")
    def _one_weight_a_phrase(self) -> Self:
        shape = len(self.vocabulary.phrases), N_INNER_FOLDS + 1
        require(self.weights.shape == shape, "phrases and their weights")
        return self

    def effects_of(self, texts: Texts, inner_fold: np.ndarray) -> np.ndarray:
        """On the log price. A column of numbers holds effects already."""
        if pd.api.types.is_float_dtype(texts.dtype):
            return np.asarray(texts.read())
        effects = np.empty(len(texts))
        for rows in blocks(len(texts), _ROWS_AT_ONCE):
            by_fold = self.vocabulary.transform(texts[rows].read()) @ self.weights
            effects[rows] = _own(by_fold, inner_fold[rows])
        return effects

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
        weights = _cross_fitted_ridge(hstack([x for _, x in fitted]).tocsr(), y, inner_fold[sample])

        wordings = []
        pieces = np.split(weights, np.cumsum([x.shape[1] for _, x in fitted])[:-1])
        for (vocabulary, x), own in zip(fitted, pieces, strict=True):
            wording = Wording(vocabulary=vocabulary, weights=own, effects=np.empty(len(rows)))
            texts = rows.columns[vocabulary.column][~sample]
            wording.effects[sample] = _own(x @ own, inner_fold[sample])
            wording.effects[~sample] = wording.effects_of(texts, inner_fold[~sample])
            wordings.append(wording)
        step = cls(rows=rows.meta.row, wordings=wordings)
        effects = {each.vocabulary.column: each.effects for each in wordings}
        return step, _with_effects(batch, effects)

    def transform(self, batch: Batch) -> Batch:
        return _with_effects(batch, self.effects(batch.rows))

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

    def effects(self, rows: Rows) -> dict[str, np.ndarray]:
        return {
            each.vocabulary.column: each.effects_of(
                rows.columns[each.vocabulary.column], rows.meta.inner_fold
            )
            for each in self.wordings
        }


def _with_effects(batch: Batch, effects: dict[str, np.ndarray]) -> Batch:
    assert batch.appraisal
    appraisal = replace(batch.appraisal, value=batch.appraisal.value + sum(effects.values()))
    columns = {f"effect of {name}": values for name, values in effects.items()}
    batch = batch.with_columns(columns | {"value with its description": appraisal.value})
    return replace(batch, appraisal=appraisal)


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
