"""Errors that the user raises carry Spark's condition."""

from __future__ import annotations

from headrace.query.mends.terms import STRING, Term, as_type, call, failure

_CONDITION = "USER_RAISED_EXCEPTION"


def _raise_error(term: Term) -> Term:
    return failure(_CONDITION, as_type(term.args[0], STRING)) if len(term.args) == 1 else term


def _assert_true(term: Term) -> Term:
    message = term.args[1] if len(term.args) > 1 else "The condition of assert_true is not true!"
    return call("when", term.args[0], None, failure(_CONDITION, message)) if term.args else term


RULES = [(["raise_error"], _raise_error), (["assert_true"], _assert_true)]
