"""What differs on PostgreSQL, and what several processes need from either database."""

import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest
import sqlalchemy as sa

from kappalab.domain import InputError, Label, Panel, RunState
from kappalab.store import preferences, runs, schema
from kappalab.store.database import Database, clock
from kappalab.workspace.defining import checks
from kappalab.workspace.session import opened
from tests.lab import wait_until
from tests.needs import ROOT
from tests.postgres import execute
from tests.processes import fork
from tests.samples import add_check, give, own_log


def test_processes_that_open_a_new_workspace_at_once_share_it(database):
    logs = [Path(f"{n}.log") for n in range(3)]
    processes = [fork(["tests.store.opener"], log) for log in logs]
    wait_until(lambda: all(log.read_text() for log in logs))
    Path("go").touch()
    for process in processes:
        process.join()
    with opened(database) as ws:
        assert {log.read_text() for log in logs} == {f"Waiting\n{ws.uid}\n"}


def test_what_a_writer_reads_stays_true_whoever_else_has_the_workspace_open(ws, database):
    together = threading.Barrier(4)

    def count(_):
        with closing(Database(database)) as own:
            together.wait()
            for _ in range(25):
                with own.write() as db:
                    preferences.put(db, "local", "n", (preferences.get(db, "local", "n") or 0) + 1)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, range(4)))
    assert ws.preference("n") == 100


@pytest.mark.parametrize("text", ["a\0b", "\uffff0", "\uffff\0\uffff1", "%s é 😀"])
def test_any_text_comes_back_as_it_was_given(ws, text):
    rows = pl.DataFrame({"id": [text, "other"], text: [text, "b"], "judge": [True, False]})
    check = add_check(ws, rows, Panel(("column:judge",), text, (text,)), name=text)
    [key] = ws.rows(check.dataset).keys_at([0])
    give(ws, check, key, Label.PASS)
    assert [entry.row_key for entry in own_log(ws, check)] == [key] == [text]
    assert checks.every(ws) == [check]


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_a_heartbeat_goes_by_the_clock_of_the_database(ws, database):
    dataset = add_check(ws).dataset
    with ws.database.write() as db:
        # Listed ahead of pg_catalog, this sets the database's clock an hour behind the machine's.
        db.exec_driver_sql(
            "CREATE FUNCTION clock_timestamp() RETURNS timestamptz LANGUAGE sql "
            "AS $$ SELECT pg_catalog.clock_timestamp() - interval '1 hour' $$"
        )
    with opened(f"{database},pg_catalog") as behind, behind.database.write() as db:
        assert schema.now() - clock(db) > timedelta(minutes=59)
        run_id = runs.begin(db, dataset, "setup", "cache")
        assert runs.beat(db, run_id, "")
        assert runs.begin(db, dataset, "setup", "cache") is None
        [run] = runs.history(db, dataset, "setup")
        assert run.state is RunState.RUNNING and 0 <= run.seconds < 60


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_a_connection_that_the_server_closed_is_replaced(ws, database):
    with ws.database.read() as db:
        backend = db.scalar(sa.select(sa.func.pg_backend_pid()))
    execute(database, f"SELECT pg_terminate_backend({backend}, 5000)")
    ws.prefer("still", "here")
    assert ws.preference("still") == "here"


def refusal(url):
    with pytest.raises(InputError) as refused:
        Database(url if isinstance(url, str) else url.render_as_string(hide_password=False))
    assert "hunter2" not in str(refused.value)
    return str(refused.value)


def test_a_wrong_password_or_database_is_named_without_the_password(postgresql):
    url = sa.make_url(postgresql)
    assert "password authentication failed" in refusal(url.set(password="hunter2"))
    assert '"nowhere" does not exist' in refusal(url.set(database="nowhere"))


def test_a_database_with_other_tables_is_left_alone(postgresql):
    execute(postgresql, "CREATE TABLE orders (id int)")
    assert "belongs to another program" in refusal(postgresql)


def test_a_user_who_cannot_create_tables_is_told(postgresql):
    assert "allowed to create tables" in refusal(f"{postgresql}%20-crole%3Dpg_read_all_data")


@pytest.mark.parametrize("scheme", ["postgresql", "postgres", "postgresql+psycopg2"])
def test_a_dead_server_is_named_without_the_password(scheme):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        said = refusal(f"{scheme}://me:hunter2@127.0.0.1:{silent.getsockname()[1]}/lab")
    assert "refused" in said and "Check that PostgreSQL is running" in said


@pytest.mark.parametrize(
    "url", ["postgresql://me:a@hunter2@127.0.0.1/lab", "postgresql://me:hunter2/lab"]
)
def test_a_malformed_url_shows_no_part_of_the_password(url):
    assert "write @ as %40" in refusal(url)


def test_a_missing_driver_names_the_extra():
    code = """
import sys
sys.modules["psycopg"] = None
from kappalab.cli import main
main(["export", "out.csv", "--db", "postgresql://me:hunter2@127.0.0.1/lab"])
"""
    env = os.environ | {"PYTHONPATH": str(ROOT / "core")}
    done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    said = done.stdout + done.stderr
    assert '".[postgres]"' in said and "hunter2" not in said and "Traceback" not in said
