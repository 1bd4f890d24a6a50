"""Calls of SQL functions, replaced by their bodies."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from pyspark.sql.connect import proto
from pyspark.sql.connect.proto import Relation
from sqlglot import exp

from headrace.analyzer.functions.table import is_aggregate
from headrace.analyzer.volatility import is_random
from headrace.errors import HeadraceError, unsupported
from headrace.lake.entries import Entry, Family
from headrace.plans import relations, walk
from headrace.plans.cursor import Cursor, parse_expression, parse_query
from headrace.plans.dialect import to_sql
from headrace.plans.expressions import written
from headrace.plans.literals import argument_sql
from headrace.plans.names import Name, is_reference, lowered, quoted, split_name
from headrace.plans.positions import copied, located
from headrace.plans.types import parse_type
from headrace.query import access, marks
from headrace.query.binding import barriers
from headrace.query.binding.session_values import put
from headrace.query.binding.variables import columns_of, with_fields
from headrace.query.context import QueryContext
from headrace.query.python_functions import PYTHON, registered

#: Binds a function's body in a context, and gives it with the tables that it reads.
BindBody = Callable[[exp.Expr, QueryContext], tuple[exp.Expr, dict[str, Relation]]]

_CALLING_JAVA = ("reflect", "try_reflect", "java_method")
#: The built-in functions that `pyspark.sql.functions` does not list.
_ONLY_IN_SQL = {
    *("bigint", "binary", "boolean", "date", "decimal", "double", "float", "int", "smallint", "string", "time"),
    *("timestamp", "tinyint", "and", "between", "div", "if", "iff", "in", "mod", "not", "or", "charindex", "chr"),
    *("len", "luhn_check", "map", "random", "space", "uuid", "getdate", "timediff", "timestampadd", "timestampdiff"),
    *("any", "approx_top_k", "percentile_cont", "percentile_disc", "range", "variant_explode", "variant_explode_outer"),
}


def inline_functions(tree: exp.Expr, context: QueryContext, bind_body: BindBody) -> bool:
    """Whether there was any. The rest of the tree is bound already."""
    stored = cache(lambda: {entry.name[2]: entry for entry in context.catalog.list(Family.FUNCTION, context.namespace)})
    found = False
    for call in reversed(list(tree.find_all(exp.Anonymous))):
        name, site = _call_site(call)
        if name[-1] in _CALLING_JAVA and context.identity.authority is not None:
            raise access.denied(context.identity, "EXECUTE", f"the function {name[-1]}")
        function = context.temporary.functions.get(name)
        if not function and len(name) == 1 and name[0] in stored() and not _is_built_in(name[0]):
            function = stored()[name[0]]
        elif len(name) > 1 and name[-2] != "builtin":
            with located(site):
                function = context.catalog.get(Family.FUNCTION, context.complete(name), name)
        if function:
            with located(site):
                _inline(function, call, site, context, bind_body)
            found = True
    return found


def spell_sql_call(value: proto.Expression, context: QueryContext) -> None:
    """Turns `call_function` of a SQL function into SQL text, where it can be inlined."""
    if not value.HasField("call_function"):
        return
    name = lowered(split_name(value.call_function.function_name))
    if name not in context.temporary.functions and (
        (len(name) == 1 and _is_built_in(name[0])) or not context.catalog.find(Family.FUNCTION, context.complete(name))
    ):
        return
    *parents, last = (exp.to_identifier(part, quoted=True) for part in name)
    call = exp.Anonymous(this=last, expressions=[_spelled(argument) for argument in value.call_function.arguments])
    value.CopyFrom(written(exp.Dot.build([*parents, call]) if parents else call))


def _spelled(argument: proto.Expression) -> exp.Expr:
    if argument.HasField("unresolved_attribute"):
        return parse_expression(quoted(split_name(argument.unresolved_attribute.unparsed_identifier)))
    if argument.HasField("expression_string"):
        return parse_expression(argument.expression_string.expression)
    if argument.HasField("literal"):
        return argument_sql(argument)
    raise unsupported("a computed argument to a SQL function in call_function", "Write the call in F.expr.")


def _call_site(call: exp.Anonymous) -> tuple[Name, exp.Expr]:
    """The function's name, and the node that spells the whole call."""
    parent = call.parent
    if isinstance(parent, exp.Table) and parent.this is call:
        return lowered(part.name for part in parent.parts), parent
    if isinstance(parent, exp.Dot) and parent.expression is call:
        return lowered([*(part.name for part in parent.this.find_all(exp.Identifier, bfs=False)), call.name]), parent
    return (call.name.lower(),), call


def _is_built_in(name: str) -> bool:
    from pyspark.sql import functions

    return name in _ONLY_IN_SQL or hasattr(functions, name)


def _inline(function: Entry, call: exp.Anonymous, site: exp.Expr, context: QueryContext, bind_body: BindBody) -> None:
    gives_table = function.returns is None
    if gives_table != isinstance(site, exp.Table) and not isinstance(site.parent, exp.Lateral):
        name = "NOT_A_SCALAR_FUNCTION" if gives_table else "NOT_A_TABLE_FUNCTION"
        raise HeadraceError(name, f"{function.dotted} gives {'a table' if gives_table else 'a value, not a table'}.")
    is_temporary = len(function.name) == 1
    if not is_temporary:
        access.require(context.identity, function, "EXECUTE")
        context.check_time_zone(function)
    shown = f"{function.dotted}({', '.join(map(to_sql, call.expressions))})"
    if function.format == PYTHON:
        name = registered(function.body or "", PYTHON, parse_type(function.returns or ""), context)
        return put(site, exp.Anonymous(this=name, expressions=list(_arguments(function, call).values())), shown)
    inner = context.within(function.name, function.namespace) if is_temporary else context.as_owner_of(function)
    assert function.body is not None
    body, tables = bind_body(parse_query(function.body) if gives_table else parse_expression(function.body), inner)
    for read in (read for table in tables.values() for read in walk.reads(table)):
        marks.read_as(read, inner.identity.authority)
    arguments = _arguments(function, call)
    holder = exp.Paren(this=body)
    uses = _uses(holder)
    _avoid_capture(holder, list(tables.values()), list(arguments.values()))
    is_privileged = bool(tables) and context.identity.authority not in (None, inner.identity.authority)
    if is_privileged:
        _check_not_captured(function, holder, tables, arguments, context)
        arguments = {name: barriers.opaque(argument) for name, argument in arguments.items()}
    for name, argument in arguments.items():
        own = [use for use in uses if use.parts[1].name == name]
        if len(own) > 1 and any(is_random(inner_call.name.lower()) for inner_call in argument.find_all(exp.Anonymous)):
            raise unsupported(f"a random value as an argument of {function.dotted}", "Make it a column first.")
        if any(use.parent_select for use in own) and _depends_on_its_query(argument):
            feature = f"`*`, an aggregate or a window as an argument of {function.dotted}, whose body is a query"
            raise unsupported(feature, "Make it a column first.")
        for use in own:
            put(use, with_fields(argument.copy(), [part.name for part in use.parts[2:]]), use.name)
    if not gives_table:
        return put(site, barriers.after(holder, arguments.values()) if is_privileged else holder, shown)
    rows = barriers.generated(holder.this, len(function.columns)) if is_privileged else holder.this
    alias = site.args.get("alias") or exp.TableAlias(this=exp.to_identifier(function.name[-1], quoted=True))
    if not alias.columns:
        alias.set("columns", [exp.to_identifier(column.name, quoted=True) for column in function.columns])
    if isinstance(site.parent, exp.Lateral):
        alias = alias.copy() if not site.parent.alias else None
    site.replace(exp.Subquery(this=rows, alias=alias, joins=site.args.get("joins")))
    return None


def _uses(body: exp.Expr) -> list[exp.Column]:
    return [c for c in body.find_all(exp.Column) if len(c.parts) > 1 and c.parts[0].name == marks.PARAMETER]


def _check_not_captured(
    function: Entry, body: exp.Expr, tables: dict[str, Relation], arguments: dict[str, exp.Expr], context: QueryContext
) -> None:
    """A name that the engine makes up, as `upper(word)`, cannot be renamed, and would show the owner's rows.

    So each column of an argument is tried in the body alone, where it must mean nothing.
    """
    for at, use in enumerate(_uses(body)):
        for column in set(arguments[use.parts[1].name].find_all(exp.Column)) if use.parent_select else ():
            probe = body.copy()
            for index, place in enumerate(_uses(probe)):
                null = exp.Cast(this=exp.Null(), to=arguments[place.parts[1].name].args["to"].copy())
                value = exp.case().when(column.is_(exp.Null()), null) if index == at else null
                put(place, with_fields(value, [part.name for part in place.parts[2:]]), place.name)
            query = probe.this if function.returns is None else exp.Select(expressions=[probe])
            try:
                columns_of(marks.bound(relations.with_tables(relations.sql(query), tables)), context)
            except HeadraceError as error:
                if error.name.startswith("UNRESOLVED_COLUMN"):
                    continue
            feature = f"the name {to_sql(column)} in an argument of {function.dotted}, whose body has it too"
            raise unsupported(feature, "Give the column another name first.")


def _depends_on_its_query(argument: exp.Expr) -> bool:
    """Whether it would mean the rows of the body's query once it stood there."""
    own = list(argument.walk(prune=lambda node: isinstance(node, exp.Query)))
    calls = (node.name.lower() if isinstance(node, exp.Anonymous) else node.key for node in own)
    return any(isinstance(node, exp.Star | exp.Window) for node in own) or any(map(is_aggregate, calls))


def _arguments(function: Entry, call: exp.Anonymous) -> dict[str, exp.Expr]:
    """By the parameter's lower-case name, cast to its type."""
    names = lowered(parameter.name for parameter in function.parameters)
    positional = [value for value in call.expressions if not isinstance(value, exp.Kwarg)]
    given = dict(zip(names, positional, strict=False))
    given |= {value.this.name.lower(): value.expression for value in call.expressions if isinstance(value, exp.Kwarg)}
    required = {name for name, parameter in zip(names, function.parameters, strict=True) if parameter.default is None}
    if len(given) != len(call.expressions) or not required <= given.keys() <= set(names):
        message = (
            f"{function.dotted} takes ({', '.join(names)}), which the {len(call.expressions)} arguments do not fit."
        )
        raise HeadraceError("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message)
    return {
        name: exp.Cast(
            this=copied(given[name]) if name in given else parse_expression(parameter.default or ""),
            to=Cursor(parameter.type or "").data_type(),
        )
        for name, parameter in zip(names, function.parameters, strict=True)
    }


def _avoid_capture(body: exp.Expr, tables: list[Relation], arguments: list[exp.Expr]) -> None:
    """Renames whatever the body defines under a name that an argument uses, which would otherwise take it over."""
    used = {name.name.lower() for argument in arguments for name in argument.find_all(exp.Identifier)}
    suffix = "__inner"
    while any(name.endswith(suffix) for name in used):
        suffix += "_"
    new_names = {name: name + suffix for name in sorted(used) if name != marks.PARAMETER and not is_reference(name)}
    aliases = set(lowered(alias.name for alias in body.find_all(exp.TableAlias)))
    for name in list(body.find_all(exp.Identifier)):
        parent = name.parent
        if isinstance(parent, exp.Column):
            first, *others = parent.parts
            is_qualified = first.name.lower().removesuffix(suffix) in aliases
            is_field = name is not first and not (is_qualified and name is others[0])
        else:
            is_field = isinstance(parent, exp.ColumnDef) or (isinstance(parent, exp.Dot) and parent.expression is name)
        if not is_field and name.name.lower() in new_names:
            name.set("this", new_names[name.name.lower()])
    renames = [proto.WithColumnsRenamed.Rename(col_name=old, new_col_name=new) for old, new in new_names.items()]
    for table in tables if renames else ():
        table.CopyFrom(Relation(with_columns_renamed=proto.WithColumnsRenamed(input=table, renames=renames)))
