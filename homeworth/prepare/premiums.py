"""What each district, postcode or building adds to the value of a home's traits."""

from typing import Self

import numpy as np
from pydantic import model_validator

from homeworth.archive import Stored, require
from homeworth.numerics.regression import turning_point
from homeworth.prepare.cross_fitting import LevelMeans
from homeworth.prepare.hedonic import MOST_LEVELS, Surroundings
from homeworth.prepare.levels import Levels
from homeworth.sampling.rows import Rows

MOST_AREAS = 8


class Premium(Stored):
    column: str
    levels: Levels
    means: LevelMeans

    @model_validator(mode="after")
    def _covers_every_level(self) -> Self:
        require(self.means.means.shape[1] == len(self.levels) + 1, "areas and premiums")
        return self

    def of(self, rows: Rows, parts: np.ndarray) -> np.ndarray:
        return self.means.lookup(self.levels.codes(rows.columns[self.column]), parts)


def area_columns(rows: Rows) -> dict[str, Levels]:
    """The categories with many levels, from the coarsest to the finest."""
    levels = {name: Levels.seen_in(rows.columns[name]) for name in rows.named("label")}
    areas = sorted(
        (name for name in levels if len(levels[name]) > MOST_LEVELS),
        key=lambda name: len(levels[name]),
    )
    return {name: levels[name] for name in areas[-MOST_AREAS:]}


def area_surroundings(rows: Rows, areas: dict[str, Levels]) -> Surroundings:
    """The other sales in the row's area, by the category that says most about the price."""
    from scipy.sparse import csr_array

    def surroundings_in(name: str) -> Surroundings:
        codes = areas[name].codes(rows.columns[name]) + 1
        members = csr_array((np.ones(len(rows), dtype=np.float32), (codes, np.arange(len(rows)))))
        # Dividing by one more than the others' count shrinks small areas towards the whole.
        shares = (1 / np.bincount(codes)[codes]).astype(np.float32)
        return lambda values: (((members @ values)[codes] - values).T * shares).T

    logs = np.log(rows.facts.price) - np.log(rows.facts.price).mean()
    return min(
        map(surroundings_in, areas),
        key=lambda around: (logs - around(logs)).var(),
        default=np.zeros_like,
    )


def fit_premiums(
    rows: Rows, areas: dict[str, Levels], residuals: np.ndarray, parts: np.ndarray
) -> list[Premium]:
    """Each finer area explains what the coarser ones left."""
    premiums = []
    for name, levels in areas.items():
        limit = 2 * turning_point(residuals, "huber")
        codes = levels.codes(rows.columns[name])
        means = LevelMeans.fit(codes, len(levels), np.clip(residuals, -limit, limit), parts)
        premiums.append(Premium(column=name, levels=levels, means=means))
        residuals = residuals - means.lookup(codes, parts)
    return premiums
