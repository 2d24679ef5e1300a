"""Two versions, or two judges, on the same working rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import streamlit as st

from kappalab.calc.agreement.comparison import Comparison
from kappalab.domain import Check
from kappalab.phrases import counted
from kappalab.report.sections import changes
from kappalab.store.versions import Version
from kappalab.ui.improve import labelled_run
from kappalab.ui.rows import row_list
from kappalab.ui.widgets import text
from kappalab.workspace.calibrating import evaluation
from kappalab.workspace.calibrating.evaluation import Evaluation
from kappalab.workspace.improving import versions
from kappalab.workspace.judging import runs
from kappalab.workspace.reading import listing, showing
from kappalab.workspace.reading.filters import Filter, Sight
from kappalab.workspace.reading.scope import Scope
from kappalab.workspace.session import Workspace


@dataclass(frozen=True)
class _Side:
    version: Version
    judge: str | None  # None for the panel
    evaluation: Evaluation

    @property
    def title(self) -> str:
        return f"Version {self.version.number}" + (f", {self.judge}" if self.judge else "")


def _title(version: Version, check: Check) -> str:
    examples = f" · {counted(len(version.examples), 'example')}" if version.examples else ""
    in_use = " · in use" if version.is_of(check.panel) else ""
    return f"Version {version.number}{examples}{in_use}"


def _side(
    ws: Workspace, now: Evaluation, name: str, titled: Mapping[str, Version], first: int, judge: int
) -> _Side:
    check = now.check
    key = f"{name} {check.id} {hash(tuple(titled))}"
    version = titled[st.selectbox(name, list(titled), first, key=f"version {key}")]
    names = list(now.verdicts)
    chosen = None
    if len(names) > 1:
        options = [None, *names]
        chosen = st.selectbox(
            f"{name}: judge",
            options,
            judge,
            lambda option: option or "The panel",
            key=f"judge {key}",
            label_visibility="collapsed",
        )
    if version.is_of(check.panel):
        return _Side(version, chosen, now)
    if st.button(
        f"Restore version {version.number}", key=f"restore {name}", icon=":material/undo:"
    ):
        versions.restore(ws, check, version.number)
        st.rerun()
    return _Side(version, chosen, evaluation.load(ws, versions.as_of(check, version)))


def _turned_rows(ws: Workspace, before: _Side, after: _Side, found: Comparison) -> None:
    check = after.evaluation.check
    scope = Scope(ws, check.dataset, check, after.evaluation)
    lists = {"Fixed": found.fixed, "Broken": found.broken}
    whose = f"version {after.version.number}" + "’s panel" * (len(after.evaluation.verdicts) > 1)
    for place, (name, positions) in zip(st.columns(2), lists.items(), strict=True):
        place.subheader(f"{name}: {len(positions):,}", anchor=False)
        if not len(positions):
            continue
        with place, st.container(key=f"row-pane-{name.lower()}"):
            text.caption(f"“Verdict” in this list is that of {whose}.")
            listed = listing.find(scope, Filter(sight=Sight.VERDICTS), positions)
            row = showing.open_row(row_list.short(listed, name))
            results = {
                f"Version {side.version.number}, {judge}": result
                for side in (before, after)
                for shown in evaluation.show_rows(ws, side.evaluation, [row.position])
                for judge, result in shown.results.items()
                if side.judge in (None, judge)
            }
            with st.container(border=True):
                both = showing.verdicts_said(results, scope.scale)
                row_list.draw_row(replace(row, verdicts=both), f"{name} row", compact=True)


def _offer_run(ws: Workspace, sides: list[Check]) -> None:
    if running := next((check for check in sides if runs.is_running(ws, check)), None):
        labelled_run.watch(ws, running)
        return
    if st.button("Run both on labelled rows", icon=":material/play_arrow:"):
        for check in sides:
            versions.run_on_labelled_rows(ws, check)
        st.rerun()
    for check in dict.fromkeys(sides):
        labelled_run.forecast(ws, check)


def _offer_held_out(ws: Workspace, before: _Side, after: _Side) -> None:
    if not st.button(
        "Measure on the held-out rows",
        icon=":material/lock_open:",
        help="Do it once you have chosen. The report counts the versions that they were read for.",
    ):
        return
    judges = before.judge, after.judge
    found, use = versions.compare_held_out(ws, before.evaluation, after.evaluation, judges)
    with st.container(border=True):
        text.paragraph(changes.sentences(found, held_out=True))
        if found.n_rows:
            text.table(changes.trade_table(found, before.title, after.title))
        text.caption(" ".join(changes.readings(use)))


def side_by_side(ws: Workspace, now: Evaluation, start: Version | None) -> None:
    check = now.check
    kept = versions.every(ws, check)
    titled = {_title(version, check): version for version in kept}
    two_judges = len(kept) == 1 and len(now.verdicts) > 1
    if len(kept) == 1 and not two_judges:
        st.info("There is one version and one judge so far. Edit the prompt, or add a judge.")
        return
    used = versions.in_use(ws, check).number - 1
    earlier, later = (start.number - 1, used) if start else (0, len(kept) - 1)
    left, right = st.columns(2)
    with left:
        before = _side(ws, now, "Before", titled, earlier, 1 if two_judges else 0)
    with right:
        after = _side(ws, now, "After", titled, later, 2 if two_judges else 0)
    found = versions.compare(ws, before.evaluation, after.evaluation, (before.judge, after.judge))
    with st.container(key="headline"):
        text.paragraph(changes.sentences(found))
    sides = [before.evaluation, after.evaluation]
    if any(side.calibration.n_pending for side in sides):
        _offer_run(ws, [side.check for side in sides])
    if before.version.prompt != after.version.prompt:
        st.html(changes.diff_html(before.version.prompt, after.version.prompt))
    if before.version.examples or after.version.examples:
        text.caption("Rows that are an example in either version are left out on both sides.")
    if found.n_rows:
        text.table(changes.trade_table(found, before.title, after.title))
        _offer_held_out(ws, before, after)
        _turned_rows(ws, before, after, found)
