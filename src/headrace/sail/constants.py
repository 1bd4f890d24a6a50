"""A condition such as `day >= date_sub(current_date(), 7)` can fail only if its constant does, so that is tried first.

The condition can then reach the scan, also below a barrier.
"""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import datetime

from pyspark.sql import types as t

from headrace.analyzer.plan.expressions import CAN_FAIL, Expr, column_for
from headrace.analyzer.plan.operators import ONE_ROW, Compute, Query
from headrace.analyzer.types.kinds import DATETIME_TYPES
from headrace.errors import HeadraceError
from headrace.sail.build import SESSION

_MOMENT = re.compile(r"[12]\d{3}-\d\d-\d\d( \d\d:\d\d:\d\d)?", re.ASCII)
#: The sum, difference and product of two such numbers fit an INT.
_SMALL = 2**15
#: The constants that the engine has computed without an error, each with the session's time zone and ANSI mode.
_valid: set[tuple[int, str, bool]] = set()
_MOST_REMEMBERED = 1000
#: What these give depends on no other setting, and not on the clock.
_PURE = ("literal", "cast", "+", "-", "*", "/", "time_add", "time_subtract", "date_add", "date_sub", "add_months")


def settled(condition: Expr) -> Expr:
    """As one that cannot fail, if only its constants could and they do not."""
    constants: list[Expr] = []

    def trusted(part: Expr) -> Expr | None:
        if part.traits & CAN_FAIL and part.is_constant and part.op != "lambda":
            constants.append(part)
            return _unfailing(part)
        return None if part.traits & CAN_FAIL else part

    if not condition.can_fail or (result := condition.rewritten(trusted)).can_fail:
        return condition
    session = SESSION.get()
    doubtful = {
        (each.key, session.time_zone, session.is_ansi): each for each in constants if not _is_plainly_valid(each)
    }
    items = tuple((column_for(each), each) for key, each in doubtful.items() if key not in _valid)
    try:
        if items:
            session.collect(Query(Compute(ONE_ROW, items), tuple(column for column, _ in items)))
    except HeadraceError:
        return condition
    if len(_valid) < _MOST_REMEMBERED:
        _valid.update(key for key, each in doubtful.items() if all(part.op in _PURE for part in each.parts()))
    return result


def _unfailing(value: Expr) -> Expr:
    args = tuple(map(_unfailing, value.args))
    return Expr(value.op, args, value.value, value.type, value.nullable, value.own & ~CAN_FAIL, value.shown)


def _is_plainly_valid(constant: Expr) -> bool:
    """Spares the engine the most common ones."""
    if constant.op in ("+", "-", "*") and constant.has(t.IntegerType, t.LongType):
        return all(arg.integer is not None and abs(arg.integer) < _SMALL for arg in constant.args)
    if constant.op == "cast" and constant.has(*DATETIME_TYPES) and _MOMENT.fullmatch(constant.args[0].text or ""):
        with suppress(ValueError):
            return bool(datetime.fromisoformat(constant.args[0].value))
    return False
