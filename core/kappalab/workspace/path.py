"""The next step on the path from a table to a decision. It takes only counts, never a figure."""

from kappalab.calc.deciding.advice import FEWEST_LABELS
from kappalab.domain import Check, Dataset
from kappalab.judges.kinds import asked
from kappalab.properties.definitions import AGENT
from kappalab.report.steps import Step
from kappalab.store import labels, notes
from kappalab.workspace.judging import runs, verdicts
from kappalab.workspace.session import Workspace, owner_only


@owner_only
def next_step(ws: Workspace, dataset: Dataset | None, check: Check | None) -> Step:
    if dataset is None:
        return Step.LOAD
    with ws.database.read() as db:
        if check is None:
            return Step.DEFINE if notes.has_any(db, dataset) else Step.READ
        n_labelled = labels.n_rows_in_log(db, check, FEWEST_LABELS)
        has_traces = dataset.interaction and dataset.interaction.type == AGENT
        is_unread = has_traces and not n_labelled and not notes.has_any(db, dataset)
    have_run = all(verdicts.runs_of(ws, dataset, judge) for judge in asked(ws.judges(check)))
    if not have_run and not runs.is_running(ws, check):
        return Step.RUN
    if not check.imported and n_labelled < min(FEWEST_LABELS, dataset.n_rows):
        return Step.READ if is_unread else Step.LABEL
    return Step.COMPARE if check.panel.judges else Step.ADD_JUDGE
