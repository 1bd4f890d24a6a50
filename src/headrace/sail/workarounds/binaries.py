"""Functions of BINARY values: string functions, encodings and AES. In hexadecimal, each byte is two characters."""

from __future__ import annotations

from collections.abc import Callable

from headrace.analyzer.plan.expressions import NONDETERMINISTIC, Expr, literal
from headrace.analyzer.types.kinds import BINARY, BOOLEAN, LONG, STRING
from headrace.sail.build import SESSION, Rule, Rules, call, cast, failure, shared
from headrace.sail.kernel_calls import kernel
from headrace.sail.kernels import binaries, ciphers

_BASE64 = "^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}(?:==)?|[A-Za-z0-9+/]{3}=?)?$"
_JAVAS_BASE64 = "^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}(?:==+)?|[A-Za-z0-9+/]{3}=*)?$"
#: Sail fails on this, as on any lone character.
_NO_BASE64 = "A"


def as_hex(value: Expr) -> Expr:
    return call("hex", value) if value.type == BINARY else value


def from_hex(digits: Expr) -> Expr:
    """Sail's `unhex` takes no string view."""
    return call("unhex", cast(digits, STRING))


def _of_bytes(rule: Callable[[Expr], Expr]) -> Rule:
    return lambda term: rule(term) if term.args[0].type == BINARY else term


def _to_binary(term: Expr) -> Expr:
    """Sail lets bad input pass."""
    form = (term.args[1].text or "").lower() if term.args[1:] else "hex"

    def converted(text: Expr) -> Expr:
        if form == "hex":
            value = call("unhex", text)
        elif form == "base64":
            # Blanks do not count, except within the padding, which they spoil.
            bare = call("regexp_replace", text, r"(=)\s+(=)|[\x09-\x0D\x1C-\x20]", "${1}${1}${2}")
            value = shared(bare, lambda known: call("unbase64", call("when", call("rlike", known, _BASE64), known)))
        else:
            return cast(text, BINARY) if form in ("utf-8", "utf8") else literal(None, BINARY)
        if term.op == "try_to_binary":
            return value
        advice = f"' is not {form}. Use `try_to_binary` to get NULL instead."
        error = call("when", call("isnotnull", text), failure("CONVERSION_INVALID_INPUT", "The value '", text, advice))
        return shared(value, lambda known: call("when", call("isnull", known), error, known))

    return shared(term.args[0], converted)


def _unbase64(term: Expr) -> Expr:
    """Java passes over characters outside the alphabet and over spare padding, but not over half of `==`."""

    def decoded(bare: Expr) -> Expr:
        is_valid = call("rlike", bare, _JAVAS_BASE64)
        return term.having(call("when", is_valid, call("replace", bare, "=", ""), call("not", is_valid), _NO_BASE64))

    return shared(call("regexp_replace", term.args[0], "[^A-Za-z0-9+/=]", ""), decoded)


def _recoded(term: Expr) -> Expr:
    """Sail writes `?` for what a charset lacks, and orders bytes otherwise than Java."""
    knows_more, replaces = (
        SESSION.get().setting(f"spark.sql.legacy.{name}") == "true" for name in ("javaCharsets", "codingErrorAction")
    )
    exact = kernel(binaries.recoded, term.type, *term.args, knows_more=knows_more, replaces=replaces)
    if (term.args[1].text or "").lower() != "utf-8":
        return exact
    return term if term.op == "encode" else call("coalesce", call("try_validate_utf8", term.args[0]), exact)


def _encrypted(term: Expr) -> Expr:
    return kernel(ciphers.aes_encrypt, BINARY, *term.args, is_random=bool(term.own & NONDETERMINISTIC))


def _decrypted(term: Expr) -> Expr:
    return kernel(ciphers.aes_decrypt, BINARY, *term.args, fails=term.op == "aes_decrypt")


def _padded(term: Expr) -> Expr:
    return from_hex(call(term.op, *(as_hex(arg) if arg.type == BINARY else _in_digits(arg) for arg in term.args)))


def _in_digits(count: Expr) -> Expr:
    return call("*", cast(count, LONG), 2)


RULES: Rules = [
    ("reverse", _of_bytes(lambda term: kernel(binaries.reverse, BINARY, *term.args))),
    ("contains", _of_bytes(lambda term: kernel(binaries.contains, BOOLEAN, *term.args))),
    ("startswith endswith", _of_bytes(lambda term: term.having(*map(as_hex, term.args)))),
    ("left lpad rpad", _of_bytes(_padded)),
    ("is_valid_utf8", lambda term: call("when", call("isnotnull", term.args[0]), term)),
    ("to_binary try_to_binary", _to_binary),
    ("unbase64", _unbase64),
    ("encode decode", _recoded),
    ("aes_encrypt", _encrypted),
    ("aes_decrypt try_aes_decrypt", _decrypted),
]
