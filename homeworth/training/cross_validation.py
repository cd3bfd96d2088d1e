"""Scoring candidates on every fold, with early stopping that does not grade itself."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from homeworth.console import progress
from homeworth.models.estimator import Fit
from homeworth.models.member import Candidate, Member
from homeworth.models.predictor import Predictor
from homeworth.numerics.blocks import blocks, spread_sample
from homeworth.numerics.metrics import error
from homeworth.sales.folds import Fold
from homeworth.sales.rows import Metadata
from homeworth.training.workers import Workers

# Candidates that share one reading of each fold. More would hold too many boosters in memory.
BATCH_SIZE = 10
# Enough rows for a training error that is only drawn, never compared.
TRAINING_SAMPLE = 5_000


@dataclass(frozen=True)
class CrossValidated:
    """One candidate on all folds. If it stops early, it now has the best number of rounds."""

    candidate: Candidate
    # Of the validation rows of one fold after another.
    meta: Metadata
    estimates: np.ndarray
    training_error: float
    # The mean over the folds of the error after each round, where it stops early.
    training_curve: np.ndarray | None = None
    validation_curve: np.ndarray | None = None


@dataclass(frozen=True)
class _Score:
    """One candidate on one fold."""

    estimates: np.ndarray
    training_error: float


def cross_validate(
    candidates: Sequence[Candidate], folds: Sequence[Fold], workers: Workers
) -> Iterator[CrossValidated]:
    batches = blocks(len(candidates), BATCH_SIZE)
    for batch in progress(batches, len(batches), f"searching {candidates[0].name}"):
        yield from _cross_validate_batch(candidates[batch], folds, workers, len(candidates) > 1)


def _cross_validate_batch(
    candidates: Sequence[Candidate], folds: Sequence[Fold], workers: Workers, is_search: bool
) -> Iterator[CrossValidated]:
    n_folds, pieces = len(folds), []

    def first_jobs() -> Iterator[tuple[Candidate, Fold, bool]]:
        for fold in folds:
            pieces.append(fold.validation.meta)
            yield from ((candidate, fold, is_search) for candidate in candidates)

    count = n_folds * len(candidates)
    title = f"fitting {candidates[0].name}"
    results = list(progress(workers.run(_fit_on_fold, first_jobs(), count), count, title))
    by_candidate = [results[at :: len(candidates)] for at in range(len(candidates))]
    meta = Metadata.concatenate(pieces)

    stoppings = {
        at: _Stopping([fit for fit in by_candidate[at] if isinstance(fit, Fit)])
        for at, candidate in enumerate(candidates)
        if candidate.estimator.stops_early
    }
    second_jobs = (
        (candidates[at], fold, is_search, each.fits[number].predictor, each.rounds_for(number))
        for number, fold in enumerate(folds if stoppings else [])
        for at, each in stoppings.items()
    )
    rescored = list(workers.run(_score_at_rounds, second_jobs, n_folds * len(stoppings)))
    for position, at in enumerate(stoppings):
        by_candidate[at] = list(rescored[position :: len(stoppings)])

    for at, candidate in enumerate(candidates):
        scores = [score for score in by_candidate[at] if isinstance(score, _Score)]
        stopping = stoppings.get(at)
        yield CrossValidated(
            candidate=candidate.with_rounds(stopping.best_rounds) if stopping else candidate,
            meta=meta,
            estimates=np.concatenate([score.estimates for score in scores]),
            training_error=float(np.mean([score.training_error for score in scores])),
            training_curve=stopping.training.mean(axis=0) if stopping else None,
            validation_curve=stopping.validation.mean(axis=0) if stopping else None,
        )


class _Stopping:
    """The learning curves of one candidate's folds, and the rounds that they choose."""

    def __init__(self, fits: list[Fit]) -> None:
        self.fits = fits
        self.training = _padded([fit.training_curve for fit in fits])
        # A line for each fold, or for each slice of a single validation set.
        curves = [fit.eval_curves for fit in fits if fit.eval_curves is not None]
        self.validation = _padded([line for lines in curves for line in lines])
        self.best_rounds = int(self.validation.mean(axis=0).argmin()) + 1

    def rounds_for(self, fold: int) -> np.ndarray:
        """For each of a fold's slices, the round that was best on all the others."""
        own = np.arange(len(self.validation)).reshape(len(self.fits), -1)[fold]
        others = [np.delete(self.validation, at, axis=0).mean(axis=0) for at in own]
        return np.argmin(others, axis=1) + 1


def _fit_on_fold(candidate: Candidate, fold: Fold, is_search: bool, threads: int) -> _Score | Fit:
    """A candidate that stops early cannot be scored until all folds have given their curves."""
    if candidate.estimator.stops_early:
        eval_sets = [fold.validation.take(rows) for rows in _slices(fold)]
        return candidate.fit(fold.train, threads, eval_sets)[1]
    member, _ = candidate.fit(fold.train, threads)
    training_error = _training_error(candidate, member, fold) if is_search else np.nan
    return _Score(member.predict(fold.validation), training_error)


def _score_at_rounds(
    candidate: Candidate,
    fold: Fold,
    is_search: bool,
    stopped: Predictor,
    rounds: np.ndarray,
    threads: int,
) -> _Score:
    slices, estimates = _slices(fold), np.empty(len(fold.validation))
    # The longest first, so that the others are only cut short.
    for at in np.argsort(-rounds):
        fixed = candidate.with_rounds(int(rounds[at]))
        member, _ = fixed.fit(fold.train, threads, warm_start=stopped)
        stopped = member.predictor
        estimates[slices[at]] = member.predict(fold.validation.take(slices[at]))
    return _Score(estimates, _training_error(candidate, member, fold) if is_search else np.nan)


def _slices(fold: Fold) -> list[np.ndarray]:
    numbers = fold.validation.meta.fold
    return [numbers == number for number in np.unique(numbers)]


def _training_error(candidate: Candidate, member: Member, fold: Fold) -> float:
    rows = fold.train.take(spread_sample(len(fold.train), TRAINING_SAMPLE))
    return error(candidate.train.metric, rows.meta.price, member.predict(rows))


def _padded(curves: list[np.ndarray | None]) -> np.ndarray:
    """A curve that stopped is taken to stay where it ended."""
    lines = [curve for curve in curves if curve is not None]
    longest = max(map(len, lines))
    return np.array([np.pad(line, (0, longest - len(line)), mode="edge") for line in lines])
