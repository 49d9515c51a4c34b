"""The tuned numbers of the adaptive strategy.

To try other values, give the strategy a `Tuning` of your own::

    Adaptive(info, history, plan, search, Tuning(vote_memory=0.9))

A name that ends in ``_one_in`` holds a divisor: 3 means a third.
"""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class BoostingSettings:
    """The settings in which the gradient-boosted members differ from each other."""

    rounds: int = 120  # the most boosting rounds
    learning_rate: float = 0.07
    num_leaves: int = 31
    feature_fraction: float | None = None  # None leaves it to `Tuning.feature_fraction`
    extra_trees: bool = False  # whether the splits' thresholds are random
    prefers_steady: bool = True  # whether features whose distribution has moved are penalised


@dataclass(frozen=True)
class Recipe:
    """How to fit one ensemble member."""

    learner: str  # a key of `learners.LEARNERS`
    half_life: float = math.inf  # a row's weight halves every so many batches
    boosting: BoostingSettings = BoostingSettings()  # it is frozen
    max_width: float = math.inf  # the most prediction columns: 1 is regression, 2 adds binary
    history: bool = False  # whether it gets ids' past labels; without any, it is left out


_RANDOM = BoostingSettings(learning_rate=0.12, extra_trees=True)
_LONG = BoostingSettings(400, learning_rate=0.05, feature_fraction=0.5, prefers_steady=False)
_SHALLOW = BoostingSettings(150, learning_rate=0.06, num_leaves=5, feature_fraction=0.5)
_LEVEL = BoostingSettings(200, num_leaves=16, extra_trees=True)
_PLAIN = BoostingSettings(prefers_steady=False)  # a feature that has moved may still matter
_FINE = BoostingSettings(200, 0.05, num_leaves=15, feature_fraction=0.6, prefers_steady=False)
_QUICK = BoostingSettings(40, learning_rate=0.2, feature_fraction=1.0)
_QUICKEST = BoostingSettings(20, learning_rate=0.3)


@dataclass(frozen=True)
class Tuning:
    """Every tuned number of the adaptive strategy, grouped by the module that uses it."""

    # The ensemble's members by name. Until they have weights, the first ones get time first.
    recipes: tuple[tuple[str, Recipe], ...] = (
        ("random-boosting:4", Recipe("boosting", 4, _RANDOM)),
        ("history-boosting:all", Recipe("boosting", boosting=_FINE, history=True)),
        ("history-level:4", Recipe("detrended-boosting", 4, _LEVEL, max_width=2, history=True)),
        ("forest:4", Recipe("forest", 4)),
        ("long-boosting:6", Recipe("multiplicative-boosting", 6, _LONG, max_width=1)),
        ("linear:all", Recipe("linear")),
        ("shallow-boosting:all", Recipe("boosting", boosting=_SHALLOW)),
        ("boosting:2", Recipe("boosting", 2)),
        ("level-boosting:all", Recipe("detrended-boosting", boosting=_LEVEL, max_width=2)),
        ("linear:0.4", Recipe("linear", 0.4)),
        ("plain-boosting:all", Recipe("boosting", boosting=_PLAIN)),
        ("boosting:0.3", Recipe("boosting", 0.3)),
        ("linear:0.1", Recipe("linear", 0.1)),
        ("random-boosting:0.7", Recipe("boosting", 0.7, _RANDOM)),
        ("network:4", Recipe("network", 4)),
    )

    # strategy.py: searching for pipelines
    search_share: float = 0.04  # of the spare time, for one search
    search_margin: float = 1.3  # a search gets at least this many times its `least_seconds`
    max_search_share: float = 0.18  # a search that needs more of the spare time is skipped
    max_first_search_share: float = 0.6  # the same for the first, so a slow start cannot cancel it
    pipelines_added: int = 2  # how many of a search's best pipelines join the ensemble
    pipelines_kept: int = 1  # how many earlier pipelines stay beside them
    weight_to_search_again: float = 0.3  # pipelines with this total weight earn another search
    batches_between_searches: int = 2  # the fewest batches that go without a search
    max_validation_one_in: int = 2  # the most rows held out to validate a search or new features

    # strategy.py: each batch's time, and alarms
    ensemble_share: float = 0.8  # of a batch's time, for fitting the members
    experiment_share: float = 0.03  # of a batch's time, for each small model of an experiment
    seconds_to_construct: float = 1  # a batch with less gets no new features
    seconds_to_test_concept: float = 0.5  # with less, an alarm is not looked into
    first_vote_share: float = 0.25  # of a batch's time, for finding a new concept's first weights
    first_vote_one_in: int = 3  # the newest rows of that concept, which are held out for it
    first_vote_gap_one_in: int = 4  # the most that are left out before those, if labels come late
    fhddm_delta: float = 1e-3  # FHDDM's δ, if the user sets its window but not its δ
    min_kept_losses: int = 200  # the fewest earlier rows among which a change point is sought
    conclusive_rows: int = 200  # a change with fewer rows after it is tested again next batch

    # concepts.py
    min_concept_rows: int = 40  # the fewest rows on each side of a change point
    concept_test_one_in: int = 2  # the rows after the change point that are held out for the test
    concept_train_one_in: int = 3  # of an experiment's rows, the most that come from after it
    old_rows_per_new: int = 2  # so that old rows must contradict the new, not merely outnumber them
    min_forgetting_losses: int = 12  # fewer cannot show that old rows are to be dropped
    min_forgetting_gain: float = 0.08  # the share by which forgetting must lower the loss
    min_forgetting_evidence: float = 2.5  # the same, in standard errors

    # experiments.py
    experiment_boosting: BoostingSettings = _QUICK  # the trees of an experiment
    importance_boosting: BoostingSettings = _QUICKEST  # the trees that rank differences of columns
    experiment_cells_per_second: float = 400_000  # their assumed speed
    min_experiment_rows: int = 300  # an experiment's sample, however short the time
    max_experiment_rows: int = 15_000  # and however long
    separable_accuracy: float = 0.95  # above this, the features tell two periods apart
    min_rows_to_construct: float = 500  # with fewer training rows, no features are constructed
    max_columns_to_pair: int = 20  # only the first numerical columns are subtracted in pairs
    difference_cost: float = 0.5  # the time that a difference takes, beside an ordinary column
    kept_differences: int = 12  # how many of the most important differences are tried
    min_equal_share: float = 0.01  # two columns that are equal this often get a feature for it
    gain_loss_floor: float = 0.01  # added to the losses, so that gains on tiny ones count little
    gain_standard_errors: float = 1  # taken off each measured gain
    gain_memory: float = 0.7  # what a family of features' gain counts for, one batch later
    class_mix_periods: int = 10  # the labels are cut into so many periods, to compare their classes
    max_class_mix_change: float = 0.4  # if a period's differ more, no column is centred

    # features.py
    encoding_folds: int = 5  # the folds of target encoding
    encoding_smoothing: float = 20  # the rows at the overall mean that are added to each category
    max_one_hot_levels: int = 12  # a column with more categories is target-encoded
    min_batch_rows: int = 30  # fewer rows are too few to have a median or a distribution
    newest_median_rows: int = 500  # such a batch takes the median of so many of the newest rows
    origin_rows: int = 2000  # the sample that gives each column's median
    large_offset: float = 1000  # a median this many times the spread is subtracted
    word_penalty: float = 3.0  # of the ridge regression on words
    min_unix_time: float = 1e8  # times from here (1973) are taken for Unix times
    max_unix_time: float = 5e9  # up to here (2128)
    steadiness_rows: int = 5000  # the training rows that a batch's distribution is compared with
    steadiness_quantiles: int = 12  # the points at which they are compared
    steadiness_strength: float = 1  # how much of a feature's shift counts against it; 0 is none

    # entities.py
    recent_labels: tuple[int, ...] = (1, 4, 16)  # an id gives the means of its last so many labels
    history_smoothing: float = 3  # the average labels that its long-run mean starts with
    max_entities: int = 4  # the most columns, or pairs of them, whose histories are used
    min_history_gain: float = 0.002  # the share of the labels' variance that one must explain
    history_luck: float = 8  # divided by the rows, the share that one can explain by luck
    max_one_hot_pairs: int = 50  # trees can learn the lasting effects of so many combinations
    min_id_values: int = 8  # a column of whole numbers with fewer is no id
    max_id_smoothness: float = 0.5  # nor is one whose neighbouring values' effects correlate more
    min_history_rows: int = 100  # with fewer rows, there are no histories
    history_sample_rows: int = 30_000  # about so many rows show what a history explains
    min_history_blocks: int = 4  # blocks are shorter than a batch if fewer would have a past
    max_new_id_share: float = 0.1  # of a batch's rows; with more, no member gets the id's encoding
    min_ordered_share: float = 0.99  # of the rows, for a Time column to give the labels' ages
    min_centring_rows: int = 200  # labels are measured from the mean of at least so many

    # forgetting.py
    half_lives_kept: int = 5  # older rows are left out
    min_half_life_rows: int = 10  # the shortest half-life
    small_batch_one_in: int = 10  # for half-lives, a small batch counts as this part of the history
    small_batch_rows: int = 500  # but as no more than so many rows

    # fitting.py
    tree_seconds: float = 6e-8  # about what one tree takes to predict one row
    cells_per_thread: int = 100_000  # a further thread is used for every so many values

    # learners.py: scaling, the linear model and the network
    scaling_rows: int = 20_000  # the sample that gives each column's mean and standard deviation
    outlier_rows: int = 2000  # the sample that gives its quantiles
    outlier_quantiles: tuple[float, float] = (0.01, 0.99)  # it is clipped to these, for that
    max_deviations: float = 50  # standardised values are clipped here
    linear_deviations: float = 3  # and are compressed (by arcsinh) beyond about here
    linear_iterations: int = 60  # the solver's limit
    network_layers: tuple[int, ...] = (64,)  # the hidden layers' sizes
    network_penalty: float = 0.01  # L2
    network_step_rows: tuple[int, int] = (128, 1024)  # in a gradient step, at first and at last
    network_learning_rate: float = 0.005  # Adam's
    network_epochs: int = 20  # each on a new sample, drawn by weight
    network_epoch_rows: tuple[int, int] = (2048, 16_384)  # that sample's least and greatest size

    # learners.py: the forest
    forest_min_leaf: int = 2  # the fewest rows in a leaf
    forest_rows_per_leaf_step: int = 5000  # which grows by one for every so many rows
    forest_feature_fraction: float = 0.4  # of the features, tried at each split
    forest_tree_rows: int = 2_000_000  # trees times rows: with more rows, fewer trees are needed
    forest_trees: tuple[int, int] = (20, 150)  # the fewest and the most trees
    forest_step: int = 10  # the trees grown between looks at the clock
    forest_tree_cost: float = 2  # the time that one takes to predict, beside a boosted tree
    forest_class_cost: float = 0.125  # and what each class adds to that

    # lightgbm_trees.py and sklearn_trees.py
    fruitless_rounds: int = 10  # boosting ends after so many rounds in a row without a split
    max_bins: int = 127  # for each feature
    rows_per_min_leaf: float = 25  # the smallest leaf is the rows divided by this
    min_leaf_range: tuple[int, int] = (2, 20)  # within these bounds
    min_bin_rows: int = 1  # the fewest rows in a bin
    boosting_penalty: float = 3.0  # L2, on the leaves' values
    feature_fraction: float = 0.7  # of the features, given to each tree
    narrow_table_features: int = 5  # with so few, each tree gets all, so that it can combine them
    unsteady_gain: float = 0.5  # multiplies a split's gain on a feature that has moved entirely
    detrended_unsteady_gain: float = 0.1  # the same, for the detrended trees
    trend_window_one_in: int = 4  # the trend is a moving mean over this part of a batch
    min_trend_window: int = 50  # or over at least so many rows
    trend_smoothing: float = 20  # the rows at the overall class share that are added to a window
    newest_trend_windows: int = 2  # the trend's mean over the last so many is what is predicted
    min_multiplicative_skew: float = 0.5  # a numeric target this skewed gets a Tweedie loss
    tweedie_power: float = 1.3  # that loss's variance power

    # sklearn_trees.py alone
    timed_rounds: int = 10  # the first rounds, which show how many more there is time for
    further_rounds_share: float = 0.8  # of the time left, for those
    small_tree_leaves: int = 8  # small trees take the place of LightGBM's random splits
    importance_trees: int = 10  # the forest that ranks differences of columns
    importance_depth: int = 6  # its trees' depth
    importance_feature_fraction: float = 0.2  # of the features, tried at each of its splits
    importance_row_fraction: float = 0.5  # of the rows, given to each of its trees

    # pool.py: time
    feature_share: float = 0.2  # of the ensemble's time, for encoding the features
    min_member_seconds: float = 0.2  # no further member is started with less
    min_member_one_in: int = 4  # but that is at most this part of the ensemble's time
    min_member_share: float = 0.15  # of the time left, the least that a member gets
    recipe_fit_share: float = 0.8  # of a recipe's time, what its number of rows is planned for
    pipeline_fit_share: float = 0.5  # the same, for a pipeline
    min_pipeline_seconds: float = 1  # a pipeline is fitted again only if so much time is left
    pipeline_predict_margin: float = 2  # beyond this many times what it takes to predict
    feature_cells_per_second: float = 2_000_000  # the speed of encoding, until it is measured
    recipe_cells_per_second: float = 500_000  # the same, for a recipe
    pipeline_cells_per_second: float = 40_000  # the same, for a pipeline
    classes_per_cost: float = 2  # every so many classes take as long as a binary task
    min_timed_rows: int = 1000  # a fit on fewer counts as this many, as its cost is mostly fixed
    min_member_rows: int = 500  # a member gets so many rows, however short time and memory are
    newcomer_priority: float = 0.2  # added to the weight of a member without votes, to share time
    idle_weight: float = 0.03  # a member with less is skipped until its votes have faded
    idle_evidence: float = 1  # to this many
    idle_time_share: float = 0.03  # unless it takes less than this share of the time anyway
    dropped_weight: float = 0.06  # a pipeline with less is dropped for good
    dropped_evidence: float = 1.5  # once it has had more than so many votes

    # pool.py: memory
    usable_memory_share: float = 0.8  # of the limit, for the history, the batch and one member
    member_memory_shares: tuple[float, float] = (0.05, 0.5)  # that member's least and greatest
    member_bytes_per_value: int = 40  # at a learner's peak, with its copies
    batch_bytes_per_value: int = 20  # for a batch as a frame and as a matrix
    encoded_rows_per_fitted: int = 2  # more rows are encoded than a member holds, to draw from
    width_sample_rows: int = 500  # the sample that shows how many columns the encoding makes

    # weights.py
    vote_memory: float = 0.7  # what a batch's vote counts for, one batch later
    first_vote_trust: float = 0.5  # what the vote of held-out rows counts for, beside a batch's
    vote_memory_after_drift: float = 0.1  # what earlier votes count for in a new concept
    bias_cost: float = 3  # multiplies a regressor's squared bias, which does not average out
    safe_member: str = "forest:4"  # its predictions stay among the labels that it has seen
    least_safe_share: float = 0.25  # its share until a batch has voted
    trial_lead: float = 2  # until then, the blend's lead in standard errors at which it has half
    later_lead: float = -1  # and afterwards, when the votes hold its own weight too
    lead_steepness: float = 1.5  # how fast its share falls with the lead, in log odds
    lead_blocks: int = 6  # the runs of rows over which a lead is measured
    trailing_batches: int = 2  # so many in a row must have been missed on one side, to correct it
    max_vote_values: int = 200_000  # of each member's predictions, in one vote
    shrinkage: float = 0.02  # how hard every vote is pulled towards equal weights
    shrinkage_rows: float = 30  # divided by a vote's rows, and added to that
    shrinkage_loss_floor: float = 1e-4  # so that a perfect member is pulled a little too
    weight_floor: float = 1e-6  # added to every weight, so members without votes count equally
    min_reported_weight: float = 0.005  # members with less are left out of the log
