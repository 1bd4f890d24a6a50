"""When a view is left alone, and when and why it is computed whole."""

import importlib
import shutil
import sys

import pytest
from pyspark.sql import functions as f

from headrace.errors import HeadraceError
from headrace.lake import log
from headrace.session import open_session
from headrace.views import Policy, Reason, Technique, obstacle_to_increments, plan_refresh, planner, refresh

TOTALS = "SELECT g, sum(n) AS n FROM t GROUP BY g"
INSERT = "INSERT INTO t VALUES (6, 'a', 60)"


def test_nothing_new_makes_no_commit_and_needs_no_engine(viewing, home):
    viewing.run(INSERT)
    viewing.refresh(TOTALS)
    viewing.run("OPTIMIZE t", "ALTER TABLE t SET TBLPROPERTIES (note = 'x')", "OPTIMIZE v")
    versions = log.versions(viewing.folder())
    with open_session(home, viewing.context.engine.name) as session:
        assert refresh(session.context, viewing.view(TOTALS), pipeline="p").technique == Technique.NO_OP
        assert not session.context.engine._connected
    assert log.versions(viewing.folder()) == versions


def test_each_cause_of_a_recompute_is_named(viewing):
    viewing.run("CREATE VIEW w AS SELECT g, n FROM t")
    query = "SELECT g, n FROM w"
    assert viewing.refresh(query, policy=Policy.AUTO).reason == Reason.CHANGE_SET_MISSING
    for statements, reason in [
        (["CREATE OR REPLACE VIEW w AS SELECT g, n + 1 AS n FROM t"], Reason.QUERY_FINGERPRINT_CHANGED),
        (["SET TIME ZONE 'Asia/Tokyo'"], Reason.TIME_ZONE_CHANGED),
        (["SET spark.sql.ansi.enabled = false"], Reason.CONFIGURATION_CHANGED),
        (["DELETE FROM t WHERE id < 5"], Reason.REJECTED_BY_COST),
        (["ALTER TABLE t ADD COLUMN more INT"], Reason.DATA_SCHEMA_CHANGED),
        (
            ["CREATE TABLE copy AS SELECT * FROM t", "DROP TABLE t", "ALTER TABLE copy RENAME TO t"],
            Reason.CHANGE_SET_MISSING,
        ),
    ]:
        viewing.run(*statements)
        assert viewing.refresh(query, policy=Policy.AUTO).reason == reason


@pytest.mark.parametrize(
    "value",
    [
        "rand()",
        "current_date",
        "unix_timestamp()",
        "CAST('today' AS DATE)",
        "date('now')",
        "TIMESTAMP 'now'",
        "DATE 'yesterday'",
    ],
)
def test_chance_and_the_clock_are_not_deterministic(viewing, value):
    view = viewing.view(f"SELECT id, {value} AS x FROM t")
    assert obstacle_to_increments(viewing.context, view).reason == Reason.PLAN_NOT_DETERMINISTIC


def test_the_clock_may_be_spelt_as_a_column(viewing, spark):
    view = viewing.view(spark.table("t").select("id", "current_date"))
    assert obstacle_to_increments(viewing.context, view).reason == Reason.PLAN_NOT_DETERMINISTIC


def test_a_view_of_the_clock_is_recomputed_though_no_source_changed(viewing):
    query = "SELECT id FROM t WHERE current_date() > DATE'2000-01-01'"
    viewing.refresh(query, policy=Policy.AUTO)
    assert viewing.refresh(query, policy=Policy.AUTO).reason == Reason.PLAN_NOT_DETERMINISTIC


def test_a_function_counts_with_the_modules_that_it_imports(viewing, spark, tmp_path, monkeypatch):
    (tmp_path / "rates").mkdir()
    (tmp_path / "rates" / "__init__.py").write_text("def apply(n):\n    from . import table\n    return table.RATE\n")
    (tmp_path / "rates" / "table.py").write_text("RATE = 2\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "rates", importlib.import_module("rates"))

    def plan(offset):
        spark.udf.register("rated", lambda n: __import__("rates").apply(n) + offset, "int")
        return plan_refresh(viewing.context, view)

    view = viewing.view("SELECT rated(id) AS n FROM t LIMIT 0", policy=Policy.AUTO)
    plan(0)
    refresh(viewing.context, view, pipeline="p")
    assert plan(1).reason == Reason.QUERY_FINGERPRINT_CHANGED
    assert plan(0).technique == Technique.NO_OP
    (tmp_path / "rates" / "table.py").write_text("RATE = 3\n")
    assert plan(0).reason == Reason.QUERY_FINGERPRINT_CHANGED


def test_a_frame_built_again_is_the_same_query(viewing, spark):
    def frame():
        rows = spark.table("t")
        return spark.sql(
            "SELECT * FROM {rows}", rows=rows.select(f.transform(f.array(rows.n), lambda x: x + 1).alias("x"))
        )

    viewing.refresh(frame())
    assert viewing.refresh(frame()).technique == Technique.NO_OP


def test_files_are_a_constant_until_they_change(viewing, home):
    (folder := home.volumes / "main" / "default" / "in").mkdir(parents=True)
    (folder / "1.json").write_text('{"g": "a"}\n')
    query = "SELECT id FROM t JOIN json.`/Volumes/main/default/in` AS j ON t.g = j.g"
    viewing.refresh(query)
    viewing.run(INSERT)
    assert viewing.refresh(query).technique == Technique.APPEND_ONLY
    (folder / "2.json").write_text('{"g": "b"}\n')
    assert viewing.refresh(query).reason == Reason.INPUT_NOT_IN_DELTA


def test_lost_state_and_vacuumed_files_lead_to_a_recompute(viewing):
    viewing.refresh(TOTALS)
    shutil.rmtree(viewing.folder() / "_view_state")
    viewing.run(INSERT)
    assert viewing.refresh(TOTALS).reason == Reason.CHANGE_SET_MISSING
    viewing.run("DELETE FROM t WHERE id = 2", "SET spark.databricks.delta.retentionDurationCheck.enabled = false")
    viewing.run("VACUUM t RETAIN 0 HOURS", "VACUUM v RETAIN 0 HOURS")
    with pytest.raises(HeadraceError, match="DATA_FILE_MISSING"):
        refresh(viewing.context, viewing.view(TOTALS, policy=Policy.INCREMENTAL_STRICT), pipeline="p")
    assert viewing.refresh(TOTALS).reason == Reason.DATA_FILE_MISSING


def test_an_incremental_policy_refuses_to_create_what_it_cannot_maintain(viewing):
    with pytest.raises(HeadraceError, match=r"MATERIALIZED_VIEW_NOT_INCREMENTALIZABLE.*PARTITION BY"):
        viewing.refresh("SELECT rank() OVER (ORDER BY id) AS place FROM t")
    assert viewing.rows("SHOW TABLES LIKE 'v'") == []


def test_an_incremental_policy_is_refused_also_for_a_view_that_exists(viewing):
    viewing.refresh(query := "SELECT id FROM t LIMIT 9", policy=Policy.AUTO)
    with pytest.raises(HeadraceError, match="MATERIALIZED_VIEW_NOT_INCREMENTALIZABLE"):
        refresh(viewing.context, viewing.view(query, policy=Policy.INCREMENTAL_STRICT), pipeline="p")


@pytest.mark.long
def test_changes_that_each_need_a_pass_over_a_large_table_are_recomputed(viewing):
    viewing.run("CREATE TABLE facts AS SELECT id % 9 AS k FROM range(600000)")
    viewing.run(*(f"CREATE TABLE {name} AS SELECT 0L AS k" for name in "abc"))
    joined, reasons = "facts JOIN a USING (k) JOIN b USING (k) JOIN c USING (k)", []
    queries = {"small": f"SELECT count(*) AS n FROM {joined}", "large": f"SELECT k FROM {joined}"}
    for changed in ("", "a", "ab", "abc"):
        viewing.run(*(f"INSERT INTO {name} VALUES (10)" for name in changed))
        reasons.append([viewing.refresh(query, name, Policy.AUTO).reason for name, query in queries.items()])
    cost = Reason.REJECTED_BY_COST
    assert reasons[1:] == [[None, None], [cost, None], [cost, cost]]


def test_a_brief_recompute_takes_the_place_of_many_queries_and_keeps_no_state(viewing, monkeypatch):
    monkeypatch.setattr(planner, "_BRIEF", (6, 100))
    viewing.run("CREATE TABLE u AS SELECT DISTINCT g FROM t")
    query = "SELECT n, count(*) AS c FROM (SELECT g, count(id) AS n FROM u LEFT JOIN t USING (g) GROUP BY g) GROUP BY n"
    viewing.refresh(query, policy=Policy.AUTO)
    for _ in range(2):
        viewing.run(INSERT)
        assert viewing.refresh(query, policy=Policy.AUTO).reason == Reason.REJECTED_BY_COST
        assert not list(viewing.folder().glob("_view_state/*"))
    monkeypatch.undo()
    for reason in (Reason.CHANGE_SET_MISSING, None):
        viewing.run(INSERT)
        assert viewing.refresh(query, policy=Policy.AUTO).reason == reason


def test_the_full_policy_always_recomputes(viewing):
    viewing.refresh(TOTALS, policy=Policy.FULL)
    assert not viewing.refresh(TOTALS, policy=Policy.FULL).incremental


def test_a_plan_allows_for_the_tables_ahead(viewing):
    viewing.refresh(query := "SELECT g, max(n) AS n FROM t GROUP BY g")
    view = viewing.view(query, policy=Policy.AUTO)
    plans = [plan_refresh(viewing.context, view, ahead={("main", "default", "t"): one}).technique for one in Technique]
    assert plans[:3] == [Technique.NO_OP, Technique.GROUP_AGGREGATE, Technique.GENERIC_AGGREGATE]
    assert plans[-1] == Technique.COMPLETE_RECOMPUTE
