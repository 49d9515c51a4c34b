"""Another name for `driftcup_learner.losses`."""

import sys

from driftcup_learner import losses

sys.modules[__name__] = losses
