"""`from_json` and `to_json`. Sail reads the documents that it is known to read rightly, and Python the rest."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from pyspark.sql import types as t
from pyspark.sql.pandas.types import to_arrow_type

from headrace.analyzer.functions.table import combined
from headrace.analyzer.plan.expressions import Expr, literal
from headrace.analyzer.session import needs_spark
from headrace.analyzer.types.kinds import (
    DATETIME_TYPES,
    FLOATING,
    INTEGER_DIGITS,
    STRING,
    VARIANT,
)
from headrace.plans.types import contains_type, relaxed, type_sql
from headrace.sail.build import (
    SESSION,
    Rules,
    call,
    cast,
    each,
    in_python,
    item,
    only_sails,
    shared,
    struct_unless_null,
)
from headrace.sail.kernel_calls import kernel
from headrace.sail.kernels.json_documents import parsed_documents
from headrace.sail.workarounds.floats import is_finite
from headrace.sail.workarounds.number_texts import as_in_documents
from headrace.sail.workarounds.text_options import WRITTEN_TIMESTAMP, is_on, moment_of_text, options_of, refuse_options

_TIMESTAMPS = (t.TimestampType, t.TimestampNTZType)
_UNKNOWN_TO_PYTHON = (t.VariantType, t.AnsiIntervalType, t.CalendarIntervalType, t.NullType)
_LENIENCIES = "allowComments allowUnquotedFieldNames allowNumericLeadingZeros allowBackslashEscapingAnyCharacter"
_BEFORE_DIGITS, _AFTER_DIGITS = "headrace#<", ">#headrace"
#: Sail reads such a number as a double near the right one.
_LONG_NUMBER = r"[:,\[]\s*-?(?:[0-9.]{17}|[0-9.]+[eE])"
_ESCAPED = r'["\\\x00-\x1f]'
_MILLISECONDS = {
    "timestampFormat": WRITTEN_TIMESTAMP,
    "timestampNTZFormat": "yyyy-MM-dd'T'HH:mm:ss.SSS",
}


def _from_json(term: Expr) -> Expr:
    schema, options = (term.args[1].text or "").lower(), options_of(term, 2)
    if "_corrupt_record" in schema or "columnnameofcorruptrecord" in options:
        raise needs_spark("keeping the corrupt record in `from_json`")
    refuse_options(term, options, f"{_LENIENCIES} rescuedDataColumn schemaLocationKey")
    fails_fast = options.get("mode", "").upper() == "FAILFAST"
    if contains_type(kind := term.type, _UNKNOWN_TO_PYTHON):
        raise needs_spark("`from_json` with a VARIANT, interval or VOID in its schema")
    # Sail reads dates and timestamps in one layout only, and fails on any other.
    document, shape = term.args[0], as_text(kind, DATETIME_TYPES)
    allowed = (
        is_on(options, "allowSingleQuotes", True),
        is_on(options, "allowUnquotedControlChars"),
        is_on(options, "allowNonNumericNumbers", True),
    )

    def parsed(text: Expr) -> Expr:
        exact = in_python("from_json", shape, text, kind.json(), fails_fast, *allowed)
        if document.is_constant:
            return exact
        quick = only_sails("from_json", shape, text, type_sql(shape))
        if fails_fast or contains_type(kind, FLOATING):
            strict = kernel(parsed_documents, shape, text, kind=to_arrow_type(relaxed(shape), timezone="UTC"))
            quick = strict if fails_fast else call("when", call("rlike", text, _LONG_NUMBER), strict, quick)
        elif not contains_type(kind, (t.ArrayType, t.MapType)):
            return call("when", _is_misread(text, kind), exact, quick)

        def checked(row: Expr) -> Expr:
            return call("when", call("or", call("isnull", row), _holds_null_item(row)), exact, row)

        return shared(call("when", call("not", _is_misread(text, kind)), quick), checked)

    value = shared(document, parsed)
    if shape == kind:
        return value

    def moment(text: Expr, to: t.DataType) -> Expr:
        return moment_of_text(text, to, options, is_strict=fails_fast)

    return shared(value, lambda row: each_part(row, kind, DATETIME_TYPES, moment))


def _is_misread(document: Expr, kind: t.DataType) -> Expr:
    """Whether it is anything but one value of standard JSON, or may hold a value that Sail converts wrongly."""
    count = call("json_array_length", call("concat", "[", document, "]"))
    is_odd = call("and", call("isnotnull", document), call("not", call("<=>", count, 1)))
    places = defaultdict(list)
    for place, pattern in _risks(kind, ""):
        places[pattern].append(place)
    risks = [r"^\s*\{"] * isinstance(kind, t.ArrayType)  # Only an array of structs may be written as its one element.
    risks += [rf"(?:{'|'.join(dict.fromkeys(before))})\s*(?:{pattern})" for pattern, before in places.items()]
    return call("or", is_odd, call("rlike", document, "|".join(risks))) if risks else is_odd


def _holds_null_item(value: Expr) -> Expr:
    """Sail gives NULL for an item of the wrong type, where Spark makes the whole array or map NULL."""
    match kind := value.type:
        case t.StructType():
            holders = [field.name for field in kind if contains_type(field.dataType, (t.ArrayType, t.MapType))]
            return combined("or", [_holds_null_item(item(value, name)) for name in holders] or [literal(False)])
        case t.MapType():
            return _holds_null_item(call("map_values", value))
        case t.ArrayType():
            flags = each(value, lambda one: call("or", call("isnull", one), _holds_null_item(one)))
            return call("coalesce", call("array_contains", flags, True), False)
    return literal(False)


def _risks(kind: t.DataType, place: str) -> Iterator[tuple[str, str]]:
    """Patterns for what stands before a value, and for the start of one that Sail gets wrong or fails on."""
    match kind:
        case t.StructType():
            for field in kind:
                yield from _risks(field.dataType, rf'"{re.escape(field.name)}"\s*:')
        case t.ArrayType(elementType=t.NumericType()):
            yield from _risks(kind.elementType, rf"{place}\s*\[(?:[^\]]*,)?")
        case t.ArrayType():
            yield from _risks(kind.elementType, r"[\[,]")
        case t.MapType(valueType=t.NumericType()):
            yield from _risks(kind.valueType, rf"{place}\s*\{{[^}}]*:")
        case t.MapType():
            yield from _risks(kind.valueType, ":")
        case t.IntegralType():
            yield place, f"-?[0-9]{{{min(INTEGER_DIGITS[type(kind)], 19)}}}"
        case t.DecimalType():
            digits = rf"[0-9]{{{kind.precision - kind.scale + 1}}}|[0-9]*\.[0-9]{{{kind.scale + 1}}}|[0-9.]{{17}}"
            yield place, rf'"?-?(?:{digits}|[0-9.]+[eE])|"-?[0-9]*(?:[^0-9".]|\.[0-9]*[^0-9"])|"-?\.?"'
        case t.FractionalType() | t.BinaryType():
            yield place, '"'
        case t.StringType():
            yield place, r"-?(?:[0-9.]+[eE]|[0-9]{8,}\.|0\.000|[0-9]{19})"
        case t.DateType() | t.TimestampType() | t.TimestampNTZType():
            yield place, "[-0-9]"


def as_text(kind: t.DataType, wanted: Any) -> t.DataType:
    """With strings in place of the `wanted` types."""
    match kind:
        case t.StructType():
            return t.StructType([t.StructField(f.name, as_text(f.dataType, wanted)) for f in kind.fields])
        case t.ArrayType():
            return t.ArrayType(as_text(kind.elementType, wanted))
        case t.MapType():
            return t.MapType(kind.keyType, as_text(kind.valueType, wanted))
    return STRING if isinstance(kind, wanted) else kind


def each_part(value: Expr, kind: t.DataType, wanted: Any, change: Callable[[Expr, t.DataType], Expr]) -> Expr:
    """Changes the parts of the value that, in `kind`, have one of the `wanted` types."""
    if not contains_type(kind, wanted):
        return value
    match kind:
        case t.StructType():
            fields = ((f.name, each_part(item(value, f.name), f.dataType, wanted, change)) for f in kind)
            return struct_unless_null(value, fields)
        case t.ArrayType():
            return each(value, lambda part: each_part(part, kind.elementType, wanted, change))
        case t.MapType():
            values = each_part(call("map_values", value), t.ArrayType(kind.valueType), wanted, change)
            return call("map_from_arrays", call("map_keys", value), values)
    return change(value, kind)


def _to_json(term: Expr) -> Expr:
    if (kind := term.args[0].type) != VARIANT and contains_type(kind, t.VariantType):
        raise needs_spark("`to_json` of a container that holds a VARIANT")
    options = options_of(term, 1)
    refuse_options(term, options, "pretty sortKeys writeNonAsciiCharacterAsCodePoint")
    by_default = SESSION.get().setting("spark.sql.jsonGenerator.ignoreNullFields") != "false"
    drops_nulls = is_on(options, "ignoreNullFields", by_default)

    def whole(value: Expr) -> Expr:
        text = _document(term.having(value, *term.args[1:]), options)
        is_right = drops_nulls or not contains_type(value.type, t.StructType)
        return text if is_right else in_python("with_nulls", STRING, text, value.type.json())

    def as_element(value: Expr) -> Expr:
        text = call("left", call("substring", whole(call("array", value)), 2), -1)
        return call("when", call("isnotnull", value), text)

    def member(value: Expr) -> Expr:
        if _has_named_fields(value.type):
            return members(value)
        if value.has(t.IntegralType, t.BooleanType, t.DecimalType):
            return as_in_documents(value)
        if value.has(*FLOATING):
            return call("when", is_finite(value), as_in_documents(value), call("concat", '"', _not_finite(value), '"'))
        if value.type == STRING:
            return call("when", call("rlike", value, _ESCAPED), as_element(value), call("concat", '"', value, '"'))
        return as_element(value)

    def members(struct: Expr) -> Expr:
        assert isinstance(struct.type, t.StructType)
        texts = {name: shared(item(struct, name), member) for name in struct.type.names}
        texts = texts if drops_nulls else {name: call("coalesce", text, "null") for name, text in texts.items()}
        pairs = (call("concat", f"{json.dumps(name, ensure_ascii=False)}:", text) for name, text in texts.items())
        return call("when", call("isnotnull", struct), call("concat", "{", call("concat_ws", ",", *pairs), "}"))

    # Putting the text together here is quicker than correcting Sail's numbers and NULL fields afterwards.
    if _has_named_fields(kind) and (not drops_nulls or contains_type(kind, t.FractionalType)):
        return shared(term.args[0], members)
    return whole(term.args[0])


def _document(term: Expr, options: Mapping[str, str]) -> Expr:
    """Without the fields that are NULL."""
    kind, local_format = term.args[0].type, options.get("timestampntzformat", _MILLISECONDS["timestampNTZFormat"])

    def exact(value: Expr, own: t.DataType) -> Expr:  # Sail would write a zone after a local time.
        return call("date_format", value, local_format) if own == t.TimestampNTZType() else _exact(value, own)

    text = term.having(
        shared(term.args[0], lambda known: each_part(known, kind, (t.FractionalType, t.TimestampNTZType), exact)),
        *_formats(term, options),
    )
    if not contains_type(kind, t.FractionalType):
        return text
    return call("replace", call("replace", text, f'"{_BEFORE_DIGITS}', ""), f'{_AFTER_DIGITS}"', "")


def _has_named_fields(kind: t.DataType) -> bool:
    return isinstance(kind, t.StructType) and len(set(kind.names)) == len(kind) > 0


def _exact(number: Expr, kind: t.DataType) -> Expr:
    """Sail spells each as it would a double. So it goes as a marked string, which is then unquoted. NaN is not."""
    marked = call("concat", _BEFORE_DIGITS, as_in_documents(number), _AFTER_DIGITS)
    if not isinstance(kind, FLOATING):
        return marked
    return call("when", is_finite(number), marked, _not_finite(number))


def _not_finite(number: Expr) -> Expr:
    return call("replace", cast(number, STRING), "inf", "Infinity")


def _formats(term: Expr, options: Mapping[str, str]) -> tuple[Expr, ...]:
    if not contains_type(term.args[0].type, _TIMESTAMPS):
        return term.args[1:]
    given = term.args[1].args if len(term.args) > 1 else ()
    added = [part for key, value in _MILLISECONDS.items() if key.lower() not in options for part in (key, value)]
    return (call("map", *given, *added),)


RULES: Rules = [("from_json", _from_json), ("to_json", _to_json)]
