"""Value every parcel as of one day."""

from pathlib import Path

from homeworth.checks.account import Account
from homeworth.evaluation.evaluate import Evaluation
from homeworth.frames import release_memory
from homeworth.params import sections
from homeworth.params.file import Params
from homeworth.pricing.model import Model
from homeworth.reassessment.county import County
from homeworth.reassessment.desk_review import desk_review
from homeworth.reassessment.overrides import read_overrides
from homeworth.reassessment.roll import Roll
from homeworth.sales.parcels import Parcels
from homeworth.sales.sources import read_parcel_files
from homeworth.sales.storage import read_splits
from homeworth.tables.writing import write_table, write_workbook
from homeworth.training.selection import Selection
from stages.common import paths
from stages.common.running import run_stage


def main(params: Params) -> None:
    data, settings = params.section(sections.Data), params.section(sections.Roll)
    model = Model.open(paths.MODEL, is_trusted=True)
    sold = model.sales.homes[model.sales.columns.identity.ids]
    parcels = Parcels.of(read_parcel_files(data), data, sold)
    county = County(
        parcels=parcels,
        model=model,
        splits=read_splits(paths.SPLITS),
        selection=Selection.open(paths.SELECTION),
        evaluation=Evaluation.open(paths.EVALUATION),
        account=Account.open(paths.ACCOUNT),
        data=data,
        settings=settings,
        level=params.section(sections.Report).standard.level,
    )
    roll = Roll.of(county, read_overrides(Path(settings.overrides), parcels, settings.round))
    # Writing a large roll needs the memory.
    del county, parcels, model, sold
    release_memory()
    roll.save(paths.ROLL)
    write_table(paths.ROLL_TABLE, roll.table(), for_excel=True)
    write_workbook(paths.DESK_REVIEW, *desk_review(roll, settings.overrides))


if __name__ == "__main__":
    run_stage(main)
