"""String and conditional functions that the engine lacks or gets wrong."""

from __future__ import annotations

from pyspark.sql import types as t

from headrace.query.mends.terms import DOUBLE, STRING, Term, call, cast, function
from headrace.query.mends.values import coercion, decimals


def _initcap(term: Term) -> Term:
    """Only a space starts a word."""

    def capitalised(word: Term) -> Term:
        return call("concat", call("upper", call("substring", word, 1, 1)), call("substring", word, 2))

    words = call("split", call("lower", *term.args), " ")
    return call("array_join", call("transform", words, function("__word", lambda: STRING, capitalised)), " ")


def _format_number(term: Term) -> Term:
    """The engine would round the nearest double."""
    if len(term.args) != 2 or not term.args[0].has(t.DecimalType) or term.args[1].integer is None:
        return term
    return term.having(cast(decimals.rounded(call("bround", *term.args)), DOUBLE), term.args[1])


def _substring(term: Term) -> Term:
    """A negative length gives an empty string, not an error."""
    if len(term.args) != 3 or (term.args[2].integer or -1) > 0:
        return term
    length = call("when", call("<", term.args[2], 0), 0, term.args[2])
    return term.having(*term.args[:2], length)


def _decode(term: Term) -> Term:
    if len(term.args) < 3:
        return term
    subject, *rest = term.args
    tests = [coercion.compared(call("<=>", subject, key)) for key in rest[:-1:2]]
    pairs = [part for pair in zip(tests, rest[1::2], strict=True) for part in pair]
    return coercion.one_of(call("when", *pairs, *rest[len(pairs) :]))


RULES = [
    (["initcap"], _initcap),
    (["format_number"], _format_number),
    (["decode"], _decode),
    (["substring", "substr"], _substring),
]
