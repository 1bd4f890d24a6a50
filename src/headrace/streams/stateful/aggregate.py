"""Streaming aggregation.

Where every call is a count, sum, avg, min or max, the state is one row of partial results for each open group.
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

SchemaOf = Callable[[Relation], t.StructType]


@dataclass
class _Columns:
    """Expressions under names of ours."""

    prefix: str
    values: dict[str, Expression] = field(default_factory=dict)

    def add(self, value: Expression) -> str:
        name = f"{self.prefix}{len(self.values)}"
        self.values[name] = value
        return name

    def aliased(self) -> list[Expression]:
        return [e.aliased(value, name) for name, value in self.values.items()]


@dataclass(frozen=True)
class _Method:
    #: The batch as rows of state.
    new: Relation
    #: Rows of state as fewer, and as the keys followed by the result of each call.
    combine: Callable[[Relation], Relation]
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

    stored = shape(method.new)
    what, by = (", ".join(map(syntax.outline, columns.values.values())) for columns in (calls, keys))
    kept = state.next_operator("aggregation", f"of ({what}) by ({by}) in the mode {mode}", stored)
    new, end = method.new, None
    if operator.time_key is not None and mode != "complete":
        end = microseconds_of(e.column(stored[operator.time_key].name), stored[operator.time_key].dataType)
        new = not_passed(new, end, state.late)
    if mode == "update":
        new = state.keep(new)
    whole = method.combine(r.union([state.files.read(kept.files, stored), new])) if kept.files else new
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
    is_plain = len(function.arguments) == 1 and not function.is_distinct
    return is_plain and function.function_name.lower() in (*_MERGES, *_AVERAGES)


def _by_partial_results(rows: Relation, keys: _Columns, calls: _Columns, shape: SchemaOf) -> _Method:
    inputs = _Columns("_a")
    for call in calls.values.values():
        argument = syntax.unaliased(syntax.unaliased(call)[0].unresolved_function.arguments[0])[0]
        inputs.add(e.literal(1) if argument.HasField("unresolved_star") else argument)
    rows = r.select(rows, [*keys.aliased(), *inputs.aliased()])
    given, by = shape(rows), [e.column(name) for name in keys.values]
    partials, results = _Columns("_p"), []
    for call, name in zip(calls.values.values(), inputs.values, strict=True):
        function, argument = syntax.function_of(call), e.column(name)
        if function in _AVERAGES:
            if not isinstance(given[name].dataType, t.DecimalType | t.DayTimeIntervalType):
                argument = e.cast(argument, t.DoubleType())
            total, count = (e.column(partials.add(e.call(part, argument))) for part in ("sum", "count"))
            results.append(e.call("/", total, e.call("nullif", count, e.literal(0))))
        else:
            results.append(e.column(partials.add(e.call(function, argument))))
    new = r.aggregate(rows, by, partials.aliased())
    stored = shape(new)
    merges = [
        e.aliased(e.call(_MERGES[partial.unresolved_function.function_name], e.column(name)), name)
        for name, partial in partials.values.items()
    ]
    as_stored = [e.aliased(e.cast(e.column(f.name), relaxed(f.dataType)), f.name) for f in stored]
    direct = [
        e.call(syntax.function_of(c), e.column(n)) for c, n in zip(calls.values.values(), inputs.values, strict=True)
    ]
    types = shape(r.aggregate(rows, by, [e.aliased(call, f"_r{n}") for n, call in enumerate(direct)])).fields[len(by) :]
    typed = [e.aliased(e.cast(value, relaxed(f.dataType)), f.name) for value, f in zip(results, types, strict=True)]
    return _Method(
        new,
        lambda whole: r.select(r.aggregate(whole, by, merges), as_stored),
        lambda whole: r.select(whole, [*by, *typed]),
    )


def _by_input(rows: Relation, keys: _Columns, calls: _Columns, shape: SchemaOf) -> _Method:
    inputs = _Columns("_a")
    over_state = [e.aliased(syntax.without_columns(call, inputs.add), name) for name, call in calls.values.items()]
    inputs.add(e.literal(0))  # Carries the rows where nothing else does.
    return _Method(
        r.select(rows, [*keys.aliased(), *inputs.aliased()]),
        lambda whole: whole,
        lambda whole: r.aggregate(whole, map(e.column, keys.values), over_state),
    )
