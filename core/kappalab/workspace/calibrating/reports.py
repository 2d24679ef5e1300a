"""Gathering what a report says of a check, or of all the checks of a dataset."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import PurePath

import numpy as np

from kappalab.calc.agreement.confusion import Confusion
from kappalab.calc.calibration import Calibration, HeldOut, calibrate, judge_against_judge
from kappalab.calc.codes import FAIL, NONE, as_pass_fail, decided, nothing
from kappalab.calc.estimation.failure_kinds import FailureKinds
from kappalab.calc.findings import Findings
from kappalab.domain import Dataset, Result
from kappalab.report import errors
from kappalab.report.contents import FailNotes, JudgedRow, LabelSources, Recheck, Remarks, Report
from kappalab.report.errors import Kind
from kappalab.store import labels as label_store
from kappalab.workspace.calibrating.evaluation import Evaluation, load, show_figures, show_rows
from kappalab.workspace.calibrating.exports import results_in_parts
from kappalab.workspace.defining import checks
from kappalab.workspace.improving import versions
from kappalab.workspace.judging import verdicts
from kappalab.workspace.labelling.tally import is_decisive
from kappalab.workspace.quality import analyses
from kappalab.workspace.reading import notes, tags
from kappalab.workspace.session import Workspace, owner_only

REPORTED_ROWS = 10  # of each kind of disagreement
QUOTED_NOTES = 5


def _recheck(evaluation: Evaluation) -> Recheck | None:
    labels = evaluation.labels
    if not labels.rechecked:
        return None
    before = evaluation.countable(labels.before_recheck)
    aggregate = evaluation.check.panel.aggregate
    return Recheck(
        len(labels.rechecked),
        int(np.count_nonzero(labels.codes != labels.before_recheck)),
        calibrate(evaluation.verdicts, before, aggregate, context=evaluation.context),
    )


def _pairs(findings: Findings) -> dict[tuple[str, str], Confusion]:
    """A judge that was passed over has only the labelled rows, which must stand for the table."""
    fair = {
        name: nothing(len(codes))
        if findings.is_partial(name) and not findings.random_sample
        else codes
        for name, codes in findings.verdicts.items()
    }
    return judge_against_judge(fair, findings.scale)


def _disagreements(ws: Workspace, evaluation: Evaluation) -> dict[Kind | None, list[JudgedRow]]:
    every = errors.kinds(evaluation.check.panel.scale)
    wrong = {kind: set(evaluation.in_cells(None, kind.cells)) for kind in every}
    kinds: dict[Kind | None, list[int]] = {**{kind: [] for kind in wrong}, None: []}
    for position in evaluation.disagreements():
        kinds[next((kind for kind in wrong if position in wrong[kind]), None)].append(position)
    return {kind: show_rows(ws, evaluation, rows[:REPORTED_ROWS]) for kind, rows in kinds.items()}


@owner_only
def with_held_out(ws: Workspace, evaluation: Evaluation) -> Calibration:
    """The figures with the held-out one, if there is one. That it was read is recorded."""
    calibration = show_figures(ws, evaluation)
    n_labeled = calibration.n_labeled - calibration.working.n_labeled
    behind = decided(evaluation.panel) & decided(evaluation.counted)
    if not n_labeled or not (use := versions.note_held_out_read(ws, evaluation.check, behind)):
        return calibration
    return replace(calibration, held_out=HeldOut(n_labeled, calibration.findings.held_out, use))


@owner_only
def report(
    ws: Workspace, evaluation: Evaluation, with_rows: bool = False, read_held_out: bool = True
) -> Report:
    check, labels = evaluation.check, evaluation.labels
    given = labels.given_here
    return Report(
        check=check,
        date=datetime.now().astimezone().date(),
        calibration=(with_held_out if read_held_out else show_figures)(ws, evaluation),
        sources=LabelSources(
            given=len(given),
            skipped=len(labels.skipped),
            imported=labels.n_imported,
            informative=len(labels.chosen.keys() & given),
            from_sheet=labels.n_from_sheet,
            rulings=labels.n_rulings,
            from_tag=labels.n_from_tag,
            drawn_by=tuple(sorted({"period" if draw.every else "item" for draw in labels.draws})),
        ),
        accounts=verdicts.accounts(ws, check, labels.codes),
        pairs=_pairs(evaluation.calibration.findings),
        recheck=_recheck(evaluation),
        disagreements=_disagreements(ws, evaluation) if with_rows else {},
        is_prompted=bool(versions.prompted(ws, check)),
    )


def _with_remarks(ws: Workspace, evaluation: Evaluation, found: Report) -> Report:
    """On the working rows that have a note or an opposing judge. What it shows is recorded."""
    check, labels, held = evaluation.check, evaluation.labels, evaluation.context.held_out
    noted = [position for position in labels.notes if held is None or not held[position]]
    positions = sorted({*noted, *evaluation.disagreements()})
    keys = dict(zip(positions, ws.rows(check.dataset).keys_at(positions), strict=True))
    labelled = [position for position in positions if labels.codes[position] != NONE]
    tied = [p for p in noted if labels.codes[p] == NONE and any(map(is_decisive, labels.notes[p]))]
    with ws.database.write() as db:
        label_store.mark_seen(db, check.dataset, ws.reviewer, map(keys.__getitem__, labelled))
        label_store.mark_dispute_seen(db, check, ws.reviewer, map(keys.__getitem__, tied))
    lines = (
        dict(zip(part, line, strict=True))
        for part in results_in_parts(ws, evaluation, labelled)
        for line in zip(*part.values(), strict=True)
    )
    results: dict[int, dict[str, Result | None]] = dict(zip(labelled, lines, strict=False))
    remarks = [
        Remarks(
            p + 1,
            key,
            labels.scale.value_of(labels.codes[p]),
            labels.notes.get(p, ()),
            results.get(p, {}),
        )
        for p, key in keys.items()
    ]
    return replace(found, remarks=remarks, n_notes_held_out=len(labels.notes) - len(noted))


def _failures(ws: Workspace, evaluation: Evaluation) -> FailureKinds | None:
    book = notes.current(ws, evaluation.check.dataset)
    return tags.kinds(book) if book.rows or book.at_random else None


def _quoted(ws: Workspace, evaluation: Evaluation, noted: Mapping[int, str]) -> dict[int, str]:
    """The first that differ, on working rows, whatever the verdicts. A note gives its writer's
    label away, so that is recorded."""
    check, labels, held = evaluation.check, evaluation.labels, evaluation.context.held_out
    first: dict[str, int] = {}
    for position, note in noted.items():
        if held is None or not held[position]:
            first.setdefault(note.casefold(), position)
    positions = list(first.values())[:QUOTED_NOTES]
    if told := [p for p in positions if any(e.reviewer != ws.reviewer for e in labels.notes[p])]:
        keys = ws.rows(check.dataset).keys_at(told)
        with ws.database.write() as db:
            label_store.mark_dispute_seen(db, check, ws.reviewer, keys)
    return {position + 1: noted[position] for position in positions}


def _fail_notes(ws: Workspace, evaluation: Evaluation, with_quotes: bool) -> FailNotes | None:
    labels = evaluation.labels
    fails = as_pass_fail(labels.codes, labels.scale) == FAIL
    noted = {p: note for p in sorted(labels.notes) if fails[p] and (note := labels.note(p))}
    quoted = _quoted(ws, evaluation, noted) if with_quotes else {}
    return FailNotes(int(np.count_nonzero(fails)), len(noted), quoted) if noted else None


@owner_only
def for_file(ws: Workspace, evaluation: Evaluation, name: str, with_tags: bool = True) -> Report:
    """With the rows that a file of this name shows, and what readers found in the dataset."""
    suffix = PurePath(name).suffix.lower()
    found = report(ws, evaluation, with_rows=suffix in (".html", ".htm"))
    if suffix:
        found = replace(found, briefs=analyses.briefs(ws, evaluation))
    if with_tags:
        found = replace(found, failures=_failures(ws, evaluation))
    if suffix == ".json":
        return _with_remarks(ws, evaluation, found)
    return replace(found, fail_notes=_fail_notes(ws, evaluation, with_quotes=bool(suffix)))


@owner_only
def for_preview(ws: Workspace, evaluation: Evaluation) -> Report:
    """All that a file's first screen has. It shows no row, so only its figures are recorded."""
    return replace(
        report(ws, evaluation),
        briefs=analyses.briefs(ws, evaluation),
        failures=_failures(ws, evaluation),
        fail_notes=_fail_notes(ws, evaluation, with_quotes=False),
    )


@owner_only
def all_reports(ws: Workspace, dataset: Dataset, name: str) -> list[Report]:
    every = checks.every(ws, dataset)
    return [for_file(ws, load(ws, check), name, with_tags=check is every[-1]) for check in every]


@owner_only
def all_previews(ws: Workspace, dataset: Dataset) -> list[Report]:
    return [for_preview(ws, load(ws, check)) for check in checks.every(ws, dataset)]


@owner_only
def overview(ws: Workspace, dataset: Dataset) -> dict[str, Calibration]:
    """Each check's figures by its name, with no held-out figure read."""
    return {check.name: show_figures(ws, load(ws, check)) for check in checks.every(ws, dataset)}
