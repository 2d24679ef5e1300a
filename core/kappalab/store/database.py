"""Opening a workspace's database, bringing it up to date, and its transactions."""

import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from kappalab.domain import InputError
from kappalab.store.schema import now

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql

Transaction = sa.Connection
T = TypeVar("T")

VERSION_TABLE = "kappalab_version"
LATEST = "6"  # the last migration's revision
_VERSION = sa.select(sa.table(VERSION_TABLE, sa.column("version_num")))
_NO_ROOM = ("SQLITE_FULL", "SQLITE_IOERR", "53100")  # the last is PostgreSQL's disk_full
_AWAY = ("08", "57P")  # PostgreSQL's states for a lost connection, and for a server's stop or start
_PATIENCE = 300  # seconds
_MIGRATING = threading.Lock()  # Alembic keeps its context in a global
# The lock is the workspace's alone, also where workspaces are schemas of one database. The timeout
# frees it when its holder's machine vanishes without closing the connection.
_LOCK_POSTGRES = (
    "SELECT set_config('idle_in_transaction_session_timeout', '60s', true), "
    "pg_advisory_xact_lock(hashtext('kappalab'), hashtext(current_schema()))"
)


class DatabaseAway(InputError):
    """PostgreSQL does not answer, as while it restarts."""


def patiently(act: Callable[[], T]) -> T:
    """For what must not be lost to a restart of the database."""
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        with suppress(DatabaseAway):
            return act()
        time.sleep(0.5)
    return act()


def is_sqlite(location: str) -> bool:
    return "://" not in location or location.startswith("sqlite")


def _tune_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # `Database.write` begins its own transactions
    for pragma in ("busy_timeout=60000", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _engine(location: str) -> sa.Engine:
    if "://" not in location:
        url = sa.URL.create("sqlite", database=str(Path(location).expanduser().absolute()))
    elif (url := sa.make_url(location)).get_backend_name() in ("postgresql", "postgres"):
        if "@" in f"{url.host}{url.database}":  # the driver's error would quote half the password
            raise ValueError
        from kappalab.store import postgres

        return postgres.engine(url)
    elif url.drivername != "sqlite":
        raise ValueError
    engine = sa.create_engine(url, max_overflow=-1, hide_parameters=True)
    sa.event.listen(engine, "connect", _tune_sqlite)
    return engine


class Database:
    def __init__(self, location: str, name: str = "") -> None:
        """Open the workspace at a path or a PostgreSQL URL, making it if need be.

        A `name` is for a temporary file, of which no copy is kept when its format is upgraded.
        """
        self.name = name or ("at that URL" if "://" in location else f'"{location}"')  # no password
        self._sqlite = is_sqlite(location)
        self.location = location  # may hold a password
        try:
            self._engine = _engine(location)
        except ImportError:
            raise InputError(
                'A PostgreSQL workspace needs the "postgres" extra. In the project\'s folder, '
                'run: pip install ".[postgres]"'
            ) from None
        except (sa.exc.SQLAlchemyError, TypeError, ValueError):
            # The cause is left out, since it may quote a part of the password.
            raise InputError(
                f"The workspace {self.name} cannot be used: it is neither a path nor a URL like "
                "postgresql://USER:PASSWORD@HOST:5432/DATABASE. In a password, write @ as %40."
            ) from None
        # SQLite's own wait for the write lock polls, and lets a busy run starve a label.
        # On PostgreSQL this saves each waiting writer a connection.
        self._writing = threading.RLock()
        try:
            if not self._is_up_to_date():
                self._migrate(keep_copy=not name)
        except InputError:
            self.close()
            raise
        if self._sqlite:
            # This waits for no lock. A process that holds one is opening the file too, and will
            # set the mode, which is kept in the file.
            with self.read() as db, suppress(sa.exc.OperationalError):
                db.exec_driver_sql("PRAGMA journal_mode=WAL")

    def _unusable(self, error: BaseException) -> InputError:
        cause = " ".join(str(error).partition("\n")[0].split())
        state = getattr(error, "sqlstate", "")
        kind = DatabaseAway if state is None or state.startswith(_AWAY) else InputError
        return kind(f"The workspace {self.name} cannot be used: {cause}. {self._cure(error)}")

    def _cure(self, error: BaseException) -> str:
        code = getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None) or ""
        if code.startswith(_NO_ROOM):
            return "Its disk is full or failing. Make room and try again: what was saved is kept."
        if code.startswith("SQLITE_BUSY"):
            return "Another program has held it for a minute. Try again once that is done."
        if code.startswith("SQLITE_CORRUPT"):
            return "It is damaged. Restore a backup into a new workspace."
        if self._sqlite:
            return (
                "It must be a kappalab workspace or a new file, in a folder that exists and can be "
                "written. Name another with --db."
            )
        return (
            "Check that PostgreSQL is running, and the host, user, password and database "
            "given in --db or KAPPALAB_DB. That user must be allowed to create tables."
        )

    def _is_up_to_date(self) -> bool:
        """Most openings end here: they wait for no writer, and spare Alembic's slow import."""
        with self.read() as db, suppress(sa.exc.ProgrammingError):  # `_migrate` names the cause
            return sa.inspect(db).has_table(VERSION_TABLE) and db.scalar(_VERSION) == LATEST
        return False

    def _migrate(self, keep_copy: bool) -> None:
        from alembic import command
        from alembic.config import Config
        from alembic.util import CommandError

        with _MIGRATING, self.write() as db:
            tables = sa.inspect(db).get_table_names()
            if tables and VERSION_TABLE not in tables:
                raise InputError(
                    f"The database {self.name} belongs to another program. Give --db a kappalab "
                    "workspace, a new file or an empty database."
                )
            if tables and self._sqlite and keep_copy:
                self._copy_before_upgrade(db)
            config = Config(attributes={"connection": db})
            config.set_main_option("script_location", "kappalab.store:migrations")
            try:
                command.upgrade(config, "head")
            except CommandError:
                raise InputError(
                    f"The workspace {self.name} was written by a newer kappalab. "
                    "Upgrade to open it."
                ) from None
            except sa.exc.ProgrammingError as error:  # how PostgreSQL denies a privilege
                raise self._unusable(error.orig or error) from None

    def _copy_before_upgrade(self, db: Transaction) -> None:
        """Under the write lock, so nothing is written between the copy and the migration."""
        version = str(db.scalar(_VERSION))
        if not version.isdecimal() or int(version) >= int(LATEST):
            return
        path = Path(db.exec_driver_sql("PRAGMA database_list").one().file)
        copy = path.with_name(f"{path.name}.format-{version}")
        try:
            with (
                TemporaryDirectory(dir=path.parent, prefix=".kappalab-") as folder,
                self.read() as source,
            ):
                source.exec_driver_sql("VACUUM INTO ?", (f"{folder}/copy",))
                shutil.copymode(path, f"{folder}/copy")
                Path(folder, "copy").replace(copy)
        except OSError as error:
            raise InputError(
                f'The workspace {self.name} is from an earlier kappalab, and its copy "{copy}" '
                f"cannot be written: {error.strerror}. Nothing was changed. Make room, or move it "
                "to a folder that can be written."
            ) from None

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """Each statement sees what was committed before it began."""
        try:
            with self._engine.connect() as db:
                yield db
        except (sa.exc.IntegrityError, sa.exc.ProgrammingError):
            raise  # kappalab's own faults; a damaged file or a full disk is the user's to cure
        except sa.exc.DatabaseError as error:
            raise self._unusable(error.orig or error) from error

    @contextmanager
    def snapshot(self) -> Iterator[Transaction]:
        """Every statement sees the same moment, and writers do not wait."""
        with self.read() as db:
            db.exec_driver_sql(
                "BEGIN" if self._sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            )
            yield db

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """All or nothing, and one writer at a time among all processes, so that what is read
        inside stays true. Writes do not nest."""
        with self._writing, self.read() as db, db.begin():
            db.exec_driver_sql("BEGIN IMMEDIATE" if self._sqlite else _LOCK_POSTGRES)
            yield db

    @contextmanager
    def erase(self) -> Iterator[Transaction]:
        """A write after which no byte of what it deleted is left in SQLite's files."""
        with self._writing:
            with self.write() as db:
                yield db
            if self._sqlite:
                with self.read() as db:
                    db.exec_driver_sql("VACUUM")  # pages keep stale copies of rows that moved
                    db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._engine.dispose()


def clock(db: Transaction) -> datetime:
    """The time in UTC by the database's clock, the only one that all processes share."""
    if db.dialect.name == "sqlite":
        return now()
    utc = sa.func.timezone("UTC", sa.func.clock_timestamp(), type_=sa.DateTime())
    return db.execute(sa.select(utc)).scalar_one()


def _insert(db: Transaction, table: sa.Table) -> "sqlite.Insert | postgresql.Insert":
    if db.dialect.name == "sqlite":
        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)


def insert_new(db: Transaction, table: sa.Table, rows: Sequence[Mapping[str, object]]) -> int:
    """Insert the rows that break no unique rule, and say how many those were."""
    insert = _insert(db, table).on_conflict_do_nothing().execution_options(preserve_rowcount=True)
    return db.execute(insert, rows).rowcount if rows else 0


def upsert(
    db: Transaction,
    table: sa.Table,
    rows: Sequence[Mapping[str, object]],
    where: sa.ColumnElement[bool] | None = None,
) -> None:
    """Insert the rows, replacing those with the same key (for which `where` holds)."""
    insert = _insert(db, table)
    values = {c.name: insert.excluded[c.name] for c in table.columns if not c.primary_key}
    replace = insert.on_conflict_do_update(
        index_elements=table.primary_key, set_=values, where=where
    )
    if rows:
        db.execute(replace, rows)
