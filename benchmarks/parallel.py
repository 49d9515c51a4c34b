"""Measure how much sooner `driftcup compare` ends with two workers than with one.

usage: python benchmarks/parallel.py

It runs four seeds of a model that computes for ten seconds, and needs two idle cores.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import driftcup

BUSY = """
import time
class Model:
    def fit(self, X, y):
        while time.process_time() < 10:
            pass
    def predict(self, X):
        return X.iloc[:, 0]
"""

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        data = driftcup.generate("sea", scratch, rows=1000)
        (scratch / "busy").mkdir()
        (scratch / "busy" / "model.py").write_text(BUSY)
        seconds = []
        for workers in "12":
            options = ["--out", scratch / workers, "--seeds", "4", "--workers", workers]
            command = [
                sys.executable,
                "-m",
                "driftcup",
                "compare",
                scratch / "busy",
                "--data",
                data,
            ]
            started = time.perf_counter()
            subprocess.run([*command, *options], check=True, stdout=subprocess.DEVNULL)
            seconds.append(time.perf_counter() - started)
        one, two = seconds
        print(f"one worker {one:.1f} s, two workers {two:.1f} s: {one / two:.2f} times as fast")
