"""Reading options, people's own words, several reviewers, and moving data in and out."""

import json
from pathlib import Path

import polars as pl
import pytest

import kappalab
from kappalab.domain import Label
from kappalab.workspace.defining import checks
from kappalab.workspace.loading import datasets
from tests import doc_files
from tests.samples import REVIEWS, cells, give

CALIBRATE = "calibrate reviews.csv --labels human --judge column:judge_a --column review"


@pytest.fixture(autouse=True)
def files(isolated):
    doc_files.write()
    REVIEWS.write_csv("reviews.csv")


def test_the_reading_options_reach_the_reader(command):
    Path("odd.csv").write_bytes("a|b\nимя|ok\nя|1\n".encode("koi8-r"))
    options = "--separator '|' --encoding koi8-r --header-row 2"
    found = json.loads(command(f"inspect odd.csv {options} --labels ok --json").out)
    assert (found["columns"], found["labels"]) == (["имя", "ok"], [True])
    rows = kappalab.read("odd.csv", separator="|", encoding="koi8-r", header_row=2)
    assert kappalab.inspect(rows, "ok") == found
    assert "header row 2" in command(f"inspect odd.csv {options}").out
    assert not Path("kappalab.db").exists()
    assert command(f"run odd.csv {options} --judge column:ok").status == 0
    Path("two.json").write_text(json.dumps({"a": [{"x": 1}], "b": [{"x": 1}, {"x": 2}]}))
    assert "--sheet" in command("import two.json").err
    assert command("import two.json --sheet b").out == 'New dataset "two.json": 2 rows.\n'


DEFECTS = pl.DataFrame({"defect": [1, 1, 0, 0, 0], "flagged": [1, 0, 0, 0, 1]})


def test_where_1_is_a_defect_labels_and_verdicts_are_turned_around(command, ws):
    DEFECTS.write_csv("d.csv")
    line = "calibrate d.csv --labels defect --judge column:flagged --fail-value 1 --json"
    assert cells(json.loads(command(line).out)) == (2, 1, 1, 1)
    command("run d.csv --judge column:flagged")  # which does not say what 1 means
    assert json.loads(command("calibrate --json").out)["n_labeled"] == 0


@pytest.mark.parametrize("labels", ["defect", DEFECTS["defect"], DEFECTS["defect"].to_list()])
def test_the_api_turns_labels_around_once_however_they_are_given(labels):
    found = kappalab.calibrate(DEFECTS, labels, "column:flagged", fail_values=1)
    assert cells(found) == (2, 1, 1, 1)


def test_a_copy_of_the_labels_among_the_columns_is_warned_of(command, ws):
    rows = kappalab.read("answers.csv").with_columns(
        status=pl.col("ok").replace({"true": "shipped", "false": "held"})
    )
    rows.write_csv("copied.csv")
    line = "calibrate copied.csv --labels ok --judge column:grader --column question"
    assert "copy of" not in command(line).err
    assert 'Warning: Column "status" looks like a copy' in command(f"{line} --column status").err
    with pytest.warns(UserWarning, match='"status" looks like a copy of the labels'):
        kappalab.calibrate(rows, "ok", "column:grader", columns="status")


def test_each_column_of_labels_is_a_reviewer(command, ws):
    line = "calibrate answers.csv --labels ok_ann --labels ok_bo --judge column:grader --json"
    found = json.loads(command(line).out)
    assert found["n_labeled"] == 54  # they differ on six rows
    rows = kappalab.read("answers.csv")
    named = kappalab.calibrate(rows, {"Ann": "ok_ann", "Bo": list(rows["ok_bo"])}, "column:grader")
    assert cells(named) == cells(found)
    assert 0.7 < named.to_dict()["reviewers"]["alpha"] == found["reviewers"]["alpha"] < 0.9
    assert list(named.to_dict()["reviewers"]["n_labels"]) == ["Ann", "Bo"]


def test_an_updated_file_shows_its_changes_and_keeps_the_other_labels(command, ws):
    command("run reviews.csv --judge column:judge_a --column review")
    for key in ("r1", "r2"):
        give(ws, checks.find(ws, None), key, Label.PASS)
    edited = REVIEWS.with_columns(pl.col("review").replace({"Came late": "Came \x1b[2Jearly"}))
    edited.with_columns(pl.col("id").replace({"r7": "r8"})).reverse().write_csv("reviews.csv")
    for option, version in (("--dry-run", 1), ("", 2)):
        out = command(f"import reviews.csv {option}").out
        assert "1 row added, 1 changed, 1 gone, 5 unchanged" in out
        assert all(text in out for text in ("r8", "Came late", "early", "r7"))
        assert not any(text in out for text in ("\x1b", "REASON", "judge_a"))
        assert [dataset.version for dataset in datasets.every(ws)] == [version]
    assert cells(json.loads(command("calibrate --json").out)) == (1, 0, 0, 0)
    assert "has these rows already" in command("import reviews.csv").out


def test_a_version_that_a_check_does_not_fit_is_refused_unless_it_is_new(command, ws):
    command(CALIBRATE)
    REVIEWS.drop("judge_a").write_csv("reviews.csv")
    done = command("import reviews.csv")
    assert (done.status, done.out, '"judge_a"' in done.err) == (2, "", True)
    assert '"reviews.csv (2)"' in command("import reviews.csv --new").out
    assert 'no dataset "nope"' in command("import reviews.csv --update nope").err


def test_labels_typed_into_an_export_come_back_and_outlive_a_backup(command, ws):
    command("run reviews.csv --judge column:judge_a --column review")
    command("export sheet.csv")
    typed = pl.Series("label", ["ja", "nein", "ja", None, None, None, None])
    pl.read_csv("sheet.csv").with_columns(typed).reverse().write_csv("sheet.csv")
    assert command("import-labels sheet.csv").status == 2
    done = command("import-labels sheet.csv --pass-value ja --fail-value nein")
    assert "3 new labels" in done.out
    assert (
        command("backup lab.backup")[:2] == command("restore lab.backup --db b.db")[:2] == (0, "")
    )
    assert cells(json.loads(command("calibrate --db b.db --json").out)) == (1, 0, 1, 1)
    assert command("restore lab.backup --db b.db").status == 2


def test_an_export_fills_unlabelled_rows_and_states_the_error(command, ws):
    rows = kappalab.read("answers.csv")
    rows.with_columns(ok=pl.when(pl.int_range(60) < 45).then("ok")).write_csv("part.csv")
    command("calibrate part.csv --labels ok --judge 'near=score:similarity>=0.58'")
    assert 'no judge "far"' in command("export out.csv --fill far").err
    done = command("export out.csv --fill near")
    assert (done.status, "15 unlabelled rows" in done.err) == (0, True)
    out = kappalab.read("out.csv").tail(15)
    assert out["label"].is_null().all()
    assert out["auto_label"].equals(out["verdict"])


def test_a_files_label_on_an_edited_row_is_set_aside_until_the_user_keeps_it(command, ws):
    line = "calibrate reviews.csv --judge column:judge_a --column review --labels human --json"
    command(line)
    REVIEWS.with_columns(pl.col("review").replace("Great mug", "Bad van")).write_csv("reviews.csv")
    done = command(line)
    assert "So are the file's own on 1 row" in done.err
    assert [json.loads(done.out)[key] for key in ("n_labeled", "n_set_aside")] == [4, 1]
    command("import reviews.csv --keep-labels")
    assert json.loads(command(line).out)["n_labeled"] == 5
