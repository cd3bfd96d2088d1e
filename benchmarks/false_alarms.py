"""How often the rules throw away what is honest, and how often they catch what is not."""

import argparse
from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks.honest import WORDS, honest_market
from homeworth.planning.plan import Plan
from homeworth.planning.planner import make_plan
from homeworth.sales.sources import Sources
from homeworth.tables.table import Table


def _bands(values: pd.Series) -> pd.Series:
    labels = np.array(["bargain", "budget", "midrange", "premium"])
    return pd.Series(labels[(values.rank(pct=True, method="min") * 3.99).astype(int)], values.index)


def _other_price(sales: pd.DataFrame) -> pd.Series:
    misses = np.random.default_rng(0).normal(0, 0.15, len(sales))
    return (0.7 * sales["price"] * np.exp(misses)).round(-2)


def _in_text(sales: pd.DataFrame) -> pd.Series:
    words = np.random.default_rng(0).choice(WORDS, (len(sales), 12))
    return pd.Series(map(" ".join, words)) + ". " + _bands(sales["price"])


def _restated(sales: pd.DataFrame) -> pd.Series:
    months = pd.to_datetime(sales["sale_date"]).dt.to_period("M").astype(int)
    return (sales["price"] / (1 + 0.15 * np.sin(months / 4))).round()


# Each makes a column from the price. `earlier` is an honest price of some years before.
LEAKS: dict[str, Callable[[pd.DataFrame], pd.Series]] = {
    "another currency": lambda sales: (sales["price"] / 4.32).round(),
    "its log": lambda sales: np.log(sales["price"]).round(3),
    "a tax in steps": lambda sales: 0.02 * sales["price"] + (sales["price"] - 3e5).clip(0) // 20,
    "per unit of area": lambda sales: (sales["price"] / sales["floor_area"]).round(),
    "a gain": lambda sales: sales["price"] - sales["earlier"],
    "a ratio": lambda sales: (sales["earlier"] / sales["price"]).round(3),
    "a commission": lambda sales: (sales["price"] * np.resize([0.05, 0.06], len(sales))).round(),
    "a fee by district": lambda sales: (
        sales["price"] * (0.01 + 0.002 * pd.factorize(sales["district"])[0])
    ).round(),
    "in today's money": _restated,
    "bands": lambda sales: _bands(sales["price"]),
    "bands per unit": lambda sales: _bands(sales["price"] / sales["floor_area"]),
    "bands in a text": _in_text,
}


def plan_of(sales: pd.DataFrame) -> Plan:
    return make_plan(Sources(Table.of(sales)), {"data": {"target": "price"}})


def with_a_leak(sales: pd.DataFrame, form: str) -> pd.DataFrame:
    """The leak is `c9`, a name that says nothing."""
    sales = sales.assign(earlier=_other_price(sales)) if form in ("a gain", "a ratio") else sales
    return sales.assign(c9=LEAKS[form](sales))


def lost_columns(plan: Plan) -> list[str]:
    reasons = plan.draft.remarks
    return [name for name in plan.data.exclude if "leak" in reasons[f"data.exclude[{name}]"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=[0, 200], metavar=("FROM", "TO"))
    parser.add_argument("--forms", type=int, default=3, help="how many leaks to try on a market")
    arguments = parser.parse_args()
    alarms, tried, caught, bystanders = 0, Counter[str](), Counter[str](), 0
    for seed in range(*arguments.seeds):
        market = honest_market(seed)
        if lost := lost_columns(plan_of(market.sales)):
            alarms += 1
            print(f"{seed}: lost {lost}: {', '.join(market.traits)}", flush=True)
        forms = [each for each in LEAKS if "sale_date" in market.sales or LEAKS[each] != _restated]
        for form in np.random.default_rng(seed).permutation(forms)[: arguments.forms].tolist():
            lost = lost_columns(plan_of(with_a_leak(market.sales, form)))
            tried[form] += 1
            caught[form] += "c9" in lost
            bystanders += bool(set(lost) - {"c9"})
            if lost != ["c9"]:
                print(f"{seed}: {form}: lost {lost}: {', '.join(market.traits)}", flush=True)
    print(f"Honest markets that lost a column: {alarms} of {len(range(*arguments.seeds))}")
    print(f"Leaks caught: {caught.total()} of {tried.total()}; with another column: {bystanders}")
    print("; ".join(f"{form}: {caught[form]} of {count}" for form, count in tried.items()))


if __name__ == "__main__":
    main()
