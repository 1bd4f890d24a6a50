"""Functions of JSON, CSV, XML and VARIANT."""

from __future__ import annotations

import json
import re

from pyspark.sql import types as t

from headrace.analyzer.functions.table import ANY, Args, Call, call, define
from headrace.analyzer.plan.expressions import Expr, alias, literal
from headrace.analyzer.session import needs_spark
from headrace.analyzer.types.casts import can_cast
from headrace.analyzer.types.kinds import BOOLEAN, CONTAINERS, INT, STRING, VARIANT, shown
from headrace.errors import HeadraceError, unsupported
from headrace.plans.collations import has_collation
from headrace.plans.types import contains_type, parse_type_or_schema, relaxed

_OPTIONS = t.MapType(STRING, STRING)
#: A step of a `:` path: an index, None for `[*]`, or a key and whether it stands in brackets.
Step = int | tuple[str, bool] | None


def _written_type(text: str) -> t.DataType:
    """From DDL for a type or for columns, or from Spark's JSON form."""
    if text.lstrip().startswith(("{", '"')):
        return t._parse_datatype_json_value(json.loads(text))
    return parse_type_or_schema(text)


def _declared_type(site: Call, text: str) -> t.DataType:
    kind = _written_type(text)
    if has_collation(kind):
        raise needs_spark(f"`{site.name}` with a collation in its type")
    is_legacy = site.session.setting("spark.sql.legacy.charVarcharAsString") == "true"
    if contains_type(kind, (t.CharType, t.VarcharType)) and not is_legacy:
        message = f"`{site.name}` cannot give CHAR or VARCHAR, which only a table's columns have. Use STRING."
        raise HeadraceError("UNSUPPORTED_CHAR_OR_VARCHAR_AS_STRING", message)
    return relaxed(kind)


def _parsed(site: Call) -> Expr:
    document, schema, *options = site.args
    if schema.text is None:
        raise HeadraceError("INVALID_SCHEMA.NON_STRING_LITERAL", f"The schema of `{site.name}` is a constant string.")
    kind = _declared_type(site, schema.text)
    if not isinstance(kind, (*CONTAINERS, t.VariantType) if site.name == "from_json" else t.StructType):
        raise site.mismatch("INVALID_JSON_SCHEMA", f'the schema cannot be "{shown(kind)}"')
    if kind == VARIANT:
        return call("try_parse_json", document)
    result = call(site.name, document, schema, *options).known_as(kind)
    return site.named(result, "entries") if isinstance(kind, t.MapType) else result


def _variant_get(site: Call) -> Expr:
    """The type is that of the whole call."""
    if site.args[2:] and site.args[2].text is None:
        raise HeadraceError("INVALID_SCHEMA.NON_STRING_LITERAL", f"The type of `{site.name}` is a constant string.")
    kind = _declared_type(site, site.args[2].value) if site.args[2:] else VARIANT
    if not can_cast(VARIANT, kind, True):
        raise site.mismatch("CAST_WITHOUT_SUGGESTION", f'cannot cast "VARIANT" to "{shown(kind)}"')
    return call(site.name, *site.args[:2]).known_as(kind)


def _variant_object(site: Call) -> Args:
    if contains_type(site.args[0].type, t.NullType) or not can_cast(VARIANT, site.args[0].type, True):
        raise site.mismatch("CAST_WITHOUT_SUGGESTION", f'cannot cast "{shown(site.args[0].type)}" to "VARIANT"')
    return site.args


def _constant_document(site: Call) -> Args:
    if site.args[0].is_null:
        raise site.mismatch("UNEXPECTED_NULL", "the document must not be NULL")
    return site.args


def path_of(steps: tuple[Step, ...]) -> str:
    """As `get_json_object` and `variant_get` take it."""

    def spelled(step: Step) -> str:
        if not isinstance(step, tuple):
            return f"[{'*' if step is None else step}]"
        if "'" in step[0]:
            raise unsupported("a quote in a key of a `:` path")
        return f".{step[0]}" if step[0].isidentifier() else f"['{step[0]}']"

    return "$" + "".join(map(spelled, steps))


def in_any_case(steps: tuple[Step, ...]) -> list[tuple[str, str]]:
    """Replacements that spell a document's keys as the path does. Outside brackets, a key matches in any case."""
    keys = (step[0] for step in steps if isinstance(step, tuple) and not step[1])
    return [(rf'(?i)"{re.escape(key)}"\s*:', f'"{key}":') for key in keys]


def _path(site: Call) -> Expr:
    """`value:a.b[0]`. Its column is named by its last key."""
    (document,), steps = site.args, site.value
    assert isinstance(steps, tuple)
    if document.type == VARIANT:
        result = call("variant_get", document, literal(path_of(steps)))
    else:
        result = call(":", document, value=steps)
    keys = [step[0] for step in steps if isinstance(step, tuple)]
    return site.named(result, alias(result.shown_as(Expr(result.op, result.args)), keys[-1]) if keys else document)


define(":", [(STRING, VARIANT)], STRING, nullable=True, rule=_path)
define("get_json_object", [STRING, STRING], STRING, exact=(0, 1), nullable=True)
define("json_array_length", [STRING], INT, exact=(0,), nullable=True)
define("json_object_keys", [STRING], t.ArrayType(STRING), exact=(0,), nullable=True)
define(
    "from_json from_csv from_xml",
    [STRING, ANY, _OPTIONS],
    optional=1,
    constants=(1,),
    exact=(0,),
    nullable=True,
    rule=_parsed,
    shown_arguments=1,
)
define("to_json", [(*CONTAINERS, VARIANT), _OPTIONS], STRING, optional=1, nullable=True, shown_arguments=1)
define("to_csv to_xml", [t.StructType, _OPTIONS], STRING, optional=1, nullable=True, shown_arguments=1)
define(
    "schema_of_json schema_of_csv schema_of_xml",
    [STRING, _OPTIONS],
    STRING,
    exact=(0,),
    optional=1,
    constants=(0,),
    nullable=False,
    rule=_constant_document,
    shown_arguments=1,
)

define("parse_json try_parse_json", [STRING], VARIANT, nullable=True, exact=(0,))
define("to_variant_object", [CONTAINERS], VARIANT, rule=_variant_object)
define("is_valid_variant", [VARIANT], BOOLEAN, traits=0)
define("is_variant_null", [VARIANT], BOOLEAN, nullable=False)
define("schema_of_variant", [VARIANT], STRING, nullable=True)
define(
    "variant_get try_variant_get",
    [VARIANT, STRING, STRING],
    VARIANT,
    optional=1,
    constants=(2,),
    nullable=True,
    rule=_variant_get,
    shown_arguments=2,
)
