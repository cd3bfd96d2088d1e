"""Add ratios, the market index, neighbours and area premiums to each pass."""

from functools import partial

from homeworth.params.file import Params
from homeworth.params.sections import Features
from homeworth.prepare.features import fit_features
from homeworth.sampling.passes import prepare_passes, read_passes
from stages import paths
from stages.running import run_stage


def main(params: Params) -> None:
    fit = partial(fit_features, params.section(Features), params.seed)
    prepare_passes(fit, read_passes(paths.IMPUTED), paths.FEATURED).save(paths.FEATURE_MAKER)


if __name__ == "__main__":
    run_stage(main)
