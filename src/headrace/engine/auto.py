"""The engine `auto`: the embedded engine, with the local Apache Spark for the parts of a plan that are marked for it.

Which engine computes a part is settled before anything runs, and no failure is tried again on the other. A part inside
a plan of the other engine hands its rows over as Parquet files, which last for that one call.
"""

from __future__ import annotations

import json
import os
import shutil
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyspark.sql import types as t
from pyspark.sql.connect import proto
from pyspark.sql.connect.proto import Relation

from headrace.engine.connection import EMBEDDED, Engine
from headrace.engine.memory_limit import MemoryLimit
from headrace.plans import expressions as e
from headrace.plans import relations, walk
from headrace.plans.types import contains_type, relaxed

AUTO = "auto"
_FOR_SPARK, _FOR_EMBEDDED = "headrace_for_spark", "headrace_for_embedded"
#: The engines store these differently in Parquet, so rows that hold them are handed over in memory.
_INTERVALS = (t.DayTimeIntervalType, t.YearMonthIntervalType)


def open_engine(name: str, new_folder: Callable[[], Path], memory: MemoryLimit) -> Engine:
    return AutoEngine(new_folder, memory) if name == AUTO else Engine(name, new_folder, memory)


def is_for_spark(relation: Relation) -> bool:
    return relation.hint.name == _FOR_SPARK


class AutoEngine(Engine):
    """It is the embedded engine to every caller. Spark is told the settings and functions when a plan needs it."""

    def __init__(self, new_folder: Callable[[], Path], memory: MemoryLimit) -> None:
        super().__init__(EMBEDDED, new_folder, memory)
        #: For the Python functions in a plan for Spark: from how they were pickled, to what Spark's workers can load.
        self.portable: Callable[[bytes], bytes] = lambda pickled: pickled
        self._has_spark_parts = False
        self._spark: _SparkSession | None = None
        self._syncing = threading.Lock()

    def can_fall_back(self) -> bool:
        """Whether the local Spark can start without downloading anything."""
        from headrace.engine.spark_install import spark_installation

        return self._spark is not None or spark_installation().is_complete

    def for_spark(self, relation: Relation, schema: t.StructType | None = None) -> Relation:
        """Marks a plan that Spark is to get as it is written. With its schema, it can be part of another plan."""
        self._has_spark_parts = True
        return _marked(relation, _FOR_SPARK, schema or t.StructType())

    def for_embedded(self, relation: Relation, schema: t.StructType) -> Relation:
        """Marks a part of a plan for Spark that was written out for the embedded engine."""
        return _marked(relation, _FOR_EMBEDDED, schema)

    def schema(self, relation: Relation) -> t.StructType:
        with self._routed(relation, needs_rows=False) as (engine, plan):
            return Engine.schema(engine, plan)

    def collect(self, relation: Relation) -> pa.Table:
        with self._routed(relation) as (engine, plan):
            return Engine.collect(engine, plan)

    def write_parquet(
        self, relation: Relation, folder: Path, partition_by: Sequence[str] = (), *, for_table: bool = False
    ) -> list[Path]:
        with self._routed(relation) as (engine, plan):
            return Engine.write_parquet(engine, plan, folder, partition_by, for_table=for_table)

    def stream(self, relation: Relation, asked: proto.ExecutePlanRequest) -> Iterator[proto.ExecutePlanResponse]:
        with self._routed(relation) as (engine, plan):
            yield from Engine.stream(engine, plan, asked)

    def shipped(self, relation: Relation) -> Relation:
        """A plan with a part for Spark is shipped by `run` or `forward`, for which that part's rows have to last."""
        return relation if self._holds_spark_part(relation) else super().shipped(relation)

    def run(self, command: proto.Command) -> None:
        with ExitStack() as stack:
            if self._holds_spark_part(command.write_operation.input):
                rows = self._with_parts_read(command.write_operation.input, self, stack, needs_rows=True)
                command = walk.copy(command)
                command.write_operation.input.CopyFrom(self.shipped(rows))
            super().run(command)

    def forward(self, method: str, request: Any) -> Any:
        if method == "Interrupt" and self._spark:
            interrupted = self._spark.engine.forward(method, walk.copy(request)).interrupted_ids
            (response := super().forward(method, request)).interrupted_ids.extend(interrupted)
            return response
        if not (self._has_spark_parts and any(map(is_for_spark, walk.inputs(request)))):
            return super().forward(method, request)
        with ExitStack() as stack:
            for relation in walk.inputs(request):
                marked = relation if is_for_spark(relation) else self.for_spark(relations.empty(self.schema(relation)))
                spark, plan = stack.enter_context(self._routed(marked, needs_rows=False))
                relation.CopyFrom(spark.shipped(plan))
            return spark.forward(method, request)

    def close(self) -> None:
        if self._spark and self._spark.pid == os.getpid():
            self._spark.engine.close()
        super().close()

    def _holds_spark_part(self, relation: Relation) -> bool:
        return self._has_spark_parts and any(map(is_for_spark, walk.subtree(relation)))

    @contextmanager
    def _routed(self, relation: Relation, *, needs_rows: bool = True) -> Iterator[tuple[Engine, Relation]]:
        """The engine that computes the plan's last step, and a plan with no part for the other."""
        if not self._holds_spark_part(relation):
            yield self, relation
            return
        with ExitStack() as stack:
            if not is_for_spark(relation):
                yield self, self._with_parts_read(relation, self, stack, needs_rows=needs_rows)
                return
            spark = self._spark_engine()
            plan = self._with_parts_read(relation, spark, stack, needs_rows=needs_rows)
            plan = self._objects.readable(plan, may_take_gateway=False)
            for node in walk.subtree(plan):
                _respell_paths(node, spark)
                _repickle(node, self.portable)
            yield spark, plan

    def _with_parts_read(self, relation: Relation, reader: Engine, stack: ExitStack, *, needs_rows: bool) -> Relation:
        """A copy without marks, in which each part for the other engine is a read of what that engine has computed."""
        own, other = (_FOR_EMBEDDED, _FOR_SPARK) if reader is self else (_FOR_SPARK, _FOR_EMBEDDED)
        relation, handed_over = walk.copy(relation), dict[bytes, Relation]()
        pending = [relation]
        while pending:
            node = pending.pop()
            if node.hint.name == own:
                walk.replace(node, node.hint.input)
                pending.append(node)
            elif node.hint.name == other:
                if (key := node.hint.SerializeToString(deterministic=True)) not in handed_over:
                    handed_over[key] = self._handed_over(node, stack, needs_rows=needs_rows)
                walk.replace(node, handed_over[key])
            else:
                pending.extend(walk.inputs(node))
        return relation

    def _handed_over(self, part: Relation, stack: ExitStack, *, needs_rows: bool) -> Relation:
        """Columns are stored by position, since names may repeat. A file needs a column, so a first one is added."""
        written = json.loads(part.hint.parameters[0].literal.string, object_hook=_without_collations)
        schema = t.StructType.fromJson(written)
        stored = t.StructType([t.StructField(f"_c{n}", relaxed(field.dataType)) for n, field in enumerate(schema)])
        held = t.StructType([t.StructField("_row", t.IntegerType()), *stored])
        values = [e.aliased(e.literal(0), "_row"), *map(e.column, stored.names)]
        rows = relations.select(relations.renamed(part.hint.input, stored.names), values)
        rows, read = self.for_spark(rows) if is_for_spark(part) else rows, relations.empty(held)
        if needs_rows and contains_type(held, _INTERVALS):
            read = relations.local(self.collect(rows), held)
        elif needs_rows:
            stack.callback(shutil.rmtree, folder := self.new_folder(), ignore_errors=True)
            if files := self.write_parquet(rows, folder, for_table=True):
                read = relations.source("parquet", map(self.location, files), schema=held)
        return relations.renamed(relations.select(read, map(e.column, stored.names)), schema.names)

    def _spark_engine(self) -> Engine:
        """A session on the local Spark, as this one is now. If Spark has stopped since, it is started again."""
        from headrace.engine.spark import local_spark_address

        with self._syncing:
            address, spark = local_spark_address(), self._spark
            if spark is None or (spark.address, spark.pid) != (address, os.getpid()):
                spark = self._spark = _SparkSession(Engine("spark", self.new_folder), address)
            spark.follow(dict(self._settings), self._registrations, self.portable)
            spark.engine.withholds_values = self.withholds_values
            return spark.engine


class _SparkSession:
    def __init__(self, engine: Engine, address: str) -> None:
        self.engine = engine
        self.address = address
        self.pid = os.getpid()
        self._settings: dict[str, str] = {}
        self._registrations: dict[tuple[str, str], proto.Command] = {}

    def follow(
        self,
        settings: dict[str, str],
        registrations: dict[tuple[str, str], proto.Command],
        portable: Callable[[bytes], bytes],
    ) -> None:
        """Sends what has changed since the last call."""
        for key in self._settings.keys() - settings.keys():
            self.engine.reset(key)
        if settings != self._settings:
            self.engine.configure(settings)
            self._settings = settings
        for name, command in registrations.items():
            if self._registrations.get(name) is not command:
                _repickle(sent := walk.copy(command), portable)
                self.engine.run(sent)
                self._registrations[name] = command


def _marked(relation: Relation, name: str, schema: t.StructType) -> Relation:
    return Relation(hint=proto.Hint(input=relation, name=name, parameters=[e.literal(schema.json())]))


def _without_collations(part: dict[str, Any]) -> dict[str, Any]:
    """The embedded engine only stores such strings. The analyzer refuses any other use of them."""
    return {key: value for key, value in part.items() if key != "__COLLATIONS"}


def _respell_paths(node: Relation, spark: Engine) -> None:
    """Reads were resolved for the embedded engine, which takes a URI where Spark takes a path."""
    if node.read.data_source.format in ("parquet", "delta"):
        paths = node.read.data_source.paths
        paths[:] = [spark.location(Path(unquote(path.removeprefix("file://")))) for path in paths]


def _repickle(node: Any, portable: Callable[[bytes], bytes]) -> None:
    """In place, for each Python function of a command, or of one step of a plan."""
    if isinstance(node, proto.PythonUDF | proto.PythonUDTF | proto.PythonDataSource):
        node.command = portable(node.command)
    for part in walk.parts(node):
        if not isinstance(part, Relation):
            _repickle(part, portable)
