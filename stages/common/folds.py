"""Reading the folds as the models see them."""

from homeworth.preparation.scale import Scaler
from homeworth.sales.folds import Splits
from homeworth.sales.storage import StoredFolds
from homeworth.training.folds import scale_fold
from stages.common import paths


def prepared_folds(splits: Splits) -> StoredFolds:
    folds = StoredFolds.of(splits, [paths.IMPUTED, paths.FEATURED, paths.ENCODED])
    return folds.then(lambda fold: scale_fold(fold, Scaler.open(paths.scaler(fold.name))))
