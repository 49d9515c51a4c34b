"""Score a run's predictions. See ``python score.py --help``."""

import sys

from driftcup_scoring.cli import main

if __name__ == "__main__":
    sys.exit(main())
