"""Check all of params.yaml before the long work, and remove what a removed model left."""

import shutil

from homeworth.files import write_text
from homeworth.models.registry import model_entries
from homeworth.params.file import Params
from homeworth.project.checking import check_project
from stages.common import paths
from stages.common.running import run_stage


def main(params: Params) -> None:
    check_project(params)
    names = [entry.name for entry in model_entries(params)]
    # DVC leaves a removed model's outputs, and a clone would then differ from this workspace.
    for folder in paths.TRAINED.glob("*/"):
        if folder.name not in names:
            shutil.rmtree(folder)
    # Always the same text: later stages wait for this one, but do not rerun because of it.
    write_text(paths.CHECKED, "params.yaml is valid.\n")


if __name__ == "__main__":
    run_stage(main)
