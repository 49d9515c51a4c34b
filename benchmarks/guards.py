"""What the guards add to a run: ingestion of three tiny batches, against another checkout's.

``python benchmarks/guards.py OTHER_CHECKOUT``. The settings take turns, to share the noise.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import driftcup
from driftcup.kit import ROOT

sys.path.insert(0, str(ROOT / "tests"))
from helpers import without_namespaces

ROUNDS = 30


def main():
    settings = {
        "the other checkout": (Path(sys.argv[1]), [], None),
        "default": (ROOT, [], None),
        "--untrusted": (ROOT, ["--untrusted"], None),
        "--untrusted, no namespaces": (ROOT, ["--untrusted"], without_namespaces),
    }
    seconds = {name: [] for name in settings}
    with tempfile.TemporaryDirectory() as folder:
        data = driftcup.generate("sea", folder, rows=90, batches=3)
        for _ in range(ROUNDS):
            for name, (root, options, limit) in settings.items():
                program = root / "ingestion_program"
                paths = [data, Path(folder) / "out", data, program, ROOT / "baselines/prior"]
                command = [sys.executable, program / "ingestion.py", *paths, *options]
                started = time.perf_counter()
                subprocess.run(command, check=True, capture_output=True, preexec_fn=limit or int)
                seconds[name].append(time.perf_counter() - started)
    base = median(seconds["the other checkout"])
    for name, middle in zip(seconds, map(median, seconds.values())):
        added = 1000 * (middle - base)
        print(f"{name:28}{1000 * middle:5.0f} ms  {added:+4.0f} ms  {middle / base:.2f}")


if __name__ == "__main__":
    main()
