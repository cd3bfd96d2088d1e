"""homeworth ratios"""

from argparse import Namespace

from homeworth.cli.options import report_settings, spelling_of
from homeworth.console import log
from homeworth.evaluation.audit import Request, audit
from homeworth.evaluation.ratio_study import with_price_tenths
from homeworth.files import write_text
from homeworth.params.sections import Seed
from homeworth.tables.table import Table
from homeworth.tables.text import match_name
from homeworth.tables.writing import check_output, write_figures


def run(options: Namespace) -> None:
    check_output(options.output, [options.values, options.sales], (".html", ".xlsx", ".csv"))
    spelling = spelling_of(options)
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
    study = with_price_tenths(found.prices, found.values, found.groupings, Seed().seed)
    if options.output.suffix.lower() == ".html":
        from homeworth.reports.ratios_page import ratios_page

        write_text(options.output, ratios_page(found, study, report_settings()))
    else:
        write_figures(options.output, study)
    overall = study[study["by"] == "all"].set_index("statistic")
    ratio, cod, prd, prb = overall["value"][["median_ratio", "cod", "prd", "prb"]]
    log.info("\n".join(found.lines))
    log.info(
        f"Median ratio {ratio:.3f}, COD {cod:.1f}, PRD {prd:.3f} and PRB {prb:.3f}, with "
        f"{overall['trimmed'].iloc[0]:,} extreme ratios trimmed. Wrote {options.output}."
    )
