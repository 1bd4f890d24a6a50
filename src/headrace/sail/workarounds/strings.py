"""String and conditional functions that Sail lacks or gets wrong."""

from __future__ import annotations

import math
import re
from decimal import Decimal

from pyspark.sql import types as t

from headrace.analyzer.plan.expressions import Expr, literal
from headrace.analyzer.session import needs_spark
from headrace.analyzer.types.kinds import (
    BINARY,
    CONTAINERS,
    DOUBLE,
    INT,
    LONG,
    STRING,
)
from headrace.errors import HeadraceError
from headrace.plans.types import contains_type
from headrace.sail.build import (
    Rules,
    call,
    cast,
    each,
    is_ansi,
    shared,
)
from headrace.sail.kernel_calls import kernel
from headrace.sail.kernels import hashes, radixes, texts
from headrace.sail.workarounds import decimals, number_texts, urls
from headrace.sail.workarounds.binaries import as_hex, from_hex

_LONG_DIGITS, _DOUBLE_DIGITS = 18, 15
_TO_THE_END = 2**31 - 1
#: Letters whose title case is not their upper case.
_WITH_TITLE_CASE = r"[ßİ\u01c4-\u01cc\u01f1-\u01f3\u0587\u10d0-\u10ff\u1c90-\u1cbf\u1e9e\u1f80-\u1fff\ufb00-\ufb17]"
_PLAIN_SENTENCES = re.compile(r"[A-Za-z][A-Za-z ,]*(?:[.!?] +[A-Z][A-Za-z ,]*)*[.!?]?")


def _initcap(term: Expr) -> Expr:
    """Only a space starts a word."""

    def capitalised(word: Expr) -> Expr:
        return call("concat", call("upper", call("substring", word, 1, 1)), call("substring", word, 2))

    def by_letters(text: Expr) -> Expr:
        plain = cast(call("array_join", each(call("split", call("lower", text), " "), capitalised), " "), STRING)
        return call("when", call("rlike", text, _WITH_TITLE_CASE), kernel(texts.title_cased, STRING, text), plain)

    return shared(term.args[0], by_letters)


def _format_number(term: Expr) -> Expr:
    """Sail would round the nearest double. A negative number that rounds to zero keeps its sign."""
    is_double = term.args[0].has(t.DoubleType, t.FloatType)
    if not (term.args[0].has(t.DecimalType, t.LongType) or (is_double and term.args[1].integer is not None)):
        return term
    if (digits := term.args[1].integer) is None and not term.args[1].is_null:
        if not term.args[1].is_constant:
            raise needs_spark("`format_number` of a BIGINT or a decimal with a computed format")
        return term
    if digits is None or digits < 0:
        return term

    def signed(number: Expr) -> Expr:
        near = cast(decimals.rounded(call("bround", number, term.args[1])), DOUBLE)
        return call("when", call("<", number, 0), call("-", near, 1e-300), near)

    def by_size(number: Expr) -> Expr:
        size = call("abs", cast(number, DOUBLE))
        fits = call("<", size, 10.0 ** (_DOUBLE_DIGITS - digits))
        exact = kernel(texts.with_thousands, STRING, cast(number, DOUBLE) if is_double else number, digits=digits)
        if is_double:
            return call("when", call("not", fits), exact, cast(term.having(number, term.args[1]), STRING))
        return call("when", fits, cast(term.having(signed(number), term.args[1]), STRING), exact)

    return shared(cast(term.args[0], t.DecimalType(20, 0)) if term.args[0].type == LONG else term.args[0], by_size)


def _substring(term: Expr) -> Expr:
    """A negative length gives nothing, and a start before the text uses up some of the length."""
    text, start, length = term.args
    if text.type == BINARY:
        return _of_bytes(term)

    def part(text: Expr, start: Expr) -> Expr:
        # Sail reads a start of NULL as 1.
        known = text if start.integer is not None else call("when", call("isnotnull", start), text)
        if length.integer == _TO_THE_END:
            return call("substring", known, start)
        count = length
        if start.integer is None or start.integer < 0:
            before = call("least", call("+", call("length", text), start), 0)
            count = call("+", cast(length, LONG), call("when", call("<", start, 0), before, 0))
        return call("substring", known, start, _not_negative(count))

    if (start.integer or -1) > 0:
        return part(text, start)
    return shared(text, lambda known: shared(start, lambda at: part(known, at)))


def _of_bytes(term: Expr) -> Expr:
    start, length = (call("*", cast(number, LONG), 2) for number in term.args[1:])
    start = call("when", call(">", start, 0), call("-", start, 1), start)
    return from_hex(_substring(call("substring", as_hex(term.args[0]), start, length)))


def _not_negative(count: Expr) -> Expr:
    if (count.integer or -1) > 0:
        return count
    return shared(count, lambda known: call("when", call("<", known, 0), 0, known))


def _end(term: Expr) -> Expr:
    return term.having(term.args[0], _not_negative(term.args[1]), *term.args[2:])


def _characters(term: Expr) -> Expr:
    """Splitting by nothing gives no empty strings at the ends. The last part within a limit holds the rest."""
    _, pattern, limit = term.args
    if pattern.text:
        return term

    def parts(text: Expr) -> Expr:
        characters = call("array_remove", call("split", text, ""), "")
        rest = call("array", cast(call("substring", text, limit), STRING))
        limited = call("concat", call("slice", characters, 1, call("-", limit, 1)), rest)
        is_limited = call("and", call(">", limit, 0), call("<", limit, call("length", text)))
        cases = () if (limit.integer or 1) < 0 else (call("isnull", limit), None, is_limited, limited)
        split = call("when", *cases, call("==", text, ""), call("array", ""), characters)
        return (
            split
            if pattern.text == ""
            else call("when", call("==", pattern, ""), split, term.having(text, pattern, limit))
        )

    return shared(term.args[0], parts)


def _locate(term: Expr) -> Expr:
    """An empty string is found at 1 from any start, and a start of NULL finds nothing."""
    sought, text, start = term.args
    if start.integer == 1:
        return term.having(sought, text)
    is_empty = call("and", call("==", sought, ""), call(">", start, 0))
    return call(
        "when",
        call("isnull", start),
        0,
        call("or", call("isnull", sought), call("isnull", text)),
        None,
        is_empty,
        1,
        cast(term, INT),
    )


def _sentences(term: Expr) -> Expr:
    """Java breaks text by rules that Sail follows only for plain words."""
    if not term.args[0].is_null and not _PLAIN_SENTENCES.fullmatch(term.args[0].text or "?"):
        raise needs_spark("`sentences` of anything but a literal of plain words")
    return term


def _mask(term: Expr) -> Expr:
    """Beyond ASCII, Sail has other ideas of what a letter or a digit is."""
    signs = tuple(arg.text for arg in term.args[1:])
    if any(sign is not None and len(sign) != 1 for sign in signs):
        raise HeadraceError("DATATYPE_MISMATCH.INPUT_SIZE_NOT_ONE", "Each replacement in `mask` is one character.")

    def by_letters(text: Expr) -> Expr:
        exact, plain = kernel(texts.masked, STRING, text, signs=signs), term.having(text, *term.args[1:])
        return call("when", call("rlike", text, r"[^\x00-\x7f]"), exact, cast(plain, STRING))

    return shared(term.args[0], by_letters)


def _hash(term: Expr) -> Expr:
    """Spark hashes a decimal of up to 18 digits as its unscaled BIGINT. Sail hashes no containers."""
    values = []
    if any(contains_type(value.type, (t.YearMonthIntervalType, t.CalendarIntervalType)) for value in term.args):
        raise needs_spark(f"`{term.op}` of an interval of months")
    for value in term.args:
        if (
            value.has(*CONTAINERS, t.DayTimeIntervalType, t.NullType)
            or getattr(value.type, "precision", 0) > _LONG_DIGITS
        ):
            return kernel(hashes.hashed, term.type, *term.args, is_xxhash=term.op == "xxhash64")
        if isinstance(kind := value.type, t.DecimalType):
            value = cast(call("*", value, literal(Decimal(10**kind.scale))), LONG)
        values.append(value)
    if term.op == "xxhash64" and (varying := next((value for value in values if value.refs), None)):
        # A column with one value in a whole file is read as a scalar, and `xxhash64` of scalars alone makes Sail panic.
        # `hash` always gives an array, and a NULL changes no hash.
        murmur = Expr("hash", (varying,), None, INT, False)
        values.append(shared(murmur, lambda hashed: Expr("nullif", (hashed, hashed), None, INT, True)))
    return term.having(*values)


def _base64(term: Expr) -> Expr:
    """Spark breaks the text into lines of 76 characters."""
    lines = call("regexp_replace", term, "(.{76})", "${1}\r\n")
    return call("btrim", lines, "\r\n").known_as(STRING)


def _character(term: Expr) -> Expr:
    """Only the last byte of the code counts."""
    if 0 <= (term.args[0].integer or -1) < 256:
        return term
    return call("when", call("<", term.args[0], 0), "", term.having(call("pmod", term.args[0], 256)))


def _conv(term: Expr) -> Expr:
    """Sail's is right for plain digits below 2^63, between positive bases."""
    old, new = (base.integer or 0 for base in term.args[1:])

    def converted_number(text: Expr) -> Expr:
        exact = kernel(radixes.conv, STRING, text, *term.args[1:], is_ansi=is_ansi())
        if not 2 <= min(old, new) <= max(old, new) <= len(radixes.DIGITS):
            return exact
        digits = radixes.DIGITS[:old] + radixes.DIGITS[10:old].upper()
        is_plain = call("rlike", text, f"^[{digits}]{{1,{int(math.log(2**62, old))}}}$")
        return call("when", is_plain, cast(term.having(text, *term.args[1:]), STRING), exact)

    return shared(term.args[0], converted_number)


def _overlay(term: Expr) -> Expr:
    """What comes before the position, the replacement, and the rest. A negative length is that of the replacement."""
    _, replacement, position, length = term.args
    if term.type == STRING and (position.integer or 0) > 0 and length.integer == -1:
        return term.having(*term.args[:3])

    def replaced(text: Expr) -> Expr:
        end = call("+", position, call("when", call("<", length, 0), call("length", replacement), length))
        before = _substring(call("substring", text, 1, call("-", position, 1)))
        return call("concat", before, replacement, _substring(call("substring", text, end, _TO_THE_END)))

    return shared(term.args[0], replaced)


RULES: Rules = [
    ("base64", _base64),
    ("chr", _character),
    ("conv", _conv),
    ("parse_url try_parse_url", urls.as_written),
    ("left right lpad rpad", _end),
    ("split", _characters),
    *number_texts.RULES,
    ("quote", lambda term: call("concat", "'", call("replace", *term.args, "'", "\\'"), "'")),
    ("sentences", _sentences),
    ("mask", _mask),
    # Sail takes no seed, and PySpark always sends one.
    ("uuid", lambda term: term.having()),
    ("shuffle", lambda term: term.having(term.args[0])),
    ("hash xxhash64", _hash),
    ("initcap", _initcap),
    ("format_number", _format_number),
    ("substring", _substring),
    ("overlay", _overlay),
    ("locate", _locate),
]
