"""What an incremental refresh writes, and what is left when one fails."""

from decimal import Decimal

import pytest
from deltalake import DeltaTable

from headrace.errors import HeadraceError
from headrace.lake import log
from headrace.lake.changes import changes
from headrace.lake.definition import CHANGE_FEED, Definition
from headrace.lake.snapshot import Snapshot
from headrace.plans import expressions as e
from headrace.query.execute import collect
from headrace.query.writing import compact
from headrace.views import Policy, Reason, Technique, refresh, state

TOTALS = "SELECT g, avg(n) AS mean FROM t GROUP BY g"
INSERT = "INSERT INTO t VALUES (6, 'a', 60)"


def test_each_shape_has_its_technique_and_writes_only_its_change(viewing):
    expected = {
        "SELECT id, n FROM t WHERE n > 0": [("APPEND_ONLY", 1), ("ROW_BASED", 1)],
        "SELECT g, count(*) AS n, sum(n) AS total FROM t GROUP BY g": [("GROUP_AGGREGATE", 1), ("GROUP_AGGREGATE", 1)],
        "SELECT g, max(n) AS n FROM t GROUP BY g": [("GROUP_AGGREGATE", 1), ("GENERIC_AGGREGATE", 1)],
        "SELECT id, map(id, n) AS m, rank() OVER (PARTITION BY id ORDER BY n) AS r FROM t": [("WINDOW_FUNCTION", 1)]
        * 2,
    }
    found = {query: [] for query in expected}
    for change in ("SELECT 1", INSERT, "UPDATE t SET n = 31 WHERE id = 3"):
        viewing.run(change)
        for number, query in enumerate(expected):
            done = viewing.refresh(query, f"v{number}", Policy.AUTO)
            found[query] += [(done.technique, done.rows_written)] * done.incremental
    assert found == expected


def test_a_view_over_a_view_gets_its_changes(viewing):
    for change in ("SELECT 1", "UPDATE t SET n = 31 WHERE id > 2"):
        viewing.run(change)
        viewing.refresh(TOTALS, policy=Policy.AUTO)
        done = viewing.refresh("SELECT upper(g) AS g, mean FROM v", "w", Policy.AUTO)
    assert (done.technique, done.rows_written) == (Technique.ROW_BASED, 3)


def test_a_large_rewrite_records_the_rows_that_changed(viewing):
    viewing.run("CREATE TABLE big AS SELECT id, id % 7 AS g FROM range(50000)", "OPTIMIZE big")
    query = "SELECT id, g FROM big WHERE id < 3"
    viewing.refresh(query)
    viewing.run("UPDATE big SET g = 9 WHERE id = 1")
    version = Snapshot(folder := viewing.folder("big")).version
    assert sum(file.rows(folder) for file in changes(folder, version, version)[0].change_files) == 2
    assert viewing.refresh(query, policy=Policy.INCREMENTAL_STRICT).rows_written == 1


def test_zeros_and_nans_as_keys_group_as_the_engine_groups_them(viewing):
    viewing.run("CREATE TABLE f AS SELECT double(x) AS x, n FROM VALUES ('0.0', 1), ('-0.0', 2), ('NaN', 3) AS v(x, n)")
    query = "SELECT count(DISTINCT n) AS n FROM f GROUP BY x"
    viewing.refresh(query)
    viewing.run("INSERT INTO f VALUES (double('-0.0'), 4), (double('NaN'), 5)")
    assert viewing.refresh(query).incremental


def test_other_readers_see_the_columns_and_the_feed_but_no_state(viewing):
    def define(schema):
        return Definition(schema, ("g",), {CHANGE_FEED: "true"})

    viewing.refresh(TOTALS, define=define)
    viewing.run("DELETE FROM t WHERE g = 'b'", INSERT)
    viewing.refresh(TOTALS, define=define)
    assert [field.name for field in DeltaTable(viewing.folder()).schema().fields] == ["g", "mean"]
    feed = viewing.rows("SELECT _change_type, g, round(mean) FROM table_changes('v', 1) ORDER BY 1, 2")
    assert feed == [("delete", "a", 13), ("delete", "b", 30), ("insert", "a", 25)]


def test_a_tie_is_replaced_by_its_key_not_by_what_a_second_look_would_pick(viewing):
    query = """SELECT id FROM (SELECT *, row_number() OVER (PARTITION BY g ORDER BY length(g)) AS r FROM t)
               WHERE r = 1 AND g = 'a'"""
    view = viewing.view(query, policy=Policy.INCREMENTAL_STRICT)
    refresh(viewing.context, view, pipeline="p")
    [(chosen,)] = viewing.rows("SELECT * FROM v")
    viewing.run(f"DELETE FROM t WHERE id = {chosen}")
    assert refresh(viewing.context, view, pipeline="p").incremental
    assert viewing.rows("SELECT * FROM v") == [(3 - chosen,)]


def test_a_decimal_average_is_rounded_once_and_a_sum_of_nulls_is_null(viewing):
    viewing.run("CREATE TABLE d AS SELECT * FROM VALUES (1, -0.01), (1, -0.01), (2, 1.00), (2, NULL) AS x(k, d)")
    view = viewing.view("SELECT k, avg(d) AS mean, sum(d) AS total FROM d GROUP BY k")
    refresh(viewing.context, view, pipeline="p")
    viewing.run("INSERT INTO d VALUES (1, 0)", "DELETE FROM d WHERE d = 1")
    assert refresh(viewing.context, view, pipeline="p").technique == Technique.GROUP_AGGREGATE
    assert viewing.rows("SELECT * FROM v ORDER BY k") == [(1, Decimal("-0.006667"), Decimal("-0.02")), (2, None, None)]


def test_the_check_sees_new_rows_before_any_is_dropped(viewing):
    seen = []

    def check(_, rows, is_whole):
        seen.append((sorted(collect(rows, viewing.context)["id"].to_pylist()), is_whole))

    view = viewing.view("SELECT id, n FROM t", keep=e.written("n < 35"))
    refresh(viewing.context, view, pipeline="p", check=check)
    viewing.run(INSERT, "UPDATE t SET n = 4 WHERE id = 4", "DELETE FROM t WHERE id IN (1, 5)")
    assert refresh(viewing.context, view, pipeline="p", check=check).rows_written == 1
    assert seen == [([1, 1, 2, 3, 4, 5], True), ([4, 6], False)]
    assert viewing.rows("SELECT id FROM v ORDER BY id") == [(2,), (3,), (4,)]


class Killed(BaseException):
    pass


@pytest.mark.parametrize(("module", "step", "lands"), [(log, "write_commit", False), (state, "sweep", True)])
def test_state_and_rows_move_on_together_whenever_it_stops(viewing, monkeypatch, module, step, lands):
    def kill(*_):
        raise Killed

    viewing.refresh(TOTALS)
    viewing.run(INSERT)
    with monkeypatch.context() as patched, pytest.raises(Killed):
        patched.setattr(module, step, kill)
        refresh(viewing.context, viewing.view(TOTALS), pipeline="p")
    assert viewing.rows("SELECT round(mean) FROM v WHERE g = 'a'") == [(25 if lands else 13,)]
    viewing.run(INSERT)
    assert viewing.refresh(TOTALS).technique == Technique.GROUP_AGGREGATE
    commit = log.read_commit(viewing.folder(), log.versions(viewing.folder())[-1])
    [listed] = commit.info["headraceRefresh"]["state"].values()
    assert {viewing.folder() / path for path in listed} == set((viewing.folder() / "_view_state").iterdir())


def test_rows_that_never_met_do_not_fail_a_refresh(viewing):
    viewing.run("CREATE TABLE u AS SELECT * FROM VALUES (3, 1), (2, 1) AS x(id, m)")
    view = viewing.view("SELECT 60 div (n - m) AS q FROM t JOIN u USING (id)")
    refresh(viewing.context, view, pipeline="p")
    viewing.run("UPDATE t SET n = 36 WHERE id = 3", "UPDATE u SET m = 30 WHERE id = 3")
    refresh(viewing.context, view, pipeline="p")
    assert viewing.rows("SELECT q FROM v ORDER BY q") == [(3,), (10,)]
    viewing.run("UPDATE u SET m = 36 WHERE id = 3")
    with pytest.raises(HeadraceError, match="DIVIDE_BY_ZERO"):
        refresh(viewing.context, view, pipeline="p")
    assert viewing.rows("SELECT q FROM v ORDER BY q") == [(3,), (10,)]


def test_a_function_that_hides_its_chance_is_found_out(viewing, spark, tmp_path):
    (file := tmp_path / "offset").write_text("1")
    spark.udf.register("shifted", lambda n: n + int(file.read_text()), "int")
    view = viewing.view("SELECT shifted(id) AS id FROM t")
    refresh(viewing.context, view, pipeline="p")
    file.write_text("100")
    viewing.run("DELETE FROM t WHERE id = 2")
    assert refresh(viewing.context, view, pipeline="p").reason == Reason.PLAN_NOT_DETERMINISTIC
    assert viewing.rows("SELECT min(id), count(*) FROM v") == [(101, 5)]


def test_small_files_are_merged_without_a_change_for_readers(viewing, monkeypatch):
    monkeypatch.setattr(compact, "_FILES_PER_TIER", 3)
    for _ in range(3):
        viewing.run(INSERT)
        viewing.refresh("SELECT * FROM t")
        done = viewing.refresh("SELECT id FROM v", "w")
    assert (done.technique, done.rows_written) == (Technique.APPEND_ONLY, 1)
    assert ("OPTIMIZE",) in viewing.rows("SELECT operation FROM (DESCRIBE HISTORY v)")
    assert len(Snapshot(viewing.folder()).files) < 3
