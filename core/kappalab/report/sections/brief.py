"""One question about the product, with its answer, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kappalab.report.sections.section import Section


@dataclass(frozen=True)
class Gist:
    """What a report's first screen says of the product, in a sentence whose `lead` is stressed."""

    lead: str
    rest: str
    assumed: str
    is_alert: bool = False


@dataclass(frozen=True)
class Brief:
    question: str
    decision: str
    grounds: str  # which follow the decision and a colon
    warnings: Sequence[str]
    sections: Sequence[Section]
    facts: Mapping[str, Sequence[str]]  # what it was measured on
    content: Mapping[str, Any]  # as JSON; empty where there is no result
    gist: Gist | None = None  # which goes with the chart of the first section, if any
    doubt: str = ""  # a clause on a fault of the judge's that shows only here

    @property
    def answer(self) -> str:
        return f"{self.decision}: {self.grounds}"

    def as_sections(self) -> list[Section]:
        """For a report that has another answer at its head."""
        return [Section(self.question, [self.answer], " ".join(self.warnings)), *self.sections]
