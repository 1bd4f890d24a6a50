"""Arrow's strings as NumPy sees them, without a copy. Kernels use these too, and take them to the engine by value."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def bytes_of(texts: pa.Array) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    """The bytes of all the strings, and where each starts and the last ends."""
    _, starts, data = texts.buffers()
    offsets = np.frombuffer(starts, np.int32, len(texts) + 1, 4 * texts.offset) if len(texts) else np.zeros(1, np.int32)
    return np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]


def texts_of(data: NDArray[np.uint8], offsets: NDArray[Any]) -> pa.Array:
    """The reverse of `bytes_of`."""
    return pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(data))
