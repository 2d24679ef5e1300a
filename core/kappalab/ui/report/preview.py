"""The report's first screen, as the file will have it."""

from collections.abc import Sequence

import streamlit as st

from kappalab.report.contents import Report
from kappalab.report.sections import held_out, outline, overview, summary
from kappalab.report.sections.section import Section
from kappalab.ui.widgets import text
from kappalab.ui.widgets.section import charts, draw
from kappalab.workspace.calibrating import reports
from kappalab.workspace.session import Workspace


def _answers(sections: Sequence[Section]) -> None:
    for section in sections:
        question, lead, rest = map(text.literal, (section.question, *section.answer))
        st.markdown(f"{question}  \n**{lead}** {rest}")


def _small_print(sentences: Sequence[str]) -> None:
    if said := " ".join(filter(None, sentences)):
        text.caption(said)


def of_check(report: Report) -> None:
    sections = outline.opening(report)
    with st.container(border=True, key="first-screen"):
        text.heading(summary.title(report.check))
        figures = {section.question: each for section in sections if (each := section.charts())}
        words, *picture = st.columns([1, 1], gap="large") if figures else [st.container()]
        with words:
            _answers(sections)
        for question, each in figures.items():
            with picture[0]:
                charts(each, question)
        _small_print([summary.small_print(sections), *held_out.opening(report.calibration)])
    if warnings := summary.warnings(report):
        text.warning("\n\n".join(warnings))


def of_all_checks(ws: Workspace, report: Report) -> None:
    dataset, sections = report.check.dataset, outline.opening(report, outline.Opens.DATASET)
    with st.container(border=True, key="first-screen"):
        text.heading(summary.title_of_all(dataset))
        draw(overview.of_reports(reports.all_previews(ws, dataset)))
        _answers(sections)
        _small_print([summary.small_print(sections)])
