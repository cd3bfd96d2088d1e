"""The winner's errors and ranges, by price, by area, and beside a simple rule."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from homeworth.prepare.nearby import point_tree, query
from homeworth.prepare.premiums import area_columns
from homeworth.reading.labels import find_column, read_labels
from homeworth.reading.schema import Schema
from homeworth.sampling.folds import map_blocks
from homeworth.sampling.passes import FINAL, Pass
from homeworth.sampling.rows import Rows
from homeworth.sampling.strata import cut_strata
from homeworth.scoring.metrics import interval_score
from homeworth.scoring.ratio_study import FEWEST_SALES

MOST_GROUPS = 40
MAP_AREAS = 8
LOCAL_SALES = 10
LOCAL_RULE = f"the median price of the {LOCAL_SALES} nearest sales"


def ranked_groups(values: np.ndarray, count: int) -> pd.Categorical:
    """Equal shares of the rows, numbered from 1 for the lowest."""
    ranks = np.argsort(np.argsort(values, kind="stable"))
    return pd.Categorical.from_codes(
        ranks * count // len(values), [str(number + 1) for number in range(count)]
    )


def named_groups(name: str, columns: pd.DataFrame) -> tuple[str, pd.Categorical]:
    """The largest groups of the user's column; a column of many numbers is cut into fifths."""
    name = find_column(name, columns.columns, "report.by", "the table")
    cells = columns[name]
    if pd.api.types.is_datetime64_dtype(cells):
        cells = cells.dt.to_period("Q").astype("str")
    elif pd.api.types.is_float_dtype(cells) and cells.nunique() > MOST_GROUPS:
        return name, cut_strata(cells.to_numpy(), 5)
    labels = read_labels(cells)
    largest = labels.value_counts().nlargest(MOST_GROUPS).index
    return name, labels.set_categories(
        sorted(largest, key=lambda label: (len(label) * label.isdecimal(), label))
    )


def default_areas(schema: Schema, homes: pd.DataFrame) -> tuple[str, pd.Categorical] | None:
    if not schema.coordinates:
        areas = list(area_columns(Rows.of(schema, homes)))
        return named_groups(areas[0], homes) if areas else None
    blocks = map_blocks(schema.points(homes), MAP_AREAS)
    middles = homes[schema.coordinate_names][blocks >= 0].groupby(blocks[blocks >= 0]).mean()
    digits = 2 if schema.units == "degrees" else 0
    names = [
        f"{at + 1}: around {first:.{digits}f}, {second:.{digits}f}"
        for at, first, second in middles.itertuples()
    ]
    return "part of the map", pd.Categorical.from_codes(blocks, names)


def coverage_table(
    judged: pd.DataFrame, groupings: dict[str, pd.Categorical], level: float
) -> pd.DataFrame:
    parts = [("all", "all", judged)]
    for by, groups in groupings.items():
        parts += [
            (by, str(name), rows)
            for name, rows in judged.groupby(groups)
            if len(rows) >= FEWEST_SALES
        ]
    return pd.DataFrame(
        {
            "by": by,
            "group": name,
            "sales": len(rows),
            "coverage": rows["price"].between(rows["low"], rows["high"]).mean(),
            "width": ((rows["high"] - rows["low"]) / rows["estimate"].abs()).median(),
            "interval_score": interval_score(rows["price"], rows["low"], rows["high"], level),
        }
        for by, name, rows in parts
    )


def local_medians(passes: Iterable[Pass], on_test: bool) -> tuple[str, pd.Series]:
    """What one would guess with no model: the rule in words, and its guess for each judged row."""
    rules, guesses = zip(
        *(_local_medians(each) for each in passes if (each.name == FINAL) == on_test), strict=True
    )
    return rules[-1], pd.concat(guesses)


def _local_medians(each: Pass) -> tuple[str, pd.Series]:
    prices, rows = each.fit.facts.price, each.apply
    rule, guesses = "the median price of all sales", np.full(len(rows), np.nan)
    placed = np.isfinite(each.fit.facts.x)
    if placed.sum() > LOCAL_SALES:
        found, km = query(point_tree(each.fit.facts.points[placed]), rows.facts.points, LOCAL_SALES)
        rule, guesses = (
            LOCAL_RULE,
            np.where(np.isfinite(km[:, 0]), np.median(prices[placed][found], axis=1), np.nan),
        )
    elif areas := area_columns(each.fit):
        name, levels = next(iter(areas.items()))
        medians = pd.Series(prices).groupby(levels.codes(each.fit.columns[name])).median()
        rule, guesses = (
            f"the median price in the same {name}",
            medians.reindex(levels.codes(rows.columns[name])).to_numpy(),
        )
    return rule, pd.Series(
        np.where(np.isnan(guesses), np.median(prices), guesses), index=rows.facts.row
    )
