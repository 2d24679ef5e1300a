import threading
import time
from collections import Counter

import polars as pl
import pytest

from kappalab.domain import Cause, NoVerdict, RunError, RunState
from kappalab.judges.llm import client
from kappalab.report import wording
from kappalab.runner import calls
from kappalab.runner.job import finish
from kappalab.workspace.judging import runs
from tests.lab import BROKEN, JUDGE, numbers, rightly, times_asked, truth, wait_until
from tests.stand_in import Cut, Hang, Status


@pytest.fixture
def few_attempts(monkeypatch):
    monkeypatch.setattr(calls, "ATTEMPTS", calls.FEW_ATTEMPTS + 1)


def test_judges_run_side_by_side_each_at_its_concurrency(lab, server):
    everyone, lock = threading.Barrier(6, timeout=60), threading.Lock()
    under_way, most = Counter(), Counter()

    def answer(call):
        with lock:
            under_way[call.model] += 1
            most[call.model] = max(most[call.model], under_way[call.model])
        everyone.wait()
        with lock:
            under_way[call.model] -= 1
        return rightly(call)

    server.answer = answer
    check = lab.check(9, "openai:one", "openai:two")
    assert lab.run(check, concurrency=3) == 18
    assert most == {"one": 3, "two": 3}
    assert lab.passes(check, 0) == lab.passes(check, 1) == truth(9)


def test_a_rate_limit_holds_up_no_other_judge(lab, server):
    limit = Status(429, "Slow down", {"Retry-After": "200"})
    server.answer = lambda call: limit if call.model == "limited" else rightly(call)
    check = lab.check(12, "openai:limited", "openai:free")
    limited, free = lab.start(check, concurrency=2)
    assert free.ended.wait(60)
    assert lab.passes(check, 1) == truth(12)
    assert sum(call.model == "limited" for call in server.calls) <= 2
    assert lab.last_run(check, 0).state is RunState.RUNNING
    limited.stop.set()
    assert limited.ended.wait(60)


def test_all_of_a_judges_calls_wait_out_retry_after(lab, server):
    both, arrivals = threading.Barrier(2, timeout=60), []

    def answer(call):
        arrivals.append(time.monotonic())
        if len(arrivals) <= 2:
            if both.wait():
                return Status(429, "Slow down", {"Retry-After": "0.8"})
            time.sleep(0.4)  # this worker is never refused, and is free before the limit ends
        return rightly(call)

    server.answer = answer
    check = lab.check(5)
    lab.run(check, concurrency=2)
    assert min(arrivals[2:]) - arrivals[1] >= 0.8
    assert lab.passes(check) == truth(5)


@pytest.mark.parametrize("fault", [Status(429), Status(500), Status(200, "<html>"), Hang(), Cut()])
def test_a_passing_fault_is_retried_after_a_pause(lab, server, fault):
    arrivals = []

    def answer(call):
        arrivals.append(time.monotonic())
        return fault if len(arrivals) == 1 else rightly(call)

    server.answer = answer
    check = lab.check(1, f"{JUDGE}?timeout=0.5")
    lab.run(check)
    assert arrivals[1] - arrivals[0] >= 0.05
    assert lab.passes(check) == [True]


def test_a_server_error_is_retried_no_sooner_than_it_asks(lab, server):
    arrivals = []

    def answer(call):
        arrivals.append(time.monotonic())
        return Status(503, "Busy", {"Retry-After": "0.3"}) if len(arrivals) == 1 else True

    server.answer = answer
    lab.run(lab.check(1))
    assert arrivals[1] - arrivals[0] >= 0.3


@pytest.mark.parametrize("batch_size", [1, 10])
def test_rows_that_the_server_always_fails_on_alone_get_no_verdict(
    lab, server, few_attempts, batch_size
):
    bad = range(0, 30, 3)
    server.answer = lambda call: BROKEN if set(numbers(call)) & set(bad) else rightly(call)
    check = lab.check(30)
    lab.run(check, concurrency=16, batch_size=batch_size)
    assert lab.passes(check) == [None if n in bad else False for n in range(30)]
    assert lab.account(check).causes == {Cause.ERROR: 10}
    assert "HTTP 500: Oops" in lab.results(check)[0].detail


def test_a_second_run_on_nothing_but_failing_rows_finishes_too(lab, server):
    rejected = Status(400, "Not this one")
    server.answer = lambda call: rejected if numbers(call)[0] % 6 else rightly(call)
    check = lab.check(24)
    lab.run(check)
    server.answer = lambda call: BROKEN
    lab.run(check, concurrency=2)
    assert lab.last_run(check).state is RunState.DONE
    assert lab.account(check).causes == {Cause.ERROR: 20}


def test_a_resumed_run_finishes_though_only_failing_rows_are_left(lab, server, few_attempts):
    check = lab.check(12)
    lab.run(check, sample=6, batch_size=6)
    server.answer = lambda call: BROKEN
    lab.run(check)
    assert lab.account(check).causes == {Cause.ERROR: 6}


def test_quick_failures_before_the_first_slow_reply_do_not_stop_a_judge(lab, server):
    def answer(call):
        if numbers(call)[0] < 6:
            return BROKEN if times_asked(server)[numbers(call)[0]] <= 5 else rightly(call)
        wait_until(lambda: len(server.calls) >= 38)
        return rightly(call)

    server.answer = answer
    check = lab.check(8)
    lab.run(check)
    assert lab.passes(check) == truth(8)


def test_a_server_that_stops_answering_halfway_stops_the_judge(lab, server):
    server.answer = lambda call: rightly(call) if len(server.calls) <= 3 else Status(400, "No")
    check = lab.check(200)
    with pytest.raises(RunError, match="fails on every row"):
        lab.run(check, concurrency=1)
    account = lab.account(check)
    assert (account.n_verdicts, account.n_no_verdict, account.n_pending) == (3, 16, 181)


def test_a_short_run_without_a_single_reply_has_not_finished(lab, server, few_attempts):
    server.answer = lambda call: BROKEN
    check = lab.check(2)
    for _ in range(2):
        with pytest.raises(RunError, match="fails on every row"):
            lab.run(check)


def test_one_judges_failure_lets_the_others_finish(lab, server):
    server.answer = lambda call: Status(401) if call.model == "locked" else rightly(call)
    check = lab.check(12, "openai:locked", JUDGE)
    with pytest.raises(RunError, match='Judge "openai:locked": The key was refused'):
        lab.run(check)
    assert lab.results(check, 0) == [None] * 12
    assert lab.passes(check, 1) == truth(12)
    assert lab.last_run(check, 0).state is RunState.FAILED
    assert "key was refused" in lab.last_run(check, 0).message


def test_a_refusal_is_stored_and_not_asked_again(lab, server):
    server.answer = lambda call: Status(400, "Flagged by the content filter")
    check = lab.check(3)
    assert [lab.run(check), lab.run(check)] == [3, 0]
    assert all(isinstance(r, NoVerdict) and r.cause is Cause.REFUSED for r in lab.results(check))


SETTING = Status(400, "Could not finish the message because max_tokens was reached.")
SCHEMA = Status(400, "Generated JSON does not match the expected schema.")
ALLOWANCE = Status(413, "Request too large for model `m` on tokens per minute (TPM): Limit 8000")


@pytest.mark.parametrize("fault", [SETTING, SCHEMA, ALLOWANCE])
def test_a_rejection_of_the_first_row_costs_that_row_and_shows_its_message(lab, server, fault):
    server.answer = lambda call: fault if len(server.calls) == 1 else rightly(call)
    check = lab.check(6)
    assert lab.run(check, concurrency=1) == 6
    [progress] = runs.progress(lab.ws, check)
    [(message, n_rows)] = progress.row_errors.items()
    assert (progress.account.n_verdicts, n_rows) == (5, 1)
    assert fault.body[:40] in message


@pytest.mark.parametrize(
    ("fault", "n_rows", "batch_size"),
    [(SETTING, 3, 1), (SETTING, 200, 10), (ALLOWANCE, 3, 1), (ALLOWANCE, 200, 1)],
)
def test_the_same_rejection_of_every_row_stops_the_judge_and_marks_no_row(
    lab, server, fault, n_rows, batch_size
):
    lab.run(lab.check(pl.DataFrame({"review": ["good, in another table"]})))
    server.answer = lambda call: fault
    check = lab.check(n_rows)
    with pytest.raises(RunError, match=fault.body[:30]):
        lab.run(check, batch_size=batch_size)
    assert len(server.calls) < 50
    assert lab.account(check).n_pending == n_rows
    server.answer = rightly
    lab.run(check, batch_size=50)
    assert lab.passes(check) == truth(n_rows)


def test_a_table_of_rows_that_are_too_long_but_for_one_is_judged_to_its_end(lab, server):
    server.answer = lambda call: ALLOWANCE if "long" in call.rows[0]["review"] else True
    rows = pl.DataFrame({"review": [*(f"long one {n}" for n in range(40)), "ok"]})
    check = lab.check(rows.with_columns(ok=pl.Series([True] * 40 + [None])), labels="ok")
    lab.run(check, concurrency=1)
    assert (lab.account(check).n_verdicts, lab.account(check).causes) == (1, {Cause.TOO_LONG: 40})
    assert lab.run(check, retry=True) == 40


@pytest.mark.parametrize(("n_rows", "concurrency"), [(1, 8), (50, 1), (50, 4)])
def test_a_judge_whose_calls_all_time_out_stops_after_two_rounds(lab, server, n_rows, concurrency):
    server.answer = lambda call: Hang()
    check = lab.check(n_rows, f"{JUDGE}?timeout=0.3")
    with pytest.raises(RunError, match="Every call times out"):
        lab.run(check, concurrency=concurrency)
    assert len(server.calls) <= 2 * min(concurrency, n_rows) + concurrency - 1
    assert lab.account(check).n_pending == n_rows


def test_a_server_that_starts_to_hang_halfway_stops_the_judge(lab, server):
    server.answer = lambda call: rightly(call) if len(server.calls) <= 3 else Hang()
    check = lab.check(200, f"{JUDGE}?timeout=0.5")
    with pytest.raises(RunError, match="Every call times out"):
        lab.run(check)
    assert len(server.calls) < 30


def test_a_first_row_that_always_times_out_costs_only_that_row(lab, server):
    server.answer = lambda call: Hang() if call.rows == server.calls[0].rows else rightly(call)
    check = lab.check(4, f"{JUDGE}?timeout=0.5")
    lab.run(check, concurrency=1)
    assert (lab.account(check).n_verdicts, lab.account(check).causes) == (3, {Cause.ERROR: 1})


@pytest.mark.parametrize(
    ("fault", "said"), [(Hang(1), "for a reply"), (Status(429, "Slow down"), "HTTP 429: Slow down")]
)
def test_a_run_says_what_it_waits_for(lab, server, monkeypatch, fault, said):
    monkeypatch.setattr(calls, "QUIET", 0.1)
    server.answer = lambda call: fault
    check = lab.check(3)
    jobs = lab.start(check)
    wait_until(lambda: said in wording.run_status(lab.last_run(check)))
    server.answer = rightly
    finish(jobs)
    assert lab.last_run(check).message == ""


def test_a_judge_that_loads_waits_for_no_reply_and_if_stopped_asks_nothing(
    lab, server, monkeypatch
):
    loaded = threading.Event()
    monkeypatch.setattr(calls, "QUIET", 0.1)
    monkeypatch.setattr(client, "load", lambda: loaded.wait(90))
    check = lab.check(3)
    [job] = lab.start(check)
    wait_until(lambda: lab.last_run(check).message)
    assert wording.run_status(lab.last_run(check)) == "0 of 3, loading the judge"
    job.stop.set()
    loaded.set()
    assert job.ended.wait(60)
    assert not server.calls
