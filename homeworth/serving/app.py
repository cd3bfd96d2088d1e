"""The routes. Each is a thin layer over `Model.predict` or the valuation page, and only reads."""

import threading
from typing import Annotated, Any
from urllib.parse import quote

import pandas as pd
from fastapi import Body, FastAPI, HTTPException, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.types import ASGIApp

from homeworth import __version__, limits
from homeworth.errors import HomeworthError, did_you_mean
from homeworth.params.sections import Report
from homeworth.reports.pages import render
from homeworth.reports.valuation_page import Links, valuation_page
from homeworth.sales.ids import NO_MATCH
from homeworth.serving.guard import Guard
from homeworth.serving.register import MAX_FOUND, Register
from homeworth.tables.text import name_key

Cell = str | bool | int | float | None
_OPTIONS = ("as_of", "level", "partial", "max_fsd")
_HOMES = Body(description=f"Up to {limits.REQUEST_HOMES:,} homes, each with the model's columns.")


def make_app(register: Register, settings: Report, token: str | None, is_local: bool) -> ASGIApp:
    # FastAPI's own pages load scripts from the web, and its telemetry could send addresses there.
    off: Any = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)
    app = FastAPI(
        title="homeworth", version=__version__, docs_url=None, redoc_url=None, telemetry=off
    )
    # Matplotlib's settings are the whole process's.
    model, drawing = register.model, threading.Lock()

    def search_page(text: str, status: int = 200) -> HTMLResponse:
        found = register.search(text).to_dict("records") if text.strip() else []
        homes = [each | {"link": _link(each["id"])} for each in found]
        page = render(
            "search.html", settings, text=text, homes=homes, most=MAX_FOUND, register=register
        )
        return HTMLResponse(page, status)

    @app.post("/estimates")
    def estimates(
        request: Request,
        homes: Annotated[list[dict[str, Cell]], _HOMES],
        as_of: str | None = None,
        level: float | None = None,
        partial: bool = False,
        max_fsd: float | None = None,
    ) -> JSONResponse:
        """What `homeworth predict` gives, as an object for each home. A blank figure is null."""
        if len(homes) > limits.REQUEST_HOMES:
            raise HTTPException(413, f"A request may have {limits.REQUEST_HOMES:,} homes at most.")
        for name in request.query_params.keys() - set(_OPTIONS):
            raise HomeworthError(f'There is no option "{name}". {did_you_mean(name, _OPTIONS)}')
        if not homes:
            return JSONResponse([])
        limits.enforce(len(set().union(*homes)), limits.COLUMNS, "The request", "columns")
        priced = model.predict(_frame(homes), as_of, level, partial=partial, max_fsd=max_fsd)
        return JSONResponse([_with_nulls(each) for each in priced.to_dict("records")])

    @app.get("/", response_class=HTMLResponse)
    def search(q: Annotated[str, Query(max_length=200)] = "") -> HTMLResponse:
        """Look for a home by its address or its id."""
        return search_page(q)

    @app.get("/homes/{id:path}", response_class=HTMLResponse)
    def home(id: str, size: Annotated[float | None, Query(gt=0, lt=1e9)] = None) -> HTMLResponse:
        """One home's valuation. `size` tries another floor area."""
        if (row := register.find(id)) == NO_MATCH:
            return search_page(id[:200], 404)
        if size is not None and register.size is None:
            raise HomeworthError("This model has no column of floor areas to try.")
        links = Links(_link(id), register.size, lambda sale: _link(register.id_of_sale(sale)))
        with drawing:
            return HTMLResponse(valuation_page(model, register.subject(row, size), settings, links))

    @app.exception_handler(HomeworthError)
    def refuse(_: Request, error: HomeworthError) -> JSONResponse:
        return JSONResponse({"detail": str(error).replace("the frame", "the request")}, 422)

    @app.exception_handler(UnicodeError)
    def refuse_its_text(*_: object) -> JSONResponse:
        return JSONResponse({"detail": "The request has text that is not valid Unicode."}, 422)

    @app.exception_handler(RequestValidationError)
    def refuse_its_shape(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        where = " ".join(ascii(part).strip("'")[:80] for part in first["loc"][:3])
        return JSONResponse({"detail": f"In {where}: {first['msg']}."}, 422)

    return Guard(app, token, is_local)


def _frame(homes: list[dict[str, Cell]]) -> pd.DataFrame:
    spellings: dict[str, str] = {}
    names = dict.fromkeys(name for each in homes for name in each)
    usual = {name: spellings.setdefault(name_key(name), name) for name in names}
    if len(spellings) < len(names) and all(
        len({*map(usual.get, each)}) == len(each) for each in homes
    ):
        homes = [{usual[name]: cell for name, cell in each.items()} for each in homes]
    frame = pd.DataFrame(homes)
    # A blank makes floats of whole numbers, and a long id would lose its last digits.
    for name in frame.columns[frame.isna().to_numpy().any(axis=0)]:
        if any(isinstance(each.get(name), int) for each in homes):
            frame[name] = pd.Series([each.get(name) for each in homes], dtype=object)
    return frame


def _link(home: str | None) -> str | None:
    return f"/homes/{quote(home, safe='')}" if home else None


def _with_nulls(figures: dict[str, Any]) -> dict[str, Any]:
    return {name: None if pd.isna(value) else value for name, value in figures.items()}
