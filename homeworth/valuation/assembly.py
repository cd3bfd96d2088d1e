"""Putting a model file together: the tested one from its parts, and the refitted one from that."""

from typing import Any

import numpy as np
import pandas as pd

from homeworth import __version__
from homeworth.models.blend import Contest
from homeworth.models.member import Member, Recipe
from homeworth.models.workers import Workers
from homeworth.params.sections import Metric, Train
from homeworth.prepare.preparation import Preparation
from homeworth.reading.dates import day_text
from homeworth.reading.schema import Schema
from homeworth.sampling.rows import Facts, Rows
from homeworth.scoring.metrics import all_metrics
from homeworth.valuation.model import Model
from homeworth.valuation.ranges import Evidence, fit_ranges
from homeworth.valuation.sales import KnownSales

ROWS_SIDE_BY_SIDE = 200_000


def tested_model(
    schema: Schema,
    homes: pd.DataFrame,
    prices: np.ndarray,
    preparation: Preparation,
    members: list[Member],
    contest: Contest,
    facts: Facts,
    metric: Metric,
    level: float,
    seed: int,
) -> tuple[Model, pd.DataFrame]:
    """`facts` are the judged rows', each from its own fold. Also returns their ranges."""
    blend, estimates = contest.winner, contest.estimates[contest.best].to_numpy()
    rows = Rows.of(schema, homes.loc[facts.row])
    evidence = Evidence(rows, facts, blend.logs(estimates), blend.disagreement(contest.estimates))
    ranges, low, high = fit_ranges(evidence, preparation.features.index, level, seed)
    sales = KnownSales.of(schema, homes, prices)
    figures = all_metrics(facts.price, estimates, facts.fold)
    about = {
        "homeworth": __version__,
        "best": contest.best,
        "weights": blend.weights,
        "metric": metric,
        "cv": {name: None if np.isnan(value) else float(value) for name, value in figures.items()},
        "level": level,
        **_trained_on(sales, refitted=False),
    }
    model = Model(
        sales=sales,
        preparation=preparation,
        members=members,
        blend=blend,
        ranges=ranges,
        about=about,
    )
    return model, pd.DataFrame({"low": low, "high": high}, index=facts.row)


def refitted_model(
    tested: Model,
    sales: KnownSales,
    preparation: Preparation,
    prepared: Rows,
    train: Train,
    seed: int,
    workers: Workers,
) -> Model:
    """The same settings, weights and ranges, fitted on more sales. It chooses nothing."""
    jobs = [(Recipe.of(member, train, seed), prepared) for member in tested.members]
    # Each fit makes its own copies of the matrix, so large ones take turns.
    batches = [[job] for job in jobs] if len(prepared) > ROWS_SIDE_BY_SIDE else [jobs]
    fitted = (member for batch in batches for member in workers.run(_fit, batch, len(batch)))
    members = [
        new.smeared(old.target.smearing) for new, old in zip(fitted, tested.members, strict=True)
    ]
    about = tested.about | _trained_on(sales, refitted=True)
    return Model(
        sales=sales,
        preparation=preparation,
        members=members,
        blend=tested.blend,
        ranges=tested.ranges,
        about=about,
    )


def _fit(recipe: Recipe, rows: Rows, threads: int) -> Member:
    return recipe.fit(rows, threads)[0]


def _trained_on(sales: KnownSales, refitted: bool) -> dict[str, Any]:
    return {
        "target": sales.columns.target,
        "columns": [column.name for column in sales.columns.columns],
        "sales": len(sales.prices),
        "period": [day_text(day) for day in sales.period] if sales.period else None,
        "includes_test_sales": refitted,
    }
