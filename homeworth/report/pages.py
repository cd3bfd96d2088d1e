"""Filling the HTML templates. Every value is escaped, so users' text stays text."""

from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from homeworth import __version__
from homeworth.valuation.explainer import shown_value
from homeworth.writing.figures import figure_text


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("homeworth.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "figure": figure_text,
        "percent": _percent,
        "count": "{:,}".format,
        "cell": shown_value,
        "fixed": _fixed,
    }
    return environment.get_template(template).render(version=__version__, **values)


def _percent(share: float, digits: int = 1) -> str:
    return "n/a" if pd.isna(share) else f"{share:,.{digits}%}"


def _fixed(value: float, digits: int) -> str:
    return "n/a" if pd.isna(value) else f"{value:,.{digits}f}"
