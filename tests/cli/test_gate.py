import json
from pathlib import Path

import polars as pl
import pytest

import kappalab

# Kappa 0.8, and both error rates 0.1.
ROWS = pl.DataFrame(
    {"ok": [True] * 50 + [False] * 50, "j": [True] * 45 + [False] * 50 + [True] * 5}
).with_row_index("n")
CALIBRATE = "calibrate rows.csv --labels ok --judge column:j"


def without(column, rows):
    return ROWS.with_columns(pl.when(~rows).then(column).alias(column))


@pytest.fixture(autouse=True)
def rows(isolated):
    ROWS.write_csv("rows.csv")


@pytest.mark.parametrize(
    ("limits", "missed"),
    [
        (
            "--min-kappa 0.8 --max-false-pass-rate 0.1 --max-false-fail-rate 0.1 --min-labels 100",
            [],
        ),
        ("--min-kappa 0.801", ["kappa"]),
        ("--max-false-pass-rate 0.09 --min-labels 101", ["false_pass_rate", "n_labeled"]),
        ("--max-false-fail-rate 0", ["false_fail_rate"]),
        ("--min-kappa 0.75 --max-false-pass-rate 0.15 --sure", ["kappa", "false_pass_rate"]),
        ("--min-kappa 0.6 --max-false-fail-rate 0.3 --sure", []),
    ],
)
def test_the_status_and_the_json_name_the_limits_that_are_missed(command, ws, limits, missed):
    done = command(f"{CALIBRATE} {limits} --json --report report.md")
    gate = json.loads(done.out)["gate"]
    assert [miss["figure"] for miss in gate["misses"]] == missed
    assert (done.status, gate["passed"]) == (int(bool(missed)), not missed)
    assert all(miss["message"] in done.err for miss in gate["misses"])
    assert Path("report.md").exists()


def test_the_gate_reads_the_whole_table_and_not_the_labelled_rows():
    lopsided = without("ok", pl.col("j") & (pl.col("n") % 5 > 0))
    found = kappalab.calibrate(lopsided, "ok", "column:j")
    whole, advice = found.to_dict()["whole_table"]["kappa"], found.to_dict()["advice"]
    assert abs(whole["value"] - found.kappa) > 0.03
    for sure, value in ((False, whole["value"]), (True, advice["kappa_interval"][0])):
        found.require(min_kappa=value, sure=sure)
        with pytest.raises(AssertionError, match="below"):
            found.require(min_kappa=value + 1e-6, sure=sure)
    assert advice["kappa_interval"][0] <= whole["low"]


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (ROWS.head(45), "Kappa is undefined"),
        (without("ok", pl.col("n") < 100), "Kappa is undefined"),
        (without("ok", pl.col("n") >= 45), "Kappa is undefined"),
        (without("j", pl.col("n") < 11), "no verdict on 11 of 100 rows"),
    ],
)
def test_any_gate_is_missed_without_a_kappa_or_with_many_rows_unjudged(command, ws, table, words):
    table.write_csv("rows.csv")
    assert command(CALIBRATE).status == 0
    done = command("calibrate --min-labels 0")
    assert (done.status, words in done.err) == (1, True)


def test_a_tenth_of_the_rows_may_have_no_verdict():
    kappalab.calibrate(without("j", pl.col("n") < 10), "ok", "column:j").require(min_kappa=0.5)


def test_a_run_that_does_not_finish_outranks_a_missed_gate(command, ws, llm):
    judge = "--judge openai:gpt-4o-mini --prompt P --column n --max-cost 0"
    assert command(f"calibrate rows.csv --labels ok {judge} --min-kappa 0.5").status == 3


def test_with_all_every_check_is_reported_and_must_pass(command, ws):
    command(f"{CALIBRATE} --name good")
    command("calibrate rows.csv --labels ok --judge 'score:n>=0' --name lax")
    done = command("calibrate --all --min-kappa 0.5 --json --report all.html")
    passed = {name: c["gate"]["passed"] for name, c in json.loads(done.out)["checks"].items()}
    assert (done.status, passed) == (1, {"good": True, "lax": False})
    assert "lax: Kappa is 0.00, below 0.5." in done.err
    assert all(name in Path("all.html").read_text() for name in passed)
    assert all(name in command("calibrate --all").out for name in passed)


def test_a_baseline_shows_the_figures_and_settings_that_moved(command, ws):
    command(f"{CALIBRATE} --name c --prompt Old --report before.json")
    assert (
        "No figure has drifted since the baseline.\n"
        in command("calibrate --baseline before.json").out
    )
    ROWS.with_columns(j=pl.col("j") | (pl.col("n") >= 85)).write_csv("rows.csv")
    done = command(f"{CALIBRATE} --name c --prompt New --baseline before.json --json")
    drift = json.loads(done.out)["drift"]
    assert {moved["figure"]: moved["change"] for moved in drift["figures"]} == pytest.approx(
        {"kappa": -0.2, "agreement": -0.1, "false_pass_rate": 0.2}
    )
    assert (done.status, drift["settings"]) == (0, ["prompt"])


def test_the_output_of_json_serves_as_a_baseline_in_any_shells_encoding(command, ws):
    before = command(f"{CALIBRATE} --json").out
    Path("before.json").write_text(before, encoding="utf-16")
    now = kappalab.calibrate(ROWS, "ok", ["column:j", "score:n<50"], aggregate="any")
    drift = now.drift("before.json")
    assert drift == now.drift(json.loads(before))
    assert drift["settings"] == ["judges", "aggregate"]
    new_judge = {"judge": "score:n<50", "figure": "kappa", "before": None, "now": 1, "change": None}
    assert new_judge in drift["figures"]
