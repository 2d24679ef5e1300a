import json
import time
from pathlib import Path

import polars as pl
import pytest
from sklearn.metrics import cohen_kappa_score

from kappalab import properties
from kappalab.demo import DEMOS, LABEL_COLUMN, Job
from kappalab.domain import Label, Meanings, Overlap
from kappalab.workspace.defining import checks
from kappalab.workspace.loading import datasets
from tests.samples import give
from tests.stand_in import KEY

N_ROWS = 6


def overview(user):
    """The lines of the table of checks."""
    [table] = (part.proto.body for part in user.app.html if "<tbody" in part.proto.body)
    return table.partition("<tbody")[2].split("<tr")[1:]


@pytest.mark.parametrize("type", [d.type for d in DEMOS.values() if d.job is Job.PASS_FAIL])
def test_each_type_goes_from_import_to_report(user, ws, llm, type):
    table, kind = DEMOS[type].rows().head(N_ROWS), properties.find_type(type)
    table.write_ndjson("rows.jsonl")
    rows = {row["id"]: row for row in table.to_dicts()}
    output = table.columns[table.columns.index(LABEL_COLUMN) - 1 - (type == "classification")]

    def verdict(cells):
        return len(cells.get(output, "")) % 3 > 0

    llm.answer = lambda call: list(map(verdict, call.rows))
    user.visit()
    user.upload("Upload a table", "rows.jsonl")
    assert f"Type and fields: {kind.title} (proposed)" in user.text
    user.click("Confirm and go to checks")
    user.click(f"Add {len(kind.properties)} check")
    assert len(overview(user)) == len(kind.properties)
    for button in ["Run every check", "Run them"] if kind.properties[1:] else ["Run judges"]:
        user.click(button)
    user.let_runs_end(ws)
    assert f"{N_ROWS} verdicts" in user.text

    user.go("Label")
    assert "output" in [field["slot"]["role"] for field in user.desk["rows"][0]["fields"]]
    labelled = [rows[row["key"]] for row in user.desk["rows"]]
    for row in labelled:
        give(ws, checks.last_used(ws), row["id"], Label(row[LABEL_COLUMN]))
    user.go("Report")
    figures = json.loads(user.download("JSON"))
    assert len({row["id"] for row in labelled}) == figures["n_labeled"] == N_ROWS
    labels = [row[LABEL_COLUMN] == "pass" for row in labelled]
    assert figures["kappa"] == pytest.approx(
        cohen_kappa_score(labels, list(map(verdict, labelled)))
    )


def test_a_mixed_table_is_split_and_a_check_is_written_in_its_own_words(user, ws):
    every = range(24)
    mine = ["fine" if n % 4 else "poor" for n in every]
    rows = {
        "interaction_type": ["qa"] * 20 + ["summarization"] * 4,
        "input": [f"What is {n}?" for n in every],
        "output": [f"{n} is {'a number' if n % 4 else 'unknown'}" for n in every],
        "ann": mine,
        "bo": mine,
        "hint": [word.upper() for word in mine],
    }
    datasets.add(ws, datasets.prepare("mixed", pl.DataFrame(rows)))
    user.visit()
    user.click("Split by type")
    assert "mixed: Q&A (RAG)" in user.text
    user.go("Checks")
    assert user.widget("Retrieval Relevance").disabled
    assert 'Retrieval Relevance needs a column for "Retrieved' in user.text

    user.set("Criterion", "It knows.")
    user.click("Add a judge")
    user.set("Kind", "Rule")
    user.set("Rule", "regex")
    user.set("Pattern", r"\d+ is a")
    user.click("Add")
    read = user.widget("Columns that judges read").value
    user.set("Columns that judges read", [*read, "hint"])
    user.set("Import labels from columns", ["ann", "bo"])
    assert 'Say what these mean: "fine", "poor"' in user.text
    user.set("Values that mean pass", ["fine"])
    user.set("Values that mean fail", ["poor"])
    user.set("Rows for several reviewers", 50)
    user.click("Save check")
    assert 'Column "hint" looks like a copy of the labels' in user.text
    user.click("Run judges")
    user.let_runs_end(ws)
    assert "1.00" in overview(user)[0]
    [check] = checks.every(ws)
    assert (check.label_columns, check.overlap) == (["ann", "bo"], Overlap(0.5))
    assert check.panel.meanings == Meanings(("fine",), ("poor",))

    Path("check.toml").write_bytes(user.download("Export as TOML"))
    user.click("New check")
    user.upload("A check that was exported", "check.toml")
    assert len(overview(user)) == 2
    assert checks.last_used(ws).panel == check.panel


def test_a_run_with_a_typed_key_survives_a_reload_and_can_be_stopped(
    user, ws, llm, add_check, monkeypatch
):
    def slowly(call):
        time.sleep(0.2)
        return json.dumps({"reason": call.headers["authorization"], "verdict": "pass"})

    llm.answer = slowly
    monkeypatch.delenv("OPENAI_API_KEY")
    add_check({"text": [f"Row {n}" for n in range(2000)]}, ["openai:m"], (), read=("text",))
    user.visit("Checks")
    assert "OpenAI has no key yet" in user.text and "OpenAI: no key" in user.text
    user.submit("Use this key", {"Key": KEY})
    assert "OpenAI: ready" in user.text

    user.click("Try on 3 rows")
    [tried, *_] = (part for part in user.app.expander if "Bearer" in part.label)
    assert "It is even." in tried.code[0].value
    assert len(llm.calls) == 3

    user.set("Only a sample", 5)
    assert "about 5 calls" in user.text
    user.click("Run judges")
    user.let_runs_end(ws)
    assert "8 verdicts, 1,992 pending" in user.text
    assert user.widget("Only a sample").value == 5 and "To run openai:m" not in user.text

    user.visit("Checks")
    user.click("Run judges")
    user.visit("Checks")
    user.wait_for("of 1,992, about")
    user.click("Stop")
    user.let_runs_end(ws)
    assert "The run was stopped" in user.text and f"{len(llm.calls)} verdicts" in user.text

    assert {call.headers["authorization"] for call in llm.calls} == {f"Bearer {KEY}"}
    assert b"Bearer" in user.heard and KEY.encode() not in user.heard
    assert not any(KEY.encode() in file.read_bytes() for file in Path().glob("*.*"))
