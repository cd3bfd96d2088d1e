"""Value every parcel as of one day."""

from homeworth.checks.account import Account
from homeworth.params import sections
from homeworth.params.file import Params
from homeworth.pricing.model import Model
from homeworth.reassessment.roll import Roll
from homeworth.sales.parcels import Parcels
from homeworth.sales.sources import read_parcel_files
from homeworth.tables.writing import write_table
from stages.common import paths
from stages.common.running import run_stage


def main(params: Params) -> None:
    data, model = params.section(sections.Data), Model.open(paths.MODEL, is_trusted=True)
    sold = model.sales.homes[model.sales.columns.identity.ids]
    parcels = Parcels.of(read_parcel_files(data), data, sold)
    settings, level = params.section(sections.Roll), params.section(sections.Report).standard.level
    roll = Roll.of(model, parcels, Account.open(paths.ACCOUNT), data, settings, level)
    roll.save(paths.ROLL)
    write_table(paths.ROLL_TABLE, roll.table(), for_excel=True)


if __name__ == "__main__":
    run_stage(main)
