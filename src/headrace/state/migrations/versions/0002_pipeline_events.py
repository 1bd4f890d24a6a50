"""Pipelines' event logs."""

from alembic import op
from sqlalchemy import JSON, BigInteger, Column, Double, Integer, String

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "pipeline_events",
        Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        *(Column(name, String, nullable=False) for name in ("pipeline_id", "update_id", "event_type")),
        Column("at", Double, nullable=False),
        Column("event", JSON, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("pipeline_events_by_pipeline", "pipeline_events", ["pipeline_id", "id"])
