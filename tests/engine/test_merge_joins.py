"""The plan that a query falls back to when memory is short gives the answers of the plan that it replaces."""

import random
from collections import Counter

import pytest

from headrace.engine.memory_limit import MemoryLimit
from headrace.home import Home
from headrace.session import open_session
from tests.differential.corpus import all_cases
from tests.differential.differences import differences
from tests.differential.recording import recorded_answer
from tests.differential.running import run_case

pytestmark = pytest.mark.filterwarnings("ignore:WARN WindowExpression")

#: Columns to join by, from a number that may be NULL.
KEYS = {
    "i": "int(n)",
    "s": "repeat(string(n), 1 + int(n) % 20)",
    "d": "CASE n WHEN 1 THEN double('nan') WHEN 2 THEN -0.0D WHEN 3 THEN -double('nan') ELSE double(n) END",
    "m": "CAST(n / 4 AS DECIMAL(20, 2))",
    "t": "timestamp_seconds(n)",
    "day": "date_from_unix_date(int(n))",
    "bin": "binary(string(n))",
    "st": "if(n = 1, NULL, named_struct('x', nullif(n, 2), 'y', string(n)))",
    "ntz": "timestamp_ntz'2024-01-01' + make_dt_interval(int(n))",
    "b": "if(n < 9, n > 3, NULL)",
    "arr": "if(n = 1, NULL, array(nullif(n, 2), n))",
}
CONSTANTS = {"i": "4", "s": "'44444'", "d": "4D", "m": "1.00", "t": "timestamp_seconds(4)"}
KINDS = ("INNER", "LEFT", "RIGHT", "FULL", "LEFT", "FULL", "SEMI", "ANTI")


@pytest.fixture(scope="module")
def sessions(tmp_path_factory):
    """On one home: the usual one, and one whose every query sorts its joins."""
    home = Home(tmp_path_factory.mktemp("home"))
    with open_session(home) as hashing:
        columns = ", ".join(f"{value} AS {name}" for name, value in KEYS.items())
        for name, rows, keys in (("few", 12, 6), ("some", 60, 25), ("many", 2500, 900)):
            numbers = f"SELECT id, nullif(pmod(hash(id, {rows}), {keys}), 5) AS n FROM range(0, {rows}, 1, 2)"
            hashing.execute(f"CREATE TABLE {name} AS SELECT id, {columns} FROM ({numbers})")
        with open_session(home) as sorting:
            sorting.context.engine._memory.first = MemoryLimit(128 << 20, home.scratch).last()
            yield hashing, sorting


def joins(seed):
    """A chain of joins. A side may be filtered, grouped, sorted or hold a constant, which an outer join pads."""
    chance = random.Random(seed)
    key = chance.choice([*KEYS, *CONSTANTS, *CONSTANTS])

    def side():
        table, constant = chance.choice(["few", "some", "some", "many"]), CONSTANTS.get(key, key)
        rows = chance.choice(
            [
                f"SELECT id, {key} AS k FROM {table}",
                f"SELECT id, {key} AS k FROM {table} WHERE id % 3 > 0",
                f"SELECT id, {constant} AS k FROM few",
                f"SELECT id, {key} AS k FROM {table} WHERE {key} = {constant}",
                f"SELECT max(id) AS id, {key} AS k FROM {table} GROUP BY 2",
                f"SELECT id, {key} AS k FROM {table} ORDER BY id DESC LIMIT 30",
                f"SELECT id, {key} AS k FROM few UNION ALL SELECT id, {constant} FROM few",
                f"SELECT id, {key} AS k FROM {table} WHERE id = 3",
            ]
        )
        return f"({rows})"

    text, names = f"{side()} t0", ["t0"]
    for new in ("t1", "t2", "t3")[: chance.randint(1, 3)]:
        kind, old = chance.choice(KINDS), chance.choice([*names, names[-1]])
        same = [f"{old}.{name} {chance.choice(['=', '=', '<=>'])} {new}.{name}" for name in ("id", "k")]
        condition = chance.choice([same[0], same[1], same[1], " AND ".join(same), " AND ".join(same[::-1])])
        condition += chance.choice(["", "", "", f" AND {old}.id < {new}.id", f" AND {old}.id % 2 = 0"])
        text += f" {kind} JOIN {side()} {new} ON {condition}"
        names += [new] * (kind not in ("SEMI", "ANTI"))
    ids, one = ", ".join(f"{name}.id" for name in names), chance.choice(names)
    return chance.choice(
        [
            f"SELECT {ids}, string({one}.k) FROM {text}",
            f"SELECT count(*), sum({one}.id) FROM {text} GROUP BY {one}.k",
            f"SELECT {ids}, count(*) OVER (PARTITION BY {one}.id) FROM {text}",
            f"SELECT {ids} FROM {text} ORDER BY {ids} LIMIT 15",
        ]
    )


@pytest.mark.parametrize("seeds", [range(25), pytest.param(range(25, 150), marks=pytest.mark.long)])
def test_joins_give_the_same_rows(sessions, seeds):
    def rows(session, query):
        return Counter(zip(*(column.to_pylist() for column in session.execute(query).columns), strict=True))

    hashing, sorting = sessions
    assert not [query for query in map(joins, seeds) if rows(hashing, query) != rows(sorting, query)]


@pytest.mark.parametrize("kind", ["INNER", "LEFT", "FULL", "SEMI", "ANTI"])
def test_a_padded_constant_is_a_key_like_any_other(sessions, kind):
    query = f"""
        SELECT count(*), sum(a.id), count(c) FROM many a LEFT JOIN (SELECT id * 3 AS k, 4 AS c FROM many) ON a.id = k
        {kind} JOIN some b ON c = b.i"""
    assert sessions[0].execute(query) == sessions[1].execute(query)


def test_the_joins_do_sort(sessions):
    plans = [session.execute("EXPLAIN SELECT * FROM few JOIN many USING (i)")[0][0].as_py() for session in sessions]
    assert ["SortMergeJoin" in plan for plan in plans] == [False, True]


@pytest.mark.long
def test_recorded_answers_hold(sessions):
    known, families = (
        differences("embedded"),
        ("joins.", "optimizer.", "correlation.", "set_operations.", "subqueries."),
    )
    cases = [case for case in all_cases() if case.id.startswith(families) and case.id not in known]
    assert len(cases) > 50
    assert not [case.id for case in cases if run_case(sessions[1].spark, case) != recorded_answer(case)]


def test_no_scan_waits_for_the_keys_of_a_join(tmp_path):
    with open_session(Home(tmp_path), "embedded") as session:
        session.spark.range(9).write.saveAsTable("t")
        (plan,) = session.spark.sql("EXPLAIN SELECT * FROM t a JOIN t b USING (id)").first()
    assert "HashJoin" in plan and "DynamicFilter" not in plan
