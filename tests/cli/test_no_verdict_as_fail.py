import json
from pathlib import Path

import polars as pl
import pytest

import kappalab
from kappalab.domain import GateMissed

ROWS = pl.DataFrame(
    {
        "ok": [True] * 50 + [False] * 40 + [None] * 10,
        "a": [True] * 45 + [None] * 10 + [False] * 40 + [None] * 5,
        "b": [True] * 50 + [False] * 50,
    }
).with_row_index("n")
FAILING = "--judge column:a --no-verdict fail"


def test_every_output_says_how_many_fails_are_for_want_of_a_verdict(command, ws):
    ROWS.write_csv("rows.csv")
    said = "that alone fails 15 of 100 rows"
    done = command(f"calibrate rows.csv --labels ok {FAILING} --report r.md")
    assert (said in done.err, said in Path("r.md").read_text()) == (True, True)
    assert "No verdict, as fail" in done.out
    found = json.loads(command("calibrate --json").out)
    assert (found["n_labeled"], found["n_no_verdict"], found["n_no_verdict_as_fail"]) == (90, 0, 10)
    done = command(f"run rows.csv {FAILING} --json")
    found = json.loads(done.out)
    assert (found["n_fail"], found["n_no_verdict"], found["n_no_verdict_as_fail"]) == (55, 0, 15)
    assert (said in done.err, said in found["warnings"][0]) == (True, True)
    assert kappalab.run(ROWS, "column:a", no_verdict="fail").to_dict() == found


def test_the_panel_counts_only_the_rows_that_a_missing_verdict_decided():
    found = kappalab.calibrate(ROWS, "ok", ["column:a", "column:b"], no_verdict="fail")
    counts = [each.n_no_verdict_as_fail for each in (found, *found.judges.values())]
    assert counts == [5, 10, 0]
    assert any('15 of "column:a"' in warning for warning in found.warnings)


def test_a_judge_that_is_down_does_not_pass_the_gate_for_making_no_false_pass():
    kappalab.calibrate(ROWS, "ok", "column:a", no_verdict="fail").require(max_false_pass_rate=0.1)
    down = ROWS.with_columns(pl.when(pl.col("n") < 5).then("a"))
    found = kappalab.calibrate(down, "ok", "column:a", no_verdict="fail")
    with pytest.raises(GateMissed, match="no verdict on 95 of 100 rows"):
        found.require(max_false_pass_rate=0.1)
