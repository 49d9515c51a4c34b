"""The trial run, which `check` gives a submission."""

import pytest

import driftcup
from helpers import ROOT, write_data


def rules(report):
    return [finding.rule for finding in report.findings]


@pytest.mark.parametrize("name", ["prior", "static", "refit_all", "refit_last"])
def test_the_baselines_pass_the_trial(name):
    assert rules(driftcup.check(ROOT / "baselines" / name)) == []


def test_every_broken_rule_is_named_with_its_remedy(submission):
    model = submission(
        fit="self.known, self.width = set(X['categorical1']), len(set(y))",
        predict="""
        assert not X.isna().any().any()
        assert set(X['categorical1']) <= self.known
        scores = np.ones((len(X), self.width))
        return scores[:, 1] if self.info.n_classes == 2 else scores
        """,
        update="self.width = len(set(y))",
    )
    report = driftcup.check(model)
    assert not report.ok
    assert rules(report) == ["missing values", "new category", "one-class batch", "late class"]
    assert str(report).count("Remedy: ") == 4


def test_a_model_that_fails_on_plain_data_is_told_so_once(submission):
    assert rules(driftcup.check(submission(predict="return None"))) == ["interface"]


def test_an_import_error_is_not_blamed_on_a_late_class(submission, tmp_path):
    data = write_data(tmp_path, task="multiclass.classification", label_num=3)
    assert rules(driftcup.check(submission(top="import absent"), data=data)) == [
        "image",
        "interface",
    ]


def test_a_task_that_the_kit_lacks_fails_nobody(submission, tmp_path, monkeypatch):
    model = submission(predict="return np.full(len(X), 0.5)")
    assert driftcup.check(model).ok
    driftcup.generate("friedman", tmp_path / "sample_data", rows=100)
    write_data(tmp_path / "sample_data", task="multiclass.classification", label_num=3)
    monkeypatch.chdir(tmp_path)
    assert "error [interface]: with three classes: batch 1" in str(driftcup.check(model))


def test_the_trial_can_have_a_datasets_own_columns(submission, data):
    (data / "toy_feat.name").write_text("amount\nkind\n")
    model = submission(predict="return X['amount'].fillna(0)")
    assert rules(driftcup.check(model, data=data)) == []


def test_a_bug_that_plain_batches_meet_too_is_blamed_on_no_awkward_case(submission):
    model = submission(predict="return np.zeros(len(X))", update="assert self.batch < 3")
    assert [finding.rule for finding in driftcup.check(model).findings] == ["interface"]
