"""Libraries that threads import as they first need them."""

import subprocess
import sys

import pytest

FIT_WHILE_XGBOOST_LOADS = """
import sys, threading, time
import numpy as np
from homeworth.libraries import import_quickly, import_xgboost
from homeworth.models.estimator import Task
from homeworth.models.registry import estimator_type

import_quickly()
estimator = estimator_type(sys.argv[1])()
task = Task(x=np.eye(20), y=np.arange(20.0), metric="rmse", seed=0, threads=1)
loading = threading.Thread(target=import_xgboost)
loading.start()
while loading.is_alive() and "sklearn" not in sys.modules:
    time.sleep(0.001)
assert sys.modules["sklearn"] is None
estimator.fit(task)
"""


@pytest.mark.parametrize("kind", ["lasso", "decision_tree", "random_forest"])
def test_a_fit_gets_scikit_learn_while_it_is_hidden_from_xgboost(kind):
    subprocess.run([sys.executable, "-c", FIT_WHILE_XGBOOST_LOADS, kind], check=True)
