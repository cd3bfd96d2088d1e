"""Libraries that threads import as they first need them."""

import subprocess
import sys

WHILE_XGBOOST_LOADS = """
import sys, threading
from homeworth.libraries import import_quickly, import_xgboost

import_quickly()
is_held, may_go_on = threading.Event(), threading.Event()

def hold(event, arguments):
    if event == "import" and arguments[0] == "xgboost.training":
        is_held.set()
        may_go_on.wait()

sys.addaudithook(hold)
loading = threading.Thread(target=import_xgboost)
loading.start()
assert is_held.wait(60)
was_spared = "sklearn" not in sys.modules
try:
    import sklearn.tree
finally:
    may_go_on.set()
loading.join()
assert was_spared and import_xgboost().train
"""


def test_xgboost_is_spared_scikit_learn_and_any_other_thread_gets_it():
    subprocess.run([sys.executable, "-c", WHILE_XGBOOST_LOADS], check=True, timeout=120)
