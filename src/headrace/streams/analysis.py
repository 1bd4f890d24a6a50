"""Finds the operators of a streaming plan that need state, and refuses those that would be wrong batch by batch."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from pyspark.sql.connect import proto
from pyspark.sql.connect.proto import Expression, Relation

from headrace.errors import HeadraceError, unsupported
from headrace.plans import relations, walk
from headrace.plans.cursor import parse_query
from headrace.plans.names import lowered, split_name
from headrace.streams import syntax
from headrace.streams.model import Mode
from headrace.streams.row_wise import obstacle

_STREAM_MARK = "headrace:stream"
_ROW_NUMBERS = "monotonically_increasing_id"
_USE_A_VIEW = "Use a materialized view, or do it in foreachBatch."
_ROW_WISE = {
    *("project", "filter", "with_columns", "with_columns_renamed", "drop", "to_df", "to_schema", "subquery_alias"),
    *("hint", "repartition", "repartition_by_expression", "sample", "fill_na", "drop_na", "replace", "unpivot"),
    *("map_partitions", "parse", "collect_metrics"),
}
_NAMES = {
    "apply_in_pandas_with_state": "applyInPandasWithState",
    "group_map": "applyInPandas, applyInArrow or transformWithState",
    "co_group_map": "cogroup",
    "as_of_join": "an as-of join",
}
_JOIN = proto.Join.JoinType
_KEEP_LEFT = (_JOIN.JOIN_TYPE_LEFT_OUTER, _JOIN.JOIN_TYPE_LEFT_SEMI, _JOIN.JOIN_TYPE_LEFT_ANTI)


@dataclass(frozen=True)
class Operator:
    """`node` is live in its tree."""

    kind: Literal["watermark", "deduplicate", "aggregate", "limit", "tap"]
    node: Relation
    #: The input's columns that a watermark is on, or that are windows of such a column, each with its delay.
    times: dict[str, str] = field(default_factory=dict)
    #: Which of an aggregate's keys is such a column.
    time_key: int | None = None


@dataclass(frozen=True)
class Analysis:
    #: Inputs before their consumers.
    operators: list[Operator]
    mode: Mode


@dataclass(frozen=True)
class _Facts:
    is_stream: bool = False
    times: dict[str, str] = field(default_factory=dict)
    is_aggregated: bool = False


def mark_stream(rows: Relation) -> None:
    """Says that these rows are a batch of a stream."""
    rows.common.origin.python_origin.fragment = _STREAM_MARK


def has_stream(relation: Relation) -> bool:
    return any(node.common.origin.python_origin.fragment == _STREAM_MARK for node in walk.subtree(relation))


def needs_lowering(plan: Relation) -> bool:
    """Whether SQL over a stream hides something that analysis has to see."""
    for node in walk.subtree(plan):
        if node.with_relations.root.HasField("sql") and has_stream(node):
            is_watermarked = any(inner.HasField("with_watermark") for inner in walk.subtree(node))
            if is_watermarked or _sql_obstacle(node):
                return True
    return False


def refuse_registered_aggregates(plan: Relation, functions: Mapping[str, object]) -> None:
    """Called by name, they look like functions of one row."""
    if names := {name for name, function in functions.items() if syntax.aggregates(function)}:
        for node in walk.subtree(plan):
            if (called := names & syntax.names_called(node)) and has_stream(node):
                advice = "Call the Python function itself in groupBy().agg()."
                raise unsupported(f"calling the registered aggregate {min(called)} by name on a stream", advice)


def analyse(plan: Relation, mode: Mode, taps: Container[str], columns_of: Callable[[Relation], list[str]]) -> Analysis:
    walker = _Walker(taps, columns_of)
    walker.visit(plan)
    aggregates = [operator for operator in walker.operators if operator.kind == "aggregate"]
    is_endless = any(operator.time_key is None for operator in aggregates)
    if mode == "auto":
        mode = "complete" if is_endless else "append"
    if mode == "complete" and not aggregates:
        raise _wrong_mode(mode, "there is no streaming aggregation", "Use the mode append.")
    if mode == "append" and is_endless:
        advice = "Group by a window of a column that has a watermark, or use the mode complete or a materialized view."
        raise _wrong_mode(mode, "an aggregation is not over a window with a watermark, so no group is final", advice)
    if mode != "append" and walker.has_state_after_aggregate:
        raise _wrong_mode(mode, "an aggregation is followed by another, or by deduplication", _USE_A_VIEW)
    if mode != "complete" and walker.sorts:
        raise unsupported("sorting a stream, except after an aggregation in the mode complete", "Remove the ordering.")
    limits = [operator for operator in walker.operators if operator.kind == "limit"]
    if mode == "update" and limits:
        raise _wrong_mode(mode, "the query has a limit", "Use the mode append or complete.")
    # The complete result is at hand in each batch, so a limit on it needs no state.
    dropped = walker.limits_after_aggregate if mode == "complete" else []
    return Analysis([operator for operator in walker.operators if not any(operator is d for d in dropped)], mode)


class _Walker:
    def __init__(self, taps: Container[str], columns_of: Callable[[Relation], list[str]]) -> None:
        self._taps, self._columns_of = taps, columns_of
        self.operators: list[Operator] = []
        self.limits_after_aggregate: list[Operator] = []
        self.has_state_after_aggregate = self.sorts = False

    def visit(self, node: Relation) -> _Facts:
        if node.common.origin.python_origin.fragment == _STREAM_MARK:
            return _Facts(is_stream=True)
        inputs = [self.visit(child) for child in walk.inputs(node)]
        if node.HasField("subquery_alias") and node.subquery_alias.alias in self._taps:
            self.operators.append(Operator("tap", node))
        return self._over_stream(node, inputs) if any(facts.is_stream for facts in inputs) else _Facts()

    def _over_stream(self, node: Relation, inputs: Sequence[_Facts]) -> _Facts:
        kind, first = node.WhichOneof("rel_type") or "", inputs[0]
        values = list(walk.operands(node))
        if any(map(syntax.has_window, values)):
            message = f"A window function (OVER) cannot be computed on a stream, batch by batch. {_USE_A_VIEW}"
            raise HeadraceError("NON_TIME_WINDOW_NOT_SUPPORTED_IN_STREAMING", message)
        if _ROW_NUMBERS in syntax.names_called(node):
            raise unsupported(f"{_ROW_NUMBERS}() on a stream, whose batches would repeat it", "Use an identity column.")
        if kind == "project" and any(map(syntax.has_aggregate, values)):
            walk.replace(node, relations.aggregate(node.project.input, [], values))
            kind = "aggregate"
        match kind:
            case "aggregate":
                return self._aggregate(node, first)
            case "with_watermark":
                self.operators.append(Operator("watermark", node))
                column = split_name(node.with_watermark.event_time)[-1].lower()
                return replace(first, times={column: node.with_watermark.delay_threshold})
            case "deduplicate":
                if node.deduplicate.within_watermark and not first.times:
                    message = "dropDuplicatesWithinWatermark needs a watermark. Call withWatermark before it."
                    raise HeadraceError("STREAMING_WATERMARK_REQUIRED", message)
                self.has_state_after_aggregate |= first.is_aggregated
                self.operators.append(Operator("deduplicate", node, first.times))
            case "limit":
                self.operators.append(Operator("limit", node))
                self.limits_after_aggregate += self.operators[-1:] * first.is_aggregated
            case "sort":
                if not first.is_aggregated:
                    raise unsupported("sorting a stream", "Remove the ordering: a table keeps none.")
                self.sorts = True
            case "join" | "lateral_join":
                return _joined(getattr(node, kind).join_type, *inputs)
            case "set_op":
                return self._set_operation(node, *inputs)
            case "with_relations":
                return _with_relations(node, inputs)
            case _ if kind not in _ROW_WISE or any(map(syntax.has_aggregate, values)):
                raise unsupported(f"{_NAMES.get(kind, kind)} on a stream", _USE_A_VIEW)
        return replace(first, times=dict(self._times_after(node, first.times)) if first.times else {})

    def _aggregate(self, node: Relation, facts: _Facts) -> _Facts:
        aggregate = node.aggregate
        if aggregate.group_type != aggregate.GROUP_TYPE_GROUPBY:
            raise unsupported("a pivot, rollup, cube or grouping sets on a stream", _USE_A_VIEW)
        keys = list(aggregate.grouping_expressions)
        if any(syntax.function_of(key) == "session_window" for key in keys):
            raise unsupported("session_window on a stream", _USE_A_VIEW)
        delays = {index: delay for index, key in enumerate(keys) if (delay := _delay_of(key, facts.times))}
        time_key = next(iter(delays), None)
        self.has_state_after_aggregate |= facts.is_aggregated
        self.operators.append(Operator("aggregate", node, facts.times, time_key))
        times = {} if time_key is None else {self._columns_of(node)[time_key].lower(): delays[time_key]}
        return _Facts(True, times, is_aggregated=True)

    def _set_operation(self, node: Relation, left: _Facts, right: _Facts) -> _Facts:
        operation = node.set_op
        if operation.set_op_type != operation.SET_OP_TYPE_UNION:
            raise unsupported("INTERSECT or EXCEPT with a stream", "Use a semi or anti join against a table.")
        if not (left.is_stream and right.is_stream):
            raise unsupported("a UNION of a stream and a table", "Load the table's rows with a flow that runs once.")
        if left.is_aggregated != right.is_aggregated:
            raise unsupported("a UNION of an aggregated stream and one that is not", _USE_A_VIEW)
        if not operation.is_all:
            self.has_state_after_aggregate |= left.is_aggregated
            self.operators.append(Operator("deduplicate", node, left.times))
        return left

    def _times_after(self, node: Relation, times: dict[str, str]) -> Iterator[tuple[str, str]]:
        match node.WhichOneof("rel_type"):
            case "project":
                for value in node.project.expressions:
                    bare, alias = syntax.unaliased(value)
                    if bare.HasField("unresolved_star"):
                        yield from times.items()
                    elif delay := _delay_of(bare, times):
                        yield (alias or (syntax.path_of(bare) or ("window",))[-1]).lower(), delay
            case "with_columns":
                made = {alias.name[0].lower(): _delay_of(alias.expr, times) for alias in node.with_columns.aliases}
                yield from ((name, delay) for name, delay in {**times, **made}.items() if delay)
            case "with_columns_renamed":
                renames = node.with_columns_renamed
                names = {old.lower(): new for old, new in renames.rename_columns_map.items()}
                names |= {rename.col_name.lower(): rename.new_col_name for rename in renames.renames}
                yield from ((names.get(name, name).lower(), delay) for name, delay in times.items())
            case "to_df":
                pairs = zip(lowered(self._columns_of(node.to_df.input)), lowered(node.to_df.column_names), strict=False)
                yield from ((new, times[old]) for old, new in pairs if old in times)
            case "drop":
                gone = {*node.drop.column_names, *(part for c in node.drop.columns for part in syntax.path_of(c)[-1:])}
                yield from ((name, delay) for name, delay in times.items() if name not in lowered(gone))
            case "map_partitions" | "parse":
                return
            case _:
                yield from times.items()


def _delay_of(value: Expression, times: dict[str, str]) -> str | None:
    """If the value is a column with a watermark, or a window of one."""
    bare = syntax.unaliased(value)[0]
    if syntax.function_of(bare) in ("window", "window_time") and bare.unresolved_function.arguments:
        return _delay_of(bare.unresolved_function.arguments[0], times)
    path = syntax.path_of(bare)
    return times.get(path[-1].lower()) if path else None


def _joined(join_type: int, left: _Facts, right: _Facts) -> _Facts:
    if left.is_stream and right.is_stream:
        raise unsupported("a stream-stream join", "Read one side as a table, or use a materialized view.")
    wrong = (_JOIN.JOIN_TYPE_RIGHT_OUTER,) if left.is_stream else _KEEP_LEFT
    if join_type in (*wrong, _JOIN.JOIN_TYPE_FULL_OUTER):
        kind = _JOIN.Name(join_type).removeprefix("JOIN_TYPE_").replace("_", " ")  # type: ignore[arg-type]
        side = "left" if left.is_stream else "right"
        raise unsupported(f"a {kind} join with a stream on the {side} and a table on the other side", _USE_A_VIEW)
    return left if left.is_stream else right


def _with_relations(node: Relation, inputs: Sequence[_Facts]) -> _Facts:
    root, *references = inputs
    if node.with_relations.root.HasField("sql"):
        if found := _sql_obstacle(node):
            raise unsupported(f"{found} in this query of a stream", _USE_A_VIEW)
        return _Facts(True, is_aggregated=any(facts.is_aggregated for facts in references))
    if any(facts.is_stream for facts in references):
        raise unsupported("a stream in a subquery of an expression", "Join it instead.")
    return root


def _sql_obstacle(node: Relation) -> str | None:
    streams = {item.subquery_alias.alias for item in node.with_relations.references if has_stream(item)}
    return obstacle(parse_query(node.with_relations.root.sql.query), streams)


def _wrong_mode(mode: Mode, cause: str, advice: str) -> HeadraceError:
    message = f"The output mode {mode} does not fit this stream: {cause}. {advice}"
    return HeadraceError("STREAMING_OUTPUT_MODE.UNSUPPORTED_OPERATION", message, {"outputMode": mode})
