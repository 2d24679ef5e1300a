import re
from dataclasses import replace

import polars as pl
import pytest

from kappalab.domain import Label
from kappalab.report import wording
from kappalab.report.sections import advice, provenance, summary
from kappalab.workspace.calibrating import evaluation, reports
from kappalab.workspace.demo import add_demo, add_reference_labels
from kappalab.workspace.loading import datasets
from tests.samples import RECORDED, REVIEWS, add_check, give


def report_of(ws, check):
    return reports.report(ws, evaluation.load(ws, check))


@pytest.mark.parametrize(
    ("share", "text"), [(0, "0.0%"), (1e-5, "0.1%"), (0.99999, "99.9%"), (1, "100.0%"), (None, "–")]
)
def test_rounding_never_claims_never_or_always(share, text):
    assert wording.percent(share) == text


def test_a_kappa_just_under_zero_has_no_minus_sign():
    assert wording.decimal(-0.001) == "0.00"


def test_an_undefined_kappa_is_explained(ws):
    check = add_check(ws)
    give(ws, check, "r1", Label.PASS)
    assert advice.figures(report_of(ws, check).calibration) == [
        "The judge agrees with 100.0% of 1 label: "
        "kappa is undefined, since every verdict and every label is the same."
    ]


def test_labels_that_are_not_blind_are_counted_and_kappa_is_given_without_them(ws):
    check = add_check(ws)
    for key, label in [("r1", Label.PASS), ("r2", Label.FAIL), ("r4", Label.SKIP)]:
        give(ws, check, key, label)
    datasets.preview(ws, check.dataset, unfold=True)
    give(ws, check, "r3", Label.PASS)
    report = report_of(ws, check)
    gathered = " ".join(provenance.how_gathered(report))
    for words in ("3 labels given", "1 row skipped", "2 blind labels alone, kappa is 1.00"):
        assert words in gathered
    assert "3 labels (1 not blind) of reviews.csv: kappa 0.398 (" in provenance.note(report)


def test_the_reference_labels_of_the_demo_are_called_model_labelled(ws):
    check = add_reference_labels(ws, add_demo(ws))
    report = report_of(ws, check)
    assert "model-labelled" in " ".join(provenance.how_gathered(report))
    assert "model-labelled" in summary.warnings(report)[0]


@pytest.mark.parametrize(
    ("judge", "answer"),
    [
        ("column:judge_a", "Add about 25 more rows to label: .* This table has only 6 rows."),
        ("openai:m", "Verdicts are pending: .* until a run has judged more rows."),
        ("column:blank", "Get verdicts first: .*"),
    ],
)
def test_a_small_table_with_every_row_labelled_is_not_asked_for_more_labels(ws, judge, answer):
    rows = REVIEWS.drop_nulls("human").with_columns(blank=pl.lit(""))
    panel = replace(RECORDED, judges=(judge,))
    check = add_check(ws, rows, panel, imported=(("human", "human"),))
    assert re.fullmatch(answer, advice.answer(report_of(ws, check).calibration))
