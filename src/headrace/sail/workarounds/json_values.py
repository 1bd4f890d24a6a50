"""Paths into JSON text and VARIANT."""

from __future__ import annotations

import re

from pyspark.sql import types as t

from headrace.analyzer.functions.documents import in_any_case, path_of
from headrace.analyzer.plan.expressions import Expr
from headrace.analyzer.session import needs_spark
from headrace.analyzer.types.kinds import (
    INT,
    STRING,
)
from headrace.errors import unsupported
from headrace.sail.build import (
    Rules,
    call,
    in_python,
    shared,
)

_DOUBLE_DIGITS = 15
#: Values that Spark, which parses and writes them anew, may spell otherwise than the document does.
_RESPELLED = (
    r"(?s)^[\[{].*(?:\s|\\|[0-9][.eE]|-0)|^-0$"
    r"|^-?(?:[0-9.]+[eE][-+]?[0-9]+$|[0-9]{8,}\.|0\.000|[0-9]+\.(?:[0-9]+0$|[0-9]{9}))"
)


def _path(term: Expr) -> Expr:
    """`value:a.b[0]` on a string, where a name outside brackets matches in any case."""
    path = path_of(term.value)
    if path.count("[*]") > 1:
        raise unsupported("more than one `[*]` in a `:` path", "Use from_json.")

    def found(document: Expr) -> Expr:
        respelled = document
        for pattern, key in in_any_case(term.value):
            respelled = call("regexp_replace", respelled, pattern, key)
        if "[*]" in path:
            return in_python("json_at", STRING, respelled, path, True)
        return call(
            "coalesce", *(_as_spark_writes(call("get_json_object", text, path)) for text in (document, respelled))
        )

    return shared(term.args[0], found)


def _as_spark_writes(term: Expr) -> Expr:
    """Sail gives a value as it is written, has no `[*]`, and follows a computed path for one step only."""
    path = term.args[1].text
    if path and path.count("[*]") > 1:
        raise needs_spark("more than one `[*]` in a JSON path")
    if path is None or "[*]" in path:
        return in_python("json_at", STRING, *term.args, False)

    def respelled(document: Expr) -> Expr:
        exact, found = in_python("json_at", STRING, document, path, False), call(term.op, _readable(document), path)
        return shared(found, lambda known: call("when", call("rlike", known, _RESPELLED), exact, known))

    return shared(term.args[0], respelled)


def _with_null_items(term: Expr) -> Expr:
    """JSON's null is the text `null` where it is an array's item or the whole document, and NULL as a field."""
    if not re.fullmatch(r"[^*]*(\$|[0-9]\])", term.args[1].text or ""):
        return _as_spark_writes(term)

    def found(document: Expr) -> Expr:
        exact = in_python("json_at", STRING, document, term.args[1], False)
        usual = _as_spark_writes(term.having(document, term.args[1]))
        return call("coalesce", usual, call("when", call("contains", document, "null"), exact))

    return shared(term.args[0], found)


def _readable(document: Expr) -> Expr:
    """Sail finds values in a document that breaks off after them, and none in one with single quotes."""
    is_odd = call("and", call("isnotnull", document), call("isnull", call("json_array_length", document)))
    return call("when", is_odd, in_python("standard_json", STRING, document), document).known_as(STRING)


def _as_number(term: Expr) -> Expr:
    """A number that is cast at once needs no respelling, which saves the call to Python."""
    to = term.type
    is_double = isinstance(to, t.DoubleType) or (isinstance(to, t.DecimalType) and to.precision <= _DOUBLE_DIGITS)
    return term.having(_as_written(term.args[0])) if is_double else term


def _as_written(value: Expr) -> Expr:
    if value.op == "coalesce":
        return value.having(*map(_as_written, value.args))
    if value.op == "let":
        return value.having(value.args[0], _as_written(value.args[1]))
    is_respelled = value.op == "when" and [part.text for part in value.args[0].args[1:]] == [_RESPELLED]
    return value.args[2] if is_respelled else value


def _array_length(term: Expr) -> Expr:
    """Sail counts an object's keys too."""
    return call("when", call("rlike", term.args[0], r"^\s*\["), term.having(_readable(term.args[0]))).known_as(INT)


def _object_keys(term: Expr) -> Expr:
    return term.having(*map(_readable, term.args))


BEFORE_CASTS: Rules = [("cast try_cast", _as_number)]
RULES: Rules = [
    (":", _path),
    ("get_json_object", _with_null_items),
    ("json_array_length", _array_length),
    ("json_object_keys", _object_keys),
]
