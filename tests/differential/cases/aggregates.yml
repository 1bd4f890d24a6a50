sql:
  grouped_by_maps_in_any_order: >-
    SELECT m, s, count(*) n FROM VALUES (map(1, 2, 3, 4), struct(array(map('a', map(1, 1, 2, 2), 'b', NULL)))),
    (map(3, 4, 1, 2), struct(array(map('b', NULL, 'a', map(2, 2, 1, 1))))), (map(1, 2), NULL), (NULL, NULL) t(m, s) GROUP BY m, s
  distinct_maps: {error: UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE, run: "SELECT DISTINCT map(id, 1) FROM orders"}
  count_of_several_values: >-
    SELECT count(qty, discount) AS a, count(DISTINCT qty, discount) AS b, count(DISTINCT weight, status) AS c, count(qty, NULL) AS d,
    count(DISTINCT 1, NULL) AS e, count(NULL) AS f, count(DISTINCT NULL) AS g FROM orders GROUP BY ROLLUP(channel)
  count_of_null_structs: >-
    SELECT count(DISTINCT CAST(NULL AS STRUCT<a: INT>)) AS a, count(DISTINCT if(id > 1, NULL, struct(id))) AS b,
    count(CAST(NULL AS STRUCT<a: INT>)) AS c FROM orders
  counts: SELECT count(*) AS n, count(status) AS known, count(DISTINCT status) AS kinds FROM orders
  count_distinct_pairs: SELECT count(DISTINCT customer_id, channel) AS n FROM orders
  sums: SELECT channel, sum(qty) AS qty, sum(total) AS total, sum(weight) AS weight FROM orders GROUP BY channel
  averages: SELECT channel, avg(qty) AS qty, avg(price) AS price, avg(fx) AS fx FROM orders GROUP BY channel
  rounded_average: SELECT status, round(avg(total), 2) AS total FROM orders GROUP BY 1
  weighted_average: SELECT sum(price * qty) / sum(qty) AS price FROM orders
  percentage: SELECT 100.0 * sum(CASE WHEN status = 'paid' THEN 1 ELSE 0 END) / count(*) AS paid FROM orders
  extremes: SELECT min(order_date) AS first, max(ordered_at) AS last, max(status) AS status FROM orders
  no_rows: SELECT count(*) AS n, sum(total) AS total, avg(qty) AS qty FROM orders WHERE id < 0
  filter_clause: SELECT count_if(qty > 1) AS bulk, sum(total) FILTER (WHERE channel = 'web') AS web FROM orders
  having_alias: SELECT customer_id, sum(total) AS spent FROM orders GROUP BY customer_id HAVING spent > 0
  group_by_alias: SELECT year(order_date) AS yr, count(*) AS n FROM orders GROUP BY yr
  group_by_all: SELECT channel, date_trunc('quarter', ordered_at) AS quarter, sum(total) AS total FROM orders GROUP BY ALL
  rollup: SELECT channel, status, grouping(status) AS subtotal, sum(qty) AS qty FROM orders GROUP BY ROLLUP (channel, status)
  grouping_sets: SELECT channel, status, count(*) AS n FROM orders GROUP BY GROUPING SETS ((channel), (status), ())
  max_by: SELECT customer_id, max_by(channel, ordered_at) AS latest FROM orders GROUP BY customer_id
  collected: SELECT channel, sort_array(collect_list(qty)) AS qty, sort_array(collect_set(status)) AS statuses FROM orders GROUP BY channel
  listagg: SELECT channel, listagg(status, ',') WITHIN GROUP (ORDER BY id) AS statuses FROM orders GROUP BY channel
  median: SELECT median(price) AS price, percentile(qty, 0.9) AS qty FROM orders
  percentile_approx: SELECT percentile_approx(price, 0.5) AS price FROM orders
  spread: SELECT channel, stddev(price) AS deviation, var_pop(qty) AS variance FROM orders GROUP BY channel
  mode: SELECT mode(status) AS status FROM orders
  booleans: SELECT bool_and(vip) AS everyone, bool_or(vip) AS anyone FROM customers
  sum_of_text: SELECT sum(dec_text) AS amount, avg(int_text) AS mean, max(int_text) AS highest FROM landing
  default_names: SELECT count(*), sum(total), round(avg(qty), 1), count(DISTINCT status) FROM orders
  pivot: SELECT * FROM (SELECT status, channel, total FROM orders) PIVOT (sum(total) FOR channel IN ('web', 'store', 'app'))
  pivot_two_measures: SELECT * FROM (SELECT status, channel, qty FROM orders) PIVOT (sum(qty) AS units, count(qty) AS n FOR channel IN ('web' AS online, 'store'))
  pivot_of_lists: SELECT * FROM (SELECT id, channel, qty FROM orders) PIVOT (collect_list(qty) FOR channel IN ('web', 'store'))
  pivot_count_beside_text: SELECT * FROM (SELECT id, channel, status FROM orders) PIVOT (count(status) AS n, max(status) AS last FOR channel IN ('web', 'store'))
  unpivot: SELECT * FROM (SELECT id, price, total FROM orders) UNPIVOT (amount FOR measure IN (price, total))
  stack: SELECT id, stack(2, 'email', email, 'phone', phone) AS (kind, contact) FROM customers
  ungrouped_column: {error: MISSING_AGGREGATION, run: "SELECT channel, status, count(*) FROM orders GROUP BY channel"}
  filtered_count_if: SELECT channel, count_if(qty > 0) FILTER (WHERE id > 2) v FROM orders GROUP BY channel
  nan_in_groups: |-
    SELECT k, max(x) a, min(x) b, max(float(x)) FILTER (WHERE x < 2) c FROM VALUES
      (1, 1.5D), (1, double("NaN")), (2, double("NaN")), (2, NULL), (3, NULL), (4, double("NaN")), (4, 3D) t(k, x) GROUP BY k
  percentile_of_ints: SELECT percentile_approx(qty, 0.5) a FROM orders
  window_by_ordinal: SELECT window(ordered_at, '30 days') w, count(*) n FROM orders GROUP BY 1
  grouped_by_a_column_and_its_cast: SELECT CAST(ordered_at AS DATE) d, ordered_at, count(*) n FROM orders GROUP BY 1, 2
  sum_overflow: {error: ARITHMETIC_OVERFLOW, run: "SELECT sum(x) FROM VALUES 9223372036854775807L, 1L t(x)"}
  sorted_by_a_computed_key: {ordered: true, run: "SELECT id % 2 + 1 k, max(weight) w FROM orders GROUP BY id % 2 + 1 ORDER BY id % 2 + 1"}
  monthly_report: SELECT date_format(order_date, 'yyyy-MM') AS month, count(*) orders, sum(total) total, round(sum(total) / count(*), 2) basket FROM orders WHERE order_date IS NOT NULL GROUP BY date_format(order_date, 'yyyy-MM') HAVING count(*) > 0
  having_same_name: SELECT channel, sum(total) AS total FROM orders GROUP BY channel HAVING sum(total) > 10
  sort_by_unselected_aggregate: {ordered: true, run: SELECT channel FROM orders GROUP BY channel ORDER BY sum(total) DESC}
  conditional_counts: SELECT count(CASE WHEN qty > 1 THEN 1 END) * 1.0 / count(*) AS bulk, count(DISTINCT CASE WHEN status = 'paid' THEN customer_id END) AS buyers FROM orders
  null_rates: SELECT round(100.0 * count_if(email IS NULL) / count(1), 2) AS email, avg(CASE WHEN phone IS NULL THEN 1.0 ELSE 0 END) AS phone FROM customers
  percentiles: SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY total) AS middle, approx_percentile(qty, 0.9) AS high FROM orders
  duplicate_keys: SELECT customer_id, status, count(*) FROM orders GROUP BY customer_id, status HAVING count(*) > 1
  rollup_labels: SELECT coalesce(channel, 'all') AS channel, avg(price) AS price FROM orders GROUP BY channel WITH ROLLUP
  joined_names: SELECT customer_id, concat_ws(', ', sort_array(collect_set(channel))) AS channels FROM orders GROUP BY customer_id
  map_of_totals: SELECT map_from_entries(collect_list(struct(channel, n))) AS counts FROM (SELECT channel, count(*) AS n FROM orders GROUP BY channel)
  hourly_windows: SELECT window.start AS start, count(*) AS n FROM orders GROUP BY window(ordered_at, '12 hours')
  pivot_counts: SELECT * FROM (SELECT year(order_date) AS year, quarter(order_date) AS q, id FROM orders) PIVOT (count(id) FOR q IN (1 AS q1, 4 AS q4))
  cast_and_plain_sums: SELECT sum(weight) AS exact, sum(CAST(weight AS INT)) AS whole FROM orders
  max_by_with_a_count_over_a_window: >-
    SELECT y, max_by(x,y,2) OVER (ORDER BY y) a
    FROM VALUES ('a',4D),('b',double('nan')),('c',6D),('d',NULL) t(x,y)
  max_by_of_none:
    error: DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE
    run: SELECT max_by(1,1,0)
  percentiles_of_intervals: >-
    SELECT median(i) a, percentile(i,array(0.3,1)) b, percentile_disc(0.6) WITHIN GROUP (ORDER BY i) c, mode(i) d
    FROM VALUES (interval '1' second),(interval '-8' second),(interval '1' second),(NULL) t(i)
  intersection_of_sketches: >-
    SELECT theta_sketch_estimate(theta_intersection_agg(s)) a FROM (SELECT theta_sketch_agg(id) s
    FROM range(10) GROUP BY id%1 UNION ALL SELECT theta_sketch_agg(id) FROM range(5,20))
  averages_of_intervals: >-
    SELECT avg(i) a, sum(i) b, avg(DISTINCT i) c, string(avg(m)) d, string(try_avg(m)) e FROM VALUES (interval '1' second,
    interval '-1' month),(interval '1' second, interval '-2' month),(interval '0.000001' second,NULL) t(i,m)
  try_avg_of_long_intervals: >-
    SELECT try_avg(i) a, try_sum(i) b FROM VALUES (interval '106751991' day),(interval '1' day) t(i)
  try_sum_of_many_months: SELECT string(try_sum(i)) a FROM VALUES (interval '2147483647' month),(interval '1' month) t(i)
  max_by_with_a_count: >-
    SELECT g, max_by(x,y,2) a, min_by(x,y,5) b, max_by(x,y,1) filter (WHERE y<9) c,
    max_by(struct(x),struct(y),1) d
    FROM VALUES (1,'a',4),(1,NULL,9),(1,'c',6),(1,'d',NULL),(2,'e',NULL) t(g,x,y) GROUP BY g
python:
  frame_count: orders.groupBy("status").count()
  frame_default_names: orders.groupBy("channel").agg(F.sum("total"), F.avg("price"), F.count("*"), F.max("order_date"))
  frame_agg_by_dict: orders.groupBy("channel").agg(dict(total="sum"))
  frame_shorthand: orders.groupBy("channel").avg("qty", "total")
  frame_count_distinct: orders.agg(F.countDistinct("customer_id").alias("n"), F.approx_count_distinct("channel").alias("about"))
  frame_null_profile: customers.select([F.count(F.when(F.col(name).isNull(), 1)).alias(name) for name in customers.columns])
  frame_ratio: orders.groupBy("channel").agg(F.round(F.sum("total") / F.count("id"), 2).alias("basket"))
  frame_duplicates: orders.groupBy("customer_id").count().filter("count > 1")
  frame_by_expression: orders.groupBy(F.year("order_date").alias("year")).agg(F.sum(F.col("price") * F.col("qty")).alias("gross"))
  frame_collect_set: orders.groupBy("customer_id").agg(F.array_sort(F.collect_set("channel")).alias("channels"))
  frame_pivot: orders.groupBy("status").pivot("channel").sum("total")
  frame_pivot_counts: orders.groupBy("channel").pivot("status", ["paid", "open"]).count().fillna(0)
  frame_pivot_of_lists: orders.groupBy("id").pivot("channel", ["web", "store"]).agg(F.collect_list("qty"))
  frame_pivot_count_beside_text: orders.groupBy("id").pivot("channel", ["web", "store"]).agg(F.count("status").alias("n"), F.max("status").alias("last"))
  frame_unpivot: orders.unpivot("id", ["price", "discount"], "measure", "amount")
  frame_cube: orders.cube("channel", "status").agg(F.sum("qty").alias("qty"))
  frame_describe: stock.describe("units")
  pivot_of_averages: orders.groupBy("status").pivot("channel").agg(F.avg("total"))
  daily_revenue: orders.filter(F.col("status") == "paid").groupBy(F.to_date("ordered_at").alias("day")).agg(F.sum("total").alias("revenue"), F.countDistinct("customer_id").alias("buyers"), F.avg("qty").alias("units"))
  customer_summary: orders.groupBy("customer_id").agg(F.min("order_date").alias("first"), F.max("order_date").alias("last"), F.round(F.avg("total"), 2).alias("mean")).withColumn("days", F.datediff("last", "first"))
  refund_rate: orders.groupBy("channel").agg((F.sum(F.when(F.col("status") == "refunded", 1).otherwise(0)) / F.count("*") * 100).alias("rate"))
  top_channel: {ordered: true, run: 'orders.groupBy("channel").agg(F.sum("total").alias("total")).orderBy(F.col("total").desc()).limit(2)'}
  first_non_null: orders.groupBy("customer_id").agg(F.first("channel", ignorenulls=True).isNotNull().alias("known"))
  latest_by_struct: orders.groupBy("customer_id").agg(F.max(F.struct("ordered_at", "status")).alias("latest")).select("customer_id", "latest.status")
  nest_orders: orders.groupBy("customer_id").agg(F.sort_array(F.collect_list(F.struct("id", "total"))).alias("orders"))
  pivot_averages: orders.groupBy("customer_id").pivot("channel", ["web", "app"]).agg(F.avg("total").alias("mean"), F.count("id").alias("n"))
  rollup_with_level: orders.rollup("channel", "status").agg(F.sum("total").alias("total"), F.grouping_id().alias("level"))
  quartiles: orders.agg(F.percentile_approx("weight", [0.25, 0.5, 0.75]).alias("quartiles"), F.median("qty").alias("median"))
