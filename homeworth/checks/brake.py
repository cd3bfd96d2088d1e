"""Saying first, and plainly, when a rule that the user did not write takes much of the table."""

import numpy as np
import pandas as pd

from homeworth.archive import Stored
from homeworth.sales.roles import Roles
from homeworth.tables.table import Table
from homeworth.tables.text import read_categories

# Of the priced rows; and of one area, kind or year that has at least so many.
MAX_SHARE, MAX_GROUP_SHARE, MIN_GROUP = 0.03, 0.5, 10
MAX_NAMED = 3
# What each rule takes a row for. Filters, decisions and the day of valuation are the user's own.
RULES = {
    "repeat": "copies of other rows",
    "no_parcel": "sales with no parcel on the roll",
    "no_building": "sales of parcels with no building",
    "before_it_was_built": "sales from before the home was built",
    "token_price": "token prices",
    "nominal_price": "nominal prices",
    "other_market": "a second market",
    "part_of_a_larger_sale": "parts of larger sales",
    "bundle": "totals for several homes",
    "lone_date": "slips in the date",
    "lot": "sales of the bare lot",
    "slip_of_a_digit": "slips of a digit",
    "far_from_its_estimate": "deals outside the market, far from their estimates",
}


class Brake(Stored):
    reason: str
    text: str


def groups_of(table: Table, roles: Roles, ledger: pd.DataFrame) -> pd.DataFrame:
    """The widest area, the kinds and the year of each priced row."""
    names = (*roles.areas[:1], *roles.kinds)
    groups = pd.DataFrame(
        {name: read_categories(table.cells(name)) for name in names}, ledger.index
    )
    years = ledger["date"].dt.year.astype("Int64").astype("category")
    return groups.assign(**{"the year": years.cat.rename_categories(str)})[ledger["price"] > 0]


def brakes(reasons: pd.Series, groups: pd.DataFrame, fate: str) -> list[Brake]:
    """`reasons` are those of the rows that some rule took, under their positions in the table."""
    found = []
    for reason in (each for each in reasons.dropna().unique() if each in RULES):
        is_taken = pd.Series(np.isin(groups.index, reasons.index[reasons == reason]), groups.index)
        places = []
        for name, values in groups.items():
            counts = is_taken.groupby(values, observed=True).agg(["sum", "size"])
            is_most = (counts["sum"] > MAX_GROUP_SHARE * counts["size"]) & (
                counts["size"] >= MIN_GROUP
            )
            places += [
                f'{taken:,} of the {size:,} in {name} "{value}"'
                for value, taken, size in counts[is_most].itertuples()
            ]
        if places or is_taken.mean() > MAX_SHARE:
            more = (
                f", and most of {len(places) - MAX_NAMED} more groups" if places[MAX_NAMED:] else ""
            )
            among = f" They include {'; '.join(places[:MAX_NAMED])}{more}." if places else ""
            text = (
                f"Check this: {is_taken.sum():,} priced rows ({is_taken.mean():.1%}) are taken for "
                f"{RULES[reason]}, and {fate}.{among}"
            )
            found.append(Brake(reason=reason, text=text))
    return found
