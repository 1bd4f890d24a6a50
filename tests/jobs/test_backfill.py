import pytest

from headrace.errors import HeadraceError
from headrace.jobs.backfill import interval_starts


@pytest.mark.parametrize(
    ("call", "starts"),
    [
        ("2024-02-28 2024-03-01 1d", "2024-02-28T00 2024-02-29T00 2024-03-01T00"),
        ("2026-01-01 2026-01-01 1d", "2026-01-01T00"),
        ("2026-01-01 2026-01-01 12h", "2026-01-01T00 2026-01-01T12"),
        ("2026-01-01T22:00 2026-01-02T00:00 60m", "2026-01-01T22 2026-01-01T23 2026-01-02T00"),
        ("2026-01-01T02:00+02:00 2026-01-01T00:00Z 1h", "2026-01-01T00"),
        ("2026-01-01 2026-01-20 2weeks", "2026-01-01T00 2026-01-15T00"),
        ("2026-01-31 2026-03-31 1mo", "2026-01-31T00 2026-02-28T00 2026-03-31T00"),
        ("2024-02-29 2025-03-01 1y", "2024-02-29T00 2025-02-28T00"),
        ("9999-12-31 9999-12-31 1d", "9999-12-31T00"),
    ],
)
def test_intervals(call, starts):
    assert [moment.isoformat() for moment in interval_starts(*call.split())] == [
        f"{start}:00:00+00:00" for start in starts.split()
    ]


@pytest.mark.parametrize(
    ("call", "name"),
    [
        ("01/02/2026 2026-03-01 1d", "INVALID_DATE"),
        ("2026-02-30 2026-03-01 1d", "INVALID_DATE"),
        ("2026-03-02 2026-03-01 1d", "INVALID_RANGE"),
        ("2026-03-01 2026-03-02 0d", "INVALID_INTERVAL"),
        ("2026-03-01 2026-03-02 1M", "INVALID_INTERVAL"),
        ("0001-01-01 9999-01-01 1m", "TOO_MANY_RUNS"),
    ],
)
def test_refusals(call, name):
    with pytest.raises(HeadraceError, match=name):
        interval_starts(*call.split())
