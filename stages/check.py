"""Check all of params.yaml before the long work, and make the workspace agree with it."""

import shutil
from pathlib import Path

from homeworth.files import write_text
from homeworth.models.registry import model_entries
from homeworth.params.file import Params
from homeworth.params.sections import DECISIONS, Data
from homeworth.project.inputs import DECISIONS_TEMPLATE, PLACEHOLDER, input_folders, restore_inputs
from homeworth.project.pipeline import check_pipeline
from stages.common import paths
from stages.common.running import run_stage


def main(params: Params) -> None:
    params.check()
    check_pipeline(paths.PIPELINE, params)
    names = [entry.name for entry in model_entries(params)]
    # DVC leaves a removed model's outputs, and a clone would then differ from this workspace.
    for folder in paths.TRAINED.glob("*"):
        if folder.name not in names:
            shutil.rmtree(folder)

    folders, decisions = input_folders(params.section(Data)), Path(params.section(Data).decisions)
    restore_inputs([*folders, decisions], paths.SAVED)
    for folder in folders:
        if not any(folder.glob("*")):
            write_text(folder / PLACEHOLDER, "")
    if decisions == Path(DECISIONS) and not decisions.exists():
        write_text(decisions, DECISIONS_TEMPLATE)
    # Always the same text: later stages wait for this one, but do not rerun because of it.
    write_text(paths.CHECKED, "params.yaml is valid.\n")


if __name__ == "__main__":
    run_stage(main)
