"""The lesson runs, from a fresh starting kit, together with its folded solutions."""

import re

import nbformat
from nbclient import NotebookClient

import driftcup
from helpers import ROOT


def test_the_notebook_and_its_solutions_run(tmp_path):
    kit = driftcup.init(tmp_path / "kit")
    notebook = nbformat.read(kit / "starting_kit.ipynb", 4)
    solutions = re.findall(r"```python\n(.*?)```", notebook.cells[-1].source, re.DOTALL)
    assert len(solutions) == 3
    everything_passed = "assert baselines.ok and strategies.ok and driftcup.check(MINE).ok"
    notebook.cells += map(nbformat.v4.new_code_cell, [*solutions, everything_passed])
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": kit}}).execute()
    assert (kit / "driftcup_output/lesson/my_model.zip").exists()


def test_the_committed_notebook_has_its_outputs():
    cells = [
        c for c in nbformat.read(ROOT / "starting_kit.ipynb", 4).cells if c.cell_type == "code"
    ]
    assert all(cell.execution_count for cell in cells)
    outputs = [output for cell in cells for output in cell.outputs]
    assert sum("image/png" in output.get("data", {}) for output in outputs) >= 6
    assert not [output for output in outputs if output.get("name") == "stderr"]
