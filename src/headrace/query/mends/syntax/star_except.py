"""`* EXCEPT (columns)`, and any `*` over columns that the engine knows under other names."""

from __future__ import annotations

from collections.abc import Sequence

from pyspark.sql import types as t
from sqlglot import exp

from headrace.errors import HeadraceError
from headrace.plans.names import Name, lowered, quoted
from headrace.query.mends import sql_terms
from headrace.query.mends.scopes import Column, Scope
from headrace.query.mends.terms import Term, call, literal


def spell_out(select: exp.Select, rows: Scope) -> None:
    is_renamed = bool(select.find(exp.Join, exp.Lateral))
    for star in [star for value in select.expressions for star in value.find_all(exp.Star)]:
        node = star.parent if isinstance(star.parent, exp.Column) else star
        holder, excepted = node.parent, [sql_terms.read(name).value for name in star.args.get("except_") or ()]
        if holder is None or star.parent_select is not select or (holder.name.lower() == "count" and not excepted):
            continue
        qualifier = sql_terms.read(node).value
        if excepted or (is_renamed and any(column.stands_for for column in rows.visible())):
            columns = _kept(qualifier, excepted, rows)
            holder.set(
                "expressions", [new for old in holder.expressions for new in (columns if old is node else [old])]
            )


def _kept(qualifier: Name, excepted: Sequence[Name], rows: Scope) -> list[exp.Expr]:
    columns = rows.expand(qualifier)
    scope = Scope(columns)
    fields: dict[int, list[Name]] = {}
    for name in excepted:
        if not (found := scope.find(name)):
            message = f"A column, variable, or function parameter with name {quoted(name)} cannot be resolved."
            raise HeadraceError("UNRESOLVED_COLUMN.WITH_SUGGESTION", message, {"objectName": quoted(name)})
        if len(name) == 1 and sum(column.name.lower() == name[0].lower() for column in columns) > 1:
            raise HeadraceError("AMBIGUOUS_REFERENCE", f"Reference {quoted(name)} is ambiguous.")
        fields[id(found[0])] = [*fields.get(id(found[0]), []), lowered(found[1])]
    kept = [(column, fields.get(id(column), [])) for column in columns]
    return [sql_terms.write(_value(column, qualifier, paths)) for column, paths in kept if () not in paths]


def _value(column: Column, qualifier: Name, paths: Sequence[Name]) -> Term:
    path = (*(qualifier or filter(None, [column.qualifier])), column.name)
    return (
        Term("alias", (_without(path, column.typed(), paths),), (column.name,)) if paths else Term("column", value=path)
    )


def _without(path: Name, kind: t.DataType | None, fields: Sequence[Name]) -> Term:
    if not fields:
        return Term("column", value=path)
    if not isinstance(kind, t.StructType) or {field[0] for field in fields} - set(lowered(kind.names)):
        raise HeadraceError("FIELD_NOT_FOUND", f"{quoted(path)} is not a struct with the field that EXCEPT names.")
    args = []
    for field in kind.fields:
        below = [name[1:] for name in fields if name[0] == field.name.lower()]
        if () not in below:
            args += [literal(field.name), _without((*path, field.name), field.dataType, below)]
    return call("named_struct", *args)
