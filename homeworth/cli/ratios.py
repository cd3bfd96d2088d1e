"""homeworth ratios"""

from argparse import Namespace

import pandas as pd

from homeworth.cli.options import report_settings, spelling_of
from homeworth.console import log
from homeworth.errors import HomeworthError
from homeworth.evaluation.audit import Request, audit
from homeworth.evaluation.fairness import in_words
from homeworth.evaluation.ratio_study import study_by_group
from homeworth.evaluation.standard import failed_standards
from homeworth.evaluation.watching import STATISTICS, as_study_lines, slips
from homeworth.files import write_text
from homeworth.params.sections import Ranges, Standard
from homeworth.tables.table import Table
from homeworth.tables.text import match_name
from homeworth.tables.writing import check_output, write_figures


def run(options: Namespace) -> None:
    check_output(options.output, [options.values, options.sales], (".html", ".xlsx", ".csv"))
    spelling, settings = spelling_of(options), report_settings()
    given = {"level": options.legal_level, "cod": options.cod}
    given = {name: value for name, value in given.items() if value is not None}
    standard = Standard.parse(settings.standard.model_dump() | given, "--legal-level and --cod")
    settings = settings.model_copy(update={"standard": standard})
    sales = Table.read(options.sales, spelling, [options.target])
    is_one_table = options.values.exists() and options.values.samefile(options.sales)
    is_one_table = is_one_table and bool(match_name(options.value, sales.names))
    values = sales if is_one_table else Table.read(options.values, spelling, [options.value])
    request = Request(
        value=options.value,
        target=options.target,
        ids=options.id,
        by=options.by,
        since=options.since,
        until=options.until,
    )
    found = audit(values, sales, request)
    study = study_by_group(found.prices, found.values, found.groupings, standard)
    if options.level is not None and found.watched is None:
        raise HomeworthError("--level goes with a log of estimates, which has the column as_of.")
    level = Ranges.parse({} if options.level is None else {"level": options.level}, "--level").level
    alarms = [] if found.watched is None else slips(found.watched, level)
    if options.output.suffix.lower() == ".html":
        from homeworth.reports.ratios_page import ratios_page

        write_text(options.output, ratios_page(found, study, settings, alarms))
    else:
        more = [] if found.watched is None else [as_study_lines(found.watched)]
        write_figures(options.output, pd.concat([study, *more]))
    overall = study[study["by"] == "all"].set_index("statistic")
    ratio, cod, prd, prb = overall["value"][["median_ratio", "cod", "prd", "prb"]]
    answer = in_words(found.prices, found.values, study, standard, settings.label)
    failures = failed_standards(study, standard, settings.label)
    beside = ['"Too high" and "too low" are beside the typical home.'] * (" too " in str(answer))
    log.info("\n".join([*found.lines, *answer, *beside, *failures]))
    if found.watched is not None:
        table = found.watched.set_index(["by", "group"])[["sales", *STATISTICS]]
        shown = table.to_string(float_format="{:.1%}".format, na_rep="")
        log.info("\n".join(["", shown, "", *(alarms or ["Nothing has slipped."])]))
    log.info(
        f"Median ratio {ratio:.3f}, COD {cod:.1f}, PRD {prd:.3f} and PRB {prb:.3f}, with "
        f"{overall['trimmed'].iloc[0]:,} extreme ratios trimmed. Wrote {options.output}."
    )
