"""Terms from Spark Connect expressions, and back."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import reduce

from pyspark.sql import types as t
from pyspark.sql.connect.types import proto_schema_to_pyspark_data_type as type_of
from sqlglot import exp

from headrace.errors import HeadraceError
from headrace.plans import expressions, walk
from headrace.plans.cursor import parse_expression
from headrace.plans.expressions import Expression
from headrace.plans.names import split_name
from headrace.plans.types import parse_type
from headrace.query.mends import sql_terms
from headrace.query.mends.functions import SYNONYMS
from headrace.query.mends.scopes import known
from headrace.query.mends.terms import DATE, DOUBLE, INT, LONG, STRING, TIMESTAMP, Term, call, literal

_LITERALS: dict[str, t.DataType] = {
    **{"boolean": t.BooleanType(), "byte": t.ByteType(), "short": t.ShortType(), "integer": INT, "long": LONG},
    **{"float": t.FloatType(), "double": DOUBLE, "string": STRING},
}
_ENCODED_LITERALS = {"date": DATE, "timestamp": TIMESTAMP, "timestamp_ntz": t.TimestampNTZType()}
_TRY, _ANSI = Expression.Cast.EVAL_MODE_TRY, Expression.Cast.EVAL_MODE_ANSI


def read(value: Expression) -> Term:
    if value.HasField("expression_string"):
        # The engine is the judge of what we cannot parse.
        with suppress(HeadraceError):
            return sql_terms.read(parse_expression(value.expression_string.expression))
    return replace(_known(value) or Term("", tuple(map(read, walk.operands(value)))), source=value)


def write(term: Term) -> Expression:
    source = term.source
    if isinstance(source, exp.Expr):
        if term.op == "alias":
            return _built(term)
        return expressions.written(sql_terms.write(term))
    if source is None or (term.is_edited and term.op in ("cast", "try_cast")):
        return _built(term)
    value: Expression = walk.copy(source)
    if not term.is_edited:
        return value
    function = _called(value)
    if function.HasField("unresolved_function"):
        slots, terms = _clauses(value), term.clauses
        is_distinct = function.unresolved_function.is_distinct
        function.CopyFrom(expressions.call(term.op, *map(write, term.args)))
        function.unresolved_function.is_distinct = is_distinct
    else:
        slots, terms = list(walk.operands(value)), term.args
    for slot, operand in zip(slots, terms, strict=False):
        slot.CopyFrom(write(operand))
    return value


def _called(value: Expression) -> Expression:
    return value.window.window_function if value.HasField("window") else value


def _clauses(value: Expression) -> list[Expression]:
    return [*value.window.partition_spec, *(order.child for order in value.window.order_spec)]


def _known(value: Expression) -> Term | None:
    if _called(value).HasField("unresolved_function"):
        function, is_windowed = _called(value).unresolved_function, value.HasField("window")
        name = function.function_name.lower()
        clauses = tuple(map(read, _clauses(value)))
        args = tuple(map(read, function.arguments))
        return Term(SYNONYMS.get(name, name), args, None, clauses, is_windowed, function.is_distinct)
    match value.WhichOneof("expr_type"):
        case "literal":
            return _literal(value.literal)
        case "unresolved_attribute":
            return Term("column", value=split_name(value.unresolved_attribute.unparsed_identifier))
        case "unresolved_named_lambda_variable":
            return Term("variable", value=tuple(value.unresolved_named_lambda_variable.name_parts))
        case "unresolved_star":
            return Term("star", value=split_name(value.unresolved_star.unparsed_target)[:-1])
        case "unresolved_regex":
            return Term("star")
        case "alias":
            return Term("alias", (read(value.alias.expr),), tuple(value.alias.name))
        case "cast":
            with suppress(HeadraceError):
                to = parse_type(value.cast.type_str) if value.cast.type_str else type_of(value.cast.type)
                op, is_strict = "try_cast" if value.cast.eval_mode == _TRY else "cast", value.cast.eval_mode == _ANSI
                return Term(op, (read(value.cast.expr),), to, is_strict=is_strict)
        case "unresolved_extract_value":
            return call("item", *map(read, walk.operands(value)))
        case "lambda_function":
            names = tuple(variable.name_parts[0] for variable in value.lambda_function.arguments)
            return Term("lambda", (read(value.lambda_function.function),), names)
        case "common_inline_user_defined_function":
            udf = value.common_inline_user_defined_function
            typed = known(type_of(udf.python_udf.output_type))
            return Term("", tuple(map(read, udf.arguments)), udf.function_name, typed=typed)
    return None


def _literal(value: Expression.Literal) -> Term:
    kind = value.WhichOneof("literal_type") or ""
    if kind in _LITERALS:
        return Term("literal", value=getattr(value, kind), typed=known(_LITERALS[kind]))
    if kind == "decimal":
        number = Decimal(value.decimal.value)
        digits = literal(number).type
        assert isinstance(digits, t.DecimalType)
        declared = t.DecimalType(max(value.decimal.precision, digits.precision), max(value.decimal.scale, digits.scale))
        return Term("cast", (literal(number),), declared, is_edited=True)
    if kind in _ENCODED_LITERALS:
        return Term("", typed=known(_ENCODED_LITERALS[kind]))
    return literal(None) if kind == "null" else Term("")


def _built(term: Term) -> Expression:
    args = [write(arg) for arg in term.args]
    match term.op:
        case "literal" if isinstance(term.value, float):
            return Expression(literal=Expression.Literal(double=term.value))
        case "literal" if isinstance(term.value, Decimal):
            return expressions.written(sql_terms.write(term))
        case "literal":
            return expressions.literal(term.value)
        case "column":
            return expressions.column(*term.value)
        case "variable":
            variable = Expression.UnresolvedNamedLambdaVariable(name_parts=term.value)
            return Expression(unresolved_named_lambda_variable=variable)
        case "lambda":
            return expressions.function_of(term.value, lambda *_: args[0])
        case "alias":
            return Expression(alias=Expression.Alias(expr=args[0], name=term.value))
        case "cast" | "try_cast":
            converted = expressions.cast(args[0], term.value)
            if term.op == "try_cast":
                converted.cast.eval_mode = _TRY
            return converted
        case "item":
            extraction = Expression.UnresolvedExtractValue(child=args[0], extraction=args[1])
            return Expression(unresolved_extract_value=extraction)
        case "and" | "or":
            return reduce(lambda left, right: expressions.call(term.op, left, right), args)
    return expressions.call(term.op, *args)
