"""Reading `dbutils.notebook.exit` calls in a cell's syntax tree."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from headrace.errors import Place, Problem


def exit_warnings(tree: ast.Module, place: Place) -> Iterator[Problem]:
    """One for each exit that a broad handler would catch on Databricks."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Try) and any(map(_catches_everything, node.handlers)):
            for call in _exits_within(node.body):
                message = (
                    "Here this exit ends the notebook and `except Exception` does not run; Databricks is reported "
                    "to run the handler. Move the exit below the try statement."
                )
                yield Problem("EXIT_INSIDE_TRY", message, replace(place, line=call.lineno), "warning")


def always_exits(statements: list[ast.stmt]) -> bool:
    return any(map(_always_exits, statements))


def _always_exits(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value):
            return _is_exit(value)
        case ast.If(body=body, orelse=orelse):
            return always_exits(body) and always_exits(orelse)
        case ast.With(body=body):
            return always_exits(body)
        case ast.Try(body=body, orelse=orelse, finalbody=finalbody):
            return always_exits([*body, *orelse, *finalbody])
    return False


def _is_exit(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Attribute(attr="exit", value=ast.Attribute(attr="notebook"))):
            return True
    return False


def _exits_within(statements: list[ast.stmt]) -> Iterator[ast.Call]:
    for statement in statements:
        yield from (node for node in ast.walk(statement) if isinstance(node, ast.Call) and _is_exit(node))


def _catches_everything(handler: ast.ExceptHandler) -> bool:
    caught = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    return any(kind is None or ast.unparse(kind) in ("Exception", "BaseException") for kind in caught)
