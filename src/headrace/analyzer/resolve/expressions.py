"""Gives an expression its meaning: names become columns, and each call is checked against the function table."""

from __future__ import annotations

import re
from collections.abc import Iterable

from pyspark.sql import types as t

from headrace.analyzer.functions.collections import extracted, field_name, field_of, rebuilt, struct_field, struct_of
from headrace.analyzer.functions.comparison_keys import key_of
from headrace.analyzer.functions.table import Call, apply
from headrace.analyzer.naming import own_name, spelled
from headrace.analyzer.plan.expressions import AGGREGATE, WINDOW, Expr, Reference, alias, literal, sort_key
from headrace.analyzer.resolve import calls, subqueries, windows
from headrace.analyzer.resolve.datetime_literals import special_value, typed_literal
from headrace.analyzer.resolve.frames import Frame, is_called
from headrace.analyzer.resolve.scopes import Scope
from headrace.analyzer.session import needs_spark
from headrace.analyzer.types.kinds import BOOLEAN, STRING, shown
from headrace.errors import HeadraceError
from headrace.plans.names import Name, quoted
from headrace.plans.positions import locate, located
from headrace.plans.types import relaxed

_AROUND_CALLS = ("call", "python", "filter_clause", "within_group", "ignore_nulls")


def resolve(node: Expr, scope: Scope) -> Expr:
    try:
        value = _resolve(node, scope)
    except HeadraceError as error:
        locate(error, node.syntax)
        raise
    value.syntax = value.syntax or node.syntax
    return value


def _resolve(node: Expr, scope: Scope) -> Expr:
    op, session = node.op, scope.session
    match op:
        case "literal" | "column":
            return node
        case "name":
            return _named(node.value, scope)
        case "typed_literal":
            return typed_literal(Call(session, "cast", ()), node.value, node.type)
        case "input_column":
            return _input_column(node.value, scope)
        case _ if op in _AROUND_CALLS:
            return calls.resolve_call(node, scope, resolve_all)
        case "over":
            return windows.resolve_window(node, scope, resolve_all)
        case "scalar" | "exists_query" | "in_query":
            return subqueries.resolve_subquery(node, resolve_all(node.args, scope), scope)
        case "star" | "regex":
            raise HeadraceError("INVALID_USAGE_OF_STAR_OR_REGEX", "Invalid usage of '*' in an expression.")
        case "lambda":
            message = "A lambda can only be an argument of a higher-order function."
            raise HeadraceError("INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION", message)
    args = [resolve(arg, scope) for arg in node.args] if op not in ("row", "in") else resolve_all(node.args, scope)
    match op:
        case "alias":
            return args[0].shown_as(alias(args[0], *node.value[0]))
        case "keyword":
            return Expr(op, tuple(args), node.value, args[0].type)
        case "sort":
            Call(session, "sortorder", args).check_orderable(args[0].type)
            return sort_key(key_of(args[0]), *node.value)
        case "cast" | "try_cast":
            site, kind = Call(session, "cast", args), relaxed(node.type)
            if special := special_value(site, args[0].text, kind):
                return special.shown_as(Expr(op, tuple(args), node.value, kind))
            return site.written_cast(args[0], kind, op, node.value.is_ansi)
        case "pipe_value":
            return _pipe_value(args[0], node.value)
        case "item":
            part = extracted(Call(session, "item", args))
            return part.shown_as(Expr("field", part.args)) if part.op == "item" else part
        case "row":
            row = struct_of([(field_name(arg, position), arg) for position, arg in enumerate(args)])
            return row.shown_as(Expr(node.value, tuple(args))) if node.value else row
        case "with_field":
            return _with_field(args[0], node.value, args[1] if args[1:] else None, scope)
    result = apply(session, op, *args, value=node.value)
    return result.shown_as(args[0]) if node.shown else result


def resolve_all(nodes: Iterable[Expr], scope: Scope) -> list[Expr]:
    """A star among them stands for its columns."""
    found = []
    for node in nodes:
        if node.op not in ("star", "regex"):
            found.append(resolve(node, scope))
            continue
        with located(node.syntax):
            found += expanded(node, scope)
    return found


def as_condition(value: Expr, scope: Scope, fault: str = "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN") -> Expr:
    if not value.has(t.BooleanType, t.NullType):
        raise HeadraceError(fault, f'The condition "{spelled(value)}" has the type "{shown(value.type)}", not BOOLEAN.')
    return Call(scope.session, "cast", ()).cast(value, BOOLEAN)


def _named(reference: Reference, scope: Scope) -> Expr:
    if scope.variables and (variable := scope.variable(reference.parts[0])):
        return _with_fields(variable, reference.parts[1:], scope)
    if found := scope.find(reference):
        return _with_fields(found[0].ref, found[1], scope)
    if (word := ".".join(reference.parts).lower()) == "grouping__id":
        return apply(scope.session, "grouping_id").shown_as("grouping__id")
    if word in ("current_date", "current_timestamp"):
        return apply(scope.session, word)
    if reference.plan_id is not None and not scope.occurrences(reference.plan_id):
        message = f"{quoted(reference.parts)} is a column of a DataFrame that is no part of this query."
        raise HeadraceError("CANNOT_RESOLVE_DATAFRAME_COLUMN", message)
    raise scope.missing(reference.parts)


def _input_column(position: int, scope: Scope) -> Expr:
    if not 0 < position <= len(columns := scope.frames[0].columns):
        message = f"GROUP BY position {position} is not among the {len(columns)} columns before the |>."
        raise HeadraceError("GROUP_BY_POS_OUT_OF_RANGE", message)
    return columns[position - 1].ref


def _pipe_value(value: Expr, operator: str) -> Expr:
    if operator == "AGGREGATE" and value.traits & WINDOW:
        message = "|> AGGREGATE cannot hold a window function. Use |> EXTEND."
        raise HeadraceError("UNSUPPORTED_FEATURE.PIPE_OPERATOR_AGGREGATE_UNSUPPORTED_CASE", message)
    if operator == "AGGREGATE" and not value.traits & AGGREGATE:
        message = f'"{spelled(value)}" after |> AGGREGATE holds no aggregate. Move it to GROUP BY.'
        raise HeadraceError("PIPE_OPERATOR_AGGREGATE_EXPRESSION_CONTAINS_NO_AGGREGATE_FUNCTION", message)
    if operator != "AGGREGATE" and value.traits & AGGREGATE:
        message = f'|> {operator} cannot hold the aggregate "{spelled(value)}". Use |> AGGREGATE.'
        raise HeadraceError("PIPE_OPERATOR_CONTAINS_AGGREGATE_FUNCTION", message)
    return value


def _with_fields(value: Expr, fields: Name, scope: Scope) -> Expr:
    for field in fields:
        value = extracted(Call(scope.session, "item", [value, literal(field, STRING)]))
    if fields and (value.op != "item" or value.args[1].value != fields[-1]):
        return value.shown_as(Expr("item", (value.args[0], literal(fields[-1])), True))
    return value


def expanded(star: Expr, scope: Scope) -> list[Expr]:
    frame, is_case_sensitive = scope.frames[0], scope.session.is_case_sensitive
    if star.op == "regex":
        *qualifier, pattern = star.value.parts
        matches = re.compile(pattern, 0 if is_case_sensitive else re.IGNORECASE).fullmatch
        return [
            value for value in _starred(Reference(tuple(qualifier)), frame, scope) if matches(own_name(value) or "")
        ]
    values = _starred(star.value, frame, scope)
    return _except(values, star, scope) if star.args else values


def _starred(reference: Reference, frame: Frame, scope: Scope) -> list[Expr]:
    qualifier = reference.parts
    if reference.plan_id is not None and (frames := scope.occurrences(reference.plan_id)):
        present = {column.id: column for column in (*frame.hidden, *frame.columns)}
        inner = min(frames, key=lambda each: each[1])[0]
        return [present[c.id].ref if c.id in present else _named(Reference((c.name,)), scope) for c in inner.columns]
    if not qualifier:
        return [column.ref for column in frame.columns]
    own = [
        c
        for c in (*frame.hidden, *frame.columns)
        if is_called(c.qualifier, qualifier[-1], scope.session.is_case_sensitive)
    ]
    is_struct = (
        len(qualifier) > 1 and (found_own := scope.find_own(reference)) and found_own[0].qualifier == qualifier[-2]
    )
    if own and not is_struct:
        return [column.ref for column in {column.id: column for column in own}.values()]
    if not scope.variable(qualifier[0]) and not scope.find(Reference(qualifier)):
        if (outer := scope.environment.outer) and (found := _starred(reference, outer.scope.frames[0], outer.scope)):
            for part in (part for each in found for part in each.parts() if part.op == "column"):
                outer.mention(part.value)
            return found
        names = ", ".join(quoted([column.name]) for column in frame.columns)
        raise HeadraceError("CANNOT_RESOLVE_STAR_EXPAND", f"Cannot resolve {quoted(qualifier)}.* among {names}.")
    struct = _named(Reference(qualifier), scope)
    if not isinstance(struct.type, t.StructType):
        raise HeadraceError("CANNOT_RESOLVE_STAR_EXPAND", f"{quoted(qualifier)} is not a struct, so it has no `*`.")
    return [field_of(struct, field) for field in struct.type.fields]


def _except(values: list[Expr], star: Expr, scope: Scope) -> list[Expr]:
    paths: list[tuple[int, Name]] = []
    positions = {value.key: position for position, value in enumerate(values)}
    for excepted in star.args:
        is_whole = not star.value.parts or (len(excepted.value.parts) > 1 and scope.find_own(excepted.value))
        with located(excepted.syntax):
            value = _named(excepted.value if is_whole else Reference((*star.value.parts, *excepted.value.parts)), scope)
        fields: Name = ()
        while value.key not in positions and value.op == "item":
            value, fields = value.args[0], (value.args[1].value, *fields)
        if value.key not in positions:
            raise scope.missing(excepted.value.parts)
        if any(at == positions[value.key] and fields[: len(old)] == old[: len(fields)] for at, old in paths):
            raise HeadraceError(
                "EXCEPT_OVERLAPPING_COLUMNS", "The columns after EXCEPT must be distinct and not overlap."
            )
        paths.append((positions[value.key], fields))
    kept = dict(enumerate(values))
    for position, fields in paths:
        if fields:
            changed = _with_field(kept[position], fields, None, scope, is_excepted=True)
            kept[position] = changed.shown_as(alias(changed, field_name(values[position], position)))
        else:
            del kept[position]
    return list(kept.values())


def _with_field(struct: Expr, path: Name, value: Expr | None, scope: Scope, *, is_excepted: bool = False) -> Expr:
    """`withField`, or `dropFields` if there is no value. What `* EXCEPT` leaves of a struct is never NULL."""
    site, is_case_sensitive = Call(scope.session, "update_fields", [struct]), scope.session.is_case_sensitive
    if not isinstance(kind := struct.type, t.StructType):
        raise site.wrong_type(0, "STRUCT")
    if path[1:]:
        inner = field_of(struct, struct_field(kind, path[0], is_case_sensitive))
        value = _with_field(inner, path[1:], value, scope, is_excepted=is_excepted)
    fields, source = _fields_of(struct, kind)
    changed = [(path[0], value) if is_called(name, path[0], is_case_sensitive) else (name, old) for name, old in fields]
    if changed == fields and value:
        changed.append((path[0], value))
    kept = [(name, each) for name, each in changed if each]
    if not kept and not is_excepted:
        raise site.mismatch("CANNOT_DROP_ALL_FIELDS", "a struct cannot lose all its fields")
    if not kept:
        raise needs_spark("a struct without fields")
    change = f"WithField({spelled(value)})" if value else "dropfield()"
    return (struct_of(kept) if is_excepted else rebuilt(source, kept)).shown_as(
        f"update_fields({spelled(struct)}, {change})"
    )


def _fields_of(struct: Expr, kind: t.StructType) -> tuple[list[tuple[str, Expr]], Expr]:
    """Also what is NULL where the struct is. A struct that was just rebuilt is taken apart, not read field by field."""
    is_rebuilt = struct.op == "when" and len(struct.args) == 2 and struct.args[0].op == "isnotnull"
    built, source = (struct.args[1], struct.args[0].args[0]) if is_rebuilt else (struct, struct)
    if built.op == "named_struct":
        return list(zip(kind.names, built.args[1::2], strict=True)), source
    return [(field.name, field_of(struct, field)) for field in kind.fields], struct
