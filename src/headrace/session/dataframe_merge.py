"""A MERGE whose source is a DataFrame: `mergeInto` and `DeltaTable.merge`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from pyspark.sql.connect.proto import MergeAction, MergeIntoTableCommand, Relation

from headrace.plans import walk
from headrace.plans.expressions import Expression
from headrace.plans.names import Name, quoted, split_name
from headrace.plans.statements.writes import Match
from headrace.query.context import QueryContext
from headrace.query.writing.clauses import Clause
from headrace.query.writing.merge import merge

_UNNAMED_SOURCE = "__headrace_source"


def run(command: MergeIntoTableCommand, context: QueryContext) -> None:
    groups: dict[Match, Sequence[Expression]] = {
        "MATCHED": command.match_actions,
        "NOT MATCHED": command.not_matched_actions,
        "NOT MATCHED BY SOURCE": command.not_matched_by_source_actions,
    }
    clauses = [_clause(match, action.merge_action) for match, actions in groups.items() for action in actions]
    name, source = split_name(command.target_table_name), command.source_table_plan
    merge_frame(
        context, name, name[-1], source, command.merge_condition, clauses, evolves=command.with_schema_evolution
    )


def merge_frame(
    context: QueryContext,
    name: Name,
    alias: str,
    source: Relation,
    condition: Expression,
    clauses: Sequence[Clause],
    *,
    evolves: bool,
) -> Relation:
    source_alias = _alias_of(source)
    source_ids = {node.common.plan_id for node in walk.subtree(source) if node.common.HasField("plan_id")}

    def qualified(value: Expression | None) -> Expression | None:
        return None if value is None else by_alias(value, alias, dict.fromkeys(source_ids, source_alias))

    clauses = [
        replace(
            clause,
            condition=qualified(clause.condition),
            assignments=clause.assignments and tuple((path, qualified(value)) for path, value in clause.assignments),
        )
        for clause in clauses
    ]
    condition = by_alias(condition, alias, dict.fromkeys(source_ids, source_alias))
    return merge(context, name, (alias, source_alias), source, condition, clauses, evolves=evolves)


def by_alias(value: Expression, target: str, others: dict[int, str]) -> Expression:
    """A copy in which each `df["column"]` names its side: one of `others` by the DataFrame's id, or the target."""
    value = walk.copy(value)
    for part in (value, *walk.expressions(value)):
        attribute = part.unresolved_attribute
        if attribute.HasField("plan_id"):
            side = others.get(attribute.plan_id, target)
            attribute.unparsed_identifier = quoted((side, *split_name(attribute.unparsed_identifier)))
            attribute.ClearField("plan_id")
    return value


def _alias_of(source: Relation) -> str:
    """The name by which the DataFrame's columns can be qualified."""
    while not source.HasField("subquery_alias"):
        if source.read.HasField("named_table"):
            return split_name(source.read.named_table.unparsed_identifier)[-1]
        inputs = list(walk.inputs(source))
        if len(inputs) != 1:
            return _UNNAMED_SOURCE
        source = inputs[0]
    return source.subquery_alias.alias


def _clause(match: Match, action: MergeAction) -> Clause:
    kind, _, star = MergeAction.ActionType.Name(action.action_type).removeprefix("ACTION_TYPE_").partition("_")
    assignments = tuple((split_name(pair.key.expression_string.expression), pair.value) for pair in action.assignments)
    return Clause(
        match, kind, action.condition if action.HasField("condition") else None, None if star else assignments
    )
