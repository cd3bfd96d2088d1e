"""The command line. Commands import their work only when run, so that --help is instant."""

import argparse
from importlib import import_module
from pathlib import Path
from typing import Any

from homeworth import __version__
from homeworth.console import set_up_process
from homeworth.errors import one_line_errors
from homeworth.libraries import import_quickly

EXAMPLES = ("california", "california-linear", "ames")


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        import_quickly()
    with one_line_errors():
        set_up_process()
        options = _parser().parse_args(arguments)
        import_module(f"homeworth.cli.{options.command}").run(options)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="homeworth", description="Turn a table of property sales into a price model."
    )
    parser.add_argument("--version", action="version", version=f"homeworth {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose.capitalize() + ".")

    init = command("init", "make a project for a file of sales, or for a worked study")
    init.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    source = init.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "--data",
        type=_path,
        metavar="FILE",
        help="the sales: text, a workbook, Parquet, or a folder of them",
    )
    source.add_argument("--example", choices=EXAMPLES, help="a worked study")
    init.add_argument("--target", metavar="COLUMN", help="the price")
    init.add_argument(
        "--to-price",
        type=_path,
        metavar="FILE",
        help="homes to price on every run; columns that they lack are excluded",
    )
    init.add_argument(
        "--metric",
        choices=("rmsle", "rmse", "mae"),
        help="what to tune and rank by (default: rmsle)",
    )
    init.add_argument(
        "--test-size",
        type=float,
        metavar="SHARE",
        help="the share of sales held out for the test (default: 0.2)",
    )
    _add_list(
        init,
        "--id",
        "COLUMN",
        "the home's id, as the sales name it (default: found from the cells)",
    )
    init.add_argument(
        "--convert",
        nargs=2,
        action="append",
        default=[],
        metavar=("DATE", "FACTOR"),
        help="after a change of currency: multiply the prices before this date by this",
    )
    group = init.add_argument_group("for a reassessment")
    _add_list(
        group, "--parcels", "FILE", "joined by the parcel id; the first is the roll", type=_path
    )
    group.add_argument(
        "--as-of", metavar="DATE", help="the day of valuation (default: the last sale)"
    )
    group.add_argument("--prior", metavar="COLUMN", help="the value in force (default: looked for)")
    group.add_argument("--prior-as-of", metavar="DATE", help="the day on which that was set")
    group.add_argument(
        "--use-prior", action="store_const", const=True, help="take it as evidence too"
    )
    _add_spelling(init)

    command("upgrade", "refresh this project's dvc.yaml and stages/ after homeworth changed")

    predict = command("predict", "price every row of a file")
    predict.add_argument(
        "file", type=_path, metavar="FILE", help="the homes, with the columns that the model uses"
    )
    _add_valuation(predict, "a .csv, .xlsx or .parquet file")
    predict.add_argument(
        "--plain",
        action="store_true",
        help="write only the ids and the estimate, under the target's name",
    )

    predict.add_argument(
        "--max-fsd",
        type=float,
        metavar="SHARE",
        help="give no estimate for a home that is less certain than this, such as 0.2",
    )

    explain = command("explain", "write one home's valuation, with reasons and comparable sales")
    explain.add_argument(
        "file", type=_path, nargs="?", metavar="FILE", help="the homes (default: the roll)"
    )
    home = explain.add_mutually_exclusive_group(required=True)
    home.add_argument("--row", type=int, metavar="N", help="the first below the header is 1")
    _add_list(home, "--id", "ID", "the home's id; several make a folder of pages")
    _add_valuation(explain, "an .html file, or a folder for several ids")

    compare = command(
        "compare", "say whether one run, or one model file, is really better than another"
    )
    compare.add_argument(
        "revisions",
        nargs="*",
        metavar="REVISION",
        help="commits or experiments: A (default: HEAD) and B (default: the workspace), or "
        "many; or two model files",
    )
    compare.add_argument("--json", action="store_true", help="print the figures as JSON")
    compare.add_argument("--sales", type=_path, metavar="FILE", help="to judge two model files on")
    _add_spelling(compare)

    serve = command("serve", "answer programs and people over HTTP; it needs homeworth[serve]")
    _add_model(serve)
    serve.add_argument("--host", default="127.0.0.1", help="any other needs HOMEWORTH_TOKEN")
    serve.add_argument("--port", type=int, default=8000, help="default: %(default)s")

    _add_ratios(command("ratios", "study anyone's values against any sales, with no model"))
    return parser


def _add_ratios(ratios: argparse.ArgumentParser) -> None:
    ratios.add_argument(
        "values", type=_path, metavar="VALUES", help="ids and values, or a log of estimates"
    )
    ratios.add_argument("--value", required=True, metavar="COLUMN", help="the value, in VALUES")
    ratios.add_argument(
        "--sales", type=_path, required=True, metavar="FILE", help="it may be VALUES itself"
    )
    ratios.add_argument("--target", required=True, metavar="COLUMN", help="the price, in the sales")
    ratios.add_argument(
        "--by",
        action="extend",
        nargs="+",
        default=[],
        metavar="COLUMN",
        help="columns of either file to break the study down by",
    )
    _add_list(ratios, "--id", "COLUMN", "the sales' parcel id (default: found from the cells)")
    ratios.add_argument("--since", metavar="DATE", help="use only the sales from this day on")
    ratios.add_argument("--until", metavar="DATE", help="use only the sales up to this day")
    ratios.add_argument(
        "--level", type=float, metavar="SHARE", help="of the ranges in a log (default: 0.9)"
    )
    ratios.add_argument(
        "--legal-level",
        type=float,
        metavar="SHARE",
        help="the share of market value that the law assesses, such as 0.35 (default: 1)",
    )
    ratios.add_argument(
        "--cod",
        type=float,
        nargs=2,
        metavar=("LOW", "HIGH"),
        help="the range of the COD for this kind of property (default: 5 15)",
    )
    ratios.add_argument(
        "-o", "--output", type=_path, required=True, metavar="OUT", help=".html, .xlsx or .csv"
    )
    _add_spelling(ratios)


def _add_list(command: Any, option: str, metavar: str, purpose: str, **options: Any) -> None:
    """An option that may be given several times."""
    command.add_argument(
        option, action="append", default=[], metavar=metavar, help=purpose, **options
    )


def _add_model(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--model",
        type=_path,
        default=Path("models/model.homeworth"),
        metavar="PATH",
        help="default: %(default)s",
    )


def _add_valuation(command: argparse.ArgumentParser, output: str) -> None:
    command.add_argument("-o", "--output", type=_path, required=True, metavar="OUT", help=output)
    _add_model(command)
    command.add_argument(
        "--partial", action="store_true", help="take absent columns for blank ones"
    )
    command.add_argument(
        "--as-of",
        metavar="DATE",
        help="value on this day, such as 2025-01-01, whatever a row's own date",
    )
    command.add_argument(
        "--level",
        type=float,
        metavar="SHARE",
        help="of the ranges, such as 0.8 (default: the model's)",
    )
    _add_spelling(command)


def _add_spelling(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("where the file is ambiguous")
    group.add_argument("--sheet", metavar="NAME", help="the workbook's sheet")
    group.add_argument("--encoding", metavar="NAME", help="of a text file, such as cp1250")
    group.add_argument("--decimal", choices=("point", "comma"), help="the decimal mark")
    group.add_argument(
        "--day-first", action=argparse.BooleanOptionalAction, help="whether 03/04/2020 is 3 April"
    )
    group.add_argument(
        "--year-first", action="store_const", const=True, help="21-03-15 is a day in 2021"
    )


def _path(text: str) -> Path:
    return Path(text).expanduser()
