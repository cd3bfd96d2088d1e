"""`homeworth.fit`: from a table to a model, with no project around it."""

import sys
from collections.abc import Mapping
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import PrivateAttr

from homeworth.checks.account import reason_text
from homeworth.checks.ingest import Ingested
from homeworth.errors import HomeworthError, listed
from homeworth.evaluation.breakdown import check_report_columns
from homeworth.evaluation.evaluate import Evaluation
from homeworth.files import write_text
from homeworth.models.registry import model_entries
from homeworth.params.file import Params
from homeworth.params.sections import Data, Report
from homeworth.planning.planner import make_plan
from homeworth.pricing.model import Model
from homeworth.sales.decisions import read_decisions
from homeworth.sales.index_file import read_index
from homeworth.sales.sources import Sources, read_parcel_files
from homeworth.study import run_study
from homeworth.tables.arrow import as_pandas, is_frame
from homeworth.tables.table import Table
from homeworth.tables.writing import check_output
from homeworth.training.train import TrainingResult


class FittedModel(Model):
    """A model that still has its evaluation, and so can write the report."""

    _tested: Model = PrivateAttr()
    _evaluation: Evaluation = PrivateAttr()
    _ingested: Ingested = PrivateAttr()
    _results: dict[str, TrainingResult] = PrivateAttr()

    @property
    def leaderboard(self) -> pd.DataFrame:
        """The rows of `metrics/leaderboard.csv`."""
        return self._evaluation.leaderboard.copy()

    @property
    def omissions(self) -> list[str]:
        """A sentence for each kind of row that was left out, and each column that leaked."""
        account = self._ingested.account
        rows = [
            f"{count:,} rows were left out: {reason_text(reason)}."
            for reason, count in account.counts.rows.left_out.items()
        ]
        return rows + [f'"{leak.column}" was excluded as a leak: {leak}.' for leak in account.leaks]

    @property
    def review(self) -> pd.DataFrame:
        """The rows of `data/review.csv`: every sale that was left out or not learned from."""
        return self._evaluation.review.copy()

    def search(self, name: str) -> pd.DataFrame:
        """List each point that one model's search tried.

        Parameters
        ----------
        name : str
            The model's key under `models`.

        Returns
        -------
        DataFrame
            The rows of its `search.csv`: the settings, the errors, and which was `best`.
        """
        from homeworth.reports.curves import search_table

        searched = [each.name for each in self._results.values() if each.search]
        if name not in searched:
            raise HomeworthError(
                f'No model "{name}" had a search. Those that had: {listed(searched) or "none"}.'
            )
        result = self._results[name]
        return search_table(result).assign(**pd.DataFrame(each.settings for each in result.search))

    def report(self, path: str | PathLike[str]) -> None:
        """Write the whole study as one page. It shows real sales.

        Parameters
        ----------
        path : str or path
            It must end in `.html`.
        """
        from homeworth.reports.study_page import study_page

        path = Path(path).expanduser()
        check_output(path, [], (".html", ".htm"))
        splits, account = self._ingested.splits, self._ingested.account
        settings = Params(self.about.params or {}).section(Report)
        write_text(path, study_page(self._tested, self._evaluation, splits, account, settings))


def fit(
    sales: pd.DataFrame | str | PathLike[str],
    target: str,
    params: Mapping[str, Any] | None = None,
    *,
    verbose: bool = True,
) -> FittedModel:
    """Train a price model, with the decisions that `homeworth init` would make.

    Parameters
    ----------
    sales : DataFrame, str or path
        A row for each sale, in pandas, polars or Arrow; or a file, or a folder of files.
    target : str
        The column of prices.
    params : dict, optional
        Shaped like params.yaml. Each key in it replaces that decision.
    verbose : bool, default=True
        Whether the decisions and the progress are printed to stderr.

    Returns
    -------
    FittedModel
        A model that can price homes, be saved, and write its report.
    """

    def tell(line: str) -> None:
        if verbose:
            print(line, file=sys.stderr, flush=True)

    given = checked_params(params, target)
    table = _read(sales, Params.partly_given(given).section(Data))
    given["data"]["target"] = table.find(given["data"]["target"], "The target")
    if not is_frame(sales):
        given["data"]["path"] = str(sales)
    # Only a project has decisions, or a published index, by default.
    data = Params.partly_given(given).section(Data)
    sources = Sources(
        table,
        parcels=read_parcel_files(data),
        decisions=read_decisions(data.decisions) if "decisions" in given["data"] else None,
        published=read_index(data) if "index" in given["data"] else None,
    )
    plan = make_plan(sources, given)
    tell("\n".join(plan.told))

    settings, ingested = plan.params, plan.ingested
    check_report_columns(settings.section(Report), ingested.splits.train, ingested.account)
    study = run_study(ingested, settings, tell)
    for brake in study.evaluation.brakes[len(ingested.account.brakes) :]:
        tell(brake.text)
    # A file without the timings is the same on every run.
    board = study.evaluation.leaderboard.drop(columns="seconds")
    about = study.model.about.model_copy(
        update={"params": settings.with_defaults(), "leaderboard": board}
    )
    fields = {name: getattr(study.model, name) for name in Model.model_fields}
    model = FittedModel.model_validate(fields | {"about": about})
    model._tested, model._evaluation, model._ingested = study.tested, study.evaluation, ingested
    model._results = {name: each.result for name, each in study.trained.items()}
    return model


def checked_params(params: Mapping[str, Any] | None, target: str) -> dict[str, Any]:
    """A copy of the caller's settings, with every slip found before the long work."""
    if not isinstance(params, Mapping | None):
        raise HomeworthError(
            f"params must be a dict shaped like params.yaml; got {type(params).__name__}."
        )
    if not isinstance(target, str | int):
        raise HomeworthError(f"The target must be a column's name; got {type(target).__name__}.")
    given = _plain(params or {})
    Params.partly_given(given).section(Data)
    given["data"] = (given.get("data") or {}) | {"target": str(target)}
    settings = Params.partly_given(given)
    settings.check()
    if "models" in given:
        model_entries(settings)
    if settings.values["predict"]:
        raise HomeworthError("params.predict belongs to a project. Call model.predict instead.")
    return given


def _plain(value: Any) -> Any:
    """As YAML would give it: tuples, ranges and arrays are lists, and NumPy's numbers Python's."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(each) for each in value]
    if isinstance(value, date | PathLike):
        return str(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if not isinstance(value, str | int | float | None):
        raise HomeworthError(f"params can hold only text, numbers, lists and dicts; got {value!r}.")
    return value


def _read(sales: object, data: Data) -> Table:
    if is_frame(sales):
        return Table.of(as_pandas(sales), data)
    if isinstance(sales, str | PathLike):
        return Table.read(Path(sales).expanduser(), data, [data.target], data.reference_system)
    raise HomeworthError(f"Give the sales as a DataFrame or a path; got {type(sales).__name__}.")
