"""Functions that Databricks has under a name of its own."""

from __future__ import annotations

from headrace.query.mends.terms import Term, call
from headrace.query.mends.values.coercion import one_of


def _charindex(term: Term) -> Term:
    return call("locate", *term.args)


DATABRICKS_RULES = [
    (["iff"], lambda term: one_of(call("when", *term.args))),
    (["getdate"], lambda _: call("current_timestamp")),
    (["charindex"], _charindex),
]
NAMES = [name for names, _ in DATABRICKS_RULES for name in names]
