"""Copy the user's files to where DVC tracks them, for experiments, clones and pushes."""

from pathlib import Path

from homeworth.files import write_text
from homeworth.params.file import Params
from homeworth.params.sections import Data
from homeworth.project.inputs import input_folders, save_inputs
from stages.common import paths
from stages.common.running import run_stage


def main(params: Params) -> None:
    data = params.section(Data)
    save_inputs([*input_folders(data), Path(data.decisions)], paths.SAVED)
    write_text(paths.SAVED_MARK, "The inputs are saved.\n")


if __name__ == "__main__":
    run_stage(main)
