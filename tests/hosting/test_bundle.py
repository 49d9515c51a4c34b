"""Bundles, played through each platform's worker."""

import os
import re
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import yaml

import driftcup
from driftcup._util.copying import zip_folder
from driftcup_ingestion.data.dataset import find_datasets
from driftcup_ingestion.environments.images import IMAGES
from driftcup_scoring import metrics
from helpers import (
    ROOT,
    SAMPLE,
    call,
    without_landlock,
    write_batches,
    write_data,
    write_submission,
    write_wheel,
)
from workers import CodabenchA, CodabenchB, CodaLab, unzip

WORKERS = [CodabenchA, CodabenchB, CodaLab]
HONEST = {
    "predict": "return X.iloc[:, 1].astype(object).eq('a') + X.iloc[:, 0].fillna(0)",
    "files": {
        "metadata": "# command: x\ndescription: mine",
        "argparse.py": "raise SystemExit('shadowed')",
    },
}
SECTOR_RATES = {
    "init": "self.rows = []",
    "fit": "self.update(X, y)",
    "update": "self.rows += zip(X['sector'], y)",
    "predict": """
    rates = {s: np.mean([y for t, y in self.rows[-2000:] if t == s]) for s in set(X['sector'])}
    return X['sector'].astype(object).map(rates) * 4 * X['amount'] / X['income']
    """,
}


@pytest.fixture(scope="module")
def contest(tmp_path_factory):
    root = tmp_path_factory.mktemp("contest")
    write_data(root / "feedback", "shop_a")
    driftcup.generate("clicks", root / "feedback", rows=900, batches=3, time_budget=60)
    write_data(root / "final", "secret", seed=1)
    for platform in ("codabench", "codalab"):
        out = root / f"{platform}.zip"
        driftcup.bundle(
            root / "feedback", out, platform=platform, final_data=root / "final", quiet=True
        )
    return root


@pytest.fixture
def hire(contest, images, tmp_path_factory):
    def make(kind, image="py312", **options):
        bundle = contest / ("codalab.zip" if kind is CodaLab else "codabench.zip")
        return kind(bundle, tmp_path_factory.mktemp("worker"), images[image], **options)

    return make


def upload(folder):
    zip_folder(folder, folder.with_suffix(".zip"))
    return folder.with_suffix(".zip")


@pytest.fixture(scope="module")
def honest(contest, tmp_path_factory):
    """An honest entry's zip, and the result of running it here."""
    folder = tmp_path_factory.mktemp("honest")
    packed = driftcup.pack(write_submission(folder / "model", **HONEST), folder / "s.zip")
    return packed, driftcup.run(packed, contest / "feedback", folder / "out", quiet=True)


@pytest.fixture(scope="module")
def perfect(contest, tmp_path_factory):
    """A run whose predictions are all right."""
    folder = tmp_path_factory.mktemp("perfect")
    model = write_submission(folder / "model")
    result = driftcup.run(model, contest / "feedback/shop_a", folder / "out", quiet=True)
    assert result.scores == {"shop_a": 1}
    return result


@pytest.mark.parametrize(
    ("kind", "image"),
    [(CodabenchA, "py312"), (CodabenchB, "py39"), (CodaLab, "py312"), (CodaLab, "py39")],
)
def test_a_worker_gives_the_scores_of_a_local_run(hire, honest, kind, image):
    packed, local = honest
    worker = hire(kind, image)
    scores = worker.run(packed)
    assert local.ok
    assert [scores["set1_score"], scores["set2_score"]] == pytest.approx(
        list(local.scores.values()), abs=5e-5
    )
    assert scores["Duration"] > 0
    assert (worker.output / "detailed_results.html").exists()


def test_the_final_phase_fills_every_column(hire, submission):
    scores = hire(CodabenchB, phase=1).run(upload(submission()))
    assert (scores["set1_score"], scores["set2_score"]) == (1, 0)
    assert scores["overall"] == 1


@pytest.mark.parametrize("with_metadata", [True, False])
@pytest.mark.parametrize("kind", WORKERS)
def test_bringing_predictions_gains_nothing(hire, perfect, submission, kind, with_metadata):
    cheat = submission(fit="1 / 0", files={"metadata": "description: x"} if with_metadata else {})
    shutil.copytree(perfect.out / "predictions", cheat, dirs_exist_ok=True)
    scores = hire(kind).run(upload(cheat))
    if kind is CodaLab and not with_metadata:  # ingestion is skipped, so no record vouches for it
        assert scores["set2_score"] == -1
    else:
        assert scores is None


def test_replaying_an_earlier_signed_run_gains_nothing(hire, submission):
    earlier = hire(CodabenchB)
    assert earlier.run(upload(submission()))["set2_score"] == 1
    cheat = shutil.copytree(earlier.res, submission(), dirs_exist_ok=True)
    assert hire(CodabenchB).run(upload(write_submission(cheat, fit="1 / 0"))) is None


@pytest.mark.parametrize(
    "metadata", ["command: true", "a: 1\ncommand:\n  true", '{"command": "true"}']
)
def test_a_submission_with_its_own_command_is_refused(hire, submission, metadata):
    worker = hire(CodabenchA)
    assert worker.run(upload(submission(files={"metadata": metadata}))) is None
    assert "has a command" in worker.log


@pytest.mark.parametrize("kind", [CodabenchB, CodaLab])
def test_labels_are_kept_from_the_child_without_landlock(hire, submission, kind):
    worker = hire(kind, preexec_fn=without_landlock)
    search = f"""
    from pathlib import Path
    job, found = Path({str(worker.root / "prediction")!r}), []
    for pattern in ("*.solution", "*.batches", "competition.json", "tmp*.zip"):
        found += map(str, job.rglob(pattern))
    harness = open(f"/proc/{{os.getppid()}}/stat").read().split()[3]
    try:
        found.append(open(f"/proc/{{harness}}/mem", "rb").name)
    except PermissionError:
        pass
    assert list(job.rglob("*_feat.type")) and not found, found
    """
    scores = worker.run(upload(submission(fit=search, files={"metadata": "description: x"})))
    assert "not isolated" in worker.log
    assert scores["set2_score"] == 1, worker.log


def test_the_public_report_holds_nothing_that_the_model_wrote(hire, submission):
    worker = hire(CodabenchB)
    leak = """
    self.info.report('alarm', 'SECRET', 31337)
    self.info.report('SECRET')
    raise OSError('SECRET')
    """
    worker.run(upload(submission(update=leak)))
    page = (worker.output / "detailed_results.html").read_text()
    assert "alarm" not in page
    assert "the model raised an exception" in page
    assert "SECRET" not in page + worker.log
    assert "model.py, line" in worker.log
    assert "OSError" in worker.log
    assert "31337" not in page


@pytest.mark.parametrize("kind", WORKERS)
def test_only_a_model_that_answered_nothing_goes_free(hire, submission, kind):
    files = {"metadata": "description: x"}
    worker = hire(kind)
    assert worker.run(upload(submission(predict="return None", files=files))) is None
    assert "shop_a\n  FAILED in batch 1, predict: predict must return" in worker.errors
    once = submission(update="1 / 0", fit="assert self.info.name == 'shop_a'", files=files)
    assert hire(kind).run(upload(once))["set2_score"] == -0.3333


def test_a_model_that_saw_labels_and_spoils_its_files_is_scored(hire, submission):
    worker = hire(CodabenchA)

    def spoil(_, res):
        (sealed,) = res.glob("run-*.sealed")
        content = bytearray(sealed.read_bytes())
        content[100] ^= 1
        sealed.write_bytes(content)

    worker.before_scoring = spoil
    spoilt = {"run.json": '{"format_version": 1, "status": "failed", "datasets": []}'}
    assert worker.run(upload(submission(files=spoilt)))["overall"] == -1


def test_labels_carried_to_the_next_dataset_do_not_reach_the_log(hire, submission):
    worker = hire(CodabenchB)
    leak = """
    if self.info.name == 'shop_a':
        self.info.report('no-lightgbm', 'SECRET')
        exec(compile("raise type('SECRETError', (OSError,), {})('SECRET')", 'SECRET.py', 'exec'))
    """
    worker.run(upload(submission(fit=leak)))
    assert "shop_a  FAILED in training" in worker.log
    assert "model.py, line" in worker.log
    assert "SECRET" not in worker.log + (worker.output / "detailed_results.html").read_text()


@pytest.mark.parametrize(
    "fit",
    ["import lightgbm", "import socket; socket.socket()", "breakpoint()", "open('/etc/new', 'w')"],
)
def test_a_platform_advises_only_what_can_be_done_there(hire, submission, fit):
    worker = hire(CodabenchB)
    assert worker.run(upload(submission(fit=fit, files={"requirements.txt": "lightgbm"}))) is None
    assert "Traceback" in worker.log
    assert set(re.findall(r"--[a-z-]+|Dockerfile", worker.log + worker.errors)) == {
        "--with-packages"
    }


def bundle_for_one_core(data, out):
    """The sample's threads would spin while another test has a core."""
    out.with_suffix(".settings.yaml").write_text("cores: 1")
    return driftcup.bundle(data, out, quiet=True)


@pytest.mark.parametrize("image", IMAGES)
def test_the_sample_scores_on_a_stock_image_and_says_what_it_lacks(images, tmp_path, image):
    small = {"rows": 1200, "batches": 3, "time_budget": 30, "drift": "none"}
    for kind in ("friedman", "hyperplane"):
        driftcup.generate(kind, tmp_path / "data", **small)
    bundle = bundle_for_one_core(tmp_path / "data", tmp_path / "b.zip")
    worker = CodabenchA(bundle, tmp_path, images[image])
    scores = worker.run(driftcup.pack(SAMPLE, tmp_path / "s.zip"))
    assert min(scores["set1_score"], scores["set2_score"]) > 0.75
    for text in (worker.log, (worker.output / "detailed_results.html").read_text()):
        assert "auto-sklearn is not available" in text
        assert "LightGBM is not available" in text


@pytest.mark.long
def test_the_sample_runs_auto_sklearn_on_the_stock_py39_image(images, tmp_path):
    packed = driftcup.pack(SAMPLE, tmp_path / "s.zip", with_packages=True, image="py39")
    assert packed.stat().st_size < 60 << 20
    small = {"rows": 1500, "batches": 3, "time_budget": 90, "drift": "none"}
    data = driftcup.generate("hyperplane", tmp_path / "data", **small)
    worker = CodabenchA(bundle_for_one_core(data, tmp_path / "b.zip"), tmp_path, images["py39"])
    assert worker.run(packed)["set1_score"] > 0.75
    assert worker.log.splitlines()[-1] == "hyperplane  finished"  # with no note of a stand-in


def test_wheels_are_unpacked_once_for_all_datasets(hire, submission, tmp_path):
    model = submission(top="import mine", fit="raise KeyError(mine.__file__)")
    write_wheel(model / "driftcup_wheels", "mine", {"mine.py": ""})
    (model / "driftcup_wheels/wheels.json").write_text('{"format_version": 1, "image": "py312"}')
    worker = hire(CodabenchB)
    worker.run(upload(model))
    first, second = re.findall(r"KeyError: .*", worker.log)
    assert first == second


def test_every_dataset_counts_towards_the_overall_score_in_its_own_direction(images, tmp_path):
    data = tmp_path / "data"
    write_data(data, "a")
    batches = [("".join(f"{x}\n" for x in range(0, 9000, 100)), range(0, 9000, 100))] * 3
    write_batches(
        data, "b", ["Numerical"], batches[:1], batches[1:], task="regression", metric="rmse_metric"
    )
    bundle = driftcup.bundle(data, tmp_path / "b.zip", quiet=True)
    spread, found = np.std(range(0, 9000, 100)), []
    for number, (sign, error) in enumerate([(1, 0), (1, 0.5), (-1, 0), (1, 5)]):
        answer = f"x = X.iloc[:, 0]\nreturn x * {sign} if x.max() < 2 else x + {error * spread}"
        worker = CodabenchB(bundle, tmp_path / str(number), images["py312"])
        found.append(worker.run(upload(write_submission(tmp_path / f"s{number}", predict=answer))))
    assert [row["overall"] for row in found] == pytest.approx(
        [1, 0.75, 0, (1 - 1.75) / 2], abs=1e-4
    )
    assert worker.definition["leaderboards"][0]["columns"][0]["key"] == "overall"
    assert "column Overall" in (worker.bundle / "pages/evaluation.md").read_text()


def test_codalab_gets_its_own_warning_and_not_that_of_the_queue(tmp_path, capsys):
    driftcup.bundle(write_data(tmp_path, time_budget=900), tmp_path / "b.zip", platform="codalab")
    printed = capsys.readouterr().out
    assert "CodaLab's worker lets" in printed
    assert "queue" not in printed


def names(bundle, part):
    with zipfile.ZipFile(bundle) as outer, zipfile.ZipFile(outer.open(part)) as inner:
        return inner.namelist()


def test_labels_are_only_where_they_must_be(contest):
    def labels(platform, part):
        found = names(contest / f"{platform}.zip", f"{part}.zip")
        return sorted(
            name[-14:-9] for name in found if "shop_a_test" in name and ".solution" in name
        )

    assert labels("codabench", "feedback_ingestion_program") == ["test1", "test2"]
    assert labels("codabench", "feedback_reference_data") == ["test1", "test2", "test3"]
    assert labels("codalab", "feedback_ingestion_program") == []
    for platform in ("codabench", "codalab"):
        assert labels(platform, "feedback_input_data") == []


def test_a_competition_on_the_sample_data_keeps_it_out_of_the_kit(tmp_path):
    out = driftcup.bundle(ROOT / "sample_data", tmp_path / "b.zip", quiet=True)
    kit = unzip(unzip(out, tmp_path / "bundle") / "starting_kit.zip", tmp_path / "kit")
    for name in ("flights", "stagger"):
        real, practice = (
            folder / f"sample_data/{name}/{name}_test1.solution" for folder in (ROOT, kit)
        )
        assert real.read_text()[:400] != practice.read_text()[:400]


@pytest.fixture(scope="module")
def loans(tmp_path_factory, worker_cache):
    """The folder in which the manual's worked example has been carried out."""
    folder, page = tmp_path_factory.mktemp("loans"), (ROOT / "docs/loans.md").read_text()
    script, metric, commands = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)[:3]
    (folder / "make_loans.py").write_text(script)
    (folder / "profit.py").write_text(metric)
    shutil.copytree(ROOT / "baselines", folder / "baselines")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = {**os.environ, "PATH": path, "DRIFTCUP_CACHE": str(worker_cache)}
    done = call("sh", "-ec", commands, cwd=folder, env=variables)
    assert done.returncode == 0, done.stdout + done.stderr
    phases = {"data": folder / "data/feedback", "final_data": folder / "data/final"}
    driftcup.bundle(out=folder / "codalab.zip", platform="codalab", quiet=True, **phases)
    return folder


@pytest.mark.parametrize(
    ("kind", "image", "phase"),
    [(CodabenchB, "py312", 0), (CodabenchA, "py39", 1), (CodaLab, "py39", 0)],
)
def test_the_manuals_example_goes_from_a_csv_to_a_scored_bundle(
    loans, images, tmp_path, kind, image, phase
):
    assert (loans / "ranking/leaderboard.csv").read_text().splitlines()[1].startswith("refit_all")
    packed = driftcup.pack(write_submission(tmp_path / "rates", **SECTOR_RATES), tmp_path / "s.zip")
    data = loans / "data" / ["feedback", "final"][phase]
    local = driftcup.run(packed, data, tmp_path / "out", quiet=True)
    bundle = loans / ("codalab.zip" if kind is CodaLab else "competition.zip")
    worker = kind(bundle, tmp_path, images[image], phase, preexec_fn=without_landlock)
    assert worker.run(packed)["set1_score"] == pytest.approx(local.scores["loans"], rel=1e-4)
    assert local.scores["loans"] > 0
    assert not [
        p
        for end in ("solution", "arrival", "rows", "batches")
        for p in tmp_path.glob(f"prediction/**/*.{end}")
    ]


def test_participants_get_a_page_on_the_data_and_a_slice_of_what_fit_gets(loans, tmp_path):
    (tmp_path / "b.settings.yaml").write_text("practice_rows: 600")
    out = driftcup.bundle(loans / "data/feedback", tmp_path / "b.zip", quiet=True)
    page = (unzip(out, tmp_path / "bundle") / "pages/data.md").read_text()
    for fact in (
        "| sector | Categorical |",
        "**outcome**, one of 2 classes: 0 = repaid, 1 = default",
        "14, of 461 to 522",
        "under 20%",
        "row by row",
    ):
        assert fact in page
    practice = unzip(tmp_path / "bundle/starting_kit.zip", tmp_path / "kit") / "sample_data/loans"
    (dataset,), batches = find_datasets(loans / "data/feedback"), driftcup.load(practice)
    X, y = (np.concatenate(part) for part in zip(*driftcup.load(dataset.folder)[:4]))
    known = np.flatnonzero(np.concatenate([batch.arrival for batch in dataset.train]) == 0)[:600]
    assert np.concatenate([X for X, _ in batches]).tolist() == X[known].tolist()
    assert np.concatenate([y for _, y in batches]).tolist() == y[known].tolist()
    result = driftcup.run(ROOT / "baselines/refit_all", practice, tmp_path / "out", quiet=True)
    assert result.ok
    assert "profit, mean of 5 batches" in str(result)


@pytest.mark.parametrize("platform", ["codabench", "codalab"])
def test_a_leaderboard_column_follows_its_metric_in_both_phases(tmp_path, platform):
    for name, metric in (("a", "rmse"), ("b", "r2")):
        driftcup.generate("friedman", tmp_path / "data", name=name, rows=100, metric=metric)
    options = {"platform": platform, "quiet": True, "force": True}
    out = driftcup.bundle(tmp_path / "data", tmp_path / "b.zip", **options)
    definition = yaml.safe_load((unzip(out, tmp_path / "bundle") / "competition.yaml").read_text())
    if platform == "codabench":
        orders = [column["sorting"] for column in definition["leaderboards"][0]["columns"]]
    else:
        orders = [column["sort"] for column in definition["leaderboard"]["columns"].values()]
    assert orders == [{"codabench": "desc", "codalab": "asc"}[platform], "asc", "desc", "asc"]
    with pytest.raises(driftcup.UsageError, match="would share a leaderboard column"):
        driftcup.bundle(tmp_path / "data/a", out, final_data=tmp_path / "data/b", **options)


def test_a_metric_that_the_scorer_would_lack_is_refused(tmp_path, monkeypatch):
    monkeypatch.setitem(metrics.METRICS, "top_metric", None)  # so that it is forgotten afterwards

    @metrics.metric("top", worst=0)
    def top_metric(y, scores):
        return scores.max()

    with pytest.raises(driftcup.UsageError, match=r"registered in this Python.*--metric FILE\.py"):
        driftcup.bundle(write_data(tmp_path, "top", metric="top_metric"), tmp_path / "b.zip")
    bundle = unzip(driftcup.bundle(write_data(tmp_path), tmp_path / "b.zip"), tmp_path / "bundle")
    with zipfile.ZipFile(bundle / "feedback_reference_data.zip", "a") as reference:
        reference.write(tmp_path / "top/top_public.info", "top_public.info")
    assert [finding.rule for finding in driftcup.check(bundle).findings] == ["metric"]
