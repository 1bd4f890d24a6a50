"""The streaming benchmarks at a tiny size. Each fails by itself if the rows are wrong."""

import pytest

from benchmarks.discovery import continuous, memory

pytestmark = pytest.mark.long


def test_a_continuous_pipeline_is_measured_after_each_tenth(tmp_path):
    heading, task, *_, verdict = continuous.report(tmp_path, 10)
    assert heading.split()[-10:] == [str(batch) for batch in range(1, 11)]
    assert float(task.split()[-1]) > 50
    assert verdict.startswith("Memory: ")


def test_a_load_is_compared_with_a_tenth_of_it(tmp_path):
    assert "times the time" in list(memory.report(tmp_path, [100, 1000], ["deduplicate"]))[-1]
