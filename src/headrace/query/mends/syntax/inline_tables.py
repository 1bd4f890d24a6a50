"""Each column of VALUES gets Spark's common type."""

from __future__ import annotations

from collections.abc import Sequence

from pyspark.sql import types as t
from sqlglot import exp

from headrace.query.mends import sql_terms
from headrace.query.mends.scopes import Column, Scope, known
from headrace.query.mends.terms import VOID, Term, cast
from headrace.query.mends.values.casts import converted
from headrace.query.mends.values.widening import common_type


def align_rows(values: exp.Values, rows: Sequence[Sequence[Term]], *, is_mending: bool) -> Scope:
    columns = []
    for index, cells in enumerate(zip(*rows, strict=False)):
        kind = common_type([cell.type for cell in cells])
        columns.append(Column(cells[0].value[0] if cells[0].op == "alias" else f"col{index + 1}", known(kind)))
        if kind is None or not is_mending:
            continue
        # Nested values of one type may still differ in what they allow to be NULL, which the engine cannot join.
        is_nested = isinstance(kind, t.ArrayType | t.MapType | t.StructType)
        for row, cell in zip(values.expressions, cells, strict=True):
            if is_nested or cell.type not in (kind, VOID):
                value = cell.args[0] if cell.op == "alias" else cell
                row.expressions[index].unalias().replace(
                    sql_terms.write((cast if is_nested else converted)(value, kind))
                )
    return Scope(columns)
