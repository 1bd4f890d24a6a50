"""Finds the operators of a streaming plan that need state, and refuses those that would be wrong batch by batch."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace

from headrace.analyzer.functions.comparison_keys import has_icu_key
from headrace.analyzer.plan import operators as o
from headrace.analyzer.plan.expressions import WINDOW
from headrace.analyzer.resolve.time_windows import event_time_of
from headrace.errors import HeadraceError, unsupported
from headrace.streams.model import STREAM, Mode
from headrace.streams.stateful.watermarks import milliseconds_in

USE_A_VIEW = "Use a materialized view, or do it in foreachBatch."

_ROW_NUMBERS = "monotonically_increasing_id"
_ROW_WISE_STEPS = ("sample", "map_partitions", "parse")
_JOINS = {"left": "LEFT OUTER", "right": "RIGHT OUTER", "full": "FULL OUTER", "semi": "LEFT SEMI", "anti": "LEFT ANTI"}

#: The columns that a watermark is on, or that are windows of such a column: by id, the delay in milliseconds.
EventTimes = Mapping[int, int]


@dataclass(frozen=True)
class Analysis:
    query: o.Query
    mode: Mode
    #: The watermarks, the taps and the operators that keep state, each with the event times that bear on it.
    operators: Mapping[o.Operator, EventTimes]

    @property
    def keeps_state(self) -> bool:
        return not all(isinstance(operator, o.Watermark | o.Labelled) for operator in self.operators)


@dataclass(frozen=True)
class _Facts:
    is_stream: bool = False
    times: EventTimes = field(default_factory=dict)
    is_aggregated: bool = False


def is_grouping(operator: o.Operator) -> bool:
    return isinstance(operator, o.Aggregate) and operator.purpose == "groups"


def analyse(query: o.Query, mode: Mode, taps: Container[str]) -> Analysis:
    """`taps` are the labels of the relations that are tapped."""
    walker = _Walker(taps)
    walker.visit(query.rows)
    aggregates = list(filter(is_grouping, walker.operators))
    is_endless = not all(walker.operators[node] for node in aggregates)
    if mode == "auto":
        mode = "complete" if is_endless else "append"
    if mode == "complete" and not aggregates:
        raise _wrong_mode(mode, "there is no streaming aggregation", "Use the mode append.")
    if mode == "append" and is_endless:
        advice = "Group by a window of a column that has a watermark, or use the mode complete or a materialized view."
        raise _wrong_mode(mode, "an aggregation is not over a window with a watermark, so no group is final", advice)
    if mode != "append" and walker.has_state_after_aggregate:
        raise _wrong_mode(mode, "an aggregation is followed by another, or by deduplication", USE_A_VIEW)
    if mode != "complete" and walker.sorts:
        raise unsupported("sorting a stream, except after an aggregation in the mode complete", "Remove the ordering.")
    if mode == "update" and any(isinstance(operator, o.Limit) for operator in walker.operators):
        raise _wrong_mode(mode, "the query has a limit", "Use the mode append or complete.")
    # The complete result is at hand in each batch, so a limit on it needs no state.
    stateless = walker.limits_after_aggregate if mode == "complete" else []
    operators = {node: times for node, times in walker.operators.items() if node not in stateless}
    if any(isinstance(node, o.Limit) and node.offset for node in operators):
        raise unsupported("an offset on a stream", USE_A_VIEW)
    return Analysis(query, mode, operators)


class _Walker:
    def __init__(self, taps: Container[str]) -> None:
        self._taps = taps
        self._facts: dict[o.Operator, _Facts] = {}
        self.operators: dict[o.Operator, EventTimes] = {}
        self.limits_after_aggregate: list[o.Operator] = []
        self.has_state_after_aggregate = self.sorts = False

    def visit(self, node: o.Operator) -> _Facts:
        if isinstance(node, o.Labelled) and node.label == STREAM:
            return _Facts(is_stream=True)
        if node not in self._facts:
            inputs = [self.visit(child) for child in o.inputs_of(node)]
            if isinstance(node, o.Labelled) and node.label in self._taps:
                self.operators[node] = {}
            has_stream = any(facts.is_stream for facts in inputs)
            self._facts[node] = self._over_stream(node, inputs) if has_stream else _Facts()
        return self._facts[node]

    def _over_stream(self, node: o.Operator, inputs: Sequence[_Facts]) -> _Facts:
        _check_expressions(node)
        facts = inputs[0]
        match node:
            case o.Aggregate(purpose="domain"):
                return _Facts()  # A correlated subquery gives each row the same, whichever rows it is computed with.
            case o.Aggregate() | o.Deduplicate():
                return self._keyed(node, facts)
            case o.Watermark():
                self.operators[node] = {node.event_time.id: milliseconds_in(node.delay)}
                return replace(facts, times=self.operators[node])
            case o.Limit():
                self.operators[node] = {}
                self.limits_after_aggregate += [node] * facts.is_aggregated
            case o.Sort():
                if not facts.is_aggregated:
                    raise unsupported("sorting a stream", "Remove the ordering: a table keeps none.")
                self.sorts = True
            case o.Join():
                return _joined(node, *inputs)
            case o.Union():
                return _united(node, inputs)
            case o.EngineStep() if (kind := node.message.WhichOneof("rel_type")) not in _ROW_WISE_STEPS:
                raise unsupported(f"{kind} on a stream", USE_A_VIEW)
            case o.Compute() | o.Generate() if facts.times:
                return replace(facts, times=_times_after(node, facts.times))
        return facts

    def _keyed(self, node: o.Aggregate | o.Deduplicate, facts: _Facts) -> _Facts:
        below = (value for rows in o.subtree(node) for value in o.expressions_of(rows))
        if any(map(has_icu_key, below)):
            raise unsupported("state in a stream that compares under a collation other than UTF8_LCASE", USE_A_VIEW)
        visible = node.visible if isinstance(node, o.Deduplicate) else node.keys
        times = {column.id: facts.times[column.id] for column in visible if column.id in facts.times}
        if isinstance(node, o.Deduplicate) and node.within_watermark and not times:
            message = "dropDuplicatesWithinWatermark needs a watermark. Call withWatermark before it."
            raise HeadraceError("STREAMING_WATERMARK_REQUIRED", message)
        self.has_state_after_aggregate |= facts.is_aggregated
        self.operators[node] = times
        return _Facts(True, times, facts.is_aggregated or is_grouping(node))


def _check_expressions(node: o.Operator) -> None:
    for value in o.expressions_of(node):
        if value.traits & WINDOW:
            what = "A window function (OVER), or EXCEPT ALL or INTERSECT ALL,"
            message = f"{what} cannot be computed on a stream, batch by batch. {USE_A_VIEW}"
            raise HeadraceError("NON_TIME_WINDOW_NOT_SUPPORTED_IN_STREAMING", message)
        if any(part.op == _ROW_NUMBERS for part in value.parts()):
            raise unsupported(f"{_ROW_NUMBERS}() on a stream, whose batches would repeat it", "Use an identity column.")


def _times_after(node: o.Compute | o.Generate, before: EventTimes) -> EventTimes:
    """A row is in several windows that slide, which a generator then gives."""
    times = dict(before)
    for column, value in node.items if isinstance(node, o.Compute) else [(node.columns[0], node.generator)]:
        if (source := event_time_of(value)) and source.id in times:
            times[column.id] = times[source.id]
    return times


def _joined(node: o.Join, left: _Facts, right: _Facts) -> _Facts:
    if left.is_stream and right.is_stream:
        raise unsupported("a stream-stream join", "Read one side as a table, or use a materialized view.")
    if node.kind in (("right", "full") if left.is_stream else ("left", "full", "semi", "anti")):
        side = "left" if left.is_stream else "right"
        feature = f"a {_JOINS[node.kind]} join with a stream on the {side} and a table on the other side"
        raise unsupported(feature + ", or a stream in a subquery" * right.is_stream, USE_A_VIEW)
    return left if left.is_stream else right


def _united(node: o.Union, inputs: Sequence[_Facts]) -> _Facts:
    if not all(facts.is_stream for facts in inputs):
        raise unsupported("a UNION of a stream and a table", "Load the table's rows with a flow that runs once.")
    if len({facts.is_aggregated for facts in inputs}) > 1:
        raise unsupported("a UNION of an aggregated stream and one that is not", USE_A_VIEW)
    first, pairs = inputs[0], zip(node.columns, node.inputs[0][1], strict=True)
    return replace(first, times={column.id: first.times[own.id] for column, own in pairs if own.id in first.times})


def _wrong_mode(mode: Mode, cause: str, advice: str) -> HeadraceError:
    message = f"The output mode {mode} does not fit this stream: {cause}. {advice}"
    return HeadraceError("STREAMING_OUTPUT_MODE.UNSUPPORTED_OPERATION", message, {"outputMode": mode})
