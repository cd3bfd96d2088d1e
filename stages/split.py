"""Cut each pass into the matrices that models read, and report each stratum's share."""

import pandas as pd

from homeworth.files import read_json
from homeworth.params.file import Params
from homeworth.reading.output import write_figures
from homeworth.sampling.passes import as_matrices, read_passes
from stages import paths
from stages.running import run_stage


def main(params: Params) -> None:
    for prepared in read_passes(paths.ENCODED):
        as_matrices(prepared).write(paths.MATRICES)
    write_figures(paths.STRATA, pd.DataFrame(read_json(paths.STRATUM_SHARES)))


if __name__ == "__main__":
    run_stage(main)
