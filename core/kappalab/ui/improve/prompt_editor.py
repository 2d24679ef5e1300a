"""Editing the prompt and its examples beside the disagreements, and changing the criterion."""

import textwrap
from dataclasses import dataclass
from functools import partial

import streamlit as st

from kappalab.domain import Check, Example, Panel
from kappalab.phrases import counted
from kappalab.report.sections import changes
from kappalab.store.versions import Version
from kappalab.ui.improve import labelled_run
from kappalab.ui.label import stakes
from kappalab.ui.rows import row_list
from kappalab.ui.shell import state
from kappalab.ui.widgets import text
from kappalab.workspace.calibrating.evaluation import Evaluation
from kappalab.workspace.defining import checks
from kappalab.workspace.held_out import rows_of
from kappalab.workspace.improving import versions
from kappalab.workspace.improving.versions import WorkingRows
from kappalab.workspace.judging import runs
from kappalab.workspace.reading import listing, showing
from kappalab.workspace.reading.filters import Filter, Sight
from kappalab.workspace.reading.scope import Scope
from kappalab.workspace.session import Workspace


@dataclass
class _Draft:
    start: Panel
    prompt: str
    examples: list[Example]

    def is_edited(self) -> bool:
        reworded = self.prompt.strip() != self.start.prompt.strip()
        return reworded or tuple(self.examples) != self.start.examples


@st.cache_resource(show_spinner=False)
def _drafts() -> dict[tuple[str, int], _Draft]:
    """By reviewer and check. Held by the server, they outlive a change of page and a reload."""
    return {}


def _draft(ws: Workspace, check: Check) -> _Draft:
    """An edited one stays, whatever version is in use, until it is saved or discarded."""
    found = _drafts().get((ws.outbox, check.id))
    if found is None or (found.start != check.panel and not found.is_edited()):
        found = _Draft(check.panel, check.panel.prompt, list(check.panel.examples))
        _drafts()[ws.outbox, check.id] = found
    return found


def _discard(ws: Workspace, check: Check) -> None:
    _drafts().pop((ws.outbox, check.id), None)


def _prompt_box(draft: _Draft, key: str) -> None:
    def keep() -> None:
        draft.prompt = st.session_state[key]

    if st.session_state.get(key) != draft.prompt:
        st.session_state[key] = draft.prompt
    st.text_area("Prompt", height=240, key=key, on_change=keep)


def starting_point(ws: Workspace, check: Check) -> Version | None:
    """The version that was in use before this one in this tab, else the one made before it."""
    kept, number = versions.every(ws, check), versions.in_use(ws, check).number
    key = f"versions in use {check.id}"
    earlier, last = st.session_state.get(key, (number - 1, number))
    if last != number:
        earlier = last
    st.session_state[key] = (earlier, number)
    return kept[earlier - 1] if earlier else None


def last_change(ws: Workspace, now: Evaluation, earlier: Version | None) -> None:
    if earlier and (found := versions.since(ws, now, earlier)) and found.n_rows:
        text.paragraph(changes.sentences(found, since=earlier.number))
        if not now.is_judged:
            st.page_link(
                "pages/checks.py", label="Run it on the other rows", icon=":material/arrow_forward:"
            )


def _list_examples(ws: Workspace, now: Evaluation, examples: list[Example]) -> None:
    if examples:
        text.caption("Examples in the prompt. Their rows leave this version's figures.")
    for number, example in enumerate(examples):
        line = st.container(horizontal=True, vertical_alignment="center")
        cells = textwrap.shorten(" · ".join(cell[:200] for _, cell in example.cells), 90)
        line.text(f"{example.label}: {cells}", width="stretch")
        remove = partial(examples.remove, example)
        line.button("Remove", key=f"remove example {number}", type="tertiary", on_click=remove)
        if versions.is_outdated(ws, now, example):
            text.warning("That row's label has changed. Remove the example, and add it again.")


def editor(ws: Workspace, now: Evaluation) -> bool:
    """Says whether the saved version is all that there is: no draft, and no run under way."""
    check, typed = now.check, _draft(ws, now.check)
    _prompt_box(typed, f"prompt {check.id}")
    _list_examples(ws, now, typed.examples)
    if runs.is_running(ws, check):
        labelled_run.watch(ws, check)
        return False
    prompt = typed.prompt.strip()
    same_words = prompt == check.panel.prompt.strip()
    draft = versions.with_prompt(
        check, check.panel.prompt if same_words else prompt, typed.examples
    )
    buttons = st.container(horizontal=True, vertical_alignment="center")
    # The button is never disabled: the click that takes the focus from the text must count.
    run = buttons.button(
        "Save and run on labelled rows", type="primary", icon=":material/play_arrow:"
    )
    if draft != check:
        buttons.button("Discard the draft", type="tertiary", on_click=_discard, args=(ws, check))
    with text.errors_shown():
        if run:
            versions.run_on_labelled_rows(ws, checks.save(ws, draft))
            _discard(ws, check)
            st.rerun()
        if draft != check or now.calibration.n_pending or now.calibration.n_no_verdict:
            labelled_run.forecast(ws, draft)
    return draft == check


def unanswered(ws: Workspace, check: Check, working: WorkingRows) -> None:
    """A prompt that draws no verdicts has no disagreements, and must not look flawless."""
    if not working.without_verdict or runs.is_running(ws, check):
        return
    text.warning(
        f"A judge gave no verdict on {len(working.without_verdict):,} of "
        f"{counted(len(working.positions), 'working row')}. Its replies are under “No verdict”."
    )
    if st.button("Retry the rows without a verdict", icon=":material/replay:"):
        versions.run_on_labelled_rows(ws, check, retry=True)
        st.rerun()


def _offer_as_example(ws: Workspace, now: Evaluation, position: int) -> None:
    examples = _draft(ws, now.check).examples
    is_chosen = bool(rows_of(ws, now.check, examples)[position])
    st.button(
        "In the draft as an example" if is_chosen else "Add as an example",
        key=f"example {position}",
        type="tertiary",
        icon=":material/check:" if is_chosen else ":material/add:",
        disabled=is_chosen,
        on_click=lambda: examples.extend(versions.examples_from(ws, now, [position])),
    )


def disagreements(
    ws: Workspace, now: Evaluation, working: WorkingRows, takes_examples: bool
) -> None:
    lists = {"Disagreements": working.disagreements, "All working rows": working.positions}
    if working.without_verdict:
        lists["No verdict"] = working.without_verdict
    first = (
        "No verdict" if working.without_verdict and not working.disagreements else "Disagreements"
    )
    which = st.segmented_control(
        "Rows", list(lists), default=first, required=True, label_visibility="collapsed"
    )
    said = []
    if lists[which]:
        said.append(row_list.caution(Sight.VERDICTS))
    if n_pending := working.n_pending:
        said.append(f"{counted(n_pending, 'working row')} not yet judged with this version.")
    if not working.positions:
        said.append("No working row has a label yet.")
    text.caption(" ".join(said) or "No verdict on a working row disagrees with its label.")
    if lists[which]:
        scope = Scope(ws, now.check.dataset, now.check, now)
        found = listing.find(scope, Filter(sight=Sight.VERDICTS), lists[which])
        with st.container(key="disagreements"):
            screen = row_list.short(found, which)
            with st.container(border=True):
                row = showing.open_row(screen)
                head = st.container(horizontal=True, vertical_alignment="center")
                head.caption(f"Row {row.position + 1:,}")
                if takes_examples:
                    with head:
                        _offer_as_example(ws, now, row.position)
                row_list.draw_row(row, "mistake", compact=True)


@st.dialog("Change the criterion")
def change_criterion(ws: Workspace, check: Check) -> None:
    text.caption("The criterion is the question that reviewers answered. The prompt only words it.")
    with st.form("criterion", border=False):
        criterion = st.text_area("Criterion", check.criterion)
        holds = st.radio(
            "Do the labels still hold?",
            [True, False],
            None,
            lambda holds: "Yes: keep them" if holds else "No: start a new check",
            captions=["Each row would get the same label.", "This one keeps its labels."],
        )
        stakes.warn_of_a_new_check(ws, check)
        if not st.form_submit_button("Change it", type="primary"):
            return
    if holds is None:
        text.error("Say whether the labels still hold.")
        return
    with text.errors_shown():
        state.choose_check(checks.change_criterion(ws, check, criterion, holds))
        st.rerun()
