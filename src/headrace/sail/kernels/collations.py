"""ICU's sort keys, and searches under the collation UTF8_LCASE."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any

import pyarrow as pa

from headrace.sail.kernels.columns import each_row, failure

Span = tuple[int, int]


def icu_sort_keys(texts: pa.Array, *, locale: str) -> pa.Array:
    """In hexadecimal digits. `locale` is a language tag, with its keywords for case and accents."""
    import duckdb

    with duckdb.connect() as connection:
        rows = connection.from_arrow(pa.table({"text": texts}))
        return rows.project(f"icu_sort_key(text, '{locale}')").to_arrow_table().column(0).combine_chunks()


def in_lower_case(*columns: pa.Array, operation: str) -> list[Any]:
    """The columns are the function's arguments."""
    return each_row(_FUNCTIONS[operation], *columns)


def _lower(text: str) -> str:
    return text.lower().replace("\u03c2", "\u03c3")


def _all_spans(text: str, sought: str) -> Iterator[Span]:
    """Those that overlap too. A match takes whole characters, though a dotted capital I is two in lower case."""
    folded, sought = _lower(text), _lower(sought)
    starts = accumulate((len(character.lower()) for character in text), initial=0)
    place: Any = (
        dict(zip(starts, range(len(text) + 1), strict=True)) if len(folded) > len(text) else range(len(text) + 1)
    )
    at = -1
    while (at := folded.find(sought, at + 1)) >= 0:
        if at in place and at + len(sought) in place:
            yield place[at], place[at + len(sought)]


def _parts(text: str, separator: str) -> list[str]:
    parts, at = [], 0
    for start, end in _all_spans(text, separator) if separator else ():
        if start >= at:
            parts.append(text[at:start])
            at = end
    return [*parts, text[at:]]


def _locate(sought: str, text: str, first: int = 1) -> int:
    if first < 1 or not sought:
        return int(first > 0)
    return next((start + 1 for start, _ in _all_spans(text, sought) if start + 1 >= first), 0)


def _split_part(text: str, separator: str, number: int) -> str:
    if not number:
        raise failure("INVALID_INDEX_OF_ZERO", "The index 0 is invalid. The first part has the index 1.")
    parts = _parts(text, separator)
    return parts[number - (number > 0)] if abs(number) <= len(parts) else ""


def _substring_index(text: str, separator: str, count: int) -> str:
    if not separator or not count:
        return ""
    if abs(count) > len(spans := list(_all_spans(text, separator))):
        return text
    return text[: spans[count - 1][0]] if count > 0 else text[spans[count][1] :]


def _check_dots(*texts: str) -> None:
    """A letter at a time, these two spellings cannot be matched."""
    if "\u0307" in (joined := "".join(texts)) and "\u0130" in joined:
        message = "The embedded engine cannot tell a dotted capital I from an i with a dot. Use `--engine spark`."
        raise failure("NOT_SUPPORTED", message)


def _translate(text: str, old: str, new: str) -> str:
    _check_dots(text, old)
    replacements: dict[str, str] = {}
    for at, letter in enumerate(old):
        replacements.setdefault(_lower(letter), new[at : at + 1])
    return "".join(replacements.get(_lower(letter), letter) for letter in text)


def _trim(text: str, characters: str, strip: Callable[[str, str], str]) -> str:
    _check_dots(text, characters)
    unwanted = set(map(_lower, characters))
    return strip(text, "".join(letter for letter in set(text) if _lower(letter) in unwanted))


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "contains": lambda text, sought: any(_all_spans(text, sought)),
    "startswith": lambda text, sought: any(start == 0 for start, _ in _all_spans(text, sought)),
    "endswith": lambda text, sought: any(end == len(text) for _, end in _all_spans(text, sought)),
    "instr": lambda text, sought: _locate(sought, text),
    "locate": _locate,
    "replace": lambda text, sought, replacement: replacement.join(_parts(text, sought)),
    "split_part": _split_part,
    "substring_index": _substring_index,
    "translate": _translate,
    "btrim": lambda text, characters: _trim(text, characters, str.strip),
    "ltrim": lambda characters, text: _trim(text, characters, str.lstrip),
    "rtrim": lambda characters, text: _trim(text, characters, str.rstrip),
}
