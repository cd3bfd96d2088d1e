"""Whether a gain is real. tests/test_dvc.py runs the command on a project."""

import numpy as np
import pytest

from benchmarks.market import made_up_market
from homeworth.errors import HomeworthError
from homeworth.experiments import wording
from homeworth.experiments.comparison import Pair, Ranking
from homeworth.experiments.runs import Run
from tests.studies import study_of

FOREST = {"kind": "random_forest", "n_estimators": 10, "min_samples_leaf": 5}


def run(name, sales, exclude=(), random_state=0, **sections):
    settings = {
        "data": {"id": ["parcel_id"], "exclude": [*exclude, "sale_date"]},
        "features": {"screen": False},
        "train": {"metric": "rmsle", "refit": False},
        "models": {"forest": FOREST | {"random_state": random_state}},
    }
    study = study_of(sales, **settings | sections)
    train = study.ingested.splits.train
    return Run.of(name, study.selection, train.meta, train.homes[["district"]])


@pytest.fixture(scope="module")
def sales():
    return made_up_market(800, districts=4)


@pytest.fixture(scope="module")
def usual(sales):
    return run("usual", sales)


def test_a_dropped_true_effect_is_found_and_matches_the_leaderboards_figure(sales, usual):
    pair = Pair.of(usual, run("without", sales, ["kind"]))
    assert 0 < pair.overall.low < pair.overall.difference < pair.overall.high
    assert pair.settings == {"data.exclude": (["sale_date"], ["kind", "sale_date"])}
    assert set(pair.parts) == {"model", "district", "price"}
    assert wording.verdict(pair).endswith("without is worse than usual.")
    by_fold = (np.log(usual.winner / usual.sales["price"]) ** 2).groupby(usual.sales["fold"])
    assert pair.overall.first == pytest.approx((by_fold.mean() ** 0.5).mean())


def test_runs_that_differ_by_luck_cannot_be_told_from_the_best(sales, usual):
    seeds = [run(f"seed {seed}", sales, random_state=seed) for seed in (1, 2)]
    ranking = Ranking.of([run("without", sales, ["kind"]), usual, *seeds])
    assert {ranking.best, *ranking.tied} == {"usual", "seed 1", "seed 2"}
    assert "could be luck" in wording.verdict(Pair.of(*seeds))
    assert wording.verdict(Pair.of(usual, usual)) == "The two give the same estimates."


def test_only_the_sales_that_both_judged_count_and_it_says_so(sales, usual):
    pair = Pair.of(usual, run("other split", sales, seed=7))
    assert 480 < pair.overall.sales < 560
    assert "judged on different sales" in "\n".join(wording.pair_lines(pair))
    with pytest.raises(HomeworthError, match="only 0 in common"):
        Pair.of(usual, run("other data", sales.assign(price=sales["price"] + 1)))
