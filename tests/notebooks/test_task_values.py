import datetime

import pytest

from headrace.notebooks.task_values import MAX_VALUE_BYTES, MAX_VALUES_PER_RUN, TaskValues


def in_job(earlier=None):
    events = []
    return TaskValues(
        "this", {"this": {}, "earlier": earlier or {"names": ["a"], "nothing": None}}, events.append
    ), events


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        (1, "x", "non-empty string"),
        ("k", datetime.date(2026, 1, 1), "'k' must be JSON"),
        ("k", float("nan"), "'k' must be JSON"),
        ("k", "é" * (MAX_VALUE_BYTES // 2), "49,154 bytes of JSON; the limit is 49,152"),
    ],
)
def test_a_bad_value_is_not_set(key, value, message):
    values, events = in_job()

    with pytest.raises((TypeError, ValueError), match=message):
        values.set(key, value)
    assert events == []


def test_the_limits_can_be_reached_but_not_passed():
    values, events = in_job(dict.fromkeys(map(str, range(MAX_VALUES_PER_RUN - 1)), 0))
    values.set("last", "x" * (MAX_VALUE_BYTES - 2))
    values.set("last", "again")

    with pytest.raises(ValueError, match="at most 250"):
        values.set("one more", 0)
    assert len(events) == 2


def test_get_gives_a_copy_and_tells_null_from_unset():
    values, _ = in_job()
    values.get("earlier", "names").append("b")

    assert values.get("earlier", "names") == ["a"]
    assert values.get("earlier", "nothing", default=1) is None
    with pytest.raises(ValueError, match="Did you mean 'names'"):
        values.get("earlier", "name", debugValue=1)
    with pytest.raises(ValueError, match="Did you mean 'earlier'"):
        values.get("erlier", "names", default=1)


def test_outside_a_job_a_default_is_not_enough():
    with pytest.raises(TypeError, match="debugValue"):
        TaskValues(None, {}, print).get("earlier", "names", default=1)
