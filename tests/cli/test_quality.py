"""`kappalab systems` and `kappalab watch`, and their functions."""

import json
from pathlib import Path

import polars as pl
import pytest

import kappalab
from tests.quality_tables import two_systems, weeks

CHECK = "--judge column:judge --system model --item question"
SYSTEMS = f"systems two.csv {CHECK} --labels ok"
WATCH = "watch weeks.csv --judge column:judge --labels ok --time time"


@pytest.fixture(autouse=True)
def files(isolated):
    two_systems().write_csv("two.csv")
    weeks([0.8] * 4 + [0.5]).write_csv("weeks.csv")


def test_the_labels_overrule_a_judge_that_favours_the_worse_system(command, ws):
    found = json.loads(command(f"{SYSTEMS} --json").out)
    [pair] = found["pairs"]
    assert (pair["a"], pair["decision"], pair["judge_favours"]) == ("new", "a", "old")
    assert pair["judged_difference"] < 0 < pair["difference"]["low"] < 0.35
    assert pair["difference"]["high"] > 0.35
    new, old = (found["systems"][name] for name in ("new", "old"))
    assert (new["n_rows"], new["n_labeled"]) == (300, 120)
    gap = new["quality"]["value"] - old["quality"]["value"]
    assert gap == pytest.approx(pair["difference"]["value"])
    given = ("two.csv", "ok", "column:judge")
    for db in (None, "other.db"):
        compared = kappalab.compare_systems(*given, system="Model", item="question", db=db)
        assert compared.to_dict() == found
    assert json.loads(command("systems --json").out) == found


@pytest.mark.parametrize("out", ["r.html", "r.md", "r.json"])
def test_terminal_report_and_notebook_have_the_same_answer(command, ws, out):
    done = command(f"{SYSTEMS} --report {out}")
    found = kappalab.compare_systems(
        "two.csv", "ok", "column:judge", system="model", item="question"
    )
    assert done.out.startswith(found.answer) and found.answer.startswith("new is better: by ")
    assert "The judge favours old" in done.out and "The judge favours old" in found._repr_html_()
    assert found.answer.partition(": ")[2] in Path(out).read_text()


def test_the_checks_own_report_has_both_analyses(command, ws):
    two_systems().with_columns(time=pl.lit("2026-01-05")).write_csv("two.csv")
    command(SYSTEMS)
    command("watch two.csv --judge column:judge --time time")
    for out in ("r.md", "r.json"):
        command(f"calibrate --report {out}")
    assert {"comparison", "watch"} <= json.loads(Path("r.json").read_text()).keys()
    assert "new is better" in Path("r.md").read_text()
    assert "Only one week so far" in Path("r.md").read_text()


def test_with_no_labels_the_judged_figures_are_unverified_and_nothing_is_decided(command, ws):
    [pair] = json.loads(command(f"systems two.csv {CHECK} --json").out)["pairs"]
    assert (pair["difference"], pair["decision"], pair["more_labels"]) == (None, "label_more", 20)
    done = command(f"systems two.csv {CHECK} --not-worse old new --margin 0.9")
    assert (done.status, "unverified" in done.out) == (1, True)


@pytest.mark.parametrize(
    ("gate", "status"), [("new old", 0), ("old new", 1), ("old new --margin 0.6", 0)]
)
def test_the_gate(command, ws, gate, status):
    done = command(f"{SYSTEMS} --not-worse {gate} --json")
    assert (done.status, json.loads(done.out)["gate"]["passed"]) == (status, not status)


def test_the_gate_in_python():
    found = kappalab.compare_systems("two.csv", "ok", system="model", item="question")
    found.require_not_worse("new", "old")
    with pytest.raises(kappalab.GateMissed, match="does not show that old is not worse than new"):
        found.require_not_worse("old", "new")


def test_a_pairwise_check_gives_a_win_rate():
    rows = pl.DataFrame({"x": "a", "y": "b", "winner": ["A"] * 60 + ["tie"] * 20 + ["B"] * 20})
    found = kappalab.compare_systems(rows, "winner", scale="pairwise", pair=["x", "y"])
    rates = {name: it["quality"]["value"] for name, it in found.to_dict()["systems"].items()}
    assert rates == pytest.approx({"x": 0.7, "y": 0.3})
    assert found.answer.startswith("x is better: by 40 points")
    assert "assumed that one system made all of" in found._repr_html_()


def by_sides(system=None, **makers):
    rows = pl.DataFrame({"out_a": "a", "out_b": "b", "winner": ["A", "A", "B"] * 10})
    rows = rows.with_columns(pl.Series(name, list(cells) * 15) for name, cells in makers.items())
    pair = ["out_a", "out_b"]
    return kappalab.compare_systems(rows, "winner", scale="pairwise", pair=pair, system=system)


@pytest.mark.parametrize(
    ("system", "makers", "said"),
    [
        (None, {"model_a": "pq", "model_b": "qp"}, '"model_a" names 2 systems and "model_b" names'),
        (None, {"out_a_llm": "pp", "out_b_llm": "qr"}, 'column "out_b_llm" names 2 systems. Load'),
        ("system1", {"system1": "pq", "system2": "rs"}, 'column "system2" names 2 systems. Load'),
        ("model_b", {"model_a": "pp", "model_b": "rs"}, 'column "model_b" names 2 systems. Load'),
    ],
)
def test_no_side_wins_where_its_system_changes_from_row_to_row(system, makers, said):
    with pytest.raises(kappalab.InputError, match=said):
        by_sides(system, **makers)


def test_sides_that_keep_their_systems_are_compared():
    others = {"model_a_mood": "pq", "model_b_mood": "qp", "judge_model": "pq"}
    assert by_sides(model_a="pp", model_b="qq", **others).to_dict()["ranking"] == ["out_a", "out_b"]
    assert {*by_sides("model_a", model_a="pq", model_b="rr").to_dict()["ranking"]} == {"p", "q"}


@pytest.mark.parametrize(
    ("n_open", "step"), [(3, "Label about 3 more items"), (0, "Rule on the ties")]
)
def test_rows_on_which_reviewers_tie_are_not_left_to_label(command, ws, n_open, step):
    agreed, left = ["A", "tie", "B"] * 10, [None] * n_open
    labels = {"ann": agreed + ["A"] * 12 + left, "bo": agreed + ["B"] * 12 + left}
    pl.DataFrame({"x": "a", "y": "b", "id": range(42 + n_open), **labels}).write_csv("ties.csv")
    said = command("systems ties.csv --scale pairwise --pair x --pair y --labels ann --labels bo")
    assert said.out.startswith(f"{step}: ") and "on 30 labelled items" in said.out


def test_grades_give_a_mean_and_missing_rows_are_mentioned():
    rows = pl.DataFrame(
        {"s": ["a", "b", "a", "b", "a", None], "i": [1, 1, 2, 2, 3, 3], "g": [5, 1, 3, 2, 4, 1]}
    )
    found = kappalab.compare_systems(rows, "g", scale="1-5", system="s", item="i")
    assert found.to_dict()["systems"]["a"]["quality"]["value"] == 4
    assert [w.partition(".")[0] for w in found.warnings] == [
        "Left out: 1 row with no system",
        "Not every system has a row for 1 item",
    ]


def test_watch_exits_with_1_only_while_the_last_period_has_an_alert(command, ws):
    done = command(f"{WATCH} --every week --json")
    periods = json.loads(done.out)["periods"]
    assert (done.status, "Quality has fallen" in done.err) == (1, True)
    assert [period["alerts"] for period in periods] == [[]] * 4 + [["quality"]]
    assert [periods[1][key] for key in ("start", "n_rows", "n_labeled")] == ["2026-01-12", 300, 20]
    found = kappalab.watch("weeks.csv", "ok", "column:judge", time="time")
    assert (found.to_dict()["periods"], found.alerts) == (periods, ["quality"])
    weeks([0.8] * 5).write_csv("calm.csv")
    assert command(WATCH.replace("weeks.csv", "calm.csv")).status == 0


def test_a_judge_at_chance_is_told_from_a_fall_and_missing_labels_are_said():
    rows = weeks([0.8] * 8, [0.9] * 6 + [0.4] * 2)
    found = kappalab.watch(rows, "ok", "column:judge", time="time")
    assert (found.alerts, found.warnings) == (["judge"], [])
    blind = kappalab.watch(rows, None, "column:judge", time="time")
    assert "may as well be the judge" in blind.answer and "no fresh labels" in blind.warnings[0]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("systems two.csv --judge column:judge", 'It may be "model", with the item "question"'),
        ("systems two.csv --judge column:judge --system answer", "names 600 systems"),
        ("systems two.csv --judge column:judge --system nope", 'no column "nope"'),
        (f"{SYSTEMS} --not-worse new older", 'no system "older"'),
        (f"{SYSTEMS} --not-worse new old --margin 5", "5 points are 0.05"),
        (f"{SYSTEMS} --item answer", "pairs no rows"),
        (f"{SYSTEMS} --margin 0.1", "goes with --not-worse"),
        ("systems two.csv --labels model --scale new,old --system ok", "Classes have no order"),
        ("watch weeks.csv --judge column:judge", 'may be in "time"'),
        ("watch weeks.csv --judge column:judge --time answer", "Answer number 0"),
    ],
)
def test_bad_input_is_refused_before_anything_is_stored(command, line, words):
    done = command(line)
    assert (done.status, Path("kappalab.db").exists()) == (2, False) and words in done.err, done.err


def test_missing_verdicts_are_named_and_count_as_the_judges_favour():
    rows = two_systems(n_labelled=300, rates=(0.6, 0.6))
    rows = rows.with_columns(judge=pl.when(pl.col("ok") | (pl.col("model") == "old")).then("ok"))
    found = kappalab.compare_systems(rows, "ok", "column:judge", system="model", item="question")
    assert found.to_dict()["pairs"][0]["judge_favours"] == "new"
    assert found.warnings[0].endswith("of 300 in new.")


def test_a_judge_that_falls_silent_raises_its_alert(command, ws):
    rows = weeks([0.8] * 3)
    rows.with_columns(judge=pl.when(pl.int_range(900) < 600).then("judge")).write_csv("weeks.csv")
    done = command(WATCH)
    assert (done.status, "stopped answering: 100% of the rows" in done.out) == (1, True)


@pytest.mark.parametrize(
    ("unlabelled", "said"),
    [
        ([], "on 120 labelled items."),
        ([0, 3], "on 119 labelled rows of each system."),
        ([0, 2, 5], "on at least 118 labelled rows of each system."),
    ],
)
def test_half_an_item_is_not_counted_as_a_labelled_one(command, unlabelled, said):
    rows = two_systems()
    rows.with_columns(rows["ok"].scatter(unlabelled, None)).write_csv("two.csv")
    assert command(SYSTEMS).out.splitlines()[0].endswith(said)
