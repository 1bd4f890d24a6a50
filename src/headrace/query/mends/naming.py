"""The name that Spark gives a result column that has no alias."""

from __future__ import annotations

from sqlglot import exp

from headrace.plans.dialect import to_sql
from headrace.query.mends.functions import ARITHMETIC, COMPARISONS
from headrace.query.mends.terms import Term

_INFIX = {op: op for op in ARITHMETIC | COMPARISONS} | {"==": "=", "and": "AND", "or": "OR", "div": "div"}
#: By function and number of arguments: the default of the next, which Spark spells out.
_DEFAULTS = {
    **dict.fromkeys([("round", 1), ("bround", 1)], "0"),
    **dict.fromkeys([("percentile_approx", 2), ("approx_percentile", 2)], "10000"),
    **dict.fromkeys([("regexp_replace", 3), ("regexp_extract", 2), ("percentile", 2)], "1"),
    **dict.fromkeys([("from_unixtime", 1), ("unix_timestamp", 1)], "yyyy-MM-dd HH:mm:ss"),
    **dict.fromkeys([("months_between", 2), ("sort_array", 1)], "true"),
    ("split", 2): "-1",
}
_WITH_HIDDEN_ARGUMENTS = ("first", "last", "to_json", "from_json")


def column_name(term: Term) -> str:
    bare = term
    while bare.op in ("cast", "try_cast"):
        bare = bare.args[0]
    if bare.op in ("column", "alias"):
        return str(bare.value[-1])
    return str(term.args[1].value) if term.op == "item" and term.value else _spelled(term)


def _spelled(term: Term) -> str:
    op, args = term.op, [_spelled(arg) for arg in term.args]
    if op == "!=":
        return f"(NOT ({args[0]} = {args[1]}))"
    if op in _INFIX and len(args) > 1:
        return "(" * (len(args) - 1) + args[0] + "".join(f" {_INFIX[op]} {arg})" for arg in args[1:])
    match op:
        case "literal":
            is_word = term.value is None or isinstance(term.value, bool)
            return {None: "NULL", True: "true", False: "false"}[term.value] if is_word else str(term.value)
        case "column" | "variable" | ":" if op != ":" or not term.value.expressions:
            return str(term.value[-1])
        case ":":
            return str(term.value.expressions[-1].name)
        case "star":
            return "1"
        case "alias":
            return f"{args[0]} AS {term.value[0]}"
        case "cast" if term.args[0].text and term.value.typeName() in ("date", "timestamp"):
            return f"{term.value.typeName().upper()} '{args[0]}'"
        case "cast" | "try_cast":
            return f"{op.upper()}({args[0]} AS {term.value.simpleString().upper()})"
        case "not" | "negative":
            return f"({'NOT' if op == 'not' else '-'} {args[0]})"
        case "isnull" | "isnotnull":
            return f"({args[0]} IS {'NULL' if op == 'isnull' else 'NOT NULL'})"
        case "in":
            return f"({args[0]} IN ({', '.join(args[1:])}))"
        case "like":
            return f"{args[0]} LIKE {args[1]}"
        case "item":
            return f"{args[0]}.{args[1]}" if term.value else f"{args[0]}[{args[1]}]"
        case "when":
            tests = "".join(f" WHEN {test} THEN {value}" for test, value in zip(args[::2], args[1::2], strict=False))
            return f"CASE{tests}{f' ELSE {args[-1]}' if len(args) % 2 else ''} END"
        case "if":
            return f"(IF({', '.join(args)}))"
        case "subquery":
            return "scalarsubquery()"
        case "" if isinstance(term.source, exp.Expr):
            return to_sql(term.source)
        case "":
            return f"{term.value or ''}({', '.join(args)})"
    args = args[:1] if op in _WITH_HIDDEN_ARGUMENTS else args
    args += [_DEFAULTS[op, len(args)]] if (op, len(args)) in _DEFAULTS else []
    window = f" OVER ({', '.join(map(_spelled, term.clauses))})" * term.is_windowed
    return f"{'avg' if op == 'mean' and not isinstance(term.source, exp.Expr) else op}(" + (
        f"{'DISTINCT ' * term.is_distinct}{', '.join(args)}){window}"
    )
