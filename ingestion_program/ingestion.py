"""Run a submission on drifting data. See ``python ingestion.py --help``."""

import sys
from pathlib import Path

if __name__ == "__main__":
    # A bundle carries here what the platform's image lacks; the image's own copy wins.
    sys.path.append(str(Path(__file__).resolve().parent / "vendor"))
    from driftcup_ingestion.cli import main

    sys.exit(main())
