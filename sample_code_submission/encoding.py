"""Another name for `driftcup_learner.search.encoding`."""

import sys

from driftcup_learner.search import encoding

sys.modules[__name__] = encoding
