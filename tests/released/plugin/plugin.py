"""Use as ``model.py`` in a copy of the sample, whose own ``model.py`` is renamed ``sample.py``."""

import numpy as np
import sample
from sklearn.tree import DecisionTreeClassifier

import detectors
import options
from encoding import Encoder
from ensemble import Ensemble, Member, select_greedily
from history import History, Layout, Rows
from losses import loss_for
from plan import Plan
from search import Search
from strategies import Base


class Nervous(detectors.FHDDM):
    def __init__(self, window, delta):
        super().__init__(window, delta)

    def first_alarm(self, correct):
        return 0


class Stump(Search):
    least_seconds = 0.1

    def __init__(self, info, layout, trials):
        assert isinstance(layout, Layout)
        self.info, self.layout = info, layout

    def find(self, train, validation, seconds, warm):
        assert isinstance(train, Rows)
        encoder = Encoder(self.layout, train.X)
        tree = DecisionTreeClassifier(max_depth=1).fit(encoder.transform(train.X), train.y)
        return [Member("stump", encoder, tree, np.unique(train.y), self.info.n_classes)]

    def refit(self, member, rows, deadline):
        return member

    def weigh(self, predictions, y):
        return select_greedily(predictions, y, loss_for(self.info.metric))


class Restart(Base):
    def __init__(self, info, history, plan, search):
        assert isinstance(history, History)
        assert isinstance(plan, Plan)
        super().__init__(info, history, plan, search)

    def respond(self, seconds):
        self.renew(seconds, warm=True, keep=self.pool[:1])
        self.select([self.judge(self.history.latest, seconds)], seconds)
        assert isinstance(self.ensemble, Ensemble)


detectors.DETECTORS["nervous"] = Nervous
options.STRATEGIES["restart"] = "model.Restart"
options.SEARCHES["stump"] = "model.Stump"
Model = sample.Model
