"""The scoring program: metrics, score files and the report. It needs only numpy.

These are the names that the rest of driftcup may take from it.
"""

from .metrics import (
    CLASSIFICATION,
    METRICS,
    REGRESSION,
    STANDARD,
    Metric,
    ScoreColumns,
    UndefinedError,
    UnscorableError,
)
from .own_metric import is_own, load_metric
from .prediction_forms import form_for
from .readers import Reference, ScoringError, as_arrays, read_dates, read_score_columns
from .record import read_dataset
from .report.chart import PALETTE, Chart
from .report.hosted import PENALTY, Shown
from .report.local import UNFAIR, section, sections
from .report.page import Markup, document, format_score, fragment, table, tag
from .rounding import DIGITS, LARGEST, decimals, rounded
from .score_files import SCORE_FILES, headline, summary, write_scores
from .scorer import BatchScore, DatasetScore, Scorer, open_metric
from .scores import RunScores, score_run

__all__ = [
    "CLASSIFICATION",
    "DIGITS",
    "LARGEST",
    "METRICS",
    "PALETTE",
    "PENALTY",
    "REGRESSION",
    "SCORE_FILES",
    "STANDARD",
    "UNFAIR",
    "BatchScore",
    "Chart",
    "DatasetScore",
    "Markup",
    "Metric",
    "Reference",
    "RunScores",
    "ScoreColumns",
    "Scorer",
    "ScoringError",
    "Shown",
    "UndefinedError",
    "UnscorableError",
    "as_arrays",
    "decimals",
    "document",
    "form_for",
    "format_score",
    "fragment",
    "headline",
    "is_own",
    "load_metric",
    "open_metric",
    "read_dataset",
    "read_dates",
    "read_score_columns",
    "rounded",
    "score_run",
    "section",
    "sections",
    "summary",
    "table",
    "tag",
    "write_scores",
]
