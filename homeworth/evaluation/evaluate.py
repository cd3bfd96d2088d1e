"""Opening the test prices, and scoring every model: the winner through its model file."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from homeworth.archive import Stored
from homeworth.checks.brake import Brake
from homeworth.checks.ingest import Ingested
from homeworth.evaluation.breakdown import default_areas, misses_table, named_groups
from homeworth.evaluation.local_median import local_medians
from homeworth.evaluation.outcome import market_outcome
from homeworth.evaluation.ratio_study import study_by_group
from homeworth.evaluation.review import review, screen_brakes
from homeworth.evaluation.standard import failed_standards
from homeworth.evaluation.verdict import failures
from homeworth.frames import Frame
from homeworth.numerics.metrics import floored
from homeworth.params.file import Params
from homeworth.params.sections import BLEND, Metric, Report
from homeworth.pricing.model import Model
from homeworth.sales.folds import FINAL
from homeworth.sales.schema import Typed
from homeworth.tables.dates import as_days
from homeworth.training.leaderboard import Scored, leaderboard
from homeworth.training.refit import screened_sales
from homeworth.training.selection import Selection
from homeworth.training.train import TrainingResult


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
    # For each sale: its price, the winner's estimate, range and FSD, and the baseline's guess;
    # and what the screen suspects it to be, if it is no market sale.
    sales: Frame
    # For each sale: every model's estimate.
    estimates: Frame
    baseline_rule: str
    # What the market did in each period of the test sales.
    outcome: Frame | None
    failures: list[str]
    # Where the assessors' standard is not met. Only a reassessment says so unasked.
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
        (fold for fold in splits.folds() if (fold.name == FINAL) == on_test),
        pd.Series(scored.prices, scored.homes.index),
        settings.label,
    )
    sales = figures[["low", "high", "fsd"]].assign(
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
    schema, market = scored.schema, model.preparation.features.market
    others = [*([schema.date.name] if schema.date else []), *schema.kinds[:1]]
    coverage = misses_table(
        sales, dict(named_groups(name, columns) for name in others) | areas, level
    )
    # The estimates are of market values, whatever share of those the law assesses.
    standard = settings.standard.model_copy(update={"level": 1.0})
    study = study_by_group(scored.prices, winners, named or areas, standard, is_blind=True)
    outcome = None
    if market and schema.date and on_test:
        misses = np.log(scored.prices / floored(winners, scored.prices))
        outcome = market_outcome(market, as_days(scored.homes[schema.date.name]), misses)
    screened = model.preparation.features.screened
    if on_test:
        screened = screened_sales(splits, ingested.test_prices, Params(model.about.params or {}))
    sales["suspected"] = pd.Series(screened.reasons, screened.rows, dtype="str")
    reviewed = review(ingested, screened)
    failed = failures(sales, rule, level, coverage, list(areas), settings.label)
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
        outcome=outcome,
        failures=failed,
        outside_standard=failed_standards(study, standard, settings.label),
        is_reassessment=selection.is_reassessment,
        review=reviewed,
        brakes=ingested.account.brakes + screen_brakes(screened, ingested.account),
    )
