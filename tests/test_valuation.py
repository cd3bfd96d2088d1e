import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import homeworth
from benchmarks import market as truth
from homeworth import HomeworthError
from homeworth.numerics.metrics import interval_score
from tests.studies import study_of

pytestmark = pytest.mark.xdist_group("market")


@pytest.fixture(scope="module")
def model(market_study):
    return market_study.model


@pytest.fixture
def model_file(model, tmp_path):
    model.save(tmp_path / "models/model.homeworth")
    return tmp_path / "models/model.homeworth"


@pytest.fixture(scope="module")
def unsold():
    return truth.made_up_market(4_000, seed=9).assign(
        parcel_id=lambda table: "N" + table["parcel_id"]
    )


def test_a_frame_keeps_its_index_and_ids(model, unsold):
    homes = unsold.head(3).set_axis(["c", "a", "a"])
    priced = model.predict(homes)
    assert list(priced.columns) == [
        "parcel_id",
        "estimate",
        "low",
        "high",
        "notes",
        "fsd",
        "confidence",
        "as_of",
        "model",
    ]
    pd.testing.assert_series_equal(priced["parcel_id"], homes["parcel_id"])
    assert model.predict(homes.head(0)).shape == (0, 9)


def test_a_missing_column_is_named(model, unsold):
    with pytest.raises(HomeworthError, match='no column "rooms"'):
        model.predict(unsold.drop(columns="rooms"))


def test_threads_can_share_a_model(model_file, model, unsold):
    parts = [unsold[at : at + 50] for at in range(0, 400, 50)]
    with ThreadPoolExecutor(4) as pool:
        together = pd.concat(pool.map(homeworth.load(model_file).predict, parts))
    pd.testing.assert_frame_equal(together, model.predict(unsold.head(400)), rtol=1e-9)


def test_pricing_imports_neither_dvc_nor_matplotlib(tmp_path, model_file, unsold):
    unsold.head().to_csv(tmp_path / "sales.csv", index=False)
    code = (
        "import sys; from homeworth.cli.main import main;"
        "main(['predict', 'sales.csv', '-o', 'out.csv']);"
        "sys.exit(bool({'dvc', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 0


def test_the_refitted_model_has_the_test_sales_and_the_tested_one_does_not(market_study, model):
    assert (market_study.tested.info["sales"], model.info["sales"]) == (2_400, 3_000)
    assert model.info["cv"]["rmsle"] == pytest.approx(
        market_study.evaluation.leaderboard["cv_rmsle"][0]
    )


def test_the_test_figures_are_those_of_the_tested_model_file(market_study, market):
    test = market.loc[market_study.ingested.test_prices.index]
    misses = np.log(market_study.tested.predict(test)["estimate"] / test["price"])
    assert market_study.evaluation.leaderboard["test_rmsle"][0] == pytest.approx(
        np.sqrt(np.mean(misses**2))
    )


@pytest.mark.parametrize("level", [0.7, 0.9])
def test_ranges_cover_their_level_and_beat_a_fixed_band(model, unsold, level):
    priced, prices = model.predict(unsold, level=level), unsold["price"]
    assert prices.between(priced["low"], priced["high"]).mean() == pytest.approx(level, abs=0.04)
    band = np.exp(np.quantile(np.abs(np.log(prices / priced["estimate"])), level))
    fixed = interval_score(prices, priced["estimate"] / band, priced["estimate"] * band, level)
    assert interval_score(prices, priced["low"], priced["high"], level) < fixed


def test_ranges_are_wider_where_the_model_knows_less(model, unsold):
    def width(homes):
        priced = model.predict(homes)
        return np.log(priced["high"] / priced["low"]).median()

    # Processors differ in the last digits of exp() and of sums, which moves these ratios by 2%.
    usual = width(unsold)
    assert width(unsold.assign(latitude=49.0)) > 1.5 * usual
    assert width(unsold.assign(sale_date="2041-01-01")) > 1.5 * usual
    assert width(unsold.assign(area=5_000, rooms=90, shoe_size=5)) > 1.1 * usual
    assert width(unsold.query("longitude > -122.1")) > 1.1 * width(
        unsold.query("longitude < -122.3")
    )


@pytest.mark.parametrize(
    ("change", "note"),
    [
        ({}, "^$"),
        ({"area": np.nan}, "^area is missing and was filled in$"),
        ({"area": "large"}, "^area could not be read"),
        ({"district": "C"}, '^district "C" is a new category$'),
        ({"rooms": 33}, r"^rooms 33 is outside the range seen \(1 to"),
        ({"latitude": 48.7}, r"^far from every sale: the nearest is 111\.\d km away$"),
        ({"latitude": 0, "longitude": 0}, "^the location is missing$"),
        ({"sale_date": "2022-12-30"}, "^the date is 24 months past the last sale$"),
    ],
)
def test_each_doubt_gets_a_note_and_still_an_estimate(model, unsold, change, note):
    priced = model.predict(unsold.head(1).assign(**change))
    assert priced["notes"].str.contains(note).all()
    assert 0 < priced["low"][0] < priced["estimate"][0] < priced["high"][0] < np.inf


def test_a_valuation_date_overrides_each_rows_own(model, unsold):
    homes = unsold.head(200)
    early, late = (
        model.predict(homes, as_of=day)["estimate"] for day in ("2018-07-01", "2020-07-01")
    )
    assert np.log(late / early).mean() == pytest.approx(2 * truth.YEARLY_GROWTH, abs=0.03)
    pd.testing.assert_series_equal(
        early, model.predict(homes.assign(sale_date="2018-07-01"))["estimate"]
    )
    latest = model.predict(homes, as_of=model.info["period"][1])
    pd.testing.assert_frame_equal(model.predict(homes.drop(columns="sale_date")), latest)
    pd.testing.assert_frame_equal(model.predict(homes.assign(sale_date=None)), latest)
    with pytest.raises(HomeworthError, match="must be a date"):
        model.predict(homes, as_of="03/04/2020")


def test_reasons_sum_to_the_estimate_and_recover_the_known_effects(model, unsold):
    home = unsold.head(1).assign(area=180.0, pool="yes", kind="flat", shoe_size=46.0)
    reasons = model.reasons(home).set_index("reason")["amount"]
    typical, estimate = reasons["typical home"], model.predict(home)["estimate"][0]
    assert reasons.sum() == pytest.approx(estimate, rel=1e-9)
    assert set(reasons.index) == {
        "typical home",
        "location",
        "district",
        "kind",
        "area",
        "rooms",
        "pool",
        "shoe_size",
    }
    on_logs = reasons * np.log(estimate / typical) / (estimate - typical)
    assert on_logs["area"] == pytest.approx(truth.AREA_ELASTICITY * np.log(180 / 110), abs=0.04)
    assert on_logs["pool"] == pytest.approx(truth.POOL_EFFECT * 0.75, abs=0.025)
    assert on_logs["kind"] == pytest.approx(
        -0.2 - np.mean(list(truth.KIND_EFFECTS.values())), abs=0.035
    )
    assert on_logs["shoe_size"] == pytest.approx(0, abs=0.01)


def test_importance_and_effects_recover_the_known_ones(model):
    importance = model.importance().set_index("column")["importance"]
    assert set(importance.index[:3]) == {"area", "kind", "location"}
    assert importance["shoe_size"] < 0.01
    curve = np.log(model.effect("area"))
    assert np.polyfit(curve["value"], curve["estimate"], 1)[0] == pytest.approx(
        truth.AREA_ELASTICITY, abs=0.06
    )


def test_comparables_are_near_alike_adjusted_and_never_the_home_itself(model, market):
    for row in range(5):
        home = market.iloc[[row]]
        sales = model.comparables(home, as_of="2020-12-01")
        real = market.set_index("parcel_id").loc[sales["parcel_id"]]
        assert len(sales) == 5
        assert home["parcel_id"].item() not in real.index
        assert list(sales["price"]) == list(real["price"])
        km = (
            np.hypot(
                real["latitude"] - home["latitude"].item(),
                0.675 * (real["longitude"] - home["longitude"].item()),
            )
            * 111.2
        )
        np.testing.assert_allclose(sales["distance_km"], km, rtol=0.01)
        assert km.max() < 8
        assert (real["kind"] == home["kind"].item()).sum() >= 4
        assert sales["adjusted_price"].median() == pytest.approx(
            model.predict(home, as_of="2020-12-01")["estimate"].item(), rel=0.2
        )


def test_a_postcode_keeps_its_zero_and_matches_without_it(tmp_path):
    sales = pd.DataFrame(
        {
            "zip": ["02134", "10457"] * 30,
            "area [m2]": range(60),
            "view": ["<1H OCEAN", "None", "Bay"] * 20,
        }
    )
    sales["price"] = 1_000 + 7 * sales["area [m2]"] + 200 * (sales["zip"] == "02134")
    study = study_of(sales)
    assert {"zip = 02134", "area [m2]", "view = <1H OCEAN"} <= set(
        study.written_to(tmp_path).table("plots/models/line/coefficients.csv")["column"]
    )
    home, model = sales.head(1), study.model
    pd.testing.assert_frame_equal(model.predict(home.assign(zip=2134)), model.predict(home))
    assert set(model.comparables(home)["zip"]) == {"02134"}
