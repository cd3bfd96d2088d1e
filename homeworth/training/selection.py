"""Model selection: weigh the models, pick the winner by cross-validation, and calibrate it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from homeworth import __version__
from homeworth.archive import Stored
from homeworth.frames import Frame
from homeworth.models.blend import Blend, blend_out_of_fold
from homeworth.models.member import Member
from homeworth.numerics.metrics import all_metrics
from homeworth.params.file import Params
from homeworth.params.sections import BLEND, Metric, Ranges, Roll, Train
from homeworth.preparation.preparation import Preparation
from homeworth.pricing.about import About, Measured
from homeworth.pricing.equity import fit_equity
from homeworth.pricing.known_sales import KnownSales
from homeworth.pricing.model import Model
from homeworth.pricing.ranges import Estimated, fit_ranges
from homeworth.sales.folds import Fold, Sales
from homeworth.sales.rows import Evidence, Metadata
from homeworth.training.leaderboard import Scored, leaderboard
from homeworth.training.train import TrainingResult


class Selection(Stored):
    """The frames have a row for each validation row, under its position in the user's table."""

    metric: Metric
    best: str
    # Of all the models that can be stored, whether or not it won.
    blend: Blend
    # Each model's out-of-fold estimates, and the blend's if there are several.
    estimates: Frame
    # The winner's `low` and `high`.
    ranges: Frame
    # The settings that all of it rests on.
    params: dict[str, Any]

    @property
    def is_chosen(self) -> bool:
        """Whether the user named the winner."""
        return bool(self.params["train"]["winner"] != "auto")

    @property
    def is_reassessment(self) -> bool:
        return "roll" in self.params


def select(
    sales: Sales,
    folds: Iterable[Fold],
    results: Sequence[TrainingResult],
    member: Callable[[str], Member],
    preparation: Preparation,
    params: Params,
) -> tuple[Model, Selection]:
    """`sales` are the training sales, and `folds` those of the cross-validation.

    `member` gives a fitted model by its name, and is asked only for those that are needed.
    """
    settings = params.section(Train)
    metric, level = settings.metric, params.section(Ranges).level
    meta, evidence = _validation_rows(folds)
    estimates = pd.DataFrame({each.name: each.out_of_fold for each in results}, index=meta.row)
    storable = [each.name for each in results if each.is_storable]
    blend = Blend.fit(estimates[storable], meta.price, metric)
    if len(storable) > 1:
        estimates[BLEND] = blend_out_of_fold(estimates[storable], meta.price, meta.fold, metric)
        storable.append(BLEND)
    scored = Scored(meta.price, meta.fold, meta.group, estimates)
    # Rounded, so that a blend that is one model does not beat that model by its last digit.
    best = min(storable, key=lambda name: float(f"{scored.fold_errors(name, metric).mean():.10g}"))
    best = best if settings.winner == "auto" else settings.winner
    winner, equity = blend if best == BLEND else blend.of_one(best), None
    disagreement = winner.disagreement(estimates)
    if params.section(Roll).equity:
        market = preparation.features.market_level(meta.day)
        equity, estimates = fit_equity(estimates, best, meta, market, metric)
        scored = replace(scored, estimates=estimates)
    winners = estimates[best].to_numpy()

    estimated = Estimated(
        homes=sales.loc(meta.row).rows(),
        evidence=evidence,
        log_estimates=winner.logs(winners),
        day=meta.day,
        offset=meta.offset,
        disagreement=disagreement,
    )
    ranges, ends = fit_ranges(estimated, preparation.features.market, level, params.seed)
    figures = all_metrics(meta.price, winners, meta.fold)
    errors = ends.pop("error")
    about = About(
        measured=Measured.of(meta.price, ends.assign(estimate=winners), on_test=False),
        homeworth=__version__,
        best=best,
        metric=metric,
        cv={name: None if np.isnan(value) else value for name, value in figures.items()},
        includes_test_sales=False,
        params=training_params(params),
        leaderboard=leaderboard(metric, best, blend.weights, scored),
    )
    model = Model(
        sales=KnownSales.of(sales, preparation.features),
        preparation=preparation,
        members=[member(name) for name in winner.weights],
        blend=winner,
        equity=equity,
        ranges=ranges,
        about=about,
    )
    model = model.calibrated_for_blanks(sales.homes.index.get_indexer(meta.row), errors.to_numpy())
    return model, Selection(
        metric=metric,
        best=best,
        blend=blend,
        estimates=estimates,
        ranges=ends,
        params=training_params(params),
    )


def _validation_rows(folds: Iterable[Fold]) -> tuple[Metadata, Evidence]:
    metas, evidences = [], []
    for fold in folds:
        assert fold.evidence
        metas.append(fold.validation.meta)
        evidences.append(fold.evidence)
    return Metadata.concatenate(metas), Evidence.concatenate(evidences)


def training_params(params: Params) -> dict[str, Any]:
    """What the model depends on. How it is reported, and what it prices, are no part of it."""
    values = params.with_defaults(without=("report", "predict"))
    if roll := values.get("roll"):
        values["roll"] = {name: roll[name] for name in ("as_of", "equity")}
    return values
