"""Libraries that threads import as they first need them."""

import subprocess
import sys

WHILE_XGBOOST_LOADS = """
import sys, threading
from homeworth.libraries import import_quickly, import_xgboost

import_quickly()
is_held, may_go_on = threading.Event(), threading.Event()

class Hold:
    def find_spec(name, *_):
        if name == "xgboost.training":
            is_held.set()
            may_go_on.wait()

sys.meta_path.insert(0, Hold)
loading = threading.Thread(target=import_xgboost)
loading.start()
is_held.wait()
was_spared = "sklearn" not in sys.modules
try:
    import sklearn.tree
finally:
    may_go_on.set()
loading.join()
assert was_spared and import_xgboost().train
"""


def test_xgboost_is_spared_scikit_learn_and_any_other_thread_gets_it():
    subprocess.run([sys.executable, "-c", WHILE_XGBOOST_LOADS], check=True)
