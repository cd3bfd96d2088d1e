"""Moving a project to the installed homeworth. The user's values and comments stay."""

import os
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from homeworth import __version__
from homeworth.console import log
from homeworth.errors import HomeworthError
from homeworth.files import write_text
from homeworth.fingerprint import read_record
from homeworth.params.file import REQUIRED, TOP_LEVEL, Params
from homeworth.params.sections import OVERRIDES, SECTIONS, Data
from homeworth.params.writing import Draft, inline
from homeworth.project.ignoring import shows_pages, write_git_files
from homeworth.project.inputs import SALES_FOLDER, TO_PRICE_FOLDER
from homeworth.project.pipeline import RECORD, install_pipeline


def upgrade(project: Path) -> None:
    if not (project / RECORD).exists():
        raise HomeworthError(
            f"There is no {RECORD} here. Run this in a project that `homeworth init` made."
        )
    files = read_record(project / RECORD)["files"]
    params = _upgraded_params(project)
    _release_inputs(project)
    install_pipeline(project, Params(YAML(typ="safe", pure=True).load(params)), files)
    write_text(project / "params.yaml", params)
    write_git_files(project, shows_pages(project))
    log.info(
        f"dvc.yaml and stages/ now match homeworth {__version__}. Run `dvc repro`, then commit."
    )


def _release_inputs(project: Path) -> None:
    """Stop DVC from tracking the user's own folders, whose files it would delete."""
    tracked = [project / name for name in (SALES_FOLDER, TO_PRICE_FOLDER)]
    for folder in (each for each in tracked if each.with_suffix(".dvc").exists()):
        if not folder.is_dir():
            raise HomeworthError(
                f"{folder.name}.dvc is here, but not its data. Run `dvc pull` first."
            )
        # DVC's next checkout removes what it once wrote and no longer tracks, unless that changed.
        for file in folder.rglob("*"):
            os.utime(file)
        folder.with_suffix(".dvc").unlink()


def _upgraded_params(project: Path) -> str:
    """Lines are only added, so the user's own stay as they are."""
    path = project / "params.yaml"
    params, lines = Params.read(path), path.read_text(encoding="utf-8").splitlines()
    data = params.values.get("data") or {}
    added: dict[str, Any] = {}
    # dvc.yaml names these.
    added |= {
        name: Data.by_key()[name].default for name in ("decisions", "index") if name not in data
    }
    if "areas" not in data:
        added["areas"] = _areas(project, params)
    if added and data:
        _add_keys(lines, "data", added)
    if data.get("parcels") and "overrides" not in (params.values.get("roll") or ["overrides"]):
        _add_keys(lines, "roll", {"overrides": OVERRIDES})
    needed = TOP_LEVEL if data.get("parcels") else REQUIRED
    for name in (name for name in needed if name not in params.values):
        lines += ["", Draft().section_text(name)]
        log.info(f"params.yaml now has {name}, with its defaults.")
    return "\n".join(lines) + "\n"


def _add_keys(lines: list[str], section: str, added: dict[str, Any]) -> None:
    placed = YAML().load("\n".join(lines))[section]
    line, column = placed.lc.key(next(iter(placed)))
    entries = [f"{name}: {inline(value)}" for name, value in added.items()]
    if placed.fa.flow_style():
        lines[line] = lines[line][:column] + ", ".join([*entries, lines[line][column:]])
    else:
        comments = [SECTIONS[section].by_key()[name].description for name in added]
        lines[line:line] = [
            f"{' ' * column}{each}  # {why}" for each, why in zip(entries, comments, strict=True)
        ]
    log.info(f"params.yaml now has {', '.join(f'{section}.{each}' for each in entries)}.")


def _areas(project: Path, params: Params) -> list[str]:
    """Earlier versions took any category with many values for an area. Now they are named."""
    from homeworth.planning.planner import make_plan
    from homeworth.sales.sources import Sources
    from homeworth.tables.table import Table

    data = params.section(Data)
    if not (project / data.path).exists():
        raise HomeworthError(
            f"{data.path} is not here, and the upgrade reads it. Run `dvc pull` first."
        )
    table = Table.read(project / data.path, data, [data.target])
    given: dict[str, Any] = params.with_defaults(
        without=[name for name in TOP_LEVEL if name not in params.values]
    )
    del given["data"]["areas"]
    return make_plan(Sources(table), given).data.areas
