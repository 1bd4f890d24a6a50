import pytest

from headrace.errors import HeadraceError
from headrace.jobs.conditions import compare


@pytest.mark.parametrize(
    ("left", "op", "right", "holds"),
    [
        ("12.0", "EQUAL_TO", "12", False),
        ("true", "EQUAL_TO", "True", False),
        ("", "EQUAL_TO", "", True),
        ("12.0", "NOT_EQUAL", "12", True),
        ("12.0", "GREATER_THAN_OR_EQUAL", "12", True),
        ("12.0", "GREATER_THAN", "12", False),
        ("9", "LESS_THAN", "10", True),
        ("1e3", "LESS_THAN_OR_EQUAL", "-1", False),
        ("9007199254740993", "GREATER_THAN", "9007199254740992", True),
    ],
)
def test_text_is_equal_and_numbers_are_ordered(left, op, right, holds):
    assert compare(op, left, right) is holds


@pytest.mark.parametrize("text", ["", "many", "NaN", "1_000", "1,5"])
def test_only_numbers_have_an_order(text):
    with pytest.raises(HeadraceError, match="NOT_A_NUMBER"):
        compare("LESS_THAN", text, "1")
