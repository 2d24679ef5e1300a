import base64
import json
import re
from pathlib import Path
from zipfile import ZipFile

import polars as pl
import pytest

import kappalab
from kappalab.attachments import Held, name_of
from kappalab.domain import Example, InputError, Interaction
from kappalab.report import wording
from kappalab.runner.options import RunOptions
from kappalab.tables.attachments.taking import Taken
from kappalab.tables.cells import text_rows
from kappalab.tables.read import read_file
from kappalab.workspace.defining import checks
from kappalab.workspace.improving import versions
from kappalab.workspace.judging import runs
from kappalab.workspace.labelling import labels
from kappalab.workspace.labelling.layout import shown_row
from kappalab.workspace.labelling.previews import previews
from kappalab.workspace.loading import datasets, updates
from kappalab.workspace.session import opened
from tests.files import b64, pdf, png, uri

PNG, PDF = png(), pdf()
RUN = "run set/rows.csv --attach file --column text --prompt 'It fits.' --judge"
MODEL = "openai:gpt-4o-mini"


@pytest.fixture(autouse=True)
def table(isolated):
    Path("set").mkdir()
    Path("set/wrong.png").write_bytes(PNG)
    Path("set/b.pdf").write_bytes(PDF)
    Path("set/rows.csv").write_text("id,text,file\n1,A box,wrong.png\n2,A bill,b.pdf\n")


def files_in(call):
    found = re.findall(r'(?:;base64,|"data": "|"bytes": ")([\w+/=]+)', json.dumps(call.body))
    return list(map(base64.b64decode, found))


def sent(llm):
    found = {call.rows[0]["text"]: files_in(call) for call in llm.calls}
    llm.calls.clear()
    return found


@pytest.mark.parametrize(
    ("judge", "image", "document"),
    [
        (
            MODEL,
            {"type": "image_url", "image_url": {"url": uri(PNG)}},
            {"filename": "1.pdf", "file_data": uri(PDF, "application/pdf")},
        ),
        (
            "anthropic:claude-haiku-5-5",
            {"type": "base64", "media_type": "image/png", "data": b64(PNG)},
            {"type": "base64", "media_type": "application/pdf", "data": b64(PDF)},
        ),
        (
            "gemini:gemini-3.8-flash",
            {"data": b64(PNG), "mime_type": "image/png"},
            {"data": b64(PDF), "mime_type": "application/pdf"},
        ),
    ],
    ids=["OpenAI", "Anthropic", "Gemini"],
)
def test_an_image_and_a_pdf_arrive_whole_in_the_providers_form(
    command, ws, llm, judge, image, document
):
    assert command(f"{RUN} {judge}").status == 0
    bodies = {call.rows[0]["text"]: json.dumps(call.body, sort_keys=True) for call in llm.calls}
    assert json.dumps(image, sort_keys=True) in bodies["A box"]
    assert json.dumps(document, sort_keys=True) in bodies["A bill"]
    assert [call.rows[0]["file"] for call in llm.calls] == ["[attachment 1]"] * 2
    assert "wrong" not in bodies["A box"]


@pytest.mark.parametrize("database", ["sqlite", "postgresql"], indirect=True)
def test_they_survive_a_backup_and_only_a_changed_one_is_asked_about_again(database, command, llm):
    command(f"{RUN} {MODEL}")
    assert sent(llm) == {"A box": [PNG], "A bill": [PDF]}
    command("backup saved.gz")
    Path("set/wrong.png").write_bytes(png(7))
    assert "1 changed" in command(f"{RUN} {MODEL}").err
    assert sent(llm) == {"A box": [png(7)]}
    with opened(None) as ws:
        assert [ws.attachment(name_of(each)) for each in (PNG, PDF)] == [None, PDF]

    assert command("restore saved.gz --db restored.db").status == 0
    with opened("restored.db") as ws:
        runs.trial(ws, checks.find(ws, None), again=True)
    assert sent(llm) == {"A box": [PNG], "A bill": [PDF]}


def test_one_that_two_datasets_share_goes_with_the_last_of_them(ws):
    tables = (datasets.prepare(n, pl.DataFrame({n: [PDF, PDF]})) for n in "ab")
    one, other = (datasets.add(ws, table) for table in tables)
    datasets.delete(ws, one)
    assert ws.attachment(name_of(PDF)) == PDF
    datasets.delete(ws, other)
    assert not any(b"Invoice 17" in file.read_bytes() for file in Path().glob("kappalab.db*"))


@pytest.mark.parametrize(
    "judge", ["openai:gpt-3.5-turbo", "ollama:llava", "openai:own?vision=off", "local:a/b"]
)
def test_a_model_that_cannot_see_them_is_refused_before_any_call(command, llm, judge):
    done = command(f"{RUN} {MODEL} --judge '{judge}' --scale a,b")
    assert (done.status, llm.calls) == (2, [])
    assert 'cannot see the attachments in column "file"' in done.err
    assert not Path("kappalab.db").exists()


def test_a_stored_check_is_refused_once_a_new_version_brings_what_its_model_cannot_see(ws, llm):
    rows = pl.DataFrame({"id": [1, 2], "text": ["A box", "Nothing"]})
    kappalab.run(rows, "openai:gpt-3.5-turbo", "It fits.", "text", db="kappalab.db")
    table = datasets.prepare("new", rows.with_columns(text=pl.Series(["A box", uri(PNG)])))
    updates.apply(ws, updates.compare(ws, checks.find(ws, None).dataset, table))
    with pytest.raises(InputError, match="vision=on"):
        runs.start(ws, checks.find(ws, None), RunOptions())


def test_the_forecast_counts_them_and_a_trial_shows_no_screens_of_base64(ws, command, llm):
    Path("set/b.pdf").write_bytes(PDF + b"/Type /Page " * 199)
    command(f"{RUN} {MODEL} --sample 1")
    check = checks.find(ws, None)
    [judge] = ws.judges(check)
    cells = ws.rows(check.dataset).whole(["text", "file"]).to_dicts()
    tokens = [judge.estimate([row]).input_tokens for row in cells]
    assert (tokens[0] // 1000, tokens[1] // 1000) == (1, 600)
    assert max(len(r.request) for r in runs.trial(ws, check, again=True)[MODEL]) < 3000


def test_a_frame_of_bytes_comes_back_as_it_was_and_rows_in_one_call_have_their_own_numbers(llm):
    rows = pl.DataFrame({"text": ["a", "b", "c"], "file": [PNG, PDF, PNG]})
    judged = kappalab.run(rows, MODEL, "It fits.", ["text", "file"], batch_size=3)
    [call] = llm.calls
    assert [row["file"] for row in call.rows] == [f"[attachment {n}]" for n in (1, 2, 1)]
    assert files_in(call) == [PNG, PDF]
    assert judged.rows[rows.columns].equals(rows)


def test_the_sides_of_a_pair_are_numbered_as_they_are_shown(llm):
    rows = pl.DataFrame({"a": [PNG], "b": [png(7)]})
    llm.answer = lambda call: '{"reason": "Alike.", "verdict": "tie"}'
    kappalab.run(rows, MODEL, "Which is redder?", scale="pairwise", pair=["a", "b"])
    assert [call.rows for call in llm.calls] == [
        [{"A": "[attachment 1]", "B": "[attachment 2]"}]
    ] * 2
    assert sorted(map(files_in, llm.calls)) == sorted([[PNG, png(7)], [png(7), PNG]])


def test_a_conversations_image_is_sent_and_its_address_is_not(llm):
    urls = (uri(PNG), f"{llm.url}/other.png")
    said = [{"role": "user", "content": [{"type": "image_url", "image_url": u} for u in urls]}]
    with pytest.warns(UserWarning, match="never fetched"):
        kappalab.run(pl.DataFrame({"chat": [json.dumps(said)]}), MODEL, "It fits.", "chat")
    [call] = llm.calls
    assert call.rows == [{"chat": "[user, attachment 1]\n[user, attachment, not available]"}]
    assert (files_in(call), "other.png" in json.dumps(call.body)) == ([PNG], False)


def test_a_ready_check_is_given_the_image_beside_its_fields(llm):
    rows = pl.DataFrame({"question": ["What is it?"], "answer": ["A box"], "photo": [PNG]})
    kappalab.run(rows, MODEL, type="qa", property="relevance")
    assert list(map(files_in, llm.calls)) == [[PNG]]


def test_paths_that_a_judge_would_read_as_text_are_mentioned(command, ws, llm):
    done = command(f"{RUN.replace('--attach', '--column')} {MODEL}")
    assert "(--attach file)" in " ".join(done.err.split())


def test_a_check_file_marks_its_columns_and_carries_its_examples_files(ws, command, llm):
    command(f"{RUN} {MODEL}")
    check = checks.find(ws, None)
    cells = ws.rows(check.dataset).whole(["text", "file"]).row(0, named=True)
    checks.save(ws, versions.with_prompt(check, "It fits.", [Example((*cells.items(),), "pass")]))
    Path("set/rows.csv").write_text("id,text,file\n2,A bill,b.pdf\n")
    command("import set/rows.csv --attach file --update rows.csv")
    command("export check.toml")
    llm.calls.clear()
    assert command("run set/rows.csv --check check.toml --db other.db").status == 0
    assert llm.calls[0].rows[0]["file"] == "[attachment 2]"
    assert sent(llm) == {"A bill": [PNG, PDF]}


@pytest.mark.parametrize(
    ("out", "inline"),
    [("o.csv", uri(PNG)), ("o.xlsx", f"sha256:{name_of(PNG)}")],
    ids=["csv", "xlsx"],
)
def test_an_export_has_them_as_they_came_and_its_labels_come_back(ws, command, llm, out, inline):
    Path("set/rows.csv").write_text(f'text,file\nA box,"{uri(PNG)}"\nA bill,b.pdf\n')
    command(f"{RUN} {MODEL}")
    command(f"export {out}")
    rows = kappalab.read(out)
    assert rows["file"].to_list() == [inline, "b.pdf"]
    rows.with_columns(label=pl.Series(["fail", "pass"])).write_csv("typed.csv")
    command("import-labels typed.csv")
    assert labels.current(ws, checks.find(ws, None)).codes.tolist() == [0, 1]


def test_rows_that_were_stored_with_their_bytes_are_unchanged_in_the_next_version(ws):
    rows = pl.DataFrame({"text": ["A box"], "file": [PNG]})
    dataset = datasets.add(ws, datasets.table_of("old", Taken(rows, Held())))
    changes = updates.compare(ws, dataset, datasets.prepare("old", rows))
    before = ws.rows(dataset).index["key", "content_hash"]
    assert ws.rows(updates.apply(ws, changes)).index["key", "content_hash"].equals(before)
    assert ws.attachment(name_of(PNG)) == PNG


def test_inspect_names_a_missing_image_in_a_zip_though_its_column_is_not_marked(command):
    with ZipFile("set.zip", "w") as archive:
        archive.write("set/rows.csv", "rows.csv")
        archive.write("set/b.pdf", "b.pdf")
    done = command("inspect set.zip")
    assert (done.status, 'In row 1, "wrong.png"' in done.err) == (0, True)
    whole = command("inspect set/rows.csv").err
    assert ("--attach file" in whole, "wrong.png" in whole) == (True, False)
    assert not command("inspect set/rows.csv --attach file").err


def test_an_image_in_a_chat_keeps_its_stored_mark_which_people_are_not_shown(command):
    image = {"type": "image_url", "image_url": {"url": uri(PNG)}}
    turns = [
        ("user", [image]),
        ("assistant", "A box."),
        ("user", [{"type": "text", "text": "And this?"}, image]),
        ("assistant", "The same."),
    ]
    messages = [{"role": role, "content": content} for role, content in turns]
    Path("chat.jsonl").write_text(json.dumps({"messages": messages}))
    [cells] = text_rows(read_file(Path("chat.jsonl")))
    assert cells["input"] == "And this?\n[image_url]"
    made = [cells["input"], cells["history"]]
    printed = command("inspect chat.jsonl").out
    assert "And this? [attachment]" in printed
    roles = {"input": "input", "history": "history"}
    alone = shown_row(Interaction("chat", (*roles.items(),)), {name: cells[name] for name in roles})
    for shown in (printed, previews(made), [*map(wording.cell, made)], alone):
        assert "image_url" not in str(shown)
    fields = (*roles.items(), ("conversation", "messages"), ("output", "output"))
    beside = shown_row(Interaction("chat", fields), cells)
    assert [cell.slot.column for cell in beside] == ["messages", "output"]
