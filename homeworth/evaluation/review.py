"""Every sale that was left out or not learned from, with its reason."""

import pandas as pd

from homeworth.checks.account import Account
from homeworth.checks.brake import Brake, brakes
from homeworth.checks.eligibility import REVIEW_COLUMNS
from homeworth.checks.ingest import Ingested
from homeworth.preparation.features.pipeline import Screened
from homeworth.tables.text import unused_name


def screen_brakes(screened: Screened, account: Account) -> list[Brake]:
    reasons = pd.Series(screened.reasons, screened.rows, dtype="str")
    return brakes(reasons, account.groups, "scored but not learned from")


def review(ingested: Ingested, screened: Screened) -> pd.DataFrame:
    """The rows of `data/review.csv`, in the order of the user's files."""
    sales = ingested.splits.all_sales(ingested.test_prices).loc(screened.rows)
    schema = sales.schema
    far = ingested.account.sources.loc[screened.rows].assign(
        **{
            unused_name(name, REVIEW_COLUMNS): sales.homes[name].astype("str")
            for name in schema.labels
        },
        date=sales.homes[schema.date.name] if schema.date else pd.NaT,
        price=sales.prices,
        reason=pd.array(screened.reasons, dtype="str"),
        estimate=screened.estimates,
    )
    table = pd.concat([ingested.account.left_out, far]).sort_index()
    return table.assign(date=pd.to_datetime(table["date"]).dt.strftime("%Y-%m-%d"), decision="")
