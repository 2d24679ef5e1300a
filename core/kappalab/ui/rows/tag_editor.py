"""One tag: its definition and notes, what can be done to it, and the check that it becomes."""

from collections.abc import Sequence

import streamlit as st

from kappalab.domain import Dataset, Tag
from kappalab.phrases import counted, shortened
from kappalab.ui.rows import links
from kappalab.ui.shell import state
from kappalab.ui.widgets import text
from kappalab.ui.widgets.confirm import confirm_deletion
from kappalab.workspace.loading import datasets
from kappalab.workspace.reading import filters, grouping, tag_checks, tags
from kappalab.workspace.reading.notes import Notebook
from kappalab.workspace.session import Workspace

_NOTES_SHOWN, _MOST_TO_SPLIT = 3, 200
_LONGEST_NOTE = 200  # characters


def _line(book: Notebook, position: int) -> str:
    return f"Row {position + 1:,}: {shortened(book.on(position).note, _LONGEST_NOTE) or 'no note'}"


@st.dialog("Merge")
def _merge(ws: Workspace, dataset: Dataset, tag: Tag, others: Sequence[Tag]) -> None:
    text.caption(f"The rows of “{tag.name}” get the other tag, and this one goes.")
    into = st.selectbox("Merge into", others, format_func=lambda other: other.name)
    if st.button("Merge", type="primary"):
        with text.errors_shown():
            tags.merge(ws, dataset, tag, into)
            st.rerun()


@st.dialog("Split", width="medium")
def _split(ws: Workspace, dataset: Dataset, tag: Tag, book: Notebook) -> None:
    text.caption(f"Tick the rows that are to leave “{tag.name}”.")
    rows = book.tagged(tag.name)
    with st.container(gap=None, height=320 if len(rows) > 10 else "content"):
        ticked = [p for p in rows[:_MOST_TO_SPLIT] if st.checkbox(text.literal(_line(book, p)))]
    if len(rows) > _MOST_TO_SPLIT:
        text.caption(f"These are the first {_MOST_TO_SPLIT} of {len(rows):,}.")
    name = st.selectbox(
        "Their new tag",
        [other.name for other in book.tags if other.id != tag.id],
        None,
        placeholder="Type a name, or leave them with none",
        accept_new_options=True,
    )
    if st.button("Move them" if name else "Take the tag off", type="primary"):
        with text.errors_shown():
            tags.split(ws, dataset, tag, ticked, name)
            st.rerun()


def _notes(book: Notebook, working: Notebook, tag: Tag) -> None:
    """What a definition is written from, so none on a held-out row."""
    noted = [position for position in working.tagged(tag.name) if working.on(position).notes]
    said = dict.fromkeys(shortened(working.on(p).note, _LONGEST_NOTE) for p in noted)
    if said:
        text.caption("\n".join(f"“{note}”" for note in list(said)[:_NOTES_SHOWN]))
    links.link(f"Open its {counted(len(book.tagged(tag.name)), 'row')}", filters.tagged(tag.name))


def _definition(ws: Workspace, dataset: Dataset, tag: Tag) -> str:
    """It is saved when the field is left, which a click on another tag does too."""
    key = f"definition {tag}"

    def save() -> None:
        with text.errors_shown():
            tags.change(ws, dataset, tag, tag.name, st.session_state[key])

    hint = "What goes wrong? It becomes the criterion of a check"
    return st.text_input("Definition", tag.definition, placeholder=hint, key=key, on_change=save)


def draw(ws: Workspace, dataset: Dataset, book: Notebook, tag: Tag) -> None:
    key, working = f"tag {tag.id} {tag.name}", grouping.working(ws, dataset, book)
    made = tag_checks.made_from(ws, dataset, tag)
    definition = _definition(ws, dataset, tag)
    # No form: a tap on its button would be cut short by the run that saves the definition.
    name = st.text_input("Name", tag.name, width=360, key=f"{key} name")
    with st.expander("Columns that its check reads"):
        columns = st.multiselect(
            "Columns that its check reads",
            datasets.column_choices(ws, dataset).for_reviewer,
            tag_checks.usual_columns(ws, dataset),
            key=f"{key} columns",
            label_visibility="collapsed",
        )
    buttons = st.container(horizontal=True, vertical_alignment="center")
    saves = buttons.button("Rename")
    makes = buttons.button(
        "Go to its check" if made else "Make a check",
        icon=":material/rule:",
        help="Tagged rows become its fails. You then label the rows that were read without it.",
    )
    rare = buttons.container(horizontal=True, horizontal_alignment="right")
    others = [other for other in book.tags if other.id != tag.id]
    merges = rare.button("Merge…", type="tertiary", disabled=not others)
    splits = rare.button("Split…", type="tertiary")
    deletes = rare.button("Delete…", type="tertiary")
    with text.errors_shown():
        if saves or makes:
            tag = tags.change(ws, dataset, tag, name, definition)
        if makes:
            check = tag_checks.made_from(ws, dataset, tag)
            state.choose_check(check or tag_checks.make(ws, dataset, tag, columns))
            st.switch_page("pages/label.py")
        if saves:
            st.rerun()
    if merges:
        _merge(ws, dataset, tag, others)
    if splits:
        _split(ws, dataset, tag, book)
    if deletes:
        what = f'the tag "{tag.name}". Its rows keep their notes'
        confirm_deletion(what, lambda: tags.delete(ws, tag))
    _notes(book, working, tag)
