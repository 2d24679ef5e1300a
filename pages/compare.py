"""Can the panel be trusted? The answer, and what stands behind it."""

from dataclasses import replace

import streamlit as st

from kappalab.domain import Aggregate, Check
from kappalab.report import wording
from kappalab.report.sections import held_out, provenance
from kappalab.ui.compare import choosing, tabs
from kappalab.ui.shell import signpost, state
from kappalab.ui.widgets import text
from kappalab.ui.widgets.brought import brought_calibration
from kappalab.ui.widgets.grouping import offer_group
from kappalab.ui.widgets.picking import pick_group
from kappalab.ui.widgets.reference import ask_for_labels, offer_reference_labels
from kappalab.ui.widgets.section import answer
from kappalab.workspace.calibrating import evaluation, reports
from kappalab.workspace.defining import checks


def settings(check: Check, n_voters: int) -> Check:
    """The check as its controls now have it. None of them costs a call."""
    panel, goal = check.panel, check.goal
    if n_voters > 1 and panel.scale.is_graded:
        meaning = wording.aggregate_meaning(panel.aggregate, panel.scale)
        st.caption("Aggregate", width="content", help=None if panel.scale.is_pass_fail else meaning)
        aggregate = st.segmented_control(
            "Aggregate",
            list(Aggregate),
            default=panel.aggregate,
            required=True,
            label_visibility="collapsed",
            key=f"aggregate {check.id} {panel.aggregate}",
        )
        panel = replace(panel, aggregate=aggregate)
    with st.popover(f"Target kappa {goal.target_kappa:g}", icon=":material/flag:", key="goal"):
        key = f"{check.id} {hash(goal)}"
        target = st.number_input(
            "The kappa that earns trust",
            value=float(goal.target_kappa),
            step=0.05,
            format="%g",
            key=f"target {key}",
        )
        weight, shapers = goal.false_pass_weight, "That shapes the choice of a panel."
        if panel.scale.is_graded:
            weight = st.number_input(
                "A false pass is as bad as this many false fails"
                if panel.scale.is_pass_fail
                else "A grade too high is as bad as this many too low",
                value=float(weight),
                step=0.5,
                format="%g",
                key=f"weight {key}",
            )
            threshold = " or a threshold" if panel.scale.is_pass_fail else ""
            shapers = f"The last two shape the choice of a panel{threshold}."
        group = pick_group(ws, check, "Related rows share a value of", key=f"group {key}")
        text.caption(shapers)
        with text.errors_shown():
            goal = replace(
                goal, target_kappa=round(target, 6), false_pass_weight=weight, group_column=group
            )
    return replace(check, panel=panel, goal=goal)


top = text.title("Compare")
ws, check = state.workspace(), state.require_check()
now = evaluation.load(ws, check)
if not now.has_labels:
    brought_calibration(ws, check)
    ask_for_labels(ws, check, "There is nothing to compare until some rows have labels.")
    st.stop()
with top:
    voters = now.calibration.findings.voters
    if voters and (changed := settings(check, len(voters))) != check:
        checks.save(ws, changed)
        st.rerun()

report = reports.report(ws, now, read_held_out=False)
findings = report.calibration.findings
answer(report.calibration)
signpost.by_advice(ws, check, report.calibration)
if now.context.hand_picked and not now.has_counted_labels:
    st.page_link("pages/label.py", label="Label rows", icon=":material/arrow_forward:")
    st.stop()
if not voters:
    st.page_link("pages/checks.py", label="Add a judge", icon=":material/arrow_forward:")
elif not findings.people and not any(f.n_labeled for f in report.calibration.judges.values()):
    st.page_link("pages/checks.py", label="Go to the judges", icon=":material/arrow_forward:")
    st.stop()
for remark in (provenance.blindness(report.calibration), held_out.pooled(report.calibration)):
    if remark:
        text.caption(remark)
choosing.offer_undo(ws, check)
choosing.offer_votes(ws, now)
choosing.offer_unmapping(ws, report)
offer_group(ws, check)
offer_reference_labels(ws, check)

tabs.draw_tabs(ws, now, report)
