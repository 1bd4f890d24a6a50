"""What the embedded engine cannot compute as Spark does is refused by name."""

import pytest
from pyspark.errors import PySparkException

REFUSED = {
    "SELECT collect_set(s COLLATE UTF8_LCASE) FROM VALUES 'a', 'A' t(s)": "UTF8_LCASE",
    "SELECT contains('a' COLLATE UNICODE_CI, 'A')": "UNICODE_CI",
    "SELECT 'a' COLLATE UNICODE_AI = 'á'": "UNICODE_AI",
    "SELECT 'a' COLLATE ja = 'A'": "ja",
    "SELECT map('a' COLLATE UTF8_LCASE, 1)": "UTF8_LCASE",
    "SELECT a || b FROM (SELECT 'a' COLLATE UTF8_LCASE a, 'b' b)": "collations differ",
    "SELECT from_json('{}', 's STRING COLLATE UTF8_LCASE')": "collation",
    "SELECT CAST(NULL AS GEOMETRY(ANY))": "GEOMETRY",
    "SELECT count(*) OVER (ORDER BY DATE '2024-01-31' RANGE INTERVAL 1 MONTH PRECEDING)": "months",
    "SELECT count(*) OVER (ORDER BY float(id) RANGE 0.1 PRECEDING) FROM range(3)": "FLOAT",
    "SELECT (SELECT hll_sketch_agg(b.id) FROM range(2) b WHERE b.id = a.id) FROM range(3) a": "hll_sketch_agg",
    "SELECT * EXCEPT (s.n) FROM (SELECT named_struct('n', 1) s)": "without fields",
    "SELECT string(X'FF')": "UTF-8",
    "MSCK REPAIR TABLE t": "MSCK",
}


@pytest.mark.usefixtures("_embedded")
def test_each_is_refused_by_name(spark):
    for query, feature in REFUSED.items():
        with pytest.raises(PySparkException, match=feature) as raised:
            spark.sql(query).collect()
        assert raised.value.getCondition() == "NOT_SUPPORTED", query
