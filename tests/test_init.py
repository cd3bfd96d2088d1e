import numpy as np
import pandas as pd
import pytest

from homeworth import HomeworthError
from homeworth.params.file import Params
from homeworth.planning.planner import make_plan
from homeworth.sales.sources import Sources
from homeworth.tables.table import Table
from tests.conftest import MARKET_COLUMNS
from tests.studies import QUICK_MODELS, study_of


def plan(sales, to_price=None):
    return make_plan(Sources(Table.of(sales)), {}, None if to_price is None else Table.of(to_price))


def test_it_finds_the_ids_date_and_coordinates_and_splits_by_time(tmp_path, market):
    (tmp_path / "params.yaml").write_text(plan(market).draft.text(), encoding="utf-8")
    params = Params.read(tmp_path / "params.yaml")
    params.check()
    assert {name: params.values["data"][name] for name in MARKET_COLUMNS} == MARKET_COLUMNS
    assert params.values["data"]["exclude"] == params.values["data"]["categories"] == []
    assert (params.values["split"]["kind"], params.values["train"]["metric"]) == ("time", "rmsle")


def test_sales_of_half_a_year_are_split_at_random(market):
    assert (
        plan(market[market["sale_date"] < "2018-07"]).draft.values["split"]["kind"] == "stratified"
    )


def test_the_date_of_sale_is_told_from_other_dates(market):
    assert (
        plan(
            market.assign(date_built="1990-01-01", listed=market["sale_date"].to_numpy()[::-1])
        ).data.date
        == "sale_date"
    )


def test_grid_coordinates_are_found_and_lengths_called_x_and_y_are_not(market):
    sales = market.drop(columns=["latitude", "longitude"])
    grid = plan(sales.assign(X=market["longitude"] * -7e3, Y=market["latitude"] * 1e5)).data
    assert (grid.coordinates, grid.coordinate_units) == (["X", "Y"], "metres")
    assert (
        plan(sales.assign(x=market["shoe_size"] / 10, y=market["area"] / 20)).data.coordinates
        is None
    )


def test_named_codes_are_categories_and_other_marks_of_place_are_read_both_ways(market):
    codes = np.random.default_rng(0).permutation(25)[market["district"].str[1:].astype(int)]
    sales = market.assign(
        Zip=98_000 + market["rooms"],
        c1=codes,
        tract=codes / 100 + 7,
        storeys=(market["area"] / 8).round(),
    )
    data = plan(sales).data
    assert data.categories == ["Zip", "tract"]
    assert {"c1", "storeys"} <= {*data.numbers} and {*data.areas} == {"district", "c1", "tract"}


def test_a_leak_is_excluded_with_its_reason(market):
    study = plan(market.assign(per_m2=(market["price"] / market["area"]).round()))
    assert study.data.exclude == ["per_m2"]
    assert "# a leak: the price is " in study.draft.text()


def test_columns_that_the_homes_to_price_lack_are_excluded(market):
    assert plan(market, market.drop(columns=["price", "sale_date", "rooms"])).data.exclude == [
        "rooms"
    ]


def test_invalid_sales_are_pointed_out_but_kept(market):
    study = plan(market.assign(valid_sale=np.where(market.index % 10, "Y", "N")))
    assert "data.keep: [{column: valid_sale, not_in: [N]}]" in " ".join(study.told)
    assert study.data.keep == []


@pytest.mark.parametrize(
    "form", ["semicolons", "titled", "shuffled columns", "workbook", "parquet", "folder"]
)
@pytest.mark.slow
def test_a_table_saved_another_way_gives_identical_figures(tmp_path, market, form):
    sales, path = market.head(300), tmp_path / "other.csv"
    days = pd.to_datetime(sales["sale_date"])
    if form == "semicolons":
        sales.assign(sale_date=days.dt.strftime("%d.%m.%Y")).to_csv(
            path, sep=";", decimal=",", index=False, encoding="utf-16"
        )
    elif form == "titled":
        untidy = sales.assign(
            price=sales["price"].map(" ${:,.0f} ".format), sale_date=days.dt.strftime("%m/%d/%y")
        )
        path.write_text(
            "Sales,,\n\n" + untidy.to_csv(lineterminator="\n") + ",,,\n", encoding="utf-8"
        )
    elif form == "shuffled columns":
        sales.assign(kind=sales["kind"].str.upper()).iloc[:, ::-1].rename(columns=str.upper).to_csv(
            path, index=False
        )
    elif form == "workbook":
        sales.assign(sale_date=days).to_excel(
            path := tmp_path / "other.xlsx", index=False, startrow=2, startcol=1
        )
    elif form == "parquet":
        sales.assign(sale_date=days, pool=sales["pool"] == "yes").to_parquet(
            path := tmp_path / "other.parquet"
        )
    else:
        (path := tmp_path / "quarters").mkdir()
        sales[:100].to_csv(path / "1.csv.gz", index=False)
        sales[100:].to_csv(path / "2.tsv", sep="\t", index=False)
    settings = {
        "data": MARKET_COLUMNS,
        "split": {"kind": "time", "folds": 2},
        "models": {"forest": QUICK_MODELS["forest"]},
    }
    clean, other = (
        study_of(sales, **settings),
        study_of(path, **settings),
    )
    assert other.model.info["cv"] == clean.model.info["cv"]


def test_the_training_files_date_order_decides_for_a_file_to_price(market):
    sales = market.head(300).assign(
        sale_date=lambda table: pd.to_datetime(table["sale_date"]).dt.strftime("%d/%m/%Y")
    )
    model, home = study_of(sales, data=MARKET_COLUMNS).model, market.tail(1)
    pd.testing.assert_frame_equal(
        model.predict(home.assign(sale_date="03/11/2019")).drop(columns="notes"),
        model.predict(home, as_of="2019-11-03").drop(columns="notes"),
    )


def test_a_file_whose_prices_are_nearly_all_blank_says_so(market):
    with pytest.raises(HomeworthError, match=r'Only 5 of 3,000 rows .* "price" \(no price: 2,995'):
        plan(market.assign(price=market["price"].head(5)))
