"""Check all of params.yaml, so that a slip in its last line does not wait for the long work."""

from homeworth.files import write_text
from homeworth.models.registry import grid_of
from homeworth.params.file import Params
from stages import paths
from stages.running import run_stage


def main(params: Params) -> None:
    params.check()
    for name in params.model_names():
        grid_of(name, params.model(name))
    # Always the same text: ingest waits for this stage, but does not rerun because of it.
    write_text(paths.CHECKED, "params.yaml is valid.\n")


if __name__ == "__main__":
    run_stage(main)
