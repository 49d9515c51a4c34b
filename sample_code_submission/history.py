"""Another name for `driftcup_learner.history`."""

import sys

from driftcup_learner import history

sys.modules[__name__] = history
