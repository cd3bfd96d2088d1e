"""Filling the HTML templates. Every value is escaped, so users' text stays text."""

import base64
import hashlib
import math
from functools import cache, partial
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from homeworth import __version__
from homeworth.checks.account import reason_text
from homeworth.evaluation.standard import limits
from homeworth.params.sections import Report
from homeworth.tables.figures import figure_text, shown_value

# Each statistic's title, meaning and digits.
STATISTICS = {
    "median_ratio": ("Median ratio", "value over price, for the middle sale", 3),
    "relative_level": ("Beside the whole", "a group's median ratio over that of all sales", 3),
    "gap_at_one_price": (
        "At one price",
        "a group's ratios over others' for homes of like worth",
        3,
    ),
    "cod": ("COD", "how far ratios scatter around their median, in %", 1),
    "prd": ("PRD", "above 1 when cheap homes are valued high beside dear ones", 3),
    "prb": ("PRB", "the change in the ratio each time value doubles", 3),
    "mki": ("MKI", "below 1 when values are more even than prices", 3),
    "ppe10": ("PPE10", "the share of values within 10%", 3),
    "ppe20": ("PPE20", "the share of values within 20%", 3),
    "fsd": ("FSD", "the standard deviation of the ratios", 3),
}
# The only script of any page. The pages' policy lets no other run.
_SEARCH = """
for (const box of document.querySelectorAll("input[type=search]")) {
  box.hidden = false;
  box.oninput = () => {
    const words = box.value.toLowerCase().split(" ");
    for (const row of box.closest("details").querySelectorAll("tbody tr"))
      row.hidden = !words.every(word => row.textContent.toLowerCase().includes(word));
  };
}
"""


def render(template: str, settings: Report, **values: Any) -> str:
    return _environment(settings.model_dump_json()).get_template(template).render(**values)


@cache
def _environment(settings_json: str) -> Environment:
    """Kept, so that a folder of pages compiles its template once."""
    settings = Report.model_validate_json(settings_json)
    environment = Environment(
        loader=PackageLoader("homeworth.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "version": __version__,
        "statistics": STATISTICS,
        "standard": settings.standard,
        "limits": limits,
        "search_script": _SEARCH,
        "search_hash": base64.b64encode(hashlib.sha256(_SEARCH.encode()).digest()).decode(),
    }
    environment.filters |= {
        "figure": figure_text,
        "money": partial(_money, currency=settings.currency),
        "rough": lambda amount: rounded_like(amount, amount),
        "label": settings.label,
        "percent": _percent,
        "change": lambda share: _signed(share, _percent(abs(share))),
        "signed": lambda amount: _signed(amount, _money(abs(amount), "")),
        "count": "{:,}".format,
        "reason": reason_text,
        "cell": shown_value,
        "fixed": _fixed,
        "known": pd.notna,
    }
    return environment


def rounded_like(amount: Any, value: float) -> Any:
    """To the fourth digit of `value`, as no estimate is finer than that."""
    if not (math.isfinite(value) and value):
        return amount
    return round(amount, 3 - math.floor(math.log10(abs(value))))


def study_lines(study: pd.DataFrame) -> dict[str, dict[str, dict[str, Any]]]:
    """A ratio study by grouping, group and statistic, with each group's `sales` and `trimmed`."""
    groupings: dict[str, dict[str, dict[str, Any]]] = {}
    for line in study.to_dict("records"):
        counts = {name: line[name] for name in ("sales", "trimmed", "band")}
        group = groupings.setdefault(line["by"], {}).setdefault(line["group"], counts)
        group[line["statistic"]] = line
    return groupings


def _money(amount: float, currency: str) -> str:
    if pd.isna(amount):
        return "n/a"
    text = f"{amount:,.0f}" if abs(amount) >= 1_000 else f"{amount:.6g}"
    # A sign goes before the amount, and a code or a word after it.
    return f"{text}\u00a0{currency}" if currency.isalpha() else f"{currency}{text}"


def _signed(number: float, text: str) -> str:
    return ("+" if number > 0 else "−" if number < 0 else "") + text


def _percent(share: float, digits: int = 1) -> str:
    return "n/a" if pd.isna(share) else f"{share:,.{digits}%}"


def _fixed(value: float, digits: int) -> str:
    return "n/a" if pd.isna(value) else f"{value:,.{digits}f}"
