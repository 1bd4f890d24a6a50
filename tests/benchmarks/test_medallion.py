"""The benchmark's checks of its own answers."""

from dataclasses import replace

import pytest

from benchmarks.medallion.contenders import Answer
from benchmarks.medallion.measuring import Cost
from benchmarks.medallion.racing import FIRST, race, require_agreement
from benchmarks.medallion.report import report

pytestmark = pytest.mark.long

ANSWER = Answer(10, 9, (("US", "2024-01-01", "9", "500"),))


def test_headrace_and_the_hand_written_scripts_agree():
    names = ["headrace", "daemon", "sail", "duckdb"]
    assert list(race(200, 1, names)[FIRST]) == names


@pytest.mark.parametrize("change", [{"bronze_rows": 11}, {"silver_rows": 10}, {"gold": ()}])
def test_any_difference_fails(change):
    with pytest.raises(SystemExit, match="do not agree"):
        require_agreement(10, {"one": ANSWER, "other": replace(ANSWER, **change)})


def test_rows_that_every_contender_lost_fail():
    with pytest.raises(SystemExit, match="do not agree"):
        require_agreement(11, {"one": ANSWER, "other": ANSWER})


def test_the_report_holds_ratios_against_targets():
    *_, spark, sail = report(1_000, FIRST, {"headrace": [Cost(3, 0)], "spark": [Cost(60, 0)], "sail": [Cost(1, 0)]})
    assert "20.00 times its speed" in spark and spark.endswith("met)")
    assert "3.00 times its time" in sail and sail.endswith("MISSED)")
