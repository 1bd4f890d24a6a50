"""Sail parses and prints most VARIANT values, and must give what the kernels give for each alone."""

import json
import random

import pyarrow as pa

from headrace.home import Home
from headrace.sail.kernels import variants
from headrace.session import open_session

SCALARS = """0 -7 300 70000 5000000000 12345678901234567890 1.5 1.50 -0.25 100.0 0.0 -0.0 -0 0.000000001 0.0000000001
    99999999.9 999999999.0 123456789.5 52.5200066 0.1000000000000000001 1234567890123456.5 1e2 1.5E-7
    100000000.000000001 -0.30000000000000004 0.12345678901234567890123456789012345678 true false null"""
TEXTS = ["", "a", "é\U0001f600", 'q"\\', "\n\t\x1f\x7f", ",1.5", "12:30:45.1", '":2.5', "x" * 70, "y" * 300]


def document(draw, depth=0):
    kind = draw.random() if depth < 3 else 1
    if kind < (0.3 if depth else 0.7):
        keys = draw.sample([*TEXTS, "k", "v"], draw.randrange(4))
        return "{" + ", ".join(f"{json.dumps(key)}: {document(draw, depth + 1)}" for key in keys) + "}"
    if kind < (0.4 if depth else 0.9):
        return "[" + ",".join([document(draw, depth + 1)] * draw.choice([0, 1, 2, 260 if depth == 2 else 3])) + "]"
    return draw.choice(SCALARS.split()) if draw.random() < 0.8 else json.dumps(draw.choice(TEXTS))


def test_documents_are_parsed_printed_and_cast_exactly(tmp_path):
    draw = random.Random(0)
    texts = [
        None,
        "{",
        "[01.5]",
        '{"a": 1, 1.5: 2}',
        '{"a": 1.5, "a": 2}',
        *(document(draw) for _ in range(800)),
        *(f'{{"k": {each}}}' for each in SCALARS.split()),
    ]
    parsed = pa.array(variants.parse_json(pa.array(texts), fails=False))
    with open_session(Home(tmp_path), "embedded") as session:
        rows = session.spark.createDataFrame(list(enumerate(texts)), "id INT, text STRING")
        rows.selectExpr("id", "try_parse_json(text) v").write.saveAsTable("t")
        found = session.spark.sql("SELECT to_json(v), v, v:k::string FROM t ORDER BY id").collect()
    expected = variants.variant_to_json(parsed, zone="UTC")
    assert [row[0] for row in found] == expected
    assert [row[1] and json.loads(row[1].toJson()) for row in found] == [each and json.loads(each) for each in expected]
    scalars = found[-len(SCALARS.split()) :]
    assert [row[2] or "null" for row in scalars] == [row[0][5:-1] for row in scalars]
