"""What kernels share."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import pyarrow as pa

#: These enclose a kernel's error in the traceback that Sail reports; see `engine.conditions`.
ERROR_START, ERROR_END = "<kernel error>", "</kernel error>"


def failure(condition: str, message: str) -> Exception:
    """What a kernel raises. The user sees Spark's condition and this message, with no traceback."""
    return RuntimeError(f"{ERROR_START}[{condition}] {message}{ERROR_END}")


def each_row(function: Callable[..., Any], *columns: pa.Array) -> list[Any]:
    """For a library that takes one value at a time. A row with a NULL argument gives NULL."""
    rows = zip(*(column.to_pylist() for column in columns), strict=True)
    return [None if None in row else function(*row) for row in rows]


def field_name(key: str) -> str:
    """As the text of a schema spells it."""
    return key if key.isascii() and key.isidentifier() else f"`{key.replace('`', '``')}`"


def run(function: Callable[..., Any], returns: pa.DataType, constants: Mapping[str, Any], *columns: Any) -> pa.Array:
    """Calls a kernel, which may also return a list or a NumPy array."""
    result = function(*map(_plain, columns), **constants)
    return result if isinstance(result, pa.Array) else pa.array(result, returns)


def _plain(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Most of `pyarrow.compute` takes no views."""
    column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    if pa.types.is_string_view(column.type) or pa.types.is_large_string(column.type):
        return column.cast(pa.string())
    return column.cast(pa.binary()) if pa.types.is_binary_view(column.type) else column
