"""The table of an AUTO CDC flow: its columns, and how changed rows get into it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from pyspark.sql import types as t
from pyspark.sql.connect.proto import Expression, Relation

from headrace.errors import HeadraceError, unsupported
from headrace.lake import statistics
from headrace.lake.data_files import DataFile
from headrace.lake.definition import Definition, check_distinct_names
from headrace.lake.skipping import Between, FileIndex
from headrace.plans import expressions as e
from headrace.plans import relations as r
from headrace.plans.collations import has_collation
from headrace.plans.names import lowered
from headrace.plans.types import contains_type, relaxed
from headrace.query.context import QueryContext
from headrace.query.execute import schema_of
from headrace.query.writing.clauses import Clause, Source
from headrace.query.writing.conform import conformed, identity_columns
from headrace.query.writing.evolution import fitted, table_schema
from headrace.query.writing.row_changes import change_rows
from headrace.query.writing.save import Save, add_rows
from headrace.query.writing.table_write import TableWrite
from headrace.streams.cdc.memory import Memory
from headrace.streams.cdc.spec import END, START, Applied, Spec, invalid
from headrace.streams.row_files import kept_together, matching

ONLY_ENDS = "__headrace_only_ends"

#: Of an effect. NULL where it only ends a version.
_GONE = "__headrace_gone"
_OLD_START, _OLD_END = "__headrace_old_start", "__headrace_old_end"
_UNORDERED = (t.MapType, t.VariantType)


def target_schema(
    context: QueryContext, source: t.StructType, spec: Spec, version_type: t.DataType | None = None
) -> t.StructType:
    """The columns that the flow writes. Snapshots count by `version_type`, or else by the time."""
    check_distinct_names(source)
    spec.check(source.names)
    if collated := [f.name for f in source if f.name.lower() in lowered(spec.keys) and has_collation(f.dataType)]:
        raise unsupported(f"a collation on the key `{collated[0]}` of AUTO CDC", "Use lower() of it as the key.")
    fields = [field for field in source if spec.columns.has(field.name)]
    conditions = [value for value in (spec.deletes, spec.truncates, spec.columns_to_update) if value is not None]
    sequence = version_type or t.TimestampType()
    if spec.sequence_by is not None:
        values = [e.aliased(value, f"_v{index}") for index, value in enumerate([spec.sequence_by, *conditions])]
        sequence = schema_of(r.select(r.empty(source), values), context)[0].dataType
    if contains_type(sequence, _UNORDERED):
        raise invalid(f"It cannot SEQUENCE BY a {sequence.simpleString()}, which has no order.")
    period = [t.StructField(name, sequence) for name in (START, END) if spec.scd_type == 2]
    return table_schema(t.StructType([*fields, *period]))


def define(write: TableWrite, schema: t.StructType) -> None:
    """Makes the table, or adds the columns that it lacks."""
    if not write.transaction.is_defined:
        write.transaction.define(Definition(schema))
    elif identity_columns(write.definition):
        raise invalid(f"{write.table.shown} has an identity column.")
    else:
        write.transaction.define(fitted(write.definition, schema, may_grow=True, casts=True))


def check_rules(write: TableWrite, memory: Memory, rules: dict[str, Any]) -> None:
    for name, value in rules.items():
        if memory.rules.setdefault(name, value) != value:
            raise changed(write, f"{name} {memory.rules[name]}", f"{value}")


def changed(write: TableWrite, before: str, now: str) -> HeadraceError:
    message = f"{write.table.shown} was built with {before}, and this flow has {now}. It needs a full refresh."
    return HeadraceError("AUTO_CDC_FLOW_CHANGED", message)


def as_stored(write: TableWrite, rows: Relation, names: Iterable[str], extra: dict[str, Expression]) -> Relation:
    """These columns of the table, in its types and NULL where the rows lack one, and then `extra`."""
    wanted = [write.definition.column(name) for name in names]
    bare = Definition(t.StructType([t.StructField(field.name, relaxed(field.dataType)) for field in wanted]))
    rows = r.select(rows, [e.star(), *(e.aliased(value, name) for name, value in extra.items())])
    schema = schema_of(rows, write.context)
    own = len(schema) - len(extra)
    places = {field.name.lower(): index for index, field in enumerate(schema.fields[:own])}
    positions = {field.name: places[field.name.lower()] for field in wanted if field.name.lower() in places}
    return conformed(rows, schema, bare, positions, carried={name: own + index for index, name in enumerate(extra)})


def comparable(value: Expression, data_type: t.DataType) -> Expression:
    """Spark compares no maps and no variants."""
    if not contains_type(data_type, _UNORDERED):
        return value
    if isinstance(data_type, t.MapType) and not contains_type(data_type.valueType, _UNORDERED):
        return e.call("array_sort", e.call("map_entries", value))
    return e.call("to_json", e.call("named_struct", e.literal("value"), value))


def differing(rows: Relation, others: Relation, columns: Sequence[t.StructField]) -> Relation:
    """The rows that none of the others equals in all these columns."""
    values = {f"__headrace_same_{n}": comparable(e.column(f.name), f.dataType) for n, f in enumerate(columns)}
    return r.without(
        matching(r.with_columns(rows, values), r.with_columns(others, values), values, "LEFT_ANTI"), values
    )


def new_versions(rows: Relation, others: Relation, columns: Sequence[t.StructField]) -> Relation:
    """As `differing`, where the column ONLY_ENDS tells whether one of the others differs only in its end."""
    values = [comparable(e.column(f.name), f.dataType) for f in columns if f.name != END]
    ours, theirs = ({f"__headrace_{side}_{n}": v for n, v in enumerate(values)} for side in ("ours", "theirs"))
    same = e.all_of(e.call("<=>", e.column(a), e.column(b)) for a, b in zip(ours, theirs, strict=True))
    theirs |= {_OLD_START: e.column(START), _OLD_END: e.column(END)}
    others = r.select(others, [e.aliased(value, name) for name, value in theirs.items()])
    both = r.join(r.with_columns(rows, ours), others, same, "LEFT_OUTER")
    both = r.with_columns(both, {ONLY_ENDS: e.call("isnotnull", e.column(_OLD_START))})
    is_unchanged = e.call("and", e.column(ONLY_ENDS), e.call("<=>", e.column(END), e.column(_OLD_END)))
    return r.where(both, e.call("not", is_unchanged))


def effects(names: Sequence[str], put: Relation, gone: Relation | None = None, *, may_end: bool = False) -> Relation:
    """The rows to put into the table and those to take out of it, as `apply_effects` takes them.

    With `may_end`, a row whose ONLY_ENDS holds sets just a version's end. So it undoes no UPDATE or DELETE of a user.
    """
    is_put = e.call("when", e.call("not", e.column(ONLY_ENDS)), e.literal(False)) if may_end else e.literal(False)
    parts = [(rows, is_gone) for rows, is_gone in ((put, is_put), (gone, e.literal(True))) if rows is not None]
    return r.union([r.select(rows, [*map(e.column, names), e.aliased(flag, _GONE)]) for rows, flag in parts])


def live_files(write: TableWrite, key: str | None = None, bounds: tuple[Any, Any] | None = None) -> list[DataFile]:
    """The table's files; of them, only those whose statistics allow a `key` within `bounds`."""
    removed = set(write.transaction.removed)
    files = [file for file in write.transaction.files if file not in removed]
    if key is None or bounds is None or write.snapshot is None or len(files) < 2:
        return files
    return FileIndex(files, write.definition).matching(Between((key,), *map(statistics.comparable, bounds)))


def apply_effects(
    write: TableWrite, parts: Sequence[Relation], identity: Sequence[str], files: Sequence[DataFile]
) -> Applied:
    """Rewrites those of `files` that hold a row which an effect names. No other file can hold one."""
    is_gone = e.column(_GONE)
    if not files:
        puts = (r.without(r.where(part, e.call("not", is_gone)), [_GONE]) for part in parts)
        return Applied(sum(write.transaction.rows_in(add_rows(write, rows, Save(casts=True))) for rows in puts))
    rows = kept_together(write.context, parts, write.new_folder())
    schema = schema_of(rows, write.context)
    same = e.all_of(e.call("<=>", e.column("old", name), e.column("new", name)) for name in identity)
    values = tuple(((name,), e.column("new", name)) for name in schema.names[:-1])
    put = Clause("MATCHED", "UPDATE", assignments=values)
    end = replace(put, condition=e.call("isnull", is_gone), assignments=(((END,), e.column("new", END)),))
    clauses = [
        Clause("MATCHED", "DELETE", is_gone),
        *[end] * (START in identity),
        put,
        replace(put, match="NOT MATCHED", action="INSERT", condition=e.call("not", is_gone)),
    ]
    counts = change_rows(write, "old", clauses, Source(r.alias(rows, "new"), "new", schema, same), among=files)
    return Applied(counts.updated + counts.inserted, counts.deleted)
