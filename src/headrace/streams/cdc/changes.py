"""Applies a batch of change events.

The events are kept beside the table. For each key in a batch, the rows that its earlier events gave are compared
with the rows that all its events give, and only the difference is written. So a late event lands where it belongs,
and a delete stays in force however late an older upsert comes.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

from pyspark.sql import types as t
from pyspark.sql.connect.proto import Expression, Relation

from headrace.errors import HeadraceError
from headrace.plans import expressions as e
from headrace.plans import relations as r
from headrace.plans.names import lowered, quote
from headrace.plans.types import parse_type, relaxed, type_sql
from headrace.query.execute import collect, prepare, schema_of
from headrace.query.writing.table_write import TableWrite
from headrace.streams.cdc import target
from headrace.streams.cdc.events import ARRIVAL, BATCH, DELETE, KIND, SEQUENCE, TRUNCATE, UPSERT, WRITES, Events
from headrace.streams.cdc.memory import Memory, event_files, has_foreign_rows, next_version, recall, remember
from headrace.streams.cdc.spec import END, START, Applied, Columns, Spec, invalid
from headrace.streams.row_files import Files, RowFiles, Slices, matching

#: The types whose bounds in a file's statistics are exact.
_BOUNDED = (t.IntegralType, t.DateType, t.StringType)
_CUT = "__headrace_cut"
_WORTH_PRUNING = 250_000


@dataclass(frozen=True)
class _Summary:
    truncates: int
    #: Of the first key, where they can be compared with a file's.
    bounds: tuple[Any, Any] | None


def apply_changes(write: TableWrite, rows: Relation, spec: Spec) -> Applied:
    """Adds the change to the write's transaction, and defines or grows the table for it."""
    if spec.sequence_by is None:
        raise invalid("It needs SEQUENCE BY.")
    context, memory, store = write.context, recall(write), event_files(write)
    rows = prepare(rows, context)
    schema = target.target_schema(context, schema_of(rows, context), spec)
    target.define(write, schema)
    events = _plan_events(write, rows, schema, spec, memory)
    given = _as_events(write, rows, events, next_version(write) + memory.drafted)
    stored = schema_of(given, context)
    new_files = store.write(given)
    if not new_files:
        return Applied()
    new, earlier = store.read(new_files, stored), store.read(memory.events, stored)
    summary = _summarise(write, new, events)
    old_cuts = store.read(memory.truncates, stored) if memory.truncates else None
    if summary.truncates:
        cuts = r.where(new, _is_truncate())
        memory.truncates = store.write(_last_truncate(cuts if old_cuts is None else r.union([old_cuts, cuts])))
    new_cuts = store.read(memory.truncates, stored) if memory.truncates else None

    identity = [*events.keys, *[START] * (spec.scd_type == 2)]
    names = [*events.keys, *(field.name for field in events.payload), *[START, END] * (spec.scd_type == 2)]
    touched = sum(new_files.values()) + sum(memory.events.values()) * bool(summary.truncates)
    slices, found = Slices(context, touched, events.keys, write.new_folder), []
    scratch, files = RowFiles(context, write.new_folder()), target.live_files(write, events.keys[0], summary.bounds)
    memory.is_edited = spec.scd_type == 2 and (memory.is_edited or has_foreign_rows(write))
    for part, old in zip_longest(slices.of(new), slices.of(earlier) if memory.events else ()):
        if old is not None and not summary.truncates:
            kept = scratch.write(matching(old, part, events.keys, "LEFT_SEMI"))
            old = scratch.read(kept, stored) if kept else None
        if old is None:
            known = [events.rows(_in_force(part, new_cuts))]
            changed = target.effects(names, known[0])
        else:
            before = events.rows(_in_force(old, old_cuts))
            after = events.rows(_in_force(r.union([old, part]), new_cuts))
            compare, known = target.new_versions if spec.scd_type == 2 else target.differing, [before, after]
            put, gone = (
                compare(after, before, schema_of(after, context).fields),
                matching(before, after, identity, "LEFT_ANTI"),
            )
            changed = target.effects(names, put, gone, may_end=spec.scd_type == 2)
        if memory.is_edited and files:
            ended = _ending_foreign_versions(write.rows(files), known, part, events)
            changed = r.union([changed, target.effects(names, ended, may_end=True)])
        found.append(changed)
    applied = target.apply_effects(write, found, identity, files)
    _add_events(write, memory, new_files, stored, events, new_cuts)
    remember(write, memory)
    return applied


def _ending_foreign_versions(stored: Relation, known: list[Relation], new: Relation, events: Events) -> Relation:
    """A current version that a statement inserted has no event. It ends at its key's first later one."""
    keys, start = [e.column(key) for key in events.keys], e.cast(e.column(START), events.sequence_type)
    versions = r.select(r.where(stored, e.call("isnull", e.column(END))), [*keys, e.aliased(start, START)])
    for rows in known:
        versions = matching(versions, rows, [*events.keys, START], "LEFT_ANTI")
    theirs = {f"__headrace_key_{index}": key for index, key in enumerate(keys)}
    later = r.select(new, [*(e.aliased(key, name) for name, key in theirs.items()), e.column(SEQUENCE)])
    same = [e.call("==", key, e.column(name)) for name, key in theirs.items()]
    pairs = r.join(versions, later, e.all_of([*same, e.call(">", e.column(SEQUENCE), e.column(START))]))
    ends = r.aggregate(pairs, [*keys, e.column(START)], [e.aliased(e.call("min", e.column(SEQUENCE)), END)])
    return r.with_columns(
        ends, {target.ONLY_ENDS: e.literal(True)} | {f.name: e.null(f.dataType) for f in events.payload}
    )


def _add_events(
    write: TableWrite, memory: Memory, new: Files, stored: t.StructType, events: Events, truncates: Relation | None
) -> None:
    """Small files are merged as they pile up. Where only a key's last event counts, all are, whenever they double."""

    def pruned(many: Relation) -> Relation:
        return events.pruned(_in_force(many, truncates), stored.names)

    store = event_files(write)
    memory.events = store.merged(memory.events | new, stored, pruned)
    count = sum(memory.events.values())
    if memory.pruned_to and events.needs_only_last and count > max(2 * memory.pruned_to, _WORTH_PRUNING):
        slices = Slices(write.context, count, events.keys, write.new_folder)
        written = (store.write(pruned(part)) for part in slices.of(store.read(memory.events, stored)))
        memory.events, memory.pruned_to = {name: rows for files in written for name, rows in files.items()}, 0
    memory.pruned_to = memory.pruned_to or sum(memory.events.values())


def _plan_events(write: TableWrite, rows: Relation, schema: t.StructType, spec: Spec, memory: Memory) -> Events:
    """Also checks the flow against what built the table so far, and notes its columns."""
    assert spec.sequence_by is not None
    definition = write.definition
    sequence = _widened(schema_of(r.select(rows, [spec.sequence_by]), write.context)[0].dataType)
    if spec.scd_type == 2:
        period = _widened(definition.column(START).dataType)
        if _unnamed(period) != _unnamed(sequence):
            raise invalid(f"{START} is a {period.simpleString()}, and SEQUENCE BY gives a {sequence.simpleString()}.")
        sequence = period
    keys = sorted(set(lowered(spec.keys)))
    rules = {"the keys": keys, "SCD type": spec.scd_type, "a sequence of type": type_sql(_unnamed(sequence))}
    target.check_rules(write, memory, {"changes from": "events", **rules})
    sequence = _named(memory, sequence)
    for name in lowered(schema.names[: -2 if spec.scd_type == 2 else None]):
        if name not in keys and definition.column(name).dataType != t.NullType():
            memory.columns.setdefault(name, _treatment(spec, name))
    for name, treatment in memory.columns.items():
        if spec.scd_type == 2 and treatment != _treatment(spec, name) and name in lowered(schema.names):
            raise target.changed(write, f"{quote(name)} {treatment}", f"it {_treatment(spec, name)}")
    payload = [t.StructField((f := definition.column(name)).name, relaxed(f.dataType)) for name in memory.columns]
    if spec.scd_type == 2:
        spec = _as_remembered(spec, memory)
    return Events(spec, [definition.column(key).name for key in dict.fromkeys(lowered(spec.keys))], payload, sequence)


def _treatment(spec: Spec, name: str) -> str:
    ignores_nulls = spec.ignore_nulls is not None and spec.ignore_nulls.has(name)
    return ("tracked" if spec.tracked.has(name) else "untracked") + ", ignoring NULL updates" * ignores_nulls


def _as_remembered(spec: Spec, memory: Memory) -> Spec:
    """A column that the flow no longer has is treated as it was, so that earlier events give the same versions."""
    tracked = tuple(name for name, treatment in memory.columns.items() if treatment.startswith("tracked"))
    ignoring = tuple(name for name, treatment in memory.columns.items() if treatment.endswith("updates"))
    return replace(spec, tracked=Columns(tracked), ignore_nulls=Columns(ignoring))


def _widened(data_type: t.DataType) -> t.DataType:
    """Flows into one table may count in integers of different sizes."""
    if isinstance(data_type, t.StructType):
        return t.StructType([t.StructField(field.name, _widened(field.dataType)) for field in data_type])
    return t.LongType() if isinstance(data_type, t.IntegralType) else relaxed(data_type)


def _unnamed(data_type: t.DataType) -> t.DataType:
    if not isinstance(data_type, t.StructType):
        return data_type
    return t.StructType([t.StructField(str(n + 1), _unnamed(field.dataType)) for n, field in enumerate(data_type)])


def _named(memory: Memory, sequence: t.DataType) -> t.DataType:
    """Under the field names that the stored events have."""
    return parse_type(memory.rules.setdefault("sequence", type_sql(sequence)))


def _as_events(write: TableWrite, rows: Relation, events: Events, batch: int) -> Relation:
    spec = events.spec
    assert spec.sequence_by is not None
    kind = e.literal(UPSERT)
    for condition, number in ((spec.deletes, DELETE), (spec.truncates, TRUNCATE)):
        kind = kind if condition is None else e.when(condition, e.literal(number), kind)
    writes = e.null(t.ArrayType(t.StringType()))
    if spec.columns_to_update is not None:
        writes = e.call("transform", spec.columns_to_update, e.function_of(["name"], lambda n: e.call("lower", n)))
    extra = {
        SEQUENCE: e.cast(spec.sequence_by, events.sequence_type),
        KIND: kind,
        WRITES: writes,
        BATCH: e.cast(e.literal(batch), t.LongType()),
        ARRIVAL: e.call("monotonically_increasing_id"),
    }
    # A column of the table that the flow leaves out is NULL, though the source has it.
    left_out = [field.name for field in events.payload if not spec.columns.has(field.name)]
    given = target.as_stored(write, rows, [*events.keys, *(field.name for field in events.payload)], extra)
    return r.with_columns(given, {f.name: e.null(f.dataType) for f in events.payload if f.name in left_out})


def _summarise(write: TableWrite, new: Relation, events: Events) -> _Summary:
    def count(condition: Expression) -> Expression:
        return e.call("count", e.call("when", condition, e.literal(1)))

    first = e.column(events.keys[0])
    is_bounded = isinstance(write.definition.column(events.keys[0]).dataType, _BOUNDED)
    lacks_key = e.any_of(e.call("isnull", e.column(key)) for key in events.keys)
    values = [
        count(e.call("isnull", e.column(SEQUENCE))),
        count(e.call("and", lacks_key, e.call("not", _is_truncate()))),
        count(_is_truncate()),
        *(e.call(bound, first) for bound in ("min", "max") if is_bounded),
    ]
    found = collect(r.aggregate(new, [], [e.aliased(v, f"_v{n}") for n, v in enumerate(values)]), write.context)
    no_sequence, no_key, truncates, *bounds = (column[0].as_py() for column in found.columns)
    advice = "Filter them out in the source, or drop them with an expectation."
    if no_sequence:
        message = f"{no_sequence} change event(s) for {write.table.shown} have NULL to SEQUENCE BY. {advice}"
        raise HeadraceError("AUTO_CDC_NULL_SEQUENCE", message)
    if no_key:
        keys = ", ".join(map(quote, events.keys))
        message = f"{no_key} change event(s) for {write.table.shown} have NULL in a key ({keys}). {advice}"
        raise HeadraceError("AUTO_CDC_NULL_KEY", message)
    return _Summary(truncates, (bounds[0], bounds[1]) if bounds and not truncates else None)


def _is_truncate() -> Expression:
    return e.call("==", e.column(KIND), e.literal(TRUNCATE))


def _last_truncate(truncates: Relation) -> Relation:
    return r.aggregate(truncates, [], [e.aliased(e.call("max", e.column(SEQUENCE)), SEQUENCE)])


def _in_force(events: Relation, truncates: Relation | None) -> Relation:
    """The events after the last truncate, which itself is not among them."""
    if truncates is None:
        return events
    cut = r.select(truncates, [e.aliased(e.column(SEQUENCE), _CUT)])
    return r.without(r.join(events, cut, e.call(">", e.column(SEQUENCE), e.column(_CUT))), [_CUT])
