"""Running uv or pip in a sandbox, for requirements that run their authors' code.

The build reads the system's programs, its Python and a copy of the submission. It writes to one
folder, and to a cache of its own that ends with it, so it cannot spoil another's packages.
"""

from __future__ import annotations

import math
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from ..errors import SubmissionError
from ..isolation import landlock
from ..isolation.confined import Access, Confined, ProcessSpec
from ..isolation.cores import usable_cores
from ..isolation.scratch import WRITABLE, DiskGauge, make_scratch, remove_scratch, short_name
from ..isolation.watchdog import Limits, Watchdog
from ..settings import DEFAULT_DISK_MB, Settings, default_memory_mb
from .installer import not_built
from .interpreter import Interpreter
from .requirements import Declaration
from .sources import (
    AS_PIP_DOES,
    Source,
    as_variables,
    borrowed_from_pip,
    local_folders,
    names_an_index,
    package_sources,
)

BUILD_SECONDS = 2 * 3600
HTTPS = 443
# A build has a network, so it gets only those parts of /etc and /proc that hold no secret.
_SETTINGS = (
    *("ld.so.*", "alternatives", "passwd", "group", "localtime", "*-release", "python*"),
    *("resolv.conf", "hosts", "host.conf", "nsswitch.conf", "gai.conf", "services", "protocols"),
    *("ssl/certs", "ssl/*.cnf", "ssl/*.pem", "pki/ca-trust", "pki/tls/certs", "pki/tls/*.cnf"),
    *("ca-certificates", "crypto-policies", "mime.types", "*_version"),
)
_MACHINE = ("/proc/cpuinfo", "/proc/meminfo", "/proc/stat")
_PROXIES = ("http_proxy", "https_proxy", "all_proxy")
_PASSED_ON = (
    *("no_proxy", "cc", "cxx", "cflags", "cxxflags", "ldflags", "uv_native_tls", "uv_system_certs"),
    *("uv_http_timeout", "uv_offline", "uv_insecure_host", "uv_index_strategy", "uv_exclude_newer"),
    *("pip_cert", "pip_trusted_host"),
)
_LOGIN = re.compile(r"(?<=://)[^/\s]*@")
WITHOUT_PASSWORD = ". A build is not given the password of your index or proxy, unless --trusted"


def run_confined(
    command: Sequence[str],
    declaration: Declaration,
    kept: Path,
    python: Interpreter,
    settings: Settings,
    hidden: Collection[Path],
) -> None:
    """Run a `command` that reads ``requirements.txt``, and leaves its work in the folder `kept`."""
    cores = set(usable_cores())
    limits = Limits(BUILD_SECONDS, default_memory_mb(), cores, math.inf, 2 * DEFAULT_DISK_MB)
    with ExitStack() as stack:
        logs = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="driftcup-")))
        lines = [requirement.text for requirement in declaration.requirements]
        borrowed = borrowed_from_pip(lines)
        sources = package_sources(borrowed)
        if names_an_index(lines):
            sources = [source for source in sources if source[0] != "--index-url"]
        elif "--index-url" not in dict(sources):
            command = [*command, "--no-index"]
        scratch = Path(make_scratch())
        stack.callback(remove_scratch, str(scratch))
        if declaration.folder:
            shutil.copytree(declaration.folder, scratch / "work", symlinks=True, dirs_exist_ok=True)
        (scratch / "work" / "requirements.txt").write_text("\n".join(lines), "utf-8")
        spec = _process_spec(command, scratch, kept, python, sources, settings, hidden)
        if borrowed:
            spec = replace(spec, variables={**AS_PIP_DOES, **spec.variables})
        disk = DiskGauge(str(scratch), [str(kept)])
        build = Confined(replace(spec, ceilings=limits.ceilings()), logs / "build.log")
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


def _process_spec(
    command: Sequence[str],
    scratch: Path,
    kept: Path,
    python: Interpreter,
    sources: Sequence[Source],
    settings: Settings,
    hidden: Collection[Path],
) -> ProcessSpec:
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
    for tool in ("UV", "PIP"):
        variables.update(as_variables([(key, shown(address)) for key, address in sources], tool))
    readable: list[str | Path] = [
        *(folder for folder in landlock.SYSTEM_FOLDERS if folder not in ("/etc", "/proc")),
        *(path for pattern in _SETTINGS for path in Path("/etc").glob(pattern)),
        *_MACHINE,
        *python.roots,
        command[0],
        *(folder for _, address in sources for folder in local_folders(address)),
    ]
    for name in ("LD_LIBRARY_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "PIP_CERT"):
        readable += variables.get(name, "").split(os.pathsep)
    writable = [str(kept), *(str(scratch / name) for name in WRITABLE)]
    ports = sorted({HTTPS, *_ports([*(address for _, address in sources), *proxies.values()])})
    access = Access(
        read=landlock.reachable(readable, hidden),
        write=[*writable, *landlock.reachable(landlock.devices(), hidden)],
        browse=python.roots,
        ports=None if settings.network else ports,
    )
    work = str(scratch / "work")
    return ProcessSpec(command, work, variables, str(scratch), access, {}, keeps=[str(kept)])


def _ports(addresses: Iterable[str]) -> Iterator[int]:
    for address in addresses:
        parts = urlsplit(address if "/" in address else f"http://{address}")  # as a proxy may be
        with suppress(ValueError):
            if parts.hostname:
                yield parts.port or (HTTPS if parts.scheme == "https" else 80)
