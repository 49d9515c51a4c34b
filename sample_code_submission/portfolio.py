"""Another name for `driftcup_learner.search.portfolio`."""

import sys

from driftcup_learner.search import portfolio

sys.modules[__name__] = portfolio
