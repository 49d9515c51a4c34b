"""What comes back from a platform: a probe for labels gets no more than a rounded score."""

import json
import re
import zipfile

import numpy as np
import pytest

import driftcup
from driftcup_scoring.metrics import STANDARD
from driftcup_scoring.rounding import rounded
from helpers import write_batches, write_data, write_submission
from workers import CodabenchB, CodaLab

# Its log-odds, or its amounts, are 8, 4, 2, ... on each batch's first rows.
PROBE = """
steps = 8 * 0.5 ** np.minimum(np.arange(len(X)), 30)
return steps if self.info.task == "regression" else 1 / (1 + np.exp(-steps))
"""
OWN_METRIC = """
import numpy as np
WORST = -1e3
def score(y, predictions, rows):
    return float(np.mean((2 * y - 1) * predictions))
"""


def write_coins(root, metric, seed, reverse=False, name="coins"):
    """Write a dataset whose labels are coin flips. `reverse` turns its test batches round."""
    rng = np.random.default_rng(seed)
    batches = [
        ("".join(f"{x:.6f}\n" for x in rng.random(60)), rng.integers(0, 2, 60)) for _ in range(4)
    ]
    is_amount = metric in STANDARD and STANDARD[metric].task == "regression"
    task = "regression" if is_amount else "binary.classification"
    tests = batches[:0:-1] if reverse else batches[1:]
    info = {"task": task, "metric": metric, "format_version": 2}
    folder = write_batches(root, name, ["Numerical"], batches[:1], tests, **info)
    (folder / f"{name}_metric.py").write_text(OWN_METRIC)
    return folder


def all_that_comes_back(worker):
    """Return every log and output, were none of them hidden. A sealed file is only its size."""
    files = {path.name: path.read_text() for path in worker.output.iterdir()}
    sealed = [path.stat().st_size for path in worker.res.glob("run-*.sealed")]
    others = {path.name for path in worker.res.rglob("*") if path.suffix != ".sealed"}
    assert others <= {"metadata", "model.py"}
    text = json.dumps(
        [files, sealed, worker.log, worker.scoring_log, worker.errors], sort_keys=True
    )
    return re.sub(r'(Duration\\?"?: )\d+', r"\1", text)


def play(tmp_path, images, model, data, final=None, phase=0, kind=CodabenchB):
    tmp_path.mkdir(exist_ok=True)
    platform = "codalab" if kind is CodaLab else "codabench"
    options = {"final_data": final, "platform": platform, "quiet": True}
    bundle = driftcup.bundle(data, tmp_path / "b.zip", **options)
    worker = kind(bundle, tmp_path, images["py312"], phase)
    return worker, worker.run(driftcup.pack(model, tmp_path / "s.zip", quiet=True))


@pytest.mark.long
@pytest.mark.parametrize("metrics", [sorted(STANDARD), ["own.py"]], ids=["standard", "own"])
def test_the_deciding_phase_gives_the_probe_a_rounded_mean_alone(images, tmp_path, metrics):
    probe, seen = write_submission(tmp_path / "probe", predict=PROBE), []
    for reverse in (False, True):  # the same mean, from other labels in each batch
        data = tmp_path / f"data{reverse}"
        for number, metric in enumerate(metrics, 1):
            write_coins(data, metric, 0, reverse, name=f"set{number:02}")
        worker, scores = play(tmp_path / str(reverse), images, probe, data)
        seen.append(all_that_comes_back(worker))
    assert seen[0] == seen[1]
    true = driftcup.run(probe, data, tmp_path / "out", quiet=True).scores
    expected = {f"set{int(name[3:])}_score": round(score, 4) for name, score in true.items()}
    if len(metrics) > 1:
        expected["overall"] = round(scores["overall"], 4)
    assert scores == {**expected, "Duration": int(scores["Duration"])}
    assert not re.search(r"\.\d{5}|[Bb]atch", seen[0])


@pytest.mark.parametrize("kind", [CodabenchB, CodaLab])
def test_a_feedback_phase_adds_only_its_own_metric_by_batch(images, tmp_path, kind):
    probe = write_submission(tmp_path / "probe", predict=PROBE)
    data, final = (write_coins(tmp_path / str(seed), "auc_metric", seed) for seed in (0, 1))
    worker, _ = play(tmp_path / "feedback", images, probe, data, final, kind=kind)
    batches = driftcup.run(probe, data, tmp_path / "out", quiet=True).details.datasets[0].batches
    page = (worker.output / "detailed_results.html").read_text()
    shown = re.findall(r"<td>\d</td><td>(.*?)</td>", page)
    assert [*map(float, shown)] == [round(batch.score, 3) for batch in batches]
    assert not re.search(r"\.\d{5}|log loss|accuracy", all_that_comes_back(worker))
    worker, _ = play(tmp_path / "final", images, probe, data, final, phase=1, kind=kind)
    assert not re.search("[Bb]atch", all_that_comes_back(worker))


def test_a_final_on_the_same_rows_makes_the_feedback_phase_decide(images, tmp_path):
    data = write_data(tmp_path / "data", rows=60)
    rows, labels = ((data / f"toy_test2.{end}").read_text() for end in ("data", "solution"))
    recut = ("".join(rows.splitlines(True)[5:]), labels.split()[5:])
    final = write_batches(tmp_path / "final", "toy", ["Numerical", "Categorical"], [recut], [recut])
    worker, _ = play(tmp_path, images, write_submission(tmp_path / "model"), data, final)
    assert not re.search("[Bb]atch", all_that_comes_back(worker))


def test_nothing_that_a_model_says_or_chooses_about_its_failure_comes_back(images, tmp_path, data):
    ways = [
        "print(y)\nself.info.report('alarm', str(y), 3)\nassert self.batch < 2, y",
        "self.info.report('no-lightgbm')\n\n\nif self.batch == 2: raise KeyError(str(y))",
    ]
    seen = []
    for number, update in enumerate(ways):
        model = write_submission(tmp_path / f"model{number}", update=update)
        worker, _ = play(tmp_path / str(number), images, model, data)
        seen.append(all_that_comes_back(worker))
    assert seen[0] == seen[1]
    for log in (worker.log, worker.ingestion_errors, worker.scoring_log):
        assert "FAILED: the model raised an exception" in log
    assert "the worst score" in worker.scoring_log  # which `publish` looks for


@pytest.mark.parametrize("phase", [0, 1])
def test_a_crash_in_training_is_explained_except_on_the_final_data(images, tmp_path, data, phase):
    model = write_submission(tmp_path / "model", fit="raise KeyError('colour')")
    worker, scores = play(tmp_path, images, model, data, write_data(tmp_path / "f", seed=1), phase)
    assert scores is None
    for log in (worker.log, worker.ingestion_errors, worker.scoring_log, worker.errors):
        assert "the model raised an exception" in log
        assert ("KeyError: 'colour'" in log) == (phase == 0)


def test_predictions_of_several_blocks_are_sealed_to_a_power_of_two(images, tmp_path):
    batch = ("0\n1\n" * 150_000, [0, 1] * 150_000)
    data = write_batches(tmp_path / "data", "long", ["Numerical"], [("0\n1\n", [0, 1])], [batch])
    worker, scores = play(tmp_path, images, write_submission(tmp_path / "model"), data)
    (sealed,) = worker.res.glob("run-*.sealed")
    assert (scores["set1_score"], sealed.stat().st_size >> 20) == (1, 4)


@pytest.mark.parametrize("platform", ["codabench", "codalab"])
def test_a_submissions_own_command_finds_no_row_in_the_input_data(data, tmp_path, platform):
    with zipfile.ZipFile(driftcup.bundle(data, tmp_path / "b.zip", platform=platform)) as bundle:
        names = zipfile.ZipFile(bundle.open("feedback_input_data.zip")).namelist()
    assert sorted(names) == ["toy/toy_feat.type", "toy/toy_public.info"]


@pytest.mark.parametrize(
    ("score", "chance", "shown"),
    [
        (0.123456789, 0, 0.1235),
        (-1e-7, 1e-17, 0),
        (123456.789, 3e5, 123460),
        (-1234.56789, 0, -1234.6),
        (0.0000123456789, 0.00003, 0.0000123),
    ],
)
def test_a_score_keeps_few_digits_at_any_scale(score, chance, shown):
    assert repr(rounded(score, chance, 4)) == repr(float(shown))
