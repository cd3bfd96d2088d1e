"""Cut the sales into passes, and fill each pass's gaps from its own fit rows."""

from functools import partial

from homeworth.files import read_json, read_parquet
from homeworth.params.file import Params
from homeworth.params.sections import Impute
from homeworth.prepare.impute import fit_imputer
from homeworth.reading.schema import Schema
from homeworth.sampling.passes import make_passes, prepare_passes
from homeworth.sampling.rows import Rows
from stages import paths
from stages.running import run_stage


def main(params: Params) -> None:
    schema = Schema.open(paths.SCHEMA)
    training = Rows.of(
        schema, read_parquet(paths.TRAINING_HOMES), read_parquet(paths.TRAINING_SALES)
    )
    test = Rows.of(schema, read_parquet(paths.TEST_HOMES), read_parquet(paths.TEST_ROLES))
    passes = make_passes(training, test, **read_json(paths.PLAN))
    fit = partial(fit_imputer, params.section(Impute))
    prepare_passes(fit, passes, paths.IMPUTED).save(paths.IMPUTER)


if __name__ == "__main__":
    run_stage(main)
