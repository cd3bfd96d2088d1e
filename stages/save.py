"""Take in colleagues' changes to the user's files, and copy them to where DVC tracks them."""

from homeworth.files import write_text
from homeworth.params.file import Params
from homeworth.project.examples import keep_pages_private
from homeworth.project.inputs import Inputs
from homeworth.project.sharing import share_inputs
from stages.common import paths
from stages.common.running import run_stage


def main(params: Params) -> None:
    share_inputs(Inputs.of(params))
    keep_pages_private(params)
    write_text(paths.SAVED_MARK, "The inputs are saved.\n")


if __name__ == "__main__":
    run_stage(main)
