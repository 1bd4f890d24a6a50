"""`from_csv`, which in Sail fails on a bad value or an extra field, and the options that `to_csv` lacks."""

from __future__ import annotations

from pyspark.sql import types as t

from headrace.analyzer.plan.expressions import Expr
from headrace.analyzer.session import needs_spark
from headrace.analyzer.types.kinds import (
    CONTAINERS,
    DATETIME_TYPES,
    FLOATING,
    STRING,
)
from headrace.plans.types import contains_type
from headrace.sail.build import (
    Rules,
    call,
    cast,
    item,
    shared,
    struct_unless_null,
)
from headrace.sail.kernel_calls import kernel
from headrace.sail.kernels.csv_lines import csv_columns
from headrace.sail.workarounds.casts import converted_or_null
from headrace.sail.workarounds.number_texts import as_in_documents
from headrace.sail.workarounds.printing import PLAIN_SCALE
from headrace.sail.workarounds.text_options import (
    FORMATS,
    WRITTEN_TIMESTAMP,
    is_on,
    moment_of_text,
    options_of,
    refuse_options,
)

_DEFAULTS = {"sep": ",", "quote": '"', "escape": "\\", "nullvalue": "", "mode": "permissive"}
#: The last two have no effect on a single line with a schema.
_ALSO_KNOWN = (*FORMATS.values(), "header", "inferschema")
_TRIMS = ("ignoreleadingwhitespace", "ignoretrailingwhitespace")


def _from_csv(term: Expr) -> Expr:
    """What is not handled here is left to Sail, which fails where it meets a bad row."""
    options = _DEFAULTS | {"sep" if key == "delimiter" else key: value for key, value in options_of(term, 2).items()}
    schema = term.type
    assert isinstance(schema, t.StructType)
    if "_corrupt_record" in schema.names or "columnnameofcorruptrecord" in options:
        raise needs_spark("keeping the corrupt record in `from_csv`")
    signs = [options[key].replace("\\t", "\t") for key in ("sep", "quote", "escape")]
    is_known = options.keys() <= {*_DEFAULTS, *_ALSO_KNOWN, *_TRIMS} and all(len(sign) == 1 for sign in signs)
    if not is_known or options["mode"].lower() != "permissive":
        return term

    def row(fields: Expr) -> Expr:
        values = ((f.name, _value(item(fields, str(at)), f.dataType, options)) for at, f in enumerate(schema))
        return struct_unless_null(fields, values)

    texts = t.StructType([t.StructField(str(at), STRING) for at in range(len(schema))])
    trims = tuple(is_on(options, key) for key in _TRIMS)
    fields = kernel(
        csv_columns,
        texts,
        term.args[0],
        signs="".join(signs),
        width=len(schema),
        null=options["nullvalue"],
        trims=trims,
    )
    return shared(fields, row)


def _value(text: Expr, kind: t.DataType, options: dict[str, str]) -> Expr:
    if isinstance(kind, DATETIME_TYPES):
        return moment_of_text(text, kind, options)
    if isinstance(kind, t.BooleanType):
        return call("when", call("in", call("lower", text), "true", "false"), cast(text, kind, "try_cast"))
    if isinstance(kind, t.IntegralType):
        return call("when", call("==", text, call("trim", text)), cast(text, kind, "try_cast"))
    return converted_or_null(text, kind)


def _to_csv(term: Expr) -> Expr:
    """Sail spells a double otherwise than Java, and a NULL without a type as an empty string."""
    refuse_options(term, options := options_of(term, 1))
    schema = term.args[0].type
    if contains_type(schema, t.TimestampType) and "timestampformat" not in options:
        given = term.args[1].args if term.args[1:] else ()
        term = term.having(term.args[0], call("map", *given, "timestampFormat", WRITTEN_TIMESTAMP))
    assert isinstance(schema, t.StructType)
    if any(isinstance(field.dataType, CONTAINERS) and contains_type(field.dataType, FLOATING) for field in schema):
        raise needs_spark("`to_csv` of doubles inside an array, a map or a struct")
    if contains_type(schema, t.VariantType):
        raise needs_spark("`to_csv` of a VARIANT")
    respelled = [
        field.name
        for field in schema
        if isinstance(field.dataType, (*FLOATING, t.NullType, t.AnsiIntervalType))
        or getattr(field.dataType, "scale", 0) > PLAIN_SCALE
    ]
    if not respelled:
        return term
    if len(set(schema.names)) < len(schema):
        raise needs_spark("`to_csv` of a struct that has two fields of one name")

    def row(value: Expr) -> Expr:
        fields = ((name, item(value, name)) for name in schema.names)
        return struct_unless_null(value, ((n, as_in_documents(v) if n in respelled else v) for n, v in fields))

    return term.having(shared(term.args[0], row), *term.args[1:])


RULES: Rules = [("from_csv", _from_csv), ("to_csv", _to_csv)]
