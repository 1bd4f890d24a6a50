import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headrace.errors import HeadraceError
from headrace.notebooks.sql_text import fill_arguments, fill_braces, fill_variables
from headrace.plans.cursor import tokenize


def test_variables_are_raw_text_outside_comments():
    text = "SELECT '${a}-${a}', '\\${b}' /* ${c} */ FROM ${a}.t"

    assert fill_variables(text, {"a": "x"}.get) == "SELECT 'x-x', '\\${b}' /* ${c} */ FROM x.t"


def test_a_bare_dollar_names_only_a_widget():
    widgets = {"a": "$b", "b": "no"}
    text = "SELECT '%$a%', '$ab $.a $1 \\$a ${a}' FROM $b.t -- $a"

    assert fill_variables(text, widgets.get, widgets.get) == "SELECT '%$b%', '$ab $.a $1 \\$a $b' FROM no.t -- $a"


def test_an_unknown_variable_is_an_error():
    with pytest.raises(HeadraceError, match="InputWidgetNotDefined"):
        fill_variables("SELECT '${a}'", {}.get)


def test_only_declared_names_in_braces_are_filled():
    text = "SELECT {{ a }}, '{{job.run_id}}', `t_{{a}}` -- {{a}}"

    assert fill_braces(text, {"a": "x`"}) == "SELECT 'x`', '{{job.run_id}}', `t_x``` -- {{a}}"


@given(st.text("'\"\\`;-/*{}a$:\n", max_size=12))
@settings(derandomize=True, max_examples=150, deadline=None, database=None)
def test_a_value_stays_a_value(value):
    filled = fill_braces("SELECT {{a}}, '<{{a}}{{a}}>'", {"a": value})
    argument = fill_arguments("SELECT getArgument('a')", lambda name: value)

    assert [token.text for token in tokenize(filled)] == ["SELECT", value, ",", f"<{value}{value}>"]
    assert [token.text for token in tokenize(argument)] == ["SELECT", value]
