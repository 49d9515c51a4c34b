"""A script that installs conda-forge's Python: ``conda_python.py VERSION FOLDER``.

It has a process of its own, so that it also works where an event loop is running, as in Jupyter.
"""

import asyncio
import os
import sys
from pathlib import Path


async def install_python(version: str, folder: Path) -> None:
    """Solve for ``python=VERSION`` and install it in `folder`."""
    from rattler import VirtualPackage, install, solve

    records = await solve(
        ["conda-forge"], [f"python {version}.*"], virtual_packages=VirtualPackage.detect()
    )
    await install(records, folder, cache_dir=folder.parent / "packages", show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(install_python(sys.argv[1], Path(sys.argv[2])))
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {error}")
    os._exit(0)  # rattler's threads can crash an orderly shutdown of the interpreter
