"""Fit one entry of `models` on every fold, and then on all training rows."""

from homeworth.models.registry import ModelEntry
from homeworth.models.training import train
from homeworth.models.workers import open_workers
from homeworth.params.file import Params
from homeworth.params.sections import Train
from homeworth.prepare.preparation import scale_fold
from homeworth.prepare.scale import Scaler
from homeworth.sampling.folds import Fold
from homeworth.sampling.storage import StoredFolds, read_splits
from stages.common import paths
from stages.common.running import run_stage


def scaled(fold: Fold) -> Fold:
    return scale_fold(fold, Scaler.open(paths.SCALERS / f"{fold.name}.zip"))


def main(params: Params, name: str) -> None:
    entry = ModelEntry.parse(name, params.model(name), params.seed)
    layers = [paths.IMPUTED, paths.FEATURED, paths.ENCODED]
    folds = StoredFolds.of(read_splits(paths.SPLITS), layers).then(scaled)
    with open_workers() as workers:
        trained = train(entry, folds, params.section(Train), params.seed, workers)
    trained.result.save(paths.TRAINED / name / paths.RESULT)
    if trained.result.is_storable:
        trained.member.save(paths.TRAINED / name / paths.MEMBER)


if __name__ == "__main__":
    run_stage(main)
