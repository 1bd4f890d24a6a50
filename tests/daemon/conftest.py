import sys

import pytest

from tests.daemon.daemons import Daemons

collect_ignore_glob = [] if sys.platform == "linux" else ["*"]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.delenv("HEADRACE_HOME", raising=False)
    (folder := tmp_path / "project").mkdir()
    return folder


@pytest.fixture
def daemons(tmp_path):
    """None is running yet."""
    with Daemons(tmp_path / "cache") as found:
        yield found
