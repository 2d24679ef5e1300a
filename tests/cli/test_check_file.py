import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kappalab
from kappalab.calc.codes import nothing
from kappalab.calc.context import Context
from kappalab.calc.findings import Findings
from kappalab.domain import Aggregate, Check, Dataset, Example, Goal, Meanings, Panel
from kappalab.workspace.defining import check_files, check_toml, checks
from tests.stand_in import KEY

CALIBRATE = "calibrate old.csv --labels ok --judge column:j --prompt Good."


def table(true_pass, false_pass, false_fail, true_fail):
    kinds = [(1, 1)] * true_pass + [(0, 1)] * false_pass + [(1, 0)] * false_fail
    rows = pl.DataFrame(kinds + [(0, 0)] * true_fail, schema=["ok", "j"], orient="row")
    return rows.with_row_index("n")


@pytest.fixture(autouse=True)
def files(isolated):
    table(180, 60, 20, 140).write_csv("old.csv")  # error rates 0.3 and 0.1
    table(90, 120, 10, 280).drop("ok").write_csv("new.csv")  # the same, and 20 % truly pass


def test_an_exported_check_corrects_the_pass_rate_of_new_rows(command, ws):
    command(f"{CALIBRATE} --target-kappa 0.7")
    assert command("export check.toml").status == 0
    found = json.loads(command("run new.csv --check check.toml --db other.db --json").out)
    corrected = found["corrected_pass_rate"]
    assert (found["pass_rate"], corrected["value"]) == pytest.approx((0.42, 0.2))
    assert 0.02 < corrected["low"] < 0.12 < 0.28 < corrected["high"] < 0.35
    assert "the pass rate is 20.0%" in command("run new.csv --check check.toml").out
    assert kappalab.run("new.csv", check="check.toml").to_dict() == found
    again = json.loads(command("calibrate --db other.db --json").out)
    assert again["advice"]["target_kappa"] == 0.7
    in_memory = kappalab.calibrate(
        "old.csv", "ok", "column:j", "Good.", target_kappa=0.7, name="Good."
    )
    assert in_memory.to_toml() == Path("check.toml").read_text()


@pytest.mark.parametrize(
    ("old", "options", "why"),
    [
        ((50, 45, 50, 55), "", "little better than chance"),
        ((5, 1, 1, 3), "", "little better than chance"),
        ((900, 700, 10, 300), "", "no true pass rate"),
        ((50, 0, 5, 0), "", "has no calibration"),
        ((180, 60, 20, 140), "--prompt Other", "has changed since"),
        ((180, 60, 20, 140), "--fail-value 1", "has changed since"),
    ],
)
def test_where_there_is_no_correction_it_says_why(command, ws, old, options, why):
    Path("check.toml").write_text(kappalab.calibrate(table(*old), "ok", "column:j").to_toml())
    done = command(f"run new.csv --check check.toml {options}")
    assert (done.status, why in done.out, "Corrected" in done.out) == (0, True, False)


def test_a_check_with_a_criterion_and_no_prompt_keeps_its_calibration(command, ws):
    command(f"{CALIBRATE} --name mine")
    command("calibrate old.csv --labels ok --judge column:j --name mine")
    command("export check.toml")
    assert "the pass rate is 20.0%" in command("run new.csv --check check.toml").out


def test_a_check_file_brings_its_prompt_and_examples_to_the_judge_and_holds_no_key(
    command, ws, llm
):
    Path("check.toml").write_text(
        'criterion = "Is small."\nprompt = "Is under three."\ncolumns = ["n"]\n'
        'judges = ["openai:m"]\n[[examples]]\npassed = false\nnote = "MARK"\ncells = {n = "9999"}'
    )
    assert command("run new.csv --check check.toml --sample 1").status == 0
    [call] = llm.calls
    assert all(part in call.text for part in ("Is under three.", "MARK", "9999"))
    command("export again.toml")
    text = Path("again.toml").read_text()
    assert (KEY in text, 'criterion = "Is small."' in text) == (False, True)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b'judge = ["column:j"]', 'unknown key, "judge"'),
        (b'judges = "column:j"', 'bad "judges"'),
        (b'judges = ["column:j"]\naggregate = "most"', 'bad "aggregate"'),
        (b'judges = ["column:j"]\ntarget_kappa = 7', "target kappa is 7"),
        (b'judges = ["column:k"]', 'no column "k"'),
        (b"[calibration]\nn_labeled = 1", 'bad "calibration.measured_on"'),
        (b"\xff\xfe", "not UTF-8"),
        (b"", "needs a judge"),
    ],
)
def test_a_bad_check_file_is_refused_by_its_fault(command, content, words):
    Path("check.toml").write_bytes(content)
    done = command("run new.csv --check check.toml")
    assert (done.status, words in done.err, Path("kappalab.db").exists()) == (2, True, False)


def test_a_file_is_added_to_a_dataset_as_a_check_of_its_own(command, ws):
    command(CALIBRATE)
    first = checks.find(ws, None)
    added = check_files.add(ws, first.dataset, check_files.export(ws, first).encode(), "c.toml")
    assert added == replace(
        first, id=added.id, name="Good. (2)", imported=(), brought=added.brought
    )
    assert check_files.brought_summary(ws, added).origin.endswith('400 labels of "old.csv".')


NOTHING = Findings({"j": np.ones(1, np.int8)}, nothing(1), Aggregate.ALL, Context())
TEXT = st.text(st.sampled_from("a\"'\\\n\r\t\0#=é😀 "), min_size=1).map(lambda text: f"<{text}>")


@settings(max_examples=30)
@given(TEXT, TEXT, TEXT)
def test_any_text_survives_the_file(criterion, prompt, column):
    panel = Panel(
        ("column:j",),
        prompt,
        (column,),
        Aggregate.ANY,
        roles=(("premise", column), ("premise", "b"), ("claim", "c")),
        examples=(Example(((column, prompt),), "fail", criterion),),
        meanings=Meanings((column,), ("x",)),
    )
    check = Check(Dataset(0, "", (), 0), column, criterion, panel, goal=Goal(0.7, 3))
    back = check_toml.loads(check_toml.dumps(check, NOTHING).encode(), "check.toml")
    assert (back.title, back.criterion, back.panel, back.goal) == (
        column,
        criterion,
        panel,
        check.goal,
    )
