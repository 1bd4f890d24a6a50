"""Data skipping changes no answer, and a file that is skipped is not opened."""

import json
import random
from pathlib import Path

import pyarrow as pa
import pytest
from deltalake import DeltaTable, QueryBuilder, write_deltalake
from pyspark.sql.connect.session import SparkSession

from headrace.engine.spark import local_spark_address
from headrace.home import Home
from headrace.lake.snapshot import Snapshot
from headrace.plans import relations
from headrace.plans.expressions import written
from headrace.query import scans, skipping
from headrace.query.execute import prepare
from headrace.query.writing.candidates import Candidates, wholly_deleted
from headrace.query.writing.table_write import writing
from headrace.session import open_session

SKIPPING = "spark.databricks.delta.stats.skipping"
LONG = "x" * 70
#: For each column: its type, and the values that rows and conditions are drawn from, in their order.
COLUMNS = {
    "i": ("INT", ["-2147483648", "-1", "0", "1", "2", "7", "2147483647"]),
    "b": ("BIGINT", ["-5", "0", "9007199254740992", "9007199254740993", "9223372036854775807"]),
    "f": ("FLOAT", ["'-Infinity'", "'-0.0'", "0", "0.1", "0.3", "16777217", "'Infinity'", "'NaN'"]),
    "x": ("DOUBLE", ["-1.5", "'-0.0'", "0", "0.1", "1e300", "'NaN'"]),
    "m": (
        "DECIMAL(38, 18)",
        ["-1", "0", "0.000000000000000001", "1234567890.123456789012345678", "1234567890.1234568"],
    ),
    "s": (
        "STRING",
        ["''", "'A'", "'a'", "'a%'", "'ab'", f"'{LONG}a'", f"'{LONG}b'", f"'{LONG[:32]}😀'", "'é'", "'😀'"],
    ),
    "c": ("CHAR(3)", ["'a'", "'a  '", "'ab'", "'b'"]),
    "d": ("DATE", ["'0001-01-01'", "'1969-12-31'", "'2024-02-29'", "'2024-03-01'", "'9999-12-31'"]),
    "ts": (
        "TIMESTAMP",
        [
            *("'1969-12-31 23:59:59.999999'", "'2024-02-29 23:30:00'", "'2024-03-01 00:00:00'"),
            *("'2024-03-01 00:00:00.000400'", "'2024-03-01 00:00:00.000999'", "'2024-03-01 11:00:00'"),
        ],
    ),
    "n": ("TIMESTAMP_NTZ", ["'2024-02-29 23:59:59.9999'", "'2024-03-01 00:00:00'", "'2024-03-01 00:00:00.0005'"]),
    "o": ("BOOLEAN", ["false", "true"]),
    "p": ("STRING", ["'1'", "'10'", "'2'", "'a b'"]),
    "q": ("TIMESTAMP", ["'2024-02-29 23:30:00'", "'2024-03-01 00:00:00.000400'"]),
}
OPERANDS = {
    "i": ["st.i", "bigint(i)", "double(i)", "try_cast(i AS TINYINT)", "i % 2"],
    "b": ["double(b)", "CAST(b AS DECIMAL(25, 2))"],
    "f": ["double(f)"],
    "m": ["CAST(m AS DECIMAL(20, 2))", "double(m)"],
    "s": ["st.s", "lower(s)"],
    "d": ["timestamp(d)", "date(ts)", "date(n)", "date(q)"],
    "ts": ["n", "d", "q", "CAST(ts AS TIMESTAMP_NTZ)"],
    "p": ["upper(p)", "substr(p, 1, 1)"],
}
QUERIES = [
    "SELECT id FROM {t} WHERE {a}",
    "SELECT id FROM {t} WHERE {a}",
    "SELECT id FROM (SELECT * FROM {t} WHERE {a}) WHERE {b}",
    "SELECT id FROM (SELECT * FROM {t} WHERE {a} UNION ALL SELECT * FROM {t}) WHERE {b}",
    "SELECT id FROM (SELECT * FROM {t} ORDER BY id DESC LIMIT 9) WHERE {a}",
    "SELECT id + r FROM (SELECT *, rank() OVER (PARTITION BY p ORDER BY id) * 1000 AS r FROM {t}) WHERE {a}",
    "SELECT id FROM (SELECT i, max(b) AS b, count(*) AS id FROM {t} GROUP BY i) WHERE {i} OR b = 0",
    "SELECT id FROM {t} {join} JOIN (SELECT i AS k, id AS other FROM {t} WHERE {b}) ON i = k AND {a} WHERE {i}",
    "SELECT id FROM {t} {outer} JOIN (SELECT i AS k FROM {t}) ON i <=> k AND k > 0 WHERE k IS NULL OR {i}",
    "SELECT id FROM (SELECT s AS k, id AS other FROM {t} WHERE {b}) {outer} JOIN {t} ON s = k AND {a} WHERE other < 9",
    "SELECT id FROM {t} WHERE ts IN (SELECT ts FROM {t} WHERE {b})",
    "SELECT id FROM {t} WHERE {a} AND i NOT IN (SELECT i FROM {t} WHERE {b})",
    "WITH w AS (SELECT * FROM {t}) SELECT id FROM w WHERE {a} AND id <= (SELECT count(*) FROM w WHERE {b})",
]


def condition(draw: random.Random, name: str = "", depth: int = 2) -> str:
    if depth and draw.random() < 0.4:
        one, other = (condition(draw, name, depth - 1) for _ in range(2))
        return draw.choice([f"({one} AND {other})", f"({one} OR {other})", f"(NOT {one})"])
    column = name or draw.choice(list(COLUMNS))
    kind, values = COLUMNS[column]
    operand = column if name or draw.random() < 0.6 else draw.choice(OPERANDS.get(column, [column]))
    one, other = (f"CAST({draw.choice([*values * 4, 'NULL'])} AS {kind.replace('CHAR(3)', 'STRING')})" for _ in "ab")
    forms = [f"{operand} {op} {one}" for op in ("=", "=", "<", "<=", ">", ">=", "<>", "<=>")]
    forms += [f"{one} < {operand}", f"{operand} IS NULL", f"{operand} IS NOT NULL", f"{operand} IN ({one}, {other})"]
    forms += [f"{operand} BETWEEN {one} AND {other}", f"{operand} NOT IN ({one}, {other})"]
    if kind == "STRING":
        forms += [f"startswith({operand}, {one})", f"{operand} LIKE {draw.choice(values)[:-1]}%'"]
    return f"({draw.choice(forms)})"


def query(draw: random.Random, table: str) -> str:
    joins = {"join": draw.choice(["", "LEFT", "SEMI", "ANTI"]), "outer": draw.choice(["LEFT", "RIGHT", "FULL"])}
    return draw.choice(QUERIES).format(t=table, a=condition(draw), b=condition(draw), i=condition(draw, "i"), **joins)


def rows_sql(draw: random.Random, files: int) -> str:
    """The rows that share a `file` have values that lie close together."""
    rows = []
    for file in range(files):
        near = {name: draw.randrange(len(values)) for name, (_, values) in COLUMNS.items()}
        for _ in range(3):
            some = (v[near[n] : near[n] + (1 if n in "pq" else 2)] for n, (_, v) in COLUMNS.items())
            texts = (draw.choice([*each, *each, "NULL"]).strip("'") for each in some)
            values = ", ".join(text if text == "NULL" else f"'{text}'" for text in texts)
            rows.append(f"({len(rows)}, {file}, {values})")
    typed = (f"CAST({name} AS {kind.replace('CHAR(3)', 'STRING')}) AS {name}" for name, (kind, _) in COLUMNS.items())
    listed = f"SELECT id, file, {', '.join(typed)} FROM VALUES {', '.join(rows)} AS v(id, file, {', '.join(COLUMNS)})"
    return f"SELECT *, CASE WHEN id % 5 > 0 THEN named_struct('i', i, 's', s) END AS st FROM ({listed})"


def folder_of(session, table: str) -> Path:
    return Path(session.execute(f"DESCRIBE DETAIL {table}")["location"][0].as_py())


def roughen_statistics(folder: Path, draw: random.Random) -> None:
    """As other writers have them: cut, rounded, in part or not at all."""
    for commit in folder.glob("_delta_log/*.json"):
        actions = [json.loads(line) for line in commit.read_text().splitlines()]
        for add in (action["add"] for action in actions if "add" in action):
            stats = json.loads(add["stats"])
            for bounds, tie_breaker in ((stats["minValues"], ""), (stats["maxValues"], draw.choice(["", "\ufffd"]))):
                if len(bounds.get("s", "")) > 32:
                    bounds["s"] = bounds["s"][:32] + tie_breaker
                for name in {"ts", "n"} & bounds.keys():
                    bounds[name] = bounds[name][:23].rstrip("Z") + "Z" * (name == "ts")
            stats.pop(draw.choice([*stats, *[""] * 8]), None)
            add["stats"] = draw.choice([None, *[json.dumps(stats)] * 8])
        commit.write_text("".join(json.dumps(action) + "\n" for action in actions))


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """A session with the same rows in a table of ours, and in one of `deltalake`'s with rough statistics."""
    folder, draw = tmp_path_factory.mktemp("skipping"), random.Random(1)
    with open_session(Home(folder / "home"), "embedded") as session:
        columns = ", ".join(f"{name} {kind}" for name, (kind, _) in COLUMNS.items())
        session.execute(
            f"CREATE TABLE ours (id INT, file INT, {columns}, st STRUCT<i: INT, s: STRING>) PARTITIONED BY (file, p, q)"
        )
        session.execute(f"INSERT INTO ours {rows_sql(draw, 8)}")
        rows = session.execute("SELECT * FROM ours")
        write_deltalake(folder / "theirs", rows, partition_by=["file"])
        roughen_statistics(folder / "theirs", draw)
        session.execute(f"CREATE TABLE theirs LOCATION '{folder / 'theirs'}'")
        yield session


@pytest.fixture
def opened(monkeypatch):
    """The files of tables that the engine has been given."""
    found, present = set(), scans.present

    def noting(table, files):
        found.update(files := list(files))
        return present(table, files)

    monkeypatch.setattr(scans, "present", noting)
    return found


def answers(session, statement: str, *, skips: bool) -> list[tuple]:
    session.spark.conf.set(SKIPPING, skips)
    return sorted((tuple(row.values()) for row in session.execute(statement).to_pylist()), key=repr)


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(2, 8))])
def test_queries_give_the_same_rows_with_skipping_off(tables, monkeypatch, seed):
    monkeypatch.setattr(skipping, "_has_many_files", lambda _: True)
    draw = random.Random(seed)
    tables.spark.conf.set("spark.sql.session.timeZone", ["UTC", "Pacific/Kiritimati", "America/St_Johns"][seed % 3])
    try:
        for _ in range(25):
            text = query(draw, ("ours", "theirs")[seed % 2])
            assert answers(tables, text, skips=True) == answers(tables, text, skips=False), text
    finally:
        tables.spark.conf.set("spark.sql.session.timeZone", "UTC")


@pytest.mark.parametrize("table", ["ours", "theirs"])
@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 4))])
def test_no_file_with_a_wanted_row_is_skipped_and_none_with_another_is_deleted_whole(tables, opened, table, seed):
    """Many conditions are computed in one query that skips nothing, and then each is only planned."""
    draw = random.Random(seed)
    conditions = [condition(draw) for _ in range(80)]
    tables.spark.conf.set(SKIPPING, True)
    flags = ", ".join(f"{each} AS c{number}" for number, each in enumerate(conditions))
    rows = tables.execute(f"SELECT _metadata.file_name AS name, {flags} FROM {table}").to_pylist()
    every, narrowed = len(opened), 0
    for number, each in enumerate(conditions):
        opened.clear()
        prepare(relations.sql(f"SELECT id FROM {table} WHERE {each}"), tables.context)
        wanted = {row["name"] for row in rows if row[f"c{number}"]}
        assert wanted <= {file.path.rpartition("/")[2] for file in opened}, each
        narrowed += len(opened) < every
    assert narrowed > len(conditions) // 3
    with writing(tables.context, (table,)) as write:
        found = [wholly_deleted(write, Candidates(write.transaction.files, ()), table, written(c)) for c in conditions]
    for number, files in enumerate(found):
        others = {row["name"] for row in rows if not row[f"c{number}"]}
        assert others.isdisjoint(file.path.rpartition("/")[2] for file in files), conditions[number]
    assert any(found)


@pytest.fixture
def days(session):
    """Ten files, each with one day and a hundred ids."""
    session.execute(
        """CREATE TABLE days PARTITIONED BY (day) AS
        SELECT id, date_add(DATE'2024-01-01', int(id DIV 100)) AS day, timestamp_seconds(1704067200 + id * 864) AS at,
            CAST(id / 10 AS DECIMAL(9, 2)) AS price, named_struct('code', lpad(string(id), 4, '0')) AS item, 0 AS v
        FROM range(1000)"""
    )
    return session


READS = {
    "SELECT * FROM days WHERE id = 250": (1, 1),
    "SELECT * FROM days VERSION AS OF 0 WHERE id IN (5, 995, 2000)": (2, 2),
    "SELECT * FROM days WHERE id < 0": (0, 0),
    "SELECT * FROM days WHERE day >= '2024-01-09'": (200, 2),
    "SELECT * FROM days WHERE dayofmonth(day) % 5 = 0": (200, 2),
    "SELECT * FROM days WHERE day = date_sub('2024-01-09', 3)": (100, 1),
    "SELECT * FROM days WHERE at >= current_timestamp() - INTERVAL 7 DAYS": (0, 0),
    "SELECT * FROM days WHERE at BETWEEN '2024-01-03 01:00:00' AND '2024-01-03 02:00:00'": (4, 1),
    "SELECT * FROM days WHERE price > 95.5": (44, 1),
    "SELECT * FROM days WHERE item.code LIKE '031%'": (10, 1),
    "SELECT _metadata.file_size FROM days WHERE id = 250": (1, 1),
    "SELECT * FROM days a JOIN days b ON a.id = b.id WHERE a.id = 250": (1, 1),
    "SELECT * FROM (SELECT * FROM days QUALIFY row_number() OVER (PARTITION BY id ORDER BY at) = 1) WHERE id = 7": (
        1,
        1,
    ),
}
CHANGES = {
    "UPDATE days SET v = 1 WHERE id = 250": (1, 1),
    "DELETE FROM days WHERE id IN (SELECT id * 500 FROM range(2))": (2, 2),
    "MERGE INTO days t USING (SELECT id * 900 + 1 AS id FROM range(3)) s ON t.id = s.id WHEN MATCHED THEN DELETE": (
        2,
        2,
    ),
    "MERGE INTO days t USING (SELECT 5 AS id) s ON t.id = s.id WHEN NOT MATCHED BY SOURCE AND id > 989 THEN DELETE": (
        10,
        2,
    ),
}


def test_only_the_files_that_matter_are_opened(days, opened):
    for statement, expected in READS.items():
        opened.clear()
        assert (len(days.execute(statement)), len(opened)) == expected, statement
    for statement, expected in CHANGES.items():
        opened.clear()
        before = set(Snapshot(folder_of(days, "days")).files)
        assert (days.execute(statement)[0][0].as_py(), len(opened & before)) == expected, statement
    opened.clear()
    frame = days.spark.table("days")
    assert (frame.select(frame.id.alias("key")).where("key = 251").count(), len(opened)) == (1, 1)


def test_a_large_table_is_skipped_by_the_keys_of_a_small_one(session, opened):
    session.execute("CREATE TABLE facts PARTITIONED BY (day) AS SELECT id, id DIV 10 AS day FROM range(400)")
    session.execute("CREATE TABLE calendar AS SELECT id AS day, id DIV 7 AS week FROM range(0, 40, 1, 1)")
    for statement, expected in {
        "SELECT * FROM facts JOIN calendar USING (day) WHERE week = 2": (70, 8),
        "SELECT * FROM facts WHERE id IN (SELECT day * 100 FROM calendar WHERE day < 2)": (2, 3),
        "SELECT * FROM facts LEFT JOIN calendar ON facts.day = calendar.day AND week = 2": (400, 41),
    }.items():
        opened.clear()
        assert (len(session.execute(statement)), len(opened)) == expected, statement


def test_a_condition_on_a_masked_column_is_not_held_against_the_stored_values(days, opened):
    days.execute("CREATE FUNCTION last_digit(id BIGINT) RETURN id % 10")
    days.execute("CREATE FUNCTION is_late(day DATE) RETURN day > '2024-01-08'")
    days.execute("ALTER TABLE days ALTER COLUMN id SET MASK last_digit")
    days.execute("ALTER TABLE days SET ROW FILTER is_late ON (day)")
    opened.clear()
    assert (len(days.execute("SELECT * FROM days WHERE id = 3")), len(opened)) == (20, 2)
    merge = "MERGE INTO days t USING (SELECT 3 AS id) s ON t.id = s.id WHEN MATCHED THEN DELETE"
    assert days.execute(merge)[0][0].as_py() == 20


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 3))])
def test_changes_take_the_same_rows_with_skipping_off(tables, seed):
    draw, version = random.Random(seed), Snapshot(folder_of(tables, "ours")).version
    for _ in range(3):
        key, same = draw.choice(["i", "s", "m", "ts", "d", "x"]), draw.choice(["=", "<=>"])
        source = f"(SELECT DISTINCT {key} AS k FROM theirs WHERE {condition(draw)})"
        statement = draw.choice(
            [
                f"DELETE FROM ours WHERE {condition(draw)} AND {key} IN {source}",
                f"MERGE INTO ours USING {source} ON {key} {same} k WHEN MATCHED THEN DELETE",
                f"MERGE INTO ours USING {source} ON {key} {same} k WHEN NOT MATCHED BY SOURCE AND {condition(draw)} "
                "THEN DELETE",
            ]
        )
        found = []
        for skips in (True, False):
            found.append((answers(tables, statement, skips=skips), answers(tables, "SELECT id FROM ours", skips=skips)))
            tables.execute(f"RESTORE ours TO VERSION AS OF {version}")
        assert found[0] == found[1], statement


def test_deltalake_finds_every_row_by_our_statistics(tables):
    engine = QueryBuilder().register("t", DeltaTable(folder_of(tables, "ours")))
    for name in ("m", "s", "ts", "n", "d"):
        for value in COLUMNS[name][1]:
            typed = f"CAST('{value}' AS DECIMAL(38, 18))" if name == "m" else value
            theirs = pa.table(engine.execute(f"SELECT id FROM t WHERE {name} = {typed}").read_all())
            ours = tables.execute(f"SELECT id FROM ours WHERE {name} = {typed}")
            assert sorted(theirs["id"].to_pylist()) == sorted(ours["id"].to_pylist()), (name, value)


@pytest.mark.spark
@pytest.mark.parametrize("engine", ["spark", "auto"])
def test_spark_is_given_only_the_files_that_matter(days, home, opened, engine):
    on_spark = "java_method('java.lang.Math', 'abs', v)"
    recursive = """WITH RECURSIVE w AS (SELECT * FROM days), r(n) AS (
        SELECT id FROM w WHERE id = 1 UNION ALL SELECT id FROM w JOIN r ON id = n + 600)
        SELECT {} FROM r, (SELECT 0 v)"""
    reads = {
        f"SELECT {on_spark} FROM days WHERE id = 250": (1, 1),
        f"SELECT {on_spark} FROM days WHERE dayofmonth(day) % 5 = 0": (200, 2),
        f"WITH w AS (SELECT * FROM days) SELECT {on_spark} FROM w WHERE id = 1 UNION ALL SELECT '' FROM w": (1001, 10),
        recursive.format(on_spark): (2, 10),
    }
    with open_session(home, engine) as session:
        for statement, expected in reads.items():
            opened.clear()
            assert (len(session.execute(statement)), len(opened)) == expected, statement


@pytest.mark.spark
def test_spark_and_we_can_skip_by_each_others_statistics(tables, tmp_path):
    """Spark writes its own in another time zone, and then keeps them only in a checkpoint's struct."""
    draw, spark = random.Random(5), SparkSession(local_spark_address())
    ours, theirs = f"delta.`{folder_of(tables, 'ours')}`", f"delta.`{tmp_path / 't'}`"
    every = [f"{name} = CAST({value} AS {kind})" for name, (kind, values) in COLUMNS.items() for value in values]
    for some in (each for each in every if each.split()[0] in ("m", "ts", "n") or LONG[:32] in each):
        found = sorted(tuple(row) for row in spark.sql(f"SELECT id FROM {ours} WHERE {some}").collect())
        assert found == sorted(answers(tables, f"SELECT id FROM ours WHERE {some}", skips=False)), some
    spark.conf.set("spark.sql.session.timeZone", "Asia/Kolkata")
    properties = "delta.checkpoint.writeStatsAsJson = false, delta.checkpointInterval = 1"
    spark.sql(f"CREATE TABLE {theirs} USING delta PARTITIONED BY (file, q) TBLPROPERTIES ({properties}) AS FROM {ours}")
    spark.sql(f"ALTER TABLE {theirs} SET TBLPROPERTIES (a = 1)")
    spark.stop()
    assert all("minValues" in file.stats for file in Snapshot(tmp_path / "t").files)
    for some in [*(each for each in every if "CHAR" not in each), *(condition(draw) for _ in range(40))]:
        wanted = answers(tables, f"SELECT id FROM ours WHERE {some}", skips=False)
        for version in (0, 1):
            statement = f"SELECT id FROM {theirs} VERSION AS OF {version} WHERE {some}"
            assert answers(tables, statement, skips=True) == wanted, statement


def test_a_collation_is_not_held_against_binary_bounds(session):
    session.execute(
        """CREATE TABLE t PARTITIONED BY (file, p) AS
        SELECT id AS file, char(97 + id) AS s, s COLLATE UTF8_LCASE AS c, s AS p FROM range(9)"""
    )
    for each in ("c = 'B'", "c IN ('B')", "s COLLATE UTF8_LCASE = 'B'", "p = 'B' COLLATE UTF8_LCASE", "c LIKE 'B%'"):
        assert answers(session, f"SELECT file FROM t WHERE {each}", skips=True) == [(1,)], each
    merge = "MERGE INTO t USING (SELECT 'B' COLLATE UTF8_LCASE AS k) ON c = k WHEN MATCHED THEN DELETE"
    assert session.execute(merge)[0][0].as_py() == 1
