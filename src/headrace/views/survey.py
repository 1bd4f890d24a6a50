"""Gathers what the planner decides by. It reads logs and the catalog, never a row, and writes nothing."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

import pyarrow as pa
from msgspec.structs import replace
from pyspark.sql.connect.proto import Relation
from pyspark.sql.types import StructField, StructType

from headrace.analyzer.plan import operators as o
from headrace.errors import HeadraceError
from headrace.lake.data_files import DataFile
from headrace.lake.definition import Definition
from headrace.lake.snapshot import Snapshot
from headrace.plans.names import Name
from headrace.plans.types import relaxed, relaxed_schema
from headrace.query.binding import bind
from headrace.query.context import QueryContext
from headrace.query.fallback import schema_for_embedded
from headrace.query.typed_plans import TypedPlans
from headrace.views.applying import RENEWABLE_ROWS, check_repeatable, kept_apart, visible_keys
from headrace.views.circuit import Circuit, circuit_of, is_comparable
from headrace.views.effort import Effort
from headrace.views.fingerprint import ingredients_of
from headrace.views.model import Obstacle, Policy, Reason, RefreshPlan, Technique, View
from headrace.views.planner import Situation
from headrace.views.record import read_record
from headrace.views.source_changes import SourceChange, change_since, columns_digest
from headrace.views.sources import SourceFinder, source_key
from headrace.views.state import is_intact, operators_in, state_in

_UNWRITTEN = (DataFile("not yet written"),)
#: For a process that refreshes a view again and again: all that its circuit rests on, and the circuit or why
#: there is none.
_last_circuits: dict[Name, tuple[object, Circuit | RefreshPlan]] = {}


class _ViewPlans(TypedPlans):
    def collect(self, query: o.Query) -> pa.Table:
        if any(isinstance(rows, o.Scan) and source_key(rows.message) for rows in o.subtree(query.rows)):
            raise Obstacle("The query has a recursive CTE, or a pivot that does not list its values.")
        return super().collect(query)

    def schema_of(self, rows: Relation | o.EngineStep) -> StructType:
        if isinstance(rows, o.EngineStep):
            raise Obstacle("The query uses a Python function of many rows, or another step that is left to the engine.")
        return super().schema_of(rows)


class Survey:
    """`snapshot` is the view's table, if it has one."""

    def __init__(self, context: QueryContext, view: View, snapshot: Snapshot | None) -> None:
        self.view = view
        self.snapshot = snapshot
        self.record = read_record(snapshot) if snapshot else None
        self.finder = SourceFinder()
        self.bound = bind(view.query, context)
        self._expanded = self.finder.resolve(self.bound, context)
        self._ingredients = ingredients_of(context, view, self._expanded)
        self.fingerprint = self._ingredients.fingerprint
        self._context = context

    @property
    def volatility(self) -> RefreshPlan | None:
        if guarded := self.finder.guarded:
            return Obstacle(guarded[0]).plan
        return self._ingredients.volatility

    def situation(self, *, is_full: bool, ahead: Mapping[Name, Technique] | None = None) -> Situation:
        changes, gap = {}, None
        try:
            changes = self._changes({".".join(name): technique for name, technique in (ahead or {}).items()})
        except Obstacle as obstacle:
            gap = obstacle.plan
        previous = self.record.fingerprint if self.record else None
        return Situation(
            policy=self.view.policy,
            fingerprint=self.fingerprint,
            previous=previous,
            technique_for=self._technique_for,
            rows_read=self._rows_read,
            is_small_and_nested=self._is_small_and_nested,
            is_full=is_full,
            volatility=self.volatility,
            gap=gap,
            changes=changes,
        )

    def circuit_for(self, definition: Definition | None) -> Circuit:
        """Raises the obstacle, if the view can never be refreshed incrementally into such a table."""
        if volatility := self.volatility:
            raise Obstacle(volatility.detail, volatility.reason or Reason.PLAN_NOT_INCREMENTALIZABLE)
        if self.view.taps:
            raise Obstacle("The query reads a view that has expectations.")
        if all(source.snapshot is None for source in self.finder.sources.values()) and self.finder.sources:
            raise Obstacle(
                "None of its sources is a Delta table whose changes can be followed.", Reason.INPUT_NOT_IN_DELTA
            )
        if definition:
            check_repeatable(self.view, self._circuit.schema, definition)
        return self._circuit

    @cached_property
    def _circuit(self) -> Circuit:
        try:
            basis = (self.fingerprint, [source.schema().json() for source in self.finder.sources.values()])
            if (last := _last_circuits.get(self.view.name)) and last[0] == basis:
                if isinstance(last[1], RefreshPlan):
                    raise Obstacle(last[1].detail, last[1].reason or Reason.PLAN_NOT_INCREMENTALIZABLE)
                return last[1]
            plans = _ViewPlans(self._context)
            circuit = circuit_of(plans.analyzed(self._expanded, self._known_schema), plans)
        except Obstacle as obstacle:
            _last_circuits[self.view.name] = basis, obstacle.plan
            raise
        except HeadraceError as error:
            raise Obstacle(f"The query could not be analysed: {error}") from error
        _last_circuits[self.view.name] = basis, circuit
        return circuit

    def _known_schema(self, rows: Relation) -> StructType | None:
        """A source's rows may be those of an earlier version, in which any value could be NULL."""
        if not (key := source_key(rows)):
            return schema_for_embedded(rows)
        fields = self.finder.sources[key].schema()
        return StructType([StructField(f.name, relaxed(f.dataType), True, f.metadata) for f in fields])

    def _changes(self, ahead: Mapping[str, Technique]) -> dict[str, SourceChange]:
        if not self.record or not self.snapshot or self.record.fingerprint != self.fingerprint:
            return {}
        if self.record.columns != columns_digest(self.snapshot.definition.schema):
            raise Obstacle("The view's own columns were altered.", Reason.DATA_SCHEMA_CHANGED)
        if self.record.layout is None and self.view.policy in (Policy.INCREMENTAL, Policy.INCREMENTAL_STRICT):
            raise Obstacle(
                "The last refresh, under another policy, left nothing to build on.", Reason.CHANGE_SET_MISSING
            )
        changes = {}
        for key, source in self.finder.sources.items():
            changes[key] = change = change_since(source, self.record.sources.get(key))
            if (technique := ahead.get(source.shown, Technique.NO_OP)) != Technique.NO_OP:
                removed = change.removed if technique == Technique.APPEND_ONLY else _UNWRITTEN
                lost = change.size() - change.growth if technique == Technique.COMPLETE_RECOMPUTE else change.rows_lost
                changes[key] = replace(change, added=_UNWRITTEN, removed=removed, rows_lost=lost)
        return changes

    def _rows_read(self, changes: Mapping[str, SourceChange]) -> tuple[int, int]:
        effort, root = Effort(changes, is_small=self._is_small), self._circuit.root
        return effort.of_increment(root), effort.of_recompute(root)

    @cached_property
    def _is_small(self) -> bool:
        assert self.snapshot is not None
        return sum(file.rows(self.snapshot.path) for file in self.snapshot.files) <= RENEWABLE_ROWS

    def _is_small_and_nested(self) -> bool:
        assert self.snapshot is not None
        return self._is_small and len(self.circuit_for(self.snapshot.definition).stored) > 1

    def _technique_for(self, changes: Mapping[str, bool]) -> Technique:
        assert self.record is not None and self.snapshot is not None
        definition = self.snapshot.definition
        circuit = self.circuit_for(definition)
        if self.record.failure:
            raise Obstacle(self.record.failure)
        names, state = {node.name for node in kept_apart(self.view, circuit, definition)}, state_in(self.record)
        is_usable = (
            self.record.layout == circuit.layout
            and names == operators_in(state)
            and is_intact(state, self.snapshot.path)
        )
        if names and not is_usable:
            raise Obstacle(
                "What the last refresh kept for its aggregates and windows is gone.", Reason.CHANGE_SET_MISSING
            )
        technique, loses_rows = circuit.technique(changes)
        is_keyed = visible_keys(self.view, circuit, definition) is not None
        if loses_rows and not is_keyed and not is_comparable(relaxed_schema(definition.schema)):
            raise Obstacle("The rows to take out cannot be found, since the view has a map or variant column.")
        return technique
