"""Arrays, maps and structs."""

from __future__ import annotations

from collections.abc import Container

from pyspark.sql import types as t

from headrace.analyzer.functions.collections import element_of, struct_of
from headrace.analyzer.functions.table import combined, function_of
from headrace.analyzer.plan.expressions import Expr, literal
from headrace.analyzer.session import needs_spark
from headrace.analyzer.types.kinds import (
    BINARY,
    CONTAINERS,
    FLOATING,
    INT,
    STRING,
)
from headrace.plans.types import relaxed
from headrace.sail.build import (
    MISREADING_SLICES,
    Rules,
    call,
    cast,
    each,
    failure,
    is_ansi,
    item,
    shared,
)
from headrace.sail.workarounds.binaries import as_hex, from_hex
from headrace.sail.workarounds.floats import plus_zero


def _contains(term: Expr) -> Expr:
    """Not finding it among NULLs is NULL, and so is looking for NULL."""
    if len(term.args) != 2:
        return term
    has_null = call("<", call("size", call("array_compact", term.args[0])), call("size", term.args[0]))
    if term.args[1].op != "literal" or term.args[1].value is None:
        has_null = call("or", has_null, call("isnull", term.args[1]))
    return call("or", term, call("and", has_null, cast(literal(None), t.BooleanType())))


def _slice(term: Expr) -> Expr:
    """Sail miscounts from a negative start. One before the first element gives nothing."""
    array, start, length = term.args
    array = cast(array, relaxed(array.type))  # It fails on one whose elements cannot be NULL.
    if (length.integer or -1) < 0:
        length = _checked(term, "LENGTH", call("<", length, 0), length)
    if (start.integer or 0) > 0:
        return term.having(array, start, length)
    size, start = call("size", array), _checked(term, "START", call("==", start, 0), start)
    first = call("when", call("<", start, 0), call("+", call("+", size, start), 1), start)
    is_before = call("<", call("+", size, start), 0)
    return term.having(array, call("when", is_before, call("+", call("abs", size), 1), first), length)


def _checked(term: Expr, parameter: str, is_invalid: Expr, value: Expr) -> Expr:
    """An argument, or an error for a row that has no NULL argument."""
    message = f"`{term.op}` cannot take the {parameter.lower()} ", cast(value, STRING)
    is_refused = combined("and", [is_invalid, *(call("isnotnull", arg) for arg in term.args)])
    return call("when", is_refused, failure(f"INVALID_PARAMETER_VALUE.{parameter}", *message), value).known_as(INT)


def _get(term: Expr) -> Expr:
    """Sail counts a negative index from the end."""
    array, index = term.args
    if index.integer is not None and index.integer >= 0:
        return term
    return shared(index, lambda known: term.having(array, call("when", call(">=", known, 0), known)))


def _struct(term: Expr) -> Expr:
    if not term.args:
        raise needs_spark("a struct without fields")
    return term


def field(term: Expr, stored: Container[int]) -> Expr:
    """Sail gives whatever lies under a NULL struct. In a file, that is NULL."""
    holder, name = term.args
    if isinstance(holder.type, t.ArrayType):
        return each(holder, lambda element: field(item(element, name.value), stored))
    if holder.op == "named_struct":
        return holder.args[2 * [key.value for key in holder.args[::2]].index(name.value) + 1]
    root = holder
    while root.op == "item":
        root = root.args[0]
    if not holder.nullable or (root.op == "column" and root.value.id in stored):
        return term
    return shared(holder, lambda known: call("when", call("isnotnull", known), term.having(known, name)))


def _array_item(term: Expr) -> Expr:
    """Sail takes only a literal between an array's brackets, and gives NULL past its end."""

    def checked(array: Expr, index: Expr) -> Expr:
        size = call("size", array)
        is_wrong = call("and", call("or", call("<", index, 0), call(">=", index, size)), call("isnotnull", array))
        return call("when", is_wrong, _out_of_bounds(index, size), call("get", array, index))

    return shared(term.args[0], lambda array: shared(term.args[1], lambda index: checked(array, index)))


def _alike(term: Expr) -> Expr:
    """Sail wants containers to agree on what can be NULL inside them."""
    if len(term.args) < 2:
        return term
    return term.having(*(cast(arg, relaxed(arg.type)) if arg.has(*CONTAINERS) else arg for arg in term.args))


def _overlap(term: Expr) -> Expr:
    """An empty array shares nothing, not even with one that holds NULL."""

    def shares(one: Expr, other: Expr) -> Expr:
        is_empty = call("==", call("*", *(call("least", call("size", each), 1) for each in (one, other))), 0)
        is_known = call("and", call("isnotnull", one), call("isnotnull", other))
        return call("when", call("and", is_known, is_empty), False, term.having(one, other))

    return shared(term.args[0], lambda one: shared(term.args[1], lambda other: shares(one, other)))


def _of_structs(term: Expr) -> Expr:
    """Once Sail has computed a constant array, it disagrees with a lambda on whether a struct in it can be NULL."""
    is_fixed = term.is_constant and isinstance(element_of(term.type), CONTAINERS)
    return cast(term, relaxed(term.type)) if is_fixed else term


def _among_doubles(term: Expr) -> Expr:
    array, sought = term.args
    return term.having(each(array, plus_zero), plus_zero(sought)) if sought.has(*FLOATING) else term


def _plain_keys(term: Expr) -> Expr:
    """A key of -0.0 becomes 0.0."""
    return term.having(*(value if at % 2 else plus_zero(value) for at, value in enumerate(term.args)))


def _zipped(term: Expr) -> Expr:
    """Sail would name the fields after the arrays' columns."""
    return term.having(*(call("coalesce", cast(array, relaxed(array.type)), None) for array in term.args))


def without_maps(generator: Expr) -> Expr:
    """Sail panics when it explodes a map under names of our choice, so it gets the entries."""
    if "explode" not in generator.op or not generator.args[0].has(t.MapType):
        return generator
    entries = call("map_entries", generator.args[0])
    if generator.op.startswith("pos"):

        def numbered(entry: Expr, position: Expr) -> Expr:
            return struct_of([("pos", position), ("key", item(entry, "key")), ("value", item(entry, "value"))])

        entries = call("transform", entries, function_of([element_of(entries.type), INT], numbered))
    return call("inline_outer" if generator.op.endswith("_outer") else "inline", entries)


def _removed(term: Expr) -> Expr:
    """Sail cannot compare containers here, and compares doubles by their bits."""
    array, unwanted = term.args
    if not unwanted.has(*CONTAINERS, *FLOATING):
        return term
    differs = function_of(
        [unwanted.type],
        lambda one: call("not", call("coalesce", call("==", plus_zero(one), plus_zero(unwanted)), False)),
    )
    return call("when", call("isnotnull", unwanted), call("filter", array, differs))


def _elt(term: Expr) -> Expr:
    if term.type == BINARY:
        return from_hex(_elt(call("elt", *map(as_hex, term.args))))
    if not is_ansi():
        return term

    def checked(index: Expr) -> Expr:
        is_wrong = call("or", call("<", index, 1), call(">=", index, len(term.args)))
        return call(
            "when", is_wrong, _out_of_bounds(index, literal(len(term.args) - 1)), term.having(index, *term.args[1:])
        )

    return term if 0 < (term.args[0].integer or 0) < len(term.args) else shared(term.args[0], checked)


def _out_of_bounds(index: Expr, size: Expr) -> Expr:
    message = "The index ", cast(index, STRING), " is out of bounds of an array of ", cast(size, STRING)
    return failure("INVALID_ARRAY_INDEX", *message)


RULES: Rules = [
    ("array_contains array_position", _among_doubles),
    ("array_append array_prepend array_insert array_position array_contains array_remove", _alike),
    ("array_remove", _removed),
    (" ".join(MISREADING_SLICES), lambda term: call(term.op, *term.args)),
    ("elt", _elt),
    ("slice", _slice),
    ("get", _get),
    ("named_struct", _struct),
    ("array_contains", _contains),
    ("array_item", _array_item),
    ("array_except array_union array_intersect arrays_overlap array concat map_concat when coalesce", _alike),
    ("arrays_overlap", _overlap),
    ("array", _of_structs),
    ("map", _plain_keys),
    ("arrays_zip", _zipped),
]
