"""Parsed batches on disk: the same frames, never stale ones, and out of a submission's reach."""

import json
import os
import resource
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import driftcup
from driftcup_ingestion.child.frames import FrameBuilder
from driftcup_ingestion.data import batch_cache, parser
from driftcup_ingestion.data.batch_cache import BatchCache
from driftcup_ingestion.data.dataset import find_datasets
from driftcup_ingestion.data.reader import BatchReader
from helpers import COMMAND, needs_landlock


@pytest.fixture
def clicks(tmp_path):
    """Four batches that are large enough to be cached, with over 10,000 users among them."""
    return driftcup.generate("clicks", tmp_path / "data", rows=60_000, batches=4)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFTCUP_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "batches"


def frames(data, folder=None):
    """Return every frame that a model would be shown, those of late labels included."""
    (dataset,) = find_datasets(data)
    source = BatchReader([dataset], folder and BatchCache(folder)).take(dataset)
    batches, builder = [], FrameBuilder(dataset.feature_types, dataset.feature_names, True)
    batches += [builder.build(rows.features.buffers) for rows in source.training()]
    for number in range(1, source.n_test + 1):
        _, (step,) = source.next_test(number)
        batches.append(builder.build(step.features.buffers))
        late = (rows.features for rows in source.arriving(number))
        batches += [builder.build(features.buffers) for features in late if features]
    return batches


def assert_same(found, expected):
    assert len(found) == len(expected)
    for one, other in zip(found, expected):
        pd.testing.assert_frame_equal(one, other, check_exact=True)
        for name in one.select_dtypes("category"):
            pd.testing.assert_series_equal(one[name].cat.codes, other[name].cat.codes)


@pytest.mark.parametrize("delay", [0, 1])
def test_a_second_run_parses_nothing_and_gets_the_same_frames(tmp_path, folder, monkeypatch, delay):
    data = driftcup.generate("clicks", tmp_path, rows=60_000, batches=4, label_delay=delay)
    plain = frames(data)
    assert plain[-1]["user"].cat.codes.max() > 10_000
    assert_same(frames(data, folder), plain)
    monkeypatch.delattr(parser.BatchParser, "parse")
    assert_same(frames(data, folder), plain)


def test_a_change_that_keeps_a_files_size_and_date_is_seen_in_later_codes_too(clicks, folder):
    before = frames(clicks, folder)
    path = clicks / "clicks_train1.data"
    facts, text = path.stat(), path.read_bytes()
    path.write_bytes(text.replace(b"phone", b"watch", 1))
    os.utime(path, ns=(facts.st_atime_ns, facts.st_mtime_ns))
    after = frames(clicks, folder)
    assert_same(after, frames(clicks))
    assert not after[2]["device"].cat.codes.equals(before[2]["device"].cat.codes)


def test_a_file_that_changes_while_it_is_read_is_not_kept(clicks, folder):
    (dataset,), path = find_datasets(clicks), clicks / "clicks_train1.data"

    class Racing(parser.BatchParser):
        def parse(self, path):
            path.write_bytes(path.read_bytes().replace(b"phone", b"watch"))
            return super().parse(path)

    BatchCache(folder).read(Racing(dataset.feature_types), path)
    assert not list(folder.glob("*"))


def test_damaged_entries_are_parsed_again_and_mended(clicks, folder):
    plain, rng = frames(clicks, folder), np.random.default_rng(0)
    whole = {path: path.read_bytes() for path in folder.iterdir()}
    assert len(whole) == 4
    spoilers = [
        lambda content: b"",
        lambda content: content[: rng.integers(len(content))],
        lambda content: content + b"x",
        lambda content: content[:-5000] + bytes(4996) + content[-4:],
        lambda content: content.replace(b"15000", b"15001", 1),
        lambda content: content.replace(b"15000]", b"9" * 15 + b"]", 1),
        lambda content: next(other for other in whole.values() if other != content),
    ]
    for spoil in spoilers:
        for path, content in whole.items():
            path.write_bytes(spoil(content))
        assert_same(frames(clicks, folder), plain)
        assert {path: path.read_bytes() for path in folder.iterdir()} == whole


def test_several_runs_fill_it_at_once(clicks, folder):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: frames(clicks, folder), range(4)))
    for result in [*results, frames(clicks, folder)]:
        assert_same(result, frames(clicks))
    assert len(list(folder.iterdir())) == 4


def test_it_keeps_to_its_bound_by_dropping_what_earlier_runs_used(clicks, folder, monkeypatch):
    monkeypatch.setattr(batch_cache, "MAX_BYTES", 1_500_000)
    folder.mkdir(parents=True)
    old, users = folder / ("0" * 64), folder / "notes"
    for path, size in ((old, 1_400_000), (users, 1)):
        path.write_bytes(bytes(size))
        os.utime(path, (0, 0))
    assert_same(frames(clicks, folder), frames(clicks))
    kept = {path.name: path.stat().st_size for path in folder.iterdir()}
    assert (old.exists(), users.exists()) == (False, True)
    assert 0 < sum(kept.values()) <= 1_500_000
    frames(clicks, folder)
    assert {path.name for path in folder.iterdir()} == set(kept)


def test_a_cache_that_cannot_be_written_only_costs_speed(clicks, folder):
    plain, limits = frames(clicks), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))  # as when the disk fills up
    try:
        found = frames(clicks, folder)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert_same(found, plain)
    assert not list(folder.iterdir())
    assert_same(frames(clicks, clicks / "clicks_feat.type" / "no folder"), plain)


def test_no_cache_leaves_none_and_orphans_no_comparison(
    clicks, folder, submission, tmp_path, worker_cache
):
    (worker_cache / "digests").mkdir(exist_ok=True)
    folder.parent.mkdir()
    (folder.parent / "digests").symlink_to(worker_cache / "digests")  # or it hashes our Python
    options = ["compare", submission(), "--data", clicks, "--out", tmp_path / "out"]
    subprocess.run([*COMMAND, *options, "--no-cache"], check=True)
    assert not folder.exists()
    again = subprocess.run([*COMMAND, *options], check=True, capture_output=True, text=True)
    assert "1 runs, 0 to do" in again.stdout


@needs_landlock
@pytest.mark.parametrize("no_cache", [False, True])
def test_a_submission_cannot_read_it(clicks, folder, play, no_cache):
    frames(clicks, folder)
    (folder.parent / "other").write_text("open")
    peek = f"""
        found = []
        for path in {[str(path) for path in (*folder.iterdir(), folder.parent / "other")]}:
            try:
                open(path, "rb").close()
                found.append(os.path.basename(path))
            except PermissionError:
                pass
        tell(found)
    """
    result = play({"allow_read": [folder.parent], "no_cache": no_cache}, on=clicks, fit=peek)
    log = (result.out / "predictions/logs/clicks.log").read_text()
    assert json.loads(log.partition("TOLD")[2]) == ["other"]
