"""CREATE FUNCTION."""

from __future__ import annotations

from itertools import pairwise

from pyspark.sql import types as t
from sqlglot import exp

from headrace.errors import HeadraceError, unsupported
from headrace.lake.catalog import already_exists
from headrace.lake.entries import Entry, Family, Parameter
from headrace.plans import relations
from headrace.plans.collations import with_collation
from headrace.plans.cursor import column_node, parse_expression
from headrace.plans.dialect import to_sql
from headrace.plans.literals import cast_sql
from headrace.plans.names import Name, lowered
from headrace.plans.statements.routines import CreateFunction
from headrace.plans.statements.specs import ColumnSpec
from headrace.plans.types import relaxed, spark_type, type_sql
from headrace.query import access, marks
from headrace.query.binding.scopes import is_column, refers_to_cte
from headrace.query.binding.session_values import put
from headrace.query.binding.variables import table_columns, with_fields
from headrace.query.context import QueryContext
from headrace.query.execute import schema_of
from headrace.query.python_functions import PYTHON, python_source
from headrace.query.time_zones import zone_if_it_matters
from headrace.session.statements.dispatch import run


@run.register
def _create_function(statement: CreateFunction, context: QueryContext) -> None:
    is_temporary = statement.modifiers.temporary
    name = lowered(statement.name[-1:]) if is_temporary else context.complete(statement.name)
    old = context.temporary.functions.get(name) if is_temporary else context.catalog.find(Family.FUNCTION, name)
    if old and statement.if_absent:
        return
    if old and not statement.modifiers.replace:
        raise already_exists(Family.FUNCTION, name)
    if not is_temporary:
        access.require_create(context.identity, Family.FUNCTION, name)
        if old:
            access.require(context.identity, old, "MANAGE")
        elif context.identity.authority is not None:
            _check_no_policy_calls(name, context)
    _check_signature(statement, context)
    function = Entry(
        family=Family.FUNCTION,
        name=name,
        owner=old.owner if old else context.identity.authority,
        comment=statement.comment,
        text=statement.body if isinstance(statement.body, str) else to_sql(statement.body),
        namespace=context.namespace,
        parameters=tuple(map(_parameter, statement.parameters)),
        grants=old.grants if old else {},
    )
    if isinstance(statement.body, str):
        function = _in_python(function, statement, context)
    else:
        inner = context.within(name, context.namespace) if is_temporary else context.as_owner_of(function)
        # Whoever writes the body must be allowed to read what it reads, and it then runs as its owner.
        function = _with_body(function, statement, inner.with_authority(context.identity.authority))
    if is_temporary:
        context.temporary.functions[name] = function
    elif old:
        context.catalog.change(
            Family.FUNCTION, name, lambda _: function.having(owner=context.identity.authority or old.owner)
        )
    else:
        context.catalog.add(function, if_absent=statement.if_absent)


def _check_signature(statement: CreateFunction, context: QueryContext) -> None:
    parameters, columns = statement.parameters, statement.returns if isinstance(statement.returns, list) else []
    for specs, condition in ((parameters, "PARAMETER_NAMES"), (columns, "RETURNS_COLUMNS")):
        names = lowered(spec.name for spec in specs)
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise HeadraceError(f"DUPLICATE_ROUTINE_{condition}", f"The function declares `{twice}` more than once.")
    for spec in (*parameters, *columns):
        if spec.not_null:
            message = f"`{spec.name}` of a function cannot be NOT NULL."
            raise HeadraceError("USER_DEFINED_FUNCTIONS.NOT_NULL_ON_FUNCTION_PARAMETERS", message)
        if spec.generated or spec.identity:
            message = f"`{spec.name}` of a function cannot be GENERATED."
            raise HeadraceError("INVALID_SQL_SYNTAX.CREATE_FUNC_WITH_GENERATED_COLUMNS_AS_PARAMETERS", message)
    for spec, following in pairwise(parameters):
        if spec.default is not None and following.default is None:
            message = f"`{following.name}` follows a parameter that has a default, so it needs one too."
            raise HeadraceError("USER_DEFINED_FUNCTIONS.NOT_A_VALID_DEFAULT_PARAMETER_POSITION", message)
    defaults = [cast_sql(parse_expression(spec.default), _type_of(spec)) for spec in parameters if spec.default]
    if any(default.find(exp.Query) for default in defaults):
        message = "The default of a parameter cannot hold a subquery."
        raise HeadraceError("USER_DEFINED_FUNCTIONS.NOT_A_VALID_DEFAULT_EXPRESSION", message)
    if defaults:
        schema_of(relations.sql(exp.Select(expressions=defaults)), context)
    tables = statement.body.find_all(exp.Table) if isinstance(statement.body, exp.Expr) else ()
    if not statement.may_read_data and any(
        isinstance(each.this, exp.Identifier) and not refers_to_cte(each) for each in tables
    ):
        message = "The function reads a table. Declare it with READS SQL DATA, not CONTAINS SQL."
        raise HeadraceError("INVALID_SQL_FUNCTION_DATA_ACCESS", message)


def _check_no_policy_calls(name: Name, context: QueryContext) -> None:
    """A row filter or mask outlives its function, and the next function of that name would decide what it hides."""
    pending = context.catalog.list(Family.CATALOG)
    while pending:
        pending += context.catalog.contents(entry := pending.pop())
        policies = (entry.row_filter, *entry.masks.values(), *entry.former_masks.values())
        if any(policy and policy.function == name for policy in policies) and not access.manages(
            context.identity, entry
        ):
            raise access.denied(
                context.identity, "MANAGE", f"a table whose row filter or mask calls '{'.'.join(name)}'"
            )


def _parameter(spec: ColumnSpec) -> Parameter:
    return Parameter(name=spec.name, type=type_sql(_type_of(spec)), default=spec.default, comment=spec.comment)


def _type_of(spec: ColumnSpec) -> t.DataType:
    assert spec.type is not None
    return relaxed(spark_type(spec.type))


def _in_python(function: Entry, statement: CreateFunction, context: QueryContext) -> Entry:
    if context.identity.principal is not None:
        feature = "creating a Python function as a principal, since its code would run outside any sandbox"
        raise unsupported(feature, "Create it in a task or with `headrace sql`.")
    assert isinstance(statement.returns, exp.DataType)
    source = python_source([parameter.name for parameter in function.parameters], str(statement.body))
    return function.having(returns=type_sql(relaxed(spark_type(statement.returns))), body=source, format=PYTHON)


def _with_body(function: Entry, statement: CreateFunction, context: QueryContext) -> Entry:
    """The body as calls take it: its parameters told from columns, and its result of the declared type."""
    returns, types = statement.returns, {spec.name.lower(): _type_of(spec) for spec in statement.parameters}
    assert isinstance(statement.body, exp.Expr)
    body = statement.body.copy()
    is_bare_query = isinstance(body, exp.Select | exp.SetOperation) and not isinstance(returns, list)
    holder = exp.Paren(this=exp.Subquery(this=body) if is_bare_query else body)
    if is_bare_query and isinstance(body, exp.Select) and [key for key, v in body.args.items() if v] == ["expressions"]:
        holder = exp.Paren(this=body.expressions[0].unalias())
    _mark_parameters(holder, function, context)
    probe = holder.copy()
    for use in [column for column in probe.find_all(exp.Column) if column.parts[0].name == marks.PARAMETER]:
        _, name, *fields = (part.name for part in use.parts)
        put(
            use, with_fields(cast_sql(cast_sql(exp.Null(), with_collation(types[name])), types[name]), fields), use.name
        )
    query = probe.this if isinstance(returns, list) else exp.Select(expressions=[probe.this])
    given = schema_of(relations.sql(query), context)
    function = function.having(time_zone=zone_if_it_matters(relations.sql(query), context))
    if not isinstance(returns, list):
        result = relaxed(spark_type(returns) if returns else given[0].dataType)
        value = holder.this if result == relaxed(given[0].dataType) else cast_sql(holder.this, result)
        return function.having(returns=type_sql(result), body=to_sql(value))
    if returns and len(returns) != len(given):
        message = f"{len(returns)} columns are declared, but the query has {len(given)}."
        raise HeadraceError("USER_DEFINED_FUNCTIONS.RETURN_COLUMN_COUNT_MISMATCH", message)
    columns = list(map(_parameter, returns)) or [Parameter(name=c.name, type=type_sql(c.dataType)) for c in given]
    positions = [exp.to_identifier(f"_c{index}") for index in range(len(given))]
    rows = exp.Subquery(this=holder.this, alias=exp.TableAlias(this=exp.to_identifier("result"), columns=positions))
    values = [
        exp.alias_(cast_sql(exp.column(position.name), _type_of(spec)), spec.name, quoted=True)
        for position, spec in zip(positions, returns, strict=False)
    ]
    return function.having(
        columns=tuple(columns), body=to_sql(exp.select(*values).from_(rows) if values else holder.this)
    )


def _mark_parameters(body: exp.Expr, function: Entry, context: QueryContext) -> None:
    def columns_of(table: exp.Table) -> list[str]:
        return [] if isinstance(table.this, exp.Func) else table_columns(table, context)

    parameters = lowered(parameter.name for parameter in function.parameters)
    uses = []
    for column in body.find_all(exp.Column):
        path = [part.name for part in column.parts]
        if len(path) > 1 and path[0].lower() == function.name[-1] and path[1].lower() in parameters:
            uses.append((column, path[1:]))
        elif path[0].lower() in parameters and not is_column(column, columns_of):
            uses.append((column, path))
    for column, (name, *fields) in uses:
        parts = [exp.to_identifier(part, quoted=True) for part in (marks.PARAMETER, name.lower(), *fields)]
        is_field = isinstance(column.parent, exp.Anonymous) and column.parent.name.lower() == "struct"
        column.replace(exp.alias_(column_node(parts), column.name, quoted=True) if is_field else column_node(parts))
