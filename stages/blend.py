"""Blend the models, pick the winner by cross-validation, and write it as the tested model."""

from homeworth.features.pipeline import FeaturePipeline
from homeworth.models.member import Member
from homeworth.models.training import TrainingResult
from homeworth.params.file import Params
from homeworth.prepare.encode import Encoder
from homeworth.prepare.impute import Imputer
from homeworth.prepare.preparation import Preparation
from homeworth.prepare.scale import Scaler
from homeworth.sampling.folds import FINAL
from homeworth.sampling.storage import StoredFolds, read_splits
from homeworth.valuation.selection import select
from stages.common import paths
from stages.common.running import run_stage


def main(params: Params) -> None:
    splits = read_splits(paths.SPLITS)
    model, selection = select(
        sales=splits.train,
        folds=StoredFolds.of(splits, [paths.FEATURED]).without_features()[:-1],
        results=[
            TrainingResult.open(paths.TRAINED / name / paths.RESULT)
            for name in params.model_names()
        ],
        member=lambda name: Member.open(paths.TRAINED / name / paths.MEMBER, is_trusted=True),
        preparation=Preparation(
            imputer=Imputer.open(paths.IMPUTED / paths.STEP),
            features=FeaturePipeline.open(paths.FEATURED / paths.STEP),
            encoder=Encoder.open(paths.ENCODED / paths.STEP),
            scaler=Scaler.open(paths.scaler(FINAL)),
        ),
        params=params,
    )
    model.save(paths.TESTED_MODEL)
    selection.save(paths.SELECTION)


if __name__ == "__main__":
    run_stage(main)
