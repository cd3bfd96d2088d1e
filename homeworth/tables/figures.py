"""Figures as people read them, and as git keeps them."""

import math
from typing import Any

import pandas as pd


def figure_text(value: float | None) -> str:
    if value is None or math.isnan(value):
        return "n/a"
    if 0 < abs(value) < 1:
        return f"{value:.4f}"
    return f"{value:,.0f}" if abs(value) >= 1_000 else f"{value:.4g}"


def rounded(value: float) -> float:
    """To seven digits, so that noise in the last ones makes no difference to git."""
    return float(f"{value:.7g}")


def shown_value(value: Any) -> str:
    if pd.isna(value):
        return "(missing)"
    if isinstance(value, pd.Timestamp):
        return value.date().isoformat()
    return f"{value:.8g}" if isinstance(value, float) else str(value)
