"""What a model is given, in what order, and what is written."""

import json
import shutil
import sys
import zipfile

import numpy as np
import pytest

import driftcup
from driftcup_ingestion.submission import unpack as unpacking
from helpers import ROOT, call, cli, told, write_batches, write_data


def test_the_calls_come_in_order_and_the_last_labels_never_do(play, data):
    result = play(
        fit="tell(['fit', y.tolist()])",
        predict="tell(['predict', len(X)]); X[1] = 0",
        update="tell(['update', y.tolist(), str(X[1].dtype)])",
    )
    labels = [np.loadtxt(data / f"toy_{b}.solution").tolist() for b in ("train1", "test1", "test2")]
    assert told(result) == [
        ["fit", labels[0]],
        ["predict", 40],
        ["update", labels[1], "category"],
        ["predict", 40],
        ["update", labels[2], "category"],
        ["predict", 40],
    ]
    assert result.ok
    assert result.scores == {"toy": 1.0}


def test_info_holds_the_task_and_the_settings(submission, data, tmp_path):
    model = submission(init="tell([vars(info), 0 < info.time_left() < 9.5, np.random.rand()])")
    options = ["--time-budget", "9.5", "--memory-limit", "900", "--cores", "1", "--seed", "3"]
    done = cli(
        "run",
        model,
        "--data",
        data,
        "--out",
        tmp_path / "o",
        *options,
        "--set",
        "a=1.5",
        "--set",
        "id=007",
    )
    assert done.returncode == 0
    assert "toy  batch 2/3" in done.stdout
    assert "TOLD" not in done.stdout
    info, has_time, draw = json.loads((tmp_path / "o/predictions/logs/toy.log").read_text()[5:])
    assert has_time
    assert draw == np.random.RandomState(3).rand()
    assert info == {
        "name": "toy",
        "task": "binary.classification",
        "metric": "auc_metric",
        "n_classes": 2,
        "feature_types": ["Numerical", "Categorical"],
        "n_test_batches": 3,
        "label_delay": 0,
        "stepped": False,
        "time_budget": 9.5,
        "memory_limit": 900,
        "cores": 1,
        "seed": 3,
        "params": {"a": 1.5, "id": "007"},
    }


def test_training_batches_are_joined_and_classes_can_be_predicted_by_index(play, tmp_path):
    train = [("0 a\n1 b\n", [0, 1]), ("2 c\n0 a\n", [2, 0])]
    task = {"task": "multiclass.classification", "label_num": 3, "metric": "acc_metric"}
    kinds = ["Numerical", "Categorical"]
    folder = write_batches(tmp_path, "m", kinds, train, [("2 c\n1 z\n", [2, 0])], **task)
    (folder / "m_feat.name").write_text("size\nkind of thing\n")
    look = "tell([list(X), list(X['kind of thing']), X['kind of thing'].cat.codes.tolist()])"
    result = play(on=folder, fit=look, predict=look)
    names = ["size", "kind of thing"]
    assert told(result, "m") == [[names, [*"abca"], [0, 1, 2, 0]], [names, [*"cz"], [2, 3]]]
    assert result.scores == {"m": 0.5}


def test_predictions_keep_every_digit(play):
    result = play(predict="return 0.5 + np.arange(len(X)) * 2.0**-52")
    written = np.loadtxt(result.out / "predictions/toy_test1.predict")
    assert list(written) == list(0.5 + np.arange(40) * 2.0**-52)


def test_a_model_needs_neither_info_nor_update(play):
    source = """
    class Model:
        def __init__(self, scale=2): self.scale = scale
        def fit(self, X, y): pass
        def predict(self, X): return list(self.scale * X[0])
    """
    assert play(files={"model.py": source}).scores == {"toy": 1.0}


def test_a_submissions_modules_never_clash_with_ours(play):
    names = ["utils", "metrics", "wire", "frames", "host", "log", "data_converter"]
    result = play(
        top=f"import {', '.join(names)}",
        fit=f"tell([{', '.join(f'{name}.MINE' for name in names)}])",
        files={f"{name}.py": "MINE = True" for name in names},
    )
    assert result.ok
    assert told(result) == [[True] * len(names)]


def test_a_reused_folder_lends_no_old_predictions(play):
    assert play().scores == {"toy": 1.0}
    result = play(fit="1 / 0")
    assert result.scores == {"toy": -1.0}
    assert not list((result.out / "predictions").glob("*.predict"))


def test_ingestion_runs_alone_takes_hidden_labels_and_exits_0_on_failure(tmp_path, submission):
    data, hidden = write_data(tmp_path / "input"), tmp_path / "hidden/toy"
    hidden.mkdir(parents=True)
    for path in data.glob("toy_test*.solution"):
        path.rename(hidden / path.name)
    program = shutil.copytree(ROOT / "ingestion_program", tmp_path / "any name")
    model = submission(predict="assert self.batch < 3, 'third time unlucky'")
    paths = [data.parent, tmp_path / "res", hidden.parent, program, model]
    done = call(sys.executable, program / "ingestion.py", *paths)
    assert done.returncode == 0
    assert "AssertionError: third time unlucky" in done.stdout
    assert 'File "model.py", line' in done.stdout
    assert len(list((tmp_path / "res").glob("*.predict"))) == 2


def zipped(path, entries):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in entries.items():
            archive.writestr(name, text)
    return path


def test_a_zip_may_have_an_enclosing_folder_and_mac_clutter(submission, data, tmp_path):
    source = (submission() / "model.py").read_text()
    path = zipped(tmp_path / "s.zip", {"my/model.py": source, "__MACOSX/my/._model.py": "x"})
    assert driftcup.run(path, data, tmp_path / "out", quiet=True).scores == {"toy": 1.0}


@pytest.mark.parametrize(
    ("entry", "cause"),
    [("../outside.py", "leaves its folder"), ("big.bin", "unpacks to more than 0 GB; ")],
)
def test_a_zip_that_escapes_or_swells_is_refused(data, tmp_path, monkeypatch, entry, cause):
    monkeypatch.setattr(unpacking, "MAX_SUBMISSION_BYTES", 1000)
    path = zipped(tmp_path / "s.zip", {"model.py": "", entry: "0" * 2000})
    (record,) = driftcup.run(path, data, tmp_path / "out", quiet=True).record.datasets
    assert record.status == "invalid_submission"
    assert cause in record.cause


def test_a_run_shows_each_score_what_the_model_reported_and_where_its_output_went(
    submission, data, tmp_path
):
    reports = "[self.info.report(kind) for kind in ('ensemble', 'alarm', 'adapted', 'pruned')]"
    model = submission(predict="if self.batch == 2: return -X[0]", update=reports)
    first, _, *batches = cli("run", model, "--data", data, "--out", tmp_path).stdout.split("\n")[:5]
    assert first.endswith(f"output goes to {tmp_path}/predictions/logs/toy.log")
    assert [line.split()[4] for line in batches] == ["1.0000", "-1.0000", "1.0000"]
    assert batches[0].endswith("left  drift detected, model adapted, model reported 'pruned'")


LABELS, SHARES = [[0], [2]], [[1, 0, 0], [0, 0, 1]]
OWN_TREE = "class Mine(Tree):\n    def predict(self, X): return super().predict(X)\n"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Model = Tree", SHARES),
        ("class Model(Tree): pass", SHARES),
        ("def Model(info): return Tree(random_state=info.seed)", SHARES),
        ("def Model(): return make_pipeline(Tree())", SHARES),
        ("Model = make_pipeline(Tree())", SHARES),
        (f"{OWN_TREE}Model = Mine", LABELS),
        (f"{OWN_TREE}def Model(): return make_pipeline(Mine())", LABELS),
    ],
)
def test_only_a_librarys_predict_gives_way_to_predict_proba(play, tmp_path, source, expected):
    batch, task = ("0\n5\n", [0, 2]), {"task": "multiclass.classification", "label_num": 3}
    folder = write_batches(tmp_path, "m", ["Numerical"], [batch], [batch], **task)
    top = (
        "from sklearn.tree import DecisionTreeClassifier as Tree\nfrom sklearn.pipeline import *\n"
    )
    result = play(on=folder, files={"model.py": top + source})
    assert np.loadtxt(result.out / "predictions/m_test1.predict", ndmin=2).tolist() == expected
