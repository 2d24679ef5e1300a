from functools import partial

import polars as pl
import pytest

import kappalab
from kappalab.domain import RunError
from tests.lab import JUDGE, PROMPT, reviews, rightly, times_asked, truth
from tests.stand_in import Status


def calibrate(rows, labels, **options):
    return kappalab.calibrate(rows, labels, JUDGE, PROMPT, "review", **options).to_dict()


@pytest.mark.filterwarnings("ignore:.*copy of the labels")
def test_a_frame_is_judged_once_for_equal_rows_and_leaves_no_file(server, tmp_path):
    figures = calibrate(pl.concat([reviews(6)] * 2), truth(6) * 2)
    assert (figures["n_labeled"], figures["kappa"], len(server.calls)) == (12, 1, 6)
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore:.*copy of the labels")
def test_a_sample_holds_the_same_rows_with_and_without_a_workspace(server):
    calibrate(reviews(30), truth(30), sample=5)
    calibrate(reviews(30), truth(30), sample=5, db="kappalab.db")
    assert list(times_asked(server).values()) == [2] * 5


@pytest.mark.parametrize("db", [None, "kappalab.db"])
@pytest.mark.parametrize("with_labels", [False, True])
def test_a_judge_that_cannot_finish_hands_over_what_was_paid_for(server, db, with_labels):
    server.answer = lambda call: rightly(call) if len(server.calls) <= 4 else Status(401)
    judge = partial(kappalab.calibrate, labels=[True] * 6) if with_labels else kappalab.run
    with pytest.raises(RunError, match="key was refused") as raised:
        judge(reviews(6), judges=JUDGE, prompt=PROMPT, columns="review", concurrency=1, db=db)
    paid = raised.value.verdicts.rows.drop_nulls("verdict")
    assert len(paid) == 4
    for row in paid.iter_rows(named=True):
        assert row["verdict"] == ("pass" if "good" in row["review"] else "fail")
        assert row[f"reason:{JUDGE}"] == f"The stand-in says {row['verdict']}."


def test_the_rows_of_a_run_have_the_same_reasons_with_and_without_a_workspace(server):
    rows = reviews(6).with_columns(grader=pl.Series(truth(6)))
    in_memory, stored = (
        kappalab.run(rows, ["column:grader", JUDGE], PROMPT, "review", db=db).rows
        for db in (None, "kappalab.db")
    )
    assert in_memory.equals(stored)
    assert stored[f"reason:{JUDGE}"][0] == "The stand-in says pass."
