"""The Compare page, the reports and the terminal draw the same sections and the same kappa."""

import json
import re
from html import unescape
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from kappalab.report.sections import live, outline
from kappalab.report.sections.section import Section
from kappalab.workspace.calibrating import evaluation, reports
from kappalab.workspace.defining import checks

N = 200
ESTIMATE = r"-?\d\.\d+ \(-?\d\.\d+ to -?\d\.\d+\)"
CALIBRATE = "calibrate rows.csv --labels ok --judge column:a --judge column:b"


def write_rows(labelled):
    dice = np.random.default_rng(0)
    truth = dice.random(N) < 0.6
    a, b = (truth ^ (dice.random(N) < slips) for slips in (0.1, 0.2))
    kept = {"all": np.full(N, True), "some": np.arange(N) < 60}
    kept["disputed"] = (a != b) | (np.arange(N) < 20)
    ok = pl.Series(truth).set(pl.Series(~kept[labelled]), None)
    pl.DataFrame({"id": range(N), "a": a, "b": b, "ok": ok}).write_csv("rows.csv")


def compare(ws):
    from kappalab.ui.compare.tabs import draw_tabs
    from kappalab.ui.widgets.section import answer
    from kappalab.workspace.calibrating import evaluation, reports
    from kappalab.workspace.defining import checks

    now = evaluation.load(ws, checks.last_used(ws))
    report = reports.report(ws, now)
    answer(report.calibration)
    draw_tabs(ws, now, report)


def words(html):
    return " ".join(unescape(re.sub(r"<script.*?</script>|<.*?>", " ", html, flags=re.S)).split())


@pytest.fixture
def everywhere(ws, command, draw):
    """The text of each place that shows the figures."""

    def texts():
        terminal = command(f"{CALIBRATE} --report r.html").out
        command("calibrate --report r.md")
        page = draw(compare, ws)
        assert not page.exception
        said = " ".join(part.value for part in (*page.header, *page.markdown))
        tables = words(" ".join(part.proto.body for part in page.get("html")))
        return {
            "page": said.replace("\\", "") + tables,
            "html": words(Path("r.html").read_text(encoding="utf-8")),
            "markdown": Path("r.md").read_text(encoding="utf-8").replace("|", " "),
            "terminal": terminal,
        }

    return texts


@pytest.mark.parametrize("labelled", ["all", "some", "disputed"])
def test_one_kappa_and_one_interval_everywhere(ws, command, everywhere, labelled):
    write_rows(labelled)
    texts = everywhere()
    found = json.loads(command("calibrate --json").out)
    assert found["random_sample"] == (labelled != "disputed")
    advised = [found["whole_table"]["kappa"]["value"], *found["advice"]["kappa_interval"]]

    spelt = set()
    for text in texts.values():
        answer = re.search(f"kappa is ({ESTIMATE})", text)[1]
        table = re.search(rf"Panel \(majority\)\s+\d+\s+[\d.]+%\s+({ESTIMATE})", text)[1]
        spelt |= {answer, table}
    [kappa] = spelt
    value, low, high = re.findall(r"-?[\d.]+", kappa)
    assert [float(value), float(low), float(high)] == pytest.approx(advised, abs=0.005)

    desk = live.figures(evaluation.load(ws, checks.last_used(ws)).calibration, 0, 0)
    assert desk["kappa"] == value
    assert f"{low} to {high}" in desk["remarks"][0]


def test_a_line_in_the_list_puts_a_section_everywhere_that_it_applies(monkeypatch, everywhere):
    def entry(question, **options):
        section = Section(question, ["Yes."])
        return outline.Entry(lambda _: [section], outline.Tab.AGREEMENT, **options)

    added = entry("Is it new"), entry("Is it off", applies=lambda _: False)
    monkeypatch.setattr(outline, "SECTIONS", (*outline.SECTIONS, *added))
    write_rows("some")
    for place, text in everywhere().items():
        assert (place, "Is it new" in text, "Is it off" in text) == (place, True, False)


def test_every_tab_asks_the_questions_that_the_list_gives_it(ws, command, draw):
    write_rows("some")
    pl.read_csv("rows.csv").with_columns(again="ok", score=pl.col("id") % 7).write_csv("rows.csv")
    command(f"{CALIBRATE} --labels again --judge 'score:score>=3' --by a")
    report = reports.report(ws, evaluation.load(ws, checks.last_used(ws)))
    page = draw(compare, ws)
    with_judges = [tab for tab in outline.Tab if tab is not outline.Tab.LABELS]
    assert [tab.label for tab in page.tabs] == with_judges
    for tab in with_judges:
        page.session_state["view"] = tab.value
        assert not page.run().exception
        listed = [e for e in outline.entries(report) if e.tab is tab and not e.is_detail]
        questions = [section.question for entry in listed for section in entry.sections(report)]
        assert [header.value.replace("\\", "").replace("\u2060", "") for header in page.header] == (
            questions
        )
