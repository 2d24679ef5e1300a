import json
from dataclasses import replace

import polars as pl
import pytest

import kappalab
from kappalab.domain import Cause, Example, Panel, RunError
from kappalab.runner.budget import Budget
from kappalab.runner.job import finish
from kappalab.runner.options import RunOptions
from kappalab.scales import PAIRWISE
from kappalab.workspace.calibrating import evaluation
from kappalab.workspace.defining import checks
from kappalab.workspace.judging import runs
from kappalab.workspace.loading import datasets
from tests.lab import CALL_COST, JUDGE
from tests.stand_in import Say

ROWS = pl.DataFrame(
    {
        "old": [f"{'good' if n % 2 else 'poor'} {n}" for n in range(12)],
        "new": [f"{'poor' if n % 2 else 'good'} {n}" for n in range(12)],
        "human": ["B", "A"] * 6,
    }
)
PANEL = Panel((JUDGE,), "Is better.", scale=replace(PAIRWISE, pair=("old", "new")))


def rightly(call):
    return Say(["A" if "good" in row["A"] else "B" for row in call.rows])


def pairs(lab, panel=PANEL):
    table = datasets.prepare("pairs", ROWS)
    lab.server.answer = rightly
    return checks.set_up(lab.ws, table, panel, None, (("human", "human"),))


@pytest.mark.filterwarnings("ignore:.*copy of the labels")
def test_a_judge_that_always_says_a_gives_ties_and_is_told_so(llm, command):
    llm.answer = lambda call: Say("A")
    ROWS.write_csv("pairs.csv")
    line = "calibrate pairs.csv --labels human --scale pairwise --pair old --pair new --json"
    found = json.loads(command(f"{line} --judge {JUDGE} --prompt Better. --batch-size 12").out)
    in_memory = kappalab.calibrate(
        ROWS, "human", JUDGE, "Better.", scale="pairwise", pair=["old", "new"], batch_size=12
    ).to_dict()
    for figures in (found, in_memory):
        assert (figures["bias"]["consistency"], figures["bias"]["first_position_rate"]) == (0, 1)
        assert figures["confusion"] == [[0, 6, 0], [0, 0, 0], [0, 6, 0]]
        assert any("position bias" in warning for warning in figures["warnings"])
    assert sum(len(call.rows) for call in llm.calls) == 2 * 24


def test_each_order_is_a_call_that_is_forecast_counted_and_cached(lab):
    check = pairs(lab)
    assert runs.plans(lab.ws, check, RunOptions(batch_size=5))[0].estimate().calls == 6
    assert (lab.run(check), lab.last_run(check).n_total, lab.run(check)) == (24, 24, 0)
    results = lab.results(check)
    assert [result.value for result in results] == ROWS["human"].to_list()
    assert results[0].reason.splitlines() == [
        'With "old" shown as A, it chose "new". The stand-in says B.',
        'With "new" shown as A, it chose "new". The stand-in says A.',
    ]
    assert evaluation.load(lab.ws, check).context.costs[JUDGE] == pytest.approx(2 * CALL_COST)
    assert lab.run(check, repeats=2, batch_size=6) == 4
    flips = lab.account(check).flips
    assert (flips.n_repeated, flips.n_flipped) == (12, 0)


def test_a_row_is_pending_until_both_orders_are_in(lab):
    check = pairs(lab)
    with pytest.raises(RunError, match="budget"):
        finish(runs.start(lab.ws, check, RunOptions(1), budget=Budget(None, [], max_calls=5)))
    assert lab.account(check).n_pending == lab.results(check).count(None) == 10
    lab.run(check, batch_size=12)
    assert sum(len(call.rows) for call in lab.server.calls) == 24


def test_one_order_without_a_verdict_leaves_none_and_is_retried_alone(lab):
    check = pairs(lab)
    lab.server.answer = lambda call: Say("C") if call.rows[0]["A"] == "good 0" else rightly(call)
    lab.run(check)
    assert lab.account(check).causes == {Cause.UNREADABLE: 1}
    assert 'With "new" shown as A, it gave no verdict' in lab.results(check)[0].detail
    lab.server.answer = rightly
    assert (lab.run(check, retry=True), lab.results(check)[0].value) == (1, "B")


def test_a_trial_asks_both_orders_and_a_run_goes_on_from_it(lab):
    check = pairs(lab)
    lab.server.answer = lambda call: Say("B")
    tried = runs.trial(lab.ws, check)[JUDGE]
    assert [(reply.results[0].value, reply.usage.calls) for reply in tried] == [("tie", 2)] * 3
    lab.run(check, batch_size=12)
    assert sum(len(call.rows) for call in lab.server.calls) == 24


def test_an_example_of_a_pair_leaves_the_figures(lab):
    example = Example((("old", "poor 0"), ("new", "good 0")), "B")
    check = pairs(lab, replace(PANEL, examples=(example,)))
    assert evaluation.load(lab.ws, check).examples.tolist() == [True] + [False] * 11
