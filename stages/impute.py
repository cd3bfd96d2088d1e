"""Fill in each fold's missing values from that fold's own training rows."""

from functools import partial

from homeworth.params.file import Params
from homeworth.params.sections import Impute
from homeworth.sales.storage import StoredFolds, read_splits
from homeworth.training.folds import impute_fold
from stages.common import paths
from stages.common.running import run_stage


def main(params: Params) -> None:
    folds = StoredFolds.of(read_splits(paths.SPLITS))
    impute = partial(impute_fold, settings=params.section(Impute))
    folds.add_layer(impute, paths.IMPUTED).save(paths.IMPUTED / paths.STEP)


if __name__ == "__main__":
    run_stage(main)
