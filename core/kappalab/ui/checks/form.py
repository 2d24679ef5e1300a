"""The form that writes or changes a check."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from kappalab.domain import (
    Aggregate,
    Check,
    InputError,
    Meanings,
    NoVerdictRule,
    Overlap,
    Scale,
    ScaleKind,
    View,
)
from kappalab.judges.kinds import is_recorded
from kappalab.judges.llm.messages import named_columns
from kappalab.phrases import counted, quoted
from kappalab.report import wording
from kappalab.ui.checks.add_judge import add_judge
from kappalab.ui.checks.imported_labels import label_columns, value_meanings
from kappalab.ui.checks.scale_fields import (
    finished,
    label_moves,
    propose_scale,
    scale_fields,
    with_rubric,
)
from kappalab.ui.improve.prompt_editor import change_criterion
from kappalab.ui.widgets import text
from kappalab.workspace.defining import checks
from kappalab.workspace.loading import datasets, meanings
from kappalab.workspace.loading.datasets import ColumnChoices
from kappalab.workspace.session import Workspace

_PASS_IF = ("a row passes if…", "Every claim in the answer is supported by the retrieved passages.")
_CRITERIA = {
    ScaleKind.GRADED: ("what is graded", "How well does the answer help the customer?"),
    ScaleKind.CLASSES: ("what decides the class", "What is the customer writing about?"),
    ScaleKind.PAIRWISE: (
        "what makes a side better",
        "Which answer follows the instruction better?",
    ),
}


def _among(chosen: Sequence[str], options: Sequence[str]) -> list[str]:
    return [column for column in chosen if column in options]


def _criterion(ws: Workspace, check: Check, scale: Scale, key: str) -> str:
    if checks.criterion_is_fixed(ws, check):
        line = st.container(horizontal=True, vertical_alignment="center")
        line.caption("Labels answer the criterion, so changing it is a step of its own.")
        if line.button("Change the criterion"):
            change_criterion(ws, check)
        return check.criterion
    meaning, example = _PASS_IF if scale.is_pass_fail else _CRITERIA[scale.kind]
    criterion = st.text_area(
        f"Criterion: {meaning}",
        check.criterion,
        height=68,
        key=f"{key} criterion",
        persist_state="session",
        placeholder=example,
    ).strip()
    if criterion != check.criterion != check.panel.prompt:
        text.warning("Judges get the prompt, which is folded away below. Change that to match.")
    return criterion


def _judges(ws: Workspace, check: Check, choices: ColumnChoices, key: str) -> list[str]:
    judges: list[str] = st.session_state.setdefault(f"{key} judges", list(check.panel.judges))
    st.subheader("Judges", anchor=False)
    lines = st.container(gap=None)
    for number, spec in enumerate(judges):
        line = lines.container(horizontal=True, vertical_alignment="center")
        line.text(spec, width="stretch")
        if number and not is_recorded(spec):  # the order counts where judges are asked in turn
            line.button(
                "Move up",
                f"{key} move {number}",
                on_click=lambda at: judges.insert(at - 1, judges.pop(at)),
                args=(number,),
                type="tertiary",
                icon=":material/arrow_upward:",
            )
        line.button(
            "Remove",
            f"{key} remove {number}",
            on_click=judges.remove,
            args=(spec,),
            type="tertiary",
            icon=":material/close:",
        )
    if not judges:
        text.caption(
            "An LLM, a rule, a model on this machine, or verdicts that are in the table. Judges "
            "can come later: labels alone say how many rows pass."
        )
    buttons = st.container(horizontal=True)
    if buttons.button("Add a judge", icon=":material/add:"):
        add_judge(ws, check, choices, judges)
    if choices.recorded and not judges:
        buttons.button(
            f"Add the {counted(len(choices.recorded), 'judge')} recorded in the table",
            icon=":material/table:",
            on_click=judges.extend,
            args=(choices.recorded,),
        )
    return judges


def _judged_columns(check: Check, scale: Scale, choices: ColumnChoices, key: str) -> list[str]:
    columns = st.multiselect(
        f"Columns that judges read{' beside the sides' if scale.is_pairwise else ''}",
        choices.for_judges,
        _among(check.panel.columns, choices.for_judges),
        key=f"{key} columns",
        select_all=False,
    )
    if suspect := [column for column in columns if column not in choices.for_reviewer]:
        text.warning(
            f"{quoted(suspect)} may hold verdicts or labels. A judge that reads them will look "
            "better than it is, and the reviewer will not see them."
        )
    return columns


def _view(check: Check, choices: ColumnChoices, key: str, only_recorded: bool) -> View:
    also = _among(check.view.also, choices.for_reviewer)
    if only_recorded:
        hide, label, also = False, "Columns that the reviewer sees", also or choices.text
    else:
        hide = st.toggle(
            "Hide the columns that judges read from the reviewer",
            check.view.hide_judged,
            f"{key} hide",
        )
        label = f"Columns that the reviewer sees {'instead' if hide else 'as well'}"
    shown = st.multiselect(label, choices.for_reviewer, also, key=f"{key} shown {only_recorded}")
    text.caption("Columns of verdicts, scores, reasons or labels can never be shown.")
    return View(hide, tuple(shown))


def _overlap(now: Overlap, key: str) -> Overlap:
    left, right = st.columns(2)
    percent = left.number_input(
        "Rows for several reviewers (%)", 0.0, 100.0, now.share * 100.0, 5.0, "%g", f"{key} overlap"
    )
    reviewers = right.number_input(
        "Reviewers for each such row", 2, None, now.reviewers, key=f"{key} reviewers"
    )
    text.caption("In a team, these rows show how far people agree. Other rows go to one reviewer.")
    return Overlap(round(percent / 100, 10), reviewers)


def check_form(ws: Workspace, check: Check) -> Check | None:
    """The saved check, once the user has saved it."""
    key = f"form {check.dataset.id} {check.id} {hash(check)}"  # starts afresh when it changes
    choices = datasets.column_choices(ws, check.dataset)
    above = st.container()
    scale = scale_fields(check, choices, key)
    with above:
        criterion = _criterion(ws, check, scale, key)
    if is_scaled := not scale.is_pass_fail:
        scale = with_rubric(scale, check, key)
    choices = replace(
        choices,
        for_judges=[column for column in choices.for_judges if column not in scale.pair],
        for_reviewer=[column for column in choices.for_reviewer if column not in scale.pair],
        text=[column for column in choices.text if column not in scale.pair],
    )
    judges = _judges(ws, replace(check, panel=replace(check.panel, scale=scale)), choices, key)
    only_recorded = bool(judges) and all(map(is_recorded, judges)) and not check.panel.columns
    columns = [] if only_recorded else _judged_columns(check, scale, choices, key)
    aggregate = check.panel.aggregate if scale.is_graded else Aggregate.MAJORITY
    if len(judges) > 1:
        if scale.is_graded:
            aggregate = st.segmented_control(
                "Aggregate",
                list(Aggregate),
                default=aggregate,
                required=True,
                key=f"{key} aggregate",
            )
        text.caption(wording.aggregate_meaning(aggregate, scale))
    st.subheader("Labels", anchor=False)
    imported = label_columns(check, choices, key)
    proposal = st.container()
    if only_recorded:
        view = _view(check, choices, key, only_recorded)
    with st.expander("Name, prompt, and what reviewers get", icon=":material/tune:", key=key):
        name = st.text_input(
            "Name", check.name, key=f"{key} name", placeholder="From the criterion"
        )
        prompt = st.text_area(
            "Prompt for judges",
            "" if check.panel.prompt == check.criterion else check.panel.prompt,
            key=f"{key} prompt",
            persist_state="session",
            placeholder="The criterion itself. A prompt may name a cell as {column}.",
            height="content",
        ).strip()
        if not is_scaled:
            scale = with_rubric(scale, check, key)
        fails = scale.is_graded and st.toggle(
            "Count a row with no verdict as the lowest grade"
            if is_scaled
            else "Count a row with no verdict as a fail",
            check.panel.no_verdict is NoVerdictRule.FAIL,
            key=f"{key} no verdict",
        )
        if not only_recorded:
            view = _view(check, choices, key, only_recorded)
        overlap = _overlap(check.overlap, key)
    if also_sent := [
        c
        for c in named_columns(prompt or criterion, check.dataset.columns)
        if c not in (*columns, *scale.pair)
    ]:
        text.warning(f"The prompt names {quoted(also_sent)}, so an LLM is sent that as well.")
    labelled = [column for _, column in imported]
    worded = [*labelled, *meanings.verdict_columns(judges)]
    own_words = (
        value_meanings(ws, check, worded, labelled, key) if scale.is_pass_fail else Meanings()
    )
    panel = replace(
        check.panel,
        judges=tuple(judges),
        prompt=prompt or criterion,
        columns=tuple(columns),
        aggregate=aggregate,
        no_verdict=NoVerdictRule.FAIL if fails else NoVerdictRule.EXCLUDE,
        meanings=own_words,
        scale=scale,
    )
    with proposal:
        propose_scale(ws, check, worded, panel, key)
    moves = label_moves(ws, check, scale, key)

    if not st.button("Save check", type="primary"):
        return None
    with text.errors_shown():
        if not criterion:
            raise InputError("Write the criterion: the question that reviewers and judges answer.")
        written = replace(
            check,
            name=name.strip(),
            criterion=criterion,
            panel=replace(panel, scale=finished(scale)),
            view=view,
            imported=imported,
            overlap=overlap,
        )
        saved = (
            checks.save(ws, written) if moves is None else checks.change_scale(ws, written, moves)
        )
        for kept in ("judges", "criterion", "prompt", "scale"):
            st.session_state.pop(f"{key} {kept}", None)
        return saved
    return None
