"""Whether a gain is real. tests/test_dvc.py runs the command on a project."""

import numpy as np
import pytest

from benchmarks.market import made_up_market
from homeworth.errors import HomeworthError
from homeworth.evaluation import comparison_text as wording
from homeworth.evaluation.comparison import Pair, Ranking
from homeworth.evaluation.runs import Run
from tests.studies import study_of

FOREST = {"kind": "random_forest", "n_estimators": 10, "min_samples_leaf": 5}


def run(name, sales, exclude=(), random_state=0, **sections):
    settings = {
        "data": {"id": ["parcel_id"], "areas": ["district"], "exclude": [*exclude, "sale_date"]},
        "features": {"screen": False},
        "train": {"metric": "rmsle", "refit": False},
        "models": {"forest": FOREST | {"random_state": random_state}},
    }
    study = study_of(sales, **settings | sections)
    return Run.of(name, study.selection, study.ingested.splits.train)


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


@pytest.mark.slow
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


def test_sales_are_paired_after_a_file_is_sorted_and_a_row_deleted(sales):
    whole = {"split": {"test_size": 0}}
    pair = Pair.of(run("a", sales, **whole), run("b", sales[1:].sort_values("price"), **whole))
    assert pair.overall.sales == len(sales) - 1 and not pair.overall.is_real


@pytest.mark.slow
def test_another_split_gets_no_verdict_and_no_rank(sales, usual):
    easier = run("easier", sales, split={"test_size": 0, "folds": 20})
    pair = Pair.of(run("harder", sales, split={"test_size": 0.7, "folds": 2}), easier)
    assert pair.overall.is_real and not wording.pair_json(pair)["real"]
    assert "their splits differ" in wording.verdict(pair)
    few = run("few", sales[:100])
    ranking = Ranking.of([easier, few, usual, run("without", sales, ["kind"])])
    assert (ranking.left_out, ranking.tied) == (["easier", "few"], [])
    assert len(ranking.shared.keys) == len(usual.sales)
