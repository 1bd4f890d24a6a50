"""Aggregates over a frame whose start moves.

Sail subtracts each row that leaves the frame. That cannot undo NaN or an infinity, nor bring back the digits that a
much larger value has pushed out.
"""

from __future__ import annotations

from functools import partial, reduce

from headrace.analyzer.plan.expressions import Expr, WindowFrame, literal
from headrace.analyzer.types.kinds import DOUBLE, FLOATING
from headrace.sail.build import call, cast
from headrace.sail.kernel_calls import kernel
from headrace.sail.kernels.frames import of_frames
from headrace.sail.workarounds.floats import is_finite

_TOTALS = ("sum", "avg", "try_sum", "try_avg")
_STATISTICS = ("stddev_samp", "stddev_pop", "var_samp", "var_pop", "covar_samp", "covar_pop", "corr")
#: Each row of a batch holds a copy of its frame.
_MOST_ROWS = 1000
#: Up to here, looking at each row of a frame with `lag` is quicker than that copy.
_MOST_OFFSETS = 16


def exact(function: Expr, frame: WindowFrame | None) -> Expr:
    """`function` has had its other workarounds, after which both arguments of a statistic are NULL or neither is."""
    if not frame or not frame.lower:
        return function
    is_short = frame.kind == "rows" and frame.upper and frame.upper.value - frame.lower.value < _MOST_ROWS

    def replaced(part: Expr) -> Expr | None:
        if part.op == "bit_xor":  # It stays 0 once all values have left.
            return call("when", call(">", call("count", *part.args), 0), part)
        if part.op not in (*_TOTALS, *_STATISTICS) or not part.args[0].has(*FLOATING):
            return None
        if not is_short:
            return _past_nan(part) if part.op in _TOTALS else part
        if part.op in _TOTALS:
            total, count = _total(part.args[0], frame), call("count", *part.args)
            result = total if part.op.endswith("sum") else call("/", total, cast(call("nullif", count, 0), DOUBLE))
            return call("when", call(">", count, 0), result)
        lists = (call("collect_list", arg) for arg in part.args)
        return kernel(of_frames, DOUBLE, *lists, name=part.op)

    return function.rewritten(replaced)


def _total(value: Expr, frame: WindowFrame) -> Expr:
    """From the frame's first row to its last, as Spark adds them."""
    assert frame.lower and frame.upper
    addend, offsets = call("coalesce", cast(value, DOUBLE), 0.0), range(frame.lower.value, frame.upper.value + 1)
    if len(offsets) > _MOST_OFFSETS:
        return kernel(of_frames, DOUBLE, call("collect_list", addend), name="sum")
    addends = (call("lead" if at > 0 else "lag", addend, abs(at), 0.0) if at else addend for at in offsets)
    return reduce(partial(call, "+"), addends, literal(0.0))


def _past_nan(total: Expr) -> Expr:
    """A sum or an average of the finite values, unless the frame holds others."""
    value = total.args[0]
    rises, falls = (
        call(">", call("count", call("when", call("or", call("isnan", value), call("==", value, limit)), 1)), 0)
        for limit in (literal(float("inf"), value.type), literal(float("-inf"), value.type))
    )
    finite = total.having(call("when", is_finite(value), value))
    return call("when", call("and", rises, falls), float("nan"), rises, float("inf"), falls, float("-inf"), finite)
