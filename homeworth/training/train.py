"""Training one entry of `models`: every point of its search on every fold, then the final fit.

No choice grades itself. A fold is scored with the stopping round, the point and the smearing
factor that were best on the other folds; what ships is the best over all of them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from homeworth.archive import Array, Stored
from homeworth.models.estimator import Fit
from homeworth.models.member import Candidate, Member
from homeworth.models.registry import ModelEntry
from homeworth.numerics.metrics import fold_errors
from homeworth.params.sections import Train
from homeworth.sales.folds import Fold
from homeworth.sales.rows import Metadata
from homeworth.training.cross_validation import CrossValidated, cross_validate
from homeworth.training.workers import Workers


class SearchPoint(Stored):
    settings: dict[str, Any]
    training_error: float
    fold_errors: list[float]
    is_best: bool


class FitSummary(Stored):
    """How the final fit was made. Users read it as `fit.json`."""

    kind: str
    settings: dict[str, Any]
    scale: str
    curve_metric: str | None
    steps: int | None
    stopped_by: str | None
    stopping_round: int | None


class TrainingResult(Stored):
    """All that training tells of a model, apart from the fitted model itself."""

    name: str
    is_storable: bool
    # Estimates for the validation rows of one fold after another, and for the test homes.
    out_of_fold: Array
    test: Array
    seconds: float
    summary: FitSummary
    search: list[SearchPoint]
    # The error after each round or step, under "training" and "validation".
    curves: dict[str, Array]
    # A value for each feature, under "coefficients" and "importances".
    weights: dict[str, dict[str, float]]


@dataclass(frozen=True)
class Trained:
    member: Member
    result: TrainingResult


def train(
    entry: ModelEntry,
    folds: Sequence[Fold],
    final_fold: Callable[[], Fold],
    settings: Train,
    seed: int,
    workers: Workers,
) -> Trained:
    """The folds are prepared. The final one is asked for last, to keep it out of memory."""
    started = perf_counter()
    candidates = [
        Candidate(entry.name, entry.kind, estimator, settings, seed)
        for estimator in entry.estimators
    ]
    scored = list(cross_validate(candidates, folds, workers))
    meta = scored[0].meta
    errors = np.array(
        [fold_errors(settings.metric, meta.price, each.estimates, meta.fold) for each in scored]
    )
    best = scored[errors.mean(axis=1).argmin()]
    out_of_fold = _nested_estimates(scored, errors)

    final = final_fold()
    ((member, fit),) = workers.run(best.candidate.fit, [(final.train,)], 1)
    if settings.metric == "rmse" and member.target.kind == "log":
        factor, out_of_fold = _smeared(meta, out_of_fold, final.plan.by_time)
        member = member.with_smearing(factor)
    search = [
        SearchPoint(
            settings=point,
            training_error=each.training_error,
            fold_errors=line.tolist(),
            is_best=each is best,
        )
        for point, each, line in zip(entry.points, scored, errors, strict=True)
    ]
    curves = {
        "training": fit.training_curve if best.training_curve is None else best.training_curve,
        "validation": best.validation_curve,
    }
    weights = {"coefficients": fit.coefficients, "importances": fit.importances}
    result = TrainingResult(
        name=entry.name,
        is_storable=best.candidate.estimator.is_storable,
        out_of_fold=out_of_fold,
        test=member.predict(final.validation),
        summary=_summary(member, fit, best),
        search=search if len(search) > 1 else [],
        curves={name: curve for name, curve in curves.items() if curve is not None},
        weights={
            name: dict(zip(member.columns, values.tolist(), strict=True))
            for name, values in weights.items()
            if values is not None
        },
        seconds=perf_counter() - started,
    )
    return Trained(member, result)


def _nested_estimates(scored: list[CrossValidated], errors: np.ndarray) -> np.ndarray:
    """Each fold's estimates by the point that was best on the others. `errors`: (points, folds)."""
    fold, estimates = scored[0].meta.fold, np.empty(len(scored[0].estimates))
    for position, number in enumerate(np.unique(fold)):
        chosen = scored[np.delete(errors, position, axis=1).mean(axis=1).argmin()]
        estimates[fold == number] = chosen.estimates[fold == number]
    return estimates


def _smeared(meta: Metadata, estimates: np.ndarray, by_time: bool) -> tuple[float, np.ndarray]:
    """The smearing factor, Σ price / Σ estimate; and each fold's estimates by the others'.

    Later sales also differ from their estimates by how the market moved, which is no bias of the
    model's. So under a split by time, each quarter's median ratio is taken out first.
    """
    levelled = estimates
    if by_time:
        ratios = pd.Series(meta.price / estimates).groupby(
            [meta.fold, np.nan_to_num(meta.day) // 91]
        )
        levelled = estimates * ratios.transform("median").to_numpy()
    prices, totals = np.bincount(meta.fold, meta.price), np.bincount(meta.fold, levelled)
    others = (prices.sum() - prices) / (totals.sum() - totals)
    return float(prices.sum() / totals.sum()), estimates * others[meta.fold]


def _summary(member: Member, fit: Fit, best: CrossValidated) -> FitSummary:
    curve = best.validation_curve
    return FitSummary(
        kind=member.kind,
        settings=member.settings,
        scale=member.target.kind,
        curve_metric=fit.curve_metric,
        steps=fit.steps,
        stopped_by=fit.stopped_by,
        stopping_round=None if curve is None else int(curve.argmin()) + 1,
    )
