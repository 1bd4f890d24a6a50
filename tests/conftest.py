"""A fresh home and a session on it. HEADRACE_ENGINE chooses the engine, so that CI can repeat tests on Spark."""

import os
import sys

import pytest

from headrace.home import Home

# PySpark takes a main module without a file, as in pytest-xdist's workers, for its own doctests, and exits.
vars(sys.modules["__main__"]).setdefault("__file__", pytest.__file__)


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
