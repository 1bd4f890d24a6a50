"""A reader over one statement's tokens, for the statement grammars in `plans.statements`.

sqlglot parses queries and expressions. Its own DDL grammar is the union of every dialect's and skips what it does
not know, so commands are read through this cursor, which accepts only what is asked for.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn, Protocol, TypeVar

from sqlglot import exp
from sqlglot.errors import ParseError, TokenError
from sqlglot.tokenizer_core import Token, TokenType

from headrace.errors import HeadraceError
from headrace.plans.dialect import DIALECT, TRAILING_COMMA, QueryParser, to_sql
from headrace.plans.names import Name, split_name
from headrace.plans.positions import SOURCE

T = TypeVar("T")

_LITERAL_TOKENS = {TokenType.STRING, TokenType.RAW_STRING, TokenType.IDENTIFIER}
_QUERY_STARTS = ("SELECT", "WITH", "VALUES", "FROM", "TABLE", "(")


class Bindings(Protocol):
    """What a statement's text leaves open."""

    def marker(self, name: str | None) -> exp.Expr:
        """The literal for `:name`, or for the next `?` when `name` is None."""

    def text_of(self, constant: exp.Expr) -> str:
        """The value of a constant string expression, such as the argument of IDENTIFIER."""


class Unbound:
    """Bindings for checking syntax only."""

    def marker(self, name: str | None) -> exp.Expr:
        return exp.Placeholder(this=name)

    def text_of(self, constant: exp.Expr) -> str:
        return constant.name if constant.is_string else "unbound"


class SqlSyntaxError(HeadraceError):
    def __init__(self, message: str, near: str, line: int) -> None:
        shown = f"'{near}'" if near else "end of input"
        ending = "" if message.endswith((".", "?")) else "."
        name = "TRAILING_COMMA_IN_SELECT" if message == TRAILING_COMMA else "PARSE_SYNTAX_ERROR"
        super().__init__(name, f"Syntax error at or near {shown}: {message}{ending}", {"error": shown})
        #: Counted from 1 in the parsed text.
        self.line = line


def tokenize(text: str) -> list[Token]:
    tokenizer = DIALECT.tokenizer()
    try:
        return tokenizer.tokenize(text)
    except TokenError:
        rest = text[tokenizer.tokens[-1].end + 1 :].lstrip() if tokenizer.tokens else text.lstrip()
        line = text.count("\n", 0, len(text) - len(rest)) + 1
        raise SqlSyntaxError("a quote or comment is never closed", rest.partition("\n")[0][:30], line) from None


class Cursor(QueryParser):
    def __init__(self, text: str, bindings: Bindings | None = None) -> None:
        super().__init__(dialect=DIALECT)
        self.sql = text
        self.bindings = bindings or Unbound()
        self._markers: dict[int, exp.Expr] = {}
        tokens = tokenize(text)
        while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
            tokens.pop()
        self._chunks = [tokens]
        self._advance_chunk()

    @property
    def line(self) -> int:
        return (self._curr or self._prev).line or 1

    @property
    def offset(self) -> int:
        """Where in the text the next token starts."""
        return self._curr.start

    @property
    def next_text(self) -> str:
        return self._curr.text if self._curr else ""

    def at(self, *phrases: str) -> bool:
        """Whether one of these space-separated, upper-case phrases comes next."""
        return any(self._length_of(phrase) for phrase in phrases)

    def at_after(self, count: int, word: str) -> bool:
        """Whether the word comes once so many tokens are passed."""
        return any(token.text.upper() == word for token in self._tokens[self._index + count :][:1])

    def accept(self, *phrases: str) -> str | None:
        """Moves past the first of these phrases that comes next, and returns it."""
        for phrase in phrases:
            if length := self._length_of(phrase):
                self._advance(length)
                return phrase
        return None

    def expect(self, *phrases: str) -> str:
        return self.accept(*phrases) or self.fail("expected " + " or ".join(phrases))

    def at_end(self) -> bool:
        return not self._curr

    def at_query(self) -> bool:
        return self.at(*_QUERY_STARTS)

    def at_text(self) -> bool:
        return self._curr.token_type in (TokenType.STRING, TokenType.RAW_STRING, TokenType.COLON)

    def expect_end(self) -> None:
        if self._curr:
            self.fail("expected the end of the statement")

    def fail(self, message: str) -> NoReturn:
        raise SqlSyntaxError(message, self.next_text, self.line)

    def attempt(self, read: Callable[[], T]) -> T | None:
        """What `read` gives, or None with the position unchanged if it does not fit."""
        start = self._index
        try:
            return read()
        except SqlSyntaxError:
            self._retreat(start)
            return None

    def rest(self) -> str:
        """The remaining text, as written."""
        text = self.sql[self._curr.start : self._tokens[-1].end + 1] if self._curr else ""
        self._retreat(len(self._tokens))
        return text

    def word(self) -> str:
        """One identifier, quoted or not; keywords count."""
        if self.at("IDENTIFIER ("):
            first, *others = self.name()
            return self.fail("expected a name of one part") if others else first
        token = self._curr
        if not token or not (token.token_type == TokenType.IDENTIFIER or self._is_bare_word(token)):
            self.fail("expected a name")
        self._advance()
        return token.text

    def name(self) -> Name:
        """A dotted name as written, or IDENTIFIER(...)."""
        if self.accept("IDENTIFIER ("):
            text = self.bindings.text_of(self.value())
            while self.at_text():
                text += self.text()
            self.expect(")")
            return split_name(text)
        parts = [self.word()]
        while self.accept("."):
            parts.append(self.word())
        return tuple(parts)

    def name_or_path(self) -> Name:
        """A name, or a Delta table's path as a string."""
        return ("delta", self.text()) if self.at_text() else self.name()

    def text(self) -> str:
        """A string literal, or a marker bound to one."""
        if not self.at_text():
            self.fail("expected a string")
        with self._syntax_errors():
            node = self._parse_primary() or self._parse_placeholder()
        if node is None:
            self.fail("expected a string")
        return node.name if isinstance(node, exp.RawString) else self.bindings.text_of(node)

    def number(self) -> str:
        sign = self.accept("-") or ""
        if self._curr.token_type != TokenType.NUMBER:
            self.fail("expected a number")
        self._advance()
        return sign + self._prev.text

    def integer(self) -> int:
        number = self.number()
        return int(number) if number.lstrip("-").isdecimal() else self.fail("expected a whole number")

    def value(self) -> exp.Expr:
        """An expression without an alias."""
        return self._required(self._parse_disjunction, "an expression")

    def operand(self) -> exp.Expr:
        """An expression without comparison or logic, where NOT NULL may follow."""
        return self._required(self._parse_bitwise, "an expression")

    def aliased_value(self) -> exp.Expr:
        return self._required(self._parse_expression, "an expression")

    def query(self) -> exp.Expr:
        if not self.at_query():
            self.fail("expected a query")
        return self._required(self._parse_bracketed_query if self.at("(") else self._parse_select, "a query")

    def _parse_bracketed_query(self) -> exp.Expr | None:
        query = self._parse_statement()
        return query and self._parse_pipe_syntax_query(query)

    def with_clause(self) -> exp.With | None:
        with self._syntax_errors():
            return self._parse_with()

    def source(self) -> exp.Expr:
        """One item of a FROM clause, with its alias."""
        return self._required(self._parse_table, "a table or subquery")

    def target(self) -> exp.Table:
        """A table's name, perhaps with a version, and no alias."""
        table = table_node(self.name())
        with self._syntax_errors():
            table.set("version", self._parse_version())
        return table

    def data_type(self) -> exp.DataType:
        found = self._required(
            lambda: self._parse_types(schema=True, allow_identifiers=False, with_collation=True), "a data type"
        )
        return found if isinstance(found, exp.DataType) else self.fail("expected a data type")

    def written(self, read: Callable[[], object]) -> str:
        """The text that `read` moves past, with values in place of markers."""
        start = self._curr.start
        read()
        return self._bound_between(start, self._prev.end + 1)

    def part_before(self, phrase: str, read: Callable[[Cursor], T]) -> T:
        """What `read` makes of the tokens from here up to the next `phrase`, as if the statement ended there."""
        start, tokens = self._index, self._tokens
        while not self.at(phrase):
            if self.at_end():
                self.fail(f"expected {phrase.split()[0]}")
            self._advance()
        end = self._index
        self._show(tokens[:end], start)
        part = read(self)
        self.expect_end()
        self._show(tokens, end)
        return part

    def bound_text(self) -> str:
        """The whole text, with each marker that has been read replaced by its value."""
        return self._bound_between(0, len(self.sql))

    def _bound_between(self, start: int, end: int) -> str:
        text = self.sql[:end]
        for position, value in sorted(self._markers.items(), reverse=True):
            first = self._tokens[position]
            last = self._tokens[position + (first.token_type == TokenType.COLON)]
            if start <= first.start < end:
                text = text[: first.start] + to_sql(value) + text[last.end + 1 :]
        return text[start:]

    def separated(self, read: Callable[[], T]) -> list[T]:
        items = [read()]
        while self.accept(","):
            items.append(read())
        return items

    def wrapped(self, read: Callable[[], T]) -> T:
        self.expect("(")
        item = read()
        self.expect(")")
        return item

    def listed(self, read: Callable[[], T]) -> list[T]:
        """`(item, ...)`"""
        return self.wrapped(lambda: self.separated(read))

    def _show(self, tokens: list[Token], index: int) -> None:
        self._tokens, self._tokens_size, self._index = tokens, len(tokens), index - 1
        self._advance()

    def _length_of(self, phrase: str) -> int:
        """How many tokens spell `phrase` from here; a token such as ORDER BY holds two words."""
        wanted = phrase.split()
        for length, token in enumerate(self._tokens[self._index : self._index + len(wanted)], 1):
            words = token.text.upper().split()
            if token.token_type in _LITERAL_TOKENS or wanted[: len(words)] != words:
                return 0
            wanted = wanted[len(words) :]
            if not wanted:
                return 0 if self._is_qualifier(self._index + length - 1) else length
        return 0

    def _is_qualifier(self, index: int) -> bool:
        """Whether the token begins a dotted name, as in `history.orders`, and so is no keyword."""
        token, *after = self._tokens[index : index + 2]
        is_joined = bool(after) and after[0].token_type == TokenType.DOT and after[0].start == token.end + 1
        return is_joined and self._is_bare_word(token)

    @staticmethod
    def _is_bare_word(token: Token) -> bool:
        is_literal = token.token_type in _LITERAL_TOKENS or token.token_type == TokenType.NUMBER
        return not is_literal and token.text.replace("_", "a").isalnum()

    def _required(self, read: Callable[[], exp.Expr | None], what: str) -> exp.Expr:
        with self._syntax_errors():
            found = read() or self.fail(f"expected {what}")
        found.meta[SOURCE] = hash(self.sql)
        return found

    @contextmanager
    def _syntax_errors(self) -> Iterator[None]:
        try:
            yield
        except ParseError as error:
            found: dict[str, Any] = error.errors[0] if error.errors else {}
            description = str(found.get("description", ""))
            # sqlglot names its own classes and tokens in some messages.
            if not description or "<" in description:
                description = "something is missing"
            message = description[0].lower() + description[1:].rstrip(".")
            raise SqlSyntaxError(message, found.get("highlight", ""), found.get("line") or self.line) from None
        except RecursionError:
            raise SqlSyntaxError("the statement is nested too deeply", self._curr.text, self.line) from None
        except (IndexError, ValueError, TokenError):  # sqlglot takes some tokens, numbers and hints on trust.
            raise SqlSyntaxError("something is missing or malformed", self._prev.text, self.line) from None

    def _parse_placeholder(self) -> exp.Expr | None:
        # Keyed by position, since the parser backtracks and a `?` must be drawn only once.
        position = self._index
        node = super()._parse_placeholder()
        if not isinstance(node, exp.Placeholder) or node.args.get("widget"):
            return node
        if position not in self._markers:
            self._markers[position] = self.bindings.marker(node.this or None)
        return self._markers[position].copy()

    def _parse_function(self, *args: Any, **kwargs: Any) -> exp.Expr | None:
        if not self.at("IDENTIFIER ("):
            return super()._parse_function(*args, **kwargs)
        parts = [exp.to_identifier(part, quoted=True) for part in self.name()]
        if self.at("("):
            call = exp.Anonymous(this=parts[-1].name, expressions=self._parse_wrapped_csv(self._parse_lambda))
            return exp.Dot.build([*parts[:-1], call]) if len(parts) > 1 else self._parse_window(call)
        return column_node(parts)

    def _parse_id_var(self, *args: Any, **kwargs: Any) -> exp.Expr | None:
        if self._next.token_type == TokenType.L_PAREN and self.at("IDENTIFIER ("):
            return exp.to_identifier(self.word(), quoted=True)
        return super()._parse_id_var(*args, **kwargs)

    def _parse_table_parts(self, *args: Any, **kwargs: Any) -> exp.Table | exp.Dot | None:
        if not self.at("IDENTIFIER ("):
            return super()._parse_table_parts(*args, **kwargs)
        name = self.name()
        return table_node(name) if len(name) <= 3 else self.fail("a table's name has at most three parts")

    def _parse_table_parts_fast(self, *args: Any, **kwargs: Any) -> exp.Table | None:
        return None if self.at("IDENTIFIER (") else super()._parse_table_parts_fast(*args, **kwargs)


def column_node(parts: Sequence[Any]) -> exp.Expr:
    """From identifiers, of which the last may be a star. Those past the fourth are fields."""
    return exp.column(*reversed(parts[:4]), fields=parts[4:], copy=False)  # type: ignore[no-any-return,unused-ignore]


def table_node(name: Name) -> exp.Table:
    parts = (exp.to_identifier(part, quoted=True) for part in reversed(name))
    return exp.Table(**dict(zip(("this", "db", "catalog"), parts, strict=False)))


def _whole(text: str, read: Callable[[Cursor], T], bindings: Bindings | None) -> T:
    cursor = Cursor(text, bindings)
    result = read(cursor)
    cursor.expect_end()
    return result


def parse_query(text: str, bindings: Bindings | None = None) -> exp.Expr:
    return _whole(text, Cursor.query, bindings)


def parse_expression(text: str, bindings: Bindings | None = None) -> exp.Expr:
    """As in `F.expr`: it may carry an alias."""
    return _whole(text, Cursor.aliased_value, bindings)
