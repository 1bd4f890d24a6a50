"""Functions of arrays, maps and structs."""

from __future__ import annotations

from typing import Any

from pyspark.sql import types as t

from headrace.analyzer.functions.table import ANY, Args, Call, call, define, first, wrong_count
from headrace.analyzer.naming import own_name, spelled
from headrace.analyzer.plan.expressions import NONDETERMINISTIC, Expr, literal
from headrace.analyzer.types.casts import can_coerce, is_widening
from headrace.analyzer.types.kinds import BINARY, BOOLEAN, DATETIME_TYPES, INT, INTERVALS, LONG, STRING, VOID, shown
from headrace.analyzer.types.widening import common_type
from headrace.errors import HeadraceError
from headrace.plans.types import contains_type

_ARRAY, _MAP = t.ArrayType, t.MapType


def element_of(kind: t.DataType) -> t.DataType:
    return kind.elementType if isinstance(kind, _ARRAY) else VOID


def entry_of(kind: t.DataType) -> tuple[t.DataType, t.DataType]:
    return (kind.keyType, kind.valueType) if isinstance(kind, _MAP) else (VOID, VOID)


def has_nulls(kind: t.DataType) -> bool:
    """Among an array's elements or a map's values."""
    return kind.valueContainsNull if isinstance(kind, _MAP) else not isinstance(kind, _ARRAY) or kind.containsNull


def struct_of(fields: list[tuple[str, Expr]]) -> Expr:
    return call("named_struct", *(part for field in fields for part in field))


def _merged(args: Args) -> t.DataType:
    return common_type((arg.type for arg in args), True) or args[0].type


def _array_type(args: Args) -> t.DataType:
    return _ARRAY(_merged(args), any(arg.nullable for arg in args))


def _map(site: Call) -> Args:
    if len(site.args) % 2:
        raise wrong_count(site.name, "2n (n > 0)", len(site.args))
    keys = site.unified(site.args[::2], kind="CREATE_MAP_KEY_DIFF_TYPES")
    values = site.unified(site.args[1::2], kind="CREATE_MAP_VALUE_DIFF_TYPES")
    if keys and contains_type(keys[0].type, (_MAP, t.VariantType)):
        raise site.mismatch("INVALID_MAP_KEY_TYPE", f'a key cannot be of the type "{shown(keys[0].type)}"')
    return [part for pair in zip(keys, values, strict=True) for part in pair]


def _map_type(args: Args) -> t.DataType:
    return _MAP(_merged(args[::2]), _merged(args[1::2]), any(arg.nullable for arg in args[1::2]))


def field_name(value: Expr, position: int) -> str:
    """What `struct` calls an argument."""
    return own_name(value) or f"col{position + 1}"


def _struct(site: Call) -> Expr:
    """Only in SQL, where it is a `row`, is a field named by a map's key."""
    names = (
        f"col{at + 1}" if arg.op == "try_element_at" and _is_unaliased(arg) else field_name(arg, at)
        for at, arg in enumerate(site.args)
    )
    return struct_of(list(zip(names, site.args, strict=True)))


def _is_unaliased(value: Expr) -> bool:
    return not isinstance(value.shown, Expr) or value.shown.op != "alias"


def _named_struct(site: Call) -> Args:
    if len(site.args) % 2:
        raise wrong_count(site.name, "2n (n > 0)", len(site.args))
    args = [
        arg if position % 2 or not arg.is_constant else site.constant(arg) for position, arg in enumerate(site.args)
    ]
    if any(name.text is None for name in args[::2]):
        raise site.mismatch("CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING", "each field's name is a constant string")
    return args


def _struct_type(args: Args) -> t.DataType:
    pairs = zip(args[::2], args[1::2], strict=True)
    return t.StructType([t.StructField(name.value, value.type, value.nullable) for name, value in pairs])


def _with_element(site: Call) -> Args:
    """The array, which is first, and the element, which is last, get a common type."""
    array, *between, element = site.args
    if between and not between[0].has(t.ByteType, t.ShortType, t.IntegerType, t.NullType):
        raise site.wrong_type(1, "INT")
    between = [site.cast(position, INT) for position in between]
    is_search = site.name in ("array_contains", "array_position", "array_remove")
    if is_search and element.type == VOID and site.name != "array_remove":
        raise site.mismatch("NULL_TYPE", "a NULL without a type cannot be an argument")
    kind = common_type([element_of(array.type), element.type], False, promotes_strings=False)
    if kind is None or (site.name != "array_contains" and not _is_tight(element_of(array.type), element.type)):
        detail = f'"{shown(array.type)}" cannot hold a "{shown(element.type)}"'
        raise site.mismatch("ARRAY_FUNCTION_DIFF_TYPES", detail)
    if is_search:
        site.check_orderable(kind)
    return [site.cast(array, _ARRAY(kind, has_nulls(array.type))), *between, site.cast(element, kind)]


def _is_tight(one: t.DataType, other: t.DataType) -> bool:
    """Most functions of arrays bring a decimal together only with its own type, or with integers that it holds."""
    if VOID in (one, other) or one == other or not any(isinstance(kind, t.DecimalType) for kind in (one, other)):
        return True
    return any(isinstance(old, t.IntegralType) and is_widening(old, new) for old, new in ((one, other), (other, one)))


def _two_arrays(site: Call) -> Args:
    if not _is_tight(*(element_of(arg.type) for arg in site.args)):
        raise site.mismatch("BINARY_ARRAY_DIFF_TYPES", "the arrays must have elements of the same type")
    args = site.unified(site.args, promotes_strings=False, kind="BINARY_ARRAY_DIFF_TYPES")
    site.check_orderable(args[0].type)
    return args


def _orderable(site: Call) -> Args:
    site.check_orderable(site.args[0].type)
    return site.args


def with_key(site: Call) -> Args:
    """A map and a key that fits it, or an array and an index."""
    container, key = site.args
    if not isinstance(kind := container.type, _MAP):
        if not key.has(t.ByteType, t.ShortType, t.IntegerType):
            raise site.wrong_type(1, "INT")
        return [container, site.taken(1, INT)]
    common = common_type([kind.keyType, key.type], site.is_ansi, promotes_strings=False)
    if common is None and not can_coerce(key.type, kind.keyType):
        raise site.wrong_type(1, shown(kind.keyType))
    common = common or kind.keyType
    return [site.cast(container, _MAP(common, kind.valueType, kind.valueContainsNull)), site.cast(key, common)]


def _looked_up(args: Args) -> t.DataType:
    return entry_of(args[0].type)[1] if args[0].has(_MAP) else element_of(args[0].type)


def _of_array(site: Call) -> Args:
    if not site.args[0].has(_ARRAY):
        raise site.wrong_type(0, "ARRAY")
    return site.args


def _size(site: Call) -> Args | Expr:
    if site.is_ansi or site.session.setting("spark.sql.legacy.sizeOfNull") == "false":
        return site.args
    return call("coalesce", call("size", *site.args), -1)


def _sequence(site: Call) -> Args:
    if all(arg.has(t.IntegralType, t.NullType) for arg in site.args):
        return site.unified(site.args)
    ends = site.unified(site.args[:2])
    if not ends[0].has(*DATETIME_TYPES) or not all(step.has(*INTERVALS) for step in site.args[2:]):
        raise site.mismatch("SEQUENCE_WRONG_INPUT_TYPES", "it takes integers, or dates or timestamps and an interval")
    return [*ends, *site.args[2:]]


def _arrays_zip(site: Call) -> Expr:
    names = [field_name(arg, at) for at, arg in enumerate(site.args)]
    names = [str(at) if name == f"col{at + 1}" else name for at, name in enumerate(names)]
    zipped = call("arrays_zip", *site.args)
    fields = [t.StructField(name, element_of(arg.type)) for name, arg in zip(names, site.args, strict=True)]
    return site.cast(zipped, _ARRAY(t.StructType(fields), False))


def _zipped_type(args: Args) -> t.DataType:
    return _ARRAY(t.StructType([t.StructField(str(at), element_of(arg.type)) for at, arg in enumerate(args)]), False)


def _sort_array(site: Call) -> Args | Expr:
    return literal(None, site.args[0].type) if site.args[1].is_null else _orderable(site)


def _contains_key(site: Call) -> Args | Expr:
    kinds = [entry_of(site.args[0].type)[0], site.args[1].type]
    if common_type(kinds, site.is_ansi, promotes_strings=False) is None:
        raise site.mismatch("MAP_FUNCTION_DIFF_TYPES", "the key must be of the type that the map's keys have")
    return with_key(site)


def _flatten(site: Call) -> Args:
    if not isinstance(element_of(site.args[0].type), _ARRAY):
        raise site.wrong_type(0, "ARRAY of ARRAY")
    return site.args


def _from_entries(site: Call) -> Args:
    if not isinstance(entry := element_of(site.args[0].type), t.StructType) or len(entry) != 2:
        raise site.wrong_type(0, "ARRAY of pair STRUCT")
    return site.args


def _from_entries_type(args: Args) -> t.DataType:
    entry = element_of(args[0].type)
    assert isinstance(entry, t.StructType)
    return _MAP(entry[0].dataType, entry[1].dataType, entry[1].nullable)


def _entries_type(args: Args) -> t.DataType:
    key, value = entry_of(args[0].type)
    entry = t.StructType([t.StructField("key", key, False), t.StructField("value", value, has_nulls(args[0].type))])
    return _ARRAY(entry, False)


def extracted(site: Call) -> Expr:
    """`container.key` or `container[key]`."""
    container, key = site.args
    kind = container.type
    holder = kind.elementType if isinstance(kind, _ARRAY) and key.text is not None else kind
    if isinstance(holder, t.StructType):
        if key.text is None:
            message = f'A field\'s name is a string literal, not "{spelled(key)}".'
            raise HeadraceError("INVALID_EXTRACT_FIELD_TYPE", message)
        field = struct_field(holder, key.text, site.session.is_case_sensitive)
        result = field_of(container, field)
        if holder is not kind:
            result = result.known_as(_ARRAY(field.dataType, has_nulls(kind) or field.nullable), container.nullable)
        return result
    if isinstance(kind, _MAP):
        return site.apply("try_element_at", container, key).shown_as(Expr("item", (container, key)))
    if isinstance(kind, _ARRAY):
        index = site.cast(site.taken(1, (t.IntegralType, INT)), INT)
        return call("array_item" if site.is_ansi else "get", container, index).shown_as(Expr("item", (container, key)))
    if kind == VOID:
        return literal(None)
    message = f'Can\'t extract a value from "{spelled(container)}". Need a complex type but got "{shown(kind)}".'
    raise HeadraceError("INVALID_EXTRACT_BASE_FIELD_TYPE", message)


def struct_field(struct: t.StructType, name: str, is_case_sensitive: bool) -> t.StructField:
    found = [f for f in struct.fields if (f.name == name if is_case_sensitive else f.name.lower() == name.lower())]
    if len(found) > 1:
        message = f"Ambiguous reference to the field `{name}`. It appears {len(found)} times in the schema."
        raise HeadraceError("AMBIGUOUS_REFERENCE_TO_FIELDS", message)
    if not found:
        message = f"No such struct field `{name}` in {', '.join(f'`{other}`' for other in struct.names)}."
        raise HeadraceError("FIELD_NOT_FOUND", message, {"fieldName": f"`{name}`"})
    return found[0]


def field_of(struct: Expr, field: t.StructField) -> Expr:
    return Expr("item", (struct, literal(field.name)), True, field.dataType, struct.nullable or field.nullable)


def rebuilt(struct: Expr, fields: list[tuple[str, Expr]]) -> Expr:
    """A struct of these fields, or NULL where the `struct` that they come from is."""
    return call("when", call("isnotnull", struct), struct_of(fields)) if struct.nullable else struct_of(fields)


_SOME: dict[str, Any] = {"repeats": True, "optional": 1, "nullable": False}
define("array", [ANY], _array_type, rule=lambda site: site.unified(site.args), traits=0, **_SOME)
define("map", [ANY], _map_type, rule=_map, **_SOME)
define("struct", [ANY], rule=_struct, **_SOME)
define("named_struct", [ANY], _struct_type, rule=_named_struct, traits=0, **_SOME)

define("size=cardinality", [(_ARRAY, _MAP)], INT, rule=_size, traits=0)
define("array_size", [_ARRAY], INT, traits=0)
define("array_item", [_ARRAY, INT], _looked_up, nullable=True)
define("get", [ANY, INT], _looked_up, nullable=True, traits=0, rule=_of_array)
define(
    "element_at",
    [(_ARRAY, _MAP), ANY],
    _looked_up,
    nullable=True,
    rule=lambda site: with_key(site) if site.is_ansi else call("try_element_at", *with_key(site)),
)
define("try_element_at", [(_ARRAY, _MAP), ANY], _looked_up, nullable=True, rule=with_key)
define("array_contains", [_ARRAY, ANY], BOOLEAN, nullable=True, rule=_with_element, traits=0)
define("array_position", [_ARRAY, ANY], LONG, rule=_with_element)
define("array_remove", [_ARRAY, ANY], first, rule=_with_element)
define("array_append array_prepend", [_ARRAY, ANY], lambda a: _ARRAY(a[1].type), nullable=True, rule=_with_element)
define("array_insert", [_ARRAY, (INT, ANY), ANY], lambda args: _ARRAY(args[2].type), nullable=True, rule=_with_element)
define("array_union array_intersect array_except", [_ARRAY, _ARRAY], _merged, rule=_two_arrays)
define("arrays_overlap", [_ARRAY, _ARRAY], BOOLEAN, nullable=True, rule=_two_arrays)
define("array_distinct", [_ARRAY], first, rule=_orderable)
define("array_compact", [_ARRAY], lambda args: _ARRAY(element_of(args[0].type), False))
define("array_min array_max", [_ARRAY], lambda args: element_of(args[0].type), nullable=True, rule=_orderable)
define("sort_array", [_ARRAY, BOOLEAN], first, defaults=(True,), constants=(1,), exact=(1,), rule=_sort_array)
define("reverse", [(STRING, _ARRAY, BINARY)], first, traits=0)
define("shuffle", [_ARRAY, LONG], first, optional=1, traits=NONDETERMINISTIC, shown_arguments=1)
define("slice", [_ARRAY, INT, INT], first)
define("flatten", [_ARRAY], lambda args: element_of(args[0].type), nullable=True, rule=_flatten)
define(
    "array_repeat", [ANY, INT], lambda a: _ARRAY(a[0].type, a[0].nullable), nullable=lambda a: a[1].nullable, exact=(1,)
)
define("array_join", [_ARRAY(STRING), STRING, STRING], STRING, optional=1, exact=(1, 2))
define("arrays_zip", [_ARRAY], _zipped_type, repeats=True, rule=_arrays_zip)
define("sequence", [ANY] * 3, lambda args: _ARRAY(args[0].type, False), optional=1, rule=_sequence)

define("map_keys", [_MAP], lambda args: _ARRAY(entry_of(args[0].type)[0]), traits=0)
define("map_values", [_MAP], lambda args: _ARRAY(entry_of(args[0].type)[1]), traits=0)
define("map_entries", [_MAP], _entries_type, traits=0)
define("map_contains_key", [_MAP, ANY], BOOLEAN, rule=_contains_key)
define("map_from_entries", [_ARRAY], _from_entries_type, nullable=True, rule=_from_entries)
define(
    "map_from_arrays",
    [_ARRAY, _ARRAY],
    lambda args: _MAP(element_of(args[0].type), element_of(args[1].type), has_nulls(args[1].type)),
)
define("map_concat", [_MAP], _merged, repeats=True, rule=lambda site: site.unified(site.args))
define("str_to_map", [STRING] * 3, _MAP(STRING, STRING), defaults=(",", ":"), exact=(0, 1, 2))
