import pytest

from headrace.pipelines.update import Update
from headrace.project.pipeline import Pipeline, UpdateRequest


@pytest.fixture
def update_of(session, tmp_path):
    """Makes an update, in this process, of a pipeline with one source file. Its events gather in `.events`."""

    def make(text, suffix=".sql", request=None, **settings):
        source = tmp_path / f"source{suffix}"
        source.write_text(text)
        pipeline, events = Pipeline("id", "test", (source,), tmp_path, **settings), []
        given = {"spark": session.spark}
        update = Update(pipeline, request or UpdateRequest(), session.context, session.spark, given, events.append)
        update.events = events
        return update

    return make


@pytest.fixture
def rows(session):
    return lambda text: [tuple(row.values()) for row in session.execute(text).to_pylist()]
