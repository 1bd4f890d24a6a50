import subprocess
import sys

import pytest

from headrace.errors import HeadraceError
from headrace.pipelines.checks import check_sources
from headrace.pipelines.retries import may_pass
from headrace.plans.dialect import to_sql
from headrace.plans.statements import parse_statement
from headrace.plans.statements.pipelines import ChangeClauses, Columns
from headrace.project.pipeline import Pipeline


@pytest.mark.parametrize(
    ("words", "kind", "private"),
    [
        ("OR REFRESH STREAMING LIVE TABLE", "STREAMING_TABLE", False),
        ("INCREMENTAL LIVE TABLE", "STREAMING_TABLE", False),
        ("OR REFRESH PRIVATE STREAMING TABLE", "STREAMING_TABLE", True),
        ("TEMPORARY LIVE TABLE", "MATERIALIZED_VIEW", True),
        ("OR REPLACE MATERIALIZED VIEW", "MATERIALIZED_VIEW", False),
        ("STREAMING LIVE VIEW", "TEMPORARY_VIEW", False),
    ],
)
def test_each_spelling_of_a_dataset(words, kind, private):
    statement = parse_statement(f"CREATE {words} t COMMENT 'c' AS SELECT 1")
    assert (statement.kind, statement.private, statement.spec.comment) == (kind, private, "c")


@pytest.mark.parametrize("words", ["INSERT ONCE INTO t", "INSERT INTO ONCE t"])
def test_both_places_of_once(words):
    flow = parse_statement(f"CREATE FLOW f DEPENDS ON (a, s.b) AS {words} BY NAME SELECT 1")
    assert (flow.target, flow.body.once, flow.depends_on) == (("t",), True, (("a",), ("s", "b")))


def test_every_clause_of_auto_cdc():
    flow = parse_statement("""
        APPLY CHANGES INTO t FROM STREAM s.src KEYS (a, `b c`) IGNORE NULL UPDATES ON * EXCEPT (x)
        APPLY AS DELETE WHEN op = 'D' APPLY AS TRUNCATE WHEN op = 'T' SEQUENCE BY (at, n) COLUMNS a, `b c`, x
        STORED AS SCD TYPE 2 TRACK HISTORY ON (x)
    """)
    assert to_sql(flow.body.query) == "SELECT * FROM STREAM s.src"
    assert flow.body.changes == ChangeClauses(
        keys=("a", "b c"),
        sequence_by="struct(at, n)",
        deletes="op = 'D'",
        truncates="op = 'T'",
        columns=Columns(("a", "b c", "x"), excepted=False),
        scd_type=2,
        tracked=Columns(("x",), excepted=False),
        ignore_nulls=Columns(("x",), excepted=True),
    )


CDC = "CREATE STREAMING TABLE t; CREATE FLOW f AS AUTO CDC INTO t FROM STREAM s"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("CREATE OR REFRESH TABLE t AS SELECT 1", "expected STREAMING TABLE or MATERIALIZED VIEW"),
        ("CREATE TABLE t FLOW INSERT BY NAME SELECT 1", "CREATE TABLE in a pipeline"),
        ("CREATE MATERIALIZED VIEW t USING ICEBERG AS SELECT 1", "format iceberg"),
        ("CREATE MATERIALIZED VIEW t AS SELECT ${unset}", "${unset} has no value"),
        (f"{CDC} SEQUENCE BY n", "expected KEYS"),
        (f"{CDC} KEYS (k)", "expected SEQUENCE BY"),
        (f"{CDC} KEYS (k) SEQUENCE BY n; CREATE FLOW g AS INSERT INTO t BY NAME FROM STREAM s", "mixes kinds"),
        (f"{CDC} KEYS (k) SEQUENCE BY n; CREATE FLOW f AS INSERT INTO t BY NAME FROM STREAM s", "another flow"),
        (
            "CREATE STREAMING TABLE t; CREATE FLOW f DEPENDS ON (g) AS INSERT INTO t BY NAME FROM STREAM s",
            "no flow 'g'",
        ),
        ("CREATE FLOW f AS INSERT INTO t BY NAME REPLACE USING (k) SEQUENCE BY n FROM STREAM s", "REPLACE USING"),
    ],
)
def test_a_static_check_names_what_is_wrong(text, said, tmp_path):
    (source := tmp_path / "p.sql").write_text(f"\n{text}")
    problem, *_ = check_sources(Pipeline("id", "p", (source,), tmp_path))
    assert said in problem.message
    assert str(problem.place) == "p.sql:2"


def test_the_static_check_loads_no_pyspark(tmp_path):
    (script := tmp_path / "look.py").write_text(
        "import sys, headrace.pipelines.checks; sys.exit('pyspark' in sys.modules)"
    )
    assert subprocess.run([sys.executable, script], check=False).returncode == 0


@pytest.mark.parametrize(
    ("error", "is_retried"),
    [
        (HeadraceError("ENGINE_UNAVAILABLE", ""), True),
        (HeadraceError("PYTHON_EXCEPTION", "ConnectionError: refused"), True),
        (HeadraceError("PYTHON_EXCEPTION", "KeyError: 'a'"), False),
        (HeadraceError("EXPECTATION_VIOLATION.VERBOSITY_ALL", ""), False),
        (HeadraceError("CAST_INVALID_INPUT", ""), False),
        (TimeoutError(), True),
        (NameError(), False),
    ],
)
def test_an_error_that_will_recur_is_not_retried(error, is_retried):
    assert may_pass(error) == is_retried


def test_names_that_parameters_give_are_left_to_the_update(tmp_path):
    (source := tmp_path / "p.sql").write_text("""
        CREATE STREAMING TABLE IDENTIFIER(:a);
        CREATE MATERIALIZED VIEW IDENTIFIER(:b) AS SELECT * FROM IDENTIFIER(:a);
        CREATE FLOW f AS INSERT INTO t BY NAME SELECT * FROM STREAM s;
    """)
    assert check_sources(Pipeline("id", "p", (source,), tmp_path)) == []
