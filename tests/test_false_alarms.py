"""A few of the markets of `benchmarks.false_alarms`, which measures the rates on hundreds."""

import pytest

from benchmarks.false_alarms import LEAKS, lost_columns, plan_of, with_a_leak
from benchmarks.honest import honest_market


@pytest.mark.parametrize("seed", range(1_000, 1_010))
@pytest.mark.slow
def test_an_honest_market_keeps_its_columns(seed):
    assert plan_of(honest_market(seed).sales).data.exclude == []


@pytest.mark.parametrize("form", LEAKS)
@pytest.mark.slow
def test_a_leak_of_each_form_is_caught_and_the_bystanders_stay(form):
    lost = lost_columns(plan_of(with_a_leak(honest_market(26).sales, form)))
    assert lost == ["c9"]
