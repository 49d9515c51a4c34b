"""What a check has to say."""

from __future__ import annotations

from dataclasses import dataclass, field

from driftcup_ingestion import printable


@dataclass(frozen=True)
class Finding:
    """A broken rule (``error``) or a risk (``warning``), with what to do about it."""

    level: str
    rule: str
    message: str

    def __str__(self) -> str:
        return f"{self.level} [{self.rule}]: {printable(self.message, 4000)}"


@dataclass(repr=False)
class Report:
    """The findings on one submission, dataset or bundle."""

    subject: str
    findings: list[Finding] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        """Whether no rule is broken. There may still be warnings."""
        return all(finding.level != "error" for finding in self.findings)

    def error(self, rule: str, message: str) -> None:
        """Record a broken rule."""
        self.findings.append(Finding("error", rule, message))

    def warn(self, rule: str, message: str) -> None:
        """Record a risk."""
        self.findings.append(Finding("warning", rule, message))

    def __repr__(self) -> str:
        lines = [*map(str, self.findings)]
        verdict = "FAILED" if not self.ok else "passed, with warnings" if lines else "passed"
        return "\n".join([*lines, f"{printable(self.subject, 1000)}: {verdict}"])


@dataclass(repr=False)
class Reports(Report):
    """The findings on several paths. `parts` has each one's own report."""

    parts: list[Report] = field(default_factory=list)

    def __repr__(self) -> str:
        failed = [f"FAILED: {printable(part.subject, 1000)}" for part in self.parts if not part.ok]
        return "\n\n".join([*map(repr, self.parts), "\n".join([*failed, self.subject])])
