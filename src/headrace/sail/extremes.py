"""The latest row of each key, as `max` of a struct or `max_by` of one. Sail takes kilobytes a group for either."""

from __future__ import annotations

from pyspark.sql import types as t

from headrace.analyzer.functions.collections import struct_of
from headrace.analyzer.plan.expressions import AGGREGATE, Expr
from headrace.analyzer.types.kinds import CONTAINERS
from headrace.sail.build import call, item


def for_many_groups(value: Expr) -> Expr:
    """The workarounds have applied, so a struct to compare has plain keys in front."""
    return value.rewritten(_replaced) if value.traits & AGGREGATE else value


def _replaced(part: Expr) -> Expr | None:
    if not part.own & AGGREGATE or not part.args or not isinstance(kind := part.args[0].type, t.StructType):
        return None
    if part.op in ("min", "max"):
        rows = call("array_compact", call("collect_list", *part.args))
        return call("get", call("sort_array", rows, part.op == "min"), 0)
    if part.op not in ("min_by", "max_by") or part.args[1].has(*CONTAINERS) or len(set(kind.names)) < len(kind):
        return None
    # All of them see the rows in one order, and so settle a tie alike.
    row, key = part.args
    is_present = call("==", call(part.op, call("when", call("isnotnull", row), 1, 0), key), 1)
    return call("when", is_present, struct_of([(name, call(part.op, item(row, name), key)) for name in kind.names]))
