"""What kernels share."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

#: These enclose a kernel's error in the traceback that Sail reports; see `engine.conditions`.
ERROR_START, ERROR_END = "<kernel error>", "</kernel error>"


def failure(condition: str, message: str) -> Exception:
    """What a kernel raises. The user sees Spark's condition and this message, with no traceback."""
    return RuntimeError(f"{ERROR_START}[{condition}] {message}{ERROR_END}")


def each_row(function: Callable[..., Any], *columns: pa.Array) -> list[Any]:
    """For a library that takes one value at a time. A row with a NULL argument gives NULL."""
    rows = zip(*(column.to_pylist() for column in columns), strict=True)
    return [None if None in row else function(*row) for row in rows]


def bytes_of(texts: pa.Array) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    """The bytes of all the strings, and where each starts and the last ends."""
    _, starts, data = texts.buffers()
    offsets = np.frombuffer(starts, np.int32, len(texts) + 1, 4 * texts.offset) if len(texts) else np.zeros(1, np.int32)
    return np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]


def texts_of(data: NDArray[np.uint8], offsets: NDArray[Any]) -> pa.Array:
    """The reverse of `bytes_of`."""
    return pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(data))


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
