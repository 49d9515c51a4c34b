"""The secrets that a bundle gives ingestion: the batches, the labels to reveal and a key."""

from __future__ import annotations

import json
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import UsageError
from . import parsed_file
from .header import SECRET_SUFFIXES

VAULT_MANIFEST = "competition.json"
VAULT_FORMAT = 2
# A phase's role. Only a FEEDBACK phase, which a FINAL on other rows follows, decides nothing.
FEEDBACK = "feedback"
ONLY = "only"
FINAL = "final"


@dataclass(frozen=True)
class Vault:
    """A folder of hidden data, with the key, the time limit and the role of its phase."""

    folder: Path
    key: bytes
    time_limit: float
    role: str

    def destroy(self, run_folder: Path) -> None:
        """Delete this job's copy of the secrets, once they are in memory or open.

        This is for workers that cannot confine the child. CodaLab's also leaves the zips that it
        downloaded in the job's `run_folder`.
        """
        endings = (*SECRET_SUFFIXES, parsed_file.PARSED_SUFFIX)
        secrets = [path for path in self.folder.rglob("*") if path.suffix in endings]
        try:
            for path in [self.folder / VAULT_MANIFEST, *secrets]:
                path.unlink()
            for path in filter(zipfile.is_zipfile, run_folder.glob("tmp*.zip")):
                with zipfile.ZipFile(path) as archive:
                    if VAULT_MANIFEST in archive.namelist():
                        path.unlink()
        except OSError as error:
            raise UsageError(
                f"this worker has no Landlock, and {error.filename} cannot be deleted, so the "
                "submission could read it; use a worker with Linux 5.13 or later"
            ) from None


def find_vault(*places: Path) -> Vault | None:
    """Return the vault in the first of `places` that has one. Outside a bundle there is none."""
    for folder in places:
        with suppress(OSError, ValueError, KeyError, TypeError):  # the name is a common one
            manifest = json.loads((folder / VAULT_MANIFEST).read_bytes())
            if len(key := bytes.fromhex(manifest["key"])) == 32 and "columns" in manifest:
                return Vault(folder, key, manifest["time_limit"], manifest.get("role", ONLY))
    return None
