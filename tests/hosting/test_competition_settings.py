"""The file that holds a competition's title, dates and pages."""

import shutil

import pytest
import yaml
from PIL import Image

import driftcup
from helpers import (
    write_data,
)
from workers import unzip


def test_what_the_server_would_refuse_is_put_right_or_named(data, tmp_path, capsys):
    Image.new("CMYK", (2000, 10)).save(tmp_path / "logo.jpg")
    settings = (
        "logo: logo.jpg\ncontact_email: Ann <ann@example.org>\nregistration_auto_approve: yes"
    )
    (tmp_path / "b.settings.yaml").write_text(f"format_version: 1\nmean_rank: true\n{settings}")
    folder = unzip(driftcup.bundle(data, tmp_path / "b.zip"), tmp_path / "bundle")
    assert "Warning: only Codabench servers from mid-2026 on" in capsys.readouterr().out
    definition = yaml.safe_load((folder / "competition.yaml").read_text())
    assert definition["contact_email"] == "ann@example.org"
    assert definition["registration_auto_approve"] is True
    assert [finding.rule for finding in driftcup.check(folder).findings] == ["mean rank"]
    shutil.copy(tmp_path / "logo.jpg", folder / definition["image"])
    assert "no icon can be made" in str(driftcup.check(folder))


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
    ("text", "words"),
    [
        ("cores: two", "cores should be a valid integer, not 'two'"),
        ("max_submissions: 0", "max_submissions should be greater than 0"),
        ("mean_rank: perhaps", "mean_rank should be a valid boolean"),
        (f"title: {'x' * 101}", "title should have at most 100 characters"),
        ("title: [a, b]", "title must be one value"),
        ("start: 1 March", "start must be a date such as"),
        ("start: 2027-03-01\nend: 2027-02-01", "end must come after start"),
        ("format_version: 3", "format_version is that of a newer driftcup"),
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
