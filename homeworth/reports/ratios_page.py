"""A ratio study of anyone's values on one page."""

import pandas as pd

from homeworth.evaluation.chasing import find_spike
from homeworth.evaluation.ratio_study import Audit
from homeworth.evaluation.verdict import outside_the_standard
from homeworth.params.sections import Report
from homeworth.reports.charts.canvas import as_data_uri, style
from homeworth.reports.charts.errors import ratio_against_value
from homeworth.reports.pages import label_of, render, study_lines


@style()
def ratios_page(audit: Audit, study: pd.DataFrame, settings: Report) -> str:
    picture = ratio_against_value(audit.prices, {label_of(audit.value, settings): audit.values})
    return render(
        "ratios.html",
        settings,
        audit=audit,
        study=study_lines(study),
        failures=outside_the_standard(study[study["by"].isin(["all", *audit.groupings])]),
        picture=as_data_uri(picture),
        spike=find_spike(audit.prices, audit.values),
    )
