"""What an organiser decides about a competition: its settings file."""

from __future__ import annotations

import io
import re
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Annotated, Any, Optional

import yaml
from dateutil.parser import isoparse
from PIL import Image, ImageOps
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveInt,
    PrivateAttr,
    ValidationError,
    ValidationInfo,
)

from driftcup_ingestion import IMAGES, Dataset, UsageError, read_text

from .. import kit
from .phase import Phase

DEFAULTS = kit.TEMPLATES / "settings.yaml"
FORMAT_VERSION = 2
LOGO = "logo.png"
LOGO_PIXELS = 512


def _beside_the_file(value: str, info: ValidationInfo) -> Path:
    assert info.context
    path: Path = info.context["file"].parent / Path(value).expanduser()
    if not path.exists():
        raise ValueError(f"names {path}, which does not exist")
    return path


def _moment(value: str) -> datetime:
    try:
        moment = isoparse(value)  # pydantic's own reading takes 20270301 for a Unix time
    except ValueError:
        raise ValueError(
            "must be a date such as 2027-03-01 or 2027-03-01 18:00+02:00, or empty"
        ) from None
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc).astimezone(timezone.utc)


def _as_png(path: Path) -> bytes:
    """Return a logo in the colours and proportions from which Codabench can make an icon."""
    try:
        with Image.open(path) as given:
            logo = (ImageOps.exif_transpose(given) or given).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise ValueError("must be a PNG or JPEG image, whole and of an ordinary size") from None
    logo.thumbnail((LOGO_PIXELS, LOGO_PIXELS))
    canvas = Image.new("RGBA", (logo.width, max(logo.height, logo.width // 10)))
    canvas.paste(logo, (0, (canvas.height - logo.height) // 2))
    canvas.save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def _is_image(path: Path) -> Path:
    _as_png(path)
    return path


def _bare_address(text: str) -> str:
    """Take the address out of ``Ann <ann@example.org>``, which Codabench refuses."""
    match = re.fullmatch(r"(?:[^<>@]*<|mailto:)\s*([^<>\s]+)\s*>?", text)
    return match[1] if match else text


def _in_full(image: str) -> str:
    return f"codalab/codalab-legacy:{image}" if image in IMAGES else image


def _has_text(path: Path) -> Path:
    if not read_text(path).strip():
        raise ValueError("names an empty file, which the platforms refuse")
    return path


Nearby = Annotated[Path, BeforeValidator(_beside_the_file)]
Moment = Annotated[datetime, BeforeValidator(_moment)]
Page = Annotated[Nearby, AfterValidator(_has_text)]


class Competition(BaseModel):
    """The settings file. Its template holds the defaults, and says what each key means."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    format_version: int = Field(gt=0, le=FORMAT_VERSION)
    title: str = Field(max_length=100)  # CodaLab's limit
    description: str
    contact_email: Annotated[str, AfterValidator(_bare_address)] = ""
    logo: Annotated[Nearby, AfterValidator(_is_image)] = kit.TEMPLATES / "logo.png"
    start: Optional[Moment] = None
    final_start: Optional[Moment] = None
    end: Optional[Moment] = None
    overview: Optional[Page] = None
    evaluation: Optional[Page] = None
    data: Optional[Page] = None
    terms: Optional[Page] = None
    registration_auto_approve: bool
    max_submissions: PositiveInt
    max_submissions_per_day: PositiveInt
    memory_limit: Optional[PositiveInt] = None
    disk_limit: Optional[PositiveInt] = None
    no_network: bool
    cores: Optional[PositiveInt] = None
    practice_data: Optional[Nearby] = None
    practice_rows: Optional[PositiveInt] = None
    docker_image: Annotated[str, AfterValidator(_in_full)]
    queue: str = ""
    mean_rank: bool
    _file: Path = PrivateAttr(DEFAULTS)

    def logo_file(self) -> tuple[str, bytes]:
        """Return the logo's file name and content."""
        return LOGO, _as_png(self.logo)

    def phases(self, feedback: Sequence[Dataset], final: Sequence[Dataset]) -> list[Phase]:
        """Return the feedback phase, and the final one if it has datasets."""
        today = datetime.now(timezone.utc).replace(hour=0, minute=0, second=0, microsecond=0)
        start = self.start or today
        end = self.end
        switch = self.final_start or start + timedelta(days=60)
        if final and switch <= start + timedelta(minutes=1):
            raise UsageError(
                f"{self._file}: final_start, {switch:%Y-%m-%d %H:%M}, must come after start, "
                f"{start:%Y-%m-%d %H:%M}; give it a later day or time"
            )
        if end and end <= (switch if final else start):
            key, moment = ("final_start", switch) if final else ("start", start)
            raise UsageError(f"{self._file}: end must come after {key}, {moment:%Y-%m-%d %H:%M}")
        if not final:
            return [Phase("Feedback", start, end, feedback)]
        return [
            Phase("Feedback", start, switch - timedelta(minutes=1), feedback),
            Phase("Final", switch, end, final),
        ]


def read_competition(path: Path) -> Competition:
    """Read a settings file over the defaults, and name every value that is wrong."""
    try:
        values = {**_read(DEFAULTS), **_read(path)}
        competition = Competition.model_validate(values, context={"file": path})
    except ValidationError as error:
        faults = (f"{path}: {fault['loc'][0]} {_in_words(fault)}" for fault in error.errors())
        raise UsageError("\n".join(faults)) from None
    competition._file = path
    return competition


def _in_words(fault: Mapping[str, Any]) -> str:
    if fault["type"] == "extra_forbidden":
        return f"is not a setting; use one of {', '.join(Competition.model_fields)}"
    if fault["type"] == "less_than_equal":
        return "is that of a newer driftcup; upgrade to open it"
    if fault["type"] == "value_error":
        return str(fault["ctx"]["error"])
    rule = fault["msg"].partition(" ")[2].partition(",")[0]  # as in: Input should be a number, ...
    return f"{rule}, not {fault['input']!r:.110}; left empty, it takes its default"


def _read(path: Path) -> dict[str, str]:
    """Return the values as text, since YAML would guess types. An empty one is left out."""
    try:
        values = yaml.load(read_text(path), yaml.BaseLoader) or {}
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", error)
        raise UsageError(
            f"{path}{f', line {mark.line + 1}' if mark else ''}: {problem}; write each line as "
            "key: value, with no indent, and put quotes around a value that holds ':' or '#'"
        ) from None
    if not isinstance(values, dict):
        raise UsageError(f"{path}: expected lines of key: value")
    for key, value in values.items():
        if not isinstance(value, str):
            raise UsageError(
                f"{path}: {key} must be one value, in quotes if it starts with [ or {{"
            )
    known = Competition.model_fields
    return {key: text.strip() for key, text in values.items() if text.strip() or key not in known}
