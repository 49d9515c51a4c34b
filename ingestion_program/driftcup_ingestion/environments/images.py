"""The platforms' stock Docker images, and local environments with the same packages."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from .._util.printing import Echo
from ..settings import Settings
from .building import build_environment
from .requirements import Declaration, read_requirements

IMAGE_PLATFORM = "x86_64-manylinux_2_28"  # uv's name for a system that both images are newer than


@dataclass(frozen=True)
class Image:
    """An image's Python, its pinned numerical packages, and all that it is known to import.

    Its Python is the `release` or a later one of that series.
    """

    python: str
    release: str
    pins: dict[str, str]
    modules: frozenset[str]

    def requirements(self) -> str:
        """Return the pins as a requirements file."""
        return "".join(f"{name}=={version}\n" for name, version in self.pins.items())

    def local_python(self, echo: Echo) -> Path:
        """Return an interpreter with the image's Python and pins, building it on first use."""
        pinned = Declaration(self.python, read_requirements(self.requirements()))
        return Path(build_environment(pinned, Settings(untrusted=True), (), echo).executable)


_BOTH = frozenset(
    {
        *("numpy", "scipy", "pandas", "sklearn", "numba", "llvmlite", "joblib", "threadpoolctl"),
        *("dateutil", "pytz", "six", "yaml", "matplotlib", "mpl_toolkits", "PIL", "Cython"),
        "packaging",
    }
)
IMAGES = {
    "py39": Image(
        "3.9",
        "3.9.12",
        {"numpy": "1.22.4", "pandas": "1.4.2", "scikit-learn": "1.1.1", "scipy": "1.8.1"},
        _BOTH | {"tensorflow", "keras", "theano", "h5py"},
    ),
    "py312": Image(
        "3.12",
        "3.12.10",
        {"numpy": "1.26.4", "pandas": "2.2.3", "scikit-learn": "1.5.1", "scipy": "1.11.4"},
        _BOTH | {"psutil", "imutils"},
    ),
}
DEFAULT_IMAGE = "py312"


def stock_tag(docker_image: str) -> str | None:
    """Return the key in `IMAGES` of a Docker image's full name, if it is a stock one."""
    return next((tag for tag in IMAGES if docker_image == f"codalab/codalab-legacy:{tag}"), None)
