"""The systems' side of the Quality page."""

from dataclasses import replace

import streamlit as st

from kappalab.calc.quality.systems import Choice, Pair
from kappalab.report.quality.systems import leading_pair
from kappalab.ui.label import links as to_labels
from kappalab.ui.quality import common
from kappalab.ui.rows import links
from kappalab.ui.widgets import text
from kappalab.workspace.calibrating.evaluation import Evaluation
from kappalab.workspace.quality import analyses, parts
from kappalab.workspace.quality.analyses import Compared
from kappalab.workspace.reading import filters
from kappalab.workspace.session import Workspace


def _columns(ws: Workspace, now: Evaluation) -> None:
    check, goal = now.check, now.check.goal
    is_new = goal.system_column is None and not check.panel.scale.is_pairwise
    proposed = parts.proposal(ws, check.dataset)
    system, item = (
        (proposed.system, proposed.item) if is_new else (goal.system_column, goal.item_column)
    )
    with st.form(f"systems {check.id} {hash(goal)}", border=False):
        system = common.pick_column(check, "Which system made each row?", system)
        item = common.pick_column(check, "Which rows answer the same question?", item)
        group = common.pick_column(check, "Related rows share a value of", goal.group_column)
        if st.form_submit_button("Compare them", type="primary" if is_new else "secondary"):
            wanted = replace(goal, system_column=system, item_column=item, group_column=group)
            common.save(ws, replace(check, goal=wanted), parts.systems_of)


def _chosen_pair(compared: Compared) -> Pair:
    names = [system.name for system in compared.found.ranked]
    if len(names) == 2:
        return leading_pair(compared.found)
    line, key = st.container(horizontal=True), f"{compared.now.check.id} {sorted(names)}"
    one = line.selectbox("Compare", names, key=f"one {key}")
    other = line.selectbox("With", [name for name in names if name != one], key=f"{one} {key}")
    return leading_pair(compared.found, (one, other))


def _links_to_items(compared: Compared, pair: Pair) -> None:
    goal = compared.now.check.goal
    if not goal.system_column or not goal.item_column:
        return
    for by, title in ((filters.BY_LABELS, "by labels"), (filters.BY_VERDICTS, "as judged")):
        with st.container(horizontal=True):
            for a, b in ((pair.a, pair.b), (pair.b, pair.a)):
                moves = compared.found.moves(a, b, by == filters.BY_LABELS)
                if moves and moves.n_better:
                    label = text.literal(f"Where {a} is better, {title} ({moves.n_better:,})")
                    links.link(label, filters.better(a, b, by, goal.item_column))


def draw(ws: Workspace, now: Evaluation) -> None:
    check = now.check
    if check.goal.system_column is None and not check.panel.scale.is_pairwise:
        text.heading(
            "Which system is better?",
            "A system is a model, a prompt or a release. If each has a file or a column of its "
            "own, put them into one dataset on the Data page first.",
        )
        with st.container(width=480):
            _columns(ws, now)
        return
    with text.errors_shown():
        compared = analyses.systems_in(ws, now)
        pair = _chosen_pair(compared)
        brief = compared.brief((pair.a, pair.b))
        with common.answer(brief):
            if wants_labels := pair.decision is Choice.LABEL_MORE and pair.n_open > 0:
                n_rows = pair.more_labels * len(compared.found.systems)
                n_rows = n_rows if check.goal.system_column else pair.more_labels
                to_labels.to_pairs(ws, check, "Label them", n_rows, type="primary")
            if pair.wants_rulings:
                st.page_link("pages/disputes.py", label="Go to Disputes", icon=":material/gavel:")
            common.offer_run(now)
            is_done = not wants_labels and not pair.wants_rulings
            common.offer_report(check, brief, "systems", is_main=is_done)
        common.sections(brief)
        _links_to_items(compared, pair)
    with st.expander("Columns", icon=":material/tune:"), st.container(width=480):
        _columns(ws, now)
