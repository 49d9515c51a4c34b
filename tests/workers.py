"""The platforms' workers, played from a bundle: their folders, placeholders and copy steps.

There are no containers here. Each job gets a folder that stands for its mounts, and its command
runs on an interpreter with a stock image's library versions and no driftcup. `run` returns the
scores, or None if the platform would mark the submission as failed.
"""

import json
import os
import shutil
import zipfile
from collections import defaultdict
from contextlib import contextmanager

import yaml

from helpers import call


def unzip(path, folder):
    with zipfile.ZipFile(path) as archive:
        archive.extractall(folder)
    return folder


# By the source of a module, the byte code that Pythons have written for it.
BYTE_CODE = defaultdict(dict)


@contextmanager
def byte_code_shared(program):
    """Spare a job the compiling that earlier ones have done."""
    sources = {path: BYTE_CODE[path.name, path.read_bytes()] for path in program.rglob("*.py")}
    for path, compiled in sources.items():
        os.utime(path, (0, 0))  # byte code holds its source's date
        for name, code in compiled.items():
            (path.parent / "__pycache__").mkdir(exist_ok=True)
            (path.parent / "__pycache__" / name).write_bytes(code)
    yield
    for path, compiled in sources.items():
        written = path.parent.glob(f"__pycache__/{path.stem}.*.pyc")
        compiled.update({file.name: file.read_bytes() for file in written})


class Worker:
    def __init__(self, bundle, root, python, phase=0, preexec_fn=None):
        self.root, self.python, self.preexec_fn = root, python, preexec_fn
        self.bundle = unzip(bundle, root / "bundle")
        self.definition = yaml.safe_load((self.bundle / "competition.yaml").read_text())
        tasks = self.definition.get("tasks") or list(self.definition["phases"].values())
        self.task = tasks[phase]

    def mount(self, part, folder):
        return unzip(self.bundle / self.task[part], folder)

    def execute(self, program, placeholders, cwd, **variables):
        command = yaml.safe_load((program / "metadata").read_text())["command"]
        for placeholder, path in placeholders.items():
            command = command.replace(placeholder, str(path))
        variables["PATH"] = f"{self.python.parent}{os.pathsep}{os.defpath}"
        variables["OPENBLAS_THREAD_TIMEOUT"] = os.environ["OPENBLAS_THREAD_TIMEOUT"]
        with byte_code_shared(program):
            done = call(*command.split(" "), cwd=cwd, env=variables, preexec_fn=self.preexec_fn)
        self.errors = done.stderr
        assert done.returncode == 0 or "answered no batch" in done.stderr, done.stderr
        self.failed = done.returncode > 0
        assert not (self.failed and list(self.output.glob("scores.*")))
        return done.stdout


class CodabenchA(Worker):
    """Copies a submission without metadata into the output before ingestion."""

    def run(self, submission):
        app = self.root / "prediction"
        program = self.mount("ingestion_program", app / "program")
        self.mount("input_data", app / "input_data")
        files = unzip(submission, app / "ingested_program")
        (app / "output").mkdir()
        self.before_ingestion(files, app / "output")
        self.log = self.execute(program, self.placeholders(app, "input_data"), program)
        self.ingestion_errors = self.errors
        assert not (app / "output/metadata").exists()
        (app / "output/metadata").write_text("exitCode: null\nelapsedTime: 1\n")

        scoring = self.root / "scoring"
        self.res = shutil.copytree(app / "output", scoring / "input/res")
        self.mount("reference_data", scoring / "input/ref")
        program = self.mount("scoring_program", scoring / "program")
        self.before_scoring(files, self.res)
        self.output = scoring / "output"
        self.scoring_log = self.execute(program, self.placeholders(scoring, "input"), program)
        return None if self.failed else json.loads((self.output / "scores.json").read_text())

    def before_ingestion(self, files, output):
        if not (files / "metadata").exists():
            shutil.copytree(files, output, dirs_exist_ok=True)

    def before_scoring(self, files, res):
        pass

    def placeholders(self, app, input_name):
        return {
            "$input": app / input_name,
            "$output": app / "output",
            "$program": app / "program",
            "$ingestion_program": app / "program",
            "$hidden": app / "input/ref",
            "$submission_program": app / "ingested_program",
        }


class CodabenchB(CodabenchA):
    """Copies every submission over the predictions before scoring."""

    def before_ingestion(self, files, output):
        pass

    def before_scoring(self, files, res):
        shutil.copytree(files, res, dirs_exist_ok=True)


class CodaLab(Worker):
    """Shows ingestion the reference data, and scores a submission without metadata as it is."""

    def run(self, submission):
        job = self.root / "prediction/run"
        predictions = files = unzip(submission, job / "program")
        if (files / "metadata").exists():
            predictions = job / "output"
            program = self.mount("ingestion_program", job / "ingestion_program")
            shutil.copy(self.bundle / self.task["reference_data"], job / "tmp1234.zip")
            placeholders = {
                "$ingestion_program": program,
                "$submission_program": files,
                "$input": self.mount("input_data", job / "input"),
                "$output": predictions,
                "$hidden": self.mount("reference_data", job.parent / "hidden_ref"),
            }
            self.log = self.execute(program, placeholders, job, PYTHONPATH=str(files))
        job = self.root / "scoring/run"
        self.res, self.output = shutil.copytree(predictions, job / "input/res"), job / "output"
        self.mount("reference_data", job / "input/ref")
        program = self.mount("scoring_program", job / "program")
        self.scoring_log = self.execute(
            program, {"$program": program, "$input": job / "input", "$output": self.output}, job
        )
        if self.failed:
            return None
        lines = (self.output / "scores.txt").read_text().splitlines()
        return {key: float(value) for key, value in (line.split(":") for line in lines)}
