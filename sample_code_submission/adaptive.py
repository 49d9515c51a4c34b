"""Another name for `driftcup_learner.adaptive.strategy`."""

import sys

from driftcup_learner.adaptive import strategy

sys.modules[__name__] = strategy
