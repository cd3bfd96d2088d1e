"""homeworth predict"""

from argparse import Namespace

from homeworth.cli.options import spelling_of
from homeworth.libraries import preload_xgboost
from homeworth.reading.output import WRITERS, check_output
from homeworth.valuation.model import Model
from homeworth.valuation.pricing import price_file


def run(options: Namespace) -> None:
    check_output(options.output, [options.file, options.model], tuple(WRITERS))
    preload_xgboost()
    model = Model.open(options.model)
    price_file(
        model,
        options.file,
        options.output,
        spelling_of(options),
        options.as_of,
        options.level,
        options.plain,
    )
