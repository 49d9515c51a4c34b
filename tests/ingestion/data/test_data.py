"""Reading the AutoML3 format, as it is really saved, and refusing what is broken."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings, strategies as st

from driftcup import load
from driftcup.data.writer import Description, write_dataset
from driftcup_ingestion.child.wire import STABLE_CODES
from driftcup_ingestion.data import arrow_parser, parser, reader
from driftcup_ingestion.data.dataset import find_datasets
from driftcup_ingestion.data.header import KINDS
from driftcup_ingestion.errors import DataError
from driftcup_scoring.readers import find_references, read_solution
from helpers import cli, write_batches

ROWS = '10 1.5 007 1,2\n11 NaN NA NaN\n12 -inf 123456789012345678 3\n13 1e-3 null "x\n'
BATCH = (ROWS, [0, 1, 0, 1])


@pytest.fixture
def folder(tmp_path):
    return write_batches(tmp_path, "d", KINDS, [BATCH], [BATCH] * 3)


def edit(path, old, new):
    path.write_bytes(path.read_bytes().replace(old, new))


def test_text_stays_exactly_as_written(folder):
    X, y = load(folder)[0]
    assert list(X[2]) == ["007", "NA", "123456789012345678", "null"]
    assert list(X[3].astype(object).fillna("gap")) == ["1,2", "gap", "3", '"x']
    np.testing.assert_array_equal(X[1], [1.5, np.nan, -np.inf, 0.001])
    assert [str(dtype) for dtype in X.dtypes] == ["float64", "float64", "category", "category"]
    assert list(y) == [0, 1, 0, 1]


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b" \n"),
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b" ", b"\t"),
        lambda text: text.replace(b" ", b" \t"),
        lambda text: b"  " + text.replace(b" ", b"   "),
        lambda text: text + b"\n\n  \n",
        lambda text: text.rstrip(),
        lambda text: text.replace(b" = ", b"=").replace(b"Multi-value", b"MULTI-VALUE"),
    ],
)
def test_files_as_people_save_them_read_the_same(folder, respell):
    clean = load(folder)
    for path in folder.iterdir():
        path.write_bytes(respell(path.read_bytes()))
    for (X, y), (expected_X, expected_y) in zip(load(folder), clean):
        pd.testing.assert_frame_equal(X, expected_X)
        assert list(y) == list(expected_y)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.floats(), st.text("01aé,\"'%\\#", min_size=1)), min_size=1),
    st.booleans(),
    st.sampled_from([0, arrow_parser.LARGE_BYTES]),
)
def test_both_parsers_give_the_same_buffers(tmp_path_factory, rows, trailing_space, large):
    path = tmp_path_factory.mktemp("parsers") / "x.data"
    end = " \n" if trailing_space else "\n"
    path.write_bytes("".join(f"{number!r} {text}{end}" for number, text in rows).encode())
    known = parser.BatchParser(["Numerical", "Categorical"])
    path.with_name("first.data").write_bytes(b"1 a\n")
    known.read(path.with_name("first.data"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(arrow_parser, "PIECE_BYTES", 30)
        patch.setattr(arrow_parser, "LARGE_BYTES", large)
        patch.setattr(arrow_parser, "BYTES_PER_COLUMN", 1)
        fast, plain = known.parse_regular(path), parser._read_plainly(path, known._known)
    np.testing.assert_array_equal(fast.buffers[0], plain.buffers[0])
    assert [bytes(b) for b in fast.buffers[1:]] == [bytes(b) for b in plain.buffers[1:]]


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("d_test2.data", b" NA NaN", b" NA", "d_test2.data, line 2: expected 4 columns, found 3"),
        ("d_test2.data", b"007 1,2", b" 1,2", "d_test2.data, line 1: expected 4 columns, found 3"),
        ("d_test3.data", b"1e-3", b"abc", "d_test3.data, line 4: expected a number in column 2"),
        ("d_test1.data", b"null", b"caf\xe9", "d_test1.data, line 4: not UTF-8"),
        ("d_test3.solution", b"1\n0\n1\n", b"1\n", "has 4 rows but d_test3.solution has 2"),
        ("d_train1.solution", b"1", b"-1", "d_train1.solution, line 2: expected a class index"),
        ("d_feat.type", b"Time", b"Date", "d_feat.type, line 1: unknown column kind 'Date'"),
        ("d_public.info", b"binary.classification", b"multilabel", "task is 'multilabel'"),
        ("d_public.info", b"name", b"label_delay = soon\nname", "label_delay must be a whole"),
        ("d_public.info", b"name", b"is_sparse = 1\nname", "sparse data is not supported"),
        ("d_public.info", b"60", b"soon", "time_budget must be a positive number"),
        ("d_public.info", b"name", b"format_version = 4\nname", "newer driftcup"),
    ],
)
@pytest.mark.parametrize("preload", [0, reader.PRELOAD_BYTES])
def test_a_bad_dataset_is_refused_up_front(folder, monkeypatch, preload, file, old, new, message):
    monkeypatch.setattr(reader, "PRELOAD_BYTES", preload)
    edit(folder / file, old, new)
    with pytest.raises(DataError, match=re.escape(message)):
        reader.BatchReader(find_datasets(folder))


def test_a_gap_in_the_batches_exits_2_before_any_model_starts(folder, submission, tmp_path):
    (folder / "d_test2.data").unlink()
    done = cli("run", submission(), "--data", folder, "--out", tmp_path / "out")
    assert done.returncode == 2
    assert "d_test2.data is missing" in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_fault_deep_in_a_large_dataset_is_recorded_when_it_is_met(play, data, monkeypatch):
    monkeypatch.setattr(reader, "PRELOAD_BYTES", 0)
    monkeypatch.setattr(reader, "PREVIEW_ROWS", 1)
    path = data / "toy_test2.data"
    path.write_text(path.read_text().rstrip() + " extra\n")
    with pytest.raises(DataError, match="line 40"):
        play()
    assert '"data_error"' in (data.parents[1] / "out/predictions/run.json").read_text()


def test_a_fractional_budget_is_read(folder):
    edit(folder / "d_public.info", b"60", b"2.5")
    assert find_datasets(folder)[0].time_budget == 2.5


def test_codes_are_stable_while_the_vocabulary_stays_bounded(tmp_path):
    size = STABLE_CODES + 50
    many = ("".join(f"id{n}\n" for n in range(size)), [0] * size)
    few = (f"new\nid7\nNaN\nid{size - 1}\n", [0] * 4)
    (first, _), (later, _) = load(write_batches(tmp_path, "d", ["Categorical"], [many], [few]))
    assert later[0].cat.codes[1] == first[0].cat.codes[7]
    assert list(later[0].astype(object).fillna("gap")) == ["new", "id7", "gap", f"id{size - 1}"]
    assert len(later[0].cat.categories) == STABLE_CODES + 2


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.data(), st.integers(2, 5), st.integers(1, 2), st.integers(1, 11))
def test_the_reader_and_the_scorers_own_reader_agree_with_the_writer(
    tmp_path_factory, data, n_classes, n_train, n_test
):
    batch = st.lists(st.integers(0, n_classes - 1), min_size=1, max_size=5)
    labels = data.draw(st.lists(batch, min_size=n_train + n_test, max_size=n_train + n_test))
    name, classes = data.draw(st.sampled_from(["d", "my_test1", "é.1"])), [*"abcde"[:n_classes]]
    description = Description(name, ["x"], ["Numerical"], classes, "bac_metric", 2.5, n_train)
    batches = [([pa.table({"x": y})], np.array(y)) for y in labels]
    folder = tmp_path_factory.mktemp("format") / "d"
    write_dataset(folder, description, batches)
    (ours,), (theirs,) = find_datasets(folder), find_references(folder)
    assert [batch.labels.tolist() for batch in ours.batches] == labels
    assert [read_solution(path).tolist() for path in theirs.solutions] == labels[n_train:]
    assert (theirs.name, theirs.info) == (ours.name, ours.info)
    assert (ours.name, ours.n_classes, ours.class_names()) == (name, n_classes, classes)
