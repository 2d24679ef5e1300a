"""The preview of a report's first screen."""

from dataclasses import replace

from kappalab.domain import Goal, Label, Panel
from kappalab.workspace.calibrating import evaluation
from kappalab.workspace.defining import checks
from tests.noting import read_on
from tests.quality_tables import weeks
from tests.samples import add_check, give

MARKUP = "![a](x) **b** $c$"


def test_the_page_opens_as_the_file_does_and_keeps_a_tag_as_text(user, ws):
    check = add_check(ws, imported=(("human", "human"),))
    checks.save(ws, replace(check, id=0, name="Another"))
    read_on(ws, check.dataset, 3, lambda _: ("", [MARKUP]))
    user.visit("Report")
    file = user.download("Markdown").decode()
    for words in ("Report on the check “", "of the rows pass", "of 3 rows read at random"):
        assert words in user.text and words in file
    assert not any(MARKUP in element.value for element in user.app.markdown)
    assert "![a](x)" in user.text
    user.set("Cover all", True)
    assert "Report on the checks of “reviews.csv”" in user.text
    assert "of 3 rows read at random" in user.text


def test_the_preview_shows_no_row_and_a_label_that_it_counted_is_not_blind_once_changed(user, ws):
    check = add_check(ws)
    give(ws, check, "r3", Label.PASS)
    user.visit("Report")
    assert "the judge alone would say" in user.text and b"REASON" not in user.heard
    give(ws, check, "r5", Label.FAIL)
    assert evaluation.load(ws, check).calibration.n_not_blind == 0
    give(ws, check, "r3", Label.FAIL)
    assert evaluation.load(ws, check).calibration.n_not_blind == 1


def test_the_preview_of_all_checks_has_the_doubts_of_the_file(user, ws):
    rows = weeks([0.6] * 8, [0.98] * 7 + [0.5], n_labels=30)
    panel, goal = Panel(("column:judge",), "It is correct."), Goal(time_column="time")
    check = add_check(ws, rows, panel, imported=(("ok", "ok"),), goal=goal)
    checks.save(ws, replace(check, id=0, name="Timeless", goal=Goal()))
    user.visit("Report")
    user.set("Cover all", True)
    assert "trusted on 2 of 2 checks, but on 1 only with care" in user.text
