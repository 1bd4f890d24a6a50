"""Databricks SQL as sqlglot reads and writes it for us.

sqlglot's own Databricks dialect normalises for translation: `nvl` becomes `COALESCE`, formats are rewritten, casts
are added. The engine must get what the user wrote, so here a function call stays `exp.Anonymous`, as spelled.
"""

from __future__ import annotations

from typing import Any, ClassVar

from sqlglot import exp
from sqlglot.dialects.databricks import Databricks
from sqlglot.generator import Generator
from sqlglot.generators.databricks import DatabricksGenerator
from sqlglot.parsers.databricks import DatabricksParser
from sqlglot.tokenizer_core import TokenType

from headrace.plans.source_clauses import SourceClauses, SourceClausesParser, source_clauses_sql

_CALLS_WITH_KEYWORDS = ("CAST", "TRY_CAST", "EXTRACT", "TRIM", "SUBSTRING", "OVERLAY")
_TIMESTAMP_SUFFIX_DIGITS = 17


class QueryParser(SourceClausesParser):
    FUNCTIONS: ClassVar[dict[str, Any]] = {}
    FUNCTION_PARSERS: ClassVar[dict[str, Any]] = {
        **{name: DatabricksParser.FUNCTION_PARSERS[name] for name in _CALLS_WITH_KEYWORDS},
        "POSITION": lambda self: self._parse_position_call(),
    }
    NO_PAREN_FUNCTION_PARSERS: ClassVar[dict[str, Any]] = {
        name: DatabricksParser.NO_PAREN_FUNCTION_PARSERS[name] for name in ("ANY", "CASE")
    }
    NO_PAREN_FUNCTIONS: ClassVar[dict[TokenType, Any]] = {
        token: DatabricksParser.NO_PAREN_FUNCTIONS[token]
        for token in (
            TokenType.CURRENT_DATE,
            TokenType.CURRENT_TIMESTAMP,
            TokenType.CURRENT_USER,
            TokenType.SESSION_USER,
        )
    }
    ARRAY_CONSTRUCTORS: ClassVar[dict[str, Any]] = {}
    EXTRACT_FUNCTIONS: ClassVar[dict[str, Any]] = {}
    JOINS_HAVE_EQUAL_PRECEDENCE = False

    def _parse_position_call(self) -> exp.Expr:
        arguments = self._parse_csv(self._parse_bitwise)
        if self._match(TokenType.IN) and (text := self._parse_bitwise()):
            arguments.append(text)
        return exp.Anonymous(this="position", expressions=arguments)

    def _parse_primary(self) -> exp.Expr | None:
        primary = super()._parse_primary()
        if isinstance(primary, exp.Concat):
            return exp.Literal.string("".join(part.name for part in primary.expressions))
        return primary

    def _parse_version(self) -> exp.Version | None:
        """Also `table@v3` and `table@yyyyMMddHHmmssSSS`."""
        if not self._match(TokenType.PARAMETER):
            return super()._parse_version()
        text = self._curr.text
        self._advance()
        if text[:1].lower() == "v" and text[1:].isdecimal():
            return exp.Version(this="VERSION", expression=exp.Literal.number(text[1:]), kind="AS OF")
        if len(text) != _TIMESTAMP_SUFFIX_DIGITS or not text.isdecimal():
            self.raise_error("Expected v<version> or yyyyMMddHHmmssSSS after @", self._prev)
        moment = f"{text[:4]}-{text[4:6]}-{text[6:8]} {text[8:10]}:{text[10:12]}:{text[12:14]}.{text[14:]}"
        return exp.Version(this="TIMESTAMP", expression=exp.Literal.string(moment), kind="AS OF")

    def _parse_table_alias(self, *args: Any, **kwargs: Any) -> exp.TableAlias | None:
        if self._curr.token_type == TokenType.PARAMETER:
            return None
        return super()._parse_table_alias(*args, **kwargs)


_LEFT_AS_WRITTEN = (exp.Select, exp.From, exp.Table, exp.Pivot)


class QueryGenerator(DatabricksGenerator):
    TRANSFORMS: ClassVar[dict[Any, Any]] = {
        node: transform for node, transform in DatabricksGenerator.TRANSFORMS.items() if node not in _LEFT_AS_WRITTEN
    } | {SourceClauses: source_clauses_sql}
    EXPRESSIONS_WITHOUT_NESTED_CTES: ClassVar[set[Any]] = set()

    def kwarg_sql(self, expression: exp.Kwarg) -> str:
        name = exp.to_identifier(expression.this.name)
        return f"{self.sql(name)} => {self.sql(expression, 'expression')}"

    def bracket_sql(self, expression: exp.Bracket) -> str:
        return Generator.bracket_sql(self, expression)


class Headrace(Databricks):
    NORMALIZE_FUNCTIONS = False

    class Tokenizer(Databricks.Tokenizer):
        COMMANDS: ClassVar[set[TokenType]] = set()
        STRING_ESCAPES: ClassVar[list[str]] = ["\\", "'", '"']

    Parser = QueryParser
    Generator = QueryGenerator


DIALECT = Headrace()


def to_sql(node: exp.Expr) -> str:
    return DIALECT.generate(node, comments=False)
