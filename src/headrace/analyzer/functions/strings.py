"""Functions of text and bytes, and hashes."""

from __future__ import annotations

import re

from pyspark.sql import types as t

from headrace.analyzer.functions.table import ANY, Args, Call, call, define, first
from headrace.analyzer.naming import spelled
from headrace.analyzer.plan.expressions import CAN_FAIL, NONDETERMINISTIC, Expr, literal, new_id
from headrace.analyzer.types.collations import EXPLICIT, retyped
from headrace.analyzer.types.kinds import BINARY, BOOLEAN, DATETIME_TYPES, DOUBLE, INT, LONG, STRING, as_decimal
from headrace.analyzer.types.widening import common_type
from headrace.errors import HeadraceError
from headrace.plans.collations import collation_named, collations_in
from headrace.plans.types import contains_type

_TEXT_OR_BYTES = (STRING, BINARY)
_WORDS = t.ArrayType(STRING, False)
_TEXT_FOR_BYTES = {"concat": "spark.sql.function.concatBinaryAsString", "elt": "spark.sql.function.eltOutputAsString"}
_SIDES = {"trim": "BOTH", "ltrim": "LEADING", "rtrim": "TRAILING"}


def _concat(site: Call) -> Args | Expr:
    if not site.args:
        return literal("")
    if any(arg.has(t.ArrayType) for arg in site.args):
        return site.unified(site.args)
    return _all_text_or_all_bytes(site)


def _all_text_or_all_bytes(site: Call, start: int = 0) -> Args:
    gives_text = site.name in _TEXT_FOR_BYTES and site.session.setting(_TEXT_FOR_BYTES[site.name]) == "true"
    if all(arg.type == BINARY for arg in site.args[start:]) and not gives_text:
        return site.args
    return [*site.args[:start], *(site.taken(at, STRING) for at in range(start, len(site.args)))]


def _trim(site: Call) -> Args | Expr:
    """With two arguments, the characters come first."""
    if len(site.args) == 1:
        return site.args
    characters, text = site.args
    result = call("btrim", text, characters) if site.name == "trim" else call(site.name, characters, text)
    return site.named(result, f"TRIM({_SIDES[site.name]} {spelled(characters)} FROM {spelled(text)})")


def _pad(site: Call) -> Expr:
    text, length, *given = site.args
    kind = BINARY if all(arg.type == BINARY for arg in (text, *given)) else STRING
    filler = site.cast(given[0], kind) if given else literal(b"\0" if kind == BINARY else " ")
    padded = call(site.name, site.cast(text, kind), length, filler)
    return site.named(padded, Expr(site.name, padded.args))


def _overlay(site: Call) -> Args:
    if site.args[0].type != site.args[1].type and not any(arg.is_null for arg in site.args[:2]):
        raise site.mismatch("DATA_DIFF_TYPES", "the text and its replacement must both be strings, or both binary")
    return [*site.unified(site.args[:2]), *site.args[2:]]


def _like(site: Call) -> Args:
    """The engine knows only the backslash, so a pattern with another escape character is spelled anew."""
    text, pattern, *given = site.args
    escape = given[0].text if given else "\\"
    if escape is None or len(escape) != 1:
        raise HeadraceError("INVALID_ESCAPE_CHAR", "An ESCAPE character is a string literal of length one.")
    if pattern.text is not None:

        def respelled(found: re.Match[str]) -> str:
            if found[0][0] == escape and found[0][1:] not in ("_", "%", escape):
                raise HeadraceError(
                    "INVALID_FORMAT.ESC_IN_THE_MIDDLE" if found[0][1:] else "INVALID_FORMAT.ESC_AT_THE_END",
                    f"The format is invalid: '{pattern.text}'. The escape character comes before _, % or itself.",
                )
            return "\\" + found[0][-1] if found[0][-1] in "_%\\" else found[0][-1]

        return [text, literal(re.sub(rf"(?s){re.escape(escape)}.?|\\", respelled, pattern.text)).shown_as(pattern)]
    if escape != "\\":
        doubled = call("replace", pattern, "\\", "\\\\")
        pattern = site.apply("regexp_replace", doubled, rf"\x{{{ord(escape):X}}}(.)", "\\\\$1").shown_as(pattern)
    return [text, pattern]


def _matches(site: Call) -> Expr:
    """With a literal pattern, it fails on no row."""
    is_like = site.name in ("like", "ilike")
    result = call(site.name, *_like(site)) if is_like else call("rlike", *site.args)
    result = Expr(result.op, result.args, None, BOOLEAN, result.nullable, result.own * (result.args[1].op != "literal"))
    shown = Expr(site.name if is_like else site.name.upper(), tuple(site.args[:2]))
    has_escape = site.name == "like" and any(escape.text != "\\" for escape in site.args[2:])
    return site.named(result, f"{spelled(shown)} ESCAPE '{site.args[2].text}'" if has_escape else shown)


def _number_type(args: Args) -> t.DataType:
    """That of the numbers which a format such as `$99,999.99` describes."""
    whole, _, fraction = (args[1].text or "9" * 10).upper().replace("D", ".").partition(".")
    before, after = (sum(map(part.count, "09")) for part in (whole, fraction))
    return t.DecimalType(max(before + after, 1), after)


def _to_char(site: Call) -> Args | Expr:
    value, pattern = site.args
    if value.has(*DATETIME_TYPES):
        formatted = site.apply("date_format", value, pattern)
        return site.named(formatted, Expr("date_format", (value, pattern)))
    if value.type == BINARY:
        return _bytes_as_text(site, value, site.constant(pattern))
    value = site.taken(0, t.NumericType)
    return [site.cast(value, as_decimal(value.type) or t.DecimalType(30, 15)), pattern]


def _bytes_as_text(site: Call, value: Expr, form: Expr) -> Expr:
    function = {"base64": "base64", "hex": "hex", "utf-8": "decode"}.get((form.text or "").strip().lower())
    if function is None:
        message = f"`{site.name}` takes the format 'base64', 'hex' or 'utf-8' for BINARY, not {spelled(form)}."
        raise HeadraceError("INVALID_PARAMETER_VALUE.BINARY_FORMAT", message)
    result = site.apply(function, value, *[form] * (function == "decode"))
    return site.named(result, Expr(site.name if site.name == "to_varchar" else function, result.args))


def _from_position(site: Call) -> Args:
    if (position := site.args[3].integer) is not None and position < 1:
        raise site.mismatch("VALUE_OUT_OF_RANGE", f"the position must be positive, not {position}")
    return site.args


def _to_binary(site: Call) -> Args:
    form = site.args[-1].text if site.args[1:] and site.name == "to_binary" else None
    if form is not None and form.lower() not in ("hex", "utf-8", "utf8", "base64"):
        raise site.mismatch("INVALID_ARG_VALUE", f"the format is 'hex', 'utf-8' or 'base64', not '{form}'")
    return site.args


def _encrypted(site: Call) -> Expr:
    """Without an initialization vector, each mode but ECB draws one."""
    mode, vector = site.args[2], site.args[4]
    is_fixed = (mode.text or "").upper() == "ECB" or not any(part.value in ("", b"") for part in vector.parts())
    return Expr(
        site.name,
        tuple(site.args),
        None if is_fixed else new_id(),
        BINARY,
        True,
        CAN_FAIL | NONDETERMINISTIC * (not is_fixed),
    )


def _random_text(site: Call) -> Args:
    if site.args[1:] and not site.args[1].has(t.IntegerType, t.LongType, t.NullType):
        raise site.wrong_type(1, "INT or BIGINT")
    return [literal(0).shown_as(arg) if arg.is_null else arg for arg in site.args]


def _collation_of(site: Call) -> str:
    return next(collations_in(site.taken(0, t.StringType).type))


def _collate(site: Call) -> Expr:
    value, written = site.args
    if not value.has(t.StringType, t.NullType):
        raise site.wrong_type(0, "STRING")
    kind = t.StringType(collation_named(written.text or "").name)
    return retyped(site.cast(value, STRING), kind, EXPLICIT)


def _hashable(site: Call) -> Args:
    if any(contains_type(arg.type, t.MapType) for arg in site.args):
        raise site.mismatch("HASH_MAP_TYPE", "a map cannot be hashed")
    if any(contains_type(arg.type, t.VariantType) for arg in site.args):
        raise site.mismatch("HASH_VARIANT_TYPE", "a VARIANT cannot be hashed")
    return site.args


def _concat_type(args: Args) -> t.DataType:
    return (
        (common_type((arg.type for arg in args), True) or args[0].type)
        if args[0].has(t.ArrayType, t.BinaryType)
        else STRING
    )


define("collate", [ANY, STRING], constants=(1,), rule=_collate)
define("collation", [ANY], rule=lambda site: literal(f"SYSTEM.BUILTIN.{_collation_of(site)}"))
define("upper=ucase lower=lcase initcap quote", [STRING], STRING, traits=0)
define("soundex", [STRING], STRING, exact=(0,), traits=0)
define("length=len=char_length=character_length bit_length octet_length", [_TEXT_OR_BYTES], INT, traits=0)
define("ascii", [STRING], INT, traits=0)
define("chr=char", [LONG], STRING)
define("space", [INT], STRING)
define("repeat", [STRING, INT], STRING)
define("trim ltrim rtrim", [STRING, STRING], STRING, optional=1, rule=_trim, traits=0)
define("btrim", [STRING, STRING], STRING, optional=1, traits=0)
define("lpad rpad", [_TEXT_OR_BYTES, INT, _TEXT_OR_BYTES], first, optional=1, rule=_pad)
define("substring=substr", [_TEXT_OR_BYTES, INT, INT], first, defaults=(2**31 - 1,), traits=0)
define("left", [_TEXT_OR_BYTES, INT], first, traits=0)
define("right", [STRING, INT], STRING, traits=0)
define("overlay", [_TEXT_OR_BYTES, _TEXT_OR_BYTES, INT, INT], first, defaults=(-1,), rule=_overlay)
define("substring_index", [STRING, STRING, INT], STRING)
define("split_part", [STRING, STRING, INT], STRING)
define("replace", [STRING] * 3, STRING, defaults=("",), traits=0)
define("translate", [STRING] * 3, STRING)
define("concat", [ANY], _concat_type, repeats=True, optional=1, rule=_concat, traits=0)
define(
    "concat_ws",
    [STRING, (STRING, t.ArrayType(STRING))],
    STRING,
    repeats=True,
    optional=1,
    nullable=lambda args: args[0].nullable,
    traits=0,
)
define("elt", [INT, ANY], lambda a: a[1].type, repeats=True, nullable=True, rule=lambda s: _all_text_or_all_bytes(s, 1))
define("instr find_in_set", [STRING, STRING], INT, traits=0)
define("locate=position=charindex", [STRING, STRING, INT], INT, defaults=(1,))
define("levenshtein", [STRING, STRING, INT], INT, optional=1)
define("contains startswith endswith", [_TEXT_OR_BYTES] * 2, BOOLEAN, rule=_all_text_or_all_bytes, traits=0)
define("luhn_check", [STRING], BOOLEAN)
define("is_valid_utf8", [_TEXT_OR_BYTES], BOOLEAN)
define("make_valid_utf8 validate_utf8 try_validate_utf8", [_TEXT_OR_BYTES], STRING, nullable=True)
define("sentences", [STRING] * 3, t.ArrayType(_WORDS, False), defaults=("", ""), nullable=True)
define(
    "mask",
    [STRING] * 5,
    STRING,
    defaults=("X", "x", "n", None),
    constants=(1, 2, 3, 4),
    exact=(0, 1, 2, 3, 4),
    keywords=("str", "upperchar", "lowerchar", "digitchar", "otherchar"),
    nullable=True,
)
define("format_string=printf", [STRING, ANY], STRING, repeats=True, optional=1, nullable=lambda a: a[0].nullable)
define("format_number", [t.NumericType, (INT, STRING)], STRING, nullable=True)
define("to_number try_to_number", [STRING, STRING], _number_type, constants=(1,), nullable=True)
define("to_char=to_varchar", [ANY, STRING], STRING, rule=_to_char, label="to_char")
define(
    "randstr",
    [INT, ANY],
    STRING,
    optional=1,
    nullable=False,
    constants=(0,),
    rule=_random_text,
    traits=NONDETERMINISTIC,
)

define("like ilike", [STRING] * 3, BOOLEAN, optional=1, rule=_matches)
define("rlike=regexp=regexp_like", [STRING, STRING], BOOLEAN, rule=_matches)
define("split", [STRING, STRING, INT], _WORDS, defaults=(-1,))
define("regexp_replace", [STRING, STRING, STRING, INT], STRING, defaults=(1,), constants=(3,), rule=_from_position)
define("regexp_extract", [STRING, STRING, INT], STRING, defaults=(1,))
define("regexp_extract_all", [STRING, STRING, INT], t.ArrayType(STRING), defaults=(1,))
define("regexp_substr", [STRING, STRING], STRING, nullable=True)
define("regexp_count", [STRING, STRING], INT, nullable=True)
define("regexp_instr", [STRING, STRING, INT], INT, defaults=(0,))

define("encode", [STRING, STRING], BINARY, nullable=True)
define("base64", [BINARY], STRING)
define("unbase64", [STRING], BINARY)
define("to_binary try_to_binary", [STRING, STRING], BINARY, optional=1, constants=(1,), nullable=True, rule=_to_binary)
define("url_encode url_decode try_url_decode", [STRING], STRING, nullable=True)
define("parse_url try_parse_url", [STRING] * 3, STRING, optional=1, nullable=True)

define("md5 sha1=sha", [BINARY], STRING, traits=0)
define("sha2", [BINARY, INT], STRING, nullable=True)
define("crc32", [BINARY], LONG)
define("hash", [ANY], INT, repeats=True, nullable=False, rule=_hashable)
define("xxhash64", [ANY], LONG, repeats=True, nullable=False, rule=_hashable)
_CIPHER = [BINARY, BINARY, STRING, STRING, BINARY]
define("aes_encrypt", [*_CIPHER, BINARY], BINARY, defaults=("GCM", "DEFAULT", "", ""), nullable=True, rule=_encrypted)
define("aes_decrypt try_aes_decrypt", _CIPHER, BINARY, defaults=("GCM", "DEFAULT", ""), nullable=True)

define("xpath", [STRING, STRING], t.ArrayType(STRING), constants=(1,), exact=(0, 1), nullable=True)
for _suffix, _kind in {
    **{"boolean": BOOLEAN, "short": t.ShortType(), "int": INT, "long": LONG, "float": t.FloatType()},
    **{"double": DOUBLE, "number": DOUBLE, "string": STRING},
}.items():
    define(f"xpath_{_suffix}", [STRING, STRING], _kind, constants=(1,), exact=(0, 1), nullable=True)
