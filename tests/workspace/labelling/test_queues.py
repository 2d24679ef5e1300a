from dataclasses import replace
from uuid import uuid4

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import cohen_kappa_score

from kappalab.calc.codes import FAIL, NONE
from kappalab.domain import HoldOut, Label, Overlap, Panel, Queue
from kappalab.report import wording
from kappalab.report.sections import advice, agreement, provenance
from kappalab.workspace.calibrating import evaluation, reports
from kappalab.workspace.defining import checks
from kappalab.workspace.labelling import label_log, labels, live_figures, queues
from kappalab.workspace.labelling.queues import serve
from tests.samples import PROMPT, add_check, give
from tests.scaled import PAIR, check_on

SIZE = 3000
_rng = np.random.default_rng(7)
TRUTH = _rng.random(SIZE) > 0.03
GOOD = TRUTH ^ (_rng.random(SIZE) < 0.01)
POOR = TRUTH ^ (_rng.random(SIZE) < 0.2)
RARE_FAILS = pl.DataFrame({"id": range(SIZE), "review": "a text", "good": GOOD, "poor": POOR})
BOTH = Panel(("column:good", "column:poor"), PROMPT, ("review",))


def give_each(ws, check, numbers, label_of, **fields):
    given = [
        label_log.Submission(uuid4().hex, check.id, str(n), label_of(n), **fields) for n in numbers
    ]
    label_log.record(ws, given)


def label_truly(ws, check, queue, rounds):
    for _ in range(rounds):
        rows = serve(ws, check, queue).rows
        [chosen_by] = {row.asks[0].chosen_by for row in rows}
        numbers, asked = [int(row.key) for row in rows], {"queue": queue, "chosen_by": chosen_by}
        give_each(ws, check, numbers, lambda n: Label.PASS if TRUTH[n] else Label.FAIL, **asked)


def test_the_informative_queue_finds_rare_fails_and_the_report_allows_for_it(ws):
    check = add_check(ws, RARE_FAILS, BOTH)
    label_truly(ws, check, Queue.INFORMATIVE, rounds=3)
    report = reports.report(ws, evaluation.load(ws, check))
    calibration = report.calibration
    assert calibration.false_pass + calibration.true_fail >= 3 * 150 * 0.03  # three times chance
    assert calibration.to_dict()["random_sample"] is False
    estimate = calibration.findings.whole_table.panel.kappa
    truth = cohen_kappa_score(TRUTH, GOOD & POOR)
    assert estimate.low <= truth <= estimate.high
    assert abs(estimate.value - truth) < abs(calibration.kappa - truth)
    lead, why = advice.figures(calibration)
    assert f"kappa is {wording.kappa(estimate.value)} (" in advice.answer(calibration)
    assert lead.startswith("Estimated for the whole table: agreement") and "kappa" not in lead
    assert "the queue favoured disputed and rare verdicts" in why
    assert "favours disputed and rare verdicts (150)" in provenance.how_gathered(report)[0]
    assert f"kappa {wording.kappa(estimate.value)} (" in provenance.note(report)


def test_estimates_stay_the_same_when_the_judge_that_chose_the_rows_is_dropped(ws):
    check = add_check(ws, RARE_FAILS, BOTH)
    label_truly(ws, check, Queue.INFORMATIVE, rounds=3)
    before = evaluation.load(ws, check).calibration.findings.whole_table.pass_rate
    check = checks.save(ws, replace(check, panel=replace(BOTH, judges=("column:poor",))))
    after = evaluation.load(ws, check).calibration.findings.whole_table.pass_rate
    assert after.value == pytest.approx(before.value, abs=0.003)
    assert after.low <= TRUTH.mean() <= after.high


def test_with_no_finished_judge_the_informative_queue_is_the_random_one(ws):
    check = add_check(ws, RARE_FAILS, Panel(("openai:m",), PROMPT, ("review",)))
    assert serve(ws, check, Queue.INFORMATIVE).rows == serve(ws, check, Queue.RANDOM).rows


@pytest.fixture
def slipped(ws):
    """Twenty rows that both judges get right, with a slip of the finger on row 4."""
    even = [n % 2 == 0 for n in range(20)]
    rows = pl.DataFrame({"id": range(20), "review": "a text", "good": even, "poor": even})
    check = add_check(ws, rows, BOTH)
    given = [Label.PASS if even[n] and n != 4 else Label.FAIL for n in range(20)]
    give_each(ws, check, range(20), given.__getitem__, note="first")
    evaluation.show_figures(ws, evaluation.load(ws, check))
    return check


def test_a_recheck_hides_the_opposed_row_among_others_and_reports_before_and_after(ws, slipped):
    rows = serve(ws, slipped, Queue.RECHECK).rows
    assert len(rows) == 9
    assert "4" in [row.key for row in rows]
    assert {(ask.label, ask.note) for row in rows for ask in row.asks} == {(None, "")}
    for done, row in enumerate(rows, 1):
        label = Label.FAIL if int(row.key) % 2 else Label.PASS
        give(ws, slipped, row.key, label, queue=Queue.RECHECK)
        assert serve(ws, slipped, Queue.RECHECK).rows == rows[done:]

    report = reports.report(ws, evaluation.load(ws, slipped))
    [section] = agreement.recheck(report)
    assert section.answer == ["1 of 9 rechecked labels changed."]
    assert [line["Agreement"] for line in section.tables[0]] == ["95.0%", "100.0%"]
    assert report.calibration.n_not_blind == 0


@pytest.mark.parametrize("second", [Label.SKIP, None])
def test_a_recheck_that_is_skipped_or_undone_leaves_the_first_label(ws, slipped, second):
    give(ws, slipped, "4", Label.PASS, queue=Queue.RECHECK)
    give(ws, slipped, "4", second, queue=Queue.RECHECK)
    given = labels.current(ws, slipped)
    assert (given.own[4].label, given.codes[4], given.skipped) == (Label.FAIL, FAIL, [])


def test_a_recheck_of_a_row_whose_verdicts_were_read_is_not_blind(ws, slipped):
    evaluation.show_rows(ws, evaluation.load(ws, slipped), [4])
    give(ws, slipped, "4", Label.PASS, queue=Queue.RECHECK)
    assert evaluation.load(ws, slipped).calibration.n_not_blind == 1


def test_a_recheck_leaves_held_out_rows_alone(ws, slipped):
    check = checks.save(ws, replace(slipped, hold_out=HoldOut()))
    give_each(ws, check, range(20), lambda n: Label.PASS if n % 2 else Label.FAIL)
    held_out = evaluation.load(ws, check).context.held_out
    served = sorted(int(row.key) for row in serve(ws, check, Queue.RECHECK).rows)
    assert 0 < len(served) < 20
    assert served == np.flatnonzero(~held_out).tolist()


def test_rechecking_anothers_label_opens_a_dispute_and_is_no_measure_of_agreement(ws, slipped):
    give(ws.acting_as("Ann", ws.role), slipped, "4", Label.PASS, queue=Queue.RECHECK)
    given = labels.current(ws, slipped)
    assert (list(given.by_reviewer), given.disputed[4], given.codes[4]) == (["local"], True, NONE)


def test_a_skipped_row_comes_back_only_while_anothers_label_on_it_is_unseen(ws):
    check = add_check(ws, overlap=Overlap(1))
    give(ws, check, "r1", Label.SKIP)
    give(ws.acting_as("Ann", ws.role), check, "r1", Label.FAIL)
    assert [row.key for row in serve(ws, check, Queue.SKIPPED).rows] == ["r1"]
    assert live_figures.show(ws, check).calibration.n_labeled == 0
    evaluation.show_rows(ws, evaluation.load(ws, check), [0])
    assert serve(ws, check, Queue.SKIPPED).rows == []


@pytest.mark.parametrize(
    "scale", ["0-5", [f"class {n}" for n in range(16)], PAIR], ids=["grades", "classes", "pairs"]
)
def test_every_queue_and_the_live_figures_work_on_any_scale(ws, scale):
    check = check_on(ws, scale, 60)
    values = check.panel.scale.values
    give_each(ws, check, range(20), lambda n: values[n % len(values)])
    give(ws, check, "20", Label.SKIP)

    def keys(queue):
        return {int(row.key) for row in queues.serve(ws, check, queue).rows}

    assert (keys(Queue.SKIPPED), keys(Queue.INFORMATIVE)) == ({20}, set(range(21, 60)))
    assert {5} <= keys(Queue.RECHECK) <= set(range(20))
    shown = live_figures.show(ws, check).calibration
    assert (shown.n_labeled, shown.agreement) == (20, 0.8)
