"""homeworth init"""

import os
import shlex
from argparse import Namespace
from pathlib import Path
from typing import Any

from homeworth.cli.options import spelling_of
from homeworth.console import log
from homeworth.errors import HomeworthError
from homeworth.params.file import Params
from homeworth.params.sections import PARCELS, Data, Spelling
from homeworth.project.creation import check_destination, create_project
from homeworth.project.examples import scaffold
from homeworth.project.inputs import SALES_FOLDER, TO_PRICE_FOLDER


def run(options: Namespace) -> None:
    check_destination(options.folder)
    if options.example:
        _from_example(options)
    else:
        _from_data(options)
    log.info(
        f"\nEach decision is a line of params.yaml. Next:\n"
        f"  cd {_quoted(str(options.folder))}\n  dvc repro"
    )


def _quoted(path: str) -> str:
    """cmd.exe knows only double quotes, and no Windows path holds one."""
    return f'"{path}"' if os.name == "nt" else shlex.quote(path)


def _from_example(options: Namespace) -> None:
    names = ("target", "id", "to_price", "parcels", "as_of", "prior", "metric", "test_size")
    for name in (*names, "prior_as_of", "use_prior", *Spelling.by_key()):
        if getattr(options, name) not in (None, []):
            raise HomeworthError(
                f"--{name.replace('_', '-')} goes with --data, not with --example."
            )
    own = scaffold() / "examples" / f"{options.example}.yaml"
    params = own if own.exists() else scaffold() / "params.yaml"
    path = Params.read(params).section(Data).path
    # The whole folder, so that a file which is put beside the table is used too.
    text = params.read_text(encoding="utf-8").replace(path, SALES_FOLDER.ljust(len(path) - 4), 1)
    table = scaffold() / path
    create_project(options.folder, text, {SALES_FOLDER: [table]}, is_public=True)
    log.info(f"Made the {options.example} study in {options.folder}.")


def _from_data(options: Namespace) -> None:
    from homeworth.planning.planner import make_plan
    from homeworth.sales.sources import Sources, read_parcel_files
    from homeworth.tables.table import Table, files_at

    if options.target is None:
        raise HomeworthError("--data needs --target, the column that holds the price.")
    spelling = spelling_of(options)
    table = Table.read(options.data, spelling, wanted=[options.target])
    files: dict[str, list[Path]] = {SALES_FOLDER: files_at(options.data)}
    # The sheet is the one setting that says nothing of how another file is spelled.
    shared = spelling.model_copy(update={"sheet": None})
    to_price = Table.read(options.to_price, shared, table.names) if options.to_price else None
    data = {"path": SALES_FOLDER, "target": table.find(options.target, "--target")}
    given: dict[str, Any] = {
        "data": data | spelling.model_dump(exclude_none=True),
        "train": {} if options.metric is None else {"metric": options.metric},
        "split": {} if options.test_size is None else {"test_size": options.test_size},
    }
    if options.id:
        given["data"]["id"] = [table.find(name, "--id") for name in options.id]
    if options.convert:
        given["data"]["conversions"] = [_conversion(*each) for each in options.convert]
    _add_reassessment(given, options)
    originals = Data.parse(given["data"] | {"parcels": list(map(str, options.parcels))}, "data")
    plan = make_plan(Sources(table, read_parcel_files(originals)), given, to_price)
    if options.parcels:
        files[PARCELS] = [file for path in options.parcels for file in files_at(path)]
    if options.to_price:
        files[TO_PRICE_FOLDER] = files_at(options.to_price)
        entry = {"path": TO_PRICE_FOLDER, **shared.model_dump(exclude_none=True)}
        told = f"{options.to_price.name} is priced on every run, into data/predictions/homes.csv."
        plan.decide("predict.homes", entry, told)
    create_project(options.folder, plan.draft.text(), files)
    log.info("\n".join(plan.told))


def _conversion(day: str, factor: str) -> dict[str, Any]:
    from homeworth.tables.dates import day_text, read_day

    try:
        return {"before": day_text(read_day(day, "--convert")), "factor": float(factor)}
    except ValueError:
        raise HomeworthError(f'--convert takes a date and a number; got "{factor}".') from None


def _add_reassessment(given: dict[str, Any], options: Namespace) -> None:
    from homeworth.tables.dates import day_text, read_day

    if not options.parcels:
        if options.as_of or options.prior or options.prior_as_of or options.use_prior:
            raise HomeworthError("--as-of and the options on the prior go with --parcels.")
        return
    names = [path.name for path in options.parcels]
    if len({name.lower() for name in names}) < len(names):
        raise HomeworthError("Two files of --parcels have one name. Rename one of them.")
    given["data"]["parcels"] = [f"{PARCELS}/{name}" for name in names]
    given["data"] |= {"prior": options.prior} if options.prior else {}
    if options.use_prior and not options.prior_as_of:
        raise HomeworthError(
            "--use-prior needs --prior-as-of, the day on which the values were set."
        )
    given["roll"] = {"use_prior": True} if options.use_prior else {}
    for name in ("as_of", "prior_as_of"):
        if day := getattr(options, name):
            given["roll"][name] = day_text(read_day(day, f"--{name.replace('_', '-')}"))
