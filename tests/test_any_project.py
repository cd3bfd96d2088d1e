"""Whichever optional columns and files a project has, every command works on it."""

from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.county import AS_OF, made_up_county
from benchmarks.town import made_up_descriptions
from homeworth.cli.main import main
from homeworth.repository import open_dvc
from tests.projects import Project, run_in_process

COLUMNS = {
    "date": ["SaleDate"],
    "validity": ["Valid"],
    "map": ["Latitude", "Longitude"],
    "area": ["District"],
    "address": ["Address"],
    "kind": ["Use"],
    "size": ["LivingArea"],
    "built": ["YearBuilt"],
    "text": ["Remarks"],
    "id": ["Parcel"],
}
PARTS = [*COLUMNS, "parcels", "values", "to_price", "index", "decisions", "test", "formula"]


def drawn_parts(seed):
    """Each draw is followed by its opposite, so that every part is tried with and without."""
    has = np.random.default_rng(seed // 2).random(len(PARTS)) < 0.5
    return {part for part, is_there in zip(PARTS, has, strict=True) if is_there == seed % 2}


def write_files(parts):
    """Returns the options for `init`."""
    county, random = made_up_county(400, 260), np.random.default_rng(0)
    streets = random.choice(["Elm", "Oak", "Ash", "Fir", "Yew"], len(county.parcels))
    parcels = county.parcels.assign(
        Address=[f"{at + 1} {street} Road" for at, street in enumerate(streets)],
        Remarks=made_up_descriptions(len(county.parcels), random)[0],
    )
    lacking = [name for part in COLUMNS.keys() - parts for name in COLUMNS[part]]
    homes = parcels.assign(Parcel=parcels["PIN"].str.replace("-", "")).drop(columns="PIN")
    homes = homes.drop_duplicates("Parcel", keep="last")
    options = ["--test-size", "0"] * ("test" not in parts)
    files = {"homes": homes.head(20).assign(Valid="Y"), "sales": county.sales.merge(homes)}
    if "parcels" in parts:
        lacking = [name for name in lacking if name != "Parcel"]
        values = county.values.assign(
            TotalValue=county.values["TotalValue"] * (county.values.index % 9 > 0)
        )
        files |= {"sales": county.sales, "parcels": parcels, "values": values}
        options += ["--parcels", "parcels.csv", *["--parcels", "values.csv"] * ("values" in parts)]
        options += ["--as-of", AS_OF] * ("date" in parts)
        files["homes"] = files["homes"].assign(buildings=1)
    for name, table in files.items():
        table.drop(columns=lacking, errors="ignore").to_csv(f"{name}.csv", index=False)
    return options + ["--to-price", "homes.csv"] * ("to_price" in parts)


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::FutureWarning")
@pytest.mark.parametrize(
    "parts",
    [
        *map(drawn_parts, range(1)),
        *(pytest.param(drawn_parts(seed), marks=pytest.mark.slow) for seed in range(1, 16)),
        {"parcels", "values", "map", "date"},
    ],
    ids=lambda parts: "-".join(sorted(parts)),
)
def test_every_command_works(tmp_path, monkeypatch, parts):
    monkeypatch.chdir(tmp_path)
    main(["init", "study", "--data", "sales.csv", "--target", "Price", *write_files(parts)])
    project = Project(tmp_path / "study")
    project.edit(models={"line": {"kind": "ridge"}}, split={"folds": 2})
    with chdir(project.folder):
        if "formula" in parts:
            project.edit(features={"formulas": [{"name": "own", "formula": "log(LotSqft)"}]})
        if {"index", "date"} <= parts:
            (project.folder / "data/index/city.csv").write_text(
                "date,level\n2019-01-01,100\n2026-01-01,140\n"
            )
        if "decisions" in parts:
            (project.folder / "data/decisions.csv").write_text(
                "file,line,decision\nsales.csv,5,leave out\n"
            )
        main(["upgrade"])
        run_in_process(project.folder)
        main(["predict", "../homes.csv", "-o", "priced.csv"])
        assert pd.read_csv("priced.csv")["estimate"].between(1e4, 1e7).all()
        main(["explain", "../homes.csv", "--row", "2", "-o", "home.html"])
        if "parcels" in parts:
            main(["explain", "--row", "2", "-o", "appeal.html"])
            main(
                [
                    "ratios",
                    "data/roll.csv",
                    "--value",
                    "value",
                    "--sales",
                    "../sales.csv",
                    "--target",
                    "Price",
                    "-o",
                    "check.html",
                ]
            )
            assert "parcels are valued" in Path("roll.html").read_text(encoding="utf-8")
        with open_dvc() as repo:
            repo.commit(force=True)
        project.commit()
        main(["compare"])
