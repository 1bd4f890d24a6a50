"""Takes every table out of SQL, subqueries included, and leaves a reference in its place."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping

from pyspark.sql.connect.proto import Relation
from sqlglot import exp

from headrace.errors import HeadraceError, unsupported
from headrace.plans import relations, walk
from headrace.plans.dialect import to_sql
from headrace.plans.names import Name, lowered
from headrace.query.binding.markers import Markers
from headrace.query.binding.source_clauses import take_clauses, watermarked
from headrace.query.binding.table_functions import check_options, history, table_function
from headrace.query.context import QueryContext
from headrace.query.tables import is_path


def extract_tables(tree: exp.Expr, reference: Callable[[Relation], str], context: QueryContext) -> None:
    """`reference` is given each table as a read and answers with the name by which the SQL is to know it."""
    markers = Markers(context)
    for describe in list(tree.find_all(exp.Describe)):
        describe.replace(exp.select("*").from_(_pointer(reference(history(describe))), copy=False))
    watermarks = take_clauses(tree, _refers_to_cte)
    streamed = [_unwrap(stream) for stream in list(tree.find_all(exp.Stream))]
    aliases: dict[int, dict[Name, str]] = defaultdict(dict)
    for table in list(tree.find_all(exp.Table)):
        if table.meta.get("is_reference") or _refers_to_cte(table):
            continue
        is_call = isinstance(table.this, exp.Func)
        read = table_function(table, markers) if is_call else _named_read(table, markers)
        is_stream = any(table is stream for stream in streamed)
        if read is None:
            if is_stream:
                raise unsupported(f"STREAM over {to_sql(table.this)}")
            continue
        for node in walk.reads(read):
            node.read.is_streaming |= is_stream
        if clauses := watermarks.get(id(table)):
            read = watermarked(read, clauses)
        if not table.alias:
            _alias(table, aliases[id(table.parent_select)], context)
        for part in ("db", "catalog", "version", "hints"):
            table.set(part, None)
        table.set("this", exp.to_identifier(reference(read), quoted=True))
    shorten_columns(tree, {name: alias for known in aliases.values() for name, alias in known.items()})


def shorten_columns(tree: exp.Expr, aliases: Mapping[Name, str]) -> None:
    """`schema.table.column` and `catalog.schema.table.column` come to use the table's alias."""
    qualifiers = {name[start:]: alias for name, alias in aliases.items() for start in (0, 1)}
    for column in list(tree.find_all(exp.Column)):
        parts = column.parts
        written = lowered(part.name for part in parts[:-1])
        if length := next((n for n in (3, 2) if len(written) >= n and written[:n] in qualifiers), 0):
            shortened = [exp.to_identifier(qualifiers[written[:length]], quoted=True), *parts[length:]]
            column.replace(exp.Column(**dict(zip(("this", "table", "db"), reversed(shortened), strict=False))))


def _pointer(name: str) -> exp.Table:
    table = exp.Table(this=exp.to_identifier(name, quoted=True))
    table.meta["is_reference"] = True
    return table


def _unwrap(stream: exp.Stream) -> exp.Table:
    """The table of `STREAM t` or `STREAM(t)`, put in the stream's place."""
    table: exp.Expr = stream.this
    alias = table.args.get("alias")
    while isinstance(table, exp.Subquery):
        table = table.this
    if not isinstance(table, exp.Table):
        raise unsupported("STREAM over a subquery", "Write STREAM before the table inside it.")
    table.set("alias", alias or table.args.get("alias"))
    if stream.this is not table:
        table.set("joins", stream.this.args.get("joins"))
    stream.replace(table)
    return table


def _refers_to_cte(table: exp.Table) -> bool:
    """If so, it is spelled as the CTE is."""
    if table.db or not isinstance(table.this, exp.Identifier):
        return False
    node: exp.Expr = table
    while parent := node.parent:
        if isinstance(parent, exp.With):
            visible = parent.expressions[: (node.index or 0) + bool(parent.recursive)]
        else:
            ctes = parent.args.get("with_")
            visible = ctes.expressions if ctes and ctes is not node else []
        for cte in reversed(visible):
            if cte.alias.lower() == table.name.lower():
                table.set("this", cte.args["alias"].this.copy())
                return True
        node = parent
    return False


def _named_read(table: exp.Table, markers: Markers) -> Relation:
    if not all(isinstance(part, exp.Identifier) for part in table.parts):
        message = f"{to_sql(table.this)} is not a table's name. To name a table by a value, use IDENTIFIER(...)."
        raise HeadraceError("PARSE_SYNTAX_ERROR", message)
    options = {}
    if version := table.args.get("version"):
        key = "versionAsOf" if version.name == "VERSION" else "timestampAsOf"
        options[key] = markers.text_of(version.expression)
    for option in table.args.get("hints") or ():
        is_pair = isinstance(option, exp.EQ)
        options[option.this.name if is_pair else option.name] = markers.text_of(option.right) if is_pair else "true"
    check_options(options)
    return relations.table(tuple(part.name for part in table.parts), options)


def _alias(table: exp.Table, beside: dict[Name, str], context: QueryContext) -> None:
    """Gives the table its own last name, unless a table from another schema has that in the same FROM."""
    name = tuple(part.name for part in table.parts)
    if isinstance(table.this, exp.Func) or is_path(name):
        return
    whole, alias = context.complete(name), name[-1]
    if any(other != whole and other[-1] == whole[-1] for other in beside):
        alias = "_".join(whole)
    beside[whole] = alias
    table.set("alias", exp.TableAlias(this=exp.to_identifier(alias, quoted=True)))
