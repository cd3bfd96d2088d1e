"""Blend the models, pick the winner by cross-validation, and write it as the tested model."""

from homeworth.models.member import Member
from homeworth.params.file import Params
from homeworth.preparation.encode import Encoder
from homeworth.preparation.features.pipeline import FeaturePipeline
from homeworth.preparation.impute import Imputer
from homeworth.preparation.preparation import Preparation
from homeworth.preparation.scale import Scaler
from homeworth.sales.folds import FINAL
from homeworth.sales.storage import StoredFolds, read_splits
from homeworth.training.selection import select
from homeworth.training.train import TrainingResult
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
