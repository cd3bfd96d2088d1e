"""Preparing a fold: each step is fitted on its training rows, and applied to both sides."""

from collections.abc import Callable
from dataclasses import replace

from homeworth.checks.screen import screen_sales
from homeworth.console import log
from homeworth.params.sections import Encode, Features, Impute
from homeworth.preparation.encode import Encoder
from homeworth.preparation.features.pipeline import FeaturePipeline
from homeworth.preparation.impute import Imputer
from homeworth.preparation.preparation import Preparation
from homeworth.preparation.scale import Scaler
from homeworth.sales.folds import FINAL, Fold, without_prices
from homeworth.sales.rows import Rows
from homeworth.tables.text import match_name


def prepare(
    fold: Fold, impute: Impute, features: Features, encode: Encode, seed: int
) -> tuple[Preparation, Fold]:
    """All four steps at once. The pipeline runs each in a stage of its own."""
    imputer, fold = impute_fold(fold, impute)
    pipeline, fold = add_features(fold, features, seed)
    encoder, fold = encode_fold(fold, encode)
    scaler = Scaler.fit(fold.train, encode)
    preparation = Preparation(imputer=imputer, features=pipeline, encoder=encoder, scaler=scaler)
    return preparation, scale_fold(fold, scaler)


def impute_fold(fold: Fold, settings: Impute) -> tuple[Imputer, Fold]:
    imputer, train = Imputer.fit_transform(fold.train, settings)
    return imputer, _transformed(fold, train, imputer.transform)


def add_features(fold: Fold, settings: Features, seed: int) -> tuple[FeaturePipeline, Fold]:
    screened = screen_sales(fold.train, settings, seed, fold.plan)
    pipeline, train = FeaturePipeline.fit_transform(fold.train, screened, settings, seed, fold.plan)
    if fold.name == FINAL:
        pipeline.check_formulas(fold.train, settings)
    validation, evidence = pipeline.transform(without_prices(fold.validation))
    validation = validation.with_meta(price=fold.validation.meta.price)
    return pipeline, replace(fold, train=train, validation=validation, evidence=evidence)


def encode_fold(fold: Fold, settings: Encode) -> tuple[Encoder, Fold]:
    ordered = [name for order in settings.ordered for name in order.columns]
    for rule in settings.columns if fold.name == FINAL else ():
        if match_name(rule.column, ordered):
            log.warning(f'encode.columns lists "{rule.column}" in vain: it is in encode.ordered.')
    encoder, train = Encoder.fit_transform(fold.train, settings)
    return encoder, _transformed(fold, train, encoder.transform)


def scale_fold(fold: Fold, scaler: Scaler) -> Fold:
    return _transformed(fold, scaler.transform(fold.train), scaler.transform)


def _transformed(fold: Fold, train: Rows, transform: Callable[[Rows], Rows]) -> Fold:
    validation = transform(without_prices(fold.validation))
    return replace(
        fold, train=train, validation=validation.with_meta(price=fold.validation.meta.price)
    )
