"""Where rows come from: what the engine reads, CTEs, table functions, and steps whose meaning is the engine's."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from msgspec.structs import replace
from pyspark.sql import types as t
from pyspark.sql.connect import proto

from headrace.analyzer.frontend.connect_expressions import returned_type
from headrace.analyzer.functions.collections import struct_of
from headrace.analyzer.functions.table import Call, folded, wrong_count
from headrace.analyzer.plan import operators as o
from headrace.analyzer.plan import unresolved as u
from headrace.analyzer.plan.expressions import CAN_FAIL, GENERATOR, PYTHON, Column, Expr, PythonFunction, new_id
from headrace.analyzer.resolve.columns import renamed
from headrace.analyzer.resolve.distinct import refuse_collated
from headrace.analyzer.resolve.expressions import resolve, resolve_all
from headrace.analyzer.resolve.frames import Frame
from headrace.analyzer.resolve.projection import computed, item_for
from headrace.analyzer.resolve.recursion import Recursion, reads
from headrace.analyzer.resolve.scopes import Environment, Scope
from headrace.analyzer.session import Session, needs_spark
from headrace.analyzer.types.kinds import LONG
from headrace.errors import HeadraceError
from headrace.plans.collations import has_collated_keys
from headrace.plans.types import relaxed


def columns_of(schema: t.StructType) -> o.Columns:
    return tuple(
        Column(new_id(), f.name, _as_computed(f.dataType), f.nullable, None, f.metadata or {}) for f in schema.fields
    )


def _as_computed(kind: t.DataType) -> t.DataType:
    return relaxed(kind) if isinstance(kind, t.CharType | t.VarcharType) else kind


def scan(node: u.Source, environment: Environment) -> Frame:
    schema = node.schema
    if schema is None:
        schema = environment.session.schema_of(node.message)
    if has_collated_keys(schema):
        raise needs_spark("a map whose keys have a collation")
    return Frame(o.Scan(node.message, columns := columns_of(schema)), columns)


def table(node: u.Table, environment: Environment) -> Frame:
    if (rows := environment.tables.get(node.name.lower())) is None:
        message = f"The table or view `{node.name}` cannot be found."
        raise HeadraceError("TABLE_OR_VIEW_NOT_FOUND", message, {"relationName": f"`{node.name}`"})
    limited, enough = environment.limited or (None, None)
    return rows(enough) if limited is node and isinstance(rows, Recursion) else rows()


def aliased(source: Frame, qualifier: str | None, names: u.Names = ()) -> Frame:
    """Nothing that was left out can be named through it."""
    if names and len(names) != len(source.columns):
        message = f"{len(names)} names are given to {len(source.columns)} columns: {', '.join(names)}."
        raise HeadraceError("ASSIGNMENT_ARITY_MISMATCH", message)
    frame = renamed(source, names) if names else source
    return Frame(frame.rows, (column.having(qualifier=qualifier) for column in frame.columns), (source,))


def with_ctes(node: u.With, environment: Environment) -> Frame:
    names = [cte.name.lower() for cte in node.ctes]
    if len(set(names)) < len(names) and not node.are_tables:
        twice = ", ".join(sorted({f"`{name}`" for name in names if names.count(name) > 1}))
        raise HeadraceError("DUPLICATED_CTE_NAMES", f"A WITH clause cannot define a name twice: {twice}.")
    alone = replace(environment, tables={}, outer=None)
    for name, cte in zip(names, node.ctes, strict=True):
        rows: Callable[[], Frame]
        if node.are_tables:
            rows = partial(alone.resolve, cte.query)
        elif node.is_recursive and reads(cte.query, name):
            rows = Recursion(cte, environment)
        else:
            rows = partial(next, _uses(partial(environment.resolve, u.Alias(cte.query, cte.name, cte.columns))))
            rows()
        environment = replace(environment, tables={**environment.tables, name: rows})
    return environment.resolve(node.input)


def _uses(resolve_anew: Callable[[], Frame]) -> Iterator[Frame]:
    """The first checks the CTE, also one that is never used, and then serves its first use."""
    yield (first := resolve_anew())
    yield first
    while True:
        yield resolve_anew()


def table_function(node: u.TableFunction, environment: Environment) -> Frame:
    session, scope = environment.session, environment.scope(Frame(o.ONE_ROW, ()))
    rows: o.Operator = o.ONE_ROW
    name = node.call.value[0] if node.call.op == "call" else node.call.op
    python = node.message or session.registered(name)
    if isinstance(python, proto.CommonInlineUserDefinedTableFunction):
        rows, args = _python_arguments(node.call.args, scope)
        if not python.python_udtf.HasField("return_type"):
            from headrace.analyzer.resolve.analyzed_udtfs import with_return_type

            args = [_as_literal(arg, name, session) for arg in args]
            python = with_return_type(python, args, session)
        function = PythonFunction(python, tuple(arg.value if arg.op == "keyword" else None for arg in args))
        values = tuple(arg.args[0] if arg.op == "keyword" else arg for arg in args)
        generator = Expr(
            "python_table",
            values,
            function,
            returned_type(python.python_udtf.return_type),
            own=GENERATOR | PYTHON | CAN_FAIL,
        )
    elif name == "range":
        return _range(Call(session, name, resolve_all(node.call.args, scope)), environment)
    elif not (generator := resolve(node.call, scope)).own & GENERATOR:
        raise HeadraceError("UNRESOLVABLE_TABLE_VALUED_FUNCTION", f"`{name}` does not give a table.")
    item = item_for(generator)
    return Frame(computed(rows, [item], session), item.columns)


def _as_literal(arg: Expr, function: str, session: Session) -> Expr:
    if arg.op == "keyword":
        return arg.having(_as_literal(arg.args[0], function, session))
    if not arg.is_constant or (arg := folded(session, arg)).op != "literal":
        raise needs_spark(f"arguments other than plain constants to `{function}`, which has an `analyze` method,")
    return arg


def _python_arguments(written: Sequence[Expr], scope: Scope) -> tuple[o.Operator, list[Expr]]:
    """`TABLE(query)` calls the function for each of that query's rows, which it is given as a struct."""
    rows: o.Operator = o.ONE_ROW
    args = []
    for arg in written:
        if arg.value == ("table", None) and [part.op for part in arg.args] == ["scalar"] and rows is o.ONE_ROW:
            frame = scope.environment.resolve(arg.args[0].value)
            rows = frame.rows
            args.append(struct_of([(column.name, column.ref) for column in frame.columns]))
        else:
            args += resolve_all([arg], scope)
    return rows, args


def _range(site: Call, environment: Environment) -> Frame:
    if not 1 <= len(site.args) <= 4:
        raise wrong_count("range", "1 to 4", len(site.args))
    numbers = [site.constant(site.taken(position, LONG)).integer for position in range(len(site.args))]
    start, end, step = [*numbers, 1][:3] if len(numbers) > 1 else (0, numbers[0], 1)
    if start is None or end is None or not step:
        raise site.mismatch("UNEXPECTED_NULL", "a range needs numbers, and a step other than 0")
    rows = proto.Relation(range=proto.Range(start=start, end=end, step=step))
    return scan(u.Source(rows, t.StructType([t.StructField("id", LONG, False)])), environment)


def engine_step(node: u.EngineStep, environment: Environment) -> Frame:
    frames = [environment.resolve(each) for each in node.inputs]
    operands = tuple(resolve(operand, environment.scope(frames[side])) for side, operand in node.operands)
    operands = tuple(refuse_collated(operand, "a Python function over the groups") for operand in operands)
    step = o.EngineStep(tuple((frame.rows, frame.columns) for frame in frames), node.message, operands, ())
    if node.keeps_columns:
        return Frame(replace(step, columns=frames[0].columns), frames[0].columns, frames)
    columns = columns_of(environment.session.schema_of(step) if node.schema is None else node.schema)
    return Frame(replace(step, columns=columns), columns)
