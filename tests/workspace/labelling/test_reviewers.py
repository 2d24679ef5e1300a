"""Several reviewers on one check: who gets which row, whose label counts, and who sees what."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from kappalab.calc import codes
from kappalab.calc.codes import NONE
from kappalab.domain import Label, NotAllowed, Overlap, Panel, Queue, Role, RunState
from kappalab.runner.job import finish
from kappalab.runner.options import RunOptions
from kappalab.store.schema import holds, now
from kappalab.workspace.calibrating import evaluation, exports
from kappalab.workspace.defining import checks
from kappalab.workspace.judging import runs, verdicts
from kappalab.workspace.labelling import disputes, handouts, label_log, labels, live_figures, queues
from kappalab.workspace.labelling.disputes import Opinion
from kappalab.workspace.session import opened
from tests.lab import JUDGE, reviews, rightly
from tests.samples import PROMPT, add_check, give, own_log

PASS, FAIL, SKIP = Label
NO_OVERLAP, ALL_SHARED = Overlap(0), Overlap(1)
sqlite_only = pytest.mark.parametrize("database", ["sqlite"], indirect=True)


def table(size):
    return pl.DataFrame({"id": range(size), "review": "a text", "judge_a": np.arange(size) % 9 > 0})


def team(ws, *names):
    return [ws.acting_as(name, Role.REVIEWER) for name in names]


def hand(ws, check, queue=Queue.RANDOM):
    return [row.key for row in queues.serve(ws, check, queue).rows]


def test_two_reviewers_get_different_rows_and_each_keeps_their_own(ws):
    check = add_check(ws, table(200), overlap=NO_OVERLAP)
    ann, bob = team(ws, "Ann", "Bob")
    anns, bobs = hand(ann, check), hand(bob, check)
    assert [*anns, *bobs] == [str(position) for position in ws.rows(check.dataset).order[:100]]
    give(bob, check, bobs[0], PASS)
    assert (hand(ann, check), hand(bob, check)[:49]) == (anns, bobs[1:])


def test_rows_held_by_someone_who_left_come_back(ws):
    check = add_check(ws, table(5), overlap=NO_OVERLAP)
    ann, bob = team(ws, "Ann", "Bob")
    anns = hand(ann, check)
    served = queues.serve(bob, check, Queue.RANDOM)
    assert (served.rows, served.n_waiting) == ([], 5)
    with ws.database.write() as db:
        db.execute(holds.update().values(expires=now() - timedelta(minutes=1)))
    assert (hand(bob, check), hand(ann, check)) == (anns, [])


def test_on_a_small_table_a_newcomer_takes_over_the_far_end_of_anothers_rows(ws):
    check = add_check(ws, table(12), overlap=NO_OVERLAP)
    ann, bob, cai = team(ws, "Ann", "Bob", "Cai")
    at_first = hand(ann, check)
    assert set(hand(bob, check)) == set(at_first[7:])
    assert set(hand(cai, check)) == set(at_first[5:7])
    assert hand(ann, check) == at_first[:5]


def test_a_label_given_while_rows_are_being_handed_out_is_not_asked_for_again(ws):
    check = add_check(ws, table(3), overlap=NO_OVERLAP)
    left = handouts.backlog(ws, check)
    give(*team(ws, "Ann"), check, "1", PASS)
    assert list(handouts.hand_out(ws, [left], range(3)).rows) == [0, 2]


def test_a_skipped_row_goes_to_one_more_reviewer(ws):
    check = add_check(ws, table(1), overlap=NO_OVERLAP)
    ann, bob, cai = team(ws, "Ann", "Bob", "Cai")
    give(ann, check, "0", SKIP, note="no idea")
    [row] = queues.serve(bob, check, Queue.RANDOM).rows
    assert (row.asks[0].label, row.asks[0].note, hand(bob, check, Queue.SKIPPED)) == (None, "", [])
    give(bob, check, "0", SKIP)
    assert (hand(cai, check), hand(ann, check, Queue.SKIPPED)) == ([], ["0"])


@sqlite_only
def test_who_gets_which_row_does_not_depend_on_what_the_labels_say(ws):
    def rows_handed(name, label_of):
        check, handed = add_check(ws, table(60), name=name, overlap=Overlap(0.5, 3)), []
        for _ in range(8):
            for number, reviewer in enumerate(team(ws, "Ann", "Bob", "Cai")):
                handed.append(hand(reviewer, check))
                give(reviewer, check, handed[-1][0], label_of(number))
        return handed

    assert rows_handed("agreed", lambda _: PASS) == rows_handed(
        "not", [PASS, FAIL, PASS].__getitem__
    )


@sqlite_only
def test_rows_left_over_by_anothers_informative_queue_do_not_pass_for_a_random_sample(ws):
    check = add_check(ws, table(500))
    [ann] = team(ws, "Ann")
    assert queues.serve(ann, check, Queue.RANDOM).rows[0].asks[0].chosen_by is None
    owners = queues.serve(ws, check, Queue.INFORMATIVE).rows[0].asks[0]
    anns = queues.serve(ann, check, Queue.RANDOM).rows[0].asks[0]
    assert anns.chosen_by == owners.chosen_by is not None


@pytest.mark.parametrize("queue", [Queue.INFORMATIVE, Queue.RECHECK])
@sqlite_only
def test_a_reviewer_gets_no_queue_that_goes_by_verdicts(ws, queue):
    with pytest.raises(NotAllowed):
        queues.serve(*team(ws, "Ann"), add_check(ws), queue)


@pytest.fixture
def disputed(ws):
    """r1 is agreed, r2 a tie, and r3 passed by two to one."""
    check = add_check(ws, overlap=NO_OVERLAP)
    ann, bob, cai = team(ws, "Ann", "Bob", "Cai")
    for key in ("r1", "r2", "r3"):
        give(ann, check, key, PASS, note=f"fine {key}")
        give(bob, check, key, PASS if key == "r1" else FAIL)
    give(cai, check, "r3", PASS)
    give(cai, check, "r2", SKIP)
    return check


def test_the_label_used_is_the_ruling_else_the_majority_and_a_tie_is_none(ws, disputed):
    before = labels.current(ws, disputed)
    assert (before.codes[:3].tolist(), before.n_ties) == ([codes.PASS, NONE, codes.PASS], 1)
    give(ws, disputed, "r2", PASS, queue=Queue.RULING)
    give(ws, disputed, "r3", FAIL, queue=Queue.RULING, note="Bob is right")
    after = labels.current(ws, disputed)
    assert (after.codes[:3].tolist(), after.n_ties, after.note(2)) == (
        [codes.PASS, codes.PASS, codes.FAIL],
        0,
        "Bob is right",
    )
    np.testing.assert_equal(after.by_reviewer, before.by_reviewer)
    give(ws, disputed, "r3", SKIP, queue=Queue.RULING)
    assert labels.current(ws, disputed).codes[2] == codes.PASS


def test_only_an_owner_rules_and_a_former_owners_unsent_ruling_holds_up_no_label(ws, disputed):
    ruling = label_log.Submission("1", disputed.id, "r2", PASS, queue=Queue.RULING)
    label_log.record(*team(ws, "Ann"), [ruling, label_log.Submission("2", disputed.id, "r4", FAIL)])
    assert labels.current(ws, disputed).codes[:4].tolist() == [
        codes.PASS,
        NONE,
        codes.PASS,
        codes.FAIL,
    ]


def test_disputes_come_with_their_notes_ties_first_and_those_put_off_last(ws, disputed):
    dispute_list = disputes.dispute_list(ws, disputed)
    (_, tie), (_, other) = disputes.serve(ws, dispute_list, dispute_list.waiting)
    assert tie.opinions == [Opinion("Ann", PASS, "fine r2"), Opinion("Bob", FAIL, "")]
    assert (tie.used, other.key, other.used) == (None, "r3", PASS)
    give(ws, disputed, "r2", SKIP, queue=Queue.RULING)
    assert disputes.dispute_list(ws, disputed).waiting == [2, 1]
    give(ws, disputed, "r3", FAIL, queue=Queue.RULING)
    dispute_list = disputes.dispute_list(ws, disputed)
    assert (dispute_list.positions, dispute_list.waiting) == ([1, 2], [1])
    assert own_log(ws, disputed)[-1].blind
    assert queues.own_labels(ws, disputed) == {}


@sqlite_only
def test_several_imported_columns_vote_along_with_those_who_label_here(ws):
    rows = table(3).with_columns(a=pl.Series([True, True, None]), b=pl.Series([True, False, True]))
    check = add_check(ws, rows, imported=(("Ann", "a"), ("Bob", "b")))
    assert disputes.dispute_list(ws, check).waiting == [1]
    for key in "012":
        give(ws, check, key, FAIL)
    assert labels.current(ws, check).codes.tolist() == [codes.PASS, codes.FAIL, NONE]
    give(*team(ws, "Ann"), check, "0", FAIL)
    assert labels.current(ws, check).codes[0] == codes.FAIL


@sqlite_only
def test_one_person_alone_is_no_team(ws):
    check = add_check(ws)
    give(ws, check, "r1", PASS)
    assert not disputes.has_several_reviewers(ws, check)
    give(*team(ws, "Ann"), check, "r2", PASS)
    assert disputes.has_several_reviewers(ws, check)


@sqlite_only
def test_live_figures_leave_out_anothers_label_until_ones_own_is_given(ws):
    check = add_check(ws, overlap=ALL_SHARED)
    give(*team(ws, "Ann"), check, "r1", FAIL)
    live = live_figures.show(ws, check)
    assert (live.calibration.n_labeled, live.n_withheld) == (0, 1)
    give(ws, check, "r1", FAIL)
    assert live_figures.show(ws, check).calibration.false_pass == 1


@sqlite_only
def test_a_dispute_is_withheld_from_an_owner_who_may_yet_be_handed_the_row(ws, disputed):
    check = checks.save(ws, replace(disputed, overlap=Overlap(1, 3)))
    dispute_list = disputes.dispute_list(ws, check)
    assert (dispute_list.positions, dispute_list.n_withheld) == ([2], 2)
    give(ws, check, "r2", PASS)
    assert disputes.dispute_list(ws, check).positions == [1, 2]


def test_a_row_whose_labels_were_shown_is_never_handed_to_whoever_saw_them(ws, disputed):
    disputes.show(ws, disputes.dispute_list(ws, disputed), [1])
    evaluation.show_rows(ws, evaluation.load(ws, disputed), [0])
    check = checks.save(ws, replace(disputed, overlap=Overlap(1, 9)))
    assert sorted(hand(ws, check)) == ["r3", "r4", "r5", "r6", "r7"]
    give(ws, check, "r2", PASS, queue=Queue.REVISIT)
    assert not own_log(ws, check)[-1].blind


def test_twenty_reviewers_at_once_during_a_run_lose_no_label_and_double_only_shared_rows(ws, llm):
    size, all_done = 120, threading.Event()

    def answer(call):
        # Verdicts are stored as fast as labels come, and the last ones wait for the last label.
        number = len(llm.calls)
        while not all_done.is_set() and (number > size - 5 or number > len(given)):
            all_done.wait(0.02)
        return rightly(call)

    def label_one(reviewer):
        if rows := queues.serve(reviewer, check, Queue.RANDOM).rows:
            key, label = rows[0].key, [PASS, FAIL][len(given) % 2]
            give(reviewer, check, key, label, content_hash=rows[0].content_hash)
            given.append((reviewer.reviewer, key, label))
        return bool(rows)

    def work(reviewer):
        together.wait()
        label_one(reviewer)
        together.wait()  # or the quickest could finish the table before the slowest began
        while label_one(reviewer):
            pass

    llm.answer, given, together = answer, [], threading.Barrier(20, timeout=120)
    check = add_check(ws, reviews(size), Panel((JUDGE,), PROMPT, ("review",)))
    job = runs.start(ws, check, RunOptions())
    with ExitStack() as stack, ThreadPoolExecutor(20) as pool:
        stack.callback(all_done.set)
        # Four connections to the workspace, as four processes would have, which share no lock.
        apps = [stack.enter_context(opened(None)) for _ in range(4)]
        list(pool.map(work, [apps[n % 4].acting_as(f"r{n}", Role.REVIEWER) for n in range(20)]))
        assert runs.is_running(ws, check)
    finish(job)

    stored = [(e.reviewer, e.row_key, e.label) for _, e in labels.current(ws, check).tally.log]
    assert Counter(stored) == Counter(given)
    assert len({reviewer for reviewer, _, _ in given}) == 20
    wanted = {
        key: handouts.n_wanted(check.overlap, key) for key in ws.rows(check.dataset).index["key"]
    }
    assert 12 < Counter(wanted.values())[2] < 36
    assert Counter(key for _, key, _ in given) == wanted
    [run] = verdicts.runs_of(ws, check.dataset, *ws.judges(check))
    assert (run.state, run.n_done) == (RunState.DONE, size)


@pytest.mark.parametrize("queue", [Queue.REVISIT, Queue.SHEET, Queue.RECHECK])
@sqlite_only
def test_coming_round_to_anothers_label_does_not_raise_the_agreement_among_people(ws, queue):
    check = add_check(ws)
    give(ws, check, "r1", PASS)
    give(*team(ws, "Ann"), check, "r1", FAIL)
    disputes.show(ws, disputes.dispute_list(ws, check), [0])
    give(ws, check, "r1", FAIL, queue=queue)
    now = evaluation.load(ws, check)
    assert now.labels.codes[0] == codes.FAIL
    assert now.calibration.findings.people.pairs["local", "Ann"].agreement == 0
    assert exports.rows_with_verdicts(ws, now, with_labels=True)["label:local"][0] == "fail"
