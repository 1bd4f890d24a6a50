"""Values as text, the way Spark prints them."""

from __future__ import annotations

from pyspark.sql import types as t

from headrace.analyzer.plan.expressions import Expr
from headrace.analyzer.types.kinds import (
    FLOATING,
    STRING,
)
from headrace.sail.build import (
    SESSION,
    call,
    cast,
    each,
    item,
    shared,
)
from headrace.sail.kernel_calls import kernel
from headrace.sail.kernels import variants
from headrace.sail.workarounds import intervals

#: A decimal with no more digits of fraction never has an exponent.
PLAIN_SCALE = 6


def with_exponent(value: Expr) -> Expr | None:
    """Java writes a decimal below 0.000001 as 1.5E-9, and its zero as 0E-10. None for a type without such values."""
    if not isinstance(kind := value.type, t.DecimalType) or (scale := kind.scale) <= PLAIN_SCALE:
        return None

    def spelled(plain: Expr) -> Expr:
        digits = call("regexp_replace", plain, r"^-?0\.0*([0-9]+)$", "${1}")
        mantissa = call("regexp_replace", digits, "^([0-9])([0-9]+)$", "${1}.${2}")
        exponent = cast(call("-", call("length", digits), scale + 1), STRING)
        sign = call("when", call("startswith", plain, "-"), "-", "")
        return call("when", call("rlike", plain, r"^-?0\.0{6}"), call("concat", sign, mantissa, "E", exponent), plain)

    return shared(cast(value, STRING), spelled)


def printed(value: Expr) -> Expr | None:
    """None where Sail's own cast is right."""
    kind = value.type
    if isinstance(kind, FLOATING):
        return shared(value, _as_java_prints)
    if isinstance(kind, t.VariantType):
        return kernel(variants.cast_variants, STRING, value, to=STRING, zone=SESSION.get().time_zone, fails=True)
    if isinstance(kind, t.AnsiIntervalType):
        return intervals.as_text(value)
    if isinstance(kind, t.StructType):
        return shared(value, _struct)
    if isinstance(kind, t.ArrayType):
        return _listed("[", each(value, _member), "]")
    if isinstance(kind, t.MapType):
        return _listed("{", each(call("map_entries", value), _entry), "}")
    return None


def _struct(value: Expr) -> Expr:
    assert isinstance(value.type, t.StructType)
    fields = call("concat_ws", ", ", *(_member(item(value, name)) for name in value.type.names))
    return call("when", call("isnotnull", value), call("concat", "{", fields, "}"))


def _member(value: Expr) -> Expr:
    if value.has(t.VariantType):
        value = kernel(variants.variant_to_json, STRING, value, zone=SESSION.get().time_zone)
    return call("coalesce", printed(value) or cast(value, STRING), "null")


def _entry(pair: Expr) -> Expr:
    return call("concat", _member(item(pair, "key")), " -> ", _member(item(pair, "value")))


def _listed(opening: str, texts: Expr, closing: str) -> Expr:
    return call("concat", opening, call("array_join", texts, ", "), closing)


def _as_java_prints(value: Expr) -> Expr:
    """Outside 0.001 to 10,000,000: one digit, the fraction, then E and the exponent."""
    text, size = cast(value, STRING), call("abs", value)
    is_plain = call("or", call("and", call(">=", size, 1e-3), call("<", size, 1e7)), call("==", size, 0.0))
    digits, unsigned = call("replace", text, ".", ""), cast(size, STRING)
    large = call("regexp_replace", digits, "^(-?[0-9])([0-9]+?)0*$", "${1}.${2}E")
    large = call("concat", large, cast(call("-", call("instr", unsigned, "."), 2), STRING))
    small = call("regexp_replace", call("concat", digits, "0"), "^(-?)0+([1-9])([0-9]+?)0?$", "${1}${2}.${3}E")
    zeros = call("length", call("regexp_replace", unsigned, "[1-9].*", ""))
    small = call("concat", small, cast(call("-", 1, zeros), STRING))
    written = call("regexp_replace", call("regexp_replace", text, "^(-?[0-9])e", "${1}.0e"), r"e\+?", "E")
    # Java gives at least two digits, and for the least double those are not 5.0.
    least = ("5.0E-324", "4.9E-324") if value.has(t.DoubleType) else ("1.0E-45", "1.4E-45")
    return call(
        "when",
        *(call("or", is_plain, call("isnull", value)), text),
        *(call("contains", text, "e"), call("replace", written, *least)),
        *(call("not", call("contains", text, ".")), call("replace", text, "inf", "Infinity")),
        *(call("<", size, 1.0), small),
        large,
    )
