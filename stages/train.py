"""Fit one entry of `models` on every fold, and then on all training rows."""

from functools import partial
from time import perf_counter

from homeworth.files import write_json, write_parquet
from homeworth.models.training import train_model
from homeworth.models.workers import open_workers
from homeworth.params.file import Params
from homeworth.params.sections import Train
from homeworth.sampling.passes import Pass, stored_folds
from stages import paths
from stages.running import run_stage


def main(params: Params, name: str) -> None:
    start = perf_counter()
    with open_workers() as workers:
        trained = train_model(
            name,
            params.model(name),
            params.section(Train),
            params.seed,
            partial(Pass.read, paths.MATRICES),
            stored_folds(paths.MATRICES),
            workers,
        )
    folder = paths.TRAINED / name
    write_json(folder / paths.MODEL_ACCOUNT, {**trained.account, "seconds": perf_counter() - start})
    trained.member.save(folder / paths.MEMBER)
    write_parquet(folder / paths.OUT_OF_FOLD, trained.out_of_fold)
    write_parquet(folder / paths.TEST_ESTIMATES, trained.test)


if __name__ == "__main__":
    run_stage(main, uses_xgboost=True)
