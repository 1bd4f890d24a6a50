"""Seeded properties: what is there for speed changes no answer."""

import random
from functools import reduce
from operator import add

import pyarrow as pa
import pytest
from pyspark.sql import Window
from pyspark.sql import functions as f

from headrace.files import Reader
from headrace.files.options import Options
from headrace.files.rendering import Scalars
from headrace.home import Home
from headrace.sail import extremes, ranking
from headrace.sail.kernels import csv_lines
from headrace.sail.kernels.hashes import hashed
from headrace.sail.workarounds.in_python import java_double
from headrace.session import open_session


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    with open_session(Home(tmp_path_factory.mktemp("home")), "embedded") as session:
        yield session.spark


@pytest.fixture(scope="module")
def rows(spark):
    chance = random.Random(0)
    choices = ([None, 1, 2, 3], [None, "", "a", "b"], [None, 0.0, -0.0, float("nan"), 1.5], [None, 1, 2])
    values = [(n, *map(chance.choice, choices)) for n in range(300)]
    (rows := spark.createDataFrame(values, "id int, i int, s string, d double, o int")).createTempView("t")
    return rows


@pytest.mark.parametrize("keys", ["i", "s, i", "d", "d, s"])
def test_rankings_in_buckets_are_those_of_partitions(spark, rows, keys, monkeypatch):
    query = f"""SELECT id, row_number() OVER (PARTITION BY {keys} ORDER BY o DESC, id) AS n,
        rank() OVER (PARTITION BY {keys} ORDER BY o NULLS LAST) AS r, rank() OVER (ORDER BY o) AS a FROM t"""
    quick = spark.sql(query).toArrow().sort_by("id")
    monkeypatch.setattr(ranking, "in_buckets", lambda items: items)
    assert quick == spark.sql(query + " WHERE id >= 0").toArrow().sort_by("id")


@pytest.mark.parametrize("keys", [["i"], ["s", "i"], ["d"]])
def test_drop_duplicates_keeps_the_first_row_of_each_key(rows, keys):
    first = {}
    for row in rows.collect():
        first.setdefault(repr([row[key] for key in keys]).replace("-0.0", "0.0"), repr(row))
    assert sorted(map(repr, rows.dropDuplicates(keys).collect())) == sorted(first.values())


@pytest.mark.parametrize("signs", [',"\\', ";''", '§"\\', ',""', ',",'])
def test_csv_lines_are_split_together_as_one_by_one(signs):
    chance, (separator, quote, escape) = random.Random(signs), signs
    parts = ["a", "é", " ", "\n", separator, separator, quote, escape, f"{separator}{quote}b{separator}{quote}"]
    lines = [None if n % 50 == 1 else "".join(chance.choices(parts, k=chance.randrange(6))) for n in range(2000)]
    patterns = csv_lines._patterns(*signs)
    for some in (lines, [line for line in lines if quote not in (line or "")], [quote]):
        split = csv_lines.csv_fields(pa.array(["x", *some])[1:], separator=separator, quote=quote, escape=escape)
        assert split.to_pylist() == [None if s is None else csv_lines._fields(s, quote, *patterns) for s in some]


def test_doubles_are_parsed_and_printed_to_their_last_digit(spark):
    chance = random.Random(0)
    numbers = [
        round(chance.uniform(-10, 10), chance.choice([0, 1, 20])) * 10.0 ** chance.randint(-9, 22) for _ in range(999)
    ]
    rows = spark.createDataFrame([(n, f'{{"a": {n!r}, "b": [{n!r}], "c": 1}}') for n in numbers], "n double, j string")
    parsed = ("from_json(j, 'a double, b array<double>')", "from_json(j, 'a double, c map<string, int>').a")
    found = rows.selectExpr("n", *parsed, "string(n)", "to_json(struct(n))").collect()
    printed = Scalars(Options(Reader.SPARK_READ, {}), "UTC").text(pa.array([row.n for row in found])).to_pylist()
    for (number, (alone, (listed,)), beside_a_map, text, document), in_files in zip(found, printed, strict=True):
        assert number == alone == listed == beside_a_map
        assert java_double(number) == text == in_files and document == f'{{"n":{text}}}'


def test_extremes_of_structs_are_the_same_for_many_groups(spark, rows, monkeypatch):
    query = """SELECT i, s, max(struct(d, o, id)) AS a, min(if(o = 1, NULL, struct(o, d, id))) AS b,
        max_by(if(o = 2, NULL, struct(id, d, array(o) AS l)), id) AS c, min_by(struct(id, s), nullif(o, 1) * id) AS d
        FROM t {} GROUP BY i, s ORDER BY i, s"""
    quick = repr(spark.sql(query.format("")).collect())
    monkeypatch.setattr(extremes, "for_many_groups", lambda value: value)
    assert quick == repr(spark.sql(query.format("WHERE id >= 0")).collect())


def test_json_put_together_from_fields_is_that_of_the_whole(spark, rows):
    row = """struct(i, s || '"é😀\\n' AS t, s, d, d * 1e308d * 9 AS e, float(d) AS f, o * 1.50 AS m, o = 1 AS b,
        NULL AS n, if(o = 1, NULL, struct(d, array(d) AS a)) AS x, map('k', s) AS p, timestamp_seconds(i) AS `a "b"`)"""
    for options in ("map('ignoreNullFields', 'true')", "map('ignoreNullFields', 'false')"):
        found = rows.selectExpr(f"to_json({row}, {options})", f"to_json(array({row}), {options})").collect()
        assert [f"[{fields}]" for fields, _ in found] == [whole for _, whole in found]


def test_wide_decimals_are_hashed_as_the_bytes_of_a_big_integer():
    numbers = [sign * 2**bits + step for bits in range(126) for sign in (1, -1) for step in (-1, 0)]
    sized = [number.to_bytes(max(number, ~number).bit_length() // 8 + 1, "big", signed=True) for number in numbers]
    decimals = pa.array([0, *numbers], pa.decimal128(38, 0))[1:]
    assert list(hashed(decimals, is_xxhash=True)) == list(hashed(pa.array(sized), is_xxhash=True))


@pytest.mark.parametrize(("first", "last"), [(-6, 0), (-2, 3), (1, 2), (-3, -2), (0, 0), (-20, 1)])
def test_a_sliding_total_adds_its_frame_from_first_to_last(spark, first, last):
    chance = random.Random(first)
    values = [chance.choice([None, None, 1e17, -1e17, 0.1, 1.5, *[float("inf")] * (n == 9)]) for n in range(60)]
    window = Window.partitionBy(f.lit(1)).orderBy("id").rowsBetween(first, last)
    rows = spark.createDataFrame(list(enumerate(values)), "id int, x double")
    found = rows.select("id", f.sum("x").over(window), f.avg("x").over(window)).collect()
    for at, total, mean in found:
        frame = [x for x in values[max(at + first, 0) : max(at + last + 1, 0)] if x is not None]
        expected = reduce(add, frame) if frame else None
        assert (total, mean) == (expected, expected / len(frame) if frame else None)
