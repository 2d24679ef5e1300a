"""Advice is only of what can be done with the judge and the table at hand."""

import re
from dataclasses import replace

import numpy as np
import pytest

from kappalab.calc.calibration import calibrate
from kappalab.calc.codes import NONE
from kappalab.calc.context import Context
from kappalab.domain import PASS_FAIL, Aggregate, Panel, Tuning
from kappalab.report.sections import advice, provenance
from kappalab.report.steps import Step, advised
from kappalab.report.wording import with_interval
from kappalab.scales import PAIRWISE, parse
from kappalab.workspace.calibrating import evaluation, reports
from tests.samples import PROMPT, add_check

LENGTHS = {"longer": np.resize(np.int8([0, 0, 2, 2]), 120)}
ERRING = {
    "false passes": (PASS_FAIL, [1, 1, 1, 0] * 30, [1, 0, 1, 0] * 30, {}),
    "false fails": (PASS_FAIL, [1, 0, 0, 0] * 30, [1, 0, 1, 0] * 30, {}),
    "harsher": (parse("1-5"), [0, 1, 2, 3] * 30, [1, 2, 3, 4] * 30, {}),
    "mix-up": (parse("a,b,c"), [0, 0, 2] * 40, [0, 1, 2] * 40, {}),
    "Position bias": (PAIRWISE, [0] * 120, [0, 2] * 60, LENGTHS),
    "Length bias": (PAIRWISE, [0, 0, 2, 2] * 30, [0, 2] * 60, LENGTHS),
}


def held(scale, verdicts, labels, judges=("j",), **context):
    given = dict.fromkeys(judges, np.int8(verdicts))
    context = Context(scale=scale, **context)
    return calibrate(given, np.int8(labels), Aggregate.MAJORITY, context=context)


def all_said(calibration):
    paragraphs = (sentence for each in advice.paragraphs(calibration) for sentence in each)
    return " ".join([advice.answer(calibration), *paragraphs, *calibration.warnings])


@pytest.mark.parametrize("error", ERRING)
def test_rewording_is_advised_only_for_a_judge_that_reads_the_words(error):
    *table, context = ERRING[error]
    recorded = all_said(held(*table, **context))
    assert error in recorded
    assert not re.search("prompt|rubric", recorded)
    assert re.search("prompt|rubric", all_said(held(*table, instructed=["j"], **context)))
    mixed = all_said(held(*table, ("j", "k"), instructed=["k"], **context))
    assert re.search("[Ff]or k, [^.]*(prompt|rubric)", mixed)


@pytest.mark.parametrize("n_labels", [12, 60, 120])
@pytest.mark.parametrize("is_random", [True, False])
def test_kappa_is_stated_once(n_labels, is_random):
    scale, verdicts, labels, _ = ERRING["false passes"]
    labels = labels[:n_labels] + [NONE] * (120 - n_labels)
    found = held(scale, verdicts, labels, chosen_by=[] if is_random else [np.int8(verdicts)])
    assert all_said(found).count(with_interval(found.findings.kappa())) == 1


def test_the_judges_of_a_check_are_known_by_what_can_be_done_about_them(ws):
    judges = ("openai:m", "column:judge_a", "rule:length?max=9", "similar")
    known = evaluation.load(ws, add_check(ws, panel=Panel(judges, PROMPT, ("review",)))).context
    assert (known.instructed, known.recorded) == (["openai:m"], ["column:judge_a"])


def test_a_recorded_judge_was_measured_by_a_criterion_and_by_no_prompt(ws):
    facts = provenance.facts(reports.report(ws, evaluation.load(ws, add_check(ws))))
    assert (facts["Criterion"], facts.keys() & {"Prompt", "Aggregate"}) == ([PROMPT], set())


@pytest.mark.parametrize(
    ("judge", "is_read"),
    [
        ("rule:length?max=9", False),
        ("openai:m", True),
        ("local:m", True),
        ("local:m?claim=id", False),
    ],
)
def test_the_prompt_is_given_only_if_a_judge_reads_it(ws, judge, is_read):
    check = add_check(ws, panel=Panel((judge,), PROMPT, ("review",)))
    facts = provenance.facts(reports.report(ws, evaluation.load(ws, check)))
    assert ("Prompt" in facts) == is_read


def test_only_a_column_is_told_to_swap_its_words():
    table = PASS_FAIL, [0, 1] * 30, [1, 0] * 30
    assert "column:NAME?pass=0" in all_said(held(*table, recorded=["j"]))
    assert "clearly negative" in (said := all_said(held(*table, instructed=["j"])))
    assert "column:" not in said


@pytest.mark.parametrize("n_examples", [0, 2])
def test_with_every_row_labelled_nothing_asks_for_more_labels(n_examples):
    verdicts, tuning = (
        [1] * 38 + [0] * 2 + [1] * n_examples,
        Tuning(("panel",), ("j",), 40),
    )
    labels = verdicts[:40] + [NONE] * n_examples
    unused = np.arange(len(labels)) >= 40
    found = held(PASS_FAIL, verdicts, labels, tuning=tuning, held_out=unused)
    said = all_said(replace(found, n_examples=n_examples))
    for words in ("Every row is labelled", "Hardly any labels", "this table does not have"):
        assert words in said
    assert not re.search("Label (until|more|about)", said)
    assert advised(replace(found, n_examples=n_examples)) is not Step.LABEL
    assert "Label until" in all_said(held(PASS_FAIL, [*verdicts, 1], [*labels, NONE]))


def test_a_judge_that_has_too_few_labels_to_learn_from_is_helped_by_more():
    table = PASS_FAIL, [NONE] * 60, [1, 0] + [NONE] * 58
    assert advice.decision(held(*table, learners=["j"])) == "Label about 30 more"
    assert advice.decision(held(*table)) == "Get verdicts first"


@pytest.mark.parametrize(("other", "is_offered"), [([1, 0, 1, 0], True), ([1, 0, 0, 0], False)])
def test_another_aggregate_is_advised_only_where_it_would_do_better(other, is_offered):
    lax, labels = np.int8([1, 1, 1, 0] * 30), np.int8([1, 0, 1, 0] * 30)
    given = {"a": lax, "b": lax, "c": np.int8(other * 30)}
    assert (
        'aggregate "all"' in all_said(calibrate(given, labels, Aggregate.MAJORITY))
    ) == is_offered
