"""What `check` finds in a bundle that a platform would refuse."""

import pytest
import yaml

import driftcup
from helpers import (
    write_data,
)
from workers import unzip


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


@pytest.mark.parametrize("platform", ["codabench", "codalab"])
def test_check_finds_nothing_in_a_sound_bundle(contest, platform):
    assert not driftcup.check(contest / f"{platform}.zip").findings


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
        ("codabench", "contact_email", lambda d: d.update(contact_email="Ann <a@example.org>")),
        ("codabench", "queue", lambda d: d.update(queue="mine")),
        ("codabench", "length", lambda d: d.update(docker_image="x" * 129)),
        ("codabench", "phases", lambda d: d["phases"][0].update(max_submissions=2**31)),
        ("codabench", "layout", lambda d: d.update(pages=3)),
        ("codalab", "unknown key", lambda d: d.update(docker_image="x")),
        ("codalab", "phases", lambda d: d["phases"][1].pop("is_scoring_only")),
    ],
)
def test_check_applies_the_platforms_rules(contest, tmp_path, platform, rule, spoil):
    path = unzip(contest / f"{platform}.zip", tmp_path) / "competition.yaml"
    definition = yaml.safe_load(path.read_text())
    spoil(definition)
    path.write_text(yaml.safe_dump(definition))
    assert [finding.rule for finding in driftcup.check(tmp_path).findings] == [rule]
