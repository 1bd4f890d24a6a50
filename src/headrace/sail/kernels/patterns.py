"""Spark's functions of regular expressions, for the patterns and rows that Sail's library reads otherwise than Java."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from headrace.sail.kernels.columns import each_row, failure
from headrace.sail.kernels.java_patterns import TEXT_END, compiled

Pattern = re.Pattern[str]
_REFERENCE = re.compile(r"(?s)\\(.)|\$\{(\w+)\}|\$([0-9]+)|[$\\]")
_MOST_KEPT = 1000
_MARK = "\x01"
_kept: dict[tuple[str, bool], Pattern] = {}


def matched(*columns: pa.Array, operation: str) -> list[Any] | pa.Array:
    """The columns are the texts, the patterns, and the function's other arguments."""
    texts, *others = columns
    if len(texts) > 1 and all(column.equals(pa.repeat(column[0], len(column))) for column in others):
        constants = [column[0].as_py() for column in others]
        if None not in constants and (result := _in_joined_texts(texts, operation, *constants)) is not None:
            return result
    return each_row(lambda text, pattern, *more: _FUNCTIONS[operation](text, _compiled(pattern), *more), *columns)


def _in_joined_texts(texts: pa.Array, operation: str, pattern: str, *more: Any) -> pa.Array | None:
    """One call of `re` for the whole column, in which it replaces or marks each match. None where that cannot be."""
    if texts.null_count == len(texts):
        return None
    joined = pc.binary_join(pa.LargeListArray.from_arrays([0, len(texts)], texts.fill_null("")), TEXT_END)[0].as_py()
    expression = _compiled(pattern, for_joined=True)
    template = _template(operation, expression, *more)
    if template is None or _MARK in joined or joined.count(TEXT_END) >= len(texts):
        return None
    changed = pc.split_pattern(pa.array([expression.sub(template, joined)]), TEXT_END).flatten()
    result = changed if operation == "regexp_replace" else _from_marks(changed, operation)
    return pc.if_else(texts.is_valid(), result, None) if texts.null_count else result


def _template(operation: str, pattern: Pattern, argument: Any = 0) -> str | None:
    """`argument` is the replacement, the group, or the limit of `split`."""
    if operation == "regexp_replace":
        is_plain = not re.search(r"[\\\0]|\$(?![0-9](?![0-9]))", argument)
        is_known = all(int(group) <= pattern.groups for group in re.findall(r"\$([0-9])", argument))
        return re.sub(r"\$([0-9])", r"\\g<\1>", argument) if is_plain and is_known else None
    if operation == "split":
        return f"{_MARK}\\g<0>{_MARK}" if argument <= 0 and pattern.pattern != "(?>)" else None
    if operation in ("rlike", "regexp_count", "regexp_instr"):
        return _MARK
    return f"{_MARK}\\g<{argument}>{_MARK}" if 0 <= argument <= pattern.groups else None


def _from_marks(texts: pa.Array, operation: str) -> pa.Array:
    if operation in ("rlike", "regexp_count"):
        return (pc.match_substring if operation == "rlike" else pc.count_substring)(texts, _MARK)
    parts = pc.split_pattern(texts, _MARK)
    has_match = pc.greater(parts.value_lengths(), 1)
    if operation == "regexp_instr":
        return pc.if_else(has_match, pc.add(pc.utf8_length(pc.list_element(parts, 0)), 1), 0).cast(pa.int32())
    if operation == "regexp_extract_all":
        return pc.list_slice(parts, 1, step=2)
    if operation == "split":
        is_cut_at_start = pc.starts_with(texts, 2 * _MARK)
        return pc.if_else(is_cut_at_start, pc.list_slice(parts, 2, step=2), pc.list_slice(parts, 0, step=2))
    first = pc.binary_join(pc.list_slice(parts, 1, 2), "")
    return first if operation == "regexp_extract" else pc.if_else(pc.equal(first, ""), None, first)


def _compiled(pattern: str, *, for_joined: bool = False) -> Pattern:
    if (known := _kept.get((pattern, for_joined))) is None:
        try:
            known = compiled(pattern, for_joined=for_joined)
        except re.error as error:
            raise failure("INVALID_PARAMETER_VALUE.PATTERN", f"The pattern {pattern!r} is invalid: {error}.") from None
        except NotImplementedError as error:
            message = f"Headrace does not support {error} in a pattern on the embedded engine. Use `--engine spark`."
            raise failure("NOT_SUPPORTED", message) from None
        if len(_kept) >= _MOST_KEPT:
            _kept.clear()
        _kept[pattern, for_joined] = known
    return known


def _matches(text: str, pattern: Pattern) -> Iterator[re.Match[str]]:
    """After an empty match, Java goes on at the next character."""
    at = 0
    while at <= len(text) and (found := pattern.search(text, at)):
        yield found
        at = found.end() + (found.end() == found.start())


def _group(found: re.Match[str], number: int) -> str:
    if not 0 <= number <= found.re.groups:
        message = f"Expects group index between 0 and {found.re.groups}, but got {number}."
        raise failure("INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX", message)
    return found[number] or ""


def _filled(replacement: str, found: re.Match[str]) -> str:
    def value(reference: re.Match[str]) -> str:
        escaped, name, digits = reference.groups()
        if escaped or name in found.re.groupindex:
            return escaped or found[name] or ""
        if not digits or int(digits[0]) > found.re.groups:
            raise failure(
                "INVALID_REGEXP_REPLACE", f"The replacement {replacement!r} names no group at {reference[0]}."
            )
        length = max(n for n in range(1, len(digits) + 1) if int(digits[:n]) <= found.re.groups)
        return (found[int(digits[:length])] or "") + str(digits[length:])

    return _REFERENCE.sub(value, replacement)


def _replace(text: str, pattern: Pattern, replacement: str) -> str:
    pieces, at = [], 0
    for found in _matches(text, pattern):
        pieces += [text[at : found.start()], _filled(replacement, found)]
        at = found.end()
    return "".join(pieces) + text[at:]


def _split(text: str, pattern: Pattern, limit: int) -> list[str]:
    """An empty match at the start splits nothing off. An empty pattern gives the characters."""
    ends = (found for found in _matches(text, pattern) if found.end() and (pattern.pattern or found.end() < len(text)))
    parts, at = [], 0
    for found in islice(ends, limit - 1 if limit > 0 else None):
        parts.append(text[at : found.start()])
        at = found.end()
    return [*parts, text[at:]]


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "rlike": lambda text, pattern: bool(pattern.search(text)),
    "regexp_extract": lambda text, pattern, group: _group(found, group) if (found := pattern.search(text)) else "",
    "regexp_extract_all": lambda text, pattern, group: [_group(found, group) for found in _matches(text, pattern)],
    "regexp_substr": lambda text, pattern: (found[0] or None) if (found := pattern.search(text)) else None,
    "regexp_count": lambda text, pattern: sum(1 for _ in _matches(text, pattern)),
    "regexp_instr": lambda text, pattern: found.start() + 1 if (found := pattern.search(text)) else 0,
    "regexp_replace": _replace,
    "split": _split,
}
