"""Opening the test prices, and scoring every model: the winner through its model file."""

from collections.abc import Sequence

import pandas as pd

from homeworth.archive import Stored
from homeworth.checks.brake import Brake
from homeworth.checks.ingest import Ingested
from homeworth.evaluation.breakdown import (
    coverage_table,
    default_areas,
    named_groups,
    ranked_groups,
)
from homeworth.evaluation.local_median import local_medians
from homeworth.evaluation.ratio_study import with_price_tenths
from homeworth.evaluation.review import review, screen_brakes
from homeworth.evaluation.verdict import failures, outside_the_standard
from homeworth.frames import Frame
from homeworth.params.file import Params
from homeworth.params.sections import BLEND, Metric, Report
from homeworth.pricing.model import Model
from homeworth.sales.folds import FINAL
from homeworth.sales.schema import Typed
from homeworth.training.leaderboard import Scored, leaderboard
from homeworth.training.refit import screened_sales
from homeworth.training.selection import Selection
from homeworth.training.train import TrainingResult

ESTIMATE_FIFTH = "fifth of the estimate"


class Evaluation(Stored):
    metric: Metric
    best: str
    # Whether the user named the winner.
    is_chosen: bool
    # Without test sales, everything here but the leaderboard's test columns is out of fold.
    on_test: bool
    leaderboard: Frame
    coverage: Frame
    ratio_study: Frame
    # For each sale: its price, the winner's estimate, low and high, and the baseline's guess;
    # and what the screen suspects it to be, if it is no market sale.
    sales: Frame
    # For each sale: every model's estimate.
    estimates: Frame
    baseline_rule: str
    failures: list[str]
    # Where the assessors' standard is not met. Only in a reassessment is that a failure.
    outside_standard: list[str]
    is_reassessment: bool
    review: Frame
    brakes: list[Brake]


def evaluate(
    model: Model,
    selection: Selection,
    results: Sequence[TrainingResult],
    ingested: Ingested,
    settings: Report,
    seed: int,
) -> Evaluation:
    splits, best, on_test = ingested.splits, selection.best, len(ingested.test_prices) > 0
    validation = splits.train.loc(selection.estimates.index)
    cv, test = Scored.of(validation.meta, selection.estimates), None
    if on_test:
        scored = splits.test.with_prices(ingested.test_prices)
        figures = model.value(Typed(scored.homes, {})).set_axis(scored.homes.index)
        estimates = pd.DataFrame({each.name: each.test for each in results}, index=figures.index)
        if BLEND in selection.estimates:
            estimates[BLEND] = selection.blend.combine(estimates)
        days = scored.rows().meta.day
        estimates = estimates.apply(lambda each: model.corrected(each.to_numpy(), days))
        estimates[best] = figures["estimate"]
        test = Scored.of(scored.meta, estimates)
    else:
        scored, estimates, figures = validation, selection.estimates, selection.ranges

    rule, guesses = local_medians(
        fold for fold in splits.folds() if (fold.name == FINAL) == on_test
    )
    sales = figures[["low", "high"]].assign(
        estimate=estimates[best], price=scored.prices, baseline=guesses
    )
    columns = scored.homes.join(ingested.account.unused_columns)
    named = dict(named_groups(name, columns) for name in settings.groupings)
    areas = default_areas(scored.schema, columns) | named
    winners = sales["estimate"].to_numpy()
    board = leaderboard(selection.metric, best, selection.blend.weights, cv, test)
    seconds = {each.name: each.seconds for each in results}
    seconds[BLEND] = sum(seconds[name] for name in selection.blend.weights)
    level = model.ranges.level
    coverage = coverage_table(sales, {ESTIMATE_FIFTH: ranked_groups(winners, 5), **areas}, level)
    study = with_price_tenths(scored.prices, winners, named or areas, seed)
    screened = model.preparation.features.screened
    if on_test:
        screened = screened_sales(splits, ingested.test_prices, Params(model.about.params or {}))
    sales["suspected"] = pd.Series(screened.reasons, screened.rows, dtype="str")
    reviewed = review(ingested, screened)
    failed = failures(sales, rule, level, coverage, list(areas))
    outside = outside_the_standard(study[study["by"].isin(["all", *areas])])
    return Evaluation(
        metric=selection.metric,
        best=best,
        is_chosen=selection.is_chosen,
        on_test=on_test,
        leaderboard=board.assign(seconds=board["model"].map(seconds).round(2)),
        coverage=coverage,
        ratio_study=study,
        sales=sales,
        estimates=estimates,
        baseline_rule=rule,
        failures=failed + (outside if selection.is_reassessment else []),
        outside_standard=outside,
        is_reassessment=selection.is_reassessment,
        review=reviewed,
        brakes=ingested.account.brakes + screen_brakes(screened, ingested.account),
    )
