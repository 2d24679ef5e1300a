"""What a released kappalab wrote opens with the same answers, and costs no new call.

Each folder here is one format, frozen: its files are never written again. Their verdicts are a
stand-in's, and their labels are made by rule.
"""

import gzip
import json
import shutil
from pathlib import Path

import polars as pl
import pytest

from kappalab.workspace.defining import checks
from kappalab.workspace.judging import verdicts
from kappalab.workspace.labelling import labels, queues
from kappalab.workspace.session import opened
from tests.postgres import execute
from tests.samples import contents

FORMAT_1, *LATER = sorted(Path(__file__).parent.glob("[0-9]"))


def answers(folder):
    return json.loads((folder / "answers.json").read_text(encoding="utf-8"))


def unpacked(name, folder=FORMAT_1):
    return gzip.decompress((folder / name).read_bytes())


@pytest.fixture
def folder():
    return FORMAT_1


@pytest.fixture
def provider(llm, monkeypatch, folder):
    """The cache knows an address. As a proxy, the stand-in takes its calls on any port."""
    monkeypatch.setenv("HTTP_PROXY", llm.url)
    monkeypatch.setenv("OPENAI_BASE_URL", "http://stand-in.invalid/v1")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://stand-in.invalid")
    for file in (*folder.glob("reviews.*"), *folder.glob("*.toml")):
        shutil.copy(file, file.name)
    return llm


@pytest.fixture
def released(database, folder):
    if "://" in database:
        execute(database, unpacked("postgresql.sql.gz", folder))
    else:
        Path(database).write_bytes(unpacked("workspace.sqlite.gz", folder))


def differences(then, now, path=""):
    """Keys and warnings may have been added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then.keys() - {"date", "note"}:  # both have the day of asking
            yield from differences(then[key], now.get(key, "missing"), f"{path}/{key}")
    elif path.endswith("/warnings"):
        yield from ((path, warning, now) for warning in then if warning not in now)
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for number, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, f"{path}/{number}")
    # Estimates are seeded draws in single precision, which processors round differently.
    elif now != (pytest.approx(then, abs=0.005) if isinstance(then, float) else then):
        yield path, then, now


def answer_to(line, command):
    done = command(line)
    assert done.status == 0, done.err
    if "out.csv" in line:
        return pl.read_csv("out.csv", infer_schema=False).to_dict(as_series=False)
    return json.loads(Path("out.json").read_text() if "out.json" in line else done.out)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"], indirect=True)
def test_format_1_gives_its_answers_without_a_call(released, provider, command):
    with opened(None) as ws:
        notes = {
            own.row_key: own.note for own in queues.own_labels(ws, checks.find(ws, "Kind")).values()
        }
    assert [note for note in notes.values() if note] == [
        f"Noted on {key}: naïve, =1+1" for key in notes if notes[key]
    ]
    assert sum(map(bool, notes.values())) == 7
    for line, then in answers(FORMAT_1).items():
        assert list(differences(then, answer_to(line, command))) == [], line
    assert provider.calls == []


def test_a_check_file_of_format_1_corrects_other_rows_as_it_did(provider, command):
    Path("old.db").write_bytes(unpacked("workspace.sqlite.gz"))
    pl.read_csv("reviews.csv").reverse().drop("id").write_csv("other.csv")
    now = answer_to("run other.csv --check check.toml --db old.db --json", command)
    then = answers(FORMAT_1)["run reviews.csv --check check.toml --name Kind --json"]
    assert then["corrected_pass_rate"] is not None
    assert (list(differences(then, now)), provider.calls) == ([], [])


@pytest.mark.parametrize("database", ["sqlite", "postgresql"], indirect=True)
def test_a_segment_of_format_1_is_a_check_that_nobody_opens_on(released, provider, command):
    with opened(None) as ws:
        assert checks.last_used(ws.acting_as("new here", ws.role)).name == "Imported"
        segment = checks.find(ws, "sentiment")
        [results] = verdicts.results(
            ws, segment, labels.current(ws, segment).codes, [0, 1]
        ).values()
    assert [result.value for result in results] == ["negative", "positive"]
    line = "run reviews.csv --property sentiment --field input=review --judge openai:gpt-4o-mini"
    found = answer_to(f"{line} --out out.csv", command)
    assert list(found) == [*pl.read_csv("reviews.csv").columns, "sentiment"]
    assert (found["sentiment"], provider.calls) == (["negative", "positive", "positive"] * 40, [])


@pytest.mark.parametrize("folder", LATER, ids=lambda folder: folder.name)
@pytest.mark.parametrize("database", ["sqlite", "postgresql"], indirect=True)
def test_later_formats_give_their_answers_without_a_call(released, provider, command, folder):
    for line, then in answers(folder).items():
        assert list(differences(then, answer_to(line, command))) == [], line
    assert provider.calls == []


def held_in(db):
    """A check that an upgrade makes has the time of that upgrade."""
    with opened(db) as ws:
        held = contents(ws)
    return held | {"checks": [row._asdict() | {"created": None} for row in held["checks"]]}


@pytest.mark.parametrize("folder", [FORMAT_1, *LATER], ids=lambda folder: folder.name)
@pytest.mark.parametrize("database", ["sqlite", "postgresql"], indirect=True)
def test_a_backup_restores_the_workspace_that_gives_those_answers(
    database, provider, command, folder
):
    Path("frozen.db").write_bytes(unpacked("workspace.sqlite.gz", folder))
    assert command(f"restore {folder / 'backup.gz'}").status == 0
    left_out = {name: [] for name in ("requests", "shards", "invitations", "invited_checks")}
    assert held_in(database) == held_in("frozen.db") | left_out
    line, then = answers(folder).popitem()  # a run, which also writes
    assert (list(differences(then, answer_to(line, command))), provider.calls) == ([], [])
