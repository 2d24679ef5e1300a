"""A check's versions: making, restoring and comparing them, and their use of the held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kappalab.calc.agreement.comparison import Comparison, change
from kappalab.calc.calibration import HeldOutUse
from kappalab.calc.codes import NONE, PENDING, Mask, code_of, decided
from kappalab.calc.estimation.matrices import Ints
from kappalab.calc.findings import Findings
from kappalab.domain import Check, Example, HoldOut, InputError, column_named
from kappalab.judges.kinds import asked
from kappalab.judges.protocol import AskedJudge
from kappalab.runner.job import Job
from kappalab.runner.options import RunOptions
from kappalab.store import versions
from kappalab.store.versions import Version
from kappalab.tables.cells import text_rows
from kappalab.tables.meaning.slicing import groups
from kappalab.workspace import walls
from kappalab.workspace.calibrating import evaluation
from kappalab.workspace.calibrating.evaluation import Evaluation
from kappalab.workspace.defining import checks
from kappalab.workspace.held_out import (
    held_out,
    keep_from_examples,
    on_same_labels,
    out_of_bounds,
    rows_of,
    without_held_out_examples,
)
from kappalab.workspace.judging import runs, verdicts
from kappalab.workspace.labelling import labels
from kappalab.workspace.loading import datasets
from kappalab.workspace.session import Workspace, owner_only

ON_LABELLED_ROWS = RunOptions(labelled_only=True)
_FEWEST_LEFT = 0.25  # of the rows that would be held out if none were spared


@dataclass(frozen=True)
class WorkingRows:
    positions: list[int]
    disagreements: list[int]  # those of them where a judge opposes the label
    without_verdict: list[int]  # those where a judge that reads the prompt gave none
    n_pending: int


def with_prompt(check: Check, prompt: str, examples: Sequence[Example] | None = None) -> Check:
    examples = check.panel.examples if examples is None else tuple(examples)
    return replace(check, panel=replace(check.panel, prompt=prompt, examples=examples))


@owner_only
def prompted(ws: Workspace, check: Check) -> list[AskedJudge]:
    """The judges whose verdicts depend on the prompt's wording."""
    reworded = asked(ws.judges(with_prompt(check, f"{check.panel.prompt} Reworded.")))
    pairs = zip(asked(ws.judges(check)), reworded, strict=True)
    return [judge for judge, other in pairs if judge.setup != other.setup]


@owner_only
def judged_columns(ws: Workspace, check: Check) -> tuple[str, ...]:
    read = [column for judge in prompted(ws, check) for column in judge.columns]
    return tuple(dict.fromkeys([*check.panel.columns, *read, *check.panel.scale.pair]))


@owner_only
def with_rows_held_out(ws: Workspace, check: Check, group: str | None = None) -> Check:
    """Not yet saved. An example that turns out to be a held-out row leaves the prompt."""
    group = group and column_named(group, check.dataset.columns)
    if rule := check.hold_out:
        if group not in (None, rule.group_column):
            basis = f'"{rule.group_column}"' if rule.group_column else "their content"
            raise InputError(
                f"The held-out rows were drawn by {basis}, and drawing again would mix them with "
                "rows that have shaped the prompt. Leave the group out."
            )
        return check
    group = group or check.goal.group_column
    # Not the whole row, if that can be helped: a new label or verdict would move it.
    columns = (
        judged_columns(ws, check)
        or walls.shown_columns(ws, check)
        or datasets.column_choices(ws, check.dataset).text
    )
    goal = replace(check.goal, group_column=group)
    check = replace(check, goal=goal, hold_out=HoldOut(tuple(columns), group))
    return without_held_out_examples(ws, _sparing_what_was_read(ws, check))


def _sparing_what_was_read(ws: Workspace, check: Check) -> Check:
    """The rows that a tag was made from have shaped its check's prompt. They stay working rows,
    unless too few would be left to hold out."""
    if not check.hold_out or not (read := labels.current(ws, check).tally.from_tag):
        return check
    keys = tuple(ws.rows(check.dataset).keys_at(list(read)))
    sparing = replace(check, hold_out=replace(check.hold_out, spared=keys))
    fewer, usual = held_out(ws, sparing), held_out(ws, check)
    assert fewer is not None
    assert usual is not None
    return sparing if fewer.sum() >= _FEWEST_LEFT * usual.sum() else check


@owner_only
def start_improving(ws: Workspace, check: Check, group: str | None = None) -> Check:
    """Hold rows out, once and for all."""
    started = with_rows_held_out(ws, check, group)
    return check if check.hold_out else checks.save(ws, started)


@owner_only
def every(ws: Workspace, check: Check) -> list[Version]:
    with ws.database.read() as db:
        return versions.every(db, check)


@owner_only
def keep(ws: Workspace, check: Check) -> Version:
    """The version of this prompt and these examples, whether or not the check is saved with it."""
    with ws.database.write() as db:
        return versions.keep(db, check)


@owner_only
def in_use(ws: Workspace, check: Check) -> Version:
    found = (version for version in every(ws, check) if version.is_of(check.panel))
    return next(found, None) or keep(ws, check)


def as_of(check: Check, version: Version) -> Check:
    return with_prompt(check, version.prompt, version.examples)


@owner_only
def restore(ws: Workspace, check: Check, number: int) -> Check:
    kept = {version.number: version for version in every(ws, check)}
    if number not in kept:
        raise InputError(f'"{check.name}" has no version {number}. Give 1 to {len(kept)}.')
    return checks.save(ws, without_held_out_examples(ws, as_of(check, kept[number])))


@owner_only
def accept(ws: Workspace, started_from: Check, number: int) -> Check:
    """Use a suggested version, and leave all that was changed since its search began."""
    now = checks.by_id(ws, started_from.id)
    if now is None or not in_use(ws, started_from).is_of(now.panel):
        raise InputError(
            f'"{started_from.name}" was edited after this search began, so it stays as it is. To '
            f"use the suggestion all the same, restore version {number} under Side by side."
        )
    return restore(ws, now, number)


@owner_only
def run_on_labelled_rows(ws: Workspace, check: Check, retry: bool = False) -> list[Job]:
    """For any version: one from before the rows were held out may have some as examples."""
    keep_from_examples(ws, check, check.panel.examples)
    return runs.submit(ws, [check], replace(ON_LABELLED_ROWS, retry=retry))


@owner_only
def working(ws: Workspace, now: Evaluation) -> Mask:
    """The labelled rows that may shape the prompt, and are not in it already."""
    return decided(now.counted) & ~out_of_bounds(ws, now.check, judged_columns(ws, now.check))


@owner_only
def working_rows(ws: Workspace, now: Evaluation) -> WorkingRows:
    rows = working(ws, now)
    given = verdicts.codes(ws, now.check, now.labels.codes)  # before any is counted as a fail
    lacking = np.any([given[judge.name] == NONE for judge in prompted(ws, now.check)], axis=0)
    return WorkingRows(
        np.flatnonzero(rows).tolist(),
        [position for position in now.disagreements() if rows[position]],
        np.flatnonzero(rows & lacking).tolist(),
        int(np.count_nonzero(now.panel[rows] == PENDING)),
    )


@owner_only
def examples_from(ws: Workspace, now: Evaluation, positions: Sequence[int]) -> list[Example]:
    """Working rows as the judges read them, with their labels and notes."""
    if not working(ws, now)[list(positions)].all():
        raise InputError("Only a labelled working row can be an example. Choose the rows again.")
    cells = text_rows(ws.rows(now.check.dataset).take(positions, judged_columns(ws, now.check)))
    notes = [row.note for row in evaluation.show_rows(ws, now, positions)]
    return [
        Example(tuple(row.items()), now.check.panel.scale.values[now.counted[position]], note)
        for row, position, note in zip(cells, positions, notes, strict=True)
    ]


@owner_only
def is_outdated(ws: Workspace, now: Evaluation, example: Example) -> bool:
    """Whether its row has since been given another label."""
    given = now.labels.codes[rows_of(ws, now.check, [example])]
    return bool(decided(given).any() and code_of(example.label, now.check.panel.scale) not in given)


@owner_only
def compare(
    ws: Workspace,
    before: Evaluation,
    after: Evaluation,
    judges: tuple[str | None, str | None] = (None, None),
    among: Mask | None = None,
) -> Comparison:
    """Two panels, or a judge of each, `among` these rows: by default the working rows of both."""
    if among is None:
        among = working(ws, before) & working(ws, after)
    sides = (before, after)
    for side in sides:
        evaluation.show_figures(ws, side)
    one, other = (s.calibration.findings.of(n or None) for s, n in zip(sides, judges, strict=True))
    counted = np.where(after.examples, after.counted, before.counted)
    # One set of weights for both sides, from whichever verdicts cover the whole table.
    both = {f"{n} {name}": codes for n in (0, 1) for name, codes in sides[n].verdicts.items()}
    weights = Findings(both, counted, before.check.panel.aggregate, before.context).weights
    related = _groups(ws, after)
    copies = _copies(ws, after.check) if related is None else None
    return change(one, other, counted, among, weights, copies, after.check.panel.scale, related)


@owner_only
def compare_held_out(
    ws: Workspace,
    before: Evaluation,
    after: Evaluation,
    judges: tuple[str | None, str | None] = (None, None),
    among: Mask | None = None,
) -> tuple[Comparison, HeldOutUse]:
    """The same on the held-out rows, or some of them. It counts as a reading for both versions."""
    among = after.context.held_out if among is None else among
    assert among is not None
    counted = among & decided(after.counted)
    note_held_out_read(ws, before.check, counted)
    use = note_held_out_read(ws, after.check, counted)
    assert use is not None
    return compare(ws, before, after, judges, among), use


def _groups(ws: Workspace, now: Evaluation) -> Ints | None:
    """Those that rows were held out by, or else the check's."""
    rows, rule = ws.rows(now.check.dataset), now.check.hold_out
    if group := rule and rule.group_column:
        return rows.remember(("groups", group), lambda: groups(rows.whole([group]).to_series()))
    return now.context.groups


def _copies(ws: Workspace, check: Check) -> Ints | None:
    """Rows that share one verdict, because a judge cannot tell them apart."""
    rows = ws.rows(check.dataset)
    if columns := judged_columns(ws, check):
        return rows.remember(("equal rows", columns), lambda: groups(rows.cell_hashes(columns)))
    return None


@owner_only
def since(ws: Workspace, now: Evaluation, earlier: Version) -> Comparison | None:
    """None if the judges could not read that version, as when it is older than they are."""
    try:
        before = evaluation.load(ws, as_of(now.check, earlier))
    except InputError:
        return None
    return compare(ws, before, now)


@owner_only
def note_held_out_read(
    ws: Workspace, check: Check, counted: Mask | None = None
) -> HeldOutUse | None:
    """For whoever is about to show a held-out figure. None before improving has started.

    `counted` marks the rows that the figure can rest on: by default, all with a label.
    """
    if (held := held_out(ws, check)) is None:
        return None
    sharing = [check, *on_same_labels(check, checks.every(ws, check.dataset))]
    with ws.database.write() as db:
        version = versions.keep(db, check)
        versions.mark_read(db, check, version)
        kept = [one for each in sharing for one in versions.every(db, each)]
        n_read = len({(one.prompt, one.examples) for one in kept if one.held_out_read})
        seen = versions.seen_by_anyone(db, check)
    behind_figure = held & (
        decided(labels.current(ws, check).codes) if counted is None else counted
    )
    keys = ws.rows(check.dataset).index["key"].filter(behind_figure)
    return HeldOutUse(version.number, n_read, int(keys.is_in(seen).sum()))
