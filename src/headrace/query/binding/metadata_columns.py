"""`_metadata` and `input_file_name()` over files, and over Delta tables read in batch.

A read that is asked for it gives one more column, under a name of ours. It is carried up to the last node that
mentions it and dropped there, so `*` never shows it.
"""

from __future__ import annotations

from pyspark.sql.connect.proto import Read, Relation
from sqlglot import exp

from headrace.lake.entries import Family, Kind
from headrace.lake.snapshot import find_snapshot
from headrace.plans import relations, walk
from headrace.plans.cursor import parse_expression
from headrace.plans.dialect import to_sql
from headrace.plans.expressions import Expression, aliased, column
from headrace.plans.names import lowered, quoted, split_name
from headrace.plans.syntax_trees import text_of, tree_of
from headrace.query import marks
from headrace.query.binding.session_values import put
from headrace.query.binding.table_functions import HISTORY
from headrace.query.context import QueryContext

METADATA_COLUMN = "__headrace_metadata"

_NAME, _FUNCTION = "_metadata", "input_file_name"
_NOT_FILES = ("", "delta", "kafka", "rate")
_PASSING = {
    *("project", "filter", "with_columns", "with_columns_renamed", "drop", "subquery_alias", "limit", "offset"),
    *("sort", "repartition", "repartition_by_expression", "sample", "hint", "with_watermark", "join", "fill_na"),
}


def carry_metadata(relation: Relation, context: QueryContext) -> None:
    serialized = relation.SerializeToString().lower()
    if _NAME.encode() in serialized.replace(METADATA_COLUMN.encode(), b"") or _FUNCTION.encode() in serialized:
        _carry(relation, context, wanted=False)


def _carry(node: Relation, context: QueryContext, wanted: bool) -> bool:
    """Whether the node's rows have our column, which they can only when it is `wanted` above."""
    if marks.is_prepared(node):  # A `_metadata` in it is the engine's own.
        return False
    kind = node.WhichOneof("rel_type")
    if kind == "read":
        if is_asked := wanted and not marks.is_resolved(node) and _has_files(node.read, context):
            source = node.read.named_table if node.read.HasField("named_table") else node.read.data_source
            source.options[marks.WITH_METADATA] = "true"
        return is_asked
    if node.with_relations.root.HasField("sql"):
        if _carry_into_sql(node, context):
            _drop(node)
        return False
    mentioned = _is_mentioned(node)
    passes = kind in _PASSING or bool(node.deduplicate.column_names)
    wanted = wanted and passes and not _has_own_column(node)
    if not [child for child in walk.inputs(node) if _carry(child, context, wanted or mentioned)]:
        return False
    if mentioned:
        _rename(node)
    if not wanted:
        _drop(node)
    elif kind == "project" and not any(_is_plain_star(value) for value in node.project.expressions):
        node.project.expressions.append(column(METADATA_COLUMN))
    return wanted


def _has_files(read: Read, context: QueryContext) -> bool:
    """A table's own column of that name comes first."""
    if not read.HasField("named_table"):
        return read.data_source.format.lower() not in _NOT_FILES
    table = read.named_table
    entry = context.catalog.find(Family.TABLE, split_name(table.unparsed_identifier))
    if not entry or read.is_streaming or entry.kind not in (Kind.MANAGED, Kind.EXTERNAL) or entry.format != "delta":
        return False
    if entry.row_filter or entry.masks or {"readchangefeed", "readchangedata", HISTORY} & set(lowered(table.options)):
        return False
    snapshot = find_snapshot(context.catalog.folder(entry))
    return snapshot is not None and _NAME not in lowered(snapshot.definition.schema.names)


def _carry_into_sql(node: Relation, context: QueryContext) -> bool:
    tree = tree_of(node.with_relations.root.sql.query, is_query=True)
    tables = {item.subquery_alias.alias: item.subquery_alias.input for item in node.with_relations.references}
    carrying: set[str] = set()
    for mention in _mentions(tree):
        select = mention.parent_select
        sources = [table for table in select.find_all(exp.Table) if table.parent_select is select] if select else []
        found = {table.name for table in sources if table.name in tables}
        carrying |= {name for name in found - carrying if _carry(tables[name], context, wanted=True)}
        if found & carrying:
            _rename_mention(mention)
    for name in tables.keys() - carrying:
        _carry(tables[name], context, wanted=False)
    node.with_relations.root.sql.query = text_of(tree, is_query=True)
    return bool(carrying)


def _is_mentioned(node: Relation) -> bool:
    return any(_path_of(value) or _mentions(_syntax(value)) for value in walk.expressions(node))


def _rename(node: Relation) -> None:
    for value in node.project.expressions:
        if _path_of(value)[-1:] == (METADATA_COLUMN,):
            value.CopyFrom(aliased(value, _NAME))
    for value in walk.expressions(node):
        if path := _path_of(value):
            value.unresolved_attribute.unparsed_identifier = quoted(path)
        elif mentions := _mentions(holder := _syntax(value)):
            for mention in mentions:
                _rename_mention(mention)
            value.expression_string.expression = to_sql(holder.expressions[0])


def _path_of(value: Expression) -> tuple[str, ...]:
    """A mention as a column under our name; empty for anything else."""
    if value.unresolved_function.function_name == _FUNCTION:
        return (METADATA_COLUMN, "file_path")
    parts = split_name(value.unresolved_attribute.unparsed_identifier)
    return tuple(METADATA_COLUMN if part.lower() == _NAME else part for part in parts) * (_NAME in lowered(parts[:2]))


def _syntax(value: Expression) -> exp.Select:
    text = value.expression_string.expression
    return exp.Select(
        expressions=[parse_expression(text)] if _NAME in text.lower() or _FUNCTION in text.lower() else []
    )


def _mentions(tree: exp.Expr) -> list[exp.Expr]:
    columns = [c for c in tree.find_all(exp.Column) if _NAME in lowered(part.name for part in c.parts[:2])]
    return [*columns, *(call for call in tree.find_all(exp.Anonymous) if call.name.lower() == _FUNCTION)]


def _rename_mention(mention: exp.Expr) -> None:
    if not isinstance(mention, exp.Column):
        return put(mention, exp.column("file_path", METADATA_COLUMN), f"{_FUNCTION}()")
    name = mention.name
    next(part for part in mention.parts if part.name.lower() == _NAME).set("this", METADATA_COLUMN)
    return put(mention, mention.copy(), name) if name.lower() == _NAME else None


def _has_own_column(node: Relation) -> bool:
    """Whether the node gives a column that is itself called `_metadata`."""
    names = [alias.name[0] for alias in node.with_columns.aliases]
    for value in node.project.expressions:
        names += [*value.alias.name, split_name(value.unresolved_attribute.unparsed_identifier)[-1]]
        names += _syntax(value).named_selects
    return _NAME in lowered(names)


def _is_plain_star(value: Expression) -> bool:
    is_star = value.HasField("unresolved_star") and not value.unresolved_star.unparsed_target
    return is_star or value.expression_string.expression.strip() == "*"


def _drop(node: Relation) -> None:
    inner = walk.copy(node)
    inner.common.ClearField("plan_id")
    walk.replace(node, relations.without(inner, [METADATA_COLUMN]))
