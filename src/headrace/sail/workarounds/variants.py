"""VARIANT. Sail parses fractions as doubles, casts by other rules than Spark, and prints otherwise."""

from __future__ import annotations

from pyspark.sql import types as t

from headrace.analyzer.plan.expressions import Expr
from headrace.analyzer.session import needs_spark
from headrace.analyzer.types.kinds import BOOLEAN, DATETIME_TYPES, STRING, VARIANT, shown
from headrace.sail.build import SESSION, Rules, call, calling, cast, failure, only_sails, shared
from headrace.sail.kernel_calls import kernel
from headrace.sail.kernels import variant_columns, variant_schemas, variants
from headrace.sail.workarounds.casts import converted_or_null
from headrace.sail.workarounds.json_structs import as_text, each_part

#: A fraction, after what can stand before a value. In a string too, but that document is then no longer valid.
_FRACTION = r'("\s*:\s*|[,\[]\s*)(-?(?:0|[1-9][0-9]*)\.[0-9]+)'
#: A number with an exponent or too many digits, -0, or a fraction as a key. A mark of our own. A document that is
#: no object or array, after which Sail overlooks more text.
_BEYOND_SAIL = (
    r"[:,\[]\s*(?:-?(?:[0-9.]+[eE]|[0-9]{19}|[0-9.]{39})|-0[^.0-9])|,\s*-?[0-9.]+\s*:|\x7f|\\u007[fF]|^\s*[^\s{\[]"
)
_FROM_TEXT = (t.NumericType, t.BooleanType, *DATETIME_TYPES)


def _parse_json(term: Expr) -> Expr:
    def parsed(text: Expr) -> Expr:
        exact = kernel(variants.parse_json, VARIANT, text, fails=term.op == "parse_json")
        # Sail would parse a constant while it plans, and fail in a branch that is not taken.
        if text.is_constant:
            return exact
        marked = call("regexp_replace", text, _FRACTION, f'${{1}}"{variant_columns.NUMBER_MARK}${{2}}"')
        quick = kernel(variant_columns.with_decimals, VARIANT, call("try_parse_json", marked))
        return call("coalesce", call("when", call("not", call("rlike", text, _BEYOND_SAIL)), quick), exact)

    return shared(term.args[0], parsed)


def _variant_get(term: Expr) -> Expr:
    found = _at(*term.args)
    if term.type == VARIANT and found.op == "variant_get":  # Sail's result fits no other in a CASE, array or union.
        return kernel(variant_columns.in_usual_form, VARIANT, found)
    return _converted(found, term.type, fails=term.op == "variant_get")


def _at(variant: Expr, path: Expr) -> Expr:
    """Sail takes only a constant path, and fewer keys than Spark unless they are in quotes."""
    steps = variants.steps_of(path.text or "")
    if steps is None or any(step == "" or {'"', "\\"} & set(str(step)) for step in steps):
        return kernel(variants.variant_at, VARIANT, variant, path)
    quoted = "".join(f"[{step}]" if isinstance(step, int) else f'["{step}"]' for step in steps)
    return only_sails("variant_get", VARIANT, variant, f"${quoted}") if steps else variant


def _cast(term: Expr) -> Expr:
    """A bad value is an error outside ANSI mode too."""
    if (variant := term.args[0]).type != VARIANT or term.type == VARIANT:
        return variant if variant.type == VARIANT else term
    if variant.op == "python" and variant.value.message.function_name.startswith("in_usual_form"):
        (variant,) = variant.args  # A cast takes either form.
    return _converted(variant, term.type, fails=term.op == "cast")


def _converted(variant: Expr, to: t.DataType, *, fails: bool) -> Expr:
    def texts(known: Expr) -> Expr:
        shape, zone = as_text(to, _FROM_TEXT), SESSION.get().time_zone
        exact = kernel(variants.cast_variants, shape, known, to=to, zone=zone, fails=fails)
        return call("coalesce", *_plain_texts(known, to), exact) if shape == STRING else exact

    def parsed(text: Expr, kind: t.DataType) -> Expr:
        if not fails:
            return converted_or_null(text, kind)
        advice = f'` cannot be cast into "{shown(kind)}". Use `try_variant_get` to get NULL instead.'
        error = call(
            "when", call("isnotnull", text), failure("INVALID_VARIANT_CAST", "The variant value `", text, advice)
        )
        return shared(converted_or_null(text, kind), lambda value: call("when", call("isnull", value), error, value))

    if to == VARIANT:
        return variant
    return shared(shared(variant, texts), lambda known: each_part(known, to, _FROM_TEXT, parsed)).known_as(to)


def _plain_texts(variant: Expr, to: t.DataType) -> list[Expr]:
    """The most common values need no kernel. Each is NULL for any other value."""
    found = [cast(only_sails("try_variant_get", STRING, variant, "$", "string"), STRING)]
    kinds = ["BIGINT"] * isinstance(to, t.NumericType | t.StringType)
    kinds += ["DECIMAL"] * isinstance(to, t.FractionalType | t.StringType)
    kinds += ["BOOLEAN"] * isinstance(to, t.BooleanType | t.StringType)
    if kinds:
        is_known = call("in", call("left", only_sails("schema_of_variant", STRING, variant), 7), *kinds)
        found.append(call("when", is_known, cast(only_sails("to_json", STRING, variant), STRING)))
    return found


def _to_json(term: Expr) -> Expr:
    if term.args[0].type != VARIANT:
        return term
    if term.args[1:]:
        raise needs_spark("`to_json` of a VARIANT with options")

    def printed(variant: Expr) -> Expr:
        exact = kernel(variants.variant_to_json, STRING, variant, zone=SESSION.get().time_zone)
        quick = call(
            "when", kernel(variant_columns.is_plain_json, BOOLEAN, variant), cast(term.having(variant), STRING)
        )
        # Sail writes the digits of an escape in lower case.
        return shared(quick, lambda text: call("when", call("not", call("contains", text, "\\u")), text, exact))

    return shared(term.args[0], printed)


def _merged_schema(term: Expr) -> Expr:
    schemas = kernel(variant_schemas.schema_of_variant, STRING, *term.args, as_json=True)
    return kernel(variant_schemas.merged_schemas, STRING, calling(term, "collect_set", schemas))


def with_outer_rows(generator: Expr) -> Expr:
    """Sail's `variant_explode_outer` gives no row for a value without entries."""
    if generator.op != "variant_explode_outer":
        return generator
    return call("inline_outer", kernel(variants.variant_entries, t.ArrayType(generator.type), *generator.args))


RULES: Rules = [
    ("parse_json try_parse_json", _parse_json),
    ("variant_get try_variant_get", _variant_get),
    ("cast try_cast", _cast),
    # Sail leaves out the entries that are NULL.
    ("to_variant_object", lambda term: kernel(variants.to_variant, VARIANT, *term.args)),
    ("to_json", _to_json),
    ("schema_of_variant", lambda term: kernel(variant_schemas.schema_of_variant, STRING, *term.args)),
    ("schema_of_variant_agg", _merged_schema),
    ("is_valid_variant", lambda term: kernel(variants.is_valid_variant, BOOLEAN, *term.args)),
]
