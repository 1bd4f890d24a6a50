"""`fillna` with a value for each column, which Spark casts to the column's type and the engine may pass over."""

from __future__ import annotations

from pyspark.sql.connect.proto import Relation

from headrace.plans import relations, walk
from headrace.plans.expressions import Expression
from headrace.plans.names import split_name
from headrace.query.mends import frame_terms
from headrace.query.mends.scopes import Scope
from headrace.query.mends.terms import Term, call
from headrace.query.mends.values.casts import converted
from headrace.query.mends.values.widening import FLOATING


def fill_by_column(node: Relation, scope: Scope) -> None:
    """One value for one column may also be `fillna(value, subset)`, which skips other types; so that is left."""
    fill, filled = node.fill_na, {}
    if len(fill.values) < 2:
        return
    for name, value in zip(fill.cols, fill.values, strict=True):
        found = scope.find(split_name(name))
        if not found or found[1] or (kind := found[0].typed()) is None:
            return
        old = Term("column", value=(found[0].name,))
        present = call("when", call("not", call("isnan", old)), old) if isinstance(kind, FLOATING) else old
        new = converted(frame_terms.read(Expression(literal=value)), kind)
        filled[found[0].name] = frame_terms.write(call("coalesce", present, new))
    walk.replace(node, relations.with_columns(fill.input, filled))
