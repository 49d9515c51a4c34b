"""Another name for `driftcup_learner.search.ensemble`."""

import sys

from driftcup_learner.search import ensemble

sys.modules[__name__] = ensemble
