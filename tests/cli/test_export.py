import json
from pathlib import Path

import polars as pl
import pytest

from kappalab.domain import Label
from kappalab.tables.read import read_file
from kappalab.workspace.defining import checks
from tests.samples import REVIEWS, cells, give

JUDGES = "--judge column:judge_a --judge 'b=score:score_b>=0.5'"


@pytest.mark.parametrize("out", ["out.csv", "out.tsv", "out.xlsx", "out.parquet", "out.jsonl"])
def test_run_writes_the_rows_in_order_then_the_panel_then_each_judge(command, ws, out):
    REVIEWS.write_csv("reviews.csv")
    assert command(f"run reviews.csv {JUDGES} --out {out}").status == 0
    written = read_file(Path(out))
    added = ["verdict", "verdict:column:judge_a", "verdict:b", "reason:column:judge_a", "reason:b"]
    assert written.columns == [*REVIEWS.columns, *added]
    assert written[REVIEWS.columns].equals(REVIEWS)
    assert written["verdict"].to_list() == ["pass", "fail", "fail", "pass", "fail", None, None]
    assert written["verdict:b"].to_list() == ["pass", "fail", "pass", "pass", "fail", "pass", None]


def test_a_models_reasons_are_exported_and_so_is_why_it_gave_no_verdict(command, ws, llm):
    REVIEWS.head(2).write_csv("reviews.csv")
    replies = {"Great mug": '{"reason": "=It names the mug.", "verdict": "pass"}'}
    llm.answer = lambda call: replies.get(call.rows[0]["review"], "Hard to say")
    command("run reviews.csv --judge m=openai:m --column review --prompt P --out out.csv")
    given, missing = read_file(Path("out.csv"))["reason:m"]
    assert given == "=It names the mug."
    assert missing.startswith("No verdict (unreadable reply).")


def test_export_adds_the_labels_that_count_and_the_skips(command, ws):
    REVIEWS.write_csv("reviews.csv")
    command(f"calibrate reviews.csv {JUDGES} --labels human")
    check = checks.find(ws, None)
    for key, label in [("r1", Label.FAIL), ("r2", Label.SKIP), ("r4", Label.SKIP)]:
        give(ws, check, key, label)
    command("export out.csv")
    written = pl.read_csv("out.csv")
    assert written.columns[6:11] == [
        "verdict",
        "verdict:column:judge_a",
        "verdict:b",
        "label",
        "note",
    ]
    assert written["label"].to_list() == ["fail", "fail", "pass", "skip", "fail", "pass", "pass"]


def test_a_name_that_the_file_uses_gets_a_prefix_and_is_not_overwritten(command, ws):
    Path("in.csv").write_text("verdict,label,kappalab_label\nyes,0,x\n")
    command("calibrate in.csv --judge column:verdict --labels label")
    command("export out.csv")
    assert [line.rsplit(",", 4)[0] for line in Path("out.csv").read_text().splitlines()] == [
        "verdict,label,kappalab_label,kappalab_verdict,verdict:column:verdict,"
        "kappalab_kappalab_label",
        "yes,0,x,pass,pass,fail",
    ]


ODD = ["*", "^a$", "^.*$", "a?", "a=b", "a: b", "é {x}"]


@pytest.mark.parametrize("turn", range(len(ODD)))
def test_an_odd_column_name_means_that_column_and_no_other(command, ws, llm, turn):
    """Over the turns, each name is in each role."""
    odd = zip(["review", "human", "judge_a", "score_b"], ODD[turn:] + ODD[:turn], strict=False)
    names = {name: name for name in REVIEWS.columns} | dict(odd) | {"reason_a": "a"}
    rows = REVIEWS.head(3)
    rows.columns = list(names.values())
    rows.write_csv("in.csv")
    asked = "--judge anthropic:m --prompt P"
    done = command(
        f"calibrate in.csv --labels '{names['human']}' --column '{names['review']}' {asked} "
        f"--judge 'a=column:{names['judge_a']}' --judge 'b=score:{names['score_b']}>=0.5' --json"
    )
    judges = json.loads(done.out)["judges"]
    assert (cells(judges["a"]), cells(judges["b"])) == ((1, 0, 1, 1), (2, 0, 0, 1))
    assert [list(call.rows[0]) for call in llm.calls] == [[names["review"]]] * 3
    command("export out.json")
    assert read_file(Path("out.json"))[:, :6].rows(named=True) == rows.rows(named=True)


def test_a_json_report_from_the_command_line_has_the_notes(command, ws):
    REVIEWS.write_csv("reviews.csv")
    command(f"run reviews.csv {JUDGES}")
    give(ws, checks.find(ws, None), "r1", Label.PASS, note="Names the mug")
    command("calibrate --report r.json")
    [row] = json.loads(Path("r.json").read_text())["rows"]
    assert (row["notes"][0]["note"], row["judges"]["b"]["verdict"]) == ("Names the mug", "pass")
