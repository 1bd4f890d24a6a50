"""Looks into the binary form of a whole column of VARIANT values at once, so that Sail can do most of the work."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from headrace.sail.kernels.variant_encoding import (
    DATE,
    DECIMAL4,
    DECIMAL_BYTES,
    DOUBLE,
    LONG_STRING,
    OBJECT,
    SHORT_STRING,
)

Integers = NDArray[np.int64]
_FIELDS = ["value", "metadata"]
#: A string that starts so stands for the number that follows. With these two, it has room for that as a decimal.
NUMBER_MARK = "\x7f\x7f"


def with_decimals(variants: pa.Array) -> pa.Array:
    """Writes a decimal over each string that stands for one. The bytes left over do no harm: readers go by offsets."""
    column = _Column(variants)
    places, _ = column.scalars()
    header = column.data[places]
    places = np.sort(places[(header & 3 == SHORT_STRING) & (header >> 2 > 0) & (column.data[places + 1] == 0x7F)])
    if len(places):
        bounds = np.column_stack([places + 1 + len(NUMBER_MARK), places + 1 + (column.data[places] >> 2)]).ravel()
        texts = _binaries(bounds, column.data).take(np.arange(0, len(bounds), 2)).cast(pa.string())
        _write_decimals(column.data, places, texts)
    parts = [_binaries(column.starts, column.data), variants.field("metadata").cast(pa.binary()).fill_null(b"")]
    return pa.StructArray.from_arrays(parts, _FIELDS, mask=variants.is_null())


def _write_decimals(data: NDArray[np.uint8], places: Integers, texts: pa.Array) -> None:
    scales = pc.subtract(pc.binary_length(texts), pc.find_substring(texts, ".")).to_numpy() - 1
    digits = pc.replace_substring(texts, ".", "")
    counts = np.maximum(pc.binary_length(pc.ascii_ltrim(digits, "-0")).to_numpy(), scales)
    unscaled = np.frombuffer(digits.cast(pa.decimal128(38, 0)).buffers()[1], np.uint8, 16 * len(texts)).reshape(-1, 16)
    kinds = DECIMAL4 + (counts > 9) + (counts > 18)
    data[places], data[places + 1] = kinds << 2, scales
    for kind, width in DECIMAL_BYTES.items():
        data[places[kinds == kind, None] + 2 + np.arange(width)] = unscaled[kinds == kind, :width]


def _binaries(bounds: NDArray[Any], data: NDArray[np.uint8]) -> pa.Array:
    return pa.Array.from_buffers(
        pa.binary(), len(bounds) - 1, [None, *map(pa.py_buffer, (bounds.astype(np.int32), data))]
    )


def in_usual_form(variants: pa.Array) -> pa.Array:
    parts = [variants.field(name).cast(pa.binary()).fill_null(b"") for name in _FIELDS]
    return pa.StructArray.from_arrays(parts, _FIELDS, mask=variants.is_null())


def is_plain_json(variants: pa.Array) -> NDArray[np.bool_]:
    """Whether a row holds only NULL, booleans, integers, decimals and strings."""
    column = _Column(variants)
    try:
        places, rows = column.scalars()
    except IndexError:
        return np.zeros(len(variants), bool)
    header, is_plain = column.data[places], np.ones(len(variants), bool)
    kinds = np.where(header & 3 == SHORT_STRING, LONG_STRING, header >> 2)
    is_plain[rows[(kinds == DOUBLE) | ((kinds >= DATE) & (kinds != LONG_STRING))]] = False
    return is_plain


class _Column:
    """A copy of the values' bytes, with room after them to read four at any place."""

    def __init__(self, variants: pa.Array) -> None:
        values = variants.field("value").cast(pa.binary())
        _, starts, data = values.buffers()
        starts = np.frombuffer(starts, np.int32)[values.offset : values.offset + len(values) + 1]
        self.data = np.concatenate(
            [np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]], np.zeros(4, np.uint8)]
        )
        self.starts = starts - starts[0]
        self.is_valid = variants.is_valid().to_numpy(zero_copy_only=False)

    def scalars(self) -> tuple[Integers, Integers]:
        """Where each one starts, and in which row, one depth of nesting at a time. Raises IndexError if malformed."""
        rows = np.flatnonzero(self.is_valid)
        places, found = self.starts[rows].astype(np.int64), [(rows[:0], rows[:0])]
        while len(places):
            basic = self.data[places] & 3
            found.append((places[basic < OBJECT], rows[basic < OBJECT]))
            places, parents = self._children(places[basic >= OBJECT])
            rows = rows[basic >= OBJECT][parents]
        return np.concatenate([places for places, _ in found]), np.concatenate([rows for _, rows in found])

    def _children(self, containers: Integers) -> tuple[Integers, Integers]:
        """Where each field or element starts, and the position of its container."""
        header = self.data[containers].astype(np.int64)
        is_object, width = header & 3 == OBJECT, (header >> 2 & 3) + 1
        count_width = np.where(header & np.where(is_object, 64, 16), 4, 1)
        counts = self._numbers(containers + 1, count_width)
        if counts.sum() > len(self.data):
            raise IndexError
        offsets = containers + 1 + count_width + counts * is_object * ((header >> 4 & 3) + 1)
        parents = np.repeat(np.arange(len(containers)), counts)
        position = np.arange(len(parents)) - (np.cumsum(counts) - counts)[parents]
        offset = self._numbers(offsets[parents] + position * width[parents], width[parents])
        return (offsets + (counts + 1) * width)[parents] + offset, parents

    def _numbers(self, places: Integers, widths: Integers) -> Integers:
        at_each_byte: Integers = np.ndarray(len(self.data) - 3, "<u4", self.data, strides=(1,))
        numbers: Integers = at_each_byte[places].astype(np.int64) & (1 << 8 * widths) - 1
        return numbers
