"""Streaming aggregation.

Where every call is a count, sum, avg, max or the like, the state is one row of partial results for each open group.
For any other function it is the open groups' input, of which only the columns that the calls use.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from pyspark.sql import types as t
from pyspark.sql.connect.proto import Expression, Relation

from headrace.plans import expressions as e
from headrace.plans import relations as r
from headrace.plans.types import relaxed
from headrace.query.execute import schema_of
from headrace.streams import syntax
from headrace.streams.analysis import Operator
from headrace.streams.model import Mode
from headrace.streams.row_files import matching
from headrace.streams.stateful.state import State
from headrace.streams.stateful.watermarks import is_passed, microseconds_of, not_passed

#: How partial results combine.
_MERGES = {"count": "sum", "count_if": "sum", "sum": "sum", "min": "min", "max": "max"}
_MERGES |= {name: name for name in ("bool_and", "bool_or", "bit_and", "bit_or", "bit_xor")}
_AVERAGES = ("avg", "mean")
_BY_ORDER = {"max_by": "max", "min_by": "min"}
_BY_ARRIVAL = {"first": "min_by", "first_value": "min_by", "last": "max_by", "last_value": "max_by"}
#: 0 in the old rows of state, and 1 in the batch's.
_TURN = "_turn"

SchemaOf = Callable[[Relation], t.StructType]


@dataclass
class _Columns:
    """Expressions under names of ours."""

    prefix: str
    values: dict[str, Expression] = field(default_factory=dict)

    @property
    def next_name(self) -> str:
        return f"{self.prefix}{len(self.values)}"

    def add(self, value: Expression) -> str:
        self.values[name := self.next_name] = value
        return name

    def aliased(self) -> list[Expression]:
        return [e.aliased(value, name) for name, value in self.values.items()]


@dataclass(frozen=True)
class _Method:
    #: The batch as rows of state.
    new: Relation
    schema: t.StructType
    #: Old and new rows of state as one set.
    combine: Callable[[Relation, Relation], Relation]
    #: Rows of state as the keys, followed by the result of each call.
    finish: Callable[[Relation], Relation]


def aggregate(operator: Operator, mode: Mode, state: State) -> Relation:
    def shape(rows: Relation) -> t.StructType:
        return schema_of(rows, state.context)

    node, output = operator.node.aggregate, shape(operator.node)
    keys, calls = _Columns("_k"), _Columns("__headrace_result_")
    for key in node.grouping_expressions:
        keys.add(syntax.unaliased(key)[0])
    values = [syntax.without_aggregates(syntax.unaliased(value)[0], calls.add) for value in node.aggregate_expressions]
    can_merge = all(map(_is_mergeable, calls.values.values()))
    method = (_by_partial_results if can_merge else _by_input)(node.input, keys, calls, shape)

    stored = method.schema
    what, by = (", ".join(map(syntax.outline, columns.values.values())) for columns in (calls, keys))
    kept = state.next_operator("aggregation", f"of ({what}) by ({by}) in the mode {mode}", stored)
    new, end = method.new, None
    if operator.time_key is not None and mode != "complete":
        end = microseconds_of(e.column(stored[operator.time_key].name), stored[operator.time_key].dataType)
        new = not_passed(new, end, state.late)
    if mode == "update":
        new = state.keep(new)
    whole = method.combine(state.files.read(kept.files, stored), new) if kept.files else new
    if end is None:
        kept.files = state.files.write(whole)
        whole = state.files.read(kept.files, stored)
    else:
        whole = state.keep(whole)
        kept.files = state.files.write(not_passed(whole, end, state.current))
    if mode == "append":
        assert end is not None
        state.holds_rows = True
        whole = r.where(whole, is_passed(end, state.current) if state.current else e.literal(False))
    elif mode == "update" and keys.values:
        whole = matching(whole, new, keys.values, "LEFT_SEMI")

    # Outside its calls, a value can name only the keys.
    finished = r.renamed(method.finish(whole), [*output.names[: len(keys.values)], *calls.values])
    with_values = r.select(finished, [e.star(), *(e.aliased(v, f"_v{index}") for index, v in enumerate(values))])
    places = [*keys.values, *calls.values, *(f"_v{index}" for index in range(len(values)))]
    result = [e.column(place) for place in places if place not in calls.values]
    typed = [e.aliased(e.cast(value, relaxed(f.dataType)), f.name) for value, f in zip(result, output, strict=True)]
    return r.select(r.renamed(with_values, places), typed)


def _is_mergeable(call: Expression) -> bool:
    function = syntax.unaliased(call)[0].unresolved_function
    name, count = function.function_name.lower(), len(function.arguments)
    if name in _BY_ARRIVAL and count == 2:
        return function.arguments[1].literal.HasField("boolean")
    wanted = 2 if name in _BY_ORDER else 1
    return count == wanted and not function.is_distinct and name in (*_MERGES, *_AVERAGES, *_BY_ARRIVAL, *_BY_ORDER)


def _by_partial_results(rows: Relation, keys: _Columns, calls: _Columns, shape: SchemaOf) -> _Method:
    inputs, direct = _Columns("_a"), _Columns("_r")
    for call in calls.values.values():
        function = syntax.unaliased(call)[0].unresolved_function
        given = (syntax.unaliased(argument)[0] for argument in function.arguments)
        given = (e.literal(1) if value.HasField("unresolved_star") else value for value in given)
        arguments = (value if value.HasField("literal") else e.column(inputs.add(value)) for value in given)
        direct.add(e.call(function.function_name.lower(), *arguments))
    inputs.add(e.literal(0))  # Carries the rows where nothing else does.
    rows, by = r.select(rows, [*keys.aliased(), *inputs.aliased()]), [e.column(name) for name in keys.values]
    types = shape(r.aggregate(rows, by, direct.aliased())).fields[len(by) :]
    partials = _Partials()
    results = [
        e.aliased(e.cast(partials.result_of(call, column.dataType), relaxed(column.dataType)), column.name)
        for call, column in zip(direct.values.values(), types, strict=True)
    ]
    new = r.aggregate(rows, by, partials.of_batch.aliased())
    stored = shape(new)
    as_stored = [e.aliased(e.cast(e.column(f.name), relaxed(f.dataType)), f.name) for f in stored]

    def combine(old: Relation, added: Relation) -> Relation:
        both = r.union([r.with_columns(part, {_TURN: e.literal(turn)}) for turn, part in enumerate((old, added))])
        return r.select(r.aggregate(both, by, partials.merges), as_stored)

    return _Method(new, stored, combine, lambda whole: r.select(whole, [*by, *results]))


class _Partials:
    """The columns of state: how a batch gives each, and how two rows of state merge in it."""

    def __init__(self) -> None:
        self.of_batch = _Columns("_p")
        self.merges: list[Expression] = []

    def result_of(self, call: Expression, result_type: t.DataType) -> Expression:
        """Adds what the call needs, and gives its result from that."""
        name, arguments = call.unresolved_function.function_name, call.unresolved_function.arguments
        if name in _AVERAGES:
            value = e.cast(arguments[0], result_type) if result_type == t.DoubleType() else arguments[0]
            total, count = (self._add(e.call(part, value), "sum") for part in ("sum", "count"))
            return e.call("/", total, e.call("nullif", count, e.literal(0)))
        if name in _BY_ORDER:
            return self._add(call, name, self._add(e.call(_BY_ORDER[name], arguments[1]), _BY_ORDER[name]))
        if name in _BY_ARRIVAL:
            turn = e.column(_TURN)
            if len(arguments) == 2 and arguments[1].literal.boolean:
                turn = e.call("when", e.call("isnotnull", e.column(self.of_batch.next_name)), turn)
            return self._add(call, _BY_ARRIVAL[name], turn)
        return self._add(call, _MERGES[name])

    def _add(self, of_batch: Expression, merge: str, *more: Expression) -> Expression:
        name = self.of_batch.add(of_batch)
        self.merges.append(e.aliased(e.call(merge, e.column(name), *more), name))
        return e.column(name)


def _by_input(rows: Relation, keys: _Columns, calls: _Columns, shape: SchemaOf) -> _Method:
    inputs = _Columns("_a")
    over_state = [e.aliased(syntax.without_columns(call, inputs.add), name) for name, call in calls.values.items()]
    inputs.add(e.literal(0))  # Carries the rows where nothing else does.
    new = r.select(rows, [*keys.aliased(), *inputs.aliased()])
    return _Method(
        new,
        shape(new),
        lambda old, added: r.union([old, added]),
        lambda whole: r.aggregate(whole, map(e.column, keys.values), over_state),
    )
