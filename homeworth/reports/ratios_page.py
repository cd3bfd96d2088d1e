"""A ratio study of anyone's values on one page."""

import pandas as pd

from homeworth.evaluation.chasing import find_spike
from homeworth.evaluation.fairness import in_words
from homeworth.evaluation.ratio_study import Audit
from homeworth.evaluation.standard import failed_standards
from homeworth.params.sections import Report
from homeworth.reports.charts.canvas import as_data_uri, style
from homeworth.reports.charts.errors import ratio_against_value
from homeworth.reports.pages import render, study_lines


@style()
def ratios_page(audit: Audit, study: pd.DataFrame, settings: Report, slips: list[str]) -> str:
    standard, label = settings.standard, settings.label
    values = {label(audit.value): audit.values}
    (picture,) = ratio_against_value(audit.prices, values, standard.level)
    failures, spike = (
        failed_standards(study, standard, label),
        find_spike(audit.prices, audit.values),
    )
    return render(
        "ratios.html",
        settings,
        audit=audit,
        answer=in_words(audit.prices, audit.values, study, standard, label),
        study=study_lines(study),
        failures=failures,
        picture=as_data_uri(picture),
        spike=spike,
        watched=None if audit.watched is None else audit.watched.groupby("by", sort=False),
        slips=slips,
    )
