"""What a pipeline update reports. Tables go by their three-part names."""

from __future__ import annotations

from dataclasses import dataclass, field

from headrace.events.base import Event


@dataclass(frozen=True)
class UpdateStarted(Event):
    update_id: str
    pipeline: str
    validate_only: bool = False


@dataclass(frozen=True)
class TableDefined(Event):
    """One per table, in the order of running, once the whole graph has resolved. A dry run ends after these."""

    table: str
    #: STREAMING_TABLE, MATERIALIZED_VIEW or SINK
    table_type: str
    inputs: list[str]
    place: str


@dataclass(frozen=True)
class TablePlanned(Event):
    """What an update would do. Only `headrace plan` gives these, and no other event of an update."""

    table: str
    table_type: str
    #: nothing, incremental, full or fail
    work: str
    technique: str | None
    #: Why it is computed whole, in Databricks' terms, or the name of the error.
    reason: str | None
    detail: str
    incremental: bool = False


@dataclass(frozen=True)
class TableStarted(Event):
    table: str


@dataclass(frozen=True)
class TableEnded(Event):
    """The table's totals for this update."""

    table: str
    #: COMPLETED, FAILED, SKIPPED (an input failed) or EXCLUDED (not selected)
    result: str
    #: APPEND_ONLY, NO_OP, COMPLETE_RECOMPUTE and so on, in Databricks' terms
    technique: str | None = None
    reason: str | None = None
    incremental: bool = False
    rows_written: int = 0
    #: rule name to {"passed": n, "failed": n}
    expectations: dict[str, dict[str, int]] = field(default_factory=dict)
    seconds: float = 0.0
    error: str | None = None


@dataclass(frozen=True)
class UpdateEnded(Event):
    """The id is another than at the start if a new column in a source has restarted the update."""

    update_id: str
    #: COMPLETED, FAILED or CANCELED
    result: str
