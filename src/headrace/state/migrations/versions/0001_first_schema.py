"""The catalog, runs with their events, cancellations, the outbox, and pipelines' event logs."""

from alembic import op
from sqlalchemy import JSON, BigInteger, Column, Double, ForeignKey, Integer, String

revision = "0001"
down_revision = None

_Id = BigInteger().with_variant(Integer, "sqlite")


def _of_a_run() -> tuple[Column[int], Column[int]]:
    run = ForeignKey("runs.id", ondelete="CASCADE")
    return Column("id", _Id, primary_key=True), Column("run_id", _Id, run, nullable=False)


def upgrade() -> None:
    op.create_table(
        "catalog_objects",
        *(Column(name, String, primary_key=True) for name in ("family", "parent", "name")),
        Column("definition", JSON, nullable=False),
    )
    op.create_table(
        "runs",
        Column("id", _Id, primary_key=True),
        Column("job_id", BigInteger, nullable=False),
        *(Column(name, String, nullable=False) for name in ("job", "target", "trigger")),
        Column("parent_run_id", BigInteger),
        Column("status", String, nullable=False),
        *(Column(name, String) for name in ("result", "reason")),
        Column("owner", String, nullable=False),
        Column("queued_at", Double, nullable=False),
        *(Column(name, Double) for name in ("started_at", "ended_at")),
        sqlite_autoincrement=True,
    )
    op.create_index("runs_by_job", "runs", ["job", "id"])
    op.create_index("runs_by_status", "runs", ["status", "job_id"])
    op.create_table(
        "run_events",
        *_of_a_run(),
        Column("task_run_id", BigInteger),
        Column("at", Double, nullable=False),
        Column("kind", String, nullable=False),
        Column("payload", JSON, nullable=False),
    )
    op.create_index("run_events_by_run", "run_events", ["run_id", "id"])
    op.create_table("cancellations", *_of_a_run(), Column("task", String))
    op.create_table(
        "outbox",
        *_of_a_run(),
        *(Column(name, String, nullable=False) for name in ("channel", "address")),
        Column("notice", JSON, nullable=False),
        Column("tries", Integer, nullable=False),
        *(Column(name, Double, nullable=False) for name in ("created_at", "due_at", "claimed_until")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "pipeline_events",
        Column("id", _Id, primary_key=True),
        *(Column(name, String, nullable=False) for name in ("pipeline_id", "update_id", "event_type")),
        Column("at", Double, nullable=False),
        Column("event", JSON, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("pipeline_events_by_pipeline", "pipeline_events", ["pipeline_id", "id"])
