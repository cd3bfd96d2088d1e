"""Open the test prices and score every model; the winner through its model file."""

import pandas as pd

from homeworth.files import read_json, read_parquet, write_json, write_parquet
from homeworth.models.blend import BLEND, Blend
from homeworth.params.file import Params
from homeworth.params.sections import Report
from homeworth.reading.schema import Typed
from homeworth.report.breakdown import local_medians
from homeworth.report.evaluation import write_metrics, write_pictures
from homeworth.report.results import Results, Scored
from homeworth.sampling.passes import make_passes
from homeworth.sampling.rows import Rows
from homeworth.valuation.model import Model
from stages import paths
from stages.running import run_stage


def main(params: Params) -> None:
    model, blend = Model.open(paths.TESTED_MODEL), Blend.open(paths.BLENDED / paths.BLEND)
    names, best, schema = params.model_names(), model.about["best"], model.sales.columns
    accounts = {name: read_json(paths.TRAINED / name / paths.MODEL_ACCOUNT) for name in names}
    homes, sales = read_parquet(paths.TRAINING_HOMES), read_parquet(paths.TRAINING_SALES)
    test_homes = read_parquet(paths.TEST_HOMES)
    passes = make_passes(
        Rows.of(schema, homes, sales), Rows.of(schema, test_homes), **read_json(paths.PLAN)
    )
    out_of_fold = read_parquet(paths.BLENDED / paths.OUT_OF_FOLD)
    cv, test = Scored(sales.loc[out_of_fold.index], out_of_fold), None

    if len(test_homes):
        figures = (
            model.value(Typed(test_homes, {})).drop(columns="notes").set_axis(test_homes.index)
        )
        estimates = pd.DataFrame(
            {
                name: read_parquet(paths.TRAINED / name / paths.TEST_ESTIMATES)["estimate"]
                for name in names
            }
        )
        if BLEND in out_of_fold:
            estimates[BLEND] = blend.combine(estimates)
        estimates[best] = figures["estimate"]
        test = Scored(
            read_parquet(paths.TEST_ROLES).join(read_parquet(paths.TEST_PRICES)), estimates
        )
        homes, judged = test_homes, figures.join(test.sales["price"])
    else:
        ranges = read_parquet(paths.BLENDED / paths.OUT_OF_FOLD_RANGES)
        judged = ranges.assign(estimate=out_of_fold[best], price=cv.sales["price"])
    judged.attrs["baseline"], judged["baseline"] = local_medians(passes, on_test=test is not None)

    seconds = {name: account["seconds"] for name, account in accounts.items()}
    results = Results(model.about["metric"], best, cv, test, seconds, blend.weights)
    columns = homes.loc[judged.index].join(read_parquet(paths.UNUSED_COLUMNS))
    write_metrics(
        results, model, judged, columns, params.section(Report).by, params.seed, paths.METRICS
    )
    write_json(paths.METRICS / "data.json", read_json(paths.ACCOUNT))
    write_pictures(results, model, accounts, paths.PLOTS)
    write_parquet(paths.JUDGED_SALES, judged)


if __name__ == "__main__":
    run_stage(main, uses_xgboost=True)
