"""homeworth init"""

import os
import shlex
from argparse import Namespace
from pathlib import Path

from homeworth.cli.options import spelling_of
from homeworth.console import log
from homeworth.errors import HomeworthError
from homeworth.params.file import Params
from homeworth.params.sections import Data, Spelling
from homeworth.project.creation import (
    SALES_FOLDER,
    TO_PRICE_FOLDER,
    check_destination,
    create_project,
)
from homeworth.project.pipeline import scaffold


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
    for name in ("target", "to_price", "metric", "test_size", *Spelling.by_key()):
        if getattr(options, name) is not None:
            raise HomeworthError(
                f"--{name.replace('_', '-')} goes with --data, not with --example."
            )
    own = scaffold() / "examples" / f"{options.example}.yaml"
    params = own if own.exists() else scaffold() / "params.yaml"
    table = scaffold() / Params.read(params).section(Data).path
    create_project(options.folder, params.read_text(encoding="utf-8"), {SALES_FOLDER: [table]})
    log.info(f"Made the {options.example} study in {options.folder}.")


def _from_data(options: Namespace) -> None:
    from homeworth.planning.plan import make_plan
    from homeworth.reading.table import Table, files_at

    if options.target is None:
        raise HomeworthError("--data needs --target, the column that holds the price.")
    spelling = spelling_of(options)
    table = Table.read(options.data, spelling, wanted=[options.target])
    data: dict[str, list[Path]] = {SALES_FOLDER: files_at(options.data)}
    # The sheet is the one setting that says nothing of how another file is spelled.
    shared = spelling.model_copy(update={"sheet": None})
    to_price = Table.read(options.to_price, shared, table.names) if options.to_price else None
    target = table.find(options.target, "--target")
    given = {
        "data": {"path": SALES_FOLDER, "target": target, **spelling.model_dump(exclude_none=True)},
        "train": {} if options.metric is None else {"metric": options.metric},
        "split": {} if options.test_size is None else {"test_size": options.test_size},
    }
    plan = make_plan(table, given, to_price)
    if options.to_price:
        data[TO_PRICE_FOLDER] = files_at(options.to_price)
        entry = {"path": TO_PRICE_FOLDER, **shared.model_dump(exclude_none=True)}
        told = f"{options.to_price.name} is priced on every run, into data/predictions/homes.csv."
        plan.decide("predict.homes", entry, told)
    create_project(options.folder, plan.draft.text(), data)
    log.info("\n".join(plan.told))
