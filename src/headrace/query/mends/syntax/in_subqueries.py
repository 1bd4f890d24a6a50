"""`value IN (query)` in a select list, which the engine has only as a filter."""

from __future__ import annotations

from sqlglot import exp

from headrace.plans.cursor import parse_expression
from headrace.query.mends.scopes import Scope

_COUNTED = """
    CASE WHEN (SELECT count(*) FROM listed AS listed(__member) WHERE __member = sought) > 0 THEN true
    WHEN (SELECT count(*) FROM listed AS listed(__member) WHERE __member IS NULL) > 0 THEN NULL
    WHEN sought IS NULL AND (SELECT count(*) FROM listed AS listed(__member)) > 0 THEN NULL
    ELSE false END
"""


def count_members(select: exp.Select, _: Scope) -> None:
    tests = [test for value in select.expressions for test in value.find_all(exp.In) if test.args.get("query")]
    for test in tests:
        if test.parent_select is not select or isinstance(test.this, exp.Tuple):
            continue
        counted = parse_expression(_COUNTED)
        for table in list(counted.find_all(exp.Table)):
            table.replace(exp.Subquery(this=test.args["query"].this.copy(), alias=table.args["alias"]))
        for column in [column for column in counted.find_all(exp.Column) if column.name == "sought"]:
            column.replace(exp.Paren(this=test.this.copy()))
        test.replace(counted)
