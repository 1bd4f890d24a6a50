"""Seeded properties: times are written and read as Python's own library does it."""

import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest

from headrace.files import datetimes

_PATTERNS = {
    "yyyy-MM-dd'T'HH:mm:ss.SSSSSS": "{0:%Y-%m-%dT%H:%M:%S.%f}",
    "d/M/yyyy H:m:s.SSSSSS": "{0.day}/{0.month}/{0:%Y} {0.hour}:{0.minute}:{0.second}.{0:%f}",
    "dd MMMM yyyy 'à' hh:mm:ss.SSSSSS a Z": "{0:%d %B %Y à %I:%M:%S.%f %p %z}",
    "'7'yyyyMMddHHmmssSSSSSS": "7{0:%Y%m%d%H%M%S%f}",
}


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kolkata"])
@pytest.mark.parametrize("pattern", _PATTERNS)
def test_a_column_of_times_is_written_and_read_back(pattern, zone):
    chance, start = random.Random(pattern), datetime(1960, 1, 1, tzinfo=UTC)
    times = [start + timedelta(microseconds=chance.randrange(3 * 10**15)) if at % 7 else None for at in range(200)]
    column = pa.array(times, pa.timestamp("us", "UTC"))[3:]
    texts = datetimes.format_times(column, pattern, "option", zone)
    expected = [time and _PATTERNS[pattern].format(time.astimezone(ZoneInfo(zone))) for time in times[3:]]
    assert texts.to_pylist() == expected
    mixed = pa.array(["", *expected, "8" + expected[0], "8" + expected[0][1:-1] + "x"])[1:]
    read = datetimes.parse_micros(mixed, datetimes.from_java(pattern, "option"), zone)
    assert read.to_pylist() == [*times[3:], None, None]


def test_a_digit_in_a_pattern_is_that_digit_alone():
    regex = datetimes.from_java("yyyy-MM-'01'", "option")
    assert datetimes.parse_days(pa.array(["2024-05-01", "2024-05-00"]), regex).is_valid().to_pylist() == [True, False]


def test_years_of_five_digits_are_written():
    times = pa.array([0, 253_402_300_800_000_000], pa.timestamp("us"))
    assert datetimes.format_times(times, "yyyy-MM-dd", "option", "UTC").to_pylist() == ["1970-01-01", "10000-01-01"]
