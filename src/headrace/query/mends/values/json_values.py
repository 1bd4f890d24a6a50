"""JSON text and VARIANT."""

from __future__ import annotations

import re

from pyspark.sql import types as t
from sqlglot import exp

from headrace.errors import unsupported
from headrace.plans.types import contains_type
from headrace.query.mends.terms import Term, call

_MILLISECONDS = {
    "timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
    "timestampNTZFormat": "yyyy-MM-dd'T'HH:mm:ss.SSS",
}


def _path(term: Term) -> Term:
    """`value:a.b[0]`. On a string, a name outside brackets matches in any case."""
    (value,), steps = term.args, term.value.expressions[1:]
    path = "$" + "".join(map(_step, steps))
    if not value.has(t.StringType):
        return call("variant_get", value, path)
    respelled = value
    for step in steps:
        if isinstance(step, exp.JSONPathKey) and not step.args.get("quoted"):
            key = f'"{step.name}":'
            respelled = call("regexp_replace", respelled, rf'(?i)"{re.escape(step.name)}"\s*:', key)
    return call("coalesce", call("get_json_object", value, path), call("get_json_object", respelled, path))


def _step(step: exp.Expr) -> str:
    if isinstance(step, exp.JSONPathKey) and "'" not in step.name:
        return f".{step.name}" if step.name.isidentifier() else f"['{step.name}']"
    if isinstance(step.this, int | exp.JSONPathWildcard):
        return f"[{step.this if isinstance(step.this, int) else '*'}]"
    raise unsupported("this kind of step in a `:` path")


def _to_json(term: Term) -> Term:
    kind = term.args[0].type if term.args else None
    if kind is None or not contains_type(kind, (t.TimestampType, t.TimestampNTZType)):
        return term
    given = term.args[1].args if len(term.args) > 1 else ()
    if len(term.args) > 1 and term.args[1].op != "map":
        return term
    named = {(key.text or "").lower() for key in given[::2]}
    added = [part for key, value in _MILLISECONDS.items() if key.lower() not in named for part in (key, value)]
    return term.having(term.args[0], call("map", *given, *added))


DATABRICKS_RULES = [([":"], _path)]
RULES = [(["to_json"], _to_json)]
