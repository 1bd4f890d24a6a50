"""Sail knows no collations. The analyzer has left only what kernels compute."""

from __future__ import annotations

from headrace.analyzer.plan.expressions import Expr
from headrace.analyzer.types.kinds import STRING
from headrace.plans.collations import collation_named
from headrace.sail.build import Rules
from headrace.sail.kernel_calls import kernel
from headrace.sail.kernels.collations import icu_sort_keys, in_lower_case


def _sort_key(term: Expr) -> Expr:
    collation = collation_named(term.args[1].value)
    language = "und" if collation.base == "UNICODE" else collation.base
    strength = 3 - collation.ignores_case - collation.ignores_accents
    return kernel(icu_sort_keys, STRING, term.args[0], locale=f"{language}-u-ks-level{strength}")


RULES: Rules = [
    ("icu_sort_key", _sort_key),
    ("in_lower_case", lambda term: kernel(in_lower_case, term.type, *term.args, operation=term.value)),
]
