"""What `driftcup.retraining` returns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from driftcup_ingestion import printable
from driftcup_scoring import BatchScore, Markup, format_score, fragment, table, tag

from ..._util.line_charts import line_chart
from ..._util.plotting import new_figure
from ..._util.text_tables import aligned, gap_text
from ...uncertainty import LEVEL
from .grid import ALARM, NEVER, SCHEDULE, Policy
from .wording import Advice, Spans

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEGEND = (
    "* is best; ~ cannot be told from the best; ? is too far behind to risk, though that is not "
    f"proven. A gap is real if its {1 - LEVEL:.0%} interval lies above 0. Seconds are the fits'."
)


@dataclass(frozen=True, repr=False, eq=False)
class RetrainingStudy:
    """Policies of retraining on one stream. It prints as a table, and in Jupyter shows its page.

    Attributes
    ----------
    advice
        The policy to follow, with its `every`, `window` and `trigger`. It prints as a sentence.
    policies
        A row for each policy, the cheapest first. `every` and `window` are in batches, and are
        missing for no schedule and for all history. `gap` is to the best score, and its interval
        runs from `low` to `high`. `too_far` says that it is too far behind to be advised. With
        `refit_cost`, `net` is the score after costs.
    batch_scores
        A row for each test batch, and a column for each row of `policies`.
    ageing
        For each `age` in batches: the mean `score` of models that old, that of `fresh` ones on the
        same batches, and how many `batches` those are.
    fits
        How many fits the whole study made.
    caption
        The metric's title and direction.
    """

    name: str
    advice: Advice
    policies: pd.DataFrame
    batch_scores: pd.DataFrame
    ageing: pd.DataFrame
    fits: int
    warnings: list[str]
    caption: str
    spans: Spans
    out: Path | None

    def plot(self) -> Figure:
        """Draw each policy's score against its fits, and beside that the ageing curve."""
        figure = new_figure(10, 3.6)
        left, right = figure.subplots(1, 2)
        policies = self.policies
        retrained = policies[policies["trigger"] != NEVER]
        for window, own in retrained.groupby(retrained["window"].fillna(np.iinfo(int).max)):
            label = f"last {self.spans(window)}" if own["window"].notna().all() else "all history"
            scheduled, alarmed = (own[own["trigger"] == kind] for kind in (SCHEDULE, ALARM))
            (line,) = left.plot(scheduled["fits"], scheduled["score"], marker="o", label=label)
            left.plot(alarmed["fits"], alarmed["score"], "x", color=line.get_color())
        left.plot([], [], "x", color="grey", label="after a drift alarm")
        never = policies[policies["trigger"] == NEVER]
        left.plot(never["fits"], never["score"], "s", color="grey", label="never")
        advised = policies.loc[self._advised(), ["fits", "score"]]
        left.plot(*advised, "o", color="black", fillstyle="none", markersize=15)
        left.set(xlabel="fits", ylabel=self.caption, title="Policies (the advice is ringed)")
        right.plot(self.ageing["age"], self.ageing["score"], marker="o", label="a model that old")
        right.plot(self.ageing["age"], self.ageing["fresh"], "--", label="a fresh one")
        right.set(xlabel="batches since the fit", title="Ageing")
        for ax in (left, right):
            ax.locator_params(axis="x", integer=True)
            ax.legend(fontsize="small")
        return figure

    def content(self) -> dict[str, Any]:
        """Return what ``retraining.json`` holds."""
        return {
            "name": self.name,
            "metric": self.caption,
            "advice": asdict(self.advice),
            "policies": _records(self.policies),
            "ageing": _records(self.ageing),
            "warnings": self.warnings,
        }

    def sections(self) -> list[Markup]:
        """Return the parts of the page."""
        header, *rows = self._table()
        policies = self.policies
        shown = {
            "advised": self._advised(),
            "best": policies["gap"].idxmin(),
            "no retraining": policies.index[policies["trigger"] == NEVER][0],
        }
        roles = {place: role for role, place in reversed(shown.items())}
        by_batch = {role: self.batch_scores[place] for place, role in reversed(roles.items())}
        ageing = self.ageing.set_index("age").reindex(range(max([0, *self.ageing["age"]]) + 1))
        aged = {"a model that old": ageing["score"], "a fresh one": ageing["fresh"]}
        return [
            tag("h1", f"How often to retrain on {self.name}"),
            tag("p", tag("b", self.advice.sentence)),
            *(tag("div", text, class_="warning") for text in self.warnings),
            tag("h2", "Score per batch"),
            line_chart(by_batch, 1, 190, f"{self.caption} in each batch"),
            tag("h2", "Score by the batches since a model's fit"),
            line_chart(aged, 0, 190, f"{self.caption} by the model's age"),
            tag("p", "Both lines are over the same batches, so their distance is the cost of age."),
            tag("h2", "Policies, the cheapest first"),
            table(header, rows),
            tag("p", LEGEND, class_="quiet"),
        ]

    def __repr__(self) -> str:
        notes = [f"warning: {text}" for text in self.warnings[:8]]
        closing = [printable(line, 1000) for line in [LEGEND, *notes, "", self.advice.sentence]]
        return "\n".join([*aligned(self._table()), "", *closing])

    def _repr_html_(self) -> str:
        return fragment(*self.sections())

    def _policies(self) -> list[Policy]:
        keys = self.policies[["every", "window", "trigger"]]
        return [Policy(**row) for row in _records(keys)]

    def _names(self) -> list[str]:
        return [self.spans.policy(policy) for policy in self._policies()]

    def _advised(self) -> int:
        advice = self.advice
        return self._policies().index(Policy(advice.every, advice.window, advice.trigger))

    def _table(self) -> list[list[str]]:
        net = ["After costs"] * ("net" in self.policies)
        lines = [["Retrain", "Score", *net, "Gap (interval)", "Fits", "Seconds"]]
        advised = self._advised()
        for name, row in zip(self._names(), self.policies.itertuples()):
            mark = " *" if not row.gap else "" if row.low > 0 else " ?" if row.too_far else " ~"
            interval = None if np.isnan(row.low) else (row.low, row.high)
            lines.append(
                [
                    f"{name} (advised)" if row.Index == advised else name,
                    format_score(row.score) + mark,
                    *(format_score(row.net) for _ in net),
                    gap_text(row.gap, interval) if row.gap else "",
                    str(row.fits),
                    f"{row.seconds:.1f}",
                ]
            )
        return lines


def ageing_table(aged: Mapping[tuple[int, int], BatchScore]) -> pd.DataFrame:
    """Average the scores of models, given by batch and age, beside those of fresh ones."""
    scores = {key: batch.outcome()[0] for key, batch in aged.items()}
    pairs = [(age, score, scores.get((batch, 0))) for (batch, age), score in scores.items()]
    frame = pd.DataFrame(pairs, columns=["age", "score", "fresh"], dtype=float).dropna()
    oldest = max(1, 2 * max((batch for batch, _ in aged), default=0) // 3)  # few models get older
    by_age = frame[frame["age"] <= oldest].astype({"age": int}).groupby("age")
    return by_age.mean().assign(batches=by_age.size()).reset_index()


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the rows, with None for what is missing."""
    return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))
