"""XML. Sail's functions drop values and fail on NULL, so kernels arrange the text and Sail converts its leaves."""

from __future__ import annotations

from collections.abc import Mapping

from pyspark.sql import types as t

from headrace.analyzer.plan.expressions import Expr, literal
from headrace.analyzer.session import needs_spark
from headrace.analyzer.types.kinds import DATETIME_TYPES, INTERVALS, STRING
from headrace.plans.types import contains_type
from headrace.sail.build import SESSION, Rules, call, failure, shared
from headrace.sail.kernel_calls import kernel
from headrace.sail.kernels import xml, xpaths
from headrace.sail.workarounds.casts import converted, converted_or_null
from headrace.sail.workarounds.json_structs import as_text, each_part
from headrace.sail.workarounds.text_options import FORMATS, WRITTEN_TIMESTAMP, is_on, moment_of_text, options_of

_FROM_TEXT = (t.NumericType, t.BooleanType, *DATETIME_TYPES)
_UNKNOWN = (t.BinaryType, t.VariantType, *INTERVALS)
_FOLLOWED = {
    "rowtag",
    "attributeprefix",
    "valuetag",
    "nullvalue",
    "ignoresurroundingspaces",
    "excludeattribute",
    "mode",
}
_XPATH_TYPES = "boolean short int long float double number string"
_WRITTEN_AS = {
    "date": "yyyy-MM-dd",
    "timestamp": WRITTEN_TIMESTAMP,
    "timestamp_ntz": "yyyy-MM-dd'T'HH:mm:ss.SSS",
}


def _checked(term: Expr, given: Mapping[str, str], kind: t.DataType) -> xml.XmlOptions:
    formats = () if term.op == "schema_of_xml" else FORMATS.values()
    if unknown := sorted(given.keys() - {*_FOLLOWED, *formats}):
        raise needs_spark(f"the option `{unknown[0]}` of `{term.op}`")
    if (mode := given.get("mode", "permissive").lower()) not in ("permissive", "failfast"):
        raise needs_spark(f"the mode {mode.upper()} of `{term.op}`")
    if contains_type(kind, _UNKNOWN):
        raise needs_spark(f"`{term.op}` of a BINARY, a VARIANT or an interval")
    return xml.XmlOptions(
        row_tag=given.get("rowtag", "ROW"),
        prefix=given.get("attributeprefix", "_"),
        value_tag=given.get("valuetag", "_VALUE"),
        null=given.get("nullvalue"),
        trims=is_on(given, "ignoreSurroundingSpaces", True),
        has_attributes=not is_on(given, "excludeAttribute"),
        fails=mode == "failfast",
        is_case_sensitive=SESSION.get().is_case_sensitive,
        formatted=frozenset(name for name, option in FORMATS.items() if option in given),
    )


def _from_xml(term: Expr) -> Expr:
    given, kind = options_of(term, 2), term.type
    if "_corrupt_record" in (spelled := kind.simpleString()) or "array<array<" in spelled:
        raise needs_spark("`from_xml` with a corrupt-record column or an array of arrays")

    def parsed(text: Expr, to: t.DataType) -> Expr:
        if not isinstance(to, DATETIME_TYPES):
            return converted_or_null(text, to)
        # Spark would end the record here, and the kernel has read on.
        advice = (
            "' is no date or timestamp, which `from_xml` on the embedded engine needs. Run it with `--engine spark`."
        )
        refusal = call("when", call("isnotnull", text), failure("NOT_SUPPORTED", "'", text, advice))
        return shared(
            moment_of_text(text, to, given), lambda moment: call("when", call("isnull", moment), refusal, moment)
        )

    options = _checked(term, given, kind)
    texts = kernel(xml.from_xml, as_text(kind, _FROM_TEXT), term.args[0], to=kind, options=options)
    return shared(texts, lambda row: each_part(row, kind, _FROM_TEXT, parsed))


def _to_xml(term: Expr) -> Expr:
    given, kind = options_of(term, 1), term.args[0].type

    def printed(value: Expr, of: t.DataType) -> Expr:
        if not isinstance(of, DATETIME_TYPES):
            return converted(value, STRING)
        return call("date_format", value, given.get(FORMATS[of.typeName()], _WRITTEN_AS[of.typeName()]))

    texts = shared(term.args[0], lambda row: each_part(row, kind, _FROM_TEXT, printed))
    return kernel(xml.to_xml, STRING, texts, options=_checked(term, given, kind))


def _schema_of_xml(term: Expr) -> Expr:
    return kernel(xml.schema_of_xml, STRING, term.args[0], options=_checked(term, options_of(term, 1), STRING))


def _xpath(term: Expr) -> Expr:
    document, path = term.args
    if not path.text:
        return literal(None, term.type)
    return kernel(xpaths.xpath, term.type, document, path=path.text, gives=term.op.partition("_")[2])


RULES: Rules = [
    ("xpath " + " ".join(f"xpath_{kind}" for kind in _XPATH_TYPES.split()), _xpath),
    ("from_xml", _from_xml),
    ("to_xml", _to_xml),
    ("schema_of_xml", _schema_of_xml),
]
