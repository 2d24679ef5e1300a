"""The two analyses of a check, with a workspace or without."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from datetime import date

import numpy as np

from kappalab.calc.quality import systems, watch
from kappalab.calc.quality.sample import sample_of
from kappalab.calc.quality.systems import Comparison
from kappalab.calc.quality.watch import History
from kappalab.domain import Check, InputError
from kappalab.judges.kinds import asked
from kappalab.report.quality import periods as said_of_periods
from kappalab.report.quality import systems as said_of_systems
from kappalab.report.sections.brief import Brief
from kappalab.runner.plan import setup_key
from kappalab.store import runs, versions
from kappalab.tables.meaning.periods import Periods
from kappalab.tables.meaning.slicing import categories
from kappalab.workspace.calibrating.context import Read
from kappalab.workspace.calibrating.evaluation import Evaluation, show_figures
from kappalab.workspace.quality import parts
from kappalab.workspace.quality.parts import Systems
from kappalab.workspace.session import Workspace, owner_only


@dataclass(frozen=True)
class Compared:
    now: Evaluation
    found: Comparison

    def brief(self, names: tuple[str, str] | None = None) -> Brief:
        """With these two systems in its answer, or else the first two by rank."""
        findings = self.now.calibration.findings
        return said_of_systems.brief(self.now.check, findings, self.found, names)


@dataclass(frozen=True)
class Watched:
    now: Evaluation
    found: History
    marks: said_of_periods.Marks

    def brief(self) -> Brief:
        findings = self.now.calibration.findings
        return said_of_periods.brief(self.now.check, findings, self.found, self.marks)


def compared(now: Evaluation, given: Systems) -> Compared:
    findings = now.calibration.findings
    are_sides = len(given.codes) > len(findings.labels)
    sample = sample_of(findings, None if are_sides else given.items)
    sample = sample.with_other_side() if are_sides else sample
    return Compared(now, systems.compare(sample, given.codes, given.names, given.items))


def _new_systems(now: Evaluation, read: Read, found: Periods) -> dict[int, str]:
    """The periods in which another system has the most rows than in the one before."""
    if not (column := now.check.goal.system_column):
        return {}
    made, rows = categories(read([column]).to_series()), found.codes >= 0
    if len(made.names) > systems.MOST_SYSTEMS + 1:
        return {}
    counts = np.zeros((len(found.starts), len(made.names)))
    np.add.at(counts, (found.codes[rows], made.codes[rows]), 1)
    leading = {at: int(n.argmax()) for at, n in enumerate(counts) if 2 * n.max() > n.sum()}
    return {
        at: made.names[code] for at, code in leading.items() if leading.get(at - 1, code) != code
    }


def watched(
    now: Evaluation, read: Read, found: Periods, changes: list[tuple[date, str]] | None = None
) -> Watched:
    """`changes` are the check's own, each with its day."""
    at_random = np.full(len(found.codes), True)
    at_random[list(now.labels.chosen)] = False
    sample = sample_of(now.calibration.findings)
    history = watch.watch(sample, found.codes, found.starts, found.names, at_random)
    marks = defaultdict[int, list[str]](list)
    for at, name in _new_systems(now, read, found).items():
        marks[at].append(name)
    for day, what in changes or ():
        at = bisect_right(found.starts, day) - 1
        if at > 0 and (day - found.starts[at]).days <= _longest(now) and what not in marks[at]:
            marks[at].append(what)
    return Watched(now, history, dict(marks))


def _longest(now: Evaluation) -> float:
    """Days from a period's start to its last."""
    goal = now.check.goal
    return {"day": 0, "week": 6, "month": 30}[goal.every] if goal.time_column else np.inf


def _changes(ws: Workspace, now: Evaluation) -> list[tuple[date, str]]:
    """Each later version of the prompt, and each judge that first ran after the check's first day.
    A new prompt makes every judge that reads it new, which then goes without saying."""
    check = now.check
    with ws.database.read() as db:
        first, *later = versions.days_made(db, check) or [date.max]
        judges = (runs.first_day(db, check.dataset, setup_key(j)) for j in asked(ws.judges(check)))
        days = {day for day in judges if day and day > first} - set(later)
    return [*((day, "new prompt") for day in later), *((day, "new judge") for day in days)]


@owner_only
def systems_named(ws: Workspace, check: Check) -> Systems:
    rows = ws.rows(check.dataset)
    return rows.remember(
        ("systems", check.id),
        lambda: parts.systems_of(check, rows.whole),
        version=(check.goal, check.panel.scale),
    )


@owner_only
def systems_in(ws: Workspace, now: Evaluation) -> Compared:
    """The figures betray verdicts as those of Compare do, which is recorded alike."""
    given = systems_named(ws, now.check)
    show_figures(ws, now)
    return compared(now, given)


@owner_only
def periods_in(ws: Workspace, now: Evaluation) -> Watched:
    check, rows = now.check, ws.rows(now.check.dataset)
    found = rows.remember(
        ("periods watched", check.id),
        lambda: parts.periods_of(check, rows.whole),
        version=(check.goal, check.panel.scale),
    )
    show_figures(ws, now)
    return watched(now, rows.whole, found, _changes(ws, now))


@owner_only
def briefs(ws: Workspace, now: Evaluation) -> dict[str, Brief]:
    """Those that the check is set up for, or why one cannot be given."""
    check, found = now.check, {}
    if check.goal.system_column or check.panel.scale.is_pairwise:
        try:
            found["comparison"] = systems_in(ws, now).brief()
        except InputError as fault:
            found["comparison"] = said_of_systems.withheld(check, str(fault))
    if parts.has_periods(check):
        try:
            found["watch"] = periods_in(ws, now).brief()
        except InputError as fault:
            if check.goal.time_column:  # batches alone do not ask for it
                found["watch"] = said_of_periods.withheld(str(fault))
    return found
