"""Another name for `driftcup_learner.detectors`."""

import sys

from driftcup_learner import detectors

sys.modules[__name__] = detectors
