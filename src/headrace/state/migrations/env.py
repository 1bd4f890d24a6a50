"""Alembic's entry point. `state.database` hands it an open connection."""

from alembic import context

from headrace.state.schema import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True)
with context.begin_transaction():
    context.run_migrations()
