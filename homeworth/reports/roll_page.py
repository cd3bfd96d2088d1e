"""A reassessment on one page."""

from typing import Any

import numpy as np

from homeworth.params.sections import Report
from homeworth.pricing.effects import against_the_trends
from homeworth.reassessment.comparison import NEW, PRIOR
from homeworth.reassessment.review import RollReview
from homeworth.reassessment.roll import Roll
from homeworth.reports.charts import maps
from homeworth.reports.charts.canvas import as_data_uri, style
from homeworth.reports.charts.errors import ratio_against_value
from homeworth.reports.pages import render, study_lines

MOVERS = 10
_TITLES = {NEW: "New values", PRIOR: "Values in force"}


@style()
def roll_page(review: RollReview, settings: Report) -> str:
    roll, model, comparison = review.roll, review.model, review.comparison
    schema, value, change = model.sales.columns, roll.amounts("value"), roll.amounts("change")
    has_prior = bool(np.isfinite(change).any())
    picture = None
    if schema.coordinates and roll.homes[schema.coordinate_names[0]].notna().any():
        shown, title = (100 * change, "change, %") if has_prior else (value, "value")
        picture = as_data_uri(maps.coloured(schema, roll.homes, shown, title, np.nanmedian(shown)))
    values = {_TITLES[name]: comparison.sales[name].to_numpy() for name in comparison.studies}
    factors = review.time_factors()
    return render(
        "roll.html",
        settings,
        review=review,
        roll=roll,
        info=model.info,
        total=np.nansum(value),
        has_prior=has_prior,
        median_change=np.nanmedian(change) if has_prior else np.nan,
        studies={name: study_lines(study) for name, study in comparison.studies.items()},
        ratio_picture=as_data_uri(
            ratio_against_value(comparison.sales["price"].to_numpy(), values)
        ),
        chasing=review.chasing,
        map=picture,
        changes={by: list(each.itertuples()) for by, each in review.changes_by_group().items()},
        movers={"Up": _movers(roll, change), "Down": _movers(roll, -change)},
        factors=list(zip(factors.index, factors.to_numpy().tolist(), strict=True)),
        has_trends="trends" in model.preparation.features.steps,
        equity=model.equity,
        against=against_the_trends(model.explainer),
        monotone=schema.monotone,
    )


def _movers(roll: Roll, moves: np.ndarray) -> list[dict[str, Any]]:
    rows = np.argsort(-moves, kind="stable")[:MOVERS]
    return [
        {"id": " ".join(roll.ids.iloc[row]), "about": ", ".join(roll.kept.iloc[row])}
        | roll.figures.iloc[row].to_dict()
        for row in rows[moves[rows] > 0]
    ]
