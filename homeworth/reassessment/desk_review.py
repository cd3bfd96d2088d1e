"""The workbook of the parcels that need a person."""

import numpy as np
import pandas as pd

from homeworth.reassessment.roll import Roll
from homeworth.reassessment.status import REVIEW
from homeworth.tables.text import unused_name

# Nobody reviews more, and a workbook of more is slow to write.
MAX_ROWS = 50_000


def to_review(roll: Roll) -> np.ndarray:
    """Their positions, the dearest first."""
    rows = np.flatnonzero(roll.figures["status"] == REVIEW)
    return rows[np.argsort(-roll.amounts("value")[rows], kind="stable")]


def desk_review(roll: Roll, overrides: str) -> tuple[pd.DataFrame, list[str]]:
    """The table, and what its reader must know."""
    rows, shown = to_review(roll), ["value", "land", "prior", "change", "notes"]
    own = pd.concat([roll.ids, roll.kept], axis=1).iloc[rows[:MAX_ROWS]]
    own.columns = [unused_name(name, [*shown, "reason"]) for name in own]
    figures = roll.figures[shown].iloc[rows[:MAX_ROWS]].rename(columns={"notes": "reason"})
    cut = f" These are the dearest {MAX_ROWS:,}; data/roll.csv has them all." * (
        len(rows) > MAX_ROWS
    )
    return pd.concat([own, figures], axis=1), [
        f"{len(rows):,} parcels need a person.{cut}",
        "Every run replaces this workbook, so write nothing in it.",
        f"Put your answers in {overrides}: the id, a value or a factor, the reason, and your name.",
        "A factor of 1 says that you have looked at a parcel and agree. Then run dvc repro.",
    ]
