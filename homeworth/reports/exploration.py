"""Tables and pictures of the training rows."""

from pathlib import Path

import numpy as np
import pandas as pd

from homeworth.numerics.blocks import spread_sample
from homeworth.params.sections import Features
from homeworth.preparation.features.formulas import Formulas
from homeworth.reports.charts import exploration as charts
from homeworth.reports.charts.canvas import save_png, style
from homeworth.sales.folds import Splits
from homeworth.sales.rows import Rows, missing_flag
from homeworth.sales.schema import Schema
from homeworth.tables.writing import write_figures

SAMPLE_ROWS = 100_000


@style()
def explore(splits: Splits, strata: pd.DataFrame, features: Features, folder: Path) -> None:
    schema, homes, prices = splits.train.schema, splits.train.homes, splits.train.prices
    save_png(charts.strata(strata), folder / "strata.png")
    write_figures(folder / "columns.csv", column_table(schema, homes))
    sample = spread_sample(len(homes), SAMPLE_ROWS)
    rows = Rows.of(schema, homes.iloc[sample])
    raw = [column.name for column in schema.columns if column.kind in ("number", "yes_no")]
    flags = {
        missing_flag(name): np.isnan(rows.columns[name]) * 1.0 for name in raw if name in rows.tags
    }
    rows = rows.with_columns(flags, "flag")
    rows = Formulas.fit(rows, features, splits.plan).added_to(rows)
    names = raw + [name for name in rows.named("number") if name not in raw]
    numbers = pd.DataFrame(
        {name: rows.columns[name] for name in names} | {schema.target: prices[sample]}
    )
    with np.errstate(all="ignore"):
        with_target = (
            numbers[names].corrwith(numbers[schema.target]) if names else pd.Series(dtype=float)
        )
    origins = ["raw" if name in raw else "engineered" for name in names]
    table = pd.DataFrame(
        {"column": names, "origin": origins, "correlation": with_target.to_numpy()}
    )
    table = table.sort_values("correlation", key=np.abs, ascending=False, kind="stable")
    write_figures(folder / "correlations.csv", table)
    shown = numbers[[schema.target, *table["column"].head(charts.MAX_COLUMNS - 1)]]
    save_png(charts.histograms(shown), folder / "histograms.png")
    save_png(charts.heatmap(shown.corr()), folder / "heatmap.png")
    save_png(charts.target_correlations(table, schema.target), folder / "correlations.png")


def column_table(schema: Schema, homes: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "column": column.name,
            "type": "label" if column.kind == "category" else column.kind,
            "gaps": homes[column.name].isna().sum(),
            "distinct": homes[column.name].nunique(),
        }
        for column in schema.columns
    )
