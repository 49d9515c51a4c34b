"""The scoring program, unpacked alone under another name."""

import json
import shutil
import sys

import pytest

from helpers import ROOT, call

RIGHT, WRONG, LABELS = "0.1\n0.9\n0.2\n0.8\n", "0.9\n0.1\n0.8\n0.2\n", "0\n1\n0\n1\n"


@pytest.fixture
def score(tmp_path):
    shutil.copytree(ROOT / "scoring_program", tmp_path / "program")

    def run(files, expect=0):
        for name, text in files.items():
            side = "ref" if name.endswith((".solution", ".info")) else "res"
            (tmp_path / side).mkdir(exist_ok=True)
            (tmp_path / side / name).write_text(text)
        (tmp_path / "res").mkdir(exist_ok=True)
        done = call(sys.executable, tmp_path / "program/score.py", tmp_path, tmp_path / "out")
        assert done.returncode == expect, done.stderr
        if expect:
            return done.stderr
        return json.loads((tmp_path / "out/scores.json").read_text()), done.stdout

    return run


def pair(stem, predictions, labels=LABELS):
    return {f"{stem}.predict": predictions, f"{stem}.solution": labels}


def test_batch_1_is_not_matched_with_batch_10(score):
    files = pair("a_test1", RIGHT)
    for number in range(2, 11):
        files.update(pair(f"a_test{number}", WRONG, "1\n0\n1\n0\n"))
    assert score(files)[0]["set1_score"] == 1


def test_names_that_share_a_prefix_or_hold_the_word_test_stay_apart(score, tmp_path):
    files = {**pair("shop_b_test1", WRONG), **pair("shop_a_test1", RIGHT)}
    files.update({**pair("latest_test1", "1\n1\n1\n1\n"), "metadata": "elapsedTime: 12.5\n"})
    row, _ = score(files)
    assert row == {"set1_score": 0, "set2_score": 1, "set3_score": -1, "Duration": 12.5}
    lines = (tmp_path / "out/scores.txt").read_text().splitlines()
    assert {key: float(value) for key, value in (line.split(": ") for line in lines)} == row


@pytest.mark.parametrize(
    ("predictions", "cause"),
    [
        ("nan\nnan\nnan\nnan\n", "row 1 of the predictions is NaN"),
        ("0\n1\ninf\n1\n", "row 3"),
        ("0\n1\n", "expected 4 rows"),
        ("0\nyes\n0\n1\n", "line 2"),
        ("", "empty"),
        ("0 0 1\n" * 4, "columns"),
    ],
)
def test_invalid_predictions_get_the_worst_score_with_a_cause(score, tmp_path, predictions, cause):
    info = {"a_public.info": "task = 'binary.classification'\nmetric = 'auc_metric'\n"}
    row, printed = score({**pair("a_test1", RIGHT), **pair("a_test2", predictions), **info})
    assert row["set1_score"] == 0
    assert cause in printed
    assert cause in (tmp_path / "out/detailed_results.html").read_text()


def test_a_one_class_batch_is_left_out_even_without_predictions(score):
    row, printed = score({**pair("a_test1", RIGHT), "a_test2.solution": "1\n1\n"})
    assert row["set1_score"] == 1
    assert "batch 2 is left out" in printed


def test_scores_stay_finite_when_no_batch_counts(score):
    assert score(pair("a_test1", RIGHT, "1\n1\n1\n1\n"))[0]["set1_score"] == 0


def test_each_dataset_has_its_own_metric_and_one_hot_solutions_are_read(score):
    info = "task = 'multiclass.classification'\nlabel_num = 3\nmetric = 'acc_metric'\n"
    files = {
        **pair("a_test1", "0\n2\n2\n1\n", "1 0 0\n0 0 1\n0 1 0\n0 1 0\n"),
        "a_public.info": info,
    }
    row, _ = score({**files, **pair("b_test1", WRONG)})
    assert (row["set1_score"], row["set2_score"]) == (0.75, -1)


def test_an_organiser_adds_a_metric_with_one_function(score, tmp_path):
    files = {**pair("a_test1", RIGHT), "a_public.info": "metric = 'top_metric'\n"}
    assert "use one of auc_metric" in score(files, expect=2)
    with (tmp_path / "program/driftcup_scoring/metrics.py").open("a") as file:
        file.write(
            '@metric("top", worst=0)\ndef top_metric(y, scores): return scores[:, 1].max()\n'
        )
    assert score(files)[0]["set1_score"] == 0.9


def test_solutions_can_be_a_pattern(play, data, tmp_path):
    out = play().out
    done = call(
        sys.executable,
        ROOT / "scoring_program/score.py",
        f"{data.parent}/*/",
        out / "predictions",
        tmp_path / "again",
    )
    assert done.returncode == 0
    assert (tmp_path / "again/scores.json").read_text() == (out / "scores/scores.json").read_text()


def test_the_report_escapes_what_the_participant_wrote(play):
    result = play(
        update="""
        self.info.report("alarm", "<script>alert(1)</script>", row=7)
        raise ValueError("<img src=x>")
        """
    )
    page = (result.out / "scores/detailed_results.html").read_text()
    assert "&lt;script&gt;alert(1)" in page
    assert "ValueError: &lt;img src=x&gt;" in page
    assert "<script" not in page
    assert "<img" not in page
