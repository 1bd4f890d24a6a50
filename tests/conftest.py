"""A fresh home and a session on it. HEADRACE_ENGINE chooses the engine, so that CI can repeat tests on Spark."""

import os
import sys
import uuid

import pytest

from headrace.home import Home

# PySpark takes a main module without a file, as in pytest-xdist's workers, for its own doctests, and exits.
vars(sys.modules["__main__"]).setdefault("__file__", pytest.__file__)
# The default, `auto`, would let a Spark in the user's cache answer for the embedded engine.
os.environ.setdefault("HEADRACE_ENGINE", "embedded")
# A test that wants a daemon takes one of its own from tests/daemon/daemons.py, which stops it.
os.environ["HEADRACE_DAEMON"] = "0"


def pytest_addoption(parser):
    parser.addoption("--daemon", action="store_true", help="Have a daemon run the commands of each sandbox.")


@pytest.fixture(scope="session", autouse=True)
def sandbox_daemon(request, tmp_path_factory):
    if not request.config.getoption("--daemon"):
        yield
        return
    from tests.daemon.daemons import Daemons
    from tests.scenarios.sandbox import Sandbox

    with Daemons(tmp_path_factory.mktemp("cache")) as Sandbox.daemons:
        Sandbox.daemons.start()
        yield
        assert Sandbox.daemons.status()["commands_served"] or not Sandbox.has_called


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture
def session(home):
    from headrace.session import open_session

    with open_session(home, os.environ.get("HEADRACE_ENGINE", "embedded")) as opened:
        yield opened


@pytest.fixture
def spark(session):
    return session.spark


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def state_url(request):
    """None for SQLite, and then the URL of an empty database on the server that HEADRACE_TEST_POSTGRES names."""
    if request.param == "sqlite":
        yield None
        return
    from sqlalchemy import create_engine, make_url

    server, name = make_url(os.environ["HEADRACE_TEST_POSTGRES"]), f"test_{uuid.uuid4().hex}"
    admin = create_engine(server.set(drivername="postgresql+psycopg"), isolation_level="AUTOCOMMIT")
    with admin.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    yield server.set(database=name).render_as_string(hide_password=False)
    admin.dispose()
    with admin.connect() as connection:
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    admin.dispose()
