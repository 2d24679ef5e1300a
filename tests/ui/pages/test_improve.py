import re
import threading

from kappalab.runner.job import finish
from kappalab.workspace.defining import checks
from kappalab.workspace.held_out import held_out
from kappalab.workspace.improving import versions
from kappalab.workspace.labelling import invitations
from tests.topics import (
    GOOD,
    TOO_STRICT,
    WEAK,
    by_wording,
    on_topic,
    proposing,
    reviews,
    weak_check,
    writes_prompts,
)
from tests.ui.pages.user import text_of


def run(user, ws, button):
    user.click(button)
    user.let_runs_end(ws)


def test_from_a_weak_prompt_to_a_better_one_by_hand_and_by_suggestion(user, ws, llm):
    may_write = threading.Event()
    answer = proposing(GOOD)
    llm.answer = lambda call: (not writes_prompts(call) or may_write.wait(60)) and answer(call)
    weak_check(ws, reviews(32))
    user.visit("Improve")
    user.click("Start improving")
    run(user, ws, "Save and run on labelled rows")
    assert "not yet judged" not in user.text
    working = ~held_out(ws, checks.every(ws)[0])
    shown, *sellers = on_topic("seller", working)
    assert user.listed("disagreements") == [shown, *sellers]

    user.widgets("Add as an example")[0].click()
    user.rerun()
    user.set("Prompt", TOO_STRICT)
    run(user, ws, "Save and run on labelled rows")
    wrappings = on_topic("wrapping", working)
    counts = f"{len(sellers)} of {working.sum() - 1} working rows and breaks {len(wrappings)}"
    assert f"this version fixes {counts}" in user.text
    user.tab("improve view", "Side by side")
    assert any(re.search("<ins>[^<]*seller", part.proto.body) for part in user.app.html)
    assert "wrapping" in text_of(user.app.main.get_by_key("row-pane-broken"))
    assert (user.listed("row-pane-fixed"), user.listed("row-pane-broken")) == (sellers, wrappings)
    user.click("Measure on the held-out rows")
    n_fixed, n_broken = (len(on_topic(topic, ~working)) for topic in ("seller", "wrapping"))
    assert f"held-out rows: {n_fixed} fixed, {n_broken} broken" in user.text
    assert "read for 2 versions" in user.text

    user.click("Restore version 1")
    user.tab("improve view", "Edit")
    assert user.widget("Prompt").value == WEAK
    user.click("Suggest a better prompt")
    user.click("Start")
    user.wait_for("Writing rewrites")
    user.visit("Improve")
    assert "Writing rewrites" in user.text
    may_write.set()
    user.wait_for(f"held-out rows: {n_fixed} fixed, 0 broken")
    assert checks.every(ws)[0].panel.prompt == WEAK
    user.click("Accept")
    assert user.widget("Prompt").value == GOOD

    invitations.invite(ws, "Ann", checks.every(ws))
    user.click("Change the criterion")
    assert "Invited to this check: Ann." in user.text
    user.submit("Change it", {"Criterion": "Is polite.", "Do the labels still hold?": False})
    assert "nothing to improve by" in user.text
    assert [check.criterion for check in checks.every(ws)] == [WEAK, "Is polite."]


def test_a_draft_outlives_a_reload_and_unreadable_replies_are_shown_and_retried(user, ws, llm):
    llm.answer = lambda call: "Hard to say."
    check = versions.start_improving(ws, weak_check(ws, reviews(8)))
    finish(versions.run_on_labelled_rows(ws, check))
    user.visit("Improve")
    n_working = (~held_out(ws, check)).sum()
    assert f"no verdict on {n_working} of {n_working} working rows" in user.text
    assert "Hard to say." in text_of(user.app.main.get_by_key("disagreements"))

    user.set("Prompt", GOOD)
    user.visit("Improve")
    assert user.widget("Prompt").value == GOOD
    user.click("Discard the draft")
    assert user.widget("Prompt").value == WEAK

    llm.answer = by_wording
    run(user, ws, "Retry the rows without a verdict")
    assert "The stand-in says" in text_of(user.app.main.get_by_key("disagreements"))
    assert "gave no verdict" not in user.text
