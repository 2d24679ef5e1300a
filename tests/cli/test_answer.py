"""The decision, the choice of panel and threshold, and slices, from the command line."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import kappalab

SIZE = 600
LINE = "calibrate rows.csv --labels ok"


@pytest.fixture(autouse=True)
def table(isolated):
    """`sharp` is nearly right. `lax` passes every German row, and half the other bad ones."""
    rng = np.random.default_rng(3)
    truth, german = rng.random(SIZE) < 0.5, np.arange(SIZE) % 3 == 0
    rows = pl.DataFrame(
        {
            "language": np.where(german, "de|<b>", np.where(np.arange(SIZE) % 2, "en", "fr")),
            "source": np.arange(SIZE) // 5,
            "ok": [bool(passed) if n < 300 else None for n, passed in enumerate(truth)],
            "sharp": truth ^ (rng.random(SIZE) < 0.03),
            "lax": truth | german | (rng.random(SIZE) < 0.1),
            "score": np.where(truth, 0.85, 0.7) + rng.random(SIZE) / 10,
        }
    )
    rows.write_csv("rows.csv")
    return truth


def figures(command, options):
    outcome = command(f"{LINE} {options} --json")
    assert outcome.status == 0
    return json.loads(outcome.out)


@pytest.mark.parametrize(
    ("options", "decision", "opening"),
    [
        ("--judge column:sharp", "trust", "Trust it: "),
        ("--judge column:lax --target-kappa 0.8", "do_not_trust", "Do not trust it: "),
        ("--judge column:sharp --target-kappa 0.93", "too_close", "Too close to call: "),
    ],
)
def test_the_answer_comes_first_and_follows_the_target(command, ws, options, decision, opening):
    assert figures(command, options)["advice"]["decision"] == decision
    assert command(f"{LINE} {options} --report r.md").out.splitlines()[2].startswith(opening)
    assert f"**{opening[:-1]}**" in Path("r.md").read_text(encoding="utf-8").splitlines()[3]


def test_three_labels_on_four_rows_ask_for_more():
    rows = pl.DataFrame({"judge": [True, False, True, True]})
    found = kappalab.calibrate(rows, [True, False, None, True], "column:judge").to_dict()
    assert (found["kappa"], found["advice"]["decision"]) == (1, "label_more")


def test_a_lax_judge_is_named_left_out_and_corrected_for(command, ws, table):
    options = "--judge column:sharp --judge column:lax --aggregate any --group source"
    found = figures(command, options)
    assert found["advice"]["dominant_error"] == "false_pass"
    assert found["best_panel"]["judges"] == ["column:sharp"]
    rate = found["whole_table"]["pass_rate"]
    assert rate["low"] <= table.mean() <= rate["high"] < 0.6
    assert "The best is column:sharp alone." in command(f"{LINE} {options}").out
    judges = ["column:sharp", "column:lax"]
    same = kappalab.calibrate("rows.csv", "ok", judges, aggregate="any", group="source")
    assert same.to_dict() == found


def test_the_weight_of_a_false_pass_moves_the_choice_towards_strictness():
    labels = [True] * 100 + [False] * 100
    rows = pl.DataFrame(
        {"strict": [True] * 70 + [False] * 130, "lenient": [True] * 115 + [False] * 85}
    )

    def best(weight):
        judges = ["column:strict", "column:lenient"]
        found = kappalab.calibrate(rows, labels, judges, false_pass_weight=weight)
        return found.to_dict()["best_panel"]["judges"]

    assert (best(1), best(10)) == (["column:lenient"], ["column:strict"])


def test_a_threshold_is_suggested_where_the_scores_part(command, ws):
    found = figures(command, "--judge 'score:score>=0.5'")["judges"]["score:score>=0.5"]
    assert found["kappa"] == 0
    assert 0.8 <= found["threshold"]["suggested"] <= 0.85
    assert (found["threshold"]["auc"], found["threshold"]["cross_validated_kappa"]) == (1, 1)


def test_the_weak_slice_is_flagged_and_its_name_stays_text(command, ws):
    parts = figures(command, "--judge column:lax --by language --report r.md")["slices"]["language"]
    assert [(p["slice"], p["n_rows"], p["n_labeled"]) for p in parts] == [
        ("de|<b>", 200, 100),
        ("en", 200, 100),
        ("fr", 200, 100),
    ]
    assert (parts[0]["flag"], parts[0]["kappa"]["value"]) == ("worse", 0)
    assert r"| de\|\<b\> | 200 | 100 |" in Path("r.md").read_text(encoding="utf-8")
    stored = json.loads(command("calibrate --json --by length:language").out)["slices"]
    assert [part["slice"] for part in stored["length:language"]] == ["2 characters", "6 characters"]


def test_imported_labels_that_lean_to_one_verdict_are_no_random_sample(table):
    rows = pl.read_csv("rows.csv")
    picked = [
        bool(t) if (not v or n % 5 == 0) else None
        for n, (t, v) in enumerate(zip(table, rows["lax"], strict=True))
    ]
    assert kappalab.calibrate(rows, "ok", "column:lax").to_dict()["random_sample"] is True
    assert kappalab.calibrate(rows, picked, "column:lax").to_dict()["random_sample"] is False


def test_a_judge_that_saw_labelled_rows_only_gets_advice_but_no_whole_table(command, ws, llm):
    found = figures(command, "--judge openai:m --prompt p --column language --sample 1")
    assert found["whole_table"]["kappa"] is None
    assert found["n_pending"] > 0
    assert found["advice"]["decision"] == "do_not_trust"


@pytest.mark.parametrize(
    ("option", "named"),
    [
        ("--target-kappa 60", "target kappa is 60"),
        ("--target-kappa nan", "target kappa is nan"),
        ("--false-pass-weight 0", "false pass is 0"),
        ("--group sauce", '"sauce"'),
        ("--by length:tongue", '"tongue"'),
    ],
)
def test_a_bad_goal_is_named_and_changes_nothing(command, option, named):
    outcome = command(f"{LINE} --judge column:lax {option}")
    assert (outcome.status, named in outcome.err) == (2, True)
    assert not Path("kappalab.db").exists()
