import numpy as np
import pytest

from homeworth.params.file import Params
from homeworth.params.sections import Features
from homeworth.reports.exploration import explore
from tests.conftest import MARKET_COLUMNS
from tests.studies import ROOT, Outputs, ingested, study_of


def test_the_linear_study_reproduces_the_reference(tmp_path):
    params = Params.read(ROOT / "examples/california-linear.yaml")
    study = study_of(ROOT / params.values["data"]["path"], **params.values).written_to(tmp_path)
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


def test_explore_describes_the_training_rows_with_ratios_beside_raw_columns(tmp_path, market):
    sales = market.head(300).assign(area=lambda table: table["area"].where(table.index % 10 > 0))
    ratios = [{"name": "room size", "of": "area", "per": "rooms"}]
    result, study = ingested(sales, **MARKET_COLUMNS), Outputs(tmp_path)
    features = Features.parse({"ratios": ratios}, "features")
    explore(result.splits, result.account.strata, features, tmp_path / "plots/explore")
    training = sales.loc[result.splits.train.homes.index]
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
    study = study_of(market[["area", "kind", "shoe_size", "price"]], models=models).written_to(
        tmp_path
    )
    search = study.table("plots/models/tree/search.csv")
    assert list(search["best"]) == [False, True, False]
    assert search["training"].is_monotonic_decreasing
    assert list(study.table("plots/series/tree_max_leaf_nodes_validation.csv")["error"]) == list(
        search["validation"]
    )


@pytest.mark.parametrize("split", [{"folds": 1}, {"kind": "time"}])
@pytest.mark.slow
def test_without_test_rows_only_cross_validated_figures_are_reported(tmp_path, market, split):
    models = {"boosted": {"kind": "xgboost", "early_stopping_rounds": 5}}
    study = study_of(
        market.head(400),
        data=MARKET_COLUMNS,
        split={"test_size": 0, **split},
        models=models,
    )
    assert study.written_to(tmp_path).json("metrics/summary.json").keys() == {"best", "cv"}
    assert study.model is study.tested
    assert "No test sales were held out" in study.page()


@pytest.mark.xdist_group("market")
def test_the_leaderboard_has_each_fold_and_paired_gaps(market_study):
    board = market_study.evaluation.leaderboard.set_index("model")
    np.testing.assert_allclose(
        board.filter(like="fold_").mean(axis=1), board["cv_rmsle"], rtol=1e-6
    )
    assert board["cv_rmsle"].idxmin() == market_study.evaluation.best
    ridge = board.loc["ridge"]
    assert ridge["cv_gap"] == pytest.approx(ridge["cv_rmsle"] - board["cv_rmsle"].min(), abs=1e-6)
    assert ridge["cv_gap_high"] - ridge["cv_gap_low"] < 0.5 * (ridge["cv_high"] - ridge["cv_low"])


@pytest.mark.xdist_group("market")
def test_the_ratio_study_and_coverage_are_broken_down(market_study, market):
    scored = market_study.evaluation.sales
    flats = scored[market.loc[scored.index, "kind"] == "flat"]
    study = market_study.evaluation.ratio_study.set_index(["by", "group", "statistic"])["value"]
    assert study["kind", "flat", "median_ratio"] == pytest.approx(
        (flats["estimate"] / flats["price"]).median()
    )
    coverage = market_study.evaluation.coverage
    assert coverage.groupby("by")["sales"].sum().to_dict() == dict.fromkeys(
        ["all", "fifth of the estimate", "district", "kind", "sale_date"], 600
    )
    assert coverage.query("group == 'flat'")["coverage"].item() == pytest.approx(
        flats["price"].between(flats["low"], flats["high"]).mean()
    )
