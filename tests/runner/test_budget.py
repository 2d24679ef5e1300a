import pytest

from kappalab.domain import InputError, RunError
from kappalab.workspace.calibrating import evaluation
from tests.lab import CALL_COST, JUDGE, times_asked, truth
from tests.stand_in import Status


def test_judges_together_stop_within_the_limit_and_keep_all_that_was_paid_for(lab, server):
    check = lab.check(16, JUDGE, f"{JUDGE}?temperature=1")
    with pytest.raises(RunError, match="cost limit"):
        lab.run(check, max_cost=20 * CALL_COST)
    accounts = [lab.account(check, 0), lab.account(check, 1)]
    assert 12 <= len(server.calls) <= 20
    assert sum(account.n_verdicts for account in accounts) == len(server.calls)
    assert sum(account.n_no_verdict for account in accounts) == 0
    lab.run(check, max_cost=1, batch_size=8)
    assert set(times_asked(server).values()) == {2}
    assert lab.passes(check) == truth(16)


def test_replies_far_dearer_than_the_estimate_still_stop_within_the_limit(lab, server):
    message = {"role": "assistant", "content": '{"reason": "So.", "verdict": "pass"}'}
    reply = {
        "model": "gpt-4o-mini",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 2000, "total_tokens": 2100},
    }
    server.answer = lambda call: Status(200, reply)
    check = lab.check(40)
    with pytest.raises(RunError, match="cost limit"):
        lab.run(check, max_cost=0.005)
    assert 0.003 < lab.account(check).usage.cost <= 0.005


def test_a_limit_of_nothing_makes_no_call_but_lets_a_finished_run_pass(lab, server):
    check = lab.check(3)
    with pytest.raises(RunError, match="cost limit"):
        lab.run(check, max_cost=0)
    assert not server.calls
    lab.run(check)
    assert lab.run(check, max_cost=0) == 0


def test_a_limit_on_a_model_of_unknown_price_is_refused(lab, server):
    with pytest.raises(InputError, match='price of "openai:homemade" is unknown'):
        lab.run(lab.check(3, JUDGE, "openai:homemade"), max_cost=1)
    assert not server.calls


def test_a_given_price_makes_a_budget_possible(lab):
    check = lab.check(40, "openai:homemade?price=10,50")
    with pytest.raises(RunError, match="cost limit"):
        lab.run(check, max_cost=0.02)
    usage = lab.account(check).usage
    assert 0.01 < usage.cost <= 0.02
    assert usage.cost == pytest.approx(usage.calls * 0.002)


@pytest.mark.parametrize("model", ["homemade", "gpt-4o-mini"])
def test_a_price_given_later_asks_nothing_again_and_prices_the_calls_so_far(lab, model):
    lab.run(lab.check(4, f"openai:{model}"))
    check = lab.check(4, f"mine=openai:{model}?price=10,50")
    assert lab.run(check) == 0
    assert evaluation.load(lab.ws, check).context.costs == {"mine": pytest.approx(0.002)}


@pytest.mark.parametrize("price", ["1", "1,2,3", "-1,2", "nan,1", "1,inf", "cheap,dear", "0,5,1,5"])
def test_a_price_is_two_amounts(lab, price):
    with pytest.raises(InputError, match="for a million tokens in and out"):
        lab.check(1, f"openai:homemade?price={price}")
