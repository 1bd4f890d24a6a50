"""Integer arithmetic fails on overflow, where the engine would wrap around.

It is done in a wider type and cast back. `engine.conditions` knows the messages of those casts.
"""

from __future__ import annotations

import operator

from pyspark.sql import types as t

from headrace.query.mends.inference import is_ansi
from headrace.query.mends.terms import INT, LONG, Term, call, cast, literal, widened
from headrace.query.mends.values.widening import common_type

_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_LONG_DIGITS = t.DecimalType(19, 0)


def _checked(term: Term) -> Term:
    if len(term.args) != 2 or not is_ansi() or not all(arg.has(t.IntegralType) for arg in term.args):
        return term
    (left, right), result = term.args, common_type(arg.type for arg in term.args)
    assert result is not None
    if left.integer is not None and right.integer is not None:
        folded = literal(_OPERATIONS[term.op](left.integer, right.integer))
        if folded.type == result == INT:
            return folded
    wider = _LONG_DIGITS if result == LONG else LONG
    return cast(call(term.op, widened(left, wider), widened(right, wider)), result)


def _checked_sum(term: Term) -> Term:
    if len(term.args) != 1 or not is_ansi() or not term.args[0].has(t.LongType):
        return term
    return cast(term.having(cast(term.args[0], _LONG_DIGITS)), LONG)


RULES = [(_OPERATIONS, _checked), (["sum"], _checked_sum)]
