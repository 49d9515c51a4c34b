"""Installing requirements that run their authors' code, such as a ``setup.py``, in a sandbox.

The build reads the system's programs, its Python and a copy of the submission. It writes to its
environment, and to a cache of its own that ends with it, so it cannot spoil another's packages.
"""

from __future__ import annotations

import math
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ..errors import SubmissionError
from ..isolation import confinement
from ..isolation.confined import Access, Confined, Orders
from ..isolation.cores import usable_cores
from ..isolation.scratch import WRITABLE, DiskGauge, make_scratch, remove_scratch, short_name
from ..isolation.watchdog import Limits, Watchdog
from ..settings import DEFAULT_DISK_MB, Settings, default_memory_mb
from .installer import not_built, uv, uv_command
from .interpreter import Interpreter
from .requirements import Declaration

BUILD_SECONDS = 2 * 3600
HTTPS = 443
# A build has a network, so it gets only those parts of /etc and /proc that hold no secret.
_SETTINGS = (
    *("ld.so.*", "alternatives", "passwd", "group", "localtime", "*-release", "python*"),
    *("resolv.conf", "hosts", "host.conf", "nsswitch.conf", "gai.conf", "services", "protocols"),
    *("ssl/certs", "ssl/*.cnf", "ssl/*.pem", "pki/ca-trust", "pki/tls/certs", "pki/tls/*.cnf"),
    *("ca-certificates", "crypto-policies", "mime.types"),
)
_MACHINE = ("/proc/cpuinfo", "/proc/meminfo", "/proc/stat")
_PROXIES = ("http_proxy", "https_proxy", "all_proxy")
_PASSED_ON = (
    *("no_proxy", "cc", "cxx", "cflags", "cxxflags", "ldflags", "uv_native_tls", "uv_system_certs"),
    *("uv_http_timeout", "uv_offline", "uv_insecure_host", "uv_index_strategy", "uv_exclude_newer"),
)
_LOGIN = re.compile(r"(?<=://)[^/\s]*@")
WITHOUT_PASSWORD = ". A build is not given the password of your index or proxy, unless --trusted"


def install_confined(
    declaration: Declaration,
    also: Sequence[str],
    environment: Path,
    python: Interpreter,
    settings: Settings,
    hidden: Collection[Path],
) -> None:
    """Install the requirements, and `also` these packages, into the `environment` of `python`."""
    cores = set(usable_cores())
    limits = Limits(BUILD_SECONDS, default_memory_mb(), cores, math.inf, 2 * DEFAULT_DISK_MB)
    with ExitStack() as stack:
        logs = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="driftcup-")))
        sources = _sources(logs)
        if any(re.match("-i|--index-url", line.text) for line in declaration.requirements):
            sources = [source for source in sources if source[0] != "--index-url"]
        scratch = Path(make_scratch())
        stack.callback(remove_scratch, str(scratch))
        if declaration.folder:
            shutil.copytree(declaration.folder, scratch / "work", symlinks=True, dirs_exist_ok=True)
        lines = [*(requirement.text for requirement in declaration.requirements), *also]
        (scratch / "work" / "requirements.txt").write_text("\n".join(lines), "utf-8")
        orders = _orders(scratch, environment, python, sources, settings, hidden)
        disk = DiskGauge(str(scratch), [str(environment)])
        build = Confined(replace(orders, ceilings=limits.ceilings()), logs / "build.log")
        stack.callback(build.close)
        watchdog = Watchdog(build.tree, limits, build.kill, disk)
        stack.callback(watchdog.close)
        build.wait(BUILD_SECONDS + 1)
    if watchdog.verdict:
        cause = "building requirements.txt passed a limit; list less, or pass --python"
        raise SubmissionError("environment_error", cause, watchdog.verdict.cause.partition(";")[0])
    if build.exit_code != 0:
        is_refused = re.search(r"\b40[137]\b", build.last_output) and not settings.trusted
        raise not_built(build.last_output, WITHOUT_PASSWORD if is_refused else "")


def _sources(folder: Path) -> list[tuple[str, str]]:
    """Ask the user's uv where it takes packages from. Return each option with its address."""
    (folder / "nothing.in").touch()
    options = ["--offline", "--no-header", "--emit-index-url", "--emit-find-links"]
    printed = uv(["pip", "compile", str(folder / "nothing.in"), "-p", sys.executable, *options])
    return re.findall(r"(?m)^(--[\w-]+) (.+)$", printed)


def _orders(
    scratch: Path,
    environment: Path,
    python: Interpreter,
    sources: Sequence[tuple[str, str]],
    settings: Settings,
    hidden: Collection[Path],
) -> Orders:
    def shown(address: str) -> str:
        return address if settings.trusted else _LOGIN.sub("", address)

    home = Path(short_name(str(scratch)))
    proxies = {name: shown(value) for name, value in os.environ.items() if name.lower() in _PROXIES}
    variables = {
        **python.variables(home, len(usable_cores()), seed=0),
        **{name: value for name, value in os.environ.items() if name.lower() in _PASSED_ON},
        **proxies,
    }
    if settings.trusted:
        with suppress(OSError):
            shutil.copyfile(os.environ.get("NETRC") or Path.home() / ".netrc", home / ".netrc")
    command = [*uv_command(), "--no-config", "pip", "install", "--python", python.executable]
    command += ["--compile-bytecode", "--link-mode", "copy", "-r", "requirements.txt"]
    variables.update(_as_variables((option, shown(address)) for option, address in sources))
    addresses = [urlsplit(address) for _, address in sources]
    readable: list[str | Path] = [
        *(folder for folder in confinement.SYSTEM_FOLDERS if folder not in ("/etc", "/proc")),
        *(path for pattern in _SETTINGS for path in Path("/etc").glob(pattern)),
        *_MACHINE,
        *python.roots,
        command[0],
        *(unquote(address.path) for address in addresses if address.scheme in ("", "file")),
    ]
    for name in ("LD_LIBRARY_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR"):
        readable += variables.get(name, "").split(os.pathsep)
    writable = [str(environment), *(str(scratch / name) for name in WRITABLE)]
    ports = sorted({HTTPS, *_ports([*(address for _, address in sources), *proxies.values()])})
    access = Access(
        read=confinement.reachable(readable, hidden),
        write=[*writable, *confinement.reachable(confinement.devices(), hidden)],
        browse=python.roots,
        ports=None if settings.network else ports,
    )
    work = str(scratch / "work")
    return Orders(command, work, variables, str(scratch), access, {}, keeps=[str(environment)])


def _as_variables(sources: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Give uv its sources so that other users, who can read command lines, see no password."""
    grouped: dict[str, list[str]] = {}
    for option, address in sources:
        grouped.setdefault(option, []).append(address)
    return {
        "UV" + option[1:].upper().replace("-", "_"): ("," if "links" in option else " ").join(own)
        for option, own in grouped.items()
    }


def _ports(addresses: Iterable[str]) -> Iterator[int]:
    for address in addresses:
        parts = urlsplit(address if "/" in address else f"http://{address}")  # as a proxy may be
        with suppress(ValueError):
            if parts.hostname:
                yield parts.port or (HTTPS if parts.scheme == "https" else 80)
