"""Running a check's judges on a file, as every command that takes FILE and CHECK does."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from kappalab.cli import stored_check, terminal
from kappalab.cli.options import Script
from kappalab.domain import Check, GateMissed, InputError, Run, RunError
from kappalab.phrases import counted
from kappalab.runner.job import finish
from kappalab.runner.options import RunOptions
from kappalab.tables.formats.options import ReadOptions
from kappalab.tables.formats.reading import Reading
from kappalab.tables.read import folder_of, understand_file
from kappalab.workspace.calibrating import evaluation
from kappalab.workspace.defining import checks
from kappalab.workspace.defining.vetting import with_columns_named
from kappalab.workspace.judging import runs
from kappalab.workspace.judging.queued import require_queue
from kappalab.workspace.judging.settling import why_not_settle
from kappalab.workspace.labelling import labels as stored_labels
from kappalab.workspace.scripting import scripts
from kappalab.workspace.scripting.description import Description, GoalChanges
from kappalab.workspace.scripting.scripts import Draft
from kappalab.workspace.session import Workspace, locate, opened


@contextmanager
def set_up(
    file: Path,
    script: Script,
    options: RunOptions,
    labels: Sequence[str] = (),
    changes: GoalChanges = GoalChanges(),
    vet: Callable[[Draft], object] | None = None,
    reading: Reading | None = None,
) -> Iterator[tuple[Workspace, Check, Draft]]:
    """The file and its check in the workspace, which bad input leaves as it was. `reading` is the
    file's, if it is read already."""
    if options.queue:
        require_queue(locate(script.db))
    reading = reading or understand_file(file, script.reading)
    for note in reading.notes:
        terminal.warn(note)
    imported = tuple((column, column) for column in labels)
    draft = scripts.draft_of(
        file.name, reading.rows, script.description, imported, changes, folder_of(file.name, file)
    )
    if vet:
        vet(draft)
    table = draft.table(options)
    for warning in draft.warnings():
        terminal.warn(warning)
    with opened(script.db) as ws:
        if news := scripts.follow(ws, table):
            terminal.say(news)
        yield ws, scripts.set_up(ws, table, draft, script.name), draft


@contextmanager
def stored(
    script: Script, labels: object, options: RunOptions, changes: GoalChanges, every: bool = False
) -> Iterator[tuple[Workspace, list[Check]]]:
    """With no FILE: the check that is named, or all of its dataset, as the options amend them."""
    given = replace(script.description, aggregate=None, no_verdict=None)
    if labels or (given, script.reading, options) != (Description(), ReadOptions(), RunOptions()):
        raise InputError(
            "A check, labels, and options for reading or for a run go with a FILE. "
            "Name one, or leave them out to use a check that is in the workspace."
        )

    def amended(check: Check) -> Check:
        panel = script.description.over(check.panel)
        return with_columns_named(replace(check, panel=panel, goal=changes.over(check.goal)))

    with opened(script.db, create=False) as ws:
        found = stored_check.meant(ws, script.name)
        yield ws, list(map(amended, checks.every(ws, found.dataset) if every else [found]))


def on_imported_labels(ws: Workspace, check: Check) -> evaluation.Evaluation:
    if given := stored_labels.current(ws, check).given_here:
        terminal.say(
            f"These figures leave out {counted(len(given), 'label')} given in the browser. "
            "The same command with no FILE counts them."
        )
    return evaluation.load(ws, check, imported_only=True)


def _latest(ws: Workspace, check: Check) -> dict[str, Run]:
    with suppress(InputError):  # the run, not its bar, decides if the database is gone for good
        return runs.latest(ws, check)
    return {}


@contextmanager
def judged(ws: Workspace, check: Check, options: RunOptions) -> Iterator[None]:
    """Run the judges. If one cannot finish, the results so far are put out before the error."""
    unfinished = None
    try:
        if options.settle and (why := why_not_settle(check.panel)):
            terminal.warn(why)
        terminal.print_estimates(runs.plans(ws, check, options))
        with terminal.progress_bars(partial(_latest, ws, check)) as tick:
            finish(runs.start(ws, check, options, queue_up=True), tick)
    except RunError as error:
        unfinished = error
    except KeyboardInterrupt:
        raise RunError("Interrupted. The verdicts so far are kept: run again to go on.") from None
    terminal.print_accounts(runs.progress(ws, check))
    with suppress(GateMissed) if unfinished else nullcontext():  # half a run decides no gate
        yield
    if unfinished:
        raise unfinished
