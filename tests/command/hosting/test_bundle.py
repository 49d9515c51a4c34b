"""Bundles, played through each platform's worker."""

import os
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
import yaml

import driftcup
from driftcup.hosting.packing import zip_folder
from driftcup_ingestion.environments.building import Declaration, build_environment
from driftcup_scoring import metrics
from helpers import ROOT, call, without_landlock, write_data, write_submission
from workers import IMAGES, CodabenchA, CodabenchB, CodaLab, unzip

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
def images(tmp_path_factory):
    pythons = {}
    for name, (version, pins) in IMAGES.items():
        folder = tmp_path_factory.mktemp(name)
        (folder / "requirements.txt").write_text(pins.replace(" ", "\n"))
        pythons[name] = build_environment(Declaration(folder, version, True), print)
        for absent in ("driftcup", "psutil", "pyarrow", "yaml"):
            assert call(pythons[name], "-I", "-c", f"import {absent}").returncode
    return pythons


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


@pytest.mark.parametrize("image", IMAGES)
@pytest.mark.parametrize("kind", WORKERS)
def test_a_worker_gives_the_scores_of_a_local_run(hire, contest, submission, tmp_path, kind, image):
    packed = driftcup.pack(submission(**HONEST), tmp_path / "s.zip")
    local = driftcup.run(packed, contest / "feedback", tmp_path / "out", quiet=True)
    worker = hire(kind, image)
    scores = worker.run(packed)
    assert local.ok
    assert [scores["set1_score"], scores["set2_score"]] == pytest.approx(
        list(local.scores.values())
    )
    assert scores["Duration"] > 0
    assert (worker.output / "detailed_results.html").exists()


def test_the_final_phase_fills_every_column(hire, submission):
    scores = hire(CodabenchB, phase=1).run(upload(submission()))
    assert (scores["set1_score"], scores["set2_score"]) == (1, 0)


@pytest.mark.parametrize("with_metadata", [True, False])
@pytest.mark.parametrize("kind", WORKERS)
def test_bringing_predictions_gains_nothing(
    hire, contest, submission, tmp_path, kind, with_metadata
):
    perfect = driftcup.run(submission(), contest / "feedback/shop_a", tmp_path / "out", quiet=True)
    assert perfect.scores == {"shop_a": 1}
    cheat = submission(fit="1 / 0", files={"metadata": "description: x"} if with_metadata else {})
    shutil.copytree(perfect.out / "predictions", cheat, dirs_exist_ok=True)
    assert hire(kind).run(upload(cheat))["set2_score"] == -1


def test_replaying_an_earlier_signed_run_gains_nothing(hire, submission):
    earlier = hire(CodabenchB)
    assert earlier.run(upload(submission()))["set2_score"] == 1
    cheat = shutil.copytree(earlier.res, submission(), dirs_exist_ok=True)
    assert hire(CodabenchB).run(upload(write_submission(cheat, fit="1 / 0")))["set2_score"] == -1


@pytest.mark.parametrize(
    "metadata", ["command: true", "a: 1\ncommand:\n  true", '{"command": "true"}']
)
def test_a_submission_with_its_own_command_is_refused(hire, submission, metadata):
    worker = hire(CodabenchA)
    assert worker.run(upload(submission(files={"metadata": metadata})))["set2_score"] == -1
    assert "has a command" in worker.log


@pytest.mark.parametrize("kind", [CodabenchB, CodaLab])
def test_labels_are_kept_from_the_child_without_landlock(hire, submission, kind):
    worker = hire(kind, preexec_fn=without_landlock)
    search = f"""
    from pathlib import Path
    job, found = Path({str(worker.root / "prediction")!r}), []
    for pattern in ("*_test*.solution", "competition.json", "tmp*.zip"):
        found += map(str, job.rglob(pattern))
    harness = open(f"/proc/{{os.getppid()}}/stat").read().split()[3]
    try:
        found.append(open(f"/proc/{{harness}}/mem", "rb").name)
    except PermissionError:
        pass
    assert list(job.rglob("*_train1.solution")) and not found, found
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
    assert "alarm (1)" in page
    assert "the model raised an exception" in page
    assert "SECRET" not in page + worker.log
    assert "model.py, line" in worker.log
    assert "OSError" in worker.log
    assert "31337" not in page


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
        assert labels(platform, "feedback_input_data") == labels(platform, "starting_kit") == []


def test_a_competition_on_the_sample_data_keeps_it_out_of_the_kit(tmp_path):
    out = driftcup.bundle(ROOT / "sample_data", tmp_path / "b.zip", quiet=True)
    kept = {
        name.split("/")[1] for name in names(out, "starting_kit.zip") if name.endswith(".solution")
    }
    assert kept == {"clicks"}


def test_the_settings_file_is_written_then_obeyed(data, tmp_path, capsys):
    out, settings = tmp_path / "b.zip", tmp_path / "b.settings.yaml"
    driftcup.bundle(data, out)
    assert "Warning" not in capsys.readouterr().out
    edited = settings.read_text().replace("Learning under drift", "'<b>Cup</b>: 1'")
    settings.write_text(edited.replace("start:     ", "start: 2027-01-01 10:00+01:00 ", 1))
    write_data(data.parent, "slow", time_budget=900)
    driftcup.bundle(data.parent, out, force=True)
    assert "shared queue" in capsys.readouterr().out
    folder = unzip(out, tmp_path / "bundle")
    definition = yaml.safe_load((folder / "competition.yaml").read_text())
    assert definition["title"] == "<b>Cup</b>: 1"
    assert definition["phases"][0]["start"] == "2027-01-01 09:00:00"
    assert "<b>" not in (folder / "pages/overview.md").read_text()
    assert "auto-sklearn==0.15.0" in (folder / "docker/requirements.txt").read_text()
    settings.write_text("titel: x")
    with pytest.raises(driftcup.UsageError, match="use one of format_version, title"):
        driftcup.bundle(data, out, force=True)


@pytest.mark.parametrize(
    ("platform", "rule", "spoil"),
    [
        ("codabench", "required", lambda d: d.update(leaderboard=d.pop("leaderboards"))),
        ("codabench", "labels", lambda d: d.update(make_programs_available=True)),
        (
            "codabench",
            "labels",
            lambda d: d["tasks"][0].update(input_data="feedback_reference_data.zip"),
        ),
        ("codabench", "files", lambda d: d["tasks"][0].update(scoring_program="gone.zip")),
        ("codabench", "program", lambda d: d["tasks"][0].update(scoring_program="pages")),
        ("codabench", "phases", lambda d: d["phases"][1].update(start=d["phases"][0]["end"])),
        ("codabench", "image", lambda d: d.pop("docker_image")),
        (
            "codabench",
            "unique",
            lambda d: d["leaderboards"][0]["columns"][1].update(key="Duration"),
        ),
        ("codabench", "layout", lambda d: d.update(pages=3)),
        ("codalab", "unknown key", lambda d: d.update(docker_image="x")),
        ("codalab", "phases", lambda d: d["phases"][1].pop("is_scoring_only")),
    ],
)
def test_check_applies_the_platforms_rules(contest, tmp_path, platform, rule, spoil):
    assert not driftcup.check(contest / f"{platform}.zip").findings
    path = unzip(contest / f"{platform}.zip", tmp_path) / "competition.yaml"
    definition = yaml.safe_load(path.read_text())
    spoil(definition)
    path.write_text(yaml.safe_dump(definition))
    assert [finding.rule for finding in driftcup.check(tmp_path).findings] == [rule]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("cores: two", "cores should be a valid integer, not 'two'"),
        ("max_submissions: 0", "max_submissions should be greater than 0"),
        ("mean_rank: perhaps", "mean_rank should be a valid boolean"),
        (f"title: {'x' * 101}", "title should have at most 100 characters"),
        ("title: [a, b]", "title must be one value"),
        ("start: 1 March", "start must be a date such as"),
        ("start: 2027-03-01\nend: 2027-02-01", "end must come after start"),
        ("format_version: 2", "format_version is that of a newer driftcup"),
        ("logo: s.yaml", "logo must be a PNG or JPEG"),
        ("terms: none.md\ncores: -1", "none.md, which does not exist\n.*s.yaml: cores"),
        ("overview: empty.md", "overview names an empty file"),
    ],
)
def test_a_wrong_setting_is_named_with_its_file(data, tmp_path, text, words):
    (tmp_path / "s.yaml").write_text(text)
    (tmp_path / "empty.md").write_text("\n")
    with pytest.raises(driftcup.UsageError, match=f"s.yaml: .*{words}"):
        driftcup.bundle(data, tmp_path / "b.zip", settings=tmp_path / "s.yaml")


@pytest.fixture(scope="module")
def loans(tmp_path_factory):
    """The folder in which the manual's worked example has been carried out."""
    folder, page = tmp_path_factory.mktemp("loans"), (ROOT / "docs/organisers.md").read_text()
    script, metric, commands = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)[:3]
    (folder / "make_loans.py").write_text(script)
    (folder / "profit.py").write_text(metric)
    shutil.copytree(ROOT / "baselines", folder / "baselines")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = {**os.environ, "PATH": path, "DRIFTCUP_CACHE": str(folder / "cache")}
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
    assert worker.run(packed)["set1_score"] == pytest.approx(local.scores["loans"])
    assert local.scores["loans"] > 0
    assert not [
        p
        for end in ("solution", "arrival", "rows")
        for p in tmp_path.glob(f"prediction/**/*.{end}")
    ]
    page = (worker.output / "detailed_results.html").read_text()
    assert ["2024-05-01 to 2024-05-31", "2025-07-01 to 2025-07-31"][phase] in page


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
    assert orders == ["asc", "asc", "desc", "asc"]  # the mean rank, a, b and the duration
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
