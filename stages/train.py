"""Fit one entry of `models` on every fold, and then on all training rows."""

from homeworth.models.registry import ModelEntry
from homeworth.params.file import Params
from homeworth.params.sections import Train
from homeworth.sales.folds import Fold
from homeworth.sales.prepared import read_prepared
from homeworth.sales.storage import read_splits
from homeworth.training.train import train
from homeworth.training.workers import open_workers
from stages.common import paths
from stages.common.folds import prepared_folds
from stages.common.running import run_stage


def main(params: Params, name: str) -> None:
    entry = ModelEntry.parse(name, params.model(name), params.seed)
    folds = prepared_folds(read_splits(paths.SPLITS))

    def final() -> Fold:
        return read_prepared(folds.without_features()[-1], paths.TRAIN, paths.TEST)

    with open_workers() as workers:
        trained = train(entry, folds[:-1], final, params.section(Train), params.seed, workers)
    trained.result.save(paths.TRAINED / name / paths.RESULT)
    if trained.result.is_storable:
        trained.member.save(paths.TRAINED / name / paths.MEMBER)


if __name__ == "__main__":
    run_stage(main)
