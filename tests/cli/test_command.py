"""The command line's help, and its answers to mistakes."""

import re
import shlex

import pytest

from driftcup.cli import main
from driftcup.cli.verbs import VERBS
from helpers import cli


@pytest.mark.parametrize("name", VERBS)
def test_each_verb_has_an_example_and_answers_a_typo_with_its_options(name, capsys):
    with pytest.raises(SystemExit, match=r"^0$"):
        main([name, "--help"])
    assert f"driftcup {name} {VERBS[name].example}" in capsys.readouterr().out
    with pytest.raises(SystemExit, match=r"^2$"):
        main([name, *shlex.split(VERBS[name].example), "--typo"])
    assert "unknown argument --typo; the options are --help" in capsys.readouterr().err


@pytest.mark.parametrize(
    "mistake",
    [
        "run nowhere",
        "run --data nowhere",
        "run --time-budget -1",
        "run --set strategy",
        "check nowhere",
        "pack .",
        "generate stager --out x",
        "prepare nowhere.csv --target y --out x",
        "bundle --data . --out x.zip --platform kaggle",
    ],
)
def test_a_mistake_ends_in_one_line_and_exit_code_2(tmp_path, mistake):
    done = cli(*mistake.split(), cwd=tmp_path)
    assert done.returncode == 2
    assert re.fullmatch(r"Error: .+\n", done.stderr)
