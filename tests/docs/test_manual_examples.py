"""The manual's examples run, and print what the manual shows. examples.py explains the markers."""

import os
import sys
from pathlib import Path

import pytest
from examples import driftcup_arguments, read_blocks, run_blocks, shows

import driftcup
from driftcup.cli import build_parser
from helpers import ROOT

# The code on the architecture page is for driftcup's own source files, and does not run alone.
PAGES = [
    ROOT / "README.md",
    *(page for page in sorted(ROOT.glob("docs/*.md")) if page.name != "architecture.md"),
]
# Its commands are only parsed, because the participants' page runs the same ones.
KIT_README = ROOT / "driftcup/templates/kit_readme.md"


def has_examples_to_run(page):
    blocks = read_blocks(page)
    return any(block.language in ("python", "sh") and not block.marker for block in blocks)


def page_name(page):
    return page.name


@pytest.mark.parametrize("page", list(filter(has_examples_to_run, PAGES)), ids=page_name)
def test_a_pages_examples_run_in_a_fresh_starting_kit(page, tmp_path, monkeypatch):
    monkeypatch.chdir(driftcup.init(tmp_path / "kit"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("DRIFTCUP_CACHE", str(tmp_path / "cache"))
    for variable in ("OMP_NUM_THREADS", "LOKY_MAX_CPU_COUNT"):
        monkeypatch.setenv(variable, "1")  # LightGBM's threads crawl when another test has a core
    run_blocks(read_blocks(page))


@pytest.mark.parametrize("page", [*filter(read_blocks, PAGES), KIT_README], ids=page_name)
def test_every_block_is_well_formed_even_if_it_is_not_run(page):
    for block in read_blocks(page):
        assert block.language in ("python", "sh", "text", "{toctree}"), block.place
        assert block.marker in ("", "file", "not run", "output"), block.place
        assert bool(block.argument) == (block.marker in ("file", "not run")), block.place
        if block.language == "python":
            compile(block.text, block.place, "exec")
        if block.language == "sh":
            for arguments in driftcup_arguments(block.text):
                if arguments != ["--version"]:  # which exits
                    build_parser().parse_args(arguments)


@pytest.mark.parametrize(
    ("shown", "is_right"),
    [
        ("batch 1\nscore 0.51\n", True),
        ("...\nscore 0.50\n", True),
        ("batch 1\nscore ...\n", True),
        ("score 0.50\n", False),
        ("...\nscore 0.60\n", False),
        ("batch 2\n...\n", False),
    ],
)
def test_shown_output_is_compared_with_what_was_printed(shown, is_right):
    assert shows(shown, "batch 1\n\nscore   0.50\n") == is_right
