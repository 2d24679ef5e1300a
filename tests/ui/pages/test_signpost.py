from dataclasses import replace

import polars as pl

from kappalab.demo import DEMOS
from kappalab.domain import Label, Panel
from kappalab.runner.options import RunOptions
from kappalab.workspace import demo
from kappalab.workspace.defining import checks
from kappalab.workspace.judging import runs
from kappalab.workspace.loading import datasets
from tests import samples
from tests.lab import JUDGE
from tests.ui.pages.user import text_of


def next_on(user, page):
    user.visit(page)
    return [text_of(link) for link in user.app.sidebar.get("page_link")]


def main_buttons(user):
    return [button.label for button in user.app.main.button if button.proto.type == "primary"]


def test_the_next_step_follows_the_work_and_is_not_shown_on_its_own_page(user, ws):
    assert (next_on(user, "Report"), next_on(user, "Data")) == (["Next: load a table"], [])
    datasets.add(ws, datasets.prepare("reviews.csv", samples.REVIEWS))
    assert next_on(user, "Data") == ["Next: read rows"]
    assert main_buttons(user) == ["Read rows"]
    check = samples.add_check(ws, panel=Panel((JUDGE,), samples.PROMPT, ("review",)))
    assert next_on(user, "Data") == ["Next: run the judges"]
    checks.save(ws, replace(check, panel=samples.RECORDED))
    assert next_on(user, "Data") == ["Next: label rows"]
    assert main_buttons(user) == ["Label rows"]
    for key in samples.REVIEWS["id"]:
        samples.give(ws, check, key, Label.PASS)
    assert (next_on(user, "Data"), next_on(user, "Report")) == (["Next: compare"], [])


def test_on_compare_the_next_step_is_that_of_the_advice(user, ws):
    truth = [n % 2 == 0 for n in range(100)]
    for verdicts, n_labelled, wanted in (
        (truth, 10, "label rows"),
        ([""] * 100, 10, "mend the check"),
        (truth, 100, "get the report"),
        (sorted(truth), 100, "try another judge"),
    ):
        human = truth[:n_labelled] + [None] * (100 - n_labelled)
        rows = pl.DataFrame({"review": map(str, range(100)), "judge_a": verdicts, "human": human})
        samples.add_check(ws, rows, imported=(("human", "human"),))
        assert next_on(user, "Compare") == [f"Next: {wanted}"]


def test_a_run_that_is_under_way_is_not_asked_for(user, ws):
    panel = Panel((JUDGE,), samples.PROMPT, ("review",))
    check = samples.add_check(ws, panel=panel, imported=(("human", "human"),))
    assert next_on(user, "Compare") == ["Next: run the judges"]
    runs.submit(replace(ws, hand_over=lambda *_: None), [check], RunOptions())
    assert next_on(user, "Compare") == ["Next: watch the run"]
    user.go("Checks")
    assert "Verdicts are pending" in user.text and "run the judges" not in user.text.lower()


def test_traces_are_read_before_they_are_labelled(user, ws):
    check = demo.add_demo(ws, "agent")
    assert next_on(user, "Data") == ["Next: read rows"]
    samples.give(ws, check, DEMOS["agent"].rows()["id"][0], Label.PASS)
    assert next_on(user, "Data") == ["Next: label rows"]
