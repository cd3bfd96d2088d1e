"""The price index as a table: of the whole market, and of each of its widest areas."""

import numpy as np
import pandas as pd

from homeworth.numerics.blocks import spread_sample
from homeworth.numerics.regression import huber_delta
from homeworth.preparation.features.step import Batch
from homeworth.preparation.features.trends import MAX_AREAS, MIN_AREA_SALES, best_walks
from homeworth.preparation.preparation import Preparation
from homeworth.pricing.known_sales import KnownSales
from homeworth.sales.rows import Evidence, Rows
from homeworth.tables.dates import as_datetimes, as_days
from homeworth.tables.figures import shown_value

COLUMNS = ["area", "month", "level", "low", "high", "sales"]
# Enough for a level to a fraction of a percent. The time grows with the cube of the periods.
MAX_SALES, MARKET_PERIODS, AREA_PERIODS = 30_000, 120, 24
_Z = 1.96


def market_table(known: KnownSales, preparation: Preparation) -> pd.DataFrame:
    """The market's level is the model's own index. An area's is a random walk about that."""
    market = preparation.features.market
    if not (market and known.period):
        return pd.DataFrame(columns=COLUMNS)
    months = pd.period_range(*as_datetimes(np.array(known.period)), freq="M")
    middles = as_days(pd.Series(months.start_time)) + 14
    logs = market.at(middles.clip(*known.period))
    logs -= logs[-1]
    used = np.flatnonzero(known.is_market & np.isfinite(known.days))
    month = np.searchsorted(middles - 14, known.days[used], side="right") - 1
    sample = spread_sample(len(used), MAX_SALES)
    residuals = _residuals(known, preparation, used[sample]) - logs[month[sample]]
    limit = huber_delta(residuals - np.median(residuals), "huber")
    residuals = (residuals - np.median(residuals)).clip(-limit, limit)

    def walks(codes: np.ndarray, values: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
        """Each group's path and its variance against the last month: (groups, months)."""
        n_periods, own = min(len(months), most), codes[sample] >= 0
        period = np.arange(len(months)) * n_periods // len(months)
        shape, cells = (codes.max() + 1, n_periods), (codes * n_periods + period[month])[sample]
        counts, sums = (
            np.bincount(cells[own], each, np.prod(shape)).reshape(shape) / (residuals.var() + 1e-9)
            for each in (None, values[own])
        )
        _, precision, paths = best_walks(counts, sums, len(months) / n_periods / 12)
        spread = np.linalg.inv(precision)
        variances = spread.diagonal(0, 1, 2) - 2 * spread[:, -1] + spread[:, -1:, -1]
        between = np.array([np.flatnonzero(period == at).mean() for at in range(n_periods)])
        path, variance = (
            np.array([np.interp(np.arange(len(months)), between, each) for each in table])
            for table in (paths - paths[:, -1:], variances.clip(0))
        )
        return path, variance

    def lines(area: str, own: np.ndarray, level: np.ndarray, variance: np.ndarray) -> pd.DataFrame:
        figures = 100 * np.exp(level + _Z * np.outer([0, -1, 1], np.sqrt(variance)))
        counts = np.bincount(month[own], minlength=len(months))
        columns = (area, months.astype("str"), *figures.round(2), counts)
        return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))

    everywhere = np.zeros(len(used), dtype=int)
    shared = walks(everywhere, residuals + logs[month[sample]], MARKET_PERIODS)[1][0]
    tables = [lines("", everywhere == 0, logs, shared)]
    for name in known.columns.areas[:1]:
        cells = known.homes[name].iloc[used].astype("category")
        counts = cells.value_counts()
        names = counts.index[counts >= MIN_AREA_SALES][:MAX_AREAS].sort_values().tolist()
        codes = cells.cat.set_categories(names).cat.codes.to_numpy(int)
        paths = zip(*walks(codes, residuals, AREA_PERIODS), strict=True) if names else ()
        tables += [
            lines(shown_value(names[code]), codes == code, logs + path, shared + variance)
            for code, (path, variance) in enumerate(paths)
        ]
    return pd.concat(tables, ignore_index=True)


def _residuals(known: KnownSales, preparation: Preparation, positions: np.ndarray) -> np.ndarray:
    """Each log price, less what the home's traits and its area are worth on the latest day."""
    rows = Rows.of(known.columns, known.homes.iloc[positions], home=known.home_numbers[positions])
    rows = rows.with_meta(day=np.full(len(positions), np.nan))
    features = preparation.features
    rows = features.inner_folds.transform(preparation.imputer.transform(rows))
    batch = Batch(rows, Evidence.none(len(rows)))
    for name, step in (each for each in features.steps.items() if each[0] != "earlier_sales"):
        batch = step.transform(batch)
        # One reading of the place is enough, and the later ones are slow.
        if name in ("areas", "neighbours"):
            break
    return np.log(known.prices[positions]) - batch.best_value - batch.rows.meta.offset
