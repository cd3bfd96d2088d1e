"""Put the whole study on one page, and end the run with the leaderboard."""

from homeworth.console import log
from homeworth.files import read_json, read_parquet, write_text
from homeworth.params.file import Params
from homeworth.reading.output import read_figures
from homeworth.report.results import leaderboard_text
from homeworth.report.study_page import study_page
from homeworth.valuation.model import Model
from stages import paths
from stages.running import run_stage


def main(params: Params) -> None:
    model, judged = Model.open(paths.TESTED_MODEL), read_parquet(paths.JUDGED_SALES)
    account, findings = read_json(paths.ACCOUNT), read_json(paths.FINDINGS)
    homes = read_parquet(paths.TEST_HOMES if account["rows"]["test"] else paths.TRAINING_HOMES)
    tables = {
        name: read_figures(paths.METRICS / f"{name}.csv")
        for name in ("leaderboard", "coverage", "ratio_study")
    }
    write_text(
        paths.REPORT, study_page(model, judged, homes.loc[judged.index], account, findings, tables)
    )
    log.info(leaderboard_text(tables["leaderboard"], model.about["metric"]))
    log.info(f"The whole account is in {paths.REPORT}.")


if __name__ == "__main__":
    run_stage(main, uses_xgboost=True)
