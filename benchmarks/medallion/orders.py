"""Seeded orders as JSON lines. About 3% break silver's rule."""

from __future__ import annotations

from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

_ROWS_PER_FILE = 500_000
_COUNTRIES = pa.array(["us", "US", "gb", "de", "DE", "fr", "in", "br", "jp", "au"])
_FIRST_DAY = np.datetime64("2024-01-01T00:00:00")
_SECONDS = 90 * 86_400


def write_orders(folder: Path, ids: range) -> None:
    """Add one order for each id. The same ids always give the same files."""
    folder.mkdir(parents=True, exist_ok=True)
    for first in ids[::_ROWS_PER_FILE]:
        duckdb.register("batch", _orders(first, min(_ROWS_PER_FILE, ids.stop - first)))
        duckdb.execute("COPY batch TO ? (FORMAT json)", [str(folder / f"orders-{first:012}.json")])


def _orders(first: int, count: int) -> pa.Table:
    random = np.random.default_rng(first)
    return pa.table(
        {
            "order_id": np.arange(first, first + count),
            "customer_id": pa.array(random.integers(1, 100_000, count), mask=random.random(count) < 0.02),
            "country": _COUNTRIES.take(random.integers(0, len(_COUNTRIES), count)),
            "ordered_at": _FIRST_DAY + random.integers(0, _SECONDS, count),
            "quantity": random.integers(1, 10, count),
            "cents": random.integers(-500, 50_000, count),
        }
    )
