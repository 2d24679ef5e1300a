"""The files that the Report page offers."""

from functools import partial

import streamlit as st

from kappalab.report.formats import files
from kappalab.tables.writing.write import download_bytes
from kappalab.ui.widgets import text
from kappalab.ui.widgets.download_button import download_button, file_stem
from kappalab.workspace.calibrating import exports, reports
from kappalab.workspace.calibrating.evaluation import Evaluation
from kappalab.workspace.defining import checks
from kappalab.workspace.session import Workspace

TABLE_FORMATS = {"CSV": "csv", "Excel": "xlsx", "Parquet": "parquet"}


def report_files(ws: Workspace, now: Evaluation) -> bool:
    """Whether they cover all checks of the dataset."""
    text.heading(
        "The report",
        "It opens as above, and goes on with every figure and the disagreements. One file, which "
        "works offline and prints.",
    )
    dataset, buttons = now.check.dataset, st.container(horizontal=True)
    n_checks = len(checks.every(ws, dataset))
    of_all = n_checks > 1 and st.toggle(f"Cover all {n_checks} checks")
    stem = file_stem(dataset.name if of_all else now.check.name)

    def content(name: str) -> str:
        if of_all:
            return files.renderer(name)(reports.all_reports(ws, dataset, name))
        return files.renderer(name)(reports.for_file(ws, now, name))

    page = f"{stem}-report.html"
    download_button(
        buttons,
        "Download HTML",
        partial(content, page),
        page,
        type="primary",
        icon=":material/download:",
    )
    for label, name in (("Markdown", f"{stem}-report.md"), ("JSON", f"{stem}-report.json")):
        download_button(buttons, label, partial(content, name), name)
    return of_all


def _auto_labels(now: Evaluation) -> exports.AutoLabels | None:
    if not now.check.panel.scale.is_pass_fail:
        text.caption("Unlabelled rows can be filled with verdicts only on a pass/fail check.")
        return None
    if not st.toggle("Fill the unlabelled rows with verdicts", wrap=True):
        return None
    source = exports.PANEL
    if len(now.verdicts) > 1:
        source = st.selectbox("Take them from", [exports.PANEL, *now.verdicts])
    with text.errors_shown():
        auto = exports.auto_labels(now, source)
        text.caption(auto.summary)
        return auto
    return None


def row_files(ws: Workspace, now: Evaluation) -> None:
    text.heading(
        "The rows",
        "Every row with its label, notes, verdicts and reasons. Label first, then read it.",
    )
    buttons = st.container(horizontal=True, vertical_alignment="center")
    stem = file_stem(now.check.name)
    auto = None if now.is_labelled else _auto_labels(now)
    kind = buttons.segmented_control(
        "Format", list(TABLE_FORMATS), default="CSV", required=True, label_visibility="collapsed"
    )
    name = f"{stem}-rows.{TABLE_FORMATS[kind]}"

    def content() -> bytes:
        rows = exports.rows_with_verdicts(ws, now, with_labels=True, auto=auto)
        return download_bytes(exports.with_attachments(ws, now.check.dataset, rows, name), name)

    with text.errors_shown():
        # Excel has limits, and a file that is made on the click could not say which it broke.
        data = content() if kind == "Excel" else content
        download_button(buttons, "Download rows", data, name, icon=":material/download:")
