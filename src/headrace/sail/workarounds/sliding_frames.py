"""Aggregates over a frame whose start moves.

Sail subtracts each row that leaves the frame. That cannot undo NaN or an infinity, nor bring back the digits that a
much larger value has pushed out.
"""

from __future__ import annotations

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
        if part.op in _TOTALS:  # A list of values that cannot be NULL is the quickest.
            value, count = cast(part.args[0], DOUBLE), call("count", *part.args)
            total = kernel(of_frames, DOUBLE, call("collect_list", call("coalesce", value, 0.0)), name="sum")
            return call(
                "when",
                call(">", count, 0),
                total if part.op.endswith("sum") else call("/", total, cast(call("nullif", count, 0), DOUBLE)),
            )
        lists = (call("collect_list", arg) for arg in part.args)
        return kernel(of_frames, DOUBLE, *lists, name=part.op)

    return function.rewritten(replaced)


def _past_nan(total: Expr) -> Expr:
    """A sum or an average of the finite values, unless the frame holds others."""
    value = total.args[0]
    rises, falls = (
        call(">", call("count", call("when", call("or", call("isnan", value), call("==", value, limit)), 1)), 0)
        for limit in (literal(float("inf"), value.type), literal(float("-inf"), value.type))
    )
    finite = total.having(call("when", is_finite(value), value))
    return call("when", call("and", rises, falls), float("nan"), rises, float("inf"), falls, float("-inf"), finite)
