"""A lowered query gives the rows and names that its text gives."""

import os

import pytest

from headrace.home import Home
from headrace.plans import relations, walk
from headrace.plans.lowering import lower
from headrace.query.binding import bind
from headrace.query.execute import collect, schema_of
from headrace.session import open_session

LOWERED = [
    "SELECT * FROM t",
    "SELECT t.*, a + 1 AS c FROM t WHERE b > 1",
    "SELECT nvl(a, 0), upper(s) FROM t",
    "SELECT x.a, y.c FROM t x LEFT JOIN u y ON x.a = y.a",
    "SELECT * FROM t FULL JOIN u USING (a)",
    "SELECT * FROM (SELECT b, a FROM t) x JOIN (SELECT c, a FROM u) y USING (a)",
    "SELECT y.*, x.* FROM (SELECT b, a FROM t) x LEFT JOIN (SELECT c, a FROM u) y USING (a)",
    "SELECT a, sum(sum(b)) OVER w AS n FROM t GROUP BY a WINDOW w AS (ORDER BY a)",
    "SELECT * FROM t NATURAL JOIN u",
    "SELECT t.a, c FROM t, u WHERE t.a = u.a",
    "SELECT * FROM t ANTI JOIN u ON t.a = u.a",
    "SELECT c FROM (t JOIN u ON t.a = u.a) CROSS JOIN (VALUES (1), (2)) v(n)",
    "SELECT a, count(*), sum(b) + 1 AS total FROM t GROUP BY a HAVING total > 2",
    "SELECT a % 2 AS odd, count(DISTINCT s) AS n FROM t GROUP BY odd",
    "SELECT a % 2 AS a, count(*) AS n FROM t GROUP BY a",
    "SELECT (A + 1) * 2 AS x, 'k' AS k, sum(b) FILTER (WHERE b > 1) AS y FROM t GROUP BY a + 1, 2",
    "SELECT struct(a, s) AS pair, count(*) AS n FROM t GROUP BY a, s",
    "SELECT t.a AS x, u.a AS y, count(*) AS n FROM t, u GROUP BY t.a, u.a",
    "SELECT a FROM t GROUP BY a",
    "SELECT a, t.a AS own, count(*) AS n FROM t RIGHT JOIN u USING (a) GROUP BY a, t.a",
    "SELECT sum(b) AS x, sum(p.b) AS y FROM (SELECT b, named_struct('b', a) AS p FROM t) q",
    "SELECT p.b AS x, count(*) AS n FROM (SELECT named_struct('b', a) AS p FROM t) q GROUP BY q.p",
    "SELECT count(*) AS n FROM t HAVING count(*) > 100",
    "SELECT a, rank() OVER (ORDER BY sum(b)) AS place FROM t GROUP BY a",
    "SELECT a, sum(b) OVER w AS running FROM t WINDOW w AS (PARTITION BY a ORDER BY b)",
    "SELECT DISTINCT a FROM t ORDER BY a DESC LIMIT 2",
    "SELECT s FROM t ORDER BY b DESC NULLS LAST, 1 LIMIT 2 OFFSET 1",
    "SELECT a FROM t UNION SELECT a FROM u ORDER BY 1 LIMIT 3",
    "SELECT a FROM t UNION SELECT a FROM u INTERSECT SELECT a FROM u",
    "SELECT a FROM t UNION ALL (SELECT a FROM u EXCEPT SELECT 1)",
    "WITH x(k) AS (SELECT a FROM t), y AS (SELECT k + 1 AS k FROM x) SELECT x.k FROM x JOIN y ON x.k = y.k",
    "WITH x AS (SELECT a FROM u) SELECT * FROM t WHERE a IN (SELECT a FROM x)",
    "SELECT * FROM t WHERE EXISTS (SELECT 1 FROM u WHERE u.a = t.a)",
    "SELECT a, e.n FROM t LATERAL VIEW explode(array(b, 7)) e AS n",
    "SELECT window.start AS day, count(*) AS n FROM t GROUP BY window(timestamp_seconds(b), '2 seconds')",
]
#: Queries that not every engine takes as text, beside a plainer spelling.
SPELLED_OUT = {
    "SELECT a FROM t GROUP BY a ORDER BY sum(b) DESC LIMIT 1": "SELECT 3 AS a",
    "SELECT t.a, max(b) AS b FROM t GROUP BY a HAVING max(b) > 1": "SELECT a, max(b) AS b FROM t GROUP BY a",
    "SELECT a, s, sum(b) AS n FROM t GROUP BY ALL": "SELECT a, s, sum(b) AS n FROM t GROUP BY a, s",
    "SELECT a + 1 AS x, x * 2 AS y FROM t": "SELECT a + 1 AS x, (a + 1) * 2 AS y FROM t",
    "SELECT * FROM t QUALIFY row_number() OVER (PARTITION BY a ORDER BY b DESC) = 1": """
        SELECT a, b, s FROM (SELECT *, row_number() OVER (PARTITION BY a ORDER BY b DESC) AS n FROM t) WHERE n = 1""",
}
OPAQUE = [
    "SELECT a, count(*) AS n FROM t GROUP BY ROLLUP (a)",
    "WITH x AS (SELECT a FROM t) SELECT * FROM (WITH x AS (SELECT a FROM u) SELECT * FROM x)",
]


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    with open_session(Home(tmp_path_factory.mktemp("home")), os.environ.get("HEADRACE_ENGINE", "embedded")) as session:
        session.execute(
            "CREATE TABLE t AS SELECT * FROM VALUES (1, 1, 'x'), (1, 2, 'y'), (3, 5, 'x'), (NULL, 4, NULL) v(a, b, s)"
        )
        session.execute("CREATE TABLE u AS SELECT * FROM VALUES (1, 10), (4, 40), (NULL, 0) v(a, c)")
        yield session.context


def lowered(query, context):
    return lower(bind(relations.sql(query), context), lambda relation: schema_of(relation, context).names)


def result(relation, context):
    rows = collect(relation, context)
    return rows.column_names, sorted(map(repr, zip(*(column.to_pylist() for column in rows.columns), strict=True)))


def has_sql_over_tables(relation):
    return any(node.with_relations.root.HasField("sql") for node in walk.subtree(relation))


@pytest.mark.parametrize("query", [*LOWERED, *SPELLED_OUT, *OPAQUE])
def test_lowering_keeps_rows_and_names(context, query):
    tree = lowered(query, context)
    assert has_sql_over_tables(tree) == (query in OPAQUE)
    assert result(tree, context) == result(relations.sql(SPELLED_OUT.get(query, query)), context)


def test_a_stream_stays_a_stream(context):
    tree = lowered("SELECT t.a, count(*) AS n FROM STREAM t JOIN u ON t.a = u.a GROUP BY 1", context)
    assert [node.read.is_streaming for node in walk.reads(tree)] == [True, False]
