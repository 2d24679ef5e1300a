from dataclasses import replace

import pytest

from kappalab.domain import Label, Queue
from kappalab.workspace.calibrating import evaluation, reports
from kappalab.workspace.defining import checks
from kappalab.workspace.labelling import label_log, labels
from kappalab.workspace.loading import datasets
from kappalab.workspace.session import opened
from tests.samples import add_check, give, own_log

PASS, FAIL, SKIP = Label


@pytest.fixture
def check(ws):
    return add_check(ws)


def counting(ws, check):
    return "".join("FP-"[code] for code in labels.current(ws, check).codes)


def test_the_latest_label_counts_and_the_log_keeps_them_all(ws, check):
    given = [("r2", PASS), ("r2", FAIL), ("r3", PASS), ("r3", None), ("r4", PASS), ("r4", SKIP)]
    for key, label in given:
        give(ws, check, key, label)
    with opened(None) as reopened:
        assert counting(reopened, check) == "-F-----"
        assert labels.current(reopened, check).skipped == [3]
        assert [(entry.row_key, entry.label) for entry in own_log(reopened, check)] == given


def test_an_entry_says_who_gave_it_on_what_content_and_from_which_queue(ws, check):
    give(ws, check, "r2", FAIL, note="late 📦", queue=Queue.SKIPPED)
    [entry] = own_log(ws, check)
    assert (entry.reviewer, entry.note, entry.queue) == ("local", "late 📦", Queue.SKIPPED)
    assert entry.content_hash == ws.rows(check.dataset).index["content_hash"][1]


def test_a_label_sent_again_does_not_overrule_a_later_one(ws, check):
    first = give(ws, check, "r1", PASS)
    give(ws, check, "r1", FAIL)
    label_log.record(ws, [first, first])
    assert (counting(ws, check), len(own_log(ws, check))) == ("F------", 2)


def test_a_stray_submission_or_a_broken_note_does_not_hold_up_the_others(ws, check):
    batch = [
        label_log.Submission("a", check.id + 1, "r1", PASS),
        label_log.Submission("b", check.id, "no such row", PASS),
        label_log.Submission("c", check.id, "r2", FAIL, "half an emoji \ud83d"),
        label_log.Submission("d", check.id, "r3", PASS),
    ]
    label_log.record(ws, batch)
    assert counting(ws, check) == "-FP----"


def test_labels_belong_to_their_check_and_their_reviewer(ws, check):
    give(ws, check, "r1", PASS)
    assert counting(ws, add_check(ws, name="other")) == "-------"
    assert labels.current(replace(ws, reviewer="another"), check).own == {}


def test_an_own_label_overrules_the_imported_one_until_it_is_undone(ws):
    check = add_check(ws, imported=(("human", "human"),))
    give(ws, check, "r1", FAIL)
    give(ws, check, "r2", SKIP)
    assert (counting(ws, check), labels.current(ws, check).n_imported) == ("FFP-FPP", 5)
    give(ws, check, "r1", None)
    assert counting(ws, check) == "PFP-FPP"


def test_labels_outlive_a_new_prompt_and_new_judges(ws, check):
    give(ws, check, "r1", PASS)
    panel = replace(check.panel, prompt="Reworded.", judges=("score:score_b>0.5",))
    assert counting(ws, checks.save(ws, replace(check, panel=panel))) == "P------"


STEPS = {
    "figures": lambda ws, check: evaluation.show_figures(ws, evaluation.load(ws, check)),
    "rows": lambda ws, check: evaluation.show_rows(ws, evaluation.load(ws, check), [2]),
    "report": lambda ws, check: reports.report(ws, evaluation.load(ws, check), with_rows=True),
    "preview": lambda ws, check: datasets.preview(ws, check.dataset),
    "unfold": lambda ws, check: datasets.preview(ws, check.dataset, unfold=True),
}


@pytest.mark.parametrize(
    ("story", "blind"),
    [
        ("pass", True),
        ("preview pass", True),
        ("unfold pass", False),
        ("pass unfold", True),
        ("pass fail", True),
        ("figures pass", True),
        ("skip figures pass", True),
        ("pass figures fail", False),
        ("pass figures undo fail", False),
        ("pass figures skip fail", False),
        ("pass figures undo pass", True),
        ("pass figures fail pass", False),
        ("pass rows pass", True),
        ("pass rows fail", False),
        ("pass report fail", False),
        ("unfold pass undo pass", False),
    ],
)
def test_a_label_is_blind_unless_verdicts_or_figures_could_have_swayed_it(ws, check, story, blind):
    for step in story.split():
        if step in STEPS:
            STEPS[step](ws, check)
        else:
            give(ws, check, "r3", None if step == "undo" else Label[step.upper()])
    assert evaluation.load(ws, check).calibration.n_not_blind == (0 if blind else 1)


def test_figures_betray_nothing_about_a_row_that_has_no_verdict(ws, check):
    give(ws, check, "r6", PASS)
    STEPS["figures"](ws, check)
    give(ws, check, "r6", FAIL)
    assert own_log(ws, check)[-1].blind


def test_verdicts_seen_under_one_check_spoil_that_row_for_the_others_too(ws, check):
    STEPS["rows"](ws, add_check(ws, name="imported", imported=(("human", "human"),)))
    give(ws, check, "r3", PASS)
    give(ws, check, "r4", PASS)
    assert [entry.blind for entry in own_log(ws, check)] == [False, True]
