"""What the worst misses have in common."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from homeworth.checks.brake import RULES
from homeworth.evaluation.breakdown import SMALL_GROUPS, Bands, named_groups

# The worst twentieth of the sales, and enough of them to show a pattern.
WORST_SHARE, MIN_WORST = 0.05, 10
# A trait is named if it is so many times as common among them, and chance does not explain that.
MIN_LIFT, MIN_SHARE, CHANCE = 1.5, 0.1, 0.01
MAX_TRAITS = 4


def worst_of(sales: pd.DataFrame) -> np.ndarray:
    """Their positions, the worst first."""
    misses = np.abs(np.log(sales["estimate"].clip(lower=1e-9) / sales["price"]).to_numpy())
    return np.argsort(-misses, kind="stable")[: max(int(WORST_SHARE * len(sales)), MIN_WORST)]


def in_common(sales: pd.DataFrame, homes: pd.DataFrame, label: Callable[[str], str]) -> list[str]:
    worst = worst_of(sales)
    n_high = int((sales["estimate"] > sales["price"]).iloc[worst].sum())
    found = [f"{n_high:,} are estimated too high, and {len(worst) - n_high:,} too low."]
    for reason, count in sales["suspected"].iloc[worst].value_counts().items():
        found.append(f"Suspected {RULES[reason]}: {count:,}.")
    traits = pd.concat(
        pd.DataFrame({"worst": groups[worst].value_counts(), "all": groups.value_counts()})
        .rename_axis("group")
        .reset_index()
        .assign(start=start)
        for start, groups in _traits(sales, homes, label)
    )
    share, usual = traits["worst"] / len(worst), traits["all"] / len(sales)
    traits = traits.assign(
        share=share, usual=usual, p=bdtrc(traits["worst"] - 1, len(worst), usual)
    )
    is_common = (share >= np.maximum(MIN_SHARE, MIN_LIFT * usual)) & (
        traits["group"] != SMALL_GROUPS
    )
    traits = traits[is_common & (traits["p"] * len(traits) < CHANCE)]
    for each in traits.sort_values("p").drop_duplicates("start").head(MAX_TRAITS).itertuples():
        found.append(
            f"{each.share:.0%} {each.start} {each.group}, against {each.usual:.0%} of all sales."
        )
    return found


def _traits(
    sales: pd.DataFrame, homes: pd.DataFrame, label: Callable[[str], str]
) -> Iterator[tuple[str, pd.Categorical]]:
    bands = Bands.of(sales["estimate"].to_numpy(), 5)
    yield "have an estimate of", bands.groups.rename_categories(bands.prices)
    for name, cells in homes.items():
        if cells.notna().any():
            yield f"have {label(name)}", named_groups(name, homes[[name]])[1]
        if cells.isna().any():
            yield "have no", pd.Categorical.from_codes(cells.isna().to_numpy() - 1, [label(name)])
