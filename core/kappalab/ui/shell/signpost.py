"""Under the navigation, a link to the next step. On that step's own page it keeps quiet."""

import streamlit as st

from kappalab.calc.calibration import Calibration
from kappalab.domain import Check, Dataset, KappalabError
from kappalab.report.steps import Step, advised
from kappalab.tables.names import BATCH
from kappalab.ui.shell import state
from kappalab.workspace import path
from kappalab.workspace.judging import runs
from kappalab.workspace.session import Workspace

_PLACE = "signpost"
_STEPS = {
    Step.LOAD: ("data", "load a table"),
    Step.READ: ("rows", "read rows"),
    Step.DEFINE: ("checks", "write a check"),
    Step.RUN: ("checks", "run the judges"),
    Step.LABEL: ("label", "label rows"),
    Step.ADD_JUDGE: ("checks", "add a judge"),
    Step.MEND_JUDGE: ("checks", "mend the check"),
    Step.RULE: ("disputes", "rule on ties"),
    Step.ADD_ROWS: ("data", "add rows"),
    Step.COMPARE: ("compare", "compare"),
    Step.REWRITE: ("disputes", "read disputes"),
    Step.IMPROVE: ("improve", "improve"),
    Step.RELY: ("report", "get the report"),
}
# Their figures may say otherwise than "compare", or they lie beyond it.
_KNOW_BETTER = ("label", "quality", "report")


def _point(page: str, words: str) -> None:
    state.for_this_visit()[_PLACE].page_link(
        f"pages/{page}.py", label=f"Next: {words}", icon=":material/arrow_forward:", width="stretch"
    )


def onward(ws: Workspace, dataset: Dataset | None, check: Check | None) -> tuple[str, str]:
    """The next step's page, and its words."""
    try:
        return _STEPS[path.next_step(ws, dataset, check)]
    except KappalabError:  # a judge that cannot be made, as Checks will say
        return _STEPS[Step.MEND_JUDGE]


def draw(ws: Workspace, dataset: Dataset | None, check: Check | None, page: str) -> None:
    key = "signpost-awaited" if page == "compare" else "signpost"
    state.for_this_visit()[_PLACE] = st.sidebar.container(key=key).empty()
    to, words = onward(ws, dataset, check)
    if page not in (to, "compare", *(_KNOW_BETTER if to == "compare" else ())):
        _point(to, words)


def by_advice(ws: Workspace, check: Check, calibration: Calibration) -> None:
    """Only Compare has the figures, so it sets the sign itself, by the step that it advises."""
    goal = check.goal
    match step := advised(calibration):
        case Step.RUN if runs.is_running(ws, check):
            _point("checks", "watch the run")
        case Step.IMPROVE if not calibration.findings.context.instructed:
            _point("checks", "try another judge")
        case Step.RELY if goal.system_column or goal.time_column or BATCH in check.dataset.columns:
            _point("quality", "see the quality")
        case _:
            _point(*_STEPS[step])
