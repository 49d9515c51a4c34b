"""Another name for `driftcup_learner.plan`."""

import sys

from driftcup_learner import plan

sys.modules[__name__] = plan
