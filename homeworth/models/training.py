"""Training one entry of `models`: every grid point on every fold, then the final fit.

No choice grades itself. A fold is scored with the stopping round and the grid point that were
best on the other folds; what ships is the best over all of them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from homeworth.console import progress
from homeworth.models.estimator import Fit
from homeworth.models.member import VIEWS, Member, Recipe
from homeworth.models.predictor import Predictor
from homeworth.models.registry import grid_of
from homeworth.models.workers import Workers
from homeworth.numerics.blocks import spread_sample
from homeworth.params.sections import Train
from homeworth.sampling.passes import FINAL, Pass
from homeworth.sampling.rows import Facts, Tag
from homeworth.scoring.metrics import error, fold_errors

PassReader = Callable[[str, list[Tag]], Pass]


@dataclass(frozen=True)
class Trained:
    member: Member
    # Indexed by row: each judged training row's fold, price and out-of-fold estimate.
    out_of_fold: pd.DataFrame
    test: pd.DataFrame
    # What the model has to tell: its grid, curves, coefficients or importances.
    account: dict[str, Any]


@dataclass(frozen=True)
class _Trial:
    """One recipe on one fold's pass."""

    facts: Facts
    estimates: np.ndarray
    training_error: float
    curve: np.ndarray | None
    watched_curves: np.ndarray | None
    # Kept only while the stopping round is still to be chosen.
    predictor: Predictor | None


@dataclass(frozen=True)
class _Point:
    """One recipe on all folds."""

    recipe: Recipe
    judged: pd.DataFrame
    errors: np.ndarray
    training_error: float
    curves: dict[str, list[float]]


def train_model(
    name: str,
    entry: Any,
    train: Train,
    seed: int,
    read_pass: PassReader,
    folds: list[str],
    workers: Workers,
) -> Trained:
    grid = grid_of(name, entry)
    recipes = [Recipe(name, entry["kind"], estimator, train, seed) for _, estimator in grid]
    tags = VIEWS[recipes[0].estimator.view]
    points = list(_try_all(recipes, lambda fold: read_pass(fold, tags), folds, workers))

    errors = np.array([point.errors for point in points])
    best = points[errors.mean(axis=1).argmin()]
    judged = best.judged.copy()
    for position, fold in enumerate(np.unique(judged["fold"])):
        chosen = points[np.delete(errors, position, axis=1).mean(axis=1).argmin()]
        judged.loc[judged["fold"] == fold, "estimate"] = chosen.judged["estimate"]

    final = read_pass(FINAL, tags)
    ((member, fit),) = workers.run(best.recipe.fit, [(final.fit,)], 1)
    if train.metric == "rmse" and member.target.scale == "log":
        member = member.smeared(_smear(judged))
    test = pd.DataFrame({"estimate": member.estimates(final.apply)}, index=final.apply.facts.row)
    account = _account(member, fit, best)
    if len(points) > 1:
        account["search"] = [
            {
                "point": values,
                "training": point.training_error,
                "folds": point.errors.tolist(),
                "best": point is best,
            }
            for (values, _), point in zip(grid, points, strict=True)
        ]
    return Trained(member, judged, test, account)


def _try_all(
    recipes: list[Recipe], read_pass: Callable[[str], Pass], folds: list[str], workers: Workers
) -> Iterator[_Point]:
    searching, count = len(recipes) > 1, len(recipes) * len(folds)
    jobs = (
        (recipe, read_pass(fold), searching, None, None) for recipe in recipes for fold in folds
    )
    results = progress(workers.run(_try, jobs, count), count, f"fitting {recipes[0].name}")
    for recipe in recipes:
        trials = [next(results) for _ in folds]
        curves = {}
        if recipe.estimator.stops_early:
            watched = _padded([curve for trial in trials for curve in trial.watched_curves])  # type: ignore[union-attr]
            curves["validation"] = watched.mean(axis=0).tolist()
            curves["training"] = _padded([trial.curve for trial in trials]).mean(axis=0).tolist()
            # Each fold, or slice of the one validation set, gets the others' best round.
            rounds = np.array(
                [
                    np.delete(watched, at, axis=0).mean(axis=0).argmin() + 1
                    for at in range(len(watched))
                ]
            )
            again = (
                (recipe, read_pass(fold), searching, trial.predictor, own)
                for fold, trial, own in zip(
                    folds, trials, np.split(rounds, len(folds)), strict=True
                )
            )
            trials = list(workers.run(_try, again, len(folds)))
            recipe = recipe.with_rounds(int(watched.mean(axis=0).argmin()) + 1)
        judged = pd.concat([_judged(trial) for trial in trials])
        errors = fold_errors(
            recipe.train.metric,
            *(judged[name].to_numpy() for name in ("price", "estimate", "fold")),
        )
        yield _Point(
            recipe,
            judged,
            errors,
            float(np.mean([trial.training_error for trial in trials])),
            curves,
        )
    # Running the results out ends the progress bar and lifts the limit on threads.
    next(results, None)


def _try(
    recipe: Recipe,
    each: Pass,
    searching: bool,
    resumed: Predictor | None,
    rounds: np.ndarray | None,
    threads: int,
) -> _Trial:
    facts = each.apply.facts
    slices = [facts.fold == number for number in np.unique(facts.fold)]
    estimates = np.empty(len(each.apply))
    if rounds is not None:
        # The longest first, so that the others are only cut short.
        for at in np.argsort(-rounds):
            member, fit = recipe.with_rounds(int(rounds[at])).fit(
                each.fit, threads, resumed=resumed
            )
            resumed, estimates[slices[at]] = (
                fit.predictor,
                member.estimates(each.apply.take(slices[at])),
            )
    elif recipe.estimator.stops_early:
        member, fit = recipe.fit(each.fit, threads, watched=tuple(map(each.apply.take, slices)))
        return _Trial(facts, estimates, np.nan, fit.curve, fit.watched_curves, fit.predictor)
    else:
        member, _ = recipe.fit(each.fit, threads)
        estimates = member.estimates(each.apply)
    training_error = np.nan
    if searching:
        seen = each.fit.take(spread_sample(len(each.fit), 5_000))
        training_error = error(recipe.train.metric, seen.facts.price, member.estimates(seen))
    return _Trial(facts, estimates, training_error, None, None, None)


def _judged(trial: _Trial) -> pd.DataFrame:
    facts = trial.facts
    return pd.DataFrame(
        {"fold": facts.fold, "price": facts.price, "estimate": trial.estimates}, index=facts.row
    )


def _padded(curves: list[Any]) -> np.ndarray:
    """A curve that stopped is taken to stay where it ended."""
    longest = max(map(len, curves))
    return np.array([np.pad(curve, (0, longest - len(curve)), mode="edge") for curve in curves])


def _smear(judged: pd.DataFrame) -> float:
    """Correct each fold's estimates by the other folds' shortfall, and return the overall one."""
    sums = judged.groupby("fold")[["price", "estimate"]].sum()
    others = sums.sum() - sums
    judged["estimate"] *= judged["fold"].map(others["price"] / others["estimate"])
    return float(sums["price"].sum() / sums["estimate"].sum())


def _account(member: Member, fit: Fit, best: _Point) -> dict[str, Any]:
    account: dict[str, Any] = {
        "kind": member.kind,
        "settings": member.settings,
        "scale": member.target.scale,
        **fit.remarks,
    }
    for name, values in (("coefficients", fit.coefficients), ("importances", fit.importances)):
        if values is not None:
            account[name] = dict(zip(member.columns, values.tolist(), strict=True))
    if best.curves:
        account |= {
            "curves": best.curves,
            "stopping_round": int(np.argmin(best.curves["validation"])) + 1,
        }
    elif fit.curve is not None:
        account["curves"] = {"training": fit.curve.tolist()}
    return account
