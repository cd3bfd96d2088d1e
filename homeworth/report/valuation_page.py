"""One home's valuation on one page."""

import numpy as np

from homeworth.reading.dates import as_days, day_text, read_day
from homeworth.reading.schema import Typed
from homeworth.report.pages import render
from homeworth.valuation.model import Model

MAX_REASONS = 11
COMPARED_COLUMNS = 4


def valuation_page(
    model: Model, home: Typed, title: str, as_of: str | None, level: float | None
) -> str:
    schema, cells = model.sales.columns, home.homes.iloc[0]
    typical, *reasons = model.reasons(home, as_of).to_dict("records")
    if len(rest := reasons[MAX_REASONS:]) > 1:
        others = {
            "reason": f"{len(rest)} other columns",
            "value": "",
            "amount": sum(each["amount"] for each in rest),
        }
        reasons = [*reasons[:MAX_REASONS], others]
    comparables = model.comparables(home, as_of)
    features = {column.name for column in schema.features} & set(
        comparables.columns[len(schema.labels) + 4 :]
    )
    return render(
        "valuation.html",
        title=title,
        home=cells.to_dict(),
        ids=[name for name in schema.labels if name in cells],
        figures=model.value(home, as_of, level).iloc[0].to_dict(),
        level=level or model.ranges.level,
        day=_valuation_day(model, home, as_of),
        typical=typical["amount"],
        reasons=reasons,
        largest=max((abs(each["amount"]) for each in reasons), default=0) or 1,
        comparables=comparables.to_dict("records"),
        comparable_ids=list(comparables.columns[: len(schema.labels)][:1]),
        compared=[name for name in model.importance()["column"] if name in features][
            :COMPARED_COLUMNS
        ],
        has_map=comparables["distance_km"].notna().any(),
        info=model.info,
    )


def _valuation_day(model: Model, home: Typed, as_of: str | None) -> str | None:
    date, period = model.sales.columns.date, model.sales.period
    if not (date and period):
        return None
    own = read_day(as_of, "--as-of") if as_of else as_days(home.homes[date.name])[0]
    return day_text(period[1] if np.isnan(own) else own)
