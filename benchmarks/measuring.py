"""The time and memory of a command, with all its descendants."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

CONSTANT = """
import numpy as np
class Model:
    def fit(self, X, y): pass
    def predict(self, X): return np.full(len(X), 0.5)
    def update(self, X, y): pass
"""


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.cpu:.1f} s CPU, {self.megabytes:.0f} MB"


def measure(*command, exit_code=0, python=sys.executable):
    """Run Python. The resident sizes are summed every 20 ms."""
    before, started, peak, polls = os.times(), time.perf_counter(), 0, 0
    process = psutil.Popen([*map(str, [python, *command])], stdout=subprocess.DEVNULL)
    tree = [process]
    while process.poll() is None:
        with suppress(psutil.Error):
            if not (polls := (polls + 1) % 10):
                tree = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in tree))
        time.sleep(0.02)
    if process.returncode != exit_code:
        sys.exit(f"{command} ended with {process.returncode}")
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    return Cost(time.perf_counter() - started, cpu, peak / 2**20)


def constant_model(folder):
    (folder / "constant").mkdir()
    (folder / "constant/model.py").write_text(CONSTANT)
    return folder / "constant"
