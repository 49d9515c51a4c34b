"""Whatever a submission does wrong is recorded, explained and contained."""

import json
import re

import pytest

import driftcup
from driftcup_ingestion.isolation.log import HEAD_BYTES, TAIL_BYTES
from helpers import cli, log_of, write_data

IN_BATCH_2 = [
    ("raise KeyError('colour')", "exception", "KeyError: 'colour'"),
    ("import no_such_package", "import_error", "no_such_package"),
    ("sys.exit(0)", "exited", "sys.exit"),
    ("os._exit(3)", "exited", "code 3"),
    ("import ctypes; ctypes.string_at(0)", "crashed", "SIGSEGV"),
    ("np.ones(10**15)", "out_of_memory", "out of memory"),
    ("breakpoint(); X = None", "exception", "run with --debug"),
    ("input()", "exception", "no standard input"),
    ("return np.full(len(X), np.nan)", "bad_prediction", "NaN"),
    ("return np.full(len(X), np.inf)", "bad_prediction", "infinite"),
    ("return ['1'] * len(X)", "bad_prediction", "got text"),
    ("return None", "bad_prediction", "got None"),
    ("return np.zeros(len(X) - 1)", "bad_prediction", "got (39,)"),
    ("return np.zeros((len(X), 3))", "bad_prediction", "got (40, 3)"),
    ("return 0.5", "bad_prediction", "wrong shape"),
    (
        "[os.write(n, b'junk' * 9) for n in range(3, 99) if os.path.exists(f'/dev/fd/{n}')]",
        "crashed",
        "connection",
    ),
]


@pytest.mark.parametrize(("code", "status", "words"), IN_BATCH_2)
def test_a_failure_keeps_the_finished_batches_and_names_its_cause(play, code, status, words):
    result = play(predict=f"if self.batch == 2: {code}")
    (record,) = result.record.datasets
    assert [batch.status for batch in record.batches] == ["ok", status, "not_run"]
    assert record.cause.startswith("batch 2, predict: ")
    assert words in f"{record.cause} {record.detail}"
    assert result.scores["toy"] == pytest.approx((1 - 1 - 1) / 3)


@pytest.mark.parametrize(
    ("parts", "status", "words"),
    [
        ({"files": {"model.py": "x = 1"}}, "invalid_submission", "no class Model"),
        ({"files": {"model.py": "class Model: fit = 1"}}, "invalid_submission", "predict"),
        ({"files": {"model.py": "def ("}}, "exception", "SyntaxError"),
        ({"top": "import no_such_package"}, "import_error", "no_such_package"),
        ({"init": "1 / 0"}, "exception", "training, start-up"),
        ({"fit": "1 / 0"}, "exception", "training, fit"),
    ],
)
def test_a_failure_before_the_first_batch(play, parts, status, words):
    (record,) = play(**parts).record.datasets
    assert record.status == status
    assert words in f"{record.cause} {record.detail}"


def test_a_failure_in_update_keeps_that_batch(play):
    (record,) = play(update="1 / 0").record.datasets
    assert [batch.status for batch in record.batches] == ["ok", "not_run", "not_run"]
    assert record.cause.startswith("batch 1, update")


def test_the_other_datasets_still_run_and_the_exit_code_is_1(submission, data, tmp_path):
    write_data(data.parent, "zoo")
    model = submission(fit="if self.info.name == 'toy': os.abort()")
    done = cli("run", model, "--data", data.parent, "--out", tmp_path / "out")
    assert done.returncode == 1
    assert "toy  FAILED in training, fit" in done.stdout
    scores = json.loads((tmp_path / "out/scores/scores.json").read_text())
    assert (scores["set1_score"], scores["set2_score"]) == (-1, 1)


def test_a_folder_without_model_py_is_a_recorded_failure(data, tmp_path):
    (tmp_path / "empty").mkdir()
    done = cli("run", tmp_path / "empty", "--data", data, "--out", tmp_path / "out")
    assert done.returncode == 1
    assert "no model.py" in (tmp_path / "out/predictions/run.json").read_text()


@pytest.mark.parametrize(
    ("files", "remedy"),
    [
        (["a.zip", "b.zip"], "submit a single zip"),
        (["work.RAR"], "submit a single zip"),
        (["mine.py", "weights.zip"], "give that name"),
    ],
)
def test_the_remedy_for_a_missing_model_py_fits_what_is_there(data, tmp_path, files, remedy):
    (folder := tmp_path / "ann").mkdir()
    for name in files:
        (folder / name).touch()
    assert cli("run", folder, "--data", data, "--out", tmp_path / "out").returncode == 1
    record = (tmp_path / "out/predictions/run.json").read_text()
    assert remedy in record
    assert ", ".join(files) in record


def test_a_flood_of_bytes_leaves_a_small_log_with_both_ends(play):
    flood = "print('first'); [os.write(1, b'\\xff' + b'x' * 2**20) for _ in range(200)]"
    result = play(fit=flood, update="print('last \\udcff')")
    log = log_of(result)
    assert result.ok
    assert len(log) < HEAD_BYTES + TAIL_BYTES + 100
    assert log.startswith("first\n\N{REPLACEMENT CHARACTER}")
    assert "bytes of output left out" in log
    assert log.endswith("last \\udcff\n")


@pytest.mark.parametrize(
    "message",
    [
        "libgomp.so.1: cannot open shared object file: No such file or directory",
        "dlopen(lib_lightgbm.dylib, 0x0006): Library not loaded: @rpath/libomp.dylib",
    ],
)
def test_a_missing_openmp_library_is_named(play, message):
    files = {"lightgbm.py": f"raise OSError({message!r})"}
    (record,) = play(top="import lightgbm", files=files).record.datasets
    assert record.status == "import_error"
    assert "brew install libomp" in record.cause


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("from .helper import x", "a relative import failed"),
        ("from helper import y", "an import failed$"),
        ("import numpy.gone", "an import failed$"),
        ("import absent", "a module is missing"),
        ("import pickle; pickle.loads(b'')", "raised an exception$"),
        ("raise PermissionError('no licence')", "raised an exception$"),
        ("exec('print 1')", "this is Python 2 code"),
        ("xrange(3)", "this is Python 2 code"),
        ("import shutil; shutil.rmtree(os.getcwd(), True); 1 / 0", "raised an exception$"),
    ],
)
def test_a_cause_is_named_only_where_it_is_true(play, code, words):
    (record,) = play(fit=code, files={"helper.py": "x = 1"}).record.datasets
    assert re.search(words, record.cause)
    assert 'File "model.py", line' in record.traceback


def test_a_crash_shows_whole_lines_of_the_models_own_calls(play):
    (record,) = play(fit="import scipy.stats, ctypes; ctypes.string_at(0)").record.datasets
    assert record.traceback.startswith("Fatal Python error: Segmentation fault")
    assert record.traceback.endswith('File "model.py", line 14 in fit')


@pytest.mark.parametrize(
    ("metric", "answer", "words"),
    [
        ("acc", "1 + (X[0] > 0.5)", "not between 0 and 1"),
        ("f1", "100 * X[0]", "not between 0 and 1"),
        ("auc", "X[0] > 0.5", "only class labels"),
        ("acc", "X[0] > 0.5", ""),
        ("auc", "100 * X[0]", ""),
        ("auc", "0 * X[0]", ""),
        ("acc", "X[0].reset_index()", "only numbers the rows"),
    ],
)
def test_predictions_that_are_hardly_meant_get_a_warning(play, tmp_path, metric, answer, words):
    result = play(on=write_data(tmp_path, metric=f"{metric}_metric"), predict=f"return {answer}")
    assert ("warning: in 3 of 3 batches" in str(result), words in str(result)) == (
        bool(words),
        True,
    )


@pytest.mark.parametrize(
    ("answer", "score"),
    [
        ("X[0].sort_values()", 1),
        ("pd.DataFrame({1: X[0], 0: 1 - X[0]}).iloc[::-1]", 1),
        ("X[0].set_axis(X.index[::-1] + 1)", 1),
        ("pd.DataFrame({'b': 1 - X[0], 'a': X[0]})", 1),
        ("pd.DataFrame({2: X[0], 1: 1 - X[0]})", -1),
    ],
)
def test_labels_count_only_if_they_are_the_rows_or_the_classes(play, answer, score):
    assert play(top="import pandas as pd", predict=f"return {answer}").scores == {"toy": score}


@pytest.mark.parametrize("name", ["Update", "partial_fit", "udpate", "update_counts"])
def test_a_misnamed_update_is_pointed_out(submission, data, tmp_path, name):
    path = submission() / "model.py"
    path.write_text(path.read_text().replace("def update", f"def {name}"))
    result = driftcup.run(path, data, tmp_path / "out", quiet=True)
    assert ("no method named update" in str(result)) == (name != "update_counts")
    if name == "Update":
        assert "has Update but no update" in str(driftcup.check(path, data=data))
