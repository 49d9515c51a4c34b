"""Another name for `driftcup_learner.search`."""

import sys

from driftcup_learner import search

sys.modules[__name__] = search
