"""From a resolved plan to what an engine gets: through the analyzer for Sail, and as it is written for Spark."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pyarrow as pa
from pyspark.sql import types as t
from pyspark.sql.connect.proto import Relation

from headrace import analyzer, sail, spark
from headrace.analyzer.plan import operators as o
from headrace.analyzer.plan.expressions import Expr
from headrace.analyzer.plan.operators import EngineStep, Query
from headrace.engine.auto import is_for_spark
from headrace.errors import HeadraceError, NeedsSpark
from headrace.lake.data_files import DataFile
from headrace.plans import relations, walk
from headrace.query import marks
from headrace.query.binding.settings import check_followed_by_embedded
from headrace.query.context import QueryContext
from headrace.query.fallback import prepared_for_spark, schema_for_embedded
from headrace.query.for_spark import translated
from headrace.query.meter import Meter
from headrace.query.python_functions import registered
from headrace.query.skipping import SKIPPING, Conditions, Scans, chosen_files
from headrace.query.spark_calls import typed_by_spark
from headrace.query.table_reads import TableRead, is_table_read, read_of
from headrace.storage.paths import StorePath


class Analysis:
    """The session, as the analyzer and the emitter see it.

    One that `asks_spark` leaves a call that the function table refuses to Spark, where Spark is at hand. Otherwise such
    a call sends the whole query there, as it is written.
    """

    def __init__(self, context: QueryContext, *, schema_only: bool, asks_spark: bool = False) -> None:
        settings = context.settings
        self._context, self._refused = context, settings.in_force()
        self.schema_only, self.asks_spark = schema_only, asks_spark
        self.is_ansi = settings.is_on("spark.sql.ansi.enabled")
        self.is_case_sensitive = settings.is_on("spark.sql.caseSensitive")
        self.time_zone = settings.time_zone

    def analyzed(
        self, resolved: Relation, known_schema: Callable[[Relation], t.StructType | None] = schema_for_embedded
    ) -> Query:
        check_followed_by_embedded(resolved, self._refused)
        with _within_limits():
            return analyzer.analyze(resolved, self, known_schema)

    def prepared(self, resolved: Relation) -> Relation:
        if not (engine := self._context.engine).is_embedded:
            return marks.prepared(translated(self._as_written(resolved), self._context, engine.schema))
        try:
            query = self.analyzed(resolved)
            return marks.prepared(self.emitted(query), analyzer.schema_of(query))
        except NeedsSpark as refusal:
            return self._on_spark(self._as_written(resolved), refusal, schema_only=self.schema_only)[0]

    def schema(self, resolved: Relation) -> t.StructType:
        if not self._context.engine.is_embedded:
            return self._context.engine.schema(self.prepared(resolved))
        if is_for_spark(resolved) and (known := marks.prepared_schema(resolved)) is not None:
            return known
        try:
            return analyzer.schema_of(self.analyzed(resolved))
        except NeedsSpark as refusal:
            return self._on_spark(self._as_written(resolved), refusal, schema_only=True)[1]

    def emitted(self, plan: Query | EngineStep) -> Relation:
        with _within_limits():
            plan = self._with_files_read(plan)
            if not self._context.engine.is_embedded:
                return spark.emit(plan)
            try:
                return sail.emit(plan, self)
            except NeedsSpark as refusal:
                if not self.asks_spark:
                    raise
                return self._on_spark(spark.emit(plan), refusal, schema_only=self.schema_only)[0]

    def setting(self, key: str) -> str:
        return (self._context.settings.own(key) or "").lower()

    def check_followed(self, function: str, operands: Sequence[t.DataType]) -> None:
        for found in self._refused:
            kinds = found.refusal.operands.split()
            is_concerned = not kinds or any(operand.typeName() in kinds for operand in operands)
            if is_concerned and function in found.refusal.functions.split():
                raise found.error(f"`{function}`", spark_follows=True)

    def registered(self, name: str) -> Any:
        return self._context.registered.functions.get(name)

    def register(self, source: str, name: str, returns: t.DataType) -> str:
        return registered(source, name, returns, self._context)

    def call_on_spark(self, call: Expr, refusal: NeedsSpark) -> Expr:
        if not self._context.engine.is_embedded:
            return typed_by_spark(call, self._context.engine.schema)
        return typed_by_spark(call, lambda plan: self._on_spark(plan, refusal, schema_only=True)[1])

    def collect(self, query: Query) -> pa.Table:
        return self._context.engine.collect(self.emitted(query))

    def schema_of(self, rows: Relation | EngineStep) -> t.StructType:
        return self._context.engine.schema(self.emitted(rows) if isinstance(rows, EngineStep) else rows)

    def _on_spark(self, plan: Relation, refusal: NeedsSpark, *, schema_only: bool) -> tuple[Relation, t.StructType]:
        return prepared_for_spark(plan, self._context, refusal, schema_only=schema_only)

    def _with_files_read(self, plan: Query | EngineStep) -> Query | EngineStep:
        rows = self._scans(self._read_files).visited(plan.rows if isinstance(plan, Query) else plan)
        if isinstance(plan, Query):
            return Query(rows, plan.columns)
        assert isinstance(rows, EngineStep)
        return rows

    def _scans(self, visit: Callable[[o.Scan, Conditions], o.Operator]) -> Scans:
        return Scans(visit, keys_by=None if self._context.settings.is_off(SKIPPING) else self._evaluator)

    def _evaluator(self) -> Analysis:
        """One that sends nothing to Spark that the session's engine refuses."""
        return Analysis(self._context, schema_only=False)

    def _read_files(self, scan: o.Scan, conditions: Conditions) -> o.Operator:
        read, engine = read_of(scan), self._context.engine
        rows = read.rows(engine, self._chosen(read, scan, conditions))
        if not engine.is_embedded:
            return o.Scan(rows, scan.columns)
        query = self.analyzed(rows)
        if isinstance(query.rows, o.Scan) and [c.id for c in query.rows.columns] == [c.id for c in query.columns]:
            return o.Scan(query.rows.message, scan.columns)
        return o.Compute(query.rows, tuple(zip(scan.columns, (own.ref for own in query.columns), strict=True)))

    def _chosen(self, read: TableRead, scan: o.Scan, conditions: Conditions) -> Sequence[DataFile]:
        if not conditions or self._context.settings.is_off(SKIPPING):
            return read.index.files
        return chosen_files(read, scan.columns, conditions, self._evaluator())

    def _as_written(self, resolved: Relation) -> Relation:
        """For Spark. The analyzer has no say but in which files are read, and if it cannot tell, all are."""
        if not any(map(is_table_read, walk.reads(resolved))):
            return self._with_columns_carried(resolved)
        nodes = list(filter(is_table_read, walk.reads(plan := walk.copy(resolved))))
        reads, wanted = list(map(read_of, nodes)), dict[int, set[int]]()
        for number, node in enumerate(nodes):
            node.read.data_source.options["number"] = str(number)

        def note(scan: o.Scan, conditions: Conditions) -> o.Operator:
            number = int(scan.message.read.data_source.options["number"])
            wanted.setdefault(number, set()).update(map(id, self._chosen(reads[number], scan, conditions)))
            return scan

        may_gain = any(len(read.index.files) > 1 or isinstance(read.table, StorePath) for read in reads)
        if may_gain and not self._context.settings.is_off(SKIPPING) and (query := Survey(self._context).plan_of(plan)):
            with _within_limits():
                self._scans(note).visited(query.rows)
        for number, (node, read) in enumerate(zip(nodes, reads, strict=True)):
            files = [file for file in read.index.files if number not in wanted or id(file) in wanted[number]]
            walk.replace(node, read.rows(self._context.engine, files))
        return self._with_columns_carried(plan)

    def _with_columns_carried(self, resolved: Relation) -> Relation:
        """Spark has nothing like `relations.carrying`, so it gets that part of a query as the analyzer resolves it."""
        if not any(map(relations.is_carrying, walk.subtree(resolved))):
            return resolved
        analysis = Analysis(self._context, schema_only=self.schema_only, asks_spark=True)
        pending = [plan := walk.copy(resolved)]
        while pending:
            if relations.is_carrying(node := pending.pop()):
                walk.replace(node, spark.emit(analysis.analyzed(node)))
            else:
                pending += walk.inputs(node)
        return plan


class Survey(Analysis):
    """Analyzes a query only to learn which files it needs. It reads no rows for that, and reports no fallback."""

    def __init__(self, context: QueryContext) -> None:
        super().__init__(context, schema_only=False, asks_spark=True)

    def plan_of(self, resolved: Relation) -> Query | None:
        """None if the analyzer cannot tell. No fault of the analyzer is to fail a query that Spark could run."""
        try:
            return self.analyzed(resolved)
        except Exception:
            return None

    def emitted(self, plan: Query | EngineStep) -> Relation:
        scans = (each for each in o.subtree(plan.rows if isinstance(plan, Query) else plan) if isinstance(each, o.Scan))
        if any(any(walk.reads(scan.message)) for scan in scans):
            raise NeedsSpark("a query whose plan depends on its rows")
        return self._evaluator().emitted(plan)

    def _on_spark(self, plan: Relation, refusal: NeedsSpark, *, schema_only: bool) -> tuple[Relation, t.StructType]:
        return prepared_for_spark(plan, replace(self._context, meter=Meter()), refusal, schema_only=True)


@contextmanager
def _within_limits() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        message = (
            "The query nests too deeply, past about 1,000 steps or operators. Write a part of it to a table first."
        )
        raise HeadraceError("FAILED_TO_PARSE_TOO_COMPLEX", message) from None
