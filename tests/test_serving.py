"""The server, as a program and a person use it."""

import json
import socket
import threading
import time
from contextlib import contextmanager
from http.client import HTTPConnection

import pandas as pd
import pytest
import uvicorn

import homeworth
from benchmarks.market import made_up_market
from homeworth import limits
from homeworth.cli.main import main
from homeworth.params.sections import Report
from homeworth.serving.app import make_app
from homeworth.serving.register import Register
from tests.browser import flaws_of

pytestmark = pytest.mark.xdist_group("serving")
SCRIPT = "<script>alert(1)</script>"
TOKEN = "a token for these tests"


@contextmanager
def serving(register, token=None):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        app = make_app(register, Report(), token, is_local=not token)
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.01)
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            thread.join()


def ask(port, path, body=None, **headers):
    connection = HTTPConnection("127.0.0.1", port)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    method = "GET" if body is None else "POST"
    connection.request(method, path, body, {"Content-Type": "application/json"} | headers)
    answer = connection.getresponse()
    return answer.status, answer.read().decode()


@pytest.fixture(scope="module")
def sales():
    sales = made_up_market(500)
    sales["parcel_id"] = "A/" + sales["parcel_id"]
    streets = sales["district"].replace({sales["district"][7]: SCRIPT})
    return sales.assign(address=(sales.index + 1).astype(str) + " " + streets + " Road")


@pytest.fixture(scope="module")
def model(sales):
    params = {"split": {"folds": 2}, "models": {"line": {"kind": "ridge"}}}
    return homeworth.fit(sales, "price", params | {"data": {"address": ["address"]}}, verbose=False)


@pytest.fixture(scope="module")
def port(model):
    with serving(Register(model, None)) as port:
        yield port


def test_it_gives_the_figures_of_predict_exactly(port, model):
    homes = made_up_market(40, seed=1).drop(columns="price")
    homes.loc[3, "area"] = None
    body = homes.to_json(orient="records", double_precision=15)
    status, answer = ask(port, "/estimates?as_of=2021-03-01&max_fsd=0.2&level=0.8", body)
    expected = model.predict(homes, "2021-03-01", 0.8, max_fsd=0.2)
    assert status == 200 and json.loads(answer)[3]["estimate"] is None
    pd.testing.assert_frame_equal(pd.DataFrame(json.loads(answer)), expected, check_exact=True)
    assert "/estimates" in json.loads(ask(port, "/openapi.json")[1])["paths"]


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/estimates", "not json", 422, "JSON"),
        ("/estimates", '{"area": 1}', 422, "list"),
        ("/estimates", '[{"area": [1]}]', 422, "body 0 area"),
        ("/estimates", '[{"area": 1}]', 422, "has no column"),
        ("/estimates", "[{}]", 422, "column"),
        ("/estimates?partial=1&as_of=soon", '[{"area": 1}]', 422, "soon"),
        ("/estimates?partial=1&level=7", '[{"area": 1}]', 422, "level"),
        ("/estimates", json.dumps([{}] * (limits.REQUEST_HOMES + 1)), 413, "10,000 homes"),
        ("/estimates?maxfsd=0.1", "[]", 422, "max_fsd"),
        ("/estimates?partial=1", r'[{"parcel_id": "\ud800"}]', 422, "Unicode"),
        ("/homes/nowhere", None, 404, "No home matches"),
        ("/homes/A%2FP0000001?size=-3", None, 422, "size"),
        ("/docs", None, 404, "Not Found"),
    ],
    ids=lambda each: str(each)[:30],
)
def test_a_bad_request_is_told_why(port, path, body, status, cause):
    found, answer = ask(port, path, body)
    assert found == status and cause in answer


def test_a_large_body_is_refused_unread_and_so_is_another_name(port):
    assert ask(port, "/estimates", "[]", Content_Length=str(limits.REQUEST_BYTES + 1))[0] == 413
    assert ask(port, "/", Host="example.org")[0] == 400
    assert ask(port, "/", Host=f"localhost:{port}")[0] == 200


def test_any_other_address_needs_the_token(model, monkeypatch):
    monkeypatch.delenv("HOMEWORTH_TOKEN", raising=False)
    with pytest.raises(SystemExit, match="HOMEWORTH_TOKEN"):
        main(["serve", "--host", "0.0.0.0"])
    with serving(Register(model, None), TOKEN) as port:
        given = ("", "Bearer wrong", "Basic !", f"Bearer {TOKEN}")
        assert [ask(port, "/", Authorization=each)[0] for each in given] == [401, 401, 401, 200]


def test_a_person_searches_follows_a_comparable_and_tries_another_size(browser, port, sales):
    page, problems = browser.new_page(), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda problem: problems.append(problem))
    page.goto(f"http://127.0.0.1:{port}/")
    page.fill("#q", f"8 {SCRIPT}")
    page.click("button")
    assert flaws_of(page) == []
    page.click(f"li a >> text='8 {SCRIPT} Road'")
    assert f"8 {SCRIPT} Road" in page.inner_text("h1") and flaws_of(page) == []
    page.click(".grid >> text=Sale 1")
    assert sales["address"][7] not in page.inner_text("h1")
    before = int(page.inner_text(".lead strong").replace(",", ""))
    page.fill("[name=size]", str(1.5 * float(page.input_value("[name=size]"))))
    page.click("button")
    assert int(page.inner_text(".lead strong").replace(",", "")) > 1.15 * before
    assert problems == []
