"""The lesson runs from a fresh starting kit, prints what is stored, and its solutions are right."""

import copy
import re

import nbformat
import pytest
from nbclient import NotebookClient

import driftcup
from helpers import ROOT

NUMBER = r"-?\d+(?:\.\d+)?"


def shown(cell):
    """Return what a cell printed or returned as text, and how many pictures it drew."""
    data = [output.get("data", {"text/plain": output.get("text")}) for output in cell.outputs]
    text = "".join(part["text/plain"] for part in data if "image/png" not in part)
    return text, sum("image/png" in part for part in data)


@pytest.mark.long
def test_the_stored_outputs_are_current_and_the_solutions_pass(tmp_path):
    kit = driftcup.init(tmp_path / "kit")
    stored = nbformat.read(ROOT / "starting_kit.ipynb", 4)
    notebook = copy.deepcopy(stored)
    folded = "".join(cell.source for cell in stored.cells if cell.cell_type == "markdown")
    solutions = list(map(nbformat.v4.new_code_cell, re.findall(r"(?s)```python\n(.*?)```", folded)))
    notebook.cells += solutions
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": kit}}).execute()

    pairs = [(a, b) for a, b in zip(stored.cells, notebook.cells) if a.cell_type == "code"]
    for old, new in pairs:
        stale = f"run `make lesson`; this cell shows something else now:\n{old.source}"
        (was, pictures), (now, drawn) = shown(old), shown(new)
        words = [re.sub(NUMBER, "", text).split() for text in (was, now)]
        assert (words[0], pictures) == (words[1], drawn), stale
        numbers = [list(map(float, re.findall(NUMBER, text))) for text in (was, now)]
        assert numbers[0] == pytest.approx(numbers[1], abs=0.03), (
            stale
        )  # libraries' versions differ
        assert all(output.get("name") != "stderr" for output in new.outputs)
    assert sum(shown(old)[0].startswith("Not yet") for old, _ in pairs) == 5
    assert [shown(cell)[0][:6] for cell in solutions if cell.outputs] == ["Right:"] * 5

    packed = driftcup.run(
        kit / "driftcup_output/lesson/my_model.zip", kit / "sample_data/flights", tmp_path / "out"
    )
    assert f"it scores {packed.scores['flights']:.3f}" in shown(solutions[-1])[0]
