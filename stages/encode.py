"""Turn each pass's categories into numbers, and scale them."""

from functools import partial

from homeworth.params.file import Params
from homeworth.params.sections import Encode
from homeworth.prepare.encode import fit_encoder
from homeworth.sampling.passes import prepare_passes, read_passes
from stages import paths
from stages.running import run_stage


def main(params: Params) -> None:
    fit = partial(fit_encoder, params.section(Encode), params.seed)
    prepare_passes(fit, read_passes(paths.FEATURED), paths.ENCODED).save(paths.ENCODER)


if __name__ == "__main__":
    run_stage(main)
