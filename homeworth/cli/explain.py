"""homeworth explain"""

from argparse import Namespace

from homeworth.cli.options import spelling_of
from homeworth.console import log
from homeworth.errors import HomeworthError
from homeworth.files import write_text
from homeworth.reading.schema import Typed
from homeworth.report.valuation_page import valuation_page
from homeworth.valuation.model import Model
from homeworth.valuation.pricing import read_homes
from homeworth.writing.tables import check_output


def run(options: Namespace) -> None:
    check_output(options.output, [options.file, options.model], (".html", ".htm"))
    model = Model.open(options.model)
    table = read_homes(model, options.file, spelling_of(options))
    if not 1 <= options.row <= len(table):
        raise HomeworthError(
            f"--row is {options.row}, but the rows of {table.title} are 1 to {len(table):,}."
        )
    # All rows are typed, since others may show how this one's dates and numbers are spelled.
    typed, row = model.read(table, options.as_of)[0], [options.row - 1]
    home = Typed(
        typed.homes.iloc[row], {name: cells[row] for name, cells in typed.unreadable.items()}
    )
    title = f"Row {options.row:,} of {table.title}"
    write_text(options.output, valuation_page(model, home, title, options.as_of, options.level))
    log.info(f"Wrote {options.output}. It shows real sales.")
