"""Turn each fold's categories into numbers."""

from functools import partial

from homeworth.params.file import Params
from homeworth.params.sections import Encode
from homeworth.prepare.preparation import encode_fold
from homeworth.sampling.storage import StoredFolds, read_splits
from stages.common import paths
from stages.common.running import run_stage


def main(params: Params) -> None:
    folds = StoredFolds.of(read_splits(paths.SPLITS), [paths.IMPUTED, paths.FEATURED])
    encode = partial(encode_fold, settings=params.section(Encode))
    folds.add_layer(encode, paths.ENCODED).save(paths.ENCODED / paths.STEP)


if __name__ == "__main__":
    run_stage(main)
