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
from homeworth.training.refit import screened_sales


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
    "a loan": lambda sales: (sales["price"] * np.resize([0, 0.8, 0.9, 0.965], len(sales))).round(),
    "a rank": lambda sales: sales.groupby("district")["price"].rank(pct=True).round(2),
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


def taken_out(sales: pd.DataFrame) -> pd.Series:
    """The reason of each row that the model which ships does not learn from."""
    plan = plan_of(sales)
    ingested = plan.ingested
    screened = screened_sales(ingested.splits, ingested.test_prices, plan.params)
    far = pd.Series(screened.reasons, screened.rows, dtype="str")
    return pd.concat([ingested.account.left_out["reason"].astype("str"), far])


def with_faults(sales: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, pd.Series]:
    """With slips and copies, and with bundles and lots where it has dates; and each row's fault."""
    random, sales = np.random.default_rng(seed), sales.assign(fault="")
    rows, count = random.permutation(len(sales)), max(len(sales) // 100, 1)
    slips, copied, rest = np.split(rows, [count, 4 * count])
    sales.loc[slips, "price"] *= random.choice([0.1, 10], count)
    sales.loc[slips, "fault"] = "slip"
    if "sale_date" in sales:
        for rows in np.split(rest[:100], np.cumsum(random.integers(2, 5, 25)))[: min(count, 20)]:
            day, total = sales["sale_date"][rows[0]], sales["price"][rows].sum()
            sales.loc[rows, ["sale_date", "price", "fault"]] = day, total, "bundle"
    if "sale_date" in sales and "year_built" in sales:
        is_new = (sales["year_built"] == sales["sale_date"].str[:4].astype(int)) & (
            sales["fault"] == ""
        )
        is_lot = is_new & (random.random(len(sales)) < 0.6) & ~sales.index.isin(copied)
        sales.loc[is_lot, "price"] = (
            sales["price"] * random.uniform(0.12, 0.35, len(sales))
        ).round(-2)
        sales.loc[is_lot, "fault"] = "lot"
    sales = pd.concat([sales, sales.loc[copied].assign(fault="copy")], ignore_index=True)
    return sales.drop(columns="fault"), sales["fault"]


def measure_leaks(seeds: range, n_forms: int) -> None:
    alarms, tried, caught, others = 0, Counter[str](), Counter[str](), Counter[str]()
    for seed in seeds:
        market = honest_market(seed)
        if lost := lost_columns(plan_of(market.sales)):
            alarms += 1
            print(f"{seed}: lost {lost}: {', '.join(market.traits)}", flush=True)
        forms = [each for each in LEAKS if "sale_date" in market.sales or LEAKS[each] != _restated]
        for form in np.random.default_rng(seed).permutation(forms)[:n_forms].tolist():
            lost = lost_columns(plan_of(with_a_leak(market.sales, form)))
            tried[form] += 1
            caught[form] += "c9" in lost
            others[form] += bool(set(lost) - {"c9"})
    print(f"Honest markets that lost a column: {alarms} of {len(seeds)}")
    print(f"Leaks caught: {caught.total()} of {tried.total()}")
    for form, count in tried.items():
        print(f"  {form}: {caught[form]} of {count}; with another column, {others[form]}")


def measure_sales(seeds: range) -> None:
    shares, planted, caught = [], Counter[str](), Counter[str]()
    for seed in seeds:
        market = honest_market(seed)
        reasons = taken_out(market.sales)
        shares.append(len(reasons) / len(market.sales))
        if shares[-1] > 0.01:
            counts = reasons.value_counts().to_dict()
            print(f"{seed}: lost {counts}: {', '.join(market.traits)}", flush=True)
        sales, faults = with_faults(market.sales, seed)
        planted.update(faults)
        caught.update(faults[taken_out(sales).index])
    print(f"Honest sales taken out: {np.mean(shares):.2%} on average, {max(shares):.2%} at most")
    for fault, count in planted.items():
        print(f"  {fault or 'honest, among those'}: {caught[fault] / count:.1%} of {count}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rules", choices=["leaks", "sales"])
    parser.add_argument("--seeds", type=int, nargs=2, default=[0, 200], metavar=("FROM", "TO"))
    parser.add_argument("--forms", type=int, default=3, help="how many leaks to try on a market")
    arguments = parser.parse_args()
    if arguments.rules == "leaks":
        measure_leaks(range(*arguments.seeds), arguments.forms)
    else:
        measure_sales(range(*arguments.seeds))


if __name__ == "__main__":
    main()
