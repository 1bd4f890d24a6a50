"""A materialized view, and the terms in which Databricks speaks of its refresh."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum

from pyspark.sql.connect.proto import Expression, Relation
from pyspark.sql.types import StructType

from headrace.lake.definition import Definition
from headrace.lake.entries import Entry
from headrace.plans.names import Name
from headrace.query.taps import Taps
from headrace.query.writing.evolution import table_schema


class Policy(StrEnum):
    AUTO = "auto"
    INCREMENTAL = "incremental"
    INCREMENTAL_STRICT = "incremental_strict"
    FULL = "full"


class Technique(StrEnum):
    """From least work to most. A refresh that uses several goes by the last of them."""

    NO_OP = "NO_OP"
    APPEND_ONLY = "APPEND_ONLY"
    ROW_BASED = "ROW_BASED"
    GROUP_AGGREGATE = "GROUP_AGGREGATE"
    GENERIC_AGGREGATE = "GENERIC_AGGREGATE"
    WINDOW_FUNCTION = "WINDOW_FUNCTION"
    COMPLETE_RECOMPUTE = "COMPLETE_RECOMPUTE"


class Reason(StrEnum):
    """The event log's `issue_type`."""

    CHANGE_SET_MISSING = "CHANGE_SET_MISSING"
    QUERY_FINGERPRINT_CHANGED = "QUERY_FINGERPRINT_CHANGED"
    CONFIGURATION_CHANGED = "CONFIGURATION_CHANGED"
    TIME_ZONE_CHANGED = "TIME_ZONE_CHANGED"
    DATA_SCHEMA_CHANGED = "DATA_SCHEMA_CHANGED"
    DATA_FILE_MISSING = "DATA_FILE_MISSING"
    INPUT_NOT_IN_DELTA = "INPUT_NOT_IN_DELTA"
    CDF_UNAVAILABLE = "CDF_UNAVAILABLE"
    PLAN_NOT_DETERMINISTIC = "PLAN_NOT_DETERMINISTIC"
    PLAN_NOT_INCREMENTALIZABLE = "PLAN_NOT_INCREMENTALIZABLE"
    REJECTED_BY_COST = "INCREMENTAL_PLAN_REJECTED_BY_COST_MODEL"


@dataclass(frozen=True)
class View:
    name: Name
    query: Relation
    policy: Policy = Policy.AUTO
    #: Any text that changes when `define`, or what is checked of the rows, would.
    declaration: str = ""
    #: The table for a query of this schema. Asked only when the view is computed whole.
    define: Callable[[StructType], Definition] = lambda schema: Definition(table_schema(schema))
    #: The query's columns feed the table's in order, not by name.
    by_position: bool = False
    #: Over the table's columns. A row for which it is not true is left out.
    keep: Expression | None = None
    describe: Callable[[Entry, Definition], Entry] | None = None
    #: A view that has any is computed whole or not at all.
    taps: Taps = field(default_factory=dict)


@dataclass(frozen=True)
class RefreshPlan:
    technique: Technique
    #: Why the view is computed whole, unless it was asked for.
    reason: Reason | None = None
    detail: str = ""
    #: Whether a recompute leaves what a later incremental refresh builds on.
    keeps_state: bool = field(default=True, kw_only=True)

    @property
    def incremental(self) -> bool:
        return self.technique != Technique.COMPLETE_RECOMPUTE


@dataclass(frozen=True)
class Refreshed(RefreshPlan):
    #: Rows that are new in the view, not those that only moved to another file.
    rows_written: int = 0


class Obstacle(Exception):
    """What stands in the way of an incremental refresh."""

    def __init__(self, detail: str, reason: Reason = Reason.PLAN_NOT_INCREMENTALIZABLE) -> None:
        super().__init__(detail)
        self.plan = RefreshPlan(Technique.COMPLETE_RECOMPUTE, reason, detail)
