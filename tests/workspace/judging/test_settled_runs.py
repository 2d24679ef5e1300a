import json
from dataclasses import replace

import polars as pl
import pytest

import kappalab
from kappalab.calc.codes import PENDING, decided
from kappalab.domain import Aggregate, InputError, NoVerdictRule, RunError, RunState
from kappalab.runner.options import RunOptions
from kappalab.workspace.calibrating import evaluation, exports
from kappalab.workspace.defining import checks
from kappalab.workspace.judging import runs
from tests.lab import CALL_COST, PROMPT, numbers, reviews
from tests.stand_in import Say, Status

A, B, C = MODELS = ["gpt-4o-mini", "gpt-4o", "gpt-4.1"]  # litellm is slower on unlisted ones
JUDGES = [f"{n}=openai:{model}?price=0.15,0.6" for n, model in zip("abc", MODELS, strict=True)]
N_ROWS = 48
OPTIONS = {"settle": True, "concurrency": 1}  # which makes rounds of 16 rows
AT_ONCE = {"settle": True, "batch_size": N_ROWS}  # one round, and one call for each judge


def says(model, number):
    """The first two differ on every fourth row."""
    if model == C:
        return number % 5 > 1
    return (number % 3 == 0) != (model == B and number % 4 == 0)


def full(rule=lambda votes: sum(votes) > 1):
    return [int(rule([says(model, n) for model in MODELS])) for n in range(N_ROWS)]


def asked_of(server, model):
    return sorted(n for call in server.calls if call.model == model for n in numbers(call))


@pytest.fixture(autouse=True)
def three_minds(server):
    server.answer = lambda call: [says(call.model, n) for n in numbers(call)]


def with_labels(n_labels):
    human = [n % 3 == 0 if n < n_labels else None for n in range(N_ROWS)]
    return reviews(N_ROWS).with_columns(human=pl.Series(human))


def test_the_last_judge_gets_the_disputed_and_the_labelled_rows(lab, server):
    check = lab.check(with_labels(3), *JUDGES, labels="human", no_verdict=NoVerdictRule.FAIL)
    lab.run(check, **OPTIONS)
    now, account, run = (
        evaluation.load(lab.ws, check),
        lab.account(check, 2),
        lab.last_run(check, 2),
    )
    assert asked_of(server, C) == sorted({1, 2, *range(0, N_ROWS, 4)})
    assert (now.panel.tolist(), now.is_judged) == (full(), True)
    assert (account.n_verdicts, account.n_not_asked, account.n_pending) == (14, 34, 0)
    assert (run.state, run.n_done, run.n_total) == (RunState.DONE, 14, 14)
    row = exports.rows_with_verdicts(lab.ws, now, with_labels=False).row(5, named=True)
    assert (row["verdict"], row["verdict:c"]) == ("fail", None)
    assert row["reason:c"].startswith("Not asked.")
    assert not any(plan.n_questions for plan in runs.plans(lab.ws, check, RunOptions(settle=True)))
    assert lab.run(check, **OPTIONS) == 0
    lab.run(check, batch_size=N_ROWS)
    assert [asked_of(server, model) for model in MODELS] == [list(range(N_ROWS))] * 3
    assert evaluation.load(lab.ws, check).settling is None


def test_a_row_that_gets_a_label_later_is_asked_by_the_next_run(lab, server):
    check = lab.check(with_labels(8), *JUDGES)
    lab.run(check, **AT_ONCE)
    check = checks.save(lab.ws, replace(check, imported=(("human", "human"),)))
    before = evaluation.load(lab.ws, check).calibration
    assert (before.n_labeled, before.judges["c"].kappa) == (8, None)
    assert (lab.account(check, 2).n_pending, lab.run(check, **OPTIONS)) == (6, 6)
    assert evaluation.load(lab.ws, check).calibration.judges["c"].n_labeled == 8


def test_another_aggregate_reopens_rows_and_the_next_run_closes_them(lab):
    check = lab.check(N_ROWS, *JUDGES)
    lab.run(check, **AT_ONCE)
    check = checks.save(lab.ws, replace(check, panel=replace(check.panel, aggregate=Aggregate.ALL)))
    panel = evaluation.load(lab.ws, check).panel.tolist()
    reopened = [n for n in range(N_ROWS) if says(A, n) and says(B, n)]
    assert panel == [PENDING if n in reopened else code for n, code in enumerate(full(all))]
    assert lab.run(check, **OPTIONS) == len(reopened)
    assert evaluation.load(lab.ws, check).panel.tolist() == full(all)


def test_a_cost_limit_buys_whole_rows_and_not_one_judge(lab):
    check = lab.check(128, *JUDGES)
    with pytest.raises(RunError, match="cost limit"):
        lab.run(check, **OPTIONS, max_cost=120 * CALL_COST)
    assert decided(evaluation.load(lab.ws, check).panel).sum() >= 32


def test_a_judge_that_cannot_run_holds_up_no_other(lab, server):
    rightly = server.answer
    server.answer = lambda call: Status(401, "No") if call.model == A else rightly(call)
    check = lab.check(33, *JUDGES)  # three rounds, one more than may be under way
    with pytest.raises(RunError, match='Judge "a"'):
        lab.run(check, **OPTIONS)
    assert asked_of(server, C) == list(range(33))


def test_equal_cells_are_asked_about_if_one_of_their_rows_needs_it(lab, server):
    rows = pl.DataFrame(
        {"review": ["good 3"] * 40 + ["bad 1"], "old": [False] * 39 + [True, False]}
    )
    check = lab.check(rows, "column:old", JUDGES[0], aggregate=Aggregate.ALL)
    lab.run(check, **OPTIONS)
    assert asked_of(server, A) == [3]
    assert evaluation.load(lab.ws, check).panel.tolist() == [0] * 39 + [1, 0]


def test_verdicts_borrowed_from_a_settled_dataset_are_no_sample_of_this_one(lab):
    lab.run(lab.check(N_ROWS, *JUDGES), **AT_ONCE)
    other = lab.check(N_ROWS + 1, JUDGES[2])
    lab.run(other, sample=1)
    assert evaluation.load(lab.ws, other).calibration.findings.is_partial(None)


@pytest.mark.parametrize("db", [None, "settled.db"])
@pytest.mark.parametrize(
    ("scale", "values", "aggregate"),
    [
        ({"scale": "1-3"}, "123", "any"),
        ({"scale": "x,y,z"}, "xyz", "majority"),
        ({"scale": "pairwise", "pair": ["review", "other"]}, ["A", "tie", "B"], "majority"),
    ],
)
def test_the_api_gives_a_full_runs_verdicts_for_fewer_questions(
    server, scale, values, aggregate, db
):
    def verdict(model, row):
        number = int(max(row.values()).split()[1])
        place = (number + (model == B and number % 4 == 0)) % 3
        return values[2 - place if row.get("A") == "-" else place]

    def run(**options):
        server.calls.clear()
        found = kappalab.run(rows, JUDGES, PROMPT, columns, aggregate, **scale, **options)
        return found.rows["verdict"].to_list(), sum(len(call.rows) for call in server.calls)

    server.answer = lambda call: Say([verdict(call.model, row) for row in call.rows])
    rows = reviews(12).with_columns(other=pl.lit("-"))
    columns = None if "pair" in scale else "review"
    (whole, n_all), (settled, n_needed) = run(batch_size=12), run(**AT_ONCE, db=db)
    assert settled == whole
    assert n_needed < 0.9 * n_all


def test_the_command_says_what_was_not_asked_and_calls_nothing_pending(server, command):
    reviews(N_ROWS).write_csv("reviews.csv")
    judges = " ".join(f"--judge {judge}" for judge in JUDGES)
    options = f"--settle --batch-size {N_ROWS} --json"
    done = command(f"run reviews.csv {judges} --column review --prompt Kind. {options}")
    found = json.loads(done.out)
    assert [len(asked_of(server, model)) for model in MODELS] == [48, 48, 12]
    assert (done.status, found["n_pass"], found["warnings"]) == (0, sum(full()), [])
    assert (found["n_pending"], found["judges"]["c"]["n_not_asked"]) == (0, 36)
    assert "c: 12 verdicts, not needed on 36 settled rows;" in done.err


def test_a_panel_that_learns_from_its_judges_asks_them_all(lab, server):
    lab.run(lab.check(8, *JUDGES, "learned", aggregate=Aggregate.ALL), **AT_ONCE)
    assert [asked_of(server, model) for model in MODELS] == [list(range(8))] * 3


def test_repeats_are_refused():
    with pytest.raises(InputError, match="either the settling or the repeats"):
        RunOptions(settle=True, repeats=2)


@pytest.mark.filterwarnings("ignore:Column")
def test_systems_are_judged_as_after_a_full_run():
    rows = with_labels(24).with_columns(model=pl.Series(["old", "new"] * (N_ROWS // 2)))
    whole, settled = (
        kappalab.compare_systems(
            rows, "human", JUDGES, PROMPT, "review", system="model", **options
        ).to_dict()
        for options in ({"batch_size": N_ROWS}, AT_ONCE)
    )
    assert settled["pairs"][0]["judged_difference"] == whole["pairs"][0]["judged_difference"]
    assert settled["warnings"] == whole["warnings"]
