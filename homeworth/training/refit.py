"""Fitting the winner's settings again on every sale. It chooses nothing."""

import numpy as np
import pandas as pd

from homeworth.checks.screen import screen_sales
from homeworth.frames import release_memory
from homeworth.models.member import Candidate, Member
from homeworth.params.file import Params
from homeworth.params.sections import Encode, Features, Impute, Train
from homeworth.preparation.features.pipeline import Screened
from homeworth.preparation.preparation import Preparation
from homeworth.pricing.about import Measured
from homeworth.pricing.known_sales import KnownSales
from homeworth.pricing.model import Model
from homeworth.sales.folds import FINAL, Fold, FoldPlan, Sales, Splits
from homeworth.sales.rows import Rows
from homeworth.sales.schema import Typed
from homeworth.training.folds import impute_fold, prepare
from homeworth.training.workers import Workers

# Each fit makes its own copies of the matrix, so past this many rows they take turns.
MAX_ROWS_SIDE_BY_SIDE = 200_000


def refit(
    tested: Model, splits: Splits, test_prices: pd.Series, params: Params, workers: Workers
) -> Model:
    """The model that ships: the tested one's settings, weights and ranges, on every sale."""
    if not len(test_prices):
        return tested
    test = splits.test.with_prices(test_prices)
    measured = Measured.of(test.prices, tested.value(Typed(test.homes, {})), on_test=True)
    about = tested.about.model_copy(update={"measured": measured})
    if not params.section(Train).refit:
        return tested.model_copy(update={"about": about})
    sales, preparation, rows = _prepared(splits.all_sales(test_prices), splits.plan, params)
    # Descriptions can outweigh all else, and the fits need the memory.
    del splits, test
    release_memory()
    settings = params.section(Train)
    jobs = [(Candidate.of(member, settings, params.seed), rows) for member in tested.members]
    batches = [[job] for job in jobs] if len(rows) > MAX_ROWS_SIDE_BY_SIDE else [jobs]
    fitted = [member for batch in batches for member in workers.run(_fit, batch, len(batch))]
    equity = tested.equity
    if equity and (market := tested.preparation.features.market):
        # The index is now zero on a later day.
        rise = -preparation.features.market_level(np.array([market.latest]))[0]
        equity = equity.model_copy(update={"centre": equity.centre + rise})
    return Model(
        equity=equity,
        sales=sales,
        preparation=preparation,
        members=[
            new.with_smearing(old.target.smearing)
            for new, old in zip(fitted, tested.members, strict=True)
        ],
        blend=tested.blend,
        ranges=tested.ranges,
        about=about.model_copy(update={"includes_test_sales": True}),
    )


def screened_sales(splits: Splits, test_prices: pd.Series, params: Params) -> Screened:
    """What the refit's screen makes of every sale, for a report that comes before the refit."""
    fold = impute_fold(_whole(splits.all_sales(test_prices), splits.plan), params.section(Impute))[
        1
    ]
    return screen_sales(fold.train, params.section(Features), params.seed, fold.plan)


def _whole(sales: Sales, plan: FoldPlan) -> Fold:
    rows = sales.rows()
    return Fold(FINAL, rows, rows.take(slice(0)), plan)


def _prepared(sales: Sales, plan: FoldPlan, params: Params) -> tuple[KnownSales, Preparation, Rows]:
    """In a function of its own, so that the unprepared rows are freed before the fits."""
    steps = params.section(Impute), params.section(Features), params.section(Encode)
    preparation, fold = prepare(_whole(sales, plan), *steps, params.seed)
    return KnownSales.of(sales, preparation.features), preparation, fold.train


def _fit(candidate: Candidate, rows: Rows, threads: int) -> Member:
    return candidate.fit(rows, threads)[0]
