import pytest

pytestmark = pytest.mark.spark


def test_a_udf_on_apache_spark_brings_the_projects_code(bench):
    bench.write("rates/__init__.py", "")
    bench.write("rates/tax.py", "RATE = 3\ndef taxed(n):\n    return n * RATE\n")

    run = bench.run_cells(
        "from rates import tax\ndef lenient(n):\n    try: return tax.taxed(n)\n    except: return None",
        "display(spark.range(2, 3).select(udf(lenient, 'long')('id').alias('n')))",
        "%sql SELECT 1.50 AS d",
        engine="spark",
        environment_variables={},
    )

    assert (run.outcome.traceback, run.tables) == (None, [[["n"], ["6"]], [["d"], ["1.50"]]])
