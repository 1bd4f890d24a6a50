import pytest

from tests.streams.bench import Bench


@pytest.fixture
def bench(session):
    return Bench(session)
