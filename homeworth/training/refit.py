"""Fitting the winner's settings again on every sale. It chooses nothing."""

import numpy as np
import pandas as pd

from homeworth.checks.baseline import are_far
from homeworth.frames import release_memory
from homeworth.models.member import Candidate, Member
from homeworth.numerics.metrics import floored
from homeworth.params.file import Params
from homeworth.params.sections import Encode, Features, Impute, Train
from homeworth.preparation.features.pipeline import Screened
from homeworth.preparation.preparation import Preparation
from homeworth.pricing.known_sales import KnownSales
from homeworth.pricing.model import Model
from homeworth.sales.folds import FINAL, Fold, FoldPlan, Sales, Splits
from homeworth.sales.rows import Rows
from homeworth.training.folds import prepare
from homeworth.training.workers import Workers

# Each fit makes its own copies of the matrix, so past this many rows they take turns.
MAX_ROWS_SIDE_BY_SIDE = 200_000


def refit(
    tested: Model, splits: Splits, test_prices: pd.Series, params: Params, workers: Workers
) -> Model:
    """The tested model's settings, weights and ranges, on the training and the test sales."""
    screened = screened_sales(tested, splits.test.with_prices(test_prices)).rows
    sales, preparation, rows = _prepared(
        splits.all_sales(test_prices), screened, splits.plan, params
    )
    # Descriptions can outweigh all else, and the fits need the memory.
    del splits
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
        about=tested.about.model_copy(update={"includes_test_sales": True}),
    )


def screened_sales(tested: Model, test: Sales, estimates: np.ndarray | None = None) -> Screened:
    """The sales that the model which ships does not learn from.

    They are the training sales that the tested model did not learn from, and the test sales that
    are far from its `estimates`. Those are still scored, so the test is not flattered.
    """
    own, params = tested.preparation.features.screened, tested.about.params or {}
    if not (params["features"]["screen"] and params["train"]["refit"] and len(test) >= 10):
        return own
    rows = test.rows()
    if estimates is None:
        # Through a copy, so that its index of the homes is not kept.
        estimates = tested.estimates(tested.sales.model_copy().rows_of(test.homes))
    residuals = pd.Series(np.log(test.prices / floored(estimates, test.prices)))
    # A forecast of the market misses all of a quarter's sales alike.
    by_quarter = residuals.groupby(np.nan_to_num(rows.meta.day) // 91)
    residuals -= by_quarter.transform("median").where(
        by_quarter.transform("size") >= 20, residuals.median()
    )
    far = are_far(residuals.to_numpy()) & ~rows.meta.vouched
    return Screened(
        rows=np.concatenate([own.rows, rows.meta.row[far]]),
        estimates=np.concatenate([own.estimates, estimates[far]]),
    )


def _prepared(
    sales: Sales, screened: np.ndarray, plan: FoldPlan, params: Params
) -> tuple[KnownSales, Preparation, Rows]:
    """In a function of its own, so that the unprepared rows are freed before the fits."""
    rows = sales.rows()
    rows = rows.take(~np.isin(rows.meta.row, screened))
    features = params.section(Features).model_copy(update={"screen": False})
    steps = params.section(Impute), features, params.section(Encode)
    preparation, fold = prepare(Fold(FINAL, rows, rows.take(slice(0)), plan), *steps, params.seed)
    return KnownSales.of(sales, preparation.features, screened), preparation, fold.train


def _fit(candidate: Candidate, rows: Rows, threads: int) -> Member:
    return candidate.fit(rows, threads)[0]
