"""Blend the models, pick the winner by cross-validation, and write it as the tested model."""

import pandas as pd

from homeworth.files import read_parquet, write_parquet
from homeworth.models.blend import hold_contest
from homeworth.models.member import Member
from homeworth.params.file import Params
from homeworth.params.sections import Ranges, Train
from homeworth.prepare.encode import Encoder
from homeworth.prepare.features import FeatureMaker
from homeworth.prepare.impute import Imputer
from homeworth.prepare.preparation import Preparation
from homeworth.reading.schema import Schema
from homeworth.sampling.passes import Pass, stored_folds
from homeworth.sampling.rows import Facts
from homeworth.valuation.assembly import tested_model
from stages import paths
from stages.running import run_stage


def main(params: Params) -> None:
    metric = params.section(Train).metric
    folds = (Pass.read(paths.MATRICES, fold, tags=[]) for fold in stored_folds(paths.MATRICES))
    judged = Facts.joined([each.apply.facts for each in folds])
    estimates = pd.DataFrame(
        {
            name: read_parquet(paths.TRAINED / name / paths.OUT_OF_FOLD)["estimate"]
            for name in params.model_names()
        }
    )
    contest = hold_contest(estimates, judged.price, judged.fold, metric)
    model, ranges = tested_model(
        Schema.open(paths.SCHEMA),
        read_parquet(paths.TRAINING_HOMES),
        read_parquet(paths.TRAINING_SALES)["price"].to_numpy(),
        Preparation(
            imputer=Imputer.open(paths.IMPUTER),
            features=FeatureMaker.open(paths.FEATURE_MAKER),
            encoder=Encoder.open(paths.ENCODER),
        ),
        [Member.open(paths.TRAINED / name / paths.MEMBER) for name in contest.winner.weights],
        contest,
        judged,
        metric,
        params.section(Ranges).level,
        params.seed,
    )
    model.save(paths.TESTED_MODEL)
    contest.blend.save(paths.BLENDED / paths.BLEND)
    write_parquet(paths.BLENDED / paths.OUT_OF_FOLD, contest.estimates)
    write_parquet(paths.BLENDED / paths.OUT_OF_FOLD_RANGES, ranges)


if __name__ == "__main__":
    run_stage(main, uses_xgboost=True)
