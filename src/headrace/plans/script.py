"""SQL text of several statements."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import groupby

from sqlglot.tokenizer_core import TokenType

from headrace.errors import HeadraceError, Place, Problem
from headrace.plans.cursor import SqlSyntaxError, tokenize
from headrace.plans.statements import parse_statement


@dataclass(frozen=True)
class ScriptStatement:
    text: str
    line: int

    def line_of(self, error: HeadraceError) -> int:
        """Where in the file an error of this statement is."""
        return self.line + (error.line - 1 if isinstance(error, SqlSyntaxError) else 0)


def split_script(text: str, first_line: int = 1) -> list[ScriptStatement]:
    """Text with an unclosed quote, or a BEGIN ... END block, stays whole, so that none of it runs."""
    try:
        tokens = tokenize(text)
    except SqlSyntaxError:
        return [ScriptStatement(text, first_line)]
    statements, line, counted = [], first_line, 0
    for is_separator, group in groupby(tokens, lambda token: token.token_type == TokenType.SEMICOLON):
        if is_separator:
            continue
        own = list(group)
        if own[0].token_type == TokenType.BEGIN:
            return [ScriptStatement(text[own[0].start :], first_line + text.count("\n", 0, own[0].start))]
        line, counted = line + text.count("\n", counted, own[0].start), own[0].start
        statements.append(ScriptStatement(text[own[0].start : own[-1].end + 1], line))
    return statements


def check_script(text: str, file: str, first_line: int = 1) -> list[Problem]:
    """Each statement that is malformed or that Headrace refuses. Names are not looked up."""
    problems = []
    for statement in split_script(text, first_line):
        try:
            parse_statement(statement.text)
        except HeadraceError as error:
            problems.append(error.as_problem(Place(file, statement.line_of(error))))
    return problems
