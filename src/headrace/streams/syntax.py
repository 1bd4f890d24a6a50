"""What analysis asks of an expression, whether the client built it or SQL spells it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from pyspark.sql.connect.proto import Expression, Relation
from pyspark.util import PythonEvalType
from sqlglot import exp

from headrace.plans import expressions as e
from headrace.plans import walk
from headrace.plans.cursor import SqlSyntaxError, parse_expression, parse_query
from headrace.plans.dialect import to_sql
from headrace.plans.functions import is_aggregate, is_aggregate_call
from headrace.plans.names import Name, split_name

#: Gives the name of the column that is to stand for an expression.
Naming = Callable[[Expression], str]

_AGGREGATING_UDFS = {number for name, number in vars(PythonEvalType).items() if "GROUPED_AGG" in name}


def unaliased(value: Expression) -> tuple[Expression, str | None]:
    """The expression and its alias. A column, star or plain call in SQL comes back as the client would build it."""
    if value.HasField("alias"):
        return unaliased(value.alias.expr)[0], value.alias.name[0]
    if (tree := _syntax(value)) is None:
        return value, None
    alias, tree = tree.alias if isinstance(tree, exp.Alias) else None, tree.unalias().unnest()
    if tree.is_star and isinstance(tree, exp.Star | exp.Column):
        return e.star(), alias
    if isinstance(tree, exp.Column):
        return e.column(*(part.name for part in tree.parts)), alias
    if isinstance(tree, exp.Anonymous) and not any(isinstance(part, exp.Distinct) for part in tree.expressions):
        return e.call(tree.name.lower(), *map(e.written, tree.expressions)), alias
    return e.written(tree), alias


def path_of(value: Expression) -> Name:
    """Empty unless it is a column."""
    bare = unaliased(value)[0]
    return split_name(bare.unresolved_attribute.unparsed_identifier) if bare.HasField("unresolved_attribute") else ()


def function_of(value: Expression) -> str:
    return unaliased(value)[0].unresolved_function.function_name.lower()


def has_window(value: Expression) -> bool:
    trees = (_syntax(part) for part in (value, *walk.expressions(value)))
    in_sql = any(isinstance(node, exp.Window) for tree in trees if tree for node in own_nodes(tree))
    return in_sql or any(part.HasField("window") for part in (value, *walk.expressions(value)))


def has_aggregate(value: Expression) -> bool:
    found: list[Expression] = []

    def note(call: Expression) -> str:
        found.append(call)
        return "found"

    without_aggregates(value, note)
    return bool(found)


def without_aggregates(value: Expression, name: Naming) -> Expression:
    """A copy with a column in the place of each aggregate call."""

    def is_call(part: Expression) -> bool:
        function = part.unresolved_function.function_name or part.call_function.function_name
        udf = part.common_inline_user_defined_function.python_udf
        return is_aggregate(function) or udf.eval_type in _AGGREGATING_UDFS

    return _replaced(value, is_call, is_aggregate_call, name)


def without_columns(value: Expression, name: Naming) -> Expression:
    """A copy with another column in the place of each."""
    return _replaced(
        value,
        lambda part: part.HasField("unresolved_attribute"),
        lambda node: isinstance(node, exp.Column) and not node.is_star,
        name,
    )


def aggregates(function: Any) -> bool:
    """Of a function that user code has registered."""
    return getattr(function, "python_udf", None) is not None and function.python_udf.eval_type in _AGGREGATING_UDFS


def names_called(node: Relation) -> set[str]:
    """By the node's own expressions or SQL."""
    values, sql = list(walk.expressions(node)), node.with_relations.root.sql.query
    trees = [*filter(None, map(_syntax, values)), *([parse_query(sql)] if sql else [])]
    names = [call.name for tree in trees for call in tree.find_all(exp.Anonymous)]
    names += [value.unresolved_function.function_name or value.call_function.function_name for value in values]
    return {name.lower() for name in names}


def own_nodes(tree: exp.Expr) -> Iterator[exp.Expr]:
    """Those outside subqueries."""
    return tree.walk(prune=lambda node: node is not tree and isinstance(node, exp.Query))


def outline(value: Expression) -> str:
    """Text that stays the same for as long as the expression does, from run to run."""
    bare = unaliased(value)[0]
    if path := path_of(bare):
        return path[-1].lower()
    if bare.HasField("expression_string"):
        return bare.expression_string.expression
    if bare.HasField("literal"):
        return ",".join(str(part).strip() for _, part in bare.literal.ListFields())
    head = bare.unresolved_function.function_name or bare.common_inline_user_defined_function.function_name
    distinct = "distinct " * bare.unresolved_function.is_distinct
    return f"{head.lower() or bare.WhichOneof('expr_type')}({distinct}{', '.join(map(outline, walk.operands(bare)))})"


def _replaced(
    value: Expression, wanted: Callable[[Expression], bool], in_sql: Callable[[exp.Expr], bool], name: Naming
) -> Expression:
    value = walk.copy(value)
    pending = [value]
    while pending:
        part = pending.pop()
        if wanted(part):
            part.CopyFrom(e.column(name(walk.copy(part))))
        elif tree := _syntax(part):
            holder = exp.Paren(this=tree)
            outermost = holder.dfs(prune=lambda node: in_sql(node) or isinstance(node, exp.Query))
            for node in [node for node in outermost if in_sql(node)]:
                node.replace(exp.column(name(e.written(node)), quoted=True))
            part.expression_string.expression = to_sql(holder.this)
        elif not part.HasField("window"):
            pending.extend(reversed(list(walk.operands(part))))
    return value


def _syntax(value: Expression) -> exp.Expr | None:
    if value.HasField("expression_string"):
        with suppress(SqlSyntaxError):
            return parse_expression(value.expression_string.expression)
    return None
