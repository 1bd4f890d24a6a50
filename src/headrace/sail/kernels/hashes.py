"""Spark's `hash` and `xxhash64`, in NumPy. Each value is hashed with the hash of those before it as the seed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Numbers = np.ndarray[Any, Any]
_SEED, _LONG_DIGITS = 42, 18
_P1, _P2, _P3 = map(np.uint64, (0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9))
_P4, _P5 = map(np.uint64, (0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5))


def hashed(*columns: pa.Array, is_xxhash: bool) -> Numbers:
    seeds = np.full(len(columns[0]), _SEED, np.uint64 if is_xxhash else np.uint32)
    for column in columns:
        seeds = _with_column(column, seeds)
    return seeds.view(np.int64 if is_xxhash else np.int32)


def _with_column(column: pa.Array, seeds: Numbers) -> Numbers:
    """A NULL leaves the seed as it is."""
    if column.null_count:
        result, present = seeds.copy(), column.is_valid().to_numpy(zero_copy_only=False)
        if present.any():
            result[present] = _with_column(column.drop_null(), seeds[present])
        return result
    if pa.types.is_struct(column.type):
        for field in column.flatten():
            seeds = _with_column(field, seeds)
        return seeds
    if pa.types.is_nested(column.type):
        lengths, elements, seeds = pc.list_value_length(column).to_numpy(), column.flatten(), seeds.copy()
        for rows, places in _rounds(np.cumsum(lengths) - lengths, lengths, 1):
            seeds[rows] = _with_column(elements.take(places), seeds[rows])
        return seeds
    return (_xxhash if seeds.dtype == np.uint64 else _murmur)(*_as_bytes(column), seeds)


def _as_bytes(column: pa.Array) -> tuple[Numbers, Numbers, Numbers]:
    """The bytes that Spark hashes, and where each value starts in them and how long it is."""
    kind = column.type
    if pa.types.is_decimal(kind):
        stored = np.frombuffer(column.buffers()[1], np.uint8, 16 * len(column), 16 * column.offset)
        if kind.precision <= _LONG_DIGITS:
            return stored, np.arange(len(column)) * 16, np.full(len(column), 8)
        # Java's BigInteger starts with its highest byte, and leaves out those that only repeat the sign.
        data = np.ascontiguousarray(stored.reshape(-1, 16)[:, ::-1])
        is_needed = np.ones(data.shape, bool)
        is_needed[:, :-1] = data.view(np.int8)[:, :-1] != data.view(np.int8)[:, 1:] >> 7
        skipped = is_needed.argmax(axis=1)
        return data.ravel(), np.arange(len(column)) * 16 + skipped, 16 - skipped
    if not pa.types.is_primitive(kind):
        column = column.cast(pa.large_binary())
        offsets = np.frombuffer(column.buffers()[1], np.int64)[column.offset : column.offset + len(column) + 1]
        return np.frombuffer(column.buffers()[2] or b"", np.uint8), offsets[:-1], np.diff(offsets)
    if pa.types.is_floating(kind):
        values = column.to_numpy() + 0  # -0.0 hashes as 0.0, and all NaNs alike.
        values[np.isnan(values)] = np.nan
    else:
        values = column.cast(pa.int64() if kind.bit_width == 64 else pa.int32()).to_numpy()
    return values.view(np.uint8), np.arange(len(values)) * values.itemsize, np.full(len(values), values.itemsize)


def _rounds(starts: Numbers, lengths: Numbers, step: int) -> Iterator[tuple[Numbers, Numbers]]:
    """For each whole `step` of the longest value: the rows that have it, and where it lies in each."""
    rows = np.arange(len(starts))
    for done in range(0, lengths.max(initial=0) - step + 1, step):
        rows = rows[lengths[rows] >= done + step]
        yield rows, starts[rows] + done


def _words(data: Numbers, places: Numbers, size: int) -> Numbers:
    return data[places[:, None] + np.arange(size)].view(f"<u{size}")[:, 0]


def _rotated(values: Numbers, bits: int) -> Numbers:
    return values << bits | values >> values.itemsize * 8 - bits


def _murmur(data: Numbers, starts: Numbers, lengths: Numbers, seeds: Numbers) -> Numbers:
    """Unlike the standard Murmur3, Spark mixes each of the last bytes as a signed word of its own."""
    state = seeds.copy()

    def mix(rows: Numbers, words: Numbers) -> None:
        word = _rotated(words * np.uint32(0xCC9E2D51), 15) * np.uint32(0x1B873593)
        state[rows] = _rotated(state[rows] ^ word, 13) * np.uint32(5) + np.uint32(0xE6546B64)

    for rows, places in _rounds(starts, lengths, 4):
        mix(rows, _words(data, places, 4))
    for rows, places in _rounds(starts + lengths // 4 * 4, lengths % 4, 1):
        mix(rows, data[places].view(np.int8).astype(np.uint32))
    state ^= lengths.astype(np.uint32)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        state = (state ^ state >> shift) * np.uint32(factor)
    return state


def _xxhash(data: Numbers, starts: Numbers, lengths: Numbers, seeds: Numbers) -> Numbers:
    def mixed(lane: Any, words: Numbers) -> Any:
        return _rotated(lane + words * _P2, 31) * _P1

    lanes, zero = [seeds + _P1 + _P2, seeds + _P2, seeds.copy(), seeds - _P1], np.uint64(0)
    for rows, places in _rounds(starts, lengths, 32):
        for at, lane in enumerate(lanes):
            lane[rows] = mixed(lane[rows], _words(data, places + 8 * at, 8))
    merged: Any = sum(_rotated(lane, bits) for lane, bits in zip(lanes, (1, 7, 12, 18), strict=True))
    for lane in lanes:
        merged = (merged ^ mixed(zero, lane)) * _P1 + _P4
    state = np.where(lengths >= 32, merged, seeds + _P5) + lengths.astype(np.uint64)
    for rows, places in _rounds(starts + lengths // 32 * 32, lengths % 32, 8):
        state[rows] = _rotated(state[rows] ^ mixed(zero, _words(data, places, 8)), 27) * _P1 + _P4
    for rows, places in _rounds(starts + lengths // 8 * 8, lengths % 8, 4):
        state[rows] = _rotated(state[rows] ^ _words(data, places, 4).astype(np.uint64) * _P1, 23) * _P2 + _P3
    for rows, places in _rounds(starts + lengths // 4 * 4, lengths % 4, 1):
        state[rows] = _rotated(state[rows] ^ data[places].astype(np.uint64) * _P5, 11) * _P1
    for shift, factor in ((33, _P2), (29, _P3), (32, np.uint64(1))):
        state = (state ^ state >> shift) * factor
    return state
