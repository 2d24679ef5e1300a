import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import kappalab
from kappalab.domain import InputError


def sample(seed, n_rows=200, wrong=0.15):
    rng = np.random.default_rng(seed)
    ok = rng.random(n_rows) < 0.6
    return pl.DataFrame({"ok": ok, "j": ok ^ (rng.random(n_rows) < wrong)}).with_row_index("n")


def calibrated(rows, **options):
    return kappalab.calibrate(rows, "ok", "column:j", **options)


def drifted(drift):
    return {change["figure"] for change in drift["beyond_noise"]}


def test_two_random_samples_move_the_figures_but_seldom_drift():
    drifts = [
        calibrated(sample(seed)).drift(calibrated(sample(100 + seed)).to_dict())
        for seed in range(40)
    ]
    assert all(drift["figures"] and not drift["paired"] for drift in drifts)
    assert sum(drift["drifted"] for drift in drifts) <= 2


def test_the_terminal_says_drifted_only_beyond_noise(command, ws):
    Path("before.json").write_text(json.dumps(calibrated(sample(0)).to_dict()))
    said = []
    for rows in (sample(1), sample(1, wrong=0.4)):
        rows.write_csv("rows.csv")
        line = "calibrate rows.csv --labels ok --judge column:j --baseline before.json"
        said.append(command(line).out)
    assert ("No figure has drifted" in said[0], "have drifted" in said[0]) == (True, False)
    assert "have drifted since the baseline, beyond noise: Panel: kappa" in said[1]


def test_on_the_same_rows_a_small_change_of_the_judge_shows_and_a_few_flips_do_not():
    rows = sample(0)
    before = calibrated(rows).to_dict()
    caught = ~pl.col("ok") & ~pl.col("j")

    def laxer(n_rows):
        return calibrated(rows.with_columns(j=pl.col("j") | caught & (caught.cum_sum() <= n_rows)))

    assert drifted(laxer(12).drift(before)) == {"kappa", "agreement", "false_pass_rate"}
    assert drifted(laxer(2).drift(before)) == set()
    format_1 = {k: v for k, v in before.items() if k not in ("trace", "n_no_verdict_as_fail")}
    assert not laxer(12).drift(format_1)["drifted"]
    assert "false_pass_rate" in drifted(laxer(50).drift(format_1))


@pytest.mark.parametrize(
    ("rule", "figure"), [("exclude", "n_no_verdict"), ("fail", "n_no_verdict_as_fail")]
)
def test_a_judge_that_stops_answering_has_drifted(rule, figure):
    before = calibrated(sample(0), no_verdict=rule).to_dict()
    for seed in (0, 1):
        silent = sample(seed).with_columns(pl.when(pl.col("n") >= 40).then("j"))
        assert figure in drifted(calibrated(silent, no_verdict=rule).drift(before))


@pytest.mark.parametrize("text", ["", "AAAA", "é"])
def test_a_damaged_trace_is_refused(text):
    found = calibrated(sample(0))
    before = found.to_dict()
    before["trace"]["panel"] = text
    with pytest.raises(InputError, match="damaged"):
        found.drift(before)
