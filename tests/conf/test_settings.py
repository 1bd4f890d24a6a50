"""A refused setting or option fails what it bears on, by name, and nothing else."""

import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from headrace.conf import known_settings as known
from headrace.conf.known_options import OPTIONS
from headrace.errors import HeadraceError
from headrace.files import FileSource, Reader
from headrace.home import Home
from headrace.plans.ordinals import without_ordinals
from headrace.plans.types import parse_schema
from headrace.query.tables import FILE_FORMATS
from headrace.session import open_session

REFUSALS = {**known.NEEDS_SPARK, **known.REFUSED}
#: Python that does each operation. `t` is a table with a change feed, and `new` a path that is not taken.
OPERATIONS = {
    "queries": "spark.range(1).collect()",
    "show": "spark.range(1).show()",
    "joins": "spark.range(1).join(spark.range(1)).collect()",
    "groupBy": "spark.range(1).groupBy('id').count().collect()",
    "grouping sets": "spark.range(1).rollup('id').count().collect()",
    "watermarks": "spark.readStream.table('t').withWatermark('at', '1 hour').schema",
    "mapInPandas and mapInArrow": "spark.range(1).mapInArrow(lambda rows: rows, 'id long').collect()",
    "table functions in Python": "F.udtf(type('A', (), {'eval': lambda _: []}), returnType='n int')().collect()",
    "reading tables": "spark.table('t').collect()",
    "change feeds": "spark.sql(\"SELECT * FROM table_changes('t', 0)\").collect()",
    "writing tables": "spark.sql('INSERT INTO t (n) VALUES (1)')",
    "writing timestamps": "spark.sql('SELECT now() t').write.save(new)",
    "writes with txnVersion": """spark.conf.set('spark.databricks.delta.write.txnVersion', 1),
        spark.sql('DELETE FROM t')""",
    "empty commits": "spark.sql('DELETE FROM t WHERE n < 0')",
    "WRITE": "spark.sql('INSERT INTO t (n) VALUES (1)')",
    "UPDATE": "spark.sql('UPDATE t SET n = 1')",
    "MERGE": "spark.sql('MERGE INTO t USING (SELECT 1) ON true WHEN MATCHED THEN DELETE')",
    "COPY INTO": "spark.sql(f\"COPY INTO t FROM '{folder}/rows.json' FILEFORMAT = JSON\")",
    "STREAMING UPDATE": """spark.readStream.table('t').writeStream.trigger(once=True)
        .start(new, checkpointLocation=new + '_').awaitTermination()""",
    "CREATE TABLE": "spark.sql('CREATE TABLE u (n INT)')",
    "CREATE TABLE AS SELECT": "spark.range(1).write.saveAsTable('u')",
    "CREATE OR REPLACE TABLE AS SELECT": "spark.range(1).write.saveAsTable('u', mode='overwrite')",
    "DROP COLUMNS": "spark.sql('ALTER TABLE t DROP COLUMN at')",
    "ADD CONSTRAINT": "spark.sql('ALTER TABLE t ADD CONSTRAINT c CHECK (n > 0)')",
    **{f"reading {kind}": f"spark.read.load(folder, '{kind}', rowTag='r').collect()" for kind in FILE_FORMATS},
    **{f"writing {kind}": f"spark.range(1).write.save(new, '{kind}')" for kind in ("csv", "json", "parquet")},
}  # fmt: skip


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with open_session(Home(tmp_path_factory.mktemp("home"))) as session:
        properties = "delta.enableChangeDataFeed = true, delta.columnMapping.mode = 'name'"
        session.execute(f"CREATE TABLE t TBLPROPERTIES ({properties}) AS SELECT 1L n, now() at")
        yield session.spark


@pytest.fixture
def spark(shared):
    yield shared
    shared.sql("RESET")


def refusing(*words):
    return pytest.raises(PySparkException, match="NOT_SUPPORTED.*" + ".*".join(map(re.escape, words)))


@pytest.mark.parametrize(
    ("operation", "key"),
    {name: key for key, one in REFUSALS.items() for name in one.operations.split(", ") if name}.items(),
)
def test_each_operation_is_refused_by_name(spark, operation, key, tmp_path):
    (tmp_path / "rows.json").write_text('{"n": 1}')
    names = {"spark": spark, "F": F, "folder": str(tmp_path), "new": str(tmp_path / "new")}
    spark.conf.set(key, value := "true" if REFUSALS[key].accepts("false") else "false")
    with refusing(f"{key}={value}"):
        eval(f"({OPERATIONS[operation]})", names)
    spark.sql("RESET")
    assert spark.sql("SELECT n FROM t").collect() == [(1,)]
    assert not list(tmp_path.rglob("part-*")) and not spark.catalog.tableExists("u")


@pytest.mark.parametrize(
    ("key", "value", "refused", "accepted"),
    [
        ("ansi.doubleQuotedIdentifiers", "true", '"id"', "'id'"),
        ("parser.escapedStringLiterals", "TRUE", r"'\\d'", "'d'"),
        ("legacy.exponentLiteralAsDecimal.enabled", "true", "1e3", "1.5"),
        ("legacy.literal.pickMinimumPrecision", "false", "id / 1.5", "id / 2"),
        ("legacy.lpadRpadAlwaysReturnString", "true", "lpad(X'00', 2, X'01')", "lpad('a', 2)"),
        ("legacy.inSubqueryNullability", "true", "(SELECT 1)", "1"),
        ("legacy.timeParserPolicy", "LEGACY", "date_format(now(), 'YYYY')", "date_format(now(), 'yyyy')"),
    ],
)
def test_only_what_a_setting_changes_is_refused(spark, key, value, refused, accepted):
    spark.sql(f"SET spark.sql.{key} = {value}")
    for query in (lambda item: spark.sql(f"SELECT {item} FROM range(1)"), spark.range(1).selectExpr):
        assert len(query(accepted).collect()) == 1
        with refusing(f"{key}={value}"):
            query(refused).collect()
    spark.sql(f"RESET spark.sql.{key}")
    spark.sql(f"SELECT {refused.replace('Y', 'y')} FROM range(1)").collect()


def test_a_setting_without_effect_in_ansi_mode_is_refused_only_outside_it(spark):
    spark.conf.set("spark.sql.legacy.sizeOfNull", False)
    sizes = spark.range(1).select(F.size(F.array()))
    assert sizes.first() == (0,)
    spark.sql("SET ansi_mode = false")
    with refusing("`size`", "sizeOfNull=false", "--engine spark"):
        sizes.collect()


def test_a_builder_sets_it_too_and_a_statement_takes_it_back(spark):
    SparkSession.builder.config("spark.sql.ansi.enforceReservedKeywords", True).getOrCreate()
    with refusing("enforceReservedKeywords=true"):
        spark.sql("SELECT 1")
    spark.sql("-- back again\nSET spark.sql.ansi.enforceReservedKeywords = false").collect()
    assert spark.sql("SELECT 1").first() == (1,)


def test_what_projects_commonly_set_stops_nothing(spark, caplog, tmp_path):
    common = """spark.sql.shuffle.partitions=auto spark.databricks.delta.optimizeWrite.enabled=true my.app.path=/a
        spark.databricks.io.cache.enabled=true spark.myapp.x=1 fs.azure.account.key.a.dfs.core.windows.net=k
        spark.sql.legacy.parquet.datetimeRebaseModeInWrite=LEGACY
        spark.sql.legacy.parquet.datetimeRebaseModeInRead=LEGACY spark.sql.parquet.writeLegacyFormat=true
        spark.sql.legacy.allowUntypedScalaUDF=true spark.sql.crossJoin.enabled=true
        spark.sql.streaming.schemaInference=true spark.sql.hive.metastore.version=3.1.0
        spark.sql.analyzer.failAmbiguousSelfJoin=false spark.databricks.delta.formatCheck.enabled=false
        pipelines.enableTrackHistory=true spark.sql.adaptive.enabled=false"""
    for key, value in (pair.split("=") for pair in common.split()):
        spark.conf.set(key, value)
        assert spark.conf.get(key) == value
    spark.sql("SELECT DATE '0001-01-01' d FROM t").write.options(nonsense="1").save(str(tmp_path / "a"))
    spark.read.options(nonsense="1").load(str(tmp_path / "a")).write.parquet(str(tmp_path / "b"))
    assert spark.read.parquet(str(tmp_path / "b")).selectExpr("string(d)").first() == ("0001-01-01",)
    assert caplog.messages == []


def test_a_misspelled_setting_gets_a_warning(spark, caplog):
    spark.conf.set("spark.databricks.delta.schema.automerge.enabled", "true")
    assert "Did you mean 'spark.databricks.delta.schema.autoMerge.enabled'?" in caplog.text


@pytest.mark.parametrize("pair", ["storeAssignmentPolicy=lax", "ansi.enabled='false'", "cteRecursionRowLimit=x"])
def test_a_value_that_a_setting_cannot_take_is_an_error(spark, pair):
    with pytest.raises(PySparkException, match="INVALID_CONF_VALUE"):
        spark.sql(f"SET spark.sql.{pair}")


@pytest.mark.parametrize("use", [use for use, one in OPTIONS.items() if one.refused and use != "loading files"])
def test_each_refused_option_is_refused_by_name(spark, use, tmp_path):
    action, kind = use.split()[0], {"files": "csv", "tables": "delta"}.get(use.split()[-1], use.split()[-1])
    for name in OPTIONS[use].refused:
        with refusing(f"{name}='other' in {use}"):
            if action == "writing":
                spark.range(1).write.option(name, "other").save(str(tmp_path / "new"), kind)
            elif action == "reading":
                spark.read.option(name, "other").load(str(tmp_path), kind).collect()
            else:
                spark.readStream.option(name, "other").table("t").writeStream.format("noop").start().awaitTermination()


def test_backquotes_around_a_value_are_no_part_of_it(spark):
    spark.sql("SET spark.sql.ansi.enabled = `false`")
    spark.sql("SET my.text = `a;``b`")
    assert (spark.conf.get("spark.sql.ansi.enabled"), spark.conf.get("my.text")) == ("false", "a;`b")


def test_a_limit_of_json_may_be_raised_and_not_lowered(spark, tmp_path):
    (tmp_path / "a.json").write_text('{"s": "abc"}')
    spark.conf.set("spark.sql.legacy.json.enableDateTimeParsingFallback", "false")
    assert spark.read.option("maxStringLen", 100_000_000).json(str(tmp_path)).collect() == [("abc",)]
    with refusing("maxStringLen='2'"):
        spark.read.option("maxStringLen", 2).json(str(tmp_path)).collect()


def test_timestamps_are_not_written_finer_than_the_session_asks(spark, tmp_path):
    spark.conf.set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MILLIS")
    spark.range(1).write.parquet(str(tmp_path / "numbers"))
    with refusing("writing timestamps", "TIMESTAMP_MILLIS"):
        spark.sql("SELECT array(now()) t").write.parquet(str(tmp_path / "times"))


def test_a_read_is_not_remembered_past_a_change_of_settings(spark, tmp_path):
    pq.write_table(pa.table({"t": pa.array([1_000], pa.timestamp("ns"))}), tmp_path / "a.parquet")
    assert spark.read.parquet(str(tmp_path)).dtypes == [("t", "timestamp_ntz")]
    spark.conf.set("spark.sql.legacy.parquet.nanosAsLong", "true")
    assert spark.read.parquet(str(tmp_path)).collect() == [(1_000,)]


def test_a_file_that_says_it_is_julian_is_rebased_unasked(spark, tmp_path):
    footer = {"org.apache.spark.version": "3.5.0", "org.apache.spark.legacyDateTime": ""}
    pq.write_table(pa.table({"d": pa.array([-719_164], pa.date32())}, metadata=footer), tmp_path / "a.parquet")
    assert spark.read.parquet(str(tmp_path)).selectExpr("string(d)").first() == ("0001-01-01",)


def test_a_view_keeps_the_meaning_of_its_numbers(spark):
    spark.sql("CREATE OR REPLACE TEMP VIEW by_position AS SELECT * FROM VALUES 2, 1, 3 ORDER BY 1 DESC LIMIT 1")
    spark.conf.set("spark.sql.orderByOrdinal", "false")
    assert spark.table("by_position").first() == (3,)


def test_only_whole_keys_stop_being_ordinals():
    text = "SELECT 1, f(2) FROM t GROUP BY ROLLUP (1, (2)), g(a, 3) HAVING 4 IN (5, 6) ORDER BY 7, 1.5 LIMIT 8"
    changed = without_ordinals(text, sorting=False, grouping=True)
    assert changed == text.replace("(1, (2))", "(CAST(1 AS INT), (CAST(2 AS INT)))")


def test_parameters_of_databricks_sql_are_settings(spark):
    spark.sql("SET timezone = `Asia/Tokyo`")
    assert spark.sql("SELECT string(timestamp_seconds(0))").first() == ("1970-01-01 09:00:00",)
    spark.sql("RESET timezone")
    assert spark.conf.get("spark.sql.session.timeZone") == "UTC"


def test_the_session_tells_its_last_commit(spark):
    spark.sql("CREATE TABLE counted AS SELECT 1 n")
    spark.sql("INSERT INTO counted VALUES 2")
    assert spark.conf.get("spark.databricks.delta.lastCommitVersionInSession") == "1"


@pytest.mark.parametrize(("policy", "watermark"), [("min", "00:00:10"), ("MAX", "00:00:20")])
def test_the_slower_or_the_faster_stream_sets_the_watermark(spark, tmp_path, policy, watermark):
    spark.conf.set("spark.sql.streaming.multipleWatermarkPolicy", policy)
    streams = []
    for seconds in (10, 20):
        spark.sql(f"SELECT timestamp_seconds({seconds}) at").write.save(path := str(tmp_path / str(seconds)))
        streams.append(spark.readStream.load(path).withWatermark("at", "0 seconds"))
    counts = streams[0].union(streams[1]).groupBy(F.window("at", "1 second")).count()
    (query := counts.writeStream.format("noop").trigger(availableNow=True).start()).awaitTermination()
    assert watermark in query.lastProgress["eventTime"]["watermark"]


@pytest.mark.parametrize(
    ("options", "conf"), [({"ignoreMissingFiles": "true"}, {}), ({}, {"spark.sql.files.ignoreMissingFiles": "true"})]
)
def test_a_file_that_goes_after_its_listing_can_be_passed_over(home, tmp_path, options, conf):
    def rows(options, conf):
        (file := tmp_path / "a.csv").write_text("1")
        source = FileSource(home, Reader.SPARK_READ, "csv", [str(file)], options, conf=conf)
        files = source.list()
        file.unlink()
        return source.stage(files, parse_schema("n INT"), home.scratch, metadata=False).rows

    assert rows(options, conf) == 0
    with pytest.raises(HeadraceError, match="FILE_NOT_EXIST"):
        rows({}, {})


def test_a_cluster_can_name_the_first_catalog(home):
    with open_session(home, conf={"spark.databricks.sql.initial.catalog.name": "Sales"}) as session:
        assert session.spark.sql("SELECT current_catalog()").first() == ("sales",)


@pytest.mark.spark
def test_spark_follows_what_it_computes_and_hears_nothing_of_files(home):
    conf = {
        "spark.sql.legacy.statisticalAggregate": "true",
        "spark.sql.ansi.doubleQuotedIdentifiers": "true",
        "spark.sql.parquet.datetimeRebaseModeInWrite": "LEGACY",
        "spark.sql.hive.metastore.version": "3.1.0",
    }
    with open_session(home, "spark", conf=conf) as session:
        assert session.spark.sql("SELECT isnan(stddev(id)) FROM range(1)").first() == (True,)
        with refusing("doubleQuotedIdentifiers=true"):
            session.spark.sql('SELECT "id" FROM range(1)')
        session.execute("CREATE TABLE t AS SELECT DATE '0001-01-01' d")
    with open_session(home) as session:
        assert session.spark.sql("SELECT string(d) FROM t").first() == ("0001-01-01",)
