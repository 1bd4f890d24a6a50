# A total has a row whatever its input holds, so a filter on its label must not be applied to that input instead.
sql:
  by_a_number_as_a_boolean: SELECT id FROM (SELECT id, tinyint(qty) - 2Y n FROM orders) WHERE cast(n AS BOOLEAN)
  total_a_label_that_does_not_match: SELECT * FROM (SELECT 'a' AS label, sum(id) AS n FROM orders) WHERE label <> 'a'
  total_one_branch_of_a_report: >
    SELECT * FROM (SELECT 'a' AS label, count(*) AS n FROM orders UNION ALL SELECT 'b', count(*) FROM orders WHERE id > 1)
    WHERE label = 'b'
  total_branches_in_brackets_with_repeated_names: >
    SELECT * FROM ((SELECT 'a' AS label, count(*) AS n, min(id) AS m FROM orders)
    UNION ALL (SELECT 'b', count(*), count(*) FROM orders WHERE id > 1)) WHERE label = 'b'
  total_a_branch_with_a_limit_of_its_own: >
    SELECT * FROM (SELECT 'a' AS label, id FROM orders UNION ALL (SELECT 'b', id FROM orders ORDER BY id LIMIT 2))
    WHERE label = 'b'
  total_a_label_added_later: >
    WITH total AS (SELECT max(id) AS n FROM orders) SELECT * FROM (SELECT 'a' AS label, n FROM total) WHERE label = 'b'
  total_a_label_in_a_join: >
    SELECT label, n, id FROM (SELECT 'a' AS label, sum(id) AS n FROM orders) JOIN orders ON label = 'b'
  total_a_label_in_having: SELECT 'a' AS label, count(*) AS n FROM orders HAVING label = 'b'
  total_grouped_by_all: SELECT * FROM (SELECT 'a' AS label, count(*) AS n FROM orders GROUP BY ALL) WHERE label = 'b'
  total_a_rollup: SELECT * FROM (SELECT 'a' AS label, id, count(*) AS n FROM orders GROUP BY ROLLUP (id) ORDER BY id) WHERE label = 'b'
  total_with_rollup: SELECT * FROM (SELECT 'a' AS label, id, count(*) AS n FROM orders GROUP BY id WITH ROLLUP) WHERE label = 'b'
  total_chance: SELECT * FROM (SELECT sum(id) AS n FROM orders) WHERE rand() > 2
  total_in_a_subquery: >
    SELECT count(*) AS n FROM orders
    WHERE 'a' IN (SELECT label FROM (SELECT 'a' AS label, count(*) AS n FROM orders) WHERE label <> 'a')
python:
  total_an_aggregation: orders.agg(F.sum("id").alias("n")).withColumn("label", F.lit("a")).where("label = 'b'")
  total_a_selection: orders.select(F.lit("a").alias("label"), F.count("id").alias("n")).where("label = 'b'")
  total_a_selection_in_text: orders.selectExpr("'a' AS label", "count(*) AS n").where("label = 'b'")
  total_a_union: >
    orders.agg(F.lit("a").alias("label"), F.count("id").alias("n"))
    .union(orders.agg(F.lit("b"), F.max("id"))).where(F.col("label") == "b")
  total_a_cube: orders.cube("id").count().withColumn("label", F.lit("a")).where("label = 'b'")
  total_a_statement: spark.sql("SELECT 'a' AS label, count(*) AS n FROM orders").where("label = 'b'")
