import logging
import os
import socket
import threading
import time

import pytest
from distributed import Client, LocalCluster

from homeworth import HomeworthError
from homeworth.training import workers
from tests.studies import study_of

pytestmark = pytest.mark.xdist_group("cluster")
MODELS = {
    "forest": {"kind": "random_forest", "n_estimators": 30, "search": {"max_depth": [4, 8, 12]}},
    "boosted": {"kind": "xgboost", "early_stopping_rounds": 10},
}


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two worker processes, which start outside the study's folder."""
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "local_directory": tmp_path,
        "silence_logs": logging.CRITICAL,
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster


@pytest.mark.slow
def test_a_cluster_agrees_with_local_cores_though_a_worker_is_killed(market, cluster, monkeypatch):
    study = study_of(market.head(1_500), models=MODELS)
    expected = {name: study.out_of_fold(name)["estimate"].to_numpy() for name in MODELS}
    killed = []

    def kill_a_busy_worker():
        deadline = time.monotonic() + 60
        while not killed and time.monotonic() < deadline:
            for nanny in list(cluster.workers.values()):
                state = cluster.scheduler.workers.get(nanny.worker_address)
                if not killed and state and state.processing:
                    killed.append(nanny.pid)
                    os.kill(nanny.pid, 9)
            time.sleep(0.02)

    killer = threading.Thread(target=kill_a_busy_worker)
    killer.start()
    monkeypatch.setenv(workers.ADDRESS_VARIABLE, cluster.scheduler_address)
    study = study_of(market.head(1_500), models=MODELS)
    killer.join()
    assert killed
    for name in MODELS:
        assert study.out_of_fold(name)["estimate"].to_numpy() == pytest.approx(
            expected[name], rel=0.005
        )


def make_strangers(cluster):
    edit = "import homeworth.fingerprint as module; module.text_hash = lambda path: 'edited'"
    with Client(cluster, set_as_default=False) as client:
        client.run(exec, edit)


def test_a_late_worker_is_checked_and_a_run_with_none_left_stops(cluster, monkeypatch):
    monkeypatch.setenv(workers.ADDRESS_VARIABLE, cluster.scheduler_address)
    monkeypatch.setattr("homeworth.training.cluster.LOST_SECONDS", 1)
    with workers.open_workers() as opened:
        assert list(opened.run(pow, [(7,)], 1)) == [7]
        cluster.scale(0)
        cluster.sync(cluster._correct_state)
        with pytest.raises(HomeworthError, match="none has joined in 1 seconds"):
            list(opened.run(pow, [(7,)], 1))
        cluster.scale(1)
        cluster.wait_for_workers(1)
        make_strangers(cluster)
        with pytest.raises(HomeworthError, match="does not have this version"):
            list(opened.run(pow, [(7,)], 1))


def test_a_worker_with_another_version_is_refused(cluster, monkeypatch):
    make_strangers(cluster)
    monkeypatch.setenv(workers.ADDRESS_VARIABLE, cluster.scheduler_address)
    with pytest.raises(HomeworthError, match="does not have this version"), workers.open_workers():
        pass


def test_a_scheduler_that_does_not_answer_gets_a_clear_error(monkeypatch):
    monkeypatch.setattr("homeworth.training.cluster.PATIENCE_SECONDS", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        monkeypatch.setenv(workers.ADDRESS_VARIABLE, f"tcp://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(HomeworthError, match="does not answer"), workers.open_workers():
            pass
