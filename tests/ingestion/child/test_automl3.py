"""Submissions written for the 2018 kit run unchanged."""

import ast

from helpers import ROOT, told, write_batches

MODEL = """
import json, time
import numpy as np
import data_converter

def tell(value):
    print("TOLD", json.dumps(value))

class Model:
    def __init__(self, datainfo, timeinfo):
        self.datainfo = datainfo
        tell([datainfo[key] for key in ("name", "time_budget", "loaded_feat_types", "share")])
        assert timeinfo[0] <= timeinfo[1] <= time.time()

    def fit(self, F, y, datainfo, timeinfo):
        assert datainfo is self.datainfo and y.dtype == float
        tell([list(F), y.tolist()])

    def predict(self, F, datainfo, timeinfo):
        numbers, texts = F["numerical"], F["CAT"]
        assert numbers.flags.c_contiguous and numbers.flags.writeable
        assert (texts.dtypes == object).all() and isinstance(texts.columns[0], np.str_)
        filled = data_converter.replace_missing(numbers)
        tell([filled.tolist(), texts.fillna("-").to_dict("list"), F["MV"]])
        F["mine"] = 1
        return numbers[:, :1]
"""


def test_a_2018_model_gets_the_2018_arguments(play, tmp_path):
    batch = ("NaN 007 100\n2.5 NA 200\n", [0, 1])
    kinds = ["Numerical", "Categorical", "Time"]  # lone columns, which the 2018 kit dropped
    folder = write_batches(tmp_path, "old", kinds, [batch] * 2, [batch] * 2, share=0.5)
    result = play(on=folder, files={"model.py": MODEL})
    features = [[[100, 0], [200, 2.5]], {"1": ["007", "-"]}, []]
    keys, y = ["numerical", "MV", "CAT"], [[0], [1]]
    assert told(result, "old") == [
        ["old", 60, [1, 1, 1, 0], "0.5"],
        [keys, y],
        [keys, y],
        features,
        [[*keys, "mine"], y],
        features,
    ]
    assert result.scores == {"old": 1.0}


def test_the_childs_side_is_python_36_and_needs_only_numpy_and_pandas():
    paths = list((ROOT / "ingestion_program/driftcup_ingestion/child").rglob("*.py"))
    imported = set()
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text(), feature_version=(3, 6))):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.level != 1:
                imported.add((node.module or "").partition(".")[0])
    old_library = (
        "bdb importlib inspect json math os random re socket struct sys threading time weakref"
    )
    assert imported - {
        *old_library.split(),
        "collections",
        "contextlib",
        "copy",
        "ctypes",
        "itertools",
        "pickle",
        "tempfile",
        "errno",
        "site",
        "traceback",
        "types",
        "typing",
        "urllib",
    } == {
        "numpy",
        "pandas",
    }
