"""What a submission declares in ``runtime.txt`` and ``requirements.txt``."""

from __future__ import annotations

import re
import shutil
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

from .._util.archives import CLUTTER
from .._util.printing import printable
from .._util.text_files import read_listing
from ..errors import SubmissionError

OWN_VERSION = "{}.{}".format(*sys.version_info)
MAX_REQUIREMENTS = 500
MAX_NAMED_LENGTH = 1000
_VERSION = r"(?:[<>]=?|[=~!]=|===)\s*[\w.*+!-]+\s*"
_NAMED = re.compile(
    rf"(?P<name>[A-Za-z0-9][\w.-]*)\s*(?:\[[\w\s,.-]*\]\s*)?(?:\(?{_VERSION}(?:,\s*{_VERSION})*\)?)?"
    r"""(?:\s*;[\w\s.<>=!~()"'*+,]*)?""",
    re.ASCII,
)
_ARCHIVES = (".whl", ".zip", ".gz", ".tgz", ".tar", ".bz2", ".tbz", ".xz", ".txz", ".zst", ".lz")
_REMOTE = re.compile(r"https?://|^--(pre|no-binary|only-binary|trusted-host)\b")
_ABSOLUTE = re.compile(r"file://(?:localhost)?(/[^\s;#\[$]+)|(?<![^\s=@])(/[^\s;#\[]+)")


@dataclass(frozen=True)
class Requirement:
    """A line of ``requirements.txt``, with its continuations and without its comment."""

    number: int
    text: str

    @property
    def is_named(self) -> bool:
        """Whether it only names a package of the index, perhaps with versions and markers."""
        text = re.sub(r"--hash[= ]\w+:\w+", "", self.text).strip()
        match = _NAMED.fullmatch(text) if len(text) <= MAX_NAMED_LENGTH else None
        return match is not None and not match["name"].lower().endswith(_ARCHIVES)

    @property
    def is_local(self) -> bool:
        """Whether it may need the submission's files. Only then does a build get them."""
        return not (self.is_named or _REMOTE.search(self.text))

    def fault(self, cause: str) -> SubmissionError:
        """Return the failure that this line causes."""
        place = f"requirements.txt, line {self.number}"
        return SubmissionError("environment_error", f"{place}: {cause}", printable(self.text, 200))


@dataclass(frozen=True)
class Declaration:
    """A version of Python and requirements, with the unpacked `folder` that they may refer to."""

    python: str
    requirements: Sequence[Requirement]
    folder: Path | None = None


def read_declaration(folder: Path) -> Declaration | None:
    """Return what the unpacked submission declares, or None if the harness's Python will do."""
    runtime = folder / "runtime.txt"
    wanted = read_listing(runtime).strip() if runtime.is_file() else OWN_VERSION
    version = re.fullmatch(r"(?:python[- ]?)?(3\.\d+(?:\.\d+)?)", wanted, re.IGNORECASE)
    if not version:
        cause = "runtime.txt must hold one line such as python-3.9"
        raise SubmissionError("environment_error", cause, wanted[:60])
    requirements = listed_in(folder)
    if version[1] == OWN_VERSION and not requirements:
        return None
    is_local = any(requirement.is_local for requirement in requirements)
    return Declaration(version[1], requirements, folder if is_local else None)


def listed_in(folder: Path) -> list[Requirement]:
    """Return the requirements of an unpacked submission."""
    listing = folder / "requirements.txt"
    return read_requirements(read_listing(listing)) if listing.is_file() else []


def read_requirements(text: str) -> list[Requirement]:
    """Return the lines that say something."""
    found: list[Requirement] = []
    continues = False
    for number, line in enumerate(text.splitlines(), 1):
        line = re.sub(r"(^|\s)#.*", "", line).strip()
        part = line.removesuffix("\\").strip()
        if continues and found:
            found[-1] = replace(found[-1], text=f"{found[-1].text} {part}".strip())
        elif part:
            found.append(Requirement(number, part))
        continues = line.endswith("\\")
    return found


def refuse_unnamed(requirements: Sequence[Requirement]) -> None:
    """Hold a stranger's requirements to the names of packages."""
    if len(requirements) > MAX_REQUIREMENTS:
        cause = f"requirements.txt has over {MAX_REQUIREMENTS} lines; list only what is imported"
        raise SubmissionError("environment_error", cause)
    for requirement in requirements:
        if not requirement.is_named:
            raise requirement.fault(
                "only packages' names and versions are allowed, and no option, path or address; "
                "delete the line, and put code of your own beside model.py"
            )


def made_relative(
    declaration: Declaration, submission: Path, allowed: Sequence[str], hidden: Collection[Path]
) -> Declaration:
    """Let every path lead into the declaration's folder, which is all that a build can read.

    A path into the `submission` leads to its copy, and an `allowed` one is copied in.
    """
    folder = declaration.folder
    requirements = []
    if not folder:
        return declaration
    for requirement in declaration.requirements:
        text = requirement.text
        if re.match("-e|--editable", text):
            raise requirement.fault("an editable install is not possible here; remove its -e")
        if requirement.is_local and (match := _ABSOLUTE.search(text)):
            source = Path(match[2] or unquote(match[1])).resolve()
            if source.is_relative_to(submission):
                name = source.relative_to(submission)
            elif source.exists() and any(source.is_relative_to(Path(a).resolve()) for a in allowed):
                name = Path(f".outside{requirement.number}", source.name)
                _copy(source, folder / name, hidden)
            else:
                raise requirement.fault(
                    "a build cannot read outside the submission; copy that path into it, or "
                    "pass it to --allow-read"
                )
            text = text.replace(match[0], f"./{name.as_posix()}")
        requirements.append(replace(requirement, text=text))
    return replace(declaration, requirements=requirements)


def _copy(source: Path, target: Path, hidden: Collection[Path]) -> None:
    def left_out(folder: str, names: list[str]) -> list[str]:
        return [
            name for name in names if name in CLUTTER or {Path(folder), Path(folder, name)} & secret
        ]

    secret = set(hidden)
    target.parent.mkdir(exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, ignore=left_out, dirs_exist_ok=True)
    elif source.parent not in secret:
        shutil.copyfile(source, target)
