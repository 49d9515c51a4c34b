"""A class in one command."""

import json
import shutil
import zipfile

import pytest

import driftcup
from driftcup_ingestion.environments.requirements import read_requirements, refuse_unnamed
from driftcup_ingestion.errors import SubmissionError
from helpers import ROOT, cli, needs_landlock, write_data, write_submission, write_wheel

pytestmark = needs_landlock


def write_packages(folder, marker):
    """Write two packages that leave a mark whenever they run outside the sandbox."""
    start = f"try: open({str(marker)!r}, 'w')\nexcept OSError: sys.started = True"
    files = {
        "sly.py": "",
        "sly.pth": f"import sys; exec({start!r})\n",
        "sitecustomize.py": f"import sys\n{start}",
    }
    write_wheel(folder, "sly", files)
    with zipfile.ZipFile(folder / "unbuilt-1.zip", "w") as source:
        source.writestr("unbuilt-1/setup.py", f"open({str(marker)!r}, 'w')")


def test_each_bad_hand_in_fails_alone_and_everyone_gets_a_page(
    data, tmp_path, monkeypatch, own_cores
):
    folder, marker, out = tmp_path / "hand_ins", tmp_path / "escaped", tmp_path / "out"
    write_packages(tmp_path / "index", marker)
    monkeypatch.setenv("UV_FIND_LINKS", str(tmp_path / "index"))
    write_submission(folder / "ann")
    (folder / "bob_123_file").mkdir()
    driftcup.pack(folder / "ann", folder / "bob_123_file/mine.zip")
    files = {"requirements.txt": "sly==1  # mine", "uv.toml": "no-index = true"}
    write_submission(
        folder / "cat/src", "import sly; assert sys.started", files, predict="return -X[0]"
    )
    (folder / "broken.zip").write_bytes((folder / "bob_123_file/mine.zip").read_bytes()[:99])
    (folder / "empty").mkdir()
    (folder / "marks.xlsx").touch()
    for name, line in {
        "unmet": "numpy<1\nnumpy>2",
        "source": "unbuilt",
        "option": "six\n-i x",
    }.items():
        write_submission(folder / name, files={"requirements.txt": line})

    done = cli("compare", folder, "--data", data, "--out", out)
    assert done.returncode == 1, done.stderr
    assert not marker.exists()
    runs = {
        r["entry"]: r["result"] for r in json.loads((out / "comparison.json").read_text())["runs"]
    }
    finished = {name: run["score"] for name, run in runs.items() if run["status"] == "ok"}
    assert finished == {"ann": 1, "bob_123_file": 1, "cat": -1}
    for name, words in {
        "broken": "nor a readable zip",
        "empty": "has no model.py",
        "unmet": "cannot be met",
        "source": "cannot be met with wheels",
        "option": "requirements.txt, line 2",
    }.items():
        assert words in runs[name]["cause"]
        assert words in (out / f"feedback/{name}.html").read_text()
    assert "Identical submissions: ann, bob_123_file\n" in done.stdout
    assert "marks.xlsx" in done.stdout
    page = (out / "feedback/ann.html").read_text()
    assert "Tied for places 1 to 2 of 8" in page
    assert "bob_123" not in page


@pytest.mark.parametrize(
    "line",
    [
        "six @ https://example.org/six.whl",
        "./mine",
        "mine.tar.gz",
        "-r other.txt",
        "-e .",
        "git+https://example.org/x",
        "six --no-binary :all:",
        "six; python_version > '3' --config-settings=a=b",
        "${HOME}",
    ],
)
def test_a_strangers_requirements_only_name_packages(line):
    allowed = ["a_b[x, y] >=1.2,<2", "c==1.* ; sys_platform == 'linux'"]
    read = read_requirements("\n".join([*allowed, "d==1 \\", "    --hash=sha256:ab", "# note"]))
    assert [requirement.text for requirement in read] == [*allowed, "d==1 --hash=sha256:ab"]
    refuse_unnamed(read)
    with pytest.raises(SubmissionError, match="line 1"):
        refuse_unnamed(read_requirements(line))


def test_a_submission_in_a_subfolder_is_still_one_entry(data, tmp_path, own_cores):
    write_submission(tmp_path / "mine/src")
    write_data(tmp_path / "mine/examples")
    ranking = driftcup.compare([tmp_path / "mine"], data, tmp_path / "out", quiet=True)
    assert ([line.entry for line in ranking.standings], ranking.ok) == (["mine"], True)


def test_check_takes_several_and_runs_no_strangers_metric(tmp_path):
    folder, marker = tmp_path / "hand_ins", tmp_path / "escaped"
    shutil.copytree(ROOT / "baselines/prior", folder / "ann")
    sly = write_data(folder, "sly", metric="m.py")
    (sly / "sly_metric.py").write_text(f"open({str(marker)!r}, 'w')")
    (folder / "broken.zip").write_text("PK")
    for paths in ([folder], sorted(folder.iterdir())):
        done = cli("check", *paths, "--untrusted")
        assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "1 of 3 passed")
        assert "ann: passed" in done.stdout
    assert not marker.exists()
