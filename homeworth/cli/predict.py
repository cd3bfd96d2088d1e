"""homeworth predict"""

from argparse import Namespace

from homeworth.cli.options import spelling_of
from homeworth.pricing.files import price_file
from homeworth.pricing.model import Model
from homeworth.tables.writing import WRITERS, check_output


def run(options: Namespace) -> None:
    check_output(options.output, [options.file, options.model], tuple(WRITERS))
    model = Model.open(options.model)
    price_file(
        model,
        options.file,
        options.output,
        spelling_of(options),
        options.as_of,
        options.level,
        options.plain,
        options.partial,
        options.max_fsd,
    )
