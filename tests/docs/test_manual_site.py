"""The manual builds into a site with no warning, which also checks its links and anchors."""

import re
import sys

import driftcup
import driftcup_learner
from driftcup.cli import build_parser
from helpers import ROOT, call


def test_the_site_builds_and_its_references_are_complete(tmp_path):
    done = call(sys.executable, "-m", "sphinx", "--fail-on-warning", "-q", ROOT / "docs", tmp_path)
    assert (done.returncode, done.stderr) == (0, "")

    api = (tmp_path / "api.html").read_text(encoding="utf-8")
    for package in (driftcup, driftcup_learner):
        for name in package.__all__:
            assert f'id="{package.__name__}.{name}"' in api
    for name in ("RunResult.scores", "RunRecord.isolation", "Isolation", "RunScores"):
        assert f'id="results.{name}"' in api
    assert "&lt;factory&gt;" not in api

    commands = re.sub(r"<[^>]*>", "", (tmp_path / "commands.html").read_text(encoding="utf-8"))
    names = re.findall(r"(?m)^    (\w+)  ", build_parser().format_help())
    assert "run" in names
    for name in names:
        assert f"driftcup {name} [-h]" in commands

    for page in tmp_path.glob("*.html"):
        remote = r'<(?:script|link|img)\b[^>]*(?:src|href)="(?:https?:)?//'
        assert not re.search(remote, page.read_text(encoding="utf-8")), page.name


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    linked = set(re.findall(r"\(docs/([\w-]+)\.md", readme))
    copies_of_other_files = {"index", "changelog", "contributing", "sample-data"}
    assert {page.stem for page in ROOT.glob("docs/*.md")} - copies_of_other_files == linked
