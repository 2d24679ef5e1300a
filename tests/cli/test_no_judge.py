"""`calibrate` on labels alone."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import kappalab
from kappalab.calc.codes import NONE
from kappalab.calc.estimation.whole_table import whole_table
from kappalab.domain import Aggregate


@pytest.fixture(autouse=True)
def table(isolated):
    pl.DataFrame(
        {
            "text": [f"Row {n}" for n in range(400)],
            "half": ["even", "odd"] * 200,
            "ok": [bool(n % 4) if n < 80 else None for n in range(400)],
            "grade": [n % 4 + 1 for n in range(400)],
            "lenient": [True] * 400,
            "right": [bool(n % 4) for n in range(400)],
        }
    ).write_csv("rows.csv")


def test_labels_alone_give_a_pass_rate_and_no_kappa(command, ws):
    done = command("calibrate rows.csv --labels ok --by half --json")
    found = json.loads(done.out)
    rate = found["whole_table"]["pass_rate"]
    assert (done.status, found["kappa"], found["judges"]) == (0, None, {})
    assert rate["value"] == pytest.approx(0.75, abs=0.01)
    assert (rate["low"], rate["high"]) == pytest.approx((0.66, 0.83), abs=0.025)
    assert [part["pass_rate"]["value"] for part in found["slices"]["half"]] == [0.5, 1]


@pytest.mark.parametrize("out", ["r.html", "r.md", "r.json"])
def test_every_report_is_written(command, ws, out):
    done = command(f"calibrate rows.csv --labels ok --report {out}")
    assert (done.status, "80 labels and no judge" in done.out) == (0, True)
    assert ("pass_rate" if "json" in out else "80 labels and no judge") in Path(out).read_text()


def test_a_gate_on_kappa_does_not_pass_for_want_of_a_judge(command, ws):
    assert command("calibrate rows.csv --labels ok --min-kappa 0.1").status == 1


def test_grades_that_every_row_has_are_counted():
    found = kappalab.calibrate("rows.csv", "grade", scale="1-4")
    assert found.to_dict()["shares"]["3"] | {"n_rows": 0} == {
        "value": 0.25,
        "low": 0.25,
        "high": 0.25,
        "n_rows": 0,
    }
    assert "that is a count" in found._repr_html_()


def test_each_judge_has_its_own_slices(command, ws):
    line = "calibrate rows.csv --labels ok --judge column:lenient --judge column:right"
    judges = json.loads(command(f"{line} --by half --json").out)["judges"]

    def of(judge, figure):
        return [part[figure] for part in judges[f"column:{judge}"]["slices"]["half"]]

    assert of("lenient", "judged_pass_rate") == [1, 1]
    assert of("right", "judged_pass_rate") == [0.5, 1]
    assert [found["value"] for found in of("lenient", "agreement")] == [0.5, 1]
    assert of("lenient", "flag") == ["worse", "better"] and of("right", "flag") == [None, None]


@pytest.mark.parametrize("share", [0.05, 0.5, 0.9])
def test_the_interval_holds_the_tables_pass_rate(share):
    rng, held = np.random.default_rng(0), 0
    for _ in range(100):
        truth = (rng.random(1000) < share).astype(np.int8)
        labels = np.where(np.arange(1000) < 50, truth, NONE).astype(np.int8)
        rate = whole_table({}, labels, Aggregate.ALL).pass_rate
        held += rate.low <= truth.mean() <= rate.high
    assert held >= 90
