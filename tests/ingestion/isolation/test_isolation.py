"""What the child cannot reach. Every target is a file or process of the test's own run."""

import json
import os

import driftcup
from driftcup_ingestion.isolation.landlock import landlock_abi
from helpers import cli, needs_landlock, told, without_landlock, write_data, write_submission

ATTEMPT = """
def works(action):
    try:
        action()
    except (OSError, subprocess.CalledProcessError):
        return False
    return True
"""


@needs_landlock
def test_hidden_files_and_the_harness_are_out_of_reach(play, data, tmp_path):
    out, labels = tmp_path / "out/predictions", data / "toy_test3.solution"
    attempts = {
        "labels": f"open('{labels}')",
        "labels by a descendant": f"subprocess.check_call(['cat', '{labels}'])",
        "labels by a hard link": f"os.link('{labels}', 'mine')",
        "labels by a symbolic link": f"(os.symlink('{labels}', 'soft'), open('soft'))",
        "labels through /proc": f"open('/proc/{os.getpid()}/root{labels}')",
        "later features": f"open('{data}/toy_test3.data')",
        "listing": f"os.listdir('{data}')",
        "changing data": f"open('{data}/toy_train1.data', 'a')",
        "changing predictions": f"open('{out}/toy_test1.predict', 'w')",
        "truncating the record": f"os.truncate('{out}/run.json', 0)",
        "removing the record": f"os.remove('{out}/run.json')",
        "the harness's memory": f"open('/proc/{os.getpid()}/mem', 'rb')",
        "changing its Python": "open(np.__file__, 'a')",
        "its own folder": "open('notes', 'w')",
        "its scratch folder": "open(os.environ['TMPDIR'] + '/notes', 'w')",
    }
    if landlock_abi() >= 6:
        attempts["signalling the supervisor"] = "os.kill(os.getppid(), 0)"
    listing = ", ".join(f"{name!r}: lambda: {code}" for name, code in attempts.items())
    result = play(top=ATTEMPT, update=f"tell([k for k, v in {{{listing}}}.items() if works(v)])")
    assert told(result) == [["its own folder", "its scratch folder"]] * 2
    assert result.record.isolation.enforced


@needs_landlock
def test_data_stays_hidden_inside_a_readable_folder(play, data, tmp_path):
    (tmp_path / "weights.txt").write_text("mine")
    reads = [tmp_path / "weights.txt", data / "toy_test1.solution"]
    code = f"tell([works(lambda: open(path)) for path in {list(map(str, reads))}])"
    assert told(play({"allow_read": [str(tmp_path)]}, top=ATTEMPT, fit=code)) == [[True, False]]


def test_hidden_paths_are_in_neither_arguments_nor_environment(play, data, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_DATA", str(data))
    monkeypatch.chdir(data)
    (seen,) = told(play(fit="tell([open('/proc/self/cmdline').read(), dict(os.environ)])"))
    assert str(tmp_path) not in json.dumps(seen)


def test_data_inside_the_submissions_folder_is_not_copied_with_it(tmp_path):
    folder = write_submission(
        tmp_path / "kit", fit="tell([n for *_, ns in os.walk('.') for n in ns if 'toy' in n])"
    )
    write_data(folder / "data")
    for _ in range(2):  # the second time, the first one's predictions are there too
        assert told(driftcup.run(folder, folder / "data", folder / "out", quiet=True)) == [[]]


def test_a_link_to_the_labels_is_refused(submission, data, tmp_path):
    folder = submission()
    (folder / "weights").symlink_to(data / "toy_test1.solution")
    (record,) = driftcup.run(folder, data, tmp_path / "out", quiet=True).record.datasets
    assert "a link leaves the submission's folder" in record.cause


def test_a_kernel_without_landlock_is_reported_or_refused(submission, data, tmp_path):
    arguments = ["run", submission(), "--data", data, "--out", tmp_path / "out"]
    done = cli(*arguments, preexec_fn=without_landlock)
    assert done.returncode == 0
    assert "not isolated" in done.stdout
    record = json.loads((tmp_path / "out/predictions/run.json").read_text())
    assert record["isolation"]["enforced"] is False
    strict = cli(*arguments, "--require-isolation", preexec_fn=without_landlock)
    assert strict.returncode == 2
    assert "no Landlock" in strict.stderr
