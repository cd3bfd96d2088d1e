"""Turn each fold's categories into numbers, and put its numbers on one scale."""

from homeworth.params.file import Params
from homeworth.params.sections import Encode
from homeworth.preparation.encode import Encoder
from homeworth.preparation.scale import Scaler
from homeworth.sales.folds import Fold
from homeworth.sales.storage import StoredFolds, read_splits
from homeworth.training.folds import encode_fold
from stages.common import paths
from stages.common.running import run_stage


def main(params: Params) -> None:
    settings = params.section(Encode)

    def encode(fold: Fold) -> tuple[Encoder, Fold]:
        encoder, fold = encode_fold(fold, settings)
        # Applied as a fold is read, since scaled copies of all folds would double the disk.
        Scaler.fit(fold.train, settings).save(paths.scaler(fold.name))
        return encoder, fold

    folds = StoredFolds.of(read_splits(paths.SPLITS), [paths.IMPUTED, paths.FEATURED])
    folds.add_layer(encode, paths.ENCODED).save(paths.ENCODED / paths.STEP)


if __name__ == "__main__":
    run_stage(main)
