"""The search by auto-sklearn 0.15: meta-learning, SMAC and ensemble selection.

Every use of auto-sklearn's insides is in this file. It refuses searches under 30 s and idles for
5 s after each, so a search runs in a forked process that reports each finished trial and is killed
on time. Its log server is never started, so it opens no socket.
"""

from __future__ import annotations

import copy
import gc
import logging
import multiprocessing
import pickle
import tempfile
import time
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..info import Info
from ..layout import Layout
from ..objectives import objective_for
from ..rows import Rows
from .ensemble import SELECTION_ROUNDS, Member
from .preprocessing import Encoder, LastEncoding

try:
    import psutil
    from autosklearn import constants, metrics, smbo
    from autosklearn.automl import AutoML
    from autosklearn.classification import AutoSklearnClassifier
    from autosklearn.ensembles import EnsembleSelection
    from autosklearn.pipeline.components.classification.extra_trees import ExtraTreesClassifier
    from autosklearn.pipeline.components.classification.random_forest import RandomForest
    from autosklearn.pipeline.components.regression import extra_trees, random_forest
    from autosklearn.regression import AutoSklearnRegressor
    from autosklearn.util import logging_
    from ConfigSpace import Configuration
    from threadpoolctl import threadpool_limits
except ImportError as error:
    raise ImportError(
        f"auto-sklearn is not available here ({error}). It needs Linux, Python 3.9 and this "
        "submission's requirements.txt: use `driftcup run` without --python or --debug. To do "
        "without it, leave the search unset or choose search=portfolio."
    ) from error

META_CONFIGURATIONS = 15
WARM_CONFIGURATIONS = 5
CELLS_PER_SECOND = 30_000
FOREST_TREES = 64
# Left out are the components whose cost explodes with the rows, such as kernels and neighbours.
# Every trial also spends time on building the space, so a short search gets a smaller one.
SHORT_SECONDS = 15
TREES = ["extra_trees", "gradient_boosting", "random_forest"]
PREPROCESSORS = ["no_preprocessing", "feature_agglomeration", "pca", "polynomial"]
METRICS = {
    "auc_metric": metrics.roc_auc,
    "ap_metric": metrics.roc_auc,
    "bac_metric": metrics.balanced_accuracy,
    "f1_metric": metrics.balanced_accuracy,
    "logloss_metric": metrics.log_loss,
    "mae_metric": metrics.mean_absolute_error,
    "wape_metric": metrics.mean_absolute_error,
}


@dataclass(frozen=True)
class Components:
    """auto-sklearn's parts for classification or regression.

    `others` are the model families that a long search tries beside `TREES`.
    """

    automl: Any
    step: str
    others: list[str]
    metric: Any
    task_type: int


COMPONENTS = {
    "classification": Components(
        AutoSklearnClassifier,
        "classifier",
        ["adaboost", "lda", "mlp", "passive_aggressive", "sgd"],
        metrics.accuracy,
        constants.MULTICLASS_CLASSIFICATION,
    ),
    "regression": Components(
        AutoSklearnRegressor,
        "regressor",
        ["adaboost", "mlp", "sgd"],
        metrics.mean_squared_error,
        constants.REGRESSION,
    ),
}


@dataclass(frozen=True)
class Trial:
    """A finished trial: its number, its validation loss and its hyperparameters."""

    number: int
    loss: float
    configuration: dict[str, Any]


class AutoSklearn:
    """Runs auto-sklearn searches of at most `trials` trials; later ones get half as many."""

    least_seconds = 7.0

    def __init__(self, info: Info, layout: Layout, trials: int) -> None:
        warnings.filterwarnings("ignore", module="sklearn|autosklearn|smac")
        self._info = info
        self._layout = layout
        self._trials = trials
        self._objective = objective_for(info.n_classes, info.metric)
        self._components = COMPONENTS[self._objective.name]
        self._searches = 0
        self._best: list[dict[str, Any]] = []
        # The default of 512 trees costs eight times as much to fit, store and predict with.
        for forest in (
            RandomForest,
            ExtraTreesClassifier,
            random_forest.RandomForest,
            extra_trees.ExtraTreesRegressor,
        ):
            forest.get_max_iter = staticmethod(lambda: FOREST_TREES)

    def find(self, train: Rows, validation: Rows, seconds: float, warm: bool) -> list[Member]:
        """Return the pipelines of one search, best first."""
        started = time.monotonic()
        affordable = max(1000, CELLS_PER_SECOND * seconds / self._layout.width)
        train = train.thinned(affordable)
        classes = self._objective.columns(train.y)
        validation = validation[self._objective.covered(validation.y, classes)].thinned(
            affordable / 3
        )
        if len(np.unique(train.y)) < 2 or not len(validation):
            reason = "its rows hold one label only, or none of the newest rows' classes"
            self._info.report("warning", f"auto-sklearn cannot search: {reason}")
            return []
        self._searches += 1
        encoder = Encoder(self._layout, train.X)
        level = self._level(train.y)
        data = Rows(
            np.vstack([encoder.transform(train.X), encoder.transform(validation.X)]),
            self._objective.renumber(np.concatenate([train.y, validation.y]), classes) - level,
            np.concatenate([train.batch, validation.batch]),
        )
        pool: list[Member] = []
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch) / "search"
            job = (data, len(train), encoder.categorical, seconds, warm, folder)
            trials = self._collect(job, deadline=started + 0.88 * seconds)
            room = self._info.memory_limit * 2**20 / 10
            sample = validation.X[:1000]
            shared = LastEncoding()
            for trial in sorted(trials, key=lambda trial: trial.loss):
                path = next(folder.glob(f".auto-sklearn/runs/*_{trial.number}_*/*.model"), None)
                late = time.monotonic() > started + seconds
                if not path or (pool and (late or path.stat().st_size > room)):
                    continue
                family = trial.configuration[f"{self._components.step}:__choice__"]
                name = f"s{self._searches}.{trial.number}:{family}"
                pipeline = pickle.loads(path.read_bytes())
                size = path.stat().st_size
                member = Member(name, encoder, pipeline, classes, self._info.n_classes, size)
                member.level = level
                if member.predict(sample, shared).any():  # which also times it
                    pool.append(member)
                    room -= size
        if warm and not self._best:
            best = sorted(trials, key=lambda trial: trial.loss)[:WARM_CONFIGURATIONS]
            self._best = [trial.configuration for trial in best]
        print(f"search {self._searches}: {len(trials)} trials succeeded on {len(train)} rows")
        return pool

    def refit(self, member: Member, rows: Rows, deadline: float) -> Member:
        """Train a pipeline's hyperparameters on other rows, stopping early where it can."""
        classes = self._objective.columns(rows.y)
        level = self._level(rows.y)
        y = self._objective.renumber(rows.y, classes) - level
        pipeline = copy.deepcopy(member.classifier)
        with threadpool_limits(1):
            X, given = pipeline.fit_transformer(member.encoder.transform(rows.X), y)
            # These hold the class weights, if the pipeline has any.
            if not pipeline.estimator_supports_iterative_fit():
                pipeline.fit_estimator(X, y, **given)
            else:
                pipeline.iterative_fit(X, y, n_iter=4, refit=True, **given)
                while not pipeline.configuration_fully_fitted() and time.monotonic() < deadline:
                    pipeline.iterative_fit(X, y, n_iter=16, **given)
        return replace(member, classifier=pipeline, classes=classes, level=level)

    def weigh(self, predictions: Sequence[np.ndarray], y: np.ndarray) -> np.ndarray:
        """Run auto-sklearn's greedy ensemble selection, on the dataset's own metric."""
        scorer = metrics.make_scorer(
            "loss",
            self._objective.loss,
            optimum=0,
            worst_possible_result=2,
            greater_is_better=False,
            needs_proba=self._components.task_type != constants.REGRESSION,
        )
        selection = EnsembleSelection(
            self._components.task_type,
            scorer,
            backend=None,
            ensemble_size=SELECTION_ROUNDS,
            random_state=self._info.seed,
        )
        return selection.fit(list(predictions), y, list(range(len(predictions))), runs=[]).weights_

    def _level(self, y: np.ndarray) -> float:
        """Return what to take off numeric targets, so that they lie on both sides of 0.

        auto-sklearn clips its predictions at twice the largest target, even if that is negative.
        """
        return 0 if self._info.n_classes else float(y.mean())

    def _collect(self, job: tuple[Any, ...], deadline: float) -> list[Trial]:
        """Run a search in another process until it is done or the deadline falls."""
        context = multiprocessing.get_context("fork")
        reports, sender = context.Pipe(duplex=False)
        process = context.Process(target=self._search, args=(sender, *job))
        process.start()
        sender.close()
        trials = []
        with reports, suppress(EOFError):
            while reports.poll(max(0, deadline - time.monotonic())) and (trial := reports.recv()):
                trials.append(trial)
        searcher = psutil.Process(process.pid)
        searcher.suspend()  # so that it starts no new trial while its helpers are killed
        for doomed in [*searcher.children(recursive=True), searcher]:
            with suppress(psutil.Error):
                doomed.kill()
        process.join()
        return trials

    def _search(
        self,
        sender: Any,
        data: Rows,
        n_train: int,
        categorical: list[bool],
        seconds: float,
        warm: bool,
        folder: Path,
    ) -> None:
        """Send a `Trial` for each success, then None. Runs in the forked process."""
        limit = self._trials if self._searches == 1 else max(2, self._trials // 2)

        def report(smbo: Any, run_info: Any, result: Any, time_left: float) -> None:
            if result.status.name in ("SUCCESS", "DONOTADVANCE"):
                number = result.additional_info["num_run"]
                sender.send(Trial(number, result.cost, run_info.config.get_dictionary()))
            if len(smbo.runhistory.data) >= limit:
                sender.send(None)

        def start_smac(**arguments: Any) -> Any:
            if warm and self._best:  # meta-learning is reused, not computed again
                space = arguments["scenario_dict"]["cs"]
                for values in self._best:
                    with suppress(ValueError, KeyError):  # the space depends a little on the data
                        arguments["metalearning_configurations"].append(
                            Configuration(space, values)
                        )
            return smbo.get_smac_object(**arguments)

        _log_nowhere()
        gc.freeze()  # or every trial's fork copies the whole heap as the collector walks it
        metric = METRICS.get(self._info.metric, self._components.metric)
        if metric is metrics.roc_auc and (data.y.max() > 1 or np.ptp(data.y[n_train:]) == 0):
            metric = metrics.balanced_accuracy  # its AUC needs exactly two classes
        if metric is metrics.log_loss and set(data.y[n_train:]) != set(data.y):
            metric = metrics.accuracy  # its log loss needs every class
        memory = psutil.Process().memory_info()
        allowance = max(256, (self._info.memory_limit - memory.rss / 2**20) / 2)
        is_short = seconds < SHORT_SECONDS
        automl = self._components.automl(
            time_left_for_this_task=int(seconds) + 60,
            per_run_time_limit=int(max(3, min(seconds / 3, 3 + data.X.size / 150_000))),
            initial_configurations_via_metalearning=(
                min(META_CONFIGURATIONS, limit * 3 // 5) if warm and not self._best else 0
            ),
            # The newest rows validate. A trial that runs out of time keeps what it has learnt.
            resampling_strategy="holdout-iterative-fit",
            resampling_strategy_arguments={
                "shuffle": False,
                "train_size": (n_train + 0.5) / len(data),
            },
            memory_limit=int(memory.vms / 2**20 + allowance),  # it limits the address space
            dataset_compression=False,
            include={
                self._components.step: TREES + ([] if is_short else self._components.others),
                "feature_preprocessor": PREPROCESSORS[:1] if is_short else PREPROCESSORS,
            },
            metric=metric,
            ensemble_class=None,
            load_models=False,
            tmp_folder=str(folder),
            delete_tmp_folder_after_terminate=False,
            get_smac_object_callback=start_smac,
            get_trials_callback=report,
            seed=(self._info.seed + 1000 * self._searches) % 2**31,
            n_jobs=1,
        )
        try:
            with threadpool_limits(1):  # OpenMP's threads do not survive a fork
                kinds = ["categorical" if flag else "numerical" for flag in categorical]
                automl.fit(data.X, data.y, feat_type=kinds)
        finally:
            sender.send(None)


def _log_nowhere() -> None:
    """Do without auto-sklearn's log server, in this process and its forks.

    That listens on a port, unpickles whatever it is sent, and without a network retries for ever.
    """

    def get_logger(automl: Any, name: str) -> Any:
        automl._logger_port = 1  # it insists on one
        return logging_.get_named_client_logger(name)

    logging.disable(logging.CRITICAL)
    logging_._get_named_client_logger = lambda name, host, port: logging.getLogger(name)
    AutoML._get_logger = get_logger
