"""Price one file under `predict`."""

from pathlib import Path

from homeworth.params.file import Params
from homeworth.pricing.files import price_file
from homeworth.pricing.model import Model
from stages.common import paths
from stages.common.running import run_stage


def main(params: Params, name: str) -> None:
    entry = params.file_to_price(name)
    destination = paths.PREDICTIONS / f"{name}.csv"
    price_file(
        Model.open(paths.MODEL, is_trusted=True), Path(entry.path), destination, entry, entry.as_of
    )


if __name__ == "__main__":
    run_stage(main)
