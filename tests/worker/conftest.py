import pytest

from headrace.jobs.processes import Workers
from tests.worker.running import Bench


@pytest.fixture(scope="session")
def workers():
    with Workers() as started:
        yield started


@pytest.fixture
def bench(workers, tmp_path):
    """The project's folder has a space in its name, as many do."""
    root = tmp_path / "my project"
    root.mkdir()
    return Bench(workers, root, {"environment_variables": {"HEADRACE_CACHE": str(tmp_path / "cache")}})
