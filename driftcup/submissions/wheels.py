"""Gathering the wheels that a submission's ``requirements.txt`` needs on a stock image.

Choosing and fetching wheels runs none of their code. All else happens in a sandbox.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from driftcup_ingestion import (
    IMAGE_PLATFORM,
    IMAGES,
    WHEELS_FOLDER,
    WHEELS_FORMAT,
    WHEELS_MANIFEST,
    Declaration,
    Echo,
    Interpreter,
    Requirement,
    Settings,
    SubmissionError,
    UsageError,
    Wheels,
    as_variables,
    borrowed_from_pip,
    find_python,
    listed_in,
    made_relative,
    package_sources,
    plan_isolation,
    probe,
    read_requirements,
    run_confined,
    uv,
    uv_command,
)

from .._util.staging import temporary_folder

SYSTEMS = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(28, 4, -1))]
_SOURCE_OPTION = re.compile(r"(-i|-f|--(extra-)?index-url|--find-links)[= ]+\S+|--no-index|--pre")
_WHEEL = re.compile(r"([\w.\[\],-]+ *@ *)?[^\s#@-][^\s#]*\.whl(#\w+=\w+)?")
_PURE = re.compile(r"[\w.!+-]+-none-any\.whl")


def add_wheels(submission: Path, origin: Path, name: str, echo: Echo) -> Wheels:
    """Put into a submission, unpacked from `origin`, the wheels that an image lacks."""
    folder = submission / WHEELS_FOLDER
    listing = submission / "requirements.txt"
    if not listing.is_file():
        raise UsageError("--with-packages needs a requirements.txt beside model.py; add one")
    shutil.rmtree(folder, ignore_errors=True)
    with temporary_folder() as temporary:
        copy = shutil.copytree(submission, temporary / "submission")
        declared = Declaration(IMAGES[name].python, listed_in(copy), copy)
        gatherer = _Gatherer(made_relative(declared, origin, (), ()), name, temporary, echo)
        pins = gatherer.resolve()
        ready = [pin for pin in pins if gatherer.has_wheel(pin)]
        folder.mkdir()
        gatherer.download(ready, folder)
        gatherer.build([pin for pin in pins if pin not in ready], folder)
    manifest = {"format_version": WHEELS_FORMAT, "image": name}
    (folder / WHEELS_MANIFEST).write_text(json.dumps(manifest))
    return Wheels(name, sorted(folder.glob("*.whl")))


class _Gatherer:
    """Works on one declaration for the image of this `name`, with `scratch` for its own files."""

    def __init__(self, declared: Declaration, name: str, scratch: Path, echo: Echo) -> None:
        self._declared = declared
        self._name = name
        self._image = IMAGES[name]
        self._scratch = scratch
        self._echo = echo
        self._lines = [requirement.text for requirement in declared.requirements]
        self._options = [line for line in self._lines if _SOURCE_OPTION.fullmatch(line)]
        self._variables = borrowed_from_pip(self._lines)
        self._is_confined = not all(map(_runs_no_code, self._lines))
        self._kept = scratch / "kept"
        self._kept.mkdir()

    def resolve(self) -> list[str]:
        """Pin the requirements, to the image's versions where they do. Omit what the image has."""
        image = self._image
        pins = self._pin(self._lines, image.requirements())
        if any(re.split(r"[= ]", pin)[0] in image.pins for pin in pins):
            # Then all four must suit each other. Old builds do not say that they need numpy 1.
            is_newer = any(pin.startswith("numpy==2") for pin in pins)
            pins = self._pin([*self._lines, *image.pins], "" if is_newer else image.requirements())
        return pins

    def has_wheel(self, pin: str) -> bool:
        """Tell whether a pinned package can be fetched as a wheel."""
        if not self._is_confined or _WHEEL.fullmatch(pin):
            return True
        if Requirement(0, pin).is_named:
            with suppress(SubmissionError):
                return bool(self._compile_wheels([*self._options, pin], "", "--no-deps"))
        return False

    def download(self, pins: Sequence[str], folder: Path) -> None:
        """Let pip fetch the files, which uv only ever unpacks."""
        if not pins:
            return
        known = package_sources(self._variables)
        index = [] if "--index-url" in dict(known) else ["--no-index"]
        listing = self._scratch / "wanted.txt"
        listing.write_text("\n".join([*index, *self._options, *pins]), encoding="utf-8")
        command = [sys.executable, "-I", "-m", "pip", "download", "--quiet", "--no-input"]
        command += ["--no-deps", "--only-binary", ":all:", "--implementation", "cp"]
        command += ["--python-version", self._image.release]
        command += [f"--platform={system}_x86_64" for system in SYSTEMS]
        command += ["--disable-pip-version-check", "--dest", str(folder), "-r", str(listing)]
        done = subprocess.run(
            command,
            cwd=self._declared.folder,
            env={**os.environ, **as_variables(known, "PIP")},
            capture_output=True,
            errors="replace",
        )
        if done.returncode:
            raise UsageError(f"pip could not fetch the wheels:\n{done.stderr.strip()[-1000:]}")

    def build(self, pins: Sequence[str], folder: Path) -> None:
        """Build the wheels of packages that have none, provided that they are pure Python."""
        if not pins:
            return
        self._echo(f"Building wheels for {', '.join(pins)} ...")
        command = [self._python.executable, "-m", "pip", "wheel", "--no-deps", "--no-input"]
        command += ["--use-pep517", "--wheel-dir", str(self._kept), "-r", "requirements.txt"]
        self._run(command, [*self._options, *pins])
        for path in self._kept.glob("*.whl"):
            if not _PURE.fullmatch(path.name):
                raise UsageError(
                    f"{path.name.partition('-')[0]} has compiled code, and no wheel for the "
                    f"{self._name} image; require a version that has one, or do without it"
                )
            shutil.copyfile(_plain_file(path), folder / path.name)

    def _pin(self, lines: Sequence[str], preferred: str) -> list[str]:
        if not self._is_confined:
            try:
                return self._lacking(self._compile_wheels(lines, preferred))
            except SubmissionError as failure:
                if os.name != "posix":  # where there is no sandbox to build in
                    raise self._unmet(failure) from None
                self._is_confined = True
        pinned = self._kept / "pinned.txt"
        pinned.unlink(missing_ok=True)
        pinned.write_text(preferred)  # uv keeps to what its output file holds already
        arguments = self._compile_arguments(self._python.executable, "requirements.txt", pinned)
        self._run([*uv_command(), "--no-config", *arguments], lines)
        return self._lacking(_plain_file(pinned).read_text("utf-8", "replace"))

    def _compile_wheels(self, lines: Sequence[str], preferred: str, *options: str) -> str:
        listing = self._scratch / "wanted.in"
        pinned = self._scratch / "pinned.txt"
        listing.write_text("\n".join(lines), encoding="utf-8")
        pinned.write_text(preferred)
        arguments = self._compile_arguments(sys.executable, str(listing), pinned)
        arguments += ["--only-binary", ":all:", *options]
        uv(arguments, self._declared.folder, variables=self._variables)
        return pinned.read_text("utf-8")

    def _compile_arguments(self, python: str, listing: str, pinned: Path) -> list[str]:
        target = ["--python-version", self._image.release, "--python-platform", IMAGE_PLATFORM]
        form = ["--no-header", "--no-annotate", "-o", str(pinned)]
        return ["pip", "compile", "-q", listing, "--python", python, *target, *form]

    def _lacking(self, pinned: str) -> list[str]:
        present = self._image.requirements().split()
        lines = (requirement.text for requirement in read_requirements(pinned))
        return [line for line in lines if line not in present and not line.startswith("-")]

    @cached_property
    def _python(self) -> Interpreter:
        """The image's version of Python, with nothing but pip."""
        if os.name != "posix":
            raise UsageError(
                "requirements.txt names something that must be built, which takes the sandbox of "
                "Linux, macOS or WSL; pack there, or name only packages that have wheels"
            )
        for caveat in plan_isolation(Settings(network=True))[1]:
            self._echo(f"Warning: {caveat}")
        base = find_python(self._image.python, self._echo)
        folder = self._scratch / "python"
        arguments = ["venv", "--no-project", "--seed", "--link-mode", "copy", "--python", str(base)]
        uv([*arguments, str(folder)], variables=self._variables)
        return probe(str(folder / "bin" / "python"), needs=())

    def _run(self, command: Sequence[str], lines: Sequence[str]) -> None:
        declared = replace(self._declared, requirements=read_requirements("\n".join(lines)))
        try:
            run_confined(command, declared, self._kept, self._python, Settings(), ())
        except SubmissionError as failure:
            raise self._unmet(failure) from None

    def _unmet(self, failure: SubmissionError) -> UsageError:
        return UsageError(
            f"no wheels were found or built for requirements.txt on the {self._name} image "
            f"(Python {self._image.python}, Linux on x86-64); change the requirement, or if the "
            f"index was not reached, check the network:\n{failure.detail or failure.cause}"
        )


def _runs_no_code(line: str) -> bool:
    is_wheel = _WHEEL.fullmatch(line.partition(" ;")[0])
    return bool(Requirement(0, line).is_named or _SOURCE_OPTION.fullmatch(line) or is_wheel)


def _plain_file(path: Path) -> Path:
    """Refuse a link that a build has left, which would have us read what the build could not."""
    if path.is_symlink() or not path.is_file():
        raise UsageError(f"a build left {path.name} as no plain file; check requirements.txt")
    return path
