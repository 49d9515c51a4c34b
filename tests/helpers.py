"""What the tests share."""

import ctypes
import errno
import json
import os
import struct
import subprocess
import sys
import textwrap
import time
import zipfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import pytest

import driftcup
from driftcup_ingestion.isolation.landlock import landlock_abi

ROOT = Path(__file__).resolve().parents[1]
SAMPLE = ROOT / "sample_code_submission"
COMMAND = [sys.executable, "-m", "driftcup"]
needs_landlock = pytest.mark.skipif(landlock_abi() < 3, reason="needs Landlock (Linux 6.2)")
MODEL = """\
import json, os, signal, subprocess, sys, time
import numpy as np
{top}

def tell(value):
    print("TOLD", json.dumps(value))

class Model:
    def __init__(self, info):
        self.info, self.batch = info, 0
{init}

    def fit(self, X, y):
{fit}

    def predict(self, X):
        self.batch += 1
{predict}
        return X.iloc[:, 0].to_numpy()

    def update(self, X, y):
{update}
"""
SETUP = """
from setuptools import setup
open("mylib.py", "a").write(f"\\nBUILD = {globals().get('WORKED')}")
setup(name="mylib", version="1", py_modules=["mylib"])
"""


def write_submission(folder, top="", files=None, **methods):
    """Write a model that scores 1.0 on the toy data, with extra code in any of its methods."""
    bodies = {
        name: textwrap.indent(textwrap.dedent(methods.get(name, "pass")), " " * 8)
        for name in ("init", "fit", "predict", "update")
    }
    folder.mkdir(parents=True, exist_ok=True)
    source = MODEL.format(top=textwrap.dedent(top), **bodies)
    for name, text in {"model.py": source, **(files or {})}.items():
        (folder / name).write_text(textwrap.dedent(text))
    return folder


def write_wheel(folder, name, files, version=1):
    """Write a wheel that holds these files."""
    about = {
        "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "".join(f"{file},,\n" for file in files),
    }
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        for file, text in files.items():
            wheel.writestr(file, text)
        for file, text in about.items():
            wheel.writestr(f"{name}-{version}.dist-info/{file}", text)


def write_library(folder, code, before_setup=""):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "mylib.py").write_text(code)
    (folder / "setup.py").write_text(before_setup + SETUP)
    return folder


def write_batches(root, name, kinds, train, test, **info):
    """Write a dataset from ``(text of the rows, labels)`` pairs, and return its folder."""
    folder = root / name
    folder.mkdir(parents=True)
    info = {"task": "binary.classification", "metric": "auc_metric", "time_budget": 60, **info}
    lines = "".join(f"{key} = {value!r}\n" for key, value in {"name": name, **info}.items())
    (folder / f"{name}_public.info").write_text(lines)
    (folder / f"{name}_feat.type").write_text("\n".join(kinds) + "\n")
    for role, batches in (("train", train), ("test", test)):
        for number, (rows, labels) in enumerate(batches, 1):
            (folder / f"{name}_{role}{number}.data").write_text(rows)
            (folder / f"{name}_{role}{number}.solution").write_text(
                "".join(f"{y}\n" for y in labels)
            )
    return folder


def write_data(root, name="toy", tests=3, rows=40, seed=0, **info):
    """Write a dataset whose label is whether its first column is above 0.5."""
    rng, batches = np.random.default_rng(seed), []
    for _ in range(1 + tests):
        x = rng.random(rows).round(6)
        text = "".join(f"{value} {rng.choice(['a', 'b'])}\n" for value in x)
        batches.append((text, (x > 0.5).astype(int)))
    return write_batches(root, name, ["Numerical", "Categorical"], batches[:1], batches[1:], **info)


def make_bundle(folder, settings=""):
    """Bundle toy data in two phases, the first of which is open."""
    dates = "" if "start:" in settings else "start: 2020-01-01\n"
    (folder / "b.settings.yaml").write_text(f"{dates}final_start: 2040-01-01\n{settings}")
    data, final = write_data(folder / "data"), write_data(folder / "final", seed=1)
    return driftcup.bundle(data, folder / "b.zip", final_data=final, quiet=True)


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def log_of(result, name="toy"):
    return (result.out / "predictions" / "logs" / f"{name}.log").read_text()


def told(result, name="toy"):
    """Return the values that the model passed to ``tell``."""
    lines = log_of(result, name).splitlines()
    return [json.loads(line[5:]) for line in lines if line.startswith("TOLD ")]


def call(*command, **options):
    return subprocess.run([*map(str, command)], capture_output=True, text=True, **options)


def cli(*arguments, **options):
    return call(*COMMAND, *arguments, **options)


@contextmanager
def started(*arguments, **options):
    """Start a command in a group of its own, and kill it at the end."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(
        [*COMMAND, *arguments], start_new_session=True, **pipes, **options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def without_landlock():
    """As a ``preexec_fn``: make the kernel deny Landlock, as an old container runtime does."""
    deny_call(444, errno.ENOSYS)


def deny_call(number, error):
    load_number, if_it_is, give_error, allow = (
        (0x20, 0, 0, 0),
        (0x15, 0, 1, number),
        (0x06, 0, 0, 0x50000 | error),
        (0x06, 0, 0, 0x7FFF0000),
    )
    steps = (load_number, if_it_is, give_error, allow)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    libc, long = ctypes.CDLL(None), ctypes.c_long
    assert libc.prctl(38, long(1), long(0), long(0), long(0)) == 0  # no new privileges
    assert libc.prctl(22, long(2), struct.pack("HP", len(steps), ctypes.addressof(code))) == 0


def without_namespaces():
    """As a ``preexec_fn``: make the kernel refuse ``unshare``, as Docker does."""
    deny_call({"x86_64": 272, "aarch64": 97}[os.uname().machine], errno.EPERM)


def without_root():
    """As a ``preexec_fn``: give up the power to make namespaces without a user namespace."""
    ctypes.CDLL(None).prctl(24, *map(ctypes.c_long, (21, 0, 0, 0)))  # CAP_SYS_ADMIN, after exec
