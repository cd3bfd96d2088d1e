"""Check all of params.yaml, so that a slip in its last line does not wait for the long work."""

from homeworth.files import write_text
from homeworth.models.registry import model_entries
from homeworth.params.file import Params
from stages.common import paths
from stages.common.running import run_stage


def main(params: Params) -> None:
    params.check()
    model_entries(params)
    # Always the same text: ingest waits for this stage, but does not rerun because of it.
    write_text(paths.CHECKED, "params.yaml is valid.\n")


if __name__ == "__main__":
    run_stage(main)
