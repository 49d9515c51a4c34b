"""Another name for `driftcup_learner.options`."""

import sys

from driftcup_learner import options

sys.modules[__name__] = options
