"""Fit the scaler that turns each fold into matrices, and report each stratum's share."""

from homeworth.ingestion.account import Account
from homeworth.params.file import Params
from homeworth.params.sections import Encode
from homeworth.prepare.scale import Scaler
from homeworth.sampling.storage import StoredFolds, read_splits
from homeworth.writing.tables import write_figures
from stages.common import paths
from stages.common.running import run_stage


def main(params: Params) -> None:
    layers = [paths.IMPUTED, paths.FEATURED, paths.ENCODED]
    for fold in StoredFolds.of(read_splits(paths.SPLITS), layers):
        Scaler.fit(fold.train, params.section(Encode)).save(paths.SCALERS / f"{fold.name}.zip")
    write_figures(paths.METRICS / "strata.csv", Account.open(paths.ACCOUNT).strata)


if __name__ == "__main__":
    run_stage(main)
