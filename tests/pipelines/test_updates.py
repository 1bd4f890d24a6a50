"""What scenarios cannot say: updates that overlap, go on, or are cut off."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as pq
import pytest

from headrace.errors import HeadraceError, InvalidProject
from headrace.lake import log
from headrace.project.pipeline import UpdateRequest
from tests.scenarios.sandbox import wait_until

FILES = (
    "STREAM read_files('/Volumes/main/raw/in', format => 'json', schema => 'id INT, n INT', maxFilesPerTrigger => 1)"
)
SCREENED = f"""
CREATE STREAMING TABLE t (CONSTRAINT positive EXPECT (n > 0) ON VIOLATION DROP ROW, CONSTRAINT small EXPECT (n < 2))
AS SELECT id, n FROM {FILES};
"""


@pytest.fixture
def land(home):
    folder = home.volumes / "main/raw/in"
    folder.mkdir(parents=True)

    def write(*records):
        name = f"{len(list(folder.iterdir())):03}.json"
        (draft := home.root / name).write_text("\n".join(map(json.dumps, records)))
        draft.rename(folder / name)

    return write


def ended(update, table):
    return [e for e in update.events if e.kind == "TableEnded" and e.table == f"main.default.{table}"]


def logged(rows, table, event_type):
    found = rows(f"SELECT event_type, details FROM event_log(TABLE({table})) ORDER BY sequence.control_plane_seq_no")
    return [json.loads(details)[event_type] for kind, details in found if kind == event_type]


@pytest.mark.parametrize("seed", [1, 2])
def test_any_batching_and_any_cut_give_the_same_rows_and_quarantine(seed, update_of, land, rows, monkeypatch):
    """Each update is cut off just before one of its commits, and the next one mends that."""
    chance, commit = random.Random(seed), log.write_commit
    records = [{"id": number, "n": chance.choice([None, -1, 1, 2])} for number in range(24)]
    cuts = sorted(chance.sample(range(1, 24), 3))

    def cut_off(*_):
        monkeypatch.setattr(log, "write_commit", commit)
        raise KeyboardInterrupt

    for start, end in zip([0, *cuts], [*cuts, 24], strict=True):
        land(*records[start:end])
        if start:
            monkeypatch.setattr(log, "write_commit", cut_off)
        request = UpdateRequest(full_refresh_all=start == cuts[0])
        try:
            assert not update_of(SCREENED, request=request, quarantine=True).run() and not start
        except KeyboardInterrupt:
            if chance.random() < 0.5:
                rows("ALTER TABLE t SET TBLPROPERTIES ('outside' = 'takes the version')")
    assert not update_of(SCREENED, quarantine=True).run()
    kept = [(r["id"],) for r in records if (r["n"] or 0) > 0]
    assert rows("SELECT id FROM t ORDER BY id") == kept
    assert rows("SELECT id FROM quarantine(TABLE(t)) ORDER BY id") == [(n,) for n in range(24) if (n,) not in kept]
    counts = [
        rule
        for event in logged(rows, "t", "flow_progress")
        for rule in event.get("data_quality", {}).get("expectations", ())
    ]
    assert sum(rule["failed_records"] for rule in counts if rule["name"] == "small") == sum(
        r["n"] in (None, 2) for r in records
    )
    assert [event["state"] for event in logged(rows, "t", "update_progress")].count("CANCELED") == 3


def test_a_full_refresh_lands_in_one_commit_or_not_at_all(update_of, land, rows, home):
    source = f"""
    CREATE STREAMING TABLE t (CONSTRAINT early EXPECT (id < 9) ON VIOLATION FAIL UPDATE);
    CREATE FLOW first AS INSERT ONCE INTO t BY NAME SELECT 0 AS id;
    CREATE FLOW rest AS INSERT INTO t BY NAME SELECT id FROM {FILES};
    CREATE STREAMING TABLE passing AS SELECT id FROM STREAM t WITH (SKIPCHANGECOMMITS);
    """
    full = UpdateRequest(full_refresh=("t",))
    land({"id": 1})
    assert not update_of(source).run()
    land({"id": 2})
    land({"id": 9})
    history = rows("DESCRIBE HISTORY t")
    assert update_of(source, request=full).run()
    assert rows("DESCRIBE HISTORY t") == history
    (home.volumes / "main/raw/in/002.json").unlink()
    assert not update_of(source, request=full).run()
    assert not update_of(source).run()
    assert len(rows("DESCRIBE HISTORY t")) == len(history) + 1
    assert rows("SELECT id FROM t ORDER BY id") == [(0,), (1,), (2,)]
    assert rows("SELECT id FROM passing ORDER BY id") == [(0,), (0,), (1,), (1,), (2,)]
    assert not list(home.tables.rglob("_draft"))


def test_a_full_refresh_replaces_the_events_that_auto_cdc_remembers(update_of, land, rows, home):
    source = f"""
    CREATE STREAMING TABLE t FLOW AUTO CDC FROM {FILES.replace("n INT", "n INT, v STRING")} KEYS (id) SEQUENCE BY n
    """
    land({"id": 1, "n": 9})
    assert not update_of(source).run()
    for key in (2, 3, 4):
        land({"id": key, "n": 5, "v": "refreshed"})
    land({"id": 5, "n": 5, "v": "refreshed"})
    (home.volumes / "main/raw/in/000.json").write_text('{"id": 1, "n": 1}')
    assert not update_of(source, request=UpdateRequest(full_refresh_all=True)).run()
    land({"id": 1, "n": 2, "v": "newer"}, {"id": 2, "n": 4, "v": "late"}, {"id": 5, "n": 5, "v": "tie"})
    assert not update_of(source).run()
    assert rows("SELECT id, v FROM t WHERE id IN (1, 2, 5) ORDER BY id") == [(1, "newer"), (2, "refreshed"), (5, "tie")]
    assert rows("SELECT v FROM table_changes('t', 0) WHERE _change_type = 'update_postimage' AND id = 1") == [
        ("newer",)
    ]


@pytest.mark.parametrize("more", ["", "twice INT GENERATED ALWAYS AS (id * 2), CONSTRAINT low EXPECT (twice < 9),"])
def test_rules_see_the_columns_that_a_flow_leaves_to_the_table(more, update_of, rows):
    columns = f"id INT, a INT, b INT, {more}" if more else ""
    source = f"""
    CREATE STREAMING TABLE t ({columns} CONSTRAINT one EXPECT (a > 0 OR b > 0) ON VIOLATION DROP ROW);
    CREATE FLOW fa AS INSERT ONCE INTO t BY NAME SELECT * FROM VALUES (1, 1), (2, 0) AS x(id, a);
    CREATE FLOW fb AS INSERT ONCE INTO t BY NAME SELECT * FROM VALUES (3, 0), (4, 1) AS x(id, b);
    """
    assert not update_of(source).run()
    assert rows("SELECT id, a, b FROM t ORDER BY id") == [(1, 1, None), (4, None, 1)]


def test_flows_that_disagree_on_a_type_are_told_so(update_of):
    flows = [f"CREATE FLOW f{n} AS INSERT ONCE INTO t BY NAME SELECT {n} AS id;" for n in ("1", "1L")]
    with pytest.raises(InvalidProject, match="give `id` as int and as bigint"):
        update_of("CREATE STREAMING TABLE t;" + "".join(flows)).run()


def test_a_continuous_update_goes_on_alone_until_it_is_stopped(update_of, land, rows):
    source = f"""
    CREATE STREAMING TABLE t AS SELECT id FROM {FILES};
    CREATE MATERIALIZED VIEW total AS SELECT sum(id) AS n FROM t;
    CREATE STREAMING TABLE strict (CONSTRAINT early EXPECT (id < 3) ON VIOLATION FAIL UPDATE)
    AS SELECT id FROM STREAM t;
    CREATE MATERIALIZED VIEW stopped AS SELECT count(*) AS n FROM strict;
    """
    land({"id": 1})
    land({"id": 2})
    update = update_of(source, continuous=True, configuration={"pipelines.trigger.interval": "50 milliseconds"})
    with ThreadPoolExecutor() as pool:
        running = pool.submit(update.run)
        try:
            wait_until(lambda: (ended(update, "total") and ended(update, "stopped")) or running.done())
            with pytest.raises(HeadraceError, match="PIPELINE_UPDATE_IN_PROGRESS"):
                update_of(source).run()
            for number, commits in ((3, 2), (4, 3)):
                land({"id": number})
                wait_until(lambda commits=commits: len(ended(update, "total")) == commits or running.done())
        finally:
            update.stop.set()
    assert [failure.table for failure in running.result()] == ["main.default.strict"]
    assert [event.result for event in ended(update, "stopped")] == ["COMPLETED", "SKIPPED"]
    assert rows("SELECT total.n, stopped.n AS m FROM total, stopped") == [(10, 2)]
    metrics = [event["metrics"] for event in logged(rows, "t", "flow_progress") if "metrics" in event]
    assert [found["backlog_files"] for found in metrics[:2]] == [1, 0]


def test_a_new_column_restarts_the_update_and_reaches_what_is_downstream(update_of, land, rows):
    source = """
    CREATE STREAMING TABLE bronze AS SELECT * FROM cloud_files('/Volumes/main/raw/in', 'json');
    CREATE MATERIALIZED VIEW copied AS SELECT * FROM bronze;
    """
    for record in ({"id": 1}, {"id": 2, "note": "late"}):
        land(record)
        assert not update_of(source).run()
    assert rows("SELECT id, note FROM copied ORDER BY id") == [("1", None), ("2", "late")]
    assert [event["cause"] for event in logged(rows, "bronze", "create_update")][-1] == "SCHEMA_CHANGE"


def test_a_long_chain_of_functions_resolves_in_whatever_order_it_is_declared(update_of):
    source = """
import dlt
for number in range(20, 0, -1):
    dlt.table(name=f"t{number}")(lambda number=number: spark.sql(f"SELECT id FROM t{number - 1}"))
dlt.table(name="t0")(lambda: spark.range(1))
"""
    update = update_of(source, ".py", UpdateRequest(validate_only=True))
    assert not update.run()
    assert [e.table for e in update.events if e.kind == "TableDefined"] == [f"main.default.t{n}" for n in range(21)]


def test_a_file_that_cannot_be_read_fails_the_update_without_blaming_the_project(update_of, land):
    with pytest.raises(HeadraceError, match="CF_EMPTY_DIR_FOR_SCHEMA_INFERENCE"):
        update_of("CREATE STREAMING TABLE t AS SELECT * FROM cloud_files('/Volumes/main/raw/in', 'json')").run()


@pytest.mark.parametrize(
    ("call", "said"),
    [
        ("dlt.table(partition_col=['a'])(query)", "Did you mean 'partition_cols'?"),
        ("dlt.table(path='/tmp/t')(query)", "path, LOCATION"),
        ("dlt.table(replace_using=['id'])(query)", "replace_using"),
        ("dlt.table(schema='id LONG,')(query)", "PARSE_SYNTAX_ERROR"),
        ("dlt.create_table(name='t')", "create_table without a query function"),
        ("dlt.view(name='a.b')(query)", "one-part name"),
        ("dlt.materialized_view(refresh_policy='lazy')(query)", "refresh_policy"),
        ("dlt.table(dlt.expect('a', 'id > 0')(dlt.expect('a', 'id > 1')(query)))", "two expectations called 'a'"),
        ("dlt.table(dlt.expect('a', 'id IN (SELECT id FROM other)')(query))", "expectation that reads a table"),
        ("dlt.append_flow(target='t')(dlt.expect('a', 'id > 0')(query))", "no expectations of its own"),
        ("dlt.table(query); dlt.append_flow(target='query', name='f', once=True)(query)", "no other flow can write"),
        ("dlt.apply_changes('t', 's', ['k'], 'n', stored_as_scd_type='bitemporal')", "bitemporal"),
        ("dlt.apply_changes('t', 's', ['k'], 'n', column_list=['a'], except_column_list=['b'])", "not both"),
        ("dlt.create_streaming_table('t'); dlt.apply_changes_from_snapshot('t', lambda _: None, ['k'])", "FIRST_SNAP"),
        ("dlt.create_sink('s', 'console')", "sinks of the format console"),
        ("dlt.table(name='t')(lambda: dlt.table(query))", "DECLARATION_IN_QUERY_FUNCTION"),
        ("dlt.table(name='t')(lambda: dlt.read('t'))", "PIPELINE_GRAPH_CYCLE"),
        ("dlt.view(name='a')(lambda: dlt.read('b')); dlt.view(name='b')(lambda: dlt.read('a'))", "GRAPH_CYCLE"),
    ],
)
def test_a_wrong_declaration_is_refused_at_its_line(call, said, update_of):
    with pytest.raises(InvalidProject) as refusal:
        update_of(f"import dlt\ndef query(): return spark.range(1)\n{call}\n", ".py").run()
    [problem] = refusal.value.problems
    assert said in str(problem)
    assert str(problem.place) == "source.py:3"


def test_a_function_that_needs_rows_gets_them_once_its_input_has_some(update_of, rows):
    first = "import dlt\ndlt.table(name='a')(lambda: spark.range({}))\n"
    second = "dlt.table(name='b')(lambda: spark.range(dlt.read('a').orderBy('id', ascending=False).first().id))\n"
    with pytest.raises(InvalidProject, match="without rows"):
        update_of(first.format(2) + second, ".py").run()
    for text in (first.format(2), first.format(4) + second):
        assert not update_of(text, ".py").run()
    assert rows("SELECT count(*) FROM b") == [(3,)]
    fickle = "dlt.table(name='c')(lambda: dlt.read('b' if dlt.read('a').count() else 'a'))"
    [failure] = update_of(first.format(4) + second + fickle, ".py").run()
    assert failure.problem.name == "QUERY_FUNCTION_NOT_STABLE"


def test_an_update_with_nothing_new_commits_nothing(update_of, land, home):
    source = f"""
    CREATE STREAMING TABLE t (key BIGINT GENERATED ALWAYS AS IDENTITY, id INT COMMENT 'Given', n INT, PRIMARY KEY (id))
    COMMENT 'First' AS SELECT id, n FROM {FILES};
    CREATE STREAMING TABLE past TBLPROPERTIES (delta.enableRowTracking = true)
    FLOW AUTO CDC FROM STREAM t KEYS (id) SEQUENCE BY n STORED AS SCD TYPE 2;
    CREATE STREAMING TABLE copied FLOW AUTO CDC FROM SNAPSHOT (SELECT id, n FROM t) KEYS (id);
    CREATE MATERIALIZED VIEW current AS SELECT id FROM past WHERE __END_AT IS NULL;
    """
    land({"id": 1, "n": 1})
    commits = []
    for _ in range(2):
        assert not update_of(source).run()
        commits.append(sorted(home.tables.rglob("_delta_log/*.json")))
    assert len(commits[0]) == 7
    assert commits[1] == commits[0]


@pytest.mark.parametrize(
    ("query", "expected", "is_rewritten"),
    [
        ("SELECT * FROM {}", [(1, 2), (3, 4)], False),
        ("SELECT * FROM {} AS swapped(n, id)", [(2, 1), (4, 3)], True),
        ("SELECT * FROM {} WHERE id > 1", [(3, 4)], True),
        ("SELECT *, NULL AS nothing FROM {}", [(1, 2), (3, 4)], True),
    ],
)
def test_parsed_files_become_the_table_only_if_the_query_changes_nothing(
    query, expected, is_rewritten, update_of, land, rows, home
):
    land({"id": 1, "n": 2}, {"id": 3, "n": 4})
    assert not update_of("CREATE STREAMING TABLE t (CONSTRAINT c EXPECT (n > 0)) AS " + query.format(FILES)).run()
    assert rows("SELECT id, n FROM t ORDER BY id") == expected
    writers = {pq.read_metadata(file).created_by for file in home.tables.rglob("rows-*.parquet")}
    assert all("parquet-cpp" in writer for writer in writers) != is_rewritten
