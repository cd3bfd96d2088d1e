"""Watching issued estimates: how they did once their homes sold, and whether they have slipped."""

import numpy as np
import pandas as pd
from scipy.special import bdtr, ndtr

from homeworth.evaluation.verdict import MEDIAN_MISS_ERROR
from homeworth.numerics.ratio_statistics import MIN_GROUP_SALES
from homeworth.sales.assignment import connected_groups
from homeworth.sales.ids import NO_MATCH, IdKeys

MONTH, MODEL = "month", "model"
STATISTICS = ["share_valued", "mdape", "bias", "coverage"]
# A slip must be this large, and chance must give it less often than this, over all the lines.
MAX_BIAS, MAX_SHORTFALL, MAX_GROWTH, MAX_DECLINE, CHANCE = 0.04, 0.05, 1.25, 0.15, 0.02


def last_before(ids: IdKeys, days: np.ndarray, sold: IdKeys, sale_days: np.ndarray) -> np.ndarray:
    """For each sale, the row of its home's last estimate up to that day, or NO_MATCH."""
    home = connected_groups(*ids.forms()).astype(int)
    issued = pd.DataFrame({"home": home, "day": np.floor(days), "row": np.arange(len(home))})
    sales = pd.DataFrame({"home": np.append(home, -1)[ids.find(sold)], "day": np.floor(sale_days)})
    sales, issued = (each.dropna().sort_values("day", kind="stable") for each in (sales, issued))
    rows = pd.merge_asof(sales, issued, on="day", by="home")["row"].set_axis(sales.index)
    return rows.reindex(range(len(sale_days))).fillna(NO_MATCH).to_numpy(int)


def watch_table(sales: pd.DataFrame, groupings: dict[str, pd.Categorical]) -> pd.DataFrame:
    """`sales` have a `price`, and an `estimate`, `low` and `high` that are blank if declined."""
    misses = sales["estimate"] / sales["price"] - 1
    figures = pd.DataFrame(
        {
            "valued": misses.notna(),
            "bias": misses,
            "mdape": misses.abs(),
            "inside": sales["price"].between(sales["low"], sales["high"]).astype(float),
            "is_high": misses > 0,
            "is_far": misses.abs() > misses.abs().median(),
        }
    )
    figures["inside"] = figures["inside"].where(sales["low"].notna() & misses.notna())
    tables = [
        figures.groupby(groups)
        .agg(
            sales=("valued", "size"),
            valued=("valued", "sum"),
            share_valued=("valued", "mean"),
            mdape=("mdape", "median"),
            bias=("bias", "median"),
            coverage=("inside", "mean"),
            n_high=("is_high", "sum"),
        )
        .rename_axis("group")
        .reset_index()
        .astype({"group": "str"})
        .assign(by=by)
        for by, groups in ({"all": pd.Categorical(["all"] * len(sales))} | groupings).items()
    ]
    table = pd.concat(tables, ignore_index=True)
    table.loc[table["valued"] < MIN_GROUP_SALES, STATISTICS[1:]] = np.nan
    return table


def slips(table: pd.DataFrame, level: float) -> list[str]:
    """Estimates that lean, ranges that fall short, and months that miss more than earlier ones."""
    found, limit = [], CHANCE / len(table)
    for line in table[table["sales"] >= MIN_GROUP_SALES].itertuples():
        faults = []
        leaning = 2 * bdtr(min(line.n_high, line.valued - line.n_high), line.valued, 0.5)
        if abs(line.bias) > MAX_BIAS and leaning < limit:
            faults.append(f"they run {abs(line.bias):.0%} {'high' if line.bias > 0 else 'low'}")
        is_short = level - line.coverage > MAX_SHORTFALL
        if is_short and bdtr(round(line.coverage * line.valued), line.valued, level) < limit:
            faults.append(f"their {level:.0%} ranges held {line.coverage:.0%}")
        earlier = table[(table["by"] == MONTH) & (table["group"] < line.group)].dropna(
            subset="mdape"
        )
        if line.by == MONTH and len(earlier):
            usual = np.average(earlier["mdape"], weights=earlier["valued"]) or np.nan
            error = MEDIAN_MISS_ERROR * np.sqrt(1 / line.valued + 1 / earlier["valued"].sum())
            if (
                line.mdape > MAX_GROWTH * usual
                and ndtr(-np.log(line.mdape / usual) / error) < limit
            ):
                faults.append(f"their typical miss rose from {usual:.1%} to {line.mdape:.1%}")
        usual = table["share_valued"][0]
        is_rare = line.by == MONTH and usual - line.share_valued > MAX_DECLINE
        if is_rare and bdtr(line.valued, line.sales, usual) < limit:
            faults.append(f"only {line.share_valued:.0%} were valued, against {usual:.0%} overall")
        if faults:
            where = "Overall" if line.by == "all" else f"For {line.by} {line.group}"
            found.append(f"{where}, the estimates have slipped: {', and '.join(faults)}.")
    return found


def as_study_lines(table: pd.DataFrame) -> pd.DataFrame:
    return table.melt(["by", "group", "sales"], STATISTICS, "statistic", "value")
