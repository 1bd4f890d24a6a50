"""A key's events as the rows that the table has for it. The order in which they arrived counts only for ties."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pyspark.sql import types as t
from pyspark.sql.connect.proto import Expression, Relation

from headrace.plans import expressions as e
from headrace.plans import relations as r
from headrace.streams.cdc.spec import END, START, Spec
from headrace.streams.cdc.target import comparable

#: An event has the table's columns and then these.
SEQUENCE, KIND, WRITES = "__headrace_sequence", "__headrace_kind", "__headrace_writes"
BATCH, ARRIVAL = "__headrace_batch", "__headrace_arrival"
#: Of events with one sequence number the last counts, and an upsert comes after a delete.
TRUNCATE, DELETE, UPSERT = 0, 1, 2

_PLACE, _BUCKET, _FIRST, _DIFFERS = (f"__headrace_{name}" for name in ("place", "bucket", "first", "differs"))
_BUCKETS = 256
_TRUE = e.literal(True)

_Frame = Expression.Window.WindowFrame


@dataclass(frozen=True)
class Events:
    spec: Spec
    keys: Sequence[str]
    payload: Sequence[t.StructField]
    sequence_type: t.DataType

    @property
    def needs_only_last(self) -> bool:
        return self.spec.scd_type == 1 and not self._partly_written()

    def rows(self, events: Relation) -> Relation:
        """Keys and payload, then the period of a version or, for type 1, the sequence number."""
        if self.needs_only_last:
            latest = self._latest(events, self._by_key())
        else:
            ordered = self._filled(self._lined_up(events))
            if self.spec.scd_type == 2:
                return self._versions(ordered)
            latest = self._latest(ordered, self._by_key())
        return r.select(r.where(latest, _is(UPSERT)), [*self._own_columns(), e.column(SEQUENCE)])

    def pruned(self, events: Relation, names: Sequence[str]) -> Relation:
        """Without events that no later arrival could make count again."""
        kept = self._latest(events, self._by_key()) if self.needs_only_last else self._without_ties(events)
        return r.ordered(r.select(kept, map(e.column, names)), self._by_key())

    def _by_key(self) -> list[Expression]:
        return [e.column(key) for key in self.keys]

    def _own_columns(self) -> list[Expression]:
        return [*self._by_key(), *(e.column(field.name) for field in self.payload)]

    def _sequence(self) -> list[Expression]:
        """Field by field, since Sail has no windows over structs."""
        return list(_leaves(e.column(SEQUENCE), self.sequence_type))

    def _latest(self, events: Relation, groups: list[Expression]) -> Relation:
        order = [*self._sequence(), *map(e.column, (KIND, BATCH, ARRIVAL))]
        place = _window(e.call("row_number"), groups, list(map(_descending, order)))
        return r.where(r.with_columns(events, {_PLACE: place}), e.call("==", e.column(_PLACE), e.literal(1)))

    def _without_ties(self, events: Relation) -> Relation:
        return self._latest(events, [*self._by_key(), *self._sequence()])

    def _in_order(self, function: Expression, *, running: bool = False) -> Expression:
        """Over many keys' events, one key after another: Sail pays far more for a window's partition than for a row."""
        order = list(map(e.ascending, [*self._by_key(), *self._sequence()]))
        return _window(function, [e.column(_BUCKET)], order, running=running)

    def _last_given(self, condition: Expression, value: Expression) -> Expression:
        return self._in_order(e.call("last", e.call("when", condition, value), _TRUE), running=True)

    def _changed(self, events: Relation, flag: str, values: Sequence[Expression]) -> Relation:
        """With a column that tells whether one of the values differs from that of the event before."""
        now = {f"{flag}_{index}": value for index, value in enumerate(values)}
        before = {f"{name}_before": self._in_order(e.call("lag", e.column(name))) for name in now}
        is_same = e.all_of(e.call("<=>", e.column(a), e.column(b)) for a, b in zip(now, before, strict=True))
        return r.with_columns(r.with_columns(r.with_columns(events, now), before), {flag: e.call("not", is_same)})

    def _lined_up(self, events: Relation) -> Relation:
        bucket = e.call("pmod", e.call("xxhash64", *self._by_key()), e.literal(_BUCKETS))
        return self._changed(r.with_columns(self._without_ties(events), {_BUCKET: bucket}), _FIRST, self._by_key())

    def _partly_written(self) -> dict[str, Expression]:
        """The columns that an upsert may leave as they were, each with the condition under which it does not."""
        if self.spec.columns_to_update is not None:
            listed = e.column(WRITES)
            return {
                field.name: e.call("coalesce", e.call("array_contains", listed, e.literal(field.name.lower())), _TRUE)
                for field in self.payload
            }
        ignoring = self.spec.ignore_nulls
        return {
            f.name: e.call("isnotnull", e.column(f.name)) for f in self.payload if ignoring and ignoring.has(f.name)
        }

    def _filled(self, events: Relation) -> Relation:
        """Each event with the values that earlier ones wrote, as far back as the last delete."""
        if not (written := self._partly_written()):
            return events
        afresh, boxes = e.call("or", e.column(_FIRST), _is(DELETE)), {}
        for index, (name, is_written) in enumerate(written.items()):
            writes = e.call("and", _is(UPSERT), is_written)
            box = e.call("named_struct", e.literal("value"), e.call("when", writes, e.column(name)))
            boxes[f"__headrace_box_{index}"] = self._last_given(e.call("or", afresh, writes), box)
        values = {name: e.field_of(e.column(box), "value") for name, box in zip(written, boxes, strict=True)}
        return r.with_columns(r.with_columns(events, boxes), values)

    def _versions(self, events: Relation) -> Relation:
        """A version is a run of upserts that agree in every tracked column. It shows the last of them."""
        tracked = [comparable(e.column(f.name), f.dataType) for f in self.payload if self.spec.tracked.has(f.name)]
        events = self._changed(events, _DIFFERS, [e.column(KIND), *tracked])
        around = {
            START: self._last_given(e.call("or", e.column(_FIRST), e.column(_DIFFERS)), e.column(SEQUENCE)),
            **{f"{name}_next": self._in_order(e.call("lead", e.column(name))) for name in (SEQUENCE, _FIRST, _DIFFERS)},
        }
        is_open = e.call("coalesce", e.column(f"{_FIRST}_next"), _TRUE)
        is_last = e.call("and", _is(UPSERT), e.call("or", is_open, e.column(f"{_DIFFERS}_next")))
        end = e.aliased(e.call("when", e.call("not", is_open), e.column(f"{SEQUENCE}_next")), END)
        return r.select(r.where(r.with_columns(events, around), is_last), [*self._own_columns(), e.column(START), end])


def _is(kind: int) -> Expression:
    return e.call("==", e.column(KIND), e.literal(kind))


def _leaves(value: Expression, data_type: t.DataType) -> Iterator[Expression]:
    if not isinstance(data_type, t.StructType):
        yield value
        return
    for field in data_type.fields:
        yield from _leaves(e.field_of(value, field.name), field.dataType)


def _descending(value: Expression) -> Expression.SortOrder:
    order = Expression.SortOrder
    return order(child=value, direction=order.SORT_DIRECTION_DESCENDING, null_ordering=order.SORT_NULLS_LAST)


def _window(
    function: Expression, groups: list[Expression], order: list[Expression.SortOrder], *, running: bool = False
) -> Expression:
    window = Expression.Window(window_function=function, partition_spec=groups, order_spec=order)
    if running:
        lower, upper = _Frame.FrameBoundary(unbounded=True), _Frame.FrameBoundary(current_row=True)
        window.frame_spec.CopyFrom(_Frame(frame_type=_Frame.FRAME_TYPE_ROW, lower=lower, upper=upper))
    return Expression(window=window)
