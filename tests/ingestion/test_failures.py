"""Whatever a submission does wrong is recorded, explained and contained."""

import json

import pytest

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
