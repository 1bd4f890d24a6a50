"""Looks into the binary form of a whole column of VARIANT values at once, so that Sail can do most of the work."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from headrace.sail.kernels.variant_encoding import DATE, DECIMAL4, DOUBLE, LONG_STRING, OBJECT, PRIMITIVE

Integers = NDArray[np.int64]
_FIELDS, _MOST_DIGITS = ["value", "metadata"], 9


def with_decimals(variants: pa.Array) -> pa.Array:
    """Each double becomes the decimal that it was parsed from. NULL for a row where one has more than nine digits.

    Such a decimal is three bytes shorter than the double, which stay unused: every reader goes by offsets.
    """
    column = _Column(variants)
    places, rows = column.primitives()
    is_double = column.data[places] >> 2 == DOUBLE
    places, rows = places[is_double], rows[is_double]
    powers = 10.0 ** np.arange(_MOST_DIGITS + 1)
    numbers = column.view("<f8")[places + 1, None]
    unscaled = np.rint(numbers * powers)
    is_exact = (unscaled / powers == numbers) & (np.abs(unscaled) < powers[-1])
    scales, fits = is_exact.argmax(axis=1), is_exact.any(axis=1)
    column.data[places], column.data[places + 1] = DECIMAL4 << 2, scales
    column.view("<i4")[places + 2] = np.where(fits, unscaled[np.arange(len(places)), scales], 0)
    is_null = ~column.is_valid
    is_null[rows[~fits]] = True
    values = pa.BinaryArray.from_buffers(
        pa.binary(), len(variants), [None, *map(pa.py_buffer, (column.starts, column.data))]
    )
    return pa.StructArray.from_arrays([values, variants.field("metadata")], _FIELDS, mask=pa.array(is_null))


def in_usual_form(variants: pa.Array) -> pa.Array:
    parts = [variants.field(name).cast(pa.binary()).fill_null(b"") for name in _FIELDS]
    return pa.StructArray.from_arrays(parts, _FIELDS, mask=variants.is_null())


def is_plain_json(variants: pa.Array) -> NDArray[np.bool_]:
    """Whether a row holds only NULL, booleans, integers, decimals and strings."""
    column = _Column(variants)
    try:
        places, rows = column.primitives()
    except IndexError:
        return np.zeros(len(variants), bool)
    kinds, is_plain = column.data[places] >> 2, np.ones(len(variants), bool)
    is_plain[rows[(kinds == DOUBLE) | ((kinds >= DATE) & (kinds != LONG_STRING))]] = False
    return is_plain


class _Column:
    """A copy of the values' bytes, with room after them to read eight at any place."""

    def __init__(self, variants: pa.Array) -> None:
        values = variants.field("value").cast(pa.binary())
        _, starts, data = values.buffers()
        starts = np.frombuffer(starts, np.int32)[values.offset : values.offset + len(values) + 1]
        self.data = np.concatenate(
            [np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]], np.zeros(8, np.uint8)]
        )
        self.starts = starts - starts[0]
        self.is_valid = variants.is_valid().to_numpy(zero_copy_only=False)

    def view(self, kind: str) -> NDArray[Any]:
        """The number that starts at each byte."""
        return np.ndarray(len(self.data) - 7, kind, self.data, strides=(1,))

    def primitives(self) -> tuple[Integers, Integers]:
        """Where each one starts, and in which row, one depth of nesting at a time. Raises IndexError if malformed."""
        rows = np.flatnonzero(self.is_valid)
        places, found = self.starts[rows].astype(np.int64), [(rows[:0], rows[:0])]
        while len(places):
            basic = self.data[places] & 3
            found.append((places[basic == PRIMITIVE], rows[basic == PRIMITIVE]))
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
        numbers: Integers = self.view("<u4")[places].astype(np.int64) & (1 << 8 * widths) - 1
        return numbers
