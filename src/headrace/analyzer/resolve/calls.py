"""Calls of built-in and Python functions, with DISTINCT, FILTER, WITHIN GROUP, IGNORE NULLS and lambdas."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from msgspec import Struct
from pyspark.sql import types as t
from pyspark.sql.connect import proto
from pyspark.util import PythonEvalType

from headrace.analyzer.frontend.connect_expressions import returned_type
from headrace.analyzer.functions.aggregates import IGNORING_NULLS, WITHIN_GROUP
from headrace.analyzer.functions.collections import field_of, struct_of
from headrace.analyzer.functions.lacking import INTERNAL, refusal_of
from headrace.analyzer.functions.table import FUNCTIONS, SYNONYMS, Call, Function, apply, call, find
from headrace.analyzer.naming import spelled
from headrace.analyzer.plan.expressions import (
    AGGREGATE,
    CAN_FAIL,
    GENERATOR,
    NONDETERMINISTIC,
    PYTHON,
    WINDOW,
    Column,
    Expr,
    PythonFunction,
    as_expr,
    literal,
    new_id,
    sort_key,
)
from headrace.analyzer.resolve.correlation_rules import as_outer_aggregate
from headrace.analyzer.resolve.scopes import Scope
from headrace.analyzer.resolve.session_windows import session_window
from headrace.analyzer.resolve.time_windows import time_window
from headrace.analyzer.session import needs_spark
from headrace.analyzer.types.collations import COLLATED
from headrace.analyzer.types.kinds import BOOLEAN
from headrace.errors import HeadraceError, NeedsSpark, did_you_mean, unsupported

ResolveAll = Callable[[Iterable[Expr], Scope], list[Expr]]

_AGGREGATING = {value for name, value in vars(PythonEvalType).items() if "_AGG_" in name}
_PARAMETERLESS_COUNT = "spark.sql.legacy.allowParameterlessCount"
_BY_ORDER = ("first", "last", "any_value")
#: What is grouped by one of these has the function's name.
WINDOWS = {"window": time_window, "session_window": session_window}


class Clauses(Struct):
    condition: Expr | None = None
    order: tuple[Expr, ...] = ()
    ignores_nulls: bool = False


def resolve_call(node: Expr, scope: Scope, resolve_all: ResolveAll, *, is_windowed: bool = False) -> Expr:
    try:
        return _in_function_table(node, scope, resolve_all, is_windowed)
    except NeedsSpark as refusal:
        is_plain = node.op == "call" and node.value[0] not in WINDOWS and not is_windowed
        if not is_plain or not scope.session.asks_spark or any(arg.op == "lambda" for arg in node.args):
            raise
        function, modifier = node.value
        return scope.session.call_on_spark(Expr(function, tuple(resolve_all(node.args, scope)), modifier), refusal)


def _in_function_table(node: Expr, scope: Scope, resolve_all: ResolveAll, is_windowed: bool) -> Expr:
    clauses = Clauses()
    while node.op in ("filter_clause", "within_group", "ignore_nulls"):
        if node.op == "filter_clause":
            clauses.condition = node.args[1]
        clauses.order = node.args[1:] if node.op == "within_group" else clauses.order
        clauses.ignores_nulls |= node.op == "ignore_nulls"
        node = node.args[0]
    if node.op == "python":
        return _python(node.value.message, node, scope, resolve_all)
    name, modifier = node.value if node.op == "call" else (node.op, None)
    if isinstance(registered := scope.session.registered(name), proto.CommonInlineUserDefinedFunction):
        if clauses != Clauses() or modifier:
            raise needs_spark(f"DISTINCT, FILTER or the like in a call of the Python function `{name}`")
        return _python(registered, node, scope, resolve_all)
    if name in WINDOWS:
        return WINDOWS[name](Call(scope.session, name, resolve_all(node.args, scope)))
    if (function := find(name)) is None or (name in INTERNAL and node.op == "call"):
        raise _unknown(name)
    _check_syntax(function, name, modifier, clauses, is_windowed)
    if function.lambda_types:
        return apply(scope.session, name, *_with_lambdas(function, name, node.args, scope, resolve_all))
    if function.traits & AGGREGATE and not is_windowed and scope.of_aggregates:
        scope = scope.of_aggregates
    first_mention = scope.environment.mention_count
    is_count_of_rows = name == "count" and not modifier and [arg.op for arg in node.args] == ["star"]
    if is_count_of_rows and not node.args[0].value.parts:
        args = [literal(1)]
    elif name == "count" and not node.args and scope.session.setting(_PARAMETERLESS_COUNT) == "true":
        return call("count", literal(None, BOOLEAN)).shown_as("count()")
    elif is_count_of_rows and _is_table(node.args[0].value.parts, scope):
        message = "count(table.*) is not allowed. Use count(*), or list the columns."
        raise HeadraceError("INVALID_USAGE_OF_STAR_WITH_TABLE_IDENTIFIER_IN_COUNT", message)
    else:
        args = _in_order(function, name, resolve_all(node.args, scope))
    if clauses.ignores_nulls:
        position = IGNORING_NULLS[function.name]
        args = [*args, *map(as_expr, function.defaults[len(args) - len(function.takes) :])][:position] + [literal(True)]  # noqa: RUF005
    if not function.traits & AGGREGATE:
        return apply(scope.session, name, *args)
    order = resolve_all(clauses.order, scope)
    result = (
        _ordered(function, name, args, order, modifier, scope)
        if order
        else apply(scope.session, name, *args, value=modifier)
    )
    _check_aggregated(result.args, name, is_windowed)
    if clauses.condition:
        (condition,) = resolve_all([clauses.condition], scope)
        result = filtered_aggregate(result, condition).shown_as(Expr("filter_clause", (result, condition)))
    return result if is_windowed else as_outer_aggregate(result, scope.environment, first_mention)


def _is_table(name: tuple[str, ...], scope: Scope) -> bool:
    if scope.session.setting("spark.sql.legacy.allowStarWithSingleTableIdentifierInCount") == "true":
        return False
    return len(name) == 1 and any(
        (column.qualifier or "").lower() == name[0].lower() for column in scope.frames[0].columns
    )


def _check_syntax(function: Function, name: str, modifier: str | None, clauses: Clauses, is_windowed: bool) -> None:
    is_aggregate = function.traits & AGGREGATE
    refused = {
        "DISTINCT": modifier and not is_aggregate,
        "FILTER": clauses.condition and not is_aggregate,
        "WITHIN GROUP": clauses.order and function.name not in WITHIN_GROUP,
        "IGNORE NULLS": clauses.ignores_nulls and function.name not in IGNORING_NULLS,
    }
    for syntax in (syntax for syntax, is_refused in refused.items() if is_refused):
        message = f"The function `{name}` does not support {syntax}."
        raise HeadraceError("INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX", message)
    if WITHIN_GROUP.get(function.name) and not clauses.order:
        raise HeadraceError("INVALID_WITHIN_GROUP_EXPRESSION.WITHIN_GROUP_MISSING", f"`{name}` needs WITHIN GROUP.")
    if function.traits & WINDOW and not is_windowed:
        raise HeadraceError("WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE", f"The window function `{name}` needs OVER.")
    if is_windowed and not function.traits & (AGGREGATE | WINDOW):
        raise HeadraceError("UNSUPPORTED_EXPR_FOR_WINDOW", f"`{name}` is neither an aggregate nor a window function.")
    if is_windowed and modifier:
        raise HeadraceError("DISTINCT_WINDOW_FUNCTION_UNSUPPORTED", f"`{name}` cannot take DISTINCT over a window.")


def _check_aggregated(args: Iterable[Expr], name: str, is_windowed: bool) -> None:
    for arg in args:
        if arg.traits & AGGREGATE and not is_windowed:
            message = f"`{name}` cannot take an aggregate as its argument. Compute that in a subquery."
            raise HeadraceError("NESTED_AGGREGATE_FUNCTION", message)
        if arg.traits & GENERATOR or (arg.traits & WINDOW and not is_windowed):
            message = f"`{name}` cannot take a window function or a generator. Compute that in a subquery."
            raise HeadraceError("UNSUPPORTED_EXPR_FOR_OPERATOR", message)


def _in_order(function: Function, name: str, args: list[Expr]) -> list[Expr]:
    """Named arguments take their places."""
    if not (named := {arg.value.lower(): arg.args[0] for arg in args if arg.op == "keyword"}):
        return args
    if not function.keywords:
        raise HeadraceError("NAMED_PARAMETERS_NOT_SUPPORTED", f"`{name}` takes no named arguments.")
    given = [arg for arg in args if arg.op != "keyword"]
    wanted = function.keywords[len(given) :]
    if args[: len(given)] != given or len(named) + len(given) < len(args) or not named.keys() <= set(wanted):
        message = f"The arguments do not fit the parameters of `{name}`: {', '.join(function.keywords)}."
        raise HeadraceError("UNRECOGNIZED_PARAMETER_NAME", message)
    defaults = dict(zip(reversed(function.keywords), map(as_expr, reversed(function.defaults)), strict=False))
    if missing := [keyword for keyword in wanted if keyword not in named and keyword not in defaults]:
        raise HeadraceError("REQUIRED_PARAMETER_NOT_FOUND", f"`{name}` needs its parameter `{missing[0]}`.")
    return [*given, *(named.get(keyword) or defaults[keyword] for keyword in wanted)]


def _with_lambdas(
    function: Function, name: str, nodes: Iterable[Expr], scope: Scope, resolve_all: ResolveAll
) -> list[Expr]:
    """What stands in a lambda's place and is none is taken as a lambda that uses no parameter."""
    assert function.lambda_types is not None
    values = 2 if function.name in ("aggregate", "zip_with", "map_zip_with") else 1
    args: list[Expr] = []
    for position, node in enumerate(nodes):
        if position < values:
            args += resolve_all([node], scope)
            args[-1] = Call(scope.session, name, args).taken(position, function.takes[position])
            continue
        kinds = function.lambda_types(args)
        least = 1 if function.name in ("transform", "filter") else len(kinds)
        names, body = (node.value, node.args[0]) if node.op == "lambda" else (("",) * least, node)
        if not least <= len(names) <= len(kinds):
            message = f"The lambda of `{name}` takes {len(kinds)} parameters, not {len(names)}."
            raise HeadraceError("INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH", message)
        if all(names) and len({each.lower() for each in names}) < len(names):
            raise HeadraceError(
                "INVALID_LAMBDA_FUNCTION_CALL.DUPLICATE_ARG_NAMES", "A lambda's parameters must differ."
            )
        parameters = tuple(Column(new_id(), each, kind) for each, kind in zip(names, kinds, strict=False))
        (result,) = resolve_all([body], scope.having(variables=(*parameters, *scope.variables)))
        args.append(Expr("lambda", (result,), parameters, result.type, result.nullable))
    return args


def _ordered(
    function: Function, name: str, args: list[Expr], order: list[Expr], modifier: str | None, scope: Scope
) -> Expr:
    """WITHIN GROUP. The sort keys of `listagg` follow its arguments; the others aggregate their one key."""
    session, (key, *others) = scope.session, order
    shown = Expr("within_group", (Expr(name, tuple(args), modifier), *order))
    if function.name == "listagg":
        result = apply(session, name, *args, value=modifier)
        shown = shown.having(Expr("listagg", result.args, modifier), *order)
        if modifier and (others or key.args[0].key != args[0].key):
            message = "With DISTINCT, `listagg` can be ordered only by what it lists."
            raise HeadraceError("INVALID_WITHIN_GROUP_EXPRESSION.MISMATCH_WITH_DISTINCT_INPUT", message)
        return result.having(*result.args, *order).shown_as(shown)
    if modifier:
        message = f"`{name}` cannot take DISTINCT with WITHIN GROUP."
        raise HeadraceError("INVALID_WITHIN_GROUP_EXPRESSION.DISTINCT_UNSUPPORTED", message)
    if any(part.op == COLLATED for part in key.parts()):
        raise needs_spark(f"`{name}` WITHIN GROUP under a collation")
    if others or (function.name == "mode" and args):
        raise HeadraceError("INVALID_WITHIN_GROUP_EXPRESSION.WRONG_NUM_ORDERINGS", f"`{name}` takes one sort key.")
    if function.name == "mode":
        shown = shown.having(shown.args[0], sort_key(key.args[0], not key.value[0]))  # As Spark names it.
        return call("mode", key.args[0], "lowest" if key.value[0] else "highest").shown_as(shown)
    result = apply(session, name, key.args[0], *args)
    return result.having(*result.args, literal(key.value[0])).shown_as(shown)


def filtered_aggregate(aggregate: Expr, condition: Expr, *, skips_nulls: bool = False) -> Expr:
    """FILTER, as an argument that is NULL where the condition does not hold."""
    if not condition.has(t.BooleanType) or condition.traits & (AGGREGATE | WINDOW | NONDETERMINISTIC):
        message = f'"{spelled(condition)}" cannot filter an aggregate.'
        raise HeadraceError("INVALID_AGGREGATE_FILTER.NON_BOOLEAN", message)
    first, *others = aggregate.args
    if aggregate.op in ("min_by", "max_by"):
        return aggregate.having(first, call("when", condition, others[0]), *others[1:])
    if aggregate.op == "approx_top_k":  # It counts NULL as an item.
        raise needs_spark("`approx_top_k` with FILTER")
    if aggregate.op in _BY_ORDER and skips_nulls:
        others = [literal(True)]
    if aggregate.op in _BY_ORDER and not others[0].value:
        boxed = call(aggregate.op, call("when", condition, struct_of([("value", first)])), True)
        assert isinstance(boxed.type, t.StructType)
        return field_of(boxed, boxed.type[0])
    return aggregate.having(call("when", condition, first), *others)


def _python(message: proto.CommonInlineUserDefinedFunction, node: Expr, scope: Scope, resolve_all: ResolveAll) -> Expr:
    if not message.HasField("python_udf"):
        raise needs_spark(f"the Java or Scala function `{message.function_name}`")
    is_aggregate = message.python_udf.eval_type in _AGGREGATING
    args = resolve_all(node.args, scope.of_aggregates or scope if is_aggregate else scope)
    function = PythonFunction(message, tuple(arg.value if arg.op == "keyword" else None for arg in args))
    own = AGGREGATE if is_aggregate else PYTHON | CAN_FAIL | NONDETERMINISTIC * (not message.deterministic)
    values = tuple(arg.args[0] if arg.op == "keyword" else arg for arg in args)
    return Expr("python", values, function, returned_type(message.python_udf.output_type), True, own)


def _unknown(name: str) -> HeadraceError:
    if refusal := refusal_of(name):
        return refusal
    if name == "input_file_name":  # Binding has replaced each call that it could trace to a read.
        return unsupported("`input_file_name()` away from a read of files", "Select it where the files are read.")
    message = f"Cannot resolve routine `{name}`.{did_you_mean(name, sorted({*FUNCTIONS, *SYNONYMS} - INTERNAL))}"
    return HeadraceError("UNRESOLVED_ROUTINE", message, {"routineName": f"`{name}`"})
