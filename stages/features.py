"""Add formulas, the market index, area premiums and neighbours to each fold."""

from functools import partial

from homeworth.params.file import Params
from homeworth.params.sections import Features
from homeworth.sales.storage import StoredFolds, read_splits
from homeworth.training.folds import add_features
from stages.common import paths
from stages.common.running import run_stage


def main(params: Params) -> None:
    folds = StoredFolds.of(read_splits(paths.SPLITS), [paths.IMPUTED])
    add = partial(add_features, settings=params.section(Features), seed=params.seed)
    folds.add_layer(add, paths.FEATURED).save(paths.FEATURED / paths.STEP)


if __name__ == "__main__":
    run_stage(main)
