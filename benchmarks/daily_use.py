"""A model in daily use, on a folder of train.csv and test.csv: blanks, grades and the server."""

import argparse
import subprocess
import tempfile
import time
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import homeworth
from benchmarks.measure import PROGRAMS
from homeworth.pricing.model import Model
from homeworth.tables.table import Table

PORT = 8765


def coverage_with_blanks(model: Model, homes: pd.DataFrame, prices: pd.Series) -> dict[str, float]:
    """Of the homes that it does not know, since the others are filled in from their records."""
    schema = model.sales.columns
    is_new = model.sales.index.sales_of(model.read(Table.of(homes))[0].homes) < 0
    homes, prices = homes[is_new], prices[is_new]
    place = [*schema.coordinate_names, *schema.areas, *schema.ids, *schema.address]
    kept = [*schema.labels, *schema.address, *(schema.date.sources if schema.date else [])]
    main = [name for name in model.importance()["column"] if name in homes][:3]
    absent = {"nothing": [], **{name: [name] for name in main}, "the place": place}
    absent["all but the address"] = [name for name in homes if name not in kept]
    found = {}
    for title, names in absent.items():
        priced = model.predict(homes.drop(columns=names, errors="ignore"), partial=True)
        found[title] = round(float(prices.between(priced["low"], priced["high"]).mean()), 3)
    return found


def by_grade(priced: pd.DataFrame, prices: pd.Series) -> pd.DataFrame:
    squares = {"stated": priced["fsd"] ** 2, "found": np.log(priced["estimate"] / prices) ** 2}
    grouped = pd.DataFrame(squares).groupby(priced["confidence"])
    return (grouped.mean() ** 0.5).round(3).assign(sales=grouped.size())


def time_the_server(path: Path, homes: pd.DataFrame, requests: int) -> dict[str, float]:
    with subprocess.Popen(
        [PROGRAMS / "homeworth", "serve", "--model", path, f"--port={PORT}"]
    ) as server:
        connection, process = HTTPConnection("127.0.0.1", PORT), psutil.Process(server.pid)
        while server.poll() is None and not process.net_connections():
            time.sleep(0.1)

        def seconds(body: str) -> float:
            start = time.perf_counter()
            connection.request("POST", "/estimates", body, {"Content-Type": "application/json"})
            answer = connection.getresponse()
            assert answer.read() and answer.status == 200
            return time.perf_counter() - start

        bodies = [homes.iloc[[at]].to_json(orient="records") for at in range(min(len(homes), 500))]
        try:
            for body in bodies[:50]:
                seconds(body)
            before = process.memory_info().rss
            singles = [seconds(bodies[at % len(bodies)]) for at in range(requests)]
            growth = (process.memory_info().rss - before) / 1e6
            batch = min(seconds(homes[:2_000].to_json(orient="records")) for _ in range(3))
        finally:
            server.terminate()
    return {
        "median ms": round(1_000 * float(np.median(singles)), 1),
        "95th percentile": round(1_000 * float(np.quantile(singles, 0.95)), 1),
        "homes a second": round(len(homes[:2_000]) / batch),
        "MB more": round(growth, 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("target")
    parser.add_argument("--requests", type=int, default=500, help="0 leaves the server out")
    parser.add_argument("--model", type=Path, help="kept here, and used again if it exists")
    arguments = parser.parse_args()
    homes = pd.read_csv(arguments.folder / "test.csv", low_memory=False)
    prices = homes.pop(arguments.target)
    with tempfile.TemporaryDirectory() as scratch:
        path = arguments.model or Path(scratch, "model.homeworth")
        if not path.exists():
            train, params = arguments.folder / "train.csv", {"split": {"test_size": 0}}
            homeworth.fit(train, arguments.target, params, verbose=False).save(path)
        model = homeworth.load(path)
        print(coverage_with_blanks(model, homes, prices))
        print(by_grade(model.predict(homes), prices))
        if arguments.requests:
            print(time_the_server(path, homes, arguments.requests))


if __name__ == "__main__":
    main()
