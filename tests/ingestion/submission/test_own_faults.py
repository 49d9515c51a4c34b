"""What goes wrong in the harness is not put down to the model."""

import json
import sys

import pytest

import driftcup
from driftcup_ingestion.data.source import BatchSource
from driftcup_ingestion.isolation import sandbox
from driftcup_ingestion.recording.output import Output


@pytest.fixture
def bad_codes(monkeypatch):
    """Make the harness send codes that the second test batch has no categories for."""
    next_test, calls = BatchSource.next_test, []

    def spoilt(source, number):
        rows, (step,) = next_test(source, number)
        calls.append(step)
        if len(calls) % 2 == 0:
            step.features.buffers[1][:] = 99
        return rows, [step]

    monkeypatch.setattr(BatchSource, "next_test", spoilt)


@pytest.mark.parametrize("debug", [False, True])
def test_a_batch_that_cannot_be_built_is_ours(play, bad_codes, debug):
    (record,) = play({"debug": debug}).record.datasets
    assert (record.status, record.failed_batch) == ("harness_error", 2)
    assert "driftcup itself failed, not the model" in record.cause
    assert "codes need to be" in record.detail


def test_check_gives_no_remedy_for_it(submission, data, bad_codes):
    findings = driftcup.check(submission(), data=data).findings
    assert {finding.rule for finding in findings} == {"driftcup"}
    assert "Remedy" not in findings[0].message


def test_a_sandbox_that_cannot_be_set_up_is_ours(play, monkeypatch):
    monkeypatch.setattr(sandbox.Limits, "ceilings", lambda self: {"RLIMIT_UNKNOWN": 1})
    assert play().record.datasets[0].status == "harness_error"


def test_a_python_that_does_not_start_is_not_the_models_exit(play, tmp_path):
    python = tmp_path / "python"  # it names another program as itself
    python.write_text(f'#!/bin/sh\n{sys.executable} "$@" | sed "s,{sys.executable},/bin/false,"\n')
    python.chmod(0o755)
    (record,) = play({"python": python}).record.datasets
    assert record.status == "environment_error"
    assert "before model.py was imported" in record.cause


def test_an_exception_in_the_harness_is_recorded_as_that(play, tmp_path, monkeypatch):
    monkeypatch.setattr(Output, "save_predictions", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        play()
    (stored,) = json.loads((tmp_path / "out/predictions/run.json").read_text())["datasets"]
    assert stored["status"] == "harness_error"


def test_a_log_that_cannot_be_written_does_not_stop_the_model(play, monkeypatch):
    monkeypatch.setattr(Output, "log_path", lambda *_: driftcup.kit.ROOT / "no folder/toy.log")
    assert play(fit="print('x' * 1_000_000)").ok


def test_a_model_gains_nothing_by_claiming_it(play):
    claim = "raise sys.modules['_driftcup_child.failures'].HarnessError('no')"
    assert play(fit=claim).scores == play(fit="1 / 0").scores == {"toy": -1}
