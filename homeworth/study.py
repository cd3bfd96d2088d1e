"""A whole study in memory, by the same functions that the stages call one at a time."""

from collections.abc import Callable
from dataclasses import dataclass

from homeworth.checks.ingest import Ingested
from homeworth.evaluation.evaluate import Evaluation, evaluate
from homeworth.models.registry import model_entries
from homeworth.params.file import Params
from homeworth.params.sections import Encode, Features, Impute, Report, Train
from homeworth.pricing.model import Model
from homeworth.training.folds import prepare
from homeworth.training.refit import refit
from homeworth.training.selection import Selection, select
from homeworth.training.train import Trained, train
from homeworth.training.workers import open_workers


@dataclass(frozen=True)
class Study:
    trained: dict[str, Trained]
    selection: Selection
    evaluation: Evaluation
    # The model that the evaluation describes, and the one that also learned from the test sales.
    tested: Model
    model: Model


def run_study(
    ingested: Ingested, params: Params, tell: Callable[[str], object] = lambda step: None
) -> Study:
    """`tell` is given the name of each step as it starts."""
    splits, seed, settings = ingested.splits, params.seed, params.section(Train)
    entries = model_entries(params)
    steps = params.section(Impute), params.section(Features), params.section(Encode)

    folds = []
    for number, fold in enumerate(splits.folds(), start=1):
        tell(f"Preparing fold {number} of {splits.plan.n_folds + 1}")
        preparation, fold = prepare(fold, *steps, seed)
        folds.append(fold)

    with open_workers() as workers:
        trained = {}
        for number, entry in enumerate(entries, start=1):
            tell(f"Training {entry.name} ({number} of {len(entries)})")
            trained[entry.name] = train(
                entry, folds[:-1], lambda: folds[-1], settings, seed, workers
            )
        results = [each.result for each in trained.values()]

        tell("Choosing the best model")
        tested, selection = select(
            splits.train,
            folds[:-1],
            results,
            lambda name: trained[name].member,
            preparation,
            params,
        )
        folds.clear()
        del fold
        evaluation = evaluate(tested, selection, results, ingested, params.section(Report))

        if settings.refit and len(splits.test):
            tell("Refitting it on every sale")
        model = refit(tested, splits, ingested.test_prices, params, workers)
    return Study(trained, selection, evaluation, tested, model)
