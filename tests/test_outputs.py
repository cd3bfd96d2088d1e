import numpy as np
import pytest

from homeworth.params.file import Params
from stages import explore
from tests.conftest import MARKET_COLUMNS
from tests.studies import ROOT, Study, run_study


def test_the_linear_study_reproduces_the_reference(tmp_path):
    params = Params.read(ROOT / "examples/california-linear.yaml")
    params.values["data"]["path"] = str(ROOT / params.values["data"]["path"])
    study = Study(tmp_path, params).run(until="evaluate")
    board = study.table("metrics/leaderboard.csv").set_index("model")
    names = [
        "median_income",
        "ocean_proximity = INLAND",
        "population_per_household",
        "housing_median_age",
        "rooms_per_household",
        "bedrooms_per_room",
        "ocean_proximity = ISLAND",
    ]
    reference = {
        "closed_form": (
            [71_084.92, 52_260.98, 0.612291],
            [0.6816, -0.4264, -0.0339, 0.1046, 0.0286, 0.1050, 1.4681],
        ),
        "gradient_descent": (
            [71_309.54, 52_333.82, 0.609837],
            [0.6821, -0.4256, -0.0340, 0.1054, 0.0285, 0.1054, 0.0066],
        ),
    }
    for model, (errors, coefficients) in reference.items():
        assert list(board.loc[model, ["test_rmse", "test_mae", "test_r2"]]) == pytest.approx(
            errors, rel=1e-4
        )
        found = study.table(f"plots/models/{model}/coefficients.csv").set_index("column")[
            "coefficient"
        ]
        assert list(found[names].round(4)) == coefficients
    assert study.json("plots/models/gradient_descent/fit.json")["steps"] == pytest.approx(
        1_862, abs=2
    )


def test_explore_describes_the_training_rows_with_ratios_beside_raw_columns(
    tmp_path, market, monkeypatch
):
    sales = market.head(300).assign(area=lambda table: table["area"].where(table.index % 10 > 0))
    ratios = [{"name": "room size", "of": "area", "per": "rooms"}]
    study = run_study(
        tmp_path, sales, until="ingest", data=MARKET_COLUMNS, features={"ratios": ratios}
    )
    monkeypatch.chdir(tmp_path)
    explore.main(study.params)
    training = sales.loc[study.table("data/ingested/train.parquet").index]
    columns = study.table("plots/explore/columns.csv").set_index("column")
    assert list(columns.loc["area"]) == [
        "number",
        training["area"].isna().sum(),
        training["area"].nunique(),
    ]
    found = study.table("plots/explore/correlations.csv").set_index("column").loc["room size"]
    assert list(found) == [
        "engineered",
        pytest.approx((training["area"] / training["rooms"]).corr(training["price"]), abs=1e-6),
    ]
    assert len(list((tmp_path / "plots/explore").glob("*.png"))) == 4


def test_a_search_shows_underfitting_and_overfitting(tmp_path, market):
    models = {"tree": {"kind": "decision_tree", "search": {"max_leaf_nodes": [2, 20, 1_000]}}}
    study = run_study(
        tmp_path, market[["area", "kind", "shoe_size", "price"]], until="evaluate", models=models
    )
    search = study.table("plots/models/tree/search.csv")
    assert list(search["best"]) == [False, True, False]
    assert search["training"].is_monotonic_decreasing
    assert list(study.table("plots/series/tree_max_leaf_nodes_validation.csv")["error"]) == list(
        search["validation"]
    )


@pytest.mark.parametrize("split", [{"folds": 1}, {"kind": "time"}])
def test_without_test_rows_only_cross_validated_figures_are_reported(tmp_path, market, split):
    models = {"boosted": {"kind": "xgboost", "early_stopping_rounds": 5}}
    study = run_study(
        tmp_path,
        market.head(400),
        until="report",
        data=MARKET_COLUMNS,
        split={"test_size": 0, **split},
        models=models,
    )
    assert study.json("metrics/summary.json").keys() == {"best", "cv"}
    assert (tmp_path / "models/model.homeworth").read_bytes() == (
        tmp_path / "models/tested.homeworth"
    ).read_bytes()
    assert "No test sales were held out" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.xdist_group("market")
def test_the_leaderboard_has_each_fold_and_paired_gaps(market_study):
    board = market_study.table("metrics/leaderboard.csv").set_index("model")
    np.testing.assert_allclose(
        board.filter(like="fold_").mean(axis=1), board["cv_rmsle"], rtol=1e-6
    )
    assert board["cv_rmsle"].idxmin() == market_study.json("metrics/summary.json")["best"]
    ridge = board.loc["ridge"]
    assert ridge["cv_gap"] == pytest.approx(ridge["cv_rmsle"] - board["cv_rmsle"].min(), abs=1e-6)
    assert ridge["cv_gap_high"] - ridge["cv_gap_low"] < 0.5 * (ridge["cv_high"] - ridge["cv_low"])


@pytest.mark.xdist_group("market")
def test_the_ratio_study_and_coverage_are_broken_down(market_study, market):
    judged = market_study.table("data/judged.parquet")
    flats = judged[market.loc[judged.index, "kind"] == "flat"]
    study = market_study.table("metrics/ratio_study.csv").set_index(["by", "group", "statistic"])[
        "value"
    ]
    assert study["kind", "flat", "median_ratio"] == pytest.approx(
        (flats["estimate"] / flats["price"]).median()
    )
    coverage = market_study.table("metrics/coverage.csv")
    assert coverage.groupby("by")["sales"].sum().to_dict() == dict.fromkeys(
        ["all", "fifth of the estimate", "part of the map", "kind"], 600
    )
    assert coverage.query("group == 'flat'")["coverage"].item() == pytest.approx(
        flats["price"].between(flats["low"], flats["high"]).mean()
    )
