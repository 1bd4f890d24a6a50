"""Window functions and their frames."""

from __future__ import annotations

from pyspark.sql import types as t

from headrace.analyzer.functions.comparison_keys import key_of
from headrace.analyzer.functions.table import Call
from headrace.analyzer.naming import spelled, window_spelled
from headrace.analyzer.plan.expressions import AGGREGATE, WINDOW, Expr, WindowFrame, literal, over
from headrace.analyzer.resolve.calls import ResolveAll, resolve_call
from headrace.analyzer.resolve.scopes import Scope
from headrace.analyzer.session import needs_spark
from headrace.analyzer.types.casts import fits
from headrace.analyzer.types.kinds import DATETIME_TYPES, INT
from headrace.errors import HeadraceError

_CURRENT = literal(0)
_OF_WHOLE_PARTITIONS = ("median", "percentile_cont", "percentile_disc")
_RANKS = ("row_number", "rank", "dense_rank", "percent_rank", "ntile")


def resolve_window(node: Expr, scope: Scope, resolve_all: ResolveAll) -> Expr:
    function = resolve_call(node.args[0], scope, resolve_all, is_windowed=True)
    end = 1 + node.value.partition_count
    partition, order = resolve_all(node.args[1:end], scope), resolve_all(node.args[end:], scope)
    if function.own & WINDOW and not order:
        message = f"The window function {spelled(function)} needs a window with ORDER BY."
        raise HeadraceError("WINDOW_FUNCTION_FRAME_NOT_ORDERED", message)
    given = node.value.frame
    is_ordered = function.op in _OF_WHOLE_PARTITIONS or (function.op == "listagg" and function.args[-1].op == "sort")
    if is_ordered and (order or (given and (given.lower or given.upper))):
        message = f"{spelled(function)} cannot have ORDER BY or a frame in its window."
        raise HeadraceError("INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC", message)
    if function.op in ("median", "percentile_cont", "percentile_disc") and (order or node.value.frame):
        message = f"The window of {spelled(function)} cannot have ORDER BY or a frame."
        raise HeadraceError("INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC", message)
    site = Call(scope.session, "window", order)
    for key in partition:
        site.check_orderable(key.type)
    partition = list(map(key_of, partition))
    frame = _own_frame(function)
    if given:
        lower, upper = (bound and site.constant(resolve_all([bound], scope)[0]) for bound in (given.lower, given.upper))
        given = _checked(WindowFrame(given.kind, lower, upper), site)
    if (
        frame
        and given
        and window_spelled(over(function, (), (), given)) != window_spelled(over(function, (), (), frame))
    ):
        raise HeadraceError("WINDOW_FUNCTION_AND_FRAME_MISMATCH", f"{spelled(function)} cannot be given that frame.")
    frame = frame or given or (WindowFrame("range", None, _CURRENT) if order else WindowFrame("rows", None, None))

    def windowed(part: Expr) -> Expr | None:
        """A FILTER may have put the aggregate inside another expression."""
        return over(part, partition, order, frame) if part.own & (AGGREGATE | WINDOW) else None

    result = function.rewritten(windowed)
    return result if result.op == "over" else result.shown_as(over(function, partition, order, frame))


def _own_frame(function: Expr) -> WindowFrame | None:
    if function.op in ("lag", "lead"):
        offset = literal((function.args[1].integer or 0) * (-1 if function.op == "lag" else 1))
        return WindowFrame("rows", offset, offset)
    if function.op == "cume_dist":
        return WindowFrame("range", None, _CURRENT)
    return WindowFrame("rows", None, _CURRENT) if function.op in _RANKS else None


def _checked(frame: WindowFrame, site: Call) -> WindowFrame:
    order, bounds = site.args, [bound for bound in (frame.lower, frame.upper) if bound]
    if frame.kind == "range" and order and order[0].has(t.NumericType) and any(b.has(t.StringType) for b in bounds):
        raise needs_spark("a string as the bound of a frame")
    if frame.kind == "range" and order and order[0].has(t.FloatType) and any(b.has(t.FractionalType) for b in bounds):
        raise needs_spark("a frame whose bound is a fraction, over a FLOAT,")
    if any(bound.op != "literal" or bound.is_null or bound.has(t.StringType) for bound in bounds):
        raise site.mismatch("SPECIFIED_WINDOW_FRAME_WITHOUT_FOLDABLE", "a frame's bound is a number or an interval")
    if len(bounds) == 2 and bounds[0].value > bounds[1].value:
        raise site.mismatch("SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON", "a frame cannot end before it begins")
    offsets = [bound for bound in bounds if bound.value]
    if frame.kind == "rows":
        if any(bound.integer is None or not fits(bound.integer, INT) for bound in offsets):
            raise site.mismatch("SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE", "the bounds of ROWS are integers")
    elif bounds and not order:
        raise site.mismatch("RANGE_FRAME_WITHOUT_ORDER", "a RANGE frame needs ORDER BY")
    elif offsets and len(order) > 1:
        raise site.mismatch("RANGE_FRAME_MULTI_ORDER", "a RANGE frame with an offset takes one sort key")
    elif not all(_measures(bound, order[0]) for bound in offsets):
        raise site.mismatch("RANGE_FRAME_INVALID_TYPE", "the frame's bounds do not fit the type of its sort key")
    return frame


def _measures(bound: Expr, key: Expr) -> bool:
    if isinstance(bound.type, t.DayTimeIntervalType) and key.has(t.DateType):
        return not bound.type.endField
    if bound.has(t.AnsiIntervalType):
        return key.has(*DATETIME_TYPES, type(bound.type))
    return key.has(t.NumericType) or (key.has(t.DateType) and bound.integer is not None)
