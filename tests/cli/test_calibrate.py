import json
import shlex
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

import kappalab
from kappalab.domain import Goal, Label, Meanings, Panel
from kappalab.store import checks as stored_checks
from kappalab.workspace.defining import checks
from kappalab.workspace.loading import datasets
from tests.needs import shared
from tests.samples import REVIEWS, SHARED_SETS, add_check, cells, give

CALIBRATE = "calibrate reviews.csv --labels human --judge column:judge_a"


@pytest.fixture(autouse=True)
def reviews(isolated):
    REVIEWS.write_csv("reviews.csv")


@pytest.mark.parametrize("name", SHARED_SETS)
def test_the_figures_on_public_data_are_reproduced_and_equal_those_of_the_api(command, ws, name):
    path = shared(f"data/{name}")
    expected = json.loads(shared("data/expected.json").read_text())[name]
    judges = [f"column:{column}" for column in expected["judges"]]
    options = " ".join(f"--judge {judge}" for judge in judges)
    done = command(f"calibrate {shlex.quote(str(path))} --labels human_pass {options} --json")
    found = json.loads(done.out)
    for column, figures in expected["judges"].items():
        ours = found["judges"][f"column:{column}"]
        assert {key: ours[key] for key in figures} == pytest.approx(figures, abs=1e-12)
        assert ours["n_labeled"] + ours["n_no_verdict"] == expected["labeled_rows"]
    assert found == kappalab.calibrate(path, "human_pass", judges).to_dict()


def test_results_go_to_standard_output_and_warnings_to_standard_error(command):
    done = command(CALIBRATE)
    assert done.status == 0
    assert "agrees with 60.0% of 5 labels." in done.out
    assert "whole table: kappa 0.17 (-0.50 to 0.77), weak." in done.out
    assert "Warning: The figures rest on 5 labels" in done.err
    assert "Warning" not in done.out


def test_a_judge_is_keyed_by_its_name_else_by_its_spec(command, ws):
    found = json.loads(command(f"{CALIBRATE} --judge 'b=score:score_b>=0.5' --json").out)
    assert {name: cells(figures) for name, figures in found["judges"].items()} == {
        "column:judge_a": (2, 1, 1, 1),
        "b": (3, 0, 0, 2),
    }
    assert (cells(found), found["n_no_verdict"]) == ((1, 0, 1, 2), 2)


def test_another_aggregate_is_tried_without_changing_the_check(command, ws):
    command(f"{CALIBRATE} --judge 'score:score_b>=0.5'")
    assert cells(json.loads(command("calibrate --aggregate any --json").out)) == (4, 1, 0, 1)
    assert cells(json.loads(command("calibrate --json").out)) == (1, 0, 1, 2)


def test_labels_from_the_browser_count_only_where_no_file_is_named(command, ws):
    command(CALIBRATE)
    give(ws, checks.find(ws, None), "r5", Label.PASS)
    assert cells(json.loads(command("calibrate --json").out)) == (3, 0, 1, 1)
    again = command(f"{CALIBRATE} --json")
    assert cells(json.loads(again.out)) == (2, 1, 1, 1)
    assert "leave out 1 label given in the browser" in again.err


def test_the_same_rows_and_prompt_find_the_check_again_with_its_labels(command, ws):
    command("run reviews.csv --judge column:judge_a --prompt One")
    give(ws, checks.find(ws, None), "r1", Label.PASS)
    command("run reviews.csv --judge column:judge_a --prompt Two")
    assert json.loads(command("calibrate --json").out)["n_labeled"] == 0
    REVIEWS.write_parquet("copy.parquet")
    command("run copy.parquet --judge 'score:score_b>0.95' --prompt One")
    assert cells(json.loads(command("calibrate --json").out)) == (0, 0, 1, 0)
    assert [check.name for check in checks.every(ws)] == ["One", "Two"]
    assert len(datasets.every(ws)) == 1


def test_a_changed_file_is_a_new_version_and_one_with_other_rows_a_new_dataset(command, ws):
    command(CALIBRATE)
    REVIEWS.head(3).write_csv("reviews.csv")
    done = command(f"{CALIBRATE} --json")
    assert (cells(json.loads(done.out)), "4 gone" in done.err) == ((1, 0, 1, 1), True)
    REVIEWS.tail(3).write_csv("reviews.csv")
    command(CALIBRATE)
    assert [dataset.name for dataset in datasets.every(ws)] == ["reviews.csv", "reviews.csv (2)"]


def test_a_named_check_keeps_its_criterion_when_the_prompt_is_reworded(command, ws):
    command(f"{CALIBRATE} --name topic --prompt First")
    command(f"{CALIBRATE} --name topic --prompt Second")
    command("run reviews.csv --judge column:judge_a --name other --prompt Second")
    topic = checks.find(ws, "topic")
    assert (topic.criterion, topic.panel.prompt, len(checks.every(ws))) == ("First", "Second", 2)
    assert json.loads(command("calibrate --name topic --json").out)["n_labeled"] == 5
    assert json.loads(command("calibrate --json").out)["n_labeled"] == 0


def test_a_name_that_two_datasets_share_means_the_one_used_last_or_is_refused(command):
    REVIEWS.head(3).write_csv("few.csv")
    command(f"{CALIBRATE} --name topic")
    command("calibrate few.csv --labels human --judge column:judge_a --name topic")
    assert json.loads(command("calibrate --name topic --json").out)["n_labeled"] == 3
    command(f"{CALIBRATE} --name other")
    assert '"reviews.csv", "few.csv" each have a check' in command("calibrate --name topic").err


def test_the_workspace_is_the_option_else_the_variable(command, monkeypatch):
    monkeypatch.setenv("KAPPALAB_DB", "variable.db")
    command(f"{CALIBRATE} --db sqlite:///option.db")
    assert [path.name for path in Path().glob("*.db")] == ["option.db"]
    command(CALIBRATE)
    assert sorted(path.name for path in Path().glob("*.db")) == ["option.db", "variable.db"]


def test_headers_in_another_letter_case_give_the_same_figures(command, llm):
    llm.answer = lambda call: [
        "e " in " ".join(cell for _, cell in sorted(row.items())) for row in call.rows
    ]
    options = (
        "--labels human --judge column:judge_a?reason=reason_a --judge 'score:score_b>=0.5' "
        "--judge openai:m --prompt 'Is {id} kind?' --column review --group id --by length:review"
    )
    REVIEWS.rename(str.upper).write_csv("upper.csv")
    clean, upper = (
        json.loads(command(f"calibrate {name}.csv {options} --json --db {name}.db").out)
        for name in ("reviews", "upper")
    )
    assert upper["judges"] == clean["judges"]
    assert upper["n_labeled"] == clean["n_labeled"] > 0
    assert set(llm.calls[-1].rows[0]) == {"ID", "REVIEW"}
    assert 'Is [the cell \\"ID\\"] kind?' in json.dumps(llm.calls[-1].body)
    inspected = json.loads(command("inspect upper.csv --labels human --json").out)
    assert inspected["labels"] == [True, False, True, None, False, True, True]


@pytest.mark.parametrize(
    "reading", ["--column HUMAN --prompt Kind?", "--prompt '{Human}'", "--judge column:Human"]
)
def test_another_letter_case_takes_no_labels_to_a_judge(command, llm, reading):
    done = command(
        f"calibrate reviews.csv --labels human --judge openai:m --column review --prompt Kind? "
        f"{reading}"
    )
    assert (done.status, llm.calls) == (2, [])
    assert 'Column "human" holds' in done.err


def test_a_name_that_two_columns_match_apart_from_case_is_refused(command):
    REVIEWS.with_columns(HUMAN="judge_a").write_parquet("both.parquet")
    done = command("calibrate both.parquet --labels Human --judge column:judge_a")
    assert done.status == 2
    assert 'Did you mean "human", "HUMAN"?' in done.err


def test_a_grade_of_1_is_no_pass_until_the_user_says_what_it_is(command, ws):
    line = (
        f"calibrate {shared('data/scales/graded_cebab.csv')} --labels human --json "
        "--judge column:judge_gemini_flash --pass-value 4 --pass-value 5 "
        "--fail-value 2 --fail-value 3"
    )
    done = command(line)
    assert (done.status, '"1" in rows' in done.err) == (2, True)
    assert json.loads(command(f"{line} --fail-value 1").out)["kappa"] == pytest.approx(
        0.85, abs=0.005
    )


def test_what_was_set_in_the_app_outlasts_a_command_that_does_not_name_it(command, ws):
    command(CALIBRATE)
    goal = Goal(0.8, 3.0, "review", ("score_b",))
    checks.save(ws, replace(checks.find(ws, None), goal=goal))
    assert json.loads(command(f"{CALIBRATE} --json").out)["advice"]["target_kappa"] == 0.8
    kappalab.calibrate("reviews.csv", "human", "column:judge_a", db="kappalab.db")
    assert checks.find(ws, None).goal == goal
    command(f"{CALIBRATE} --target-kappa 0.6")
    assert checks.find(ws, None).goal == replace(goal, target_kappa=0.6)


def test_a_check_that_was_stored_with_an_unsettled_value_opens_with_a_warning(command, ws):
    rows = REVIEWS.with_columns(human=pl.Series(list("5251252")))
    panel = Panel(("column:judge_a",), meanings=Meanings(("5",), ("2", "1")))
    check = add_check(ws, rows, panel, imported=(("human", "human"),))
    with ws.database.write() as db:
        stored_checks.save(
            db, replace(check, panel=replace(panel, meanings=Meanings(("5",), ("2",))))
        )
    assert '"1" in row 4' in json.loads(command("calibrate --json").out)["warnings"][0]
