"""A comparison replaces only what it wrote, and its pages give no labels away."""

import resource

import pytest

import driftcup
from helpers import cli

pytestmark = pytest.mark.usefixtures("own_cores")


def files_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    "name",
    [
        "feedback/submission0.html",
        "feedback/notes.txt",
        "submissions/ann/model.py",
        "runs/monday/log",
        "runs",
        "runs.csv",
        "comparison.json",
    ],
)
def test_the_users_own_file_stops_it_before_anything_is_written(submission, data, tmp_path, name):
    (path := tmp_path / "out" / name).parent.mkdir(parents=True)
    path.write_text("[1]")
    before = files_in(tmp_path / "out")
    with pytest.raises(driftcup.UsageError, match="is not a comparison's; move it"):
        driftcup.compare([submission()], data, tmp_path / "out")
    assert files_in(tmp_path / "out") == before


def test_what_the_user_has_edited_or_added_stays(submission, data, tmp_path):
    out, models = tmp_path / "out", [submission() for _ in range(3)]
    out.mkdir()
    (out / "notes.txt").write_text("mine")
    driftcup.compare(models, data, out, workers=1, quiet=True)
    for name in ("leaderboard.csv", "feedback/submission0.html"):
        written = (out / name).read_bytes()
        (out / name).write_bytes(written + b"Well done")
        with pytest.raises(driftcup.UsageError, match=f"{name} is not as a comparison wrote it"):
            driftcup.compare(models, data, out, quiet=True)
        (out / name).write_bytes(written)
    for name in ("submission1.html", "all.html"):
        (out / "feedback" / name).write_text("mine")
    driftcup.compare(models[:1], data, out, quiet=True)
    pages = sorted(path.stem for path in out.glob("feedback/*"))
    assert pages == ["all", "submission0", "submission1"]


def test_the_first_formats_pages_are_copied_since_they_may_be_edited(submission, data, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    (out / "comparison.json").write_text('{"format_version": 1, "runs": []}')
    (out / "leaderboard.csv").write_text("my grades")
    driftcup.compare([submission()], data, out, quiet=True)
    (copy,) = out.glob("before-upgrade-*/leaderboard.csv")
    assert copy.read_text() == "my grades"


def test_a_full_out_folder_is_named(submission, data, tmp_path):
    model = submission(files={"weights": "0" * 30_000})
    done = cli(
        *("compare", model, "--data", data, "--out", tmp_path / "out"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000,) * 2),
    )
    assert f"cannot write to {tmp_path / 'out'} " in done.stderr
    assert "choose another --out" in done.stderr
    assert "TMPDIR" not in done.stderr


def test_a_page_shows_what_a_model_printed_only_before_it_had_test_labels(
    submission, data, tmp_path
):
    leak = """
    print("LABELS", y)
    self.info.report("warning", f"LABELS {y}")
    self.info.report(f"LABELS {y}")
    if self.batch == 2:
        raise ValueError(f"LABELS {y}")
    """
    late = submission(update=leak)
    early = submission(fit="print('<b>hello')", predict="raise KeyError('colour')")
    ranking = driftcup.compare([late, early], data, tmp_path / "out", workers=1, quiet=True)
    first, second = (path.read_text() for path in sorted(tmp_path.glob("out/feedback/*")))
    assert "LABELS" not in first + (tmp_path / "out/leaderboard.html").read_text()
    assert "log loss" not in first
    assert "model.py, line 27\nValueError" in first
    assert "&lt;b&gt;hello" in second
    assert "KeyError: &#x27;colour" in second
    assert "LABELS" in (ranking.folder(ranking.runs[0]) / "predictions/logs/toy.log").read_text()
    assert "LABELS" in (tmp_path / "out/runs.csv").read_text()
