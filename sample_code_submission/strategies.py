"""Another name for `driftcup_learner.paper.strategies`."""

import sys

from driftcup_learner.paper import strategies

sys.modules[__name__] = strategies
