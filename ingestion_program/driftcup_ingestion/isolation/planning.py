"""Which guards a run will have, from its settings and from what the kernel offers."""

from __future__ import annotations

import shutil
import tempfile

from ..errors import UsageError
from ..recording.record import Isolation
from ..settings import DEFAULT_DISK_MB, Settings
from . import landlock
from .seccomp import can_filter

UNCONFINED = (
    "this system has no Landlock (Linux 5.13 or later), so the submission can read and change "
    "whatever you can, hidden labels included"
)
UNFILTERED = "the network can be turned off only by seccomp, on Linux on x86-64 or 64-bit Arm"


def plan_isolation(settings: Settings, hosted: bool = False) -> tuple[Isolation, list[str]]:
    """Return the guards, and what they leave open. Refuse settings that cannot be kept.

    A platform's worker does what it can, since no participant could choose another.
    """
    abi = landlock.landlock_abi()
    is_strict = settings.no_network or settings.untrusted
    no_network = not settings.network and can_filter()
    caveats = []
    if settings.untrusted and not (abi and no_network):
        raise UsageError(
            f"strangers' code cannot be confined here: {UNFILTERED if abi else UNCONFINED}; use "
            "another machine, or if you trust the code, pass --trusted and not --untrusted"
        )
    if not abi:
        if settings.require_isolation:
            raise UsageError(f"--require-isolation: {UNCONFINED}")
        caveats.append(f"not isolated: {'this worker has no Landlock' if hosted else UNCONFINED}")
    if not settings.network and not no_network:
        if is_strict and not hosted:
            raise UsageError(f"{UNFILTERED}; use such a machine")
        caveats.append(f"the submission can connect, since {UNFILTERED}")
    if is_strict and abi < landlock.UNIX_SOCKETS_ABI and not hosted:
        caveats.append(
            "before Linux 7.1 a submission can still connect to your other programs' Unix sockets, "
            "such as Docker's; run strangers' code as a user who has none"
        )
    if settings.untrusted and abi < landlock.SIGNALS_ABI:
        caveats.append("before Linux 6.12 a submission can signal, and so end, your other programs")
    free = shutil.disk_usage(tempfile.gettempdir()).free >> 20
    isolation = Isolation(
        enforced=abi > 0,
        landlock_abi=abi,
        why="" if abi else UNCONFINED,
        untrusted=settings.untrusted,
        no_network=no_network,
        unix_sockets_barred=no_network and abi >= landlock.UNIX_SOCKETS_ABI,
        signals_barred=abi >= landlock.SIGNALS_ABI,
        disk_limit=settings.disk_limit or max(1, min(DEFAULT_DISK_MB, int(0.8 * free))),
    )
    return isolation, caveats
