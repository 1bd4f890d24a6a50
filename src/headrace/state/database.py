"""Opening the state database at the current schema."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Column, Connection, Engine, MetaData, String, Table, create_engine, event, inspect, select
from sqlalchemy.exc import ArgumentError

from headrace.errors import HeadraceError
from headrace.home import Home
from headrace.state.schema import REVISION, metadata

MIGRATIONS = Path(__file__).with_name("migrations")
_BUSY_SECONDS = 60
_revision = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def open_database(home: Home) -> Engine:
    """The home's database, created or migrated as needed. Open it anew after a fork."""
    is_new = not home.root.exists()
    home.locks.mkdir(parents=True, exist_ok=True)
    if is_new:  # Neither Git nor a deployment of the bundle should pick the home up.
        (home.root / ".gitignore").write_text("*\n")
    try:
        database = create_engine(home.state_url or URL.create("sqlite", database=str(home.state_file)))
    except (ArgumentError, ImportError, ValueError) as error:
        cause = f"its driver is not installed ({error})" if isinstance(error, ImportError) else "it is no database URL"
        raise HeadraceError("INVALID_STATE_URL", f"`state` in headrace.yml cannot be opened: {cause}.") from None
    if database.dialect.name == "sqlite":
        event.listen(database, "connect", _configure_sqlite)
    with FileLock(home.locks / "state.lock"), database.begin() as connection:
        if not inspect(connection).has_table(_revision.name) or not (found := connection.scalar(select(_revision))):
            _create(connection)
        elif found != REVISION:
            _migrate(connection, found, home)
    return database


def _configure_sqlite(connection: Any, _record: object) -> None:
    connection.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA foreign_keys = ON")


def _create(connection: Connection) -> None:
    # Importing Alembic would slow every first run; a test holds that the migrations give this same schema.
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN")  # Its driver would commit, and wait for the disk, after each statement.
    metadata.create_all(connection)
    _revision.create(connection, checkfirst=True)
    connection.execute(_revision.insert().values(version_num=REVISION))


def _migrate(connection: Connection, found: str, home: Home) -> None:
    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    if found not in {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}:
        message = f"{home.root} was written by a newer Headrace (schema {found}). Upgrade Headrace to open it."
        raise HeadraceError("HOME_TOO_NEW", message)
    command.upgrade(config, REVISION)
