"""Empty workspaces on the PostgreSQL server that TEST_POSTGRES_URL names: a schema for each."""

import os
from contextlib import contextmanager
from uuid import uuid4

from tests.needs import lacking

SERVER = os.environ.get("TEST_POSTGRES_URL")


def execute(url, statement):
    import psycopg

    with psycopg.connect(url, autocommit=True) as db:
        done = db.execute(statement)
        return done.fetchall() if done.description else None


@contextmanager
def empty_database():
    if not SERVER:
        lacking("a PostgreSQL server, with its URL in TEST_POSTGRES_URL")
    schema = f"test_{uuid4().hex}"
    execute(SERVER, f"CREATE SCHEMA {schema}")
    yield f"{SERVER}?options=-csearch_path%3D{schema}"
    execute(SERVER, f"DROP SCHEMA {schema} CASCADE")


def empty_workspace(url):
    """All else goes with its dataset. Ids go on counting, so a stray thread finds nothing."""
    execute(url, "DELETE FROM datasets; DELETE FROM preferences")
