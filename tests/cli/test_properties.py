import json

import polars as pl
import pytest

import kappalab
from kappalab.workspace.defining import checks
from tests import doc_files
from tests.samples import cells

GROUNDED = "--type qa --property grounded-in-context"


@pytest.fixture(autouse=True)
def rows(isolated):
    doc_files.write()
    return kappalab.read("answers.csv").head(6)


def test_a_property_stands_in_for_prompt_and_columns_and_is_found_again(command, llm, ws, rows):
    llm.answer = doc_files.answer
    rows.rename({"passages": "kb", "topic": "full_prompt"}).write_csv("few.csv")
    line = f"few.csv {GROUNDED} --field information_retrieval=kb --judge openai:m"
    found = json.loads(command(f"calibrate {line} --labels ok --json").out)
    assert cells(found) == (4, 0, 0, 2)
    sent = {column for call in llm.calls for column in call.rows[0]}
    assert {"kb", "answer"} <= sent <= {"kb", "answer", "question"}
    assert command(f"run {line}").status == 0
    [check] = checks.every(ws)
    assert (len(llm.calls), check.name) == (6, "Grounded in Context")
    assert dict(check.dataset.interaction.fields)["information_retrieval"] == "kb"
    assert check.view.also == ("full_prompt",)
    ready = {"property": "grounded-in-context", "fields": {"information_retrieval": "kb"}}
    assert cells(kappalab.calibrate("few.csv", "ok", "openai:m", type="qa", **ready)) == cells(
        found
    )


def test_of_several_types_only_the_one_named_is_judged_and_every_row_is_written(command, ws, rows):
    kinds = ["qa", "summarization", "qa", "qa", "summarization", "qa"]
    mixed = rows.with_columns(interaction_type=pl.Series(kinds))
    mixed.write_csv("mixed.csv")
    done = command(f"run mixed.csv {GROUNDED} --judge column:grader --out out.csv")
    assert "2 of 6 rows are of another type" in done.err
    out = kappalab.read("out.csv")
    assert out["verdict"].to_list() == ["pass", None, "pass", "fail", None, "pass"]
    with pytest.warns(UserWarning, match="another type"):
        found = kappalab.run(mixed, "column:grader", type="qa", property="grounded-in-context")
    assert found.rows.equals(out)


def test_a_classification_gets_figures_for_each_class_with_or_without_a_workspace(
    command, ws, rows
):
    rows.rename({"topic": "output"}).drop("answer").write_csv("classes.csv")
    line = "calibrate classes.csv --type classification --labels ok --judge column:grader --json"
    found = json.loads(command(line).out)
    assert {part["slice"] for part in found["slices"]["class:output"]} == {"shipping", "returns"}
    in_memory = kappalab.calibrate("classes.csv", "ok", "column:grader", type="classification")
    assert in_memory.to_dict() == found


def test_a_segment_becomes_a_column_and_slices_the_checks(command, ws, llm, rows):
    llm.answer = doc_files.answer
    rows.write_csv("few.csv")
    done = command("run few.csv --property sentiment --judge openai:m --out out.csv --json")
    [name] = set(kappalab.read("out.csv")["sentiment"])
    assert json.loads(done.out)["classes"][name] == 6
    assert {column for call in llm.calls for column in call.rows[0]} == {"question"}
    found = json.loads(command("calibrate few.csv --labels ok --judge column:grader --json").out)
    assert [part["slice"] for part in found["slices"]["sentiment"]] == [name]
