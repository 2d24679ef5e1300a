"""What a report holds, as plain data that any renderer can draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING

from kappalab.calc.agreement.confusion import Confusion
from kappalab.calc.agreement.panel import Flips
from kappalab.calc.calibration import Calibration
from kappalab.calc.estimation.failure_kinds import FailureKinds
from kappalab.domain import Cause, Check, LabelEntry, Result, Scale, Usage
from kappalab.report.errors import Kind

if TYPE_CHECKING:
    from kappalab.report.sections.brief import Brief


@dataclass(frozen=True)
class JudgeAccount:
    """How far a judge has got with the whole dataset, and what that took."""

    name: str
    n_rows: int
    n_pending: int
    causes: Mapping[Cause, int]  # of the rows with no verdict
    usage: Usage | None = None  # None for a recorded judge
    flips: Flips | None = None
    n_not_asked: int = 0  # rows that the other judges had settled

    @property
    def n_no_verdict(self) -> int:
        return sum(self.causes.values())

    @property
    def share_judged(self) -> float:
        return 1 - self.n_pending / self.n_rows

    @property
    def n_verdicts(self) -> int:
        return self.n_rows - self.n_pending - self.n_not_asked - self.n_no_verdict


@dataclass(frozen=True)
class JudgedRow:
    number: int  # in the dataset, from 1
    cells: Mapping[str, str]
    label: str
    note: str
    results: Mapping[str, Result | None]  # None where the judge is pending
    scale: Scale


@dataclass(frozen=True)
class Said:
    """One line about a row: a label, verdict or tags, and the note or reason that goes with it."""

    who: str
    value: str = ""
    words: str = ""
    tone: str = ""  # see `wording.tone`


@dataclass(frozen=True)
class Remarks:
    """What people and judges wrote about a row."""

    number: int  # in the dataset, from 1
    key: str
    label: str | None
    notes: Sequence[LabelEntry]
    results: Mapping[str, Result | None]  # none on a row without a label


@dataclass(frozen=True)
class FailNotes:
    """Why rows were labelled as failing, where a reviewer wrote that beside the label."""

    n_failing: int
    n_noted: int
    quoted: Mapping[int, str] = field(default_factory=dict)  # a few, by their rows' numbers


@dataclass(frozen=True)
class LabelSources:
    given: int  # rows whose label was given in kappalab
    skipped: int
    imported: int
    informative: int = 0  # of those given, on rows that the queue chose by their verdicts
    from_sheet: int = 0  # of those given, typed into an exported sheet
    rulings: int = 0
    from_tag: int = 0  # of those given, the fails that were tags
    drawn_by: tuple[str, ...] = ()  # of "item" and "period"


@dataclass(frozen=True)
class Recheck:
    n_rechecked: int
    n_changed: int
    before: Calibration  # on the labels as they were first given


@dataclass(frozen=True)
class Report:
    check: Check
    date: date
    calibration: Calibration
    sources: LabelSources
    accounts: Sequence[JudgeAccount]
    pairs: Mapping[tuple[str, str], Confusion]
    recheck: Recheck | None
    # The panel's first few of each kind, and under None those where only some judges are wrong.
    disagreements: Mapping[Kind | None, Sequence[JudgedRow]]
    is_prompted: bool = False  # whether a judge reads the prompt
    remarks: Sequence[Remarks] | None = None  # for a JSON file
    n_notes_held_out: int = 0  # the rows whose notes are left out of those
    failures: FailureKinds | None = None  # the dataset's tags, for a file
    fail_notes: FailNotes | None = None  # for a file, if there is one
    # For a file: the check's systems and periods, under their keys in JSON.
    briefs: Mapping[str, "Brief"] = field(default_factory=dict)
