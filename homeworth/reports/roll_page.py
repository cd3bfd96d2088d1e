"""A reassessment on one page."""

import shlex
from typing import Any

import numpy as np

from homeworth.params.sections import Report
from homeworth.pricing.effects import against_the_trends
from homeworth.reassessment.comparison import NEW, PRIOR
from homeworth.reassessment.desk_review import to_review
from homeworth.reassessment.movement import movement
from homeworth.reassessment.review import RollReview
from homeworth.reassessment.roll import Roll
from homeworth.reports.charts import maps
from homeworth.reports.charts.canvas import as_data_uri, style
from homeworth.reports.charts.errors import ratio_against_value
from homeworth.reports.pages import render, study_lines

MOVERS = 10
# A browser is slow with more rows than this.
MAX_LISTED = 5_000
TITLES = {NEW: "New values", PRIOR: "Values in force"}


@style()
def roll_page(review: RollReview, settings: Report) -> str:
    roll, model, comparison = review.roll, review.model, review.comparison
    schema, value, change = model.sales.columns, roll.amounts("value"), roll.amounts("change")
    has_both, prior = np.isfinite(change), roll.amounts("prior")
    has_prior, picture = bool(has_both.any()), None
    if schema.coordinates and roll.homes[schema.coordinate_names[0]].notna().any():
        shown, title = (100 * change, "change, %") if has_prior else (value, "value")
        picture = as_data_uri(maps.coloured(schema, roll.homes, shown, title, np.nanmedian(shown)))
    values = {TITLES[name]: comparison.sales[name].to_numpy() for name in comparison.studies}
    pictures = ratio_against_value(comparison.sales["price"].to_numpy(), values, roll.level)
    factors, rise = review.time_factors(), np.where(has_both, roll.level * value - prior, np.nan)
    listed, is_set = to_review(roll)[:MAX_LISTED], roll.figures["override"] != ""
    moves = {
        "Up by the largest share": change,
        "Down by the largest share": -change,
        "Up by the largest amount": rise,
        "Down by the largest amount": -rise,
    }
    example = " ".join(roll.ids.iloc[listed[0] if len(listed) else 0])
    return render(
        "roll.html",
        settings,
        review=review,
        roll=roll,
        info=model.info,
        total=np.nansum(value),
        has_prior=has_prior,
        n_compared=int(has_both.sum()),
        totals=(prior[has_both].sum(), roll.level * value[has_both].sum()),
        whole_prior=np.nansum(prior),
        median_change=np.nanmedian(change) if has_prior else np.nan,
        studies={TITLES[name]: study_lines(study) for name, study in comparison.studies.items()},
        ratio_pictures=dict(zip(values, map(as_data_uri, pictures), strict=True)),
        spikes={TITLES[name]: spike for name, spike in review.chasing.spikes.items()},
        map=picture,
        changes={by: list(each.itertuples()) for by, each in review.changes_by_group().items()},
        to_review=_parcels(roll, listed),
        overrides=_parcels(roll, np.flatnonzero(is_set)[:MAX_LISTED]),
        n_overrides=int(is_set.sum()),
        movement=movement(roll).to_dict("index"),
        land_total=np.nansum(roll.amounts("land")),
        command=f"homeworth explain --id {shlex.quote(example)} -o parcel.html",
        movers={title: _movers(roll, each) for title, each in moves.items()},
        factors=list(zip(factors.index, factors.to_numpy().tolist(), strict=True)),
        has_trends="trends" in model.preparation.features.steps,
        equity=model.equity,
        against=against_the_trends(model.explainer),
        monotone=schema.monotone,
    )


def _movers(roll: Roll, moves: np.ndarray) -> list[dict[str, Any]]:
    rows = np.argsort(-moves, kind="stable")[:MOVERS]
    return _parcels(roll, rows[moves[rows] > 0])


def _parcels(roll: Roll, rows: np.ndarray) -> list[dict[str, Any]]:
    ids, kept = (each.iloc[rows].to_numpy() for each in (roll.ids, roll.kept))
    return [
        {"id": " ".join(own), "about": " ".join(filter(None, about))} | figures
        for own, about, figures in zip(
            ids, kept, roll.figures.iloc[rows].to_dict("records"), strict=True
        )
    ]
