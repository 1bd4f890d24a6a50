"""Letters of a pattern that Sail parses otherwise than Spark."""

from __future__ import annotations

from pyspark.sql import types as t

from headrace.analyzer.plan.expressions import Expr, literal
from headrace.analyzer.types.kinds import STRING, TIMESTAMP
from headrace.sail.build import SESSION, Rules, call, failure, shared
from headrace.sail.workarounds.legacy_dates import PARSERS, POLICY, TOKEN

_LONG_MONTHS = "january|february|march|april|june|july|august|september|october|november|december"
_ZONE_NAME = r"\b[A-Z]{2,4}T\b|[a-z]/[A-Z]"


def parsed(term: Expr) -> Expr:
    if len(term.args) != 2 or (pattern := term.args[1].text) is None or not term.args[0].has(t.StringType):
        return term
    text, tokens = term.args[0], [found[0] for found in TOKEN.finditer(pattern)]
    letters = {token[0] for token in tokens}
    if SESSION.get().setting(POLICY) != "legacy" and "[" not in tokens:
        # Sail takes short and long names of months for each other.
        if {"MMM", "LLL"} & set(tokens):
            text = _spoiled(text, f"(?i){_LONG_MONTHS}", if_found=True)
        elif {"MMMM", "LLLL"} & set(tokens):
            text = _spoiled(text, f"(?i)may|{_LONG_MONTHS}", if_found=False)
        if "yy" in tokens and not letters & set("XxZzOV"):  # Sail takes a sign before it.
            text = _spoiled(text, f"([^+-]*[+-]){{{sum(map(pattern.count, '+-')) + 1}}}", if_found=True)
    if letters & set("hK") and not letters & set("aHk"):
        text, pattern = call("concat", "AM ", text), f"a {pattern}"
    if "z" in letters:
        with_offset = "".join("XXX" if token[0] == "z" else token for token in tokens)
        return shared(text, lambda known: _with_zone(term, known, pattern, with_offset))
    if "DD" in tokens:  # Sail takes only two digits.
        wider = "".join("DDD" if token == "DD" else token for token in tokens)
        return shared(text, lambda known: call("when", _fits(known, wider), *_by(term, known, wider, pattern)))
    return term.having(text, literal(pattern))


def _fits(text: Expr, pattern: str) -> Expr:
    return call("isnotnull", call("try_to_timestamp", text, pattern).known_as(TIMESTAMP))


def _by(term: Expr, text: Expr, *patterns: str) -> list[Expr]:
    return [term.having(text, literal(pattern)) for pattern in patterns]


def _spoiled(text: Expr, names: str, *, if_found: bool) -> Expr:
    def checked(known: Expr) -> Expr:
        return call("when", call("==", call("rlike", known, names), if_found), call("concat", known, "?"), known)

    return shared(text, checked).known_as(STRING)


def _with_zone(term: Expr, text: Expr, pattern: str, with_offset: str) -> Expr:
    """Under `z`, Sail reads no offset, and few of the names that Java knows."""
    refusal = failure("NOT_SUPPORTED", "The embedded engine lacks the zone of '", text, "'. Use `--engine spark`.")
    is_named = call("and", call("not", _fits(text, pattern)), call("rlike", text, _ZONE_NAME))
    by_offset, by_name = _by(term, text, with_offset, pattern)
    return call("when", _fits(text, with_offset), by_offset, is_named, refusal, by_name)


RULES: Rules = [(f"{PARSERS} to_timestamp_ntz", parsed)]
