"""Aggregates that Sail lacks or types otherwise, and those whose result goes by the order of their rows."""

from __future__ import annotations

from pyspark.sql import types as t

from headrace.analyzer.functions.collections import struct_of
from headrace.analyzer.functions.table import function_of
from headrace.analyzer.plan.expressions import AGGREGATE, DISTINCT, Expr, literal
from headrace.analyzer.session import needs_spark
from headrace.analyzer.types.kinds import BINARY, DOUBLE, FLOATING, INT, LONG, is_orderable
from headrace.sail.build import Rule, Rules, as_type, call, calling, cast, each, item, shared
from headrace.sail.workarounds import intervals
from headrace.sail.workarounds.binaries import as_hex, from_hex
from headrace.sail.workarounds.floats import plus_zero

_BY_ORDER = ("first", "last", "any_value", "collect_list", "listagg")
#: Sail passes over DISTINCT in these, or fails on it.
_NEVER_DISTINCT = (
    "skewness kurtosis bit_xor corr covar_pop covar_samp histogram_numeric count_min_sketch "
    "regr_count regr_sxx regr_syy regr_sxy regr_slope regr_intercept regr_r2"
)
_EMPTY_THETA_SKETCH = bytes.fromhex("01030300001ECC93")


def depends_on_order(value: Expr) -> bool:
    return any(map(_goes_by_order, value.parts()))


def _goes_by_order(part: Expr) -> bool:
    return part.op in _BY_ORDER and part.value != DISTINCT and len(part.args) <= 2


def in_order(value: Expr, place: Expr) -> Expr:
    """As Spark gives it in practice after a sort. `place` numbers the rows. No workaround has applied yet."""

    def ordered(part: Expr) -> Expr | None:
        if not _goes_by_order(part):
            return None
        given = part.args[0]
        if part.op == "listagg":
            return part.having(*part.args, Expr("sort", (place,), (True, True)))
        if part.op == "collect_list":
            return _listed(given, [place]).known_as(part.type, False)
        known = call("when", call("isnotnull", given), place) if part.args[1].value else place
        return call("max_by" if part.op == "last" else "min_by", given, known)

    return value.rewritten(ordered)


def beside_distinct(values: list[Expr]) -> list[Expr]:
    """All that one grouping computes. Beside DISTINCT Sail sums twice, and a decimal gains ten digits each time."""
    if not any(part.value == DISTINCT for value in values for part in value.parts() if part.own & AGGREGATE):
        return values

    def kept(part: Expr) -> Expr | None:
        if part.op != "sum" or not isinstance(kind := part.args[0].type, t.DecimalType) or kind.precision >= 28:
            return None
        wider = calling(part, "sum", cast(part.args[0], t.DecimalType(kind.precision + 1, kind.scale)))
        return cast(wider, part.type)

    return [value.rewritten(kept) for value in values]


def _listed(value: Expr, keys: list[Expr]) -> Expr:
    """The values that are not NULL, by these keys in ascending order."""
    row = struct_of([*((f"key{at}", key) for at, key in enumerate(keys)), ("value", value)])
    rows = call("sort_array", call("collect_list", call("when", call("isnotnull", value), row)), True)
    return each(rows, lambda element: item(element, "value"))


def _sorted_values(term: Expr, *, is_ascending: bool = True) -> Expr:
    return call("sort_array", call("array_compact", calling(term, "collect_list", term.args[0])), is_ascending)


def _at_share(values: Expr, share: Expr) -> Expr:
    """The first value with at least that share of all at or before it."""
    rank = call("ceil", call("*", cast(call("size", values), DOUBLE), share))
    return call("get", values, cast(call("-", call("greatest", rank, 1), 1), INT))


def _approximate_percentile(term: Expr) -> Expr:
    """Sail's interpolates. Spark's is a value of the column, and the exact one is within any accuracy."""
    shares = term.args[1]

    def found(values: Expr) -> Expr:
        if not shares.has(t.ArrayType):
            return _at_share(values, shares)
        return call("when", call(">", call("size", values), 0), each(shares, lambda share: _at_share(values, share)))

    return shared(_sorted_values(term), found)


def _discrete_percentile(term: Expr) -> Expr:
    values = _sorted_values(term, is_ascending=term.args[2].value)
    return cast(shared(values, lambda known: _at_share(known, term.args[1])), DOUBLE)


def _percentile(term: Expr) -> Expr:
    """Sail's median of integers is an integer."""
    _refuse_distinct(term)
    value = as_type(term.args[0], DOUBLE)
    share, last = term.args[1:] or (literal(0.5), literal(1))
    if term.op == "percentile_cont":
        share = share if last.value else literal(1 - share.value)
    elif last.integer != 1:
        raise needs_spark("`percentile` with a frequency")
    if not term.args[0].has(*FLOATING):
        return term.having(value) if term.op == "median" else call("percentile", value, share)

    def found(values: Expr) -> Expr:  # Sail's own misplaces NaN.
        if not share.has(t.ArrayType):
            return _interpolated(values, share)
        return call("when", call(">", call("size", values), 0), each(share, lambda one: _interpolated(values, one)))

    return shared(_sorted_values(term.having(value)), found)


def _interpolated(values: Expr, share: Expr) -> Expr:
    place = call("*", cast(call("greatest", call("-", call("size", values), 1), 0), DOUBLE), share)
    below, above = (cast(call(end, place), INT) for end in ("floor", "ceil"))
    low, high = call("get", values, below), call("get", values, above)
    between = call("+", call("*", call("-", above, place), low), call("*", call("-", place, below), high))
    return call("when", call("==", low, high), low, between)


def _by_amounts(rule: Rule) -> Rule:
    """Intervals are aggregated as their months or microseconds, and a fraction of one is cut off."""

    def aggregated(term: Expr) -> Expr:
        if not term.args[0].has(t.AnsiIntervalType):
            return rule(term)
        amounts = rule(term.having(intervals.amount_of(term.args[0]), *term.args[1:]))
        if not isinstance(kind := term.type, t.ArrayType):
            return intervals.of_amount(cast(amounts, LONG), kind)
        return each(
            amounts.known_as(t.ArrayType(DOUBLE)), lambda one: intervals.of_amount(cast(one, LONG), kind.elementType)
        )

    return aggregated


def _extremes(term: Expr) -> Expr:
    """`max_by` and `min_by` with a count."""
    if len(term.args) < 3:
        return term
    value, key, count = term.args
    if not is_orderable(value.type):
        raise needs_spark(f"`{term.op}` with a count, of maps or VARIANT values,")
    row = call("when", call("isnotnull", key), struct_of([("key", plus_zero(key)), ("value", value)]))
    rows = call("slice", call("sort_array", calling(term, "collect_list", row), term.op == "min_by"), 1, count)
    return shared(
        rows, lambda known: call("when", call(">", call("size", known), 0), each(known, lambda one: item(one, "value")))
    )


def _theta_intersection(term: Expr) -> Expr:
    """Sail's fails in a group that has no sketch."""
    both = function_of([BINARY, BINARY], lambda left, right: call("theta_intersection", left, right))

    def intersected(sketches: Expr) -> Expr:
        return call("aggregate", sketches, call("coalesce", call("get", sketches, 0), _EMPTY_THETA_SKETCH), both)

    return shared(calling(term, "collect_list", *term.args), intersected)


def _refuse_distinct(term: Expr) -> Expr:
    if term.value == DISTINCT:
        raise needs_spark(f"`{term.op}` with DISTINCT")
    return term


def _tried_distinct(term: Expr) -> Expr:
    """Sail's pass over DISTINCT. What could overflow has had another workaround."""
    return calling(term, term.op.removeprefix("try_"), *term.args) if term.value == DISTINCT else term


def _listagg(term: Expr) -> Expr:
    value, separator, *order = term.args
    if value.type == BINARY:
        return from_hex(_listagg(term.having(as_hex(value), as_hex(separator), *order)))
    if term.value == DISTINCT:
        values = _sorted_values(term, is_ascending=not order or order[0].value[0])
    elif not order:
        values = call("collect_list", value)
    elif len({key.value[0] for key in order}) > 1:
        raise needs_spark("`listagg` ordered both ascending and descending")
    else:
        is_ascending = order[0].value[0]
        keys = [
            part
            for key in order
            for part in (call("isnotnull" if key.value[1] == is_ascending else "isnull", key.args[0]), key.args[0])
        ]
        values = _listed(value, keys) if is_ascending else call("reverse", _listed(value, keys))

    def joined(known: Expr) -> Expr:
        return call(
            "when", call(">", call("size", known), 0), call("array_join", known, call("coalesce", separator, ""))
        )

    return shared(values, joined)


RULES: Rules = [
    (_NEVER_DISTINCT, _refuse_distinct),
    ("try_sum try_avg", _tried_distinct),
    ("percentile_approx", _approximate_percentile),
    ("percentile_disc", _by_amounts(_discrete_percentile)),
    ("median percentile percentile_cont", _by_amounts(_percentile)),
    ("mode", _by_amounts(lambda term: call("first", None, False) if term.args[0].has(t.NullType) else term)),
    ("min_by max_by", _extremes),
    ("theta_intersection_agg", _theta_intersection),
    ("listagg", _listagg),
    ("approx_count_distinct", lambda term: term.having(term.args[0])),
]
