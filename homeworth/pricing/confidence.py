"""How sure an estimate is, in the grades that lenders use."""

import numpy as np
import pandas as pd

from homeworth.errors import HomeworthError

# The largest forecast standard deviation of each grade but the last.
GRADES = {"high": 0.13, "medium": 0.2, "low": np.inf}


def grades_of(fsd: np.ndarray | pd.Series) -> np.ndarray:
    """A deviation that is not known gets the lowest."""
    return np.array(list(GRADES))[np.searchsorted(list(GRADES.values())[:-1], fsd)]


def declined(figures: pd.DataFrame, max_fsd: float | None) -> pd.DataFrame:
    """Without an estimate or a range for the homes that are less certain than that."""
    if max_fsd is None:
        return figures
    if isinstance(max_fsd, bool) or not (isinstance(max_fsd, int | float) and 0 < max_fsd < 5):
        raise HomeworthError(f"The largest FSD is a share, such as 0.2; got {max_fsd!r}.")
    figures, is_unsure = figures.copy(), ~(figures["fsd"] <= max_fsd)
    figures.loc[is_unsure, ["estimate", "low", "high"]] = np.nan
    note = f"declined: its FSD is not within {max_fsd:g}; " + figures["notes"]
    return figures.assign(notes=figures["notes"].mask(is_unsure, note.str.removesuffix("; ")))
