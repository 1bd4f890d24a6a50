"""Operators whose result depends on earlier batches. Each runs now, and its result takes its place in the plan."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from pyspark.sql.connect.proto import Relation

from headrace.plans import relations, walk
from headrace.plans.expressions import literal
from headrace.query.execute import count_of, prepare
from headrace.streams.analysis import Analysis, Operator
from headrace.streams.stateful.aggregate import aggregate
from headrace.streams.stateful.deduplicate import deduplicate
from headrace.streams.stateful.state import State
from headrace.streams.stateful.watermarks import observe

__all__ = ["State", "run_operators"]


def run_operators(
    plan: Relation, analysis: Analysis, state: State, taps: Mapping[str, Callable[[Relation], Relation]]
) -> None:
    mentioned = {
        value.unresolved_attribute.plan_id
        for node in walk.subtree(plan)
        for value in walk.expressions(node)
        if value.unresolved_attribute.HasField("plan_id")
    }
    uses_time = analysis.mode != "complete" or any(operator.kind == "deduplicate" for operator in analysis.operators)
    uses_time &= any(operator.times for operator in analysis.operators)
    for operator in analysis.operators:
        node = operator.node
        if operator.kind == "tap":
            tapped = node.subquery_alias
            tapped.input.CopyFrom(walk.copy(taps[tapped.alias](prepare(tapped.input, state.context))))
        elif operator.kind == "watermark":
            observe(node, state, is_used=uses_time)
        else:
            walk.replace(node, _still_addressable(_result(operator, analysis, state), node, mentioned))
    state.check_all_used()


def _result(operator: Operator, analysis: Analysis, state: State) -> Relation:
    if operator.kind == "aggregate":
        return aggregate(operator, analysis.mode, state)
    return deduplicate(operator, state) if operator.kind == "deduplicate" else _limit(operator.node, state)


def _limit(node: Relation, state: State) -> Relation:
    kept = state.next_operator("limit", "", None)
    rows = state.keep(relations.limit(node.limit.input, max(node.limit.limit - kept.count, 0)))
    kept.count += count_of(rows, state.context)
    return rows


def _still_addressable(rows: Relation, replaced: Relation, mentioned: set[int]) -> Relation:
    """Lets the operators above go on naming a column by an alias or a DataFrame that lay below."""
    for node in list(walk.subtree(replaced))[1:]:
        if node.common.HasField("plan_id") and node.common.plan_id in mentioned:
            rows = _passed_on(rows)
            rows.common.plan_id = node.common.plan_id
    node = replaced
    while not node.HasField("subquery_alias") and len(inputs := list(walk.inputs(node))) == 1:
        node = inputs[0]
    return relations.alias(rows, node.subquery_alias.alias) if node.HasField("subquery_alias") else _passed_on(rows)


def _passed_on(rows: Relation) -> Relation:
    return relations.where(rows, literal(True))
