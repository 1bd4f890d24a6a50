"""Shares of the generated queries, from fixed seeds, and the generator's own promises."""

from dataclasses import replace
from zlib import crc32

import pytest

from headrace.analyzer.functions import table
from headrace.analyzer.types.kinds import INT, STRING
from headrace.home import Home
from headrace.session import open_session
from tests.differential.recording import apache_spark
from tests.generated.answers import Answer, LaterRows, Runner, SparkRunner
from tests.generated.calls import entries
from tests.generated.cases import labels, query_of
from tests.generated.oracles import Query, Split, Verdict, against_itself, against_spark
from tests.generated.running import Run
from tests.generated.shrinking import shrunk
from tests.generated.tables import world_of
from tests.generated.terms import term

pytestmark = pytest.mark.filterwarnings("ignore:WARN WindowExpression")


def check(tmp_path, seeds, chosen, spark=None):
    with open_session(Home(tmp_path), "embedded") as session:
        run = Run(Runner(session.spark), spark, tries=40)
        faults = [str(fault) for seed in seeds for fault in run.faults(seed, chosen)]
    assert not faults, "\n\n".join(faults)
    assert run.outcomes["agreed"] > 0.7 * run.outcomes.total(), run.outcomes


def test_filters_keep_the_rows_whose_condition_is_true(tmp_path):
    check(tmp_path, [1], [label for label in labels() if crc32(label.encode()) % 8 == 0])


@pytest.mark.long
def test_filters_keep_those_rows_for_every_function(tmp_path):
    check(tmp_path, [3], labels())


@pytest.mark.long
def test_a_slice_of_a_batch_gives_what_its_copy_does(tmp_path):
    with open_session(Home(tmp_path), "embedded") as session:
        run = Run(*(LaterRows(session.spark, is_sliced=each) for each in (True, False)), tries=40)
        assert [str(fault) for fault in run.faults(301, entries())] == []


@pytest.mark.spark
def test_spark_gives_the_same_answers(tmp_path):
    spark = apache_spark()
    try:
        check(tmp_path, [0, 1, 3], labels(), SparkRunner(spark))
    finally:
        spark.stop()


def test_a_new_entry_is_called_with_each_signature_and_changes_no_other_case(monkeypatch):
    others = [*entries()[::20], "sql:0", "frame:0", "expression:0"]
    before = [str(query_of(0, label)) for label in others]
    entry = table.Function("novel", ((STRING, INT), INT), INT, optional=1)
    monkeypatch.setitem(table.FUNCTIONS, "novel", entry)
    assert "novel" in labels()
    assert [str(query_of(0, label)) for label in others] == before
    arguments = [
        [part for part in query_of(seed, "novel").term.parts if not isinstance(part, str)] for seed in range(12)
    ]
    assert [len(each) for each in arguments] == [1, 1, 2, 2] * 3
    assert all(str(value).isidentifier() for each in arguments[:4] for value in each)
    assert not any(str(value).isidentifier() and value.kind != "boolean" for each in arguments[8:] for value in each)


class Scripted:
    """An engine that gives these answers in turn."""

    def __init__(self, *answers):
        self._answers = iter(answers)

    def answer(self, _code):
        return next(self._answers)


def rows(*values, kind="int"):
    return Answer((kind,), [(value,) for value in values])


@pytest.mark.parametrize(
    ("ours", "sparks", "outcome"),
    [
        (rows(1, None), rows(None, 1), "agreed"),
        (rows(1, 1), rows(1), "silent"),
        (rows(1), rows(1, kind="bigint"), "silent"),
        (rows(1), Answer(error="DIVIDE_BY_ZERO"), "silent"),
        (Answer(error="DIVIDE_BY_ZERO"), rows(1), "failed"),
        (Answer(error="ENGINE_ERROR"), Answer(error="DIVIDE_BY_ZERO"), "unnamed"),
        (Answer(error="NOT_SUPPORTED"), rows(1), "refused"),
    ],
)
def test_what_spark_makes_of_an_answer(ours, sparks, outcome):
    (verdict,) = against_spark([Query("", term(""))], Scripted(ours), Scripted(sparks))
    assert verdict.outcome == outcome


@pytest.mark.parametrize(("unknown", "outcome"), [(rows(3), "agreed"), (rows(), "silent"), (rows(2, 3), "silent")])
def test_the_three_filters_must_split_the_rows(unknown, outcome):
    stored = Answer(("int", "boolean"), [(1, True), (2, False), (3, None)])
    engine = Scripted(stored, rows(1), rows(2), unknown)
    assert against_itself(Split("", term("t", "p"), "", ""), engine).outcome == outcome


def test_a_fault_shrinks_to_the_code_and_the_row_that_cause_it():
    world = world_of(0)
    culprit = world.tables["a"][5]
    queries = (query_of(seed, "sql:0") for seed in range(999))
    query = next(
        query for query in queries if " LIKE " in str(query) and "FROM a " in str(query) and len(str(query)) < 500
    )

    def judge(case, within):
        return Verdict(
            "silent" if " LIKE " in str(case) and "FROM a " in str(case) and culprit in within.tables["a"] else "agreed"
        )

    small, within, _ = shrunk(query, world, Verdict("silent"), judge, 1000)
    assert " LIKE " in str(small)
    assert not any(judge(replace(small, term=step), world).outcome == "silent" for step in small.term.smaller())
    assert len(str(small)) < len(str(query))
    assert within.tables["a"] == [culprit]
