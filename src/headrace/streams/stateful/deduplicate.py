"""`dropDuplicates`, `dropDuplicatesWithinWatermark`, DISTINCT and UNION. The state is the keys seen so far."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from itertools import zip_longest

import pyarrow.parquet as pq
from pyspark.sql import types as t
from pyspark.sql.connect.proto import Relation

from headrace.analyzer.plan import operators as o
from headrace.analyzer.plan.expressions import literal
from headrace.plans import expressions as e
from headrace.plans import relations as r
from headrace.query.typed_plans import positions, schema_of
from headrace.storage.copies import on_disk
from headrace.streams.row_files import Slices, matching
from headrace.streams.stateful.state import Kept, State
from headrace.streams.stateful.watermarks import microseconds_of, not_passed
from headrace.streams.upgrading import released_schema

_ARRIVAL, _RANK, _EXPIRES = "_arrival", "_rank", "_expires"


def deduplicate(
    node: o.Aggregate | o.Deduplicate, times: Mapping[int, int], used: o.Columns, state: State
) -> o.Operator:
    """`times` has the input's event times, with their delays. The result has the `used` columns."""
    by_name = sorted(node.keys, key=lambda key: key.name.lower())
    source, chosen = o.computed(node.input, [key.ref for key in by_name if key.type != t.NullType()] or [literal(0)])
    timed = next((column for column in o.columns_of(source) if column.id == next(iter(times), None)), None)
    columns = tuple({column.id: column for column in (*chosen, *used, *filter(None, [timed]))}.values())
    places, keys = (
        dict(zip((column.id for column in columns), positions(columns), strict=True)),
        positions(chosen, "_k"),
    )
    derived = {key: e.column(places[column.id]) for key, column in zip(keys, chosen, strict=True)}
    derived |= {_ARRIVAL: e.call("monotonically_increasing_id"), _EXPIRES: e.null(t.LongType())}
    rows = state.plans.relation(source, columns, positions(columns))
    if timed:
        time = microseconds_of(e.column(places[timed.id]), timed.type)
        rows = not_passed(rows, time, state.late)
        if isinstance(node, o.Deduplicate) and node.within_watermark:
            derived[_EXPIRES] = e.call("+", time, e.literal(times[timed.id] * 1000))
        elif any(key.id == timed.id for key in chosen):
            derived[_EXPIRES] = time
    schema = schema_of(chosen, keys).add(_EXPIRES, t.LongType())
    outline = f"by ({', '.join(dict.fromkeys(key.name.lower() for key in by_name))})"
    kept = state.next_operator("deduplication", outline, schema, partial(_upgraded, outline, schema, state))
    firsts = _firsts(r.with_columns(rows, derived), kept, schema, state)
    return state.plans.operator(r.select(firsts, map(e.column, places.values())), columns)


def _firsts(rows: Relation, kept: Kept, schema: t.StructType, state: State) -> Relation:
    """The first row for each key that is new. Those keys are added to the state, whose `schema` this is."""

    def unexpired(seen: Relation) -> Relation:
        return not_passed(seen, e.column(_EXPIRES), state.late)

    keys = schema.names[:-1]
    kept.files = {name: count for name, count in kept.files.items() if not _has_expired(state, name)}
    seen = unexpired(state.files.read(kept.files, schema))
    slices, results = Slices(state.context, state.input_rows, keys, state.new_folder), []
    parts = slices.of(state.keep(rows)) if kept.files else slices.of(rows, is_stored=False)
    for part, known in zip_longest(parts, slices.of(seen) if kept.files else ()):
        # The batch is the small side of both joins, however many keys have been seen.
        new = part if known is None else matching(part, matching(known, part, keys, "LEFT_SEMI"), keys, "LEFT_ANTI")
        ranked = r.with_columns(new, {_RANK: e.row_number(map(e.column, keys), [e.column(_ARRIVAL)])})
        results.append(r.where(ranked, e.call("==", e.column(_RANK), e.literal(1))))
    firsts = state.keep(*results)
    added = state.files.write(r.select(firsts, map(e.column, schema.names)))
    kept.files = state.files.merged(kept.files | added, schema, unexpired)
    return firsts


def _has_expired(state: State, name: str) -> bool:
    """Whether the watermark has passed every key in the file."""
    if not state.late or not (path := state.files.folder / name).exists():
        return False
    footer = pq.read_metadata(on_disk(path))
    bounds = (footer.row_group(n).column(footer.num_columns - 1).statistics for n in range(footer.num_row_groups))
    return all(b is not None and b.has_min_max and not b.null_count and b.max <= state.late * 1000 for b in bounds)


def _upgraded(outline: str, schema: t.StructType, state: State, earlier: Kept) -> Relation | None:
    """The keys that release 0.1.0 kept under other types."""
    if (stored := released_schema(earlier.outline, outline, schema)) is None:
        return None
    values = (e.aliased(e.cast(e.column(field.name), field.dataType), field.name) for field in schema)
    return r.select(state.files.read(earlier.files, stored), values)
