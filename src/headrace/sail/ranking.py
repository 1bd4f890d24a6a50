"""`row_number` and `rank` over many small partitions, as in deduplication.

Sail spends microseconds on each partition of a window. So the rows go into a few large ones, sorted by their keys,
and a row's number is its distance from the first row with its key.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyspark.sql import types as t

from headrace.analyzer.functions.table import call
from headrace.analyzer.plan.expressions import WINDOW, Column, Expr, literal, over, sort_key, window_keys
from headrace.analyzer.types.kinds import DATE, INT, LONG, STRING, TIMESTAMP, TIMESTAMP_NTZ

_HASHED = (INT, LONG, STRING, DATE, TIMESTAMP, TIMESTAMP_NTZ)
_SORTED = (t.NumericType, t.BooleanType)
_BUCKETS = 256


def is_plain_key(key: Expr) -> bool:
    return key.op == "column" and (key.type in _HASHED or key.has(*_SORTED))


def in_buckets(items: Sequence[tuple[Column, Expr]]) -> Sequence[tuple[Column, Expr]]:
    """Unless another function is among the windows, for which the rows would be sorted a second time."""
    windows = [part for _, value in items if value.traits & WINDOW for part in value.parts() if part.op == "over"]
    if not windows or not all(map(_is_ranking, windows)):
        return items
    return [(column, value.rewritten(_counted) if value.traits & WINDOW else value) for column, value in items]


def _is_ranking(window: Expr) -> bool:
    return window.args[0].op in ("row_number", "rank") and all(map(is_plain_key, window_keys(window)[0]))


def _counted(window: Expr) -> Expr | None:
    if window.op != "over" or not (keys := window_keys(window)[0]):
        return None
    hashed = [key for key in keys if key.type in _HASHED]
    bucket = [call("&", call("hash", *hashed), literal(_BUCKETS - 1, INT))] if hashed else []
    by_key = [sort_key(key) for key in keys]
    place = over(window.args[0], bucket, [*by_key, *window_keys(window)[1]], window.value.frame)
    before = call("wrapping_subtract", over(call("rank"), bucket, by_key), 1).known_as(INT)
    return call("wrapping_subtract", place, before).known_as(INT, False)
