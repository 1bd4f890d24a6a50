"""Schema hints: types for some columns, or parts of columns, laid over an inferred schema."""

from __future__ import annotations

from collections.abc import Sequence

from pyspark.sql.types import ArrayType, DataType, MapType, NullType, StructField, StructType
from sqlglot import Dialect, TokenType
from sqlglot.errors import TokenError

from headrace.errors import HeadraceError
from headrace.files.schemas import as_read
from headrace.plans.types import parse_schema

Hint = tuple[list[str], DataType]

_NESTING = {TokenType.L_PAREN: 1, TokenType.LT: 1, TokenType.R_PAREN: -1, TokenType.GT: -1}


def parse_hints(text: str) -> list[Hint]:
    """Reads `a INT, b.element.c DATE`: a schema in which a name may be a dotted path."""
    try:
        tokens = Dialect.get_or_raise("spark").tokenize(text)
    except TokenError as error:
        raise HeadraceError("CF_INVALID_SCHEMA_HINTS_OPTION", f"Cannot read the schemaHints {text!r}.") from error
    hints, start, depth = [], 0, 0
    for index, token in enumerate([*tokens, None]):
        if token is not None and (depth or token.token_type is not TokenType.COMMA):
            depth += _NESTING.get(token.token_type, 0)
            continue
        hint, start, parents = tokens[start:index], index + 1, []
        while len(hint) > 2 and hint[1].token_type is TokenType.DOT:
            parents.append(hint[0].text)
            hint = hint[2:]
        if hint:
            field = parse_schema(text[hint[0].start : hint[-1].end + 1])[0]
            hints.append(([*parents, field.name], as_read(field.dataType)))
    return hints


def with_hints(schema: StructType, hints: Sequence[Hint]) -> StructType:
    for path, kind in hints:
        schema = _in_struct(schema, path, kind)
    return schema


def _in_struct(struct: StructType, path: Sequence[str], kind: DataType) -> StructType:
    fields = list(struct)
    index = next((i for i, field in enumerate(fields) if field.name.lower() == path[0].lower()), len(fields))
    before = fields[index].dataType if index < len(fields) else NullType()
    name = fields[index].name if index < len(fields) and path[1:] else path[0]
    fields[index : index + 1] = [StructField(name, _within(before, path[1:], kind))]
    return StructType(fields)


def _within(outer: DataType, path: Sequence[str], kind: DataType) -> DataType:
    if not path:
        return kind
    step, rest = path[0].lower(), path[1:]
    if isinstance(outer, StructType):
        return _in_struct(outer, path, kind)
    if isinstance(outer, MapType) and step == "key":
        return MapType(_within(outer.keyType, rest, kind), outer.valueType)
    if isinstance(outer, MapType) and step == "value":
        return MapType(outer.keyType, _within(outer.valueType, rest, kind))
    if step == "element":
        return ArrayType(_within(outer.elementType if isinstance(outer, ArrayType) else NullType(), rest, kind))
    return _in_struct(StructType(), path, kind)
