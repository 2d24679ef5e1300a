import asyncio
import json
import pickle
import re
from inspect import signature
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import kappalab
from tests.needs import ROOT
from tests.samples import PROMPT, REVIEWS, cells

TEXTS = ["Great mug", "Came late", "Rude shop", "Odd taste"]
LABELS = [True, False, None, True]
PASSES = {"claude-sonnet-4-5": TEXTS[:3], "gpt-6-luna": [TEXTS[0], TEXTS[3]]}
JUDGES = ["anthropic:claude-sonnet-4-5", "openai:gpt-6-luna"]
FOUR = {"review": TEXTS, "about_product": LABELS}


@pytest.mark.parametrize(
    ("table", "labels", "db"),
    [
        (pl.DataFrame(FOUR), "about_product", None),
        (pl.DataFrame(FOUR), LABELS, None),
        (pl.DataFrame(FOUR), (1, 0, None, 1), None),
        (pl.DataFrame(FOUR), pl.Series(LABELS), None),
        (pl.DataFrame(FOUR), np.array([1, 0, np.nan, 1]), None),
        (pl.DataFrame(FOUR), pl.DataFrame(FOUR)["about_product"], None),
        (pl.DataFrame(FOUR), pl.Series("review", LABELS), None),
        (pd.DataFrame(FOUR), "about_product", None),
        (pd.DataFrame(FOUR), pd.Series(LABELS), None),
        (pd.DataFrame(FOUR), pd.Series(LABELS, dtype="boolean"), None),
        (pl.DataFrame(FOUR).to_dicts(), "about_product", None),
        (pd.DataFrame(FOUR).to_dict("records"), LABELS, "kept.db"),
        ("four.csv", "about_product", None),
        (Path("four.csv"), LABELS, None),
        ("four.csv", "about_product", "kept.db"),
        (pd.DataFrame(FOUR), LABELS, "kept.db"),
    ],
)
def test_four_reviews_and_two_providers_give_the_right_counts(llm, tmp_path, table, labels, db):
    pl.DataFrame(FOUR).write_csv("four.csv")
    llm.answer = lambda call: [row["review"] in PASSES[call.model] for row in call.rows]
    check = {"prompt": PROMPT, "columns": ["review"], "aggregate": "all"}
    found = kappalab.calibrate(table, labels, JUDGES, **check, batch_size=4, db=db)
    assert (found.n_labeled, cells(found), found.kappa) == (3, (1, 0, 1, 1), 0.4)
    assert [cells(found.judges[judge]) for judge in JUDGES] == [(1, 1, 1, 0), (2, 0, 0, 1)]
    assert {call.path.rpartition("/")[2] for call in llm.calls} >= {"messages"}
    assert all(list(row) == ["review"] for call in llm.calls for row in call.rows)
    assert not any("about_product" in json.dumps(call.body) for call in llm.calls)
    assert {path.name for path in tmp_path.iterdir()} == {"four.csv", db} - {None}


def test_the_variable_alone_does_not_make_the_api_write(monkeypatch, tmp_path):
    monkeypatch.setenv("KAPPALAB_DB", "unwanted.db")
    kappalab.calibrate(REVIEWS, "human", "column:judge_a")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("db", [None, "kept.db"])
def test_an_unreadable_reply_is_no_verdict_unless_it_is_asked_to_count_as_a_fail(llm, db):
    llm.answer = lambda call: "Hmm." if call.rows[0]["review"] == "Came late" else True
    arguments = (pl.DataFrame(FOUR), LABELS, JUDGES[0], PROMPT, "review")
    found = kappalab.calibrate(*arguments, db=db)
    assert (cells(found), found.n_no_verdict) == ((2, 0, 0, 0), 1)
    assert cells(kappalab.calibrate(*arguments, no_verdict="fail", db=db)) == (2, 0, 0, 1)


def test_with_no_label_the_figures_are_null():
    found = kappalab.calibrate(REVIEWS, [None] * 7, "column:judge_a").to_dict()
    assert found["n_labeled"] == 0
    assert found["agreement"] is found["kappa"] is found["kappa_interval"] is None


@pytest.mark.parametrize(
    "table",
    [
        REVIEWS.with_columns(pl.Series("extra", [object] * 7, pl.Object)),
        REVIEWS.to_pandas().assign(extra=[1, "a", None, {"k": 1}, [1], 2.5, True]),
        REVIEWS.lazy(),
    ],
)
def test_any_frame_can_be_kept_in_a_workspace(table):
    assert cells(kappalab.calibrate(table, "human", "column:judge_a", db="w.db")) == (2, 1, 1, 1)


@pytest.mark.parametrize("db", [None, "kept.db"])
@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"labels": [True, False]}, "2 labels for 7 rows"),
        ({"labels": [1, 0, 2, 1, 1, 1, 1]}, 'label list has "2" in row 3'),
        ({"labels": dict.fromkeys(range(7), True)}, "labels are a dict"),
        ({"labels": REVIEWS.to_pandas()[["human"]]}, "labels are a DataFrame"),
        ({"labels": {"a": "human", "b": "human"}}, "given as labels twice"),
        ({"labels": {"a": "human", "b": "judge_a"}, "columns": "judge_a"}, "never reach a judge"),
        ({"fields": ["review"]}, "fields is no dict"),
        ({"labels": "Humans"}, 'no column "Humans". Did you mean "human"?'),
        ({"data": REVIEWS.to_pandas(), "labels": REVIEWS.to_pandas()["human"][::-1]}, "order"),
        ({"data": ["Fine"]}, "Item 1 of the list is a str"),
        ({"data": 7}, "table is a int"),
        ({"data": REVIEWS.clear()}, "table is empty"),
        ({"data": "absent.csv"}, "absent.csv"),
        ({"aggregate": "most"}, 'aggregate is "most"'),
        ({"prompt": " "}, "needs a prompt"),
        ({"columns": None}, "no column to read"),
        ({"columns": ["review", "human"]}, "labels never reach a judge"),
        ({"labels": REVIEWS["human"], "columns": ["human"]}, "labels never reach a judge"),
        ({"labels": REVIEWS.to_pandas()["human"], "columns": "human"}, "never reach a judge"),
        ({"prompt": "Agrees with {human}."}, "labels never reach a judge"),
    ],
)
def test_bad_input_is_named_before_any_call_or_file(llm, tmp_path, change, words, db):
    good = {"data": REVIEWS, "labels": "human", "judges": JUDGES, "prompt": PROMPT}
    with pytest.raises(kappalab.InputError, match=re.escape(words)):
        kappalab.calibrate(**good | {"columns": ["review"], "db": db} | change)
    assert not llm.calls
    assert not list(tmp_path.iterdir())


def test_the_api_works_inside_a_running_event_loop(llm):
    async def cell():
        return kappalab.calibrate(pl.DataFrame(FOUR), LABELS, JUDGES[1], PROMPT, "review")

    assert cells(asyncio.run(cell())) == (2, 1, 0, 0)


def test_a_notebook_shows_a_table_in_which_names_stay_text():
    rows, judge = REVIEWS.rename({"judge_a": "<b>j"}), "column:<b>j"
    shown = kappalab.calibrate(rows, "human", judge)._repr_html_()
    assert "<td>60.0%</td><td>0.17 (-0.50\u00a0to\u00a00.77)</td>" in shown
    for html in (shown, kappalab.run(rows, judge)._repr_html_()):
        assert ("<table>" in html, "&lt;b&gt;j" in html, "<b>" in html) == (True, True, False)


@pytest.mark.parametrize("db", [None, "kept.db"])
def test_a_run_gives_the_rows_with_their_verdicts(llm, db):
    llm.answer = lambda call: call.rows[0]["review"] in PASSES[call.model]
    found = kappalab.run(pd.DataFrame(FOUR), JUDGES, PROMPT, "review", "any", db=db)
    added = [f"{kind}:{judge}" for kind in ("verdict", "reason") for judge in JUDGES]
    assert found.rows.columns == [*FOUR, "verdict", *added]
    assert found.rows[f"reason:{JUDGES[1]}"][1] == "The stand-in says fail."
    assert found.rows[f"verdict:{JUDGES[1]}"].to_list() == ["pass", "fail", "fail", "pass"]
    assert (found.to_dict()["n_pass"], found.to_dict()["corrected_pass_rate"]) == (4, None)


def test_every_public_name_and_json_key_is_documented():
    page = "".join((ROOT / f"docs/{name}.md").read_text("utf-8") for name in ("api", "json"))
    keys = kappalab.calibrate(REVIEWS, "human", "column:judge_a").to_dict()
    keys |= kappalab.run(REVIEWS, "column:judge_a").to_dict() | kappalab.inspect(REVIEWS, "human")
    for function in (kappalab.calibrate, kappalab.run):
        keys |= signature(function).parameters
    assert [name for name in [*kappalab.__all__, *keys] if f"`{name}`" not in page] == []
    assert all(hasattr(kappalab, name) for name in kappalab.__all__)


@pytest.mark.filterwarnings("ignore:Some rows have the same")
def test_a_workspace_changes_no_figure_even_where_ids_repeat():
    rows = pl.DataFrame(
        {
            "id": [1, 1, 2, 2, 3, 3] * 5,
            "topic": ["a", "b", "c"] * 10,
            "judge": ["pass", "pass", "fail", None, "fail"] * 6,
            "ann": ["pass", "fail", "fail"] * 10,
            "bo": ["pass", None] * 15,
        }
    )
    given = {"labels": {"ann": "ANN", "bo": "Bo"}, "judges": "column:judge", "by": "Topic"}
    stored = kappalab.calibrate(rows, db="own.db", **given).to_dict()
    assert stored == kappalab.calibrate(rows, **given).to_dict()
    assert list(stored["slices"]) == ["topic"]


@pytest.mark.filterwarnings("ignore:.*looks like a copy")
def test_a_check_file_keeps_its_calibration_on_columns_in_another_case(tmp_path):
    rows = pl.DataFrame({"answer": ["yes indeed", "no", "no way", "yes"] * 20})
    found = kappalab.calibrate(
        rows, [True, False, False, True] * 20, "rule:regex?pattern=yes", columns="answer"
    )
    (file := tmp_path / "check.toml").write_text(found.to_toml())
    same = kappalab.run(rows, check=file).to_dict()
    assert same["corrected_pass_rate"]
    assert kappalab.run(rows.rename({"answer": "ANSWER"}), check=file).to_dict() == same


def test_inspect_shows_rows_and_recorded_verdicts():
    found = kappalab.inspect([{"answer": "Eight.", "judge": "Yes, right."}], show=1)
    assert (found["shown"][0]["output"], found["verdicts"]) == ("Eight.", {"judge": [True]})


def test_a_list_of_dicts_is_read_like_json_lines_and_keeps_every_row():
    rows = [{"judge": np.True_, "meta": {"n": np.int64(1)}}, {}, {"judge": np.nan, "late": "x"}]
    assert kappalab.run(rows, "column:judge").rows[:, :4].to_dict(as_series=False) == {
        "judge": [True, None, None],
        "meta.n": [1, None, None],
        "late": [None, None, "x"],
        "verdict": ["pass", None, None],
    }


@pytest.mark.parametrize("db", [None, "kept.db"])
def test_a_calibration_has_the_judges_reasons_and_can_be_pickled(db):
    rows = [{"judge": "PASS: polite"}, {"judge": "FAIL: rude"}, {"judge": "partly"}]
    found = kappalab.calibrate(rows, [1, 0, 1], "j=column:judge", neither_values="partly", db=db)
    assert pickle.loads(pickle.dumps(found)).rows["reason:j"].to_list() == ["polite", "rude", None]
    Path("check.toml").write_text(found.to_toml())
    assert kappalab.run(rows, check="check.toml").rows["verdict"][2] is None


def test_repeated_ids_and_a_dropped_row_of_totals_are_mentioned():
    Path("t.csv").write_text("id,ok,judge\n1,1,1\n1,0,0\n2,1,0\nTotal,2,\n")
    with pytest.warns(UserWarning) as heard:
        assert kappalab.calibrate("t.csv", "ok", "column:judge").n_labeled == 3
        assert kappalab.inspect("t.csv")["group"] == "id"
    totals, group, _ = (str(each.message) for each in heard)
    assert "Row 5 was left out" in totals and "--group id" in group
