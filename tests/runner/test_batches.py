"""Runs through the providers' batch services."""

from collections import Counter

import polars as pl
import pytest

import kappalab
from kappalab.domain import Cause, RunError, RunState
from kappalab.judges import batch_service
from kappalab.runner.batches import batching
from kappalab.runner.job import finish
from kappalab.runner.options import RunOptions
from kappalab.workspace.judging import runs
from kappalab.workspace.loading import datasets
from tests.batch_stand_in import BatchStandIn
from tests.lab import CALL_COST, PROMPT, numbers, reviews, rightly, truth, wait_until
from tests.stand_in import Cut, Hang, Say, Status

OPENAI, ANTHROPIC = "openai:gpt-4o-mini", "anthropic:claude-haiku-4-5"
both = pytest.mark.parametrize("spec", [OPENAI, ANTHROPIC])


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(batching, "PAUSES", (0.005, 0.02))
    monkeypatch.setattr(batching, "LISTED_WITHIN", 0.05)
    monkeypatch.setattr(batching, "GRACE", 0.3)
    with BatchStandIn(rightly) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


def run(lab, check, **options):
    lab.run(check, provider_batch=True, **options)


def sizes(server):
    return [len(batch.calls) for batch in server.batches.values() if not batch.refusal]


def once_each(n_rows):
    return Counter(range(n_rows))


def left_with_the_provider(lab, check, **options):
    """A run that ends with its batch still open, as the key is refused from then on."""
    server = lab.server
    server.before = lambda method, path: server.batches and Status(401, "No")
    with pytest.raises(RunError, match="The batches go on, and the next run collects them"):
        run(lab, check, **options)
    server.before = lambda method, path: None


@both
def test_verdicts_go_into_the_cache_of_live_calls(lab, server, spec):
    run(lab, check := lab.check(7, spec), batch_size=3, repeats=2)
    assert (lab.passes(check), sizes(server), server.calls) == (truth(7), [6], [])
    assert lab.run(check, repeats=2) == 0
    assert (lab.last_run(check).state, sizes(server)) == (RunState.DONE, [6])


def test_forecast_and_account_are_at_the_batch_price_and_time_only_live_calls(lab):
    check = lab.check(10)
    live, batched = (
        runs.plans(lab.ws, check, RunOptions(provider_batch=on))[0].estimate()
        for on in (False, True)
    )
    assert batched.cost == pytest.approx(live.cost / 2)
    run(lab, check, sample=8)
    lab.run(check)
    usage = lab.account(check).usage
    assert (usage.calls, usage.batched, usage.cost) == (10, 8, pytest.approx(6 * CALL_COST))
    assert usage.seconds_a_call == usage.seconds / 2


def test_a_batch_keeps_to_the_most_calls_and_the_most_bytes(lab, server, monkeypatch):
    monkeypatch.setattr(batch_service, "MOST_CALLS", 4)
    run(lab, lab.check(9))
    assert sizes(server) == [4, 4, 1]
    monkeypatch.setattr(batch_service, "MOST_BYTES", 50_000)
    server.batches.clear()
    run(lab, lab.check(reviews(5).select(pl.col("review") + " x" * 10_000)))
    assert sizes(server) == [2, 2, 1]


@both
def test_only_the_calls_that_failed_or_expired_are_submitted_again(lab, server, spec):
    once = {1: Status(500, "Oops"), 2: Hang(), 3: "Unreadable."}
    always = {4: Status(500, "Oops"), 5: Status(400, "prompt is too long"), 6: "Unreadable."}
    server.answer = lambda call: (
        once.pop(n := numbers(call)[0], None) or always.get(n) or rightly(call)
    )
    run(lab, check := lab.check(8, spec))
    assert server.times_submitted() == {0: 1, 1: 2, 2: 2, 3: 2, 4: 3, 5: 1, 6: 2, 7: 1}
    assert lab.passes(check) == [True, False, False, True, None, None, None, False]
    causes = [result.cause for result in lab.results(check)[4:7]]
    assert causes == [Cause.ERROR, Cause.TOO_LONG, Cause.UNREADABLE]


def test_the_rows_of_an_unreadable_call_are_asked_alone(lab, server):
    server.answer = lambda call: rightly(call) if len(call.rows) == 1 else "Unreadable."
    run(lab, check := lab.check(3), batch_size=3)
    assert (lab.passes(check), sizes(server)) == (truth(3), [1, 3])


def test_calls_that_always_expire_stay_pending(lab, server):
    server.answer = lambda call: Hang() if numbers(call) == [1] else rightly(call)
    with pytest.raises(RunError, match="left 1 of the calls undone in 3 batches"):
        run(lab, check := lab.check(3))
    assert (lab.account(check).n_pending, lab.account(check).n_verdicts) == (1, 2)


@both
@pytest.mark.parametrize(
    ("fault", "said"), [(Status(404, "No"), "no model"), (Status(400, "No"), "on every row")]
)
def test_a_judge_that_cannot_answer_stores_nothing(lab, server, spec, fault, said):
    server.answer = lambda call: fault
    with pytest.raises(RunError, match=said):
        run(lab, check := lab.check(3, spec))
    assert (lab.account(check).n_pending, sizes(server)) == (3, [3])


def test_batches_shrink_to_what_the_account_may_have_waiting(lab, server):
    full = {"code": "token_limit_exceeded", "message": "Enqueued token limit reached"}
    server.refusal = lambda batch: full if len(batch.calls) > 3 else None
    run(lab, check := lab.check(10))
    assert (lab.passes(check), server.times_submitted()) == (truth(10), once_each(10))
    server.refusal = lambda batch: full
    with pytest.raises(RunError, match=r"turned the batch away\. Enqueued token limit"):
        run(lab, lab.check(2, prompt="Is short."))


@both
@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("fault", [Cut(), Status(503)])
def test_a_submission_whose_answer_is_lost_is_made_once(lab, server, spec, when, fault):
    faults = [fault]
    setattr(server, when, lambda _, path: path.endswith("batches") and faults and faults.pop())
    run(lab, check := lab.check(2, spec))
    assert (lab.passes(check), sizes(server), faults) == (truth(2), [2], [])


@both
def test_faults_while_waiting_and_downloading_lose_nothing(lab, server, spec):
    faults = [Cut(), None, Status(200, "<html>"), None, Status(429), Status(500), Cut()]
    server.before = lambda method, path: method == "GET" and faults and faults.pop()
    run(lab, check := lab.check(2, spec))
    assert (lab.passes(check), sizes(server), faults) == (truth(2), [2], [])


@both
def test_stop_cancels_and_the_next_run_collects_what_was_done(lab, server, spec):
    server.holding = True
    jobs = lab.start(check := lab.check(6, spec), provider_batch=True)
    wait_until(lambda: "6 calls in" in lab.last_run(check).message)
    runs.stop(lab.ws, check)
    with pytest.raises(RunError, match="It was stopped"):
        finish(jobs)
    [batch] = server.batches.values()
    assert batch.cancelled
    server.answer = lambda call: rightly(call) if numbers(call)[0] < 4 else Hang()
    server.end(batch)
    server.answer, server.holding = rightly, False
    run(lab, check)
    assert (lab.passes(check), sizes(server)) == (truth(6), [6, 2])


@both
def test_a_batch_cancelled_at_the_provider_is_not_submitted_again(lab, server, spec):
    def cancel(method, path):
        for batch in server.batches.values():
            batch.cancelled = True

    server.before = cancel
    server.answer = lambda call: rightly(call) if numbers(call)[0] else Hang()
    with pytest.raises(RunError, match="was cancelled at"):
        run(lab, check := lab.check(3, spec))
    assert (lab.account(check).n_verdicts, sizes(server)) == (2, [3])


def test_a_live_run_collects_an_open_batch_and_asks_only_the_rest(lab, server):
    left_with_the_provider(lab, check := lab.check(9), sample=6)
    [plan] = runs.plans(lab.ws, check, RunOptions())
    assert plan.estimate().calls == 3
    assert plan.remark == "a run first collects 6 calls in a batch, and pays for any left undone"
    assert datasets.n_uncollected(lab.ws, check.dataset) == 6
    assert (lab.run(check), lab.passes(check)) == (3, truth(9))


def test_a_run_that_settles_gives_each_judge_one_batch(lab, server):
    server.answer = lambda call: [call.model == "gpt-4o" and numbers(call)[0] % 10 == 0]
    check = lab.check(20, OPENAI, "openai:gpt-4o", ANTHROPIC)  # live, a round has 16 rows
    run(lab, check, settle=True, concurrency=1)
    assert (sizes(server), lab.account(check, 2).n_not_asked) == ([20, 20, 2], 18)


def test_no_round_of_a_live_run_asks_for_what_an_open_batch_holds(lab, server):
    left_with_the_provider(lab, check := lab.check(20))  # a round has 16 rows
    assert (lab.run(check, settle=True, concurrency=1), lab.passes(check)) == (0, truth(20))


def test_rows_in_another_datasets_batch_wait_for_it(lab, server):
    left_with_the_provider(lab, first := lab.check(6))
    with pytest.raises(RunError, match="left out 6 rows that a provider's batch for"):
        run(lab, second := lab.check(9))
    run(lab, first)
    run(lab, second)
    assert (lab.passes(second), server.times_submitted()) == (truth(9), once_each(9))


def test_an_open_batchs_leftovers_outside_the_run_are_not_paid_for(lab, server):
    left_with_the_provider(lab, check := lab.check(9))
    server.answer = lambda call: Hang() if len(server.batches) == 1 else rightly(call)
    run(lab, check, sample=2)
    assert sizes(server) == [9, 2]


def test_a_batch_that_the_key_cannot_see_is_given_up_only_after_a_warning(lab, server):
    left_with_the_provider(lab, check := lab.check(3))
    server.batches.clear()
    with pytest.raises(RunError, match="shows this key no batch"):
        run(lab, check)
    assert not server.batches
    run(lab, check)
    assert lab.passes(check) == truth(3)


def test_a_cost_limit_holds_though_replies_cost_more_than_estimated(lab, server, monkeypatch):
    monkeypatch.setattr("tests.stand_in.OUTPUT_TOKENS", 1000)
    each = (100 * 0.15e-6 + 1000 * 0.6e-6) / 2
    with pytest.raises(RunError, match="cost limit"):
        run(lab, check := lab.check(60), max_cost=30.5 * each)
    assert lab.account(check).usage.cost == pytest.approx(30 * each)
    assert len(sizes(server)) <= 4


def test_an_ample_limit_takes_one_batch_for_each_judge(lab, server):
    run(lab, lab.check(5, OPENAI, ANTHROPIC), max_cost=1)
    assert sizes(server) == [5, 5]


def test_the_command_says_which_judge_is_asked_live(server, command):
    reviews(3).write_csv("r.csv")
    judges = f"--judge {OPENAI} --judge gemini:gemini-2.5-flash"
    done = command(
        f"run r.csv {judges} --column review --prompt Kind. --provider-batch --out o.csv"
    )
    said = " ".join(done.err.split())
    assert (done.status, sizes(server), len(server.calls)) == (0, [3], 3)
    assert f"{OPENAI}: about 3 calls at the batch price" in said
    assert said.count("asked live, at the full price") == 1


def test_without_a_workspace_a_pair_is_asked_in_both_orders_with_a_warning(server):
    server.answer = lambda call: Say("A" if "good" in next(iter(call.rows[0].values())) else "B")
    rows = [{"x": "good", "y": "bad"}, {"x": "poor", "y": "good too"}]
    asked = {"judges": ANTHROPIC, "prompt": PROMPT, "scale": "pairwise", "pair": ["x", "y"]}
    with pytest.warns(UserWarning, match="Without db="):
        batched = kappalab.run(rows, provider_batch=True, **asked).rows
    assert not server.calls
    assert batched.equals(kappalab.run(rows, **asked).rows)
    assert sorted(str(c.body) for c in server.batched) == sorted(str(c.body) for c in server.calls)
