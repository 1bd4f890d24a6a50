"""The rows that write_cases.yml writes."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa

_MOMENT = datetime(2024, 7, 2, 15, 4, 5, 678901, UTC)
_TEXTS = ["plain", "a,b", 'say "hi"', '"q', " padded ", "", None, "two\nlines", "C:\\d", 'x\\"y', "#1", "é\t😀", "a;b"]
_DOUBLES = [1.0, 0.1, -0.0, 1e7, 1234567.5, 1.5e-4, 1e21, float("nan"), float("-inf"), None]

TABLES = {
    "scalars": pa.table(
        {
            "i": [1, None, *range(8)],
            "d": _DOUBLES,
            "f": pa.array(_DOUBLES, pa.float32()),
            "m": pa.array([Decimal("1.5"), Decimal(0), Decimal("1e-8"), *[None] * 7], pa.decimal128(12, 8)),
            "b": [True, False, *[None] * 8],
            "day": [date(2024, 1, 2), date(1969, 12, 31), *[None] * 8],
            "t": [_MOMENT, datetime(1969, 12, 31, 23, 59, 59, 500000, UTC), *[None] * 8],
            "n": [_MOMENT.replace(tzinfo=None), *[None] * 9],
        }
    ),
    "strings": pa.table({"a b": _TEXTS, "c,d": _TEXTS}),
    "words": pa.table({"word": ["a", None, "", "b"]}),
    "nothing": pa.table({"a": pa.array([], pa.int32()), "b": pa.array([], pa.string())}),
    "keys": pa.table(
        {
            "n": [1, 2, 3, 4],
            "s": ["a/b c%", None, "..", "a/b c%"],
            "day": [date(2024, 1, 2)] * 4,
            "t": [_MOMENT, datetime(2024, 1, 2, tzinfo=UTC), None, _MOMENT],
            "d": [1.0, 1e10, 2.5, 1.0],
        }
    ),
    "nested": pa.table(
        {
            "s": [{"a": 1, "l": [1.5, None]}, {"a": None, "l": []}, None],
            "m": pa.array([[("k", 1), ("n", None)], [], None], pa.map_(pa.string(), pa.int32())),
            "l": [[{"x": "y"}, None], None, []],
            "bin": [b"hi", b"", None],
        }
    ),
}
