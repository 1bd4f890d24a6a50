"""Settings that change answers are followed or refused. The expected values are Apache Spark's."""

import pytest
from pyspark.errors import PySparkException

from headrace.home import Home
from headrace.session import open_session

# The clocks of New York go forward between these.
AROUND_A_CHANGE = "VALUES (TIMESTAMP '2024-03-09 22:30:00', TIMESTAMP '2024-03-10 22:30:00') t(a, b)"


@pytest.fixture
def spark(tmp_path):
    with open_session(Home(tmp_path), "embedded") as session:
        yield session.spark


def test_days_go_by_the_clock_on_the_wall(spark):
    spark.conf.set("spark.sql.session.timeZone", "America/New_York")
    expected = {
        "a + INTERVAL 1 DAY": "2024-03-10 22:30:00",
        "b - INTERVAL 25 HOURS": "2024-03-09 21:30:00",
        "a + INTERVAL 6 HOURS": "2024-03-10 05:30:00",
        "timestampadd(DAY, 1, a)": "2024-03-10 22:30:00",
        "timestampdiff(DAY, a, b)": "1",
        "bigint(b - a)": "86400",
        "CAST(a AS TIMESTAMP_NTZ)": "2024-03-09 22:30:00",
        "to_date('2024-01-02 02Z', 'yyyy-MM-dd HHX')": "2024-01-01",
    }
    row = spark.sql(f"SELECT {', '.join(f'string({value})' for value in expected)} FROM {AROUND_A_CHANGE}").first()
    assert dict(zip(expected, row, strict=True)) == expected


def test_null_fields_are_written_if_the_session_says_so(spark, tmp_path):
    spark.conf.set("spark.sql.jsonGenerator.ignoreNullFields", "false")
    frame = spark.sql("SELECT int(NULL) a, 1 b")
    texts = frame.selectExpr("to_json(struct(a, b))", "to_json(struct(a, b), map('ignoreNullFields', 'true'))")
    assert texts.first() == ('{"a":null,"b":1}', '{"b":1}')
    frame.write.json(str(tmp_path / "out"))
    assert "".join(file.read_text() for file in (tmp_path / "out").glob("part-*")) == '{"a":null,"b":1}\n'


def test_to_csv_spells_null_and_empty_as_it_is_told(spark):
    options = "map('nullValue', 'N', 'emptyValue', 'E')"
    assert spark.sql(f"SELECT to_csv(named_struct('a', int(NULL), 'b', ''), {options})").first() == ("N,E",)


def test_try_cast_takes_no_fraction_outside_ansi_mode(spark):
    spark.conf.set("spark.sql.ansi.enabled", "false")
    rows = spark.sql("SELECT CAST(s AS INT), try_cast(s AS INT) FROM VALUES '-1.5', '.5' t(s)").collect()
    assert list(map(tuple, rows)) == [(-1, None), (0, None)]


@pytest.mark.parametrize(
    ("key", "value", "expression"),
    [
        ("legacy.negativeIndexInArrayInsert", "true", "array_insert(array(id), -1, id)"),
        ("legacy.castComplexTypesToString.enabled", "true", "string(array(id))"),
        ("legacy.statisticalAggregate", "true", "stddev(id)"),
        ("chunkBase64String.enabled", "false", "base64('a')"),
        ("session.timeZone", "Asia/Tokyo", "date_format(now(), 'z')"),
        ("session.timeZone", "UTC", "percentile(id, 0.5, id)"),
        ("session.timeZone", "UTC", "percentile(DISTINCT id, 0.5)"),
        ("session.timeZone", "UTC", "median(DISTINCT id)"),
        ("session.timeZone", "UTC", "parse_url('a', string(id))"),
    ],
)
def test_what_the_engine_would_ignore_is_refused(spark, key, value, expression):
    spark.conf.set(f"spark.sql.{key}", value)
    with pytest.raises(PySparkException, match=r"NOT_SUPPORTED.*--engine spark"):
        spark.range(2).selectExpr(expression).collect()


def test_a_case_sensitive_drop_takes_no_other_column(spark):
    spark.conf.set("spark.sql.caseSensitive", "true")
    frame = spark.range(1).selectExpr("id", "id AS n")
    assert frame.drop("n").columns == ["id"]
    assert frame.drop("N").collect()[0].asDict() == {"id": 0, "n": 0}


def test_days_can_be_added_step_by_step(spark):
    spark.conf.set("spark.sql.session.timeZone", "America/New_York")
    frame = spark.sql(f"SELECT a FROM {AROUND_A_CHANGE}")
    for _ in range(10):
        frame = frame.selectExpr("a + INTERVAL 1 DAY AS a")
    assert frame.selectExpr("string(a)").first()[0] == "2024-03-19 22:30:00"


def test_maps_of_reordered_structs_are_not_united_by_position(spark):
    left, right = (spark.sql(f"SELECT map(1, struct({fields})) m") for fields in ("1 AS a, 2 AS b", "2 AS b, 1 AS a"))
    with pytest.raises(PySparkException, match=r"NOT_SUPPORTED.*unionByName"):
        left.unionByName(right).collect()
