"""The whole study on one page."""

from typing import Any

import numpy as np
import pandas as pd

from homeworth.checks.account import Account
from homeworth.checks.brake import RULES
from homeworth.evaluation.breakdown import misses_by_confidence
from homeworth.evaluation.evaluate import Evaluation
from homeworth.evaluation.outcome import outcome_text
from homeworth.evaluation.verdict import weakest
from homeworth.evaluation.worst import in_common, worst_of
from homeworth.numerics.metrics import all_metrics, floored
from homeworth.params.sections import Report
from homeworth.pricing.effects import MAIN_COLUMNS, against_the_trends
from homeworth.pricing.model import Model
from homeworth.reports.charts import errors, maps, models
from homeworth.reports.charts.canvas import as_data_uri, style
from homeworth.reports.pages import render, study_lines
from homeworth.sales.folds import Splits

MAX_IMPORTANT = 15
WORST_MISSES, EXAMPLES = 10, 3
MAX_PHRASES = 20


@style()
def study_page(
    model: Model, evaluation: Evaluation, splits: Splits, account: Account, settings: Report
) -> str:
    """`model` is the tested one."""
    schema, market, sales = model.sales.columns, model.preparation.features.market, evaluation.sales
    homes = (splits.test if evaluation.on_test else splits.train).homes.loc[sales.index]
    prices = sales["price"].to_numpy()
    ratios = floored(sales["estimate"].to_numpy(), prices) / prices
    is_usual = sales["suspected"].isna().to_numpy()
    importance = model.importance()
    main = [
        name
        for name in importance["column"]
        if name in {*model.sales.extremes, *model.sales.categories}
    ]
    worst, outcome = worst_of(sales), evaluation.outcome
    traits = [*([schema.date.name] if schema.date else []), *main[:MAX_IMPORTANT]]
    rows = "test sales" if evaluation.on_test else "out of fold"
    scatter = errors.estimate_against_price(
        prices, sales[["estimate"]].set_axis(["Each dot is a sale"], axis=1), rows, size=4.0
    )
    has_places = schema.coordinates and homes[schema.coordinate_names[0]].notna().any()
    return render(
        "study.html",
        settings,
        info=model.info,
        counts=account.counts,
        account=account,
        schema=schema,
        scored_on="test" if evaluation.on_test else "cv",
        evaluation=evaluation,
        n_screened=int(evaluation.review["estimate"].count()),
        n_scored=len(sales),
        brakes=[
            (
                each.text,
                evaluation.review[evaluation.review["reason"] == each.reason]
                .head(EXAMPLES)
                .to_dict("records"),
            )
            for each in evaluation.brakes
        ],
        suspected=sales["suspected"].value_counts().to_dict(),
        apart=all_metrics(
            prices[is_usual],
            sales["estimate"].to_numpy()[is_usual],
            np.zeros(is_usual.sum(), dtype=int),
        ),
        rules=RULES,
        typical_miss=np.median(np.abs(ratios - 1)),
        typical_amount=np.median(np.abs(sales["estimate"] - prices)),
        baseline_rule=evaluation.baseline_rule,
        baseline_miss=np.median(np.abs(sales["baseline"] / prices - 1)),
        leaderboard=evaluation.leaderboard.to_dict("records"),
        coverage=_by_grouping(evaluation.coverage),
        study=study_lines(evaluation.ratio_study),
        at_market=settings.standard.model_copy(update={"level": 1.0}),
        scatter=as_data_uri(scatter),
        error_map=as_data_uri(
            maps.coloured(schema, homes, 100 * (ratios - 1), "estimate above price, %")
        )
        if has_places
        else None,
        market=as_data_uri(models.market_index(market, outcome)) if market else None,
        outcome=outcome_text(market, outcome) if market and outcome is not None else None,
        weakest=weakest(evaluation.coverage, settings.label),
        by_confidence=misses_by_confidence(sales).to_dict("records"),
        n_worst=len(worst),
        in_common=in_common(sales, homes[traits], settings.label),
        forecast=market,
        phrases={name: _strongest(each) for name, each in model.phrases().groupby("column")},
        importance=importance.head(MAX_IMPORTANT).to_dict("records"),
        effects=[_effect(model, name, settings) for name in main[:MAIN_COLUMNS]],
        against=against_the_trends(model.explainer),
        monotone=schema.monotone,
        equity=model.equity,
        shown_columns=[*schema.labels[:1], *([schema.date.name] if schema.date else []), *main[:3]],
        worst=[
            {
                "source": account.sources.loc[sales.index[at]].to_dict(),
                "figures": sales.iloc[at].to_dict(),
                "ratio": ratios[at],
                "cells": homes.iloc[at].to_dict(),
            }
            for at in worst[:WORST_MISSES]
        ],
    )


def _strongest(phrases: pd.DataFrame) -> dict[str, list[dict[str, Any]]]:
    """Without a word that nearly always comes in one pair, which says it better."""
    words = phrases.assign(word=phrases["phrase"].str.split()).explode("word")
    in_pairs = words[words["word"] != words["phrase"]].groupby("word")["share"].max()
    phrases = phrases[~(phrases["phrase"].map(in_pairs) > 0.8 * phrases["share"])]
    sides = {"Raises": phrases["effect"] > 0, "Lowers": phrases["effect"] < 0}
    return {
        side: phrases[own].head(MAX_PHRASES).to_dict("records")
        for side, own in sides.items()
        if own.any()
    }


def _by_grouping(table: pd.DataFrame) -> dict[str, list[dict[str, Any]]]:
    """Within each, the worst group first."""
    return {
        by: lines.sort_values("mdape", ascending=False, kind="stable").to_dict("records")
        for by, lines in table.groupby("by", sort=False)
    }


def _effect(model: Model, name: str, settings: Report) -> dict[str, Any]:
    curve = model.effect(name)
    if len(curve) == 2 and set(curve["value"]) == {0, 1}:
        curve["value"] = curve["value"].map({0: "no", 1: "yes"})
    if not pd.api.types.is_numeric_dtype(curve["value"]):
        return {
            "column": name,
            "picture": None,
            "bars": curve.sort_values("estimate", ascending=False).to_dict("records"),
        }
    return {
        "column": name,
        "picture": as_data_uri(models.effect(settings.label(name), curve)),
        "bars": [],
    }
