expressions:
  orders:
    row_number: row_number() OVER (PARTITION BY channel ORDER BY ordered_at DESC)
    rank_with_ties: rank() OVER (ORDER BY price)
    dense_rank: dense_rank() OVER (ORDER BY qty DESC)
    ntile: ntile(3) OVER (ORDER BY total, id)
    percent_rank: percent_rank() OVER (ORDER BY price)
    change_from_previous: total - lag(total) OVER (PARTITION BY customer_id ORDER BY id)
    valid_until: lead(order_date, 1, DATE '9999-12-31') OVER (PARTITION BY customer_id ORDER BY id)
    running_total: sum(total) OVER (ORDER BY id)
    running_total_with_peers: sum(qty) OVER (ORDER BY price)
    moving_average: avg(price) OVER (ORDER BY id ROWS BETWEEN 2 PRECEDING AND CURRENT ROW)
    trailing_days: sum(total) OVER (ORDER BY ordered_at RANGE BETWEEN INTERVAL 30 DAYS PRECEDING AND CURRENT ROW)
    share_of_group: total / sum(total) OVER (PARTITION BY channel)
    group_size: count(*) OVER (PARTITION BY status)
    first_value: first_value(status) OVER (PARTITION BY channel ORDER BY id)
    forward_fill: last_value(shipped_at) IGNORE NULLS OVER (ORDER BY id)
    collecting_an_empty_frame: collect_list(qty) OVER (ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING)
    cumulative_share: round(sum(total) OVER (ORDER BY id) / sum(total) OVER (), 3)
    days_since_previous: datediff(order_date, lag(order_date) OVER (PARTITION BY customer_id ORDER BY order_date))
    last_status: last_value(status) OVER (PARTITION BY customer_id ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
sql:
  lists_beside_a_window_in_the_opposite_order: >-
    SELECT id, row_number() OVER (ORDER BY id) place, collect_list(id) OVER (ORDER BY id DESC) later,
    listagg(string(id)) OVER (ORDER BY id) earlier, collect_list(id) OVER (ORDER BY id DESC RANGE 2 PRECEDING) near FROM orders
  an_alias_of_the_same_select: {error: UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_WINDOW, run: "SELECT id + 1 n, sum(n) OVER () FROM orders"}
  latest_per_key: SELECT id FROM (SELECT *, row_number() OVER (PARTITION BY customer_id ORDER BY ordered_at DESC) rn FROM orders) WHERE rn = 1
  qualify: SELECT id, customer_id FROM orders QUALIFY row_number() OVER (PARTITION BY customer_id ORDER BY ordered_at DESC) = 1
  qualify_alias: SELECT id, rank() OVER (PARTITION BY channel ORDER BY total DESC) AS place FROM orders WHERE qty > 0 QUALIFY place = 1
  named_window: SELECT id, min(price) OVER w AS low, max(price) OVER w AS high FROM orders WINDOW w AS (PARTITION BY channel)
  window_over_aggregate: SELECT channel, round(100 * sum(total) / sum(sum(total)) OVER (), 1) AS share FROM orders GROUP BY channel
  sessions: WITH gaps AS (SELECT id, if(datediff(order_date, lag(order_date) OVER (ORDER BY order_date)) > 21, 1, 0) AS starts, order_date FROM orders)
    SELECT id, sum(starts) OVER (ORDER BY order_date) AS visit FROM gaps
  windows_differing_by_a_cast: SELECT id, row_number() OVER (ORDER BY CAST(int_text AS INT)) a, row_number() OVER (ORDER BY int_text) b FROM landing
  nulls_ordering: {ordered: true, run: "SELECT id, sum(id) OVER (ORDER BY price DESC NULLS FIRST, id ROWS 1 PRECEDING) n FROM orders ORDER BY qty NULLS LAST, id"}
  qualify_distinct: {ordered: true, run: SELECT DISTINCT channel FROM orders QUALIFY rank() OVER (ORDER BY total DESC) < 4 ORDER BY channel}
  qualify_groups: SELECT channel, sum(total) t FROM orders GROUP BY channel QUALIFY rank() OVER (ORDER BY t DESC) = 1
  percentile_over_window: SELECT id, percentile_cont(0.5) WITHIN GROUP (ORDER BY qty) OVER (PARTITION BY channel) p FROM orders
  range_of_days: SELECT id, sum(qty) OVER (ORDER BY order_date RANGE BETWEEN INTERVAL 30 DAYS PRECEDING AND CURRENT ROW) s FROM orders
  rank_of_groups: SELECT channel, sum(total) AS total, rank() OVER (ORDER BY sum(total) DESC) AS place FROM orders GROUP BY channel
  month_over_month: WITH m AS (SELECT trunc(order_date, 'MONTH') AS month, sum(total) AS total FROM orders GROUP BY 1) SELECT month, round((total - lag(total) OVER (ORDER BY month)) / nullif(lag(total) OVER (ORDER BY month), 0) * 100, 1) AS growth FROM m
  latest_with_star: SELECT * EXCEPT (fx, weight) FROM orders QUALIFY row_number() OVER (PARTITION BY customer_id ORDER BY ordered_at DESC NULLS LAST, id) = 1
  lead_skips_a_gap_of_nulls: >-
    SELECT n, lead(v,2) IGNORE NULLS OVER (ORDER BY n) a, lag(v,3,-1) IGNORE NULLS OVER (ORDER BY n) b,
    lead(v) IGNORE NULLS OVER (ORDER BY n) c, lag(v) IGNORE NULLS OVER (ORDER BY n) d
    FROM VALUES (1,5),(2,6),(3,7),(4,8),(5,NULL),(6,NULL),(7,9),(8,3),(9,NULL) t(n,v)
  lead_with_a_computed_default: >-
    SELECT n, lead(v,2,n) OVER (ORDER BY n) a, lag(v,2,-n) IGNORE NULLS OVER (PARTITION BY n%2 ORDER BY n) b
    FROM VALUES (1,5),(2,6),(3,7),(4,8),(5,NULL),(6,NULL),(7,9),(8,3),(9,NULL) t(n,v)
columns:
  orders:
    column_rank: F.dense_rank().over(Window.partitionBy("channel").orderBy(F.desc("price")))
    column_lag_default: F.lag("total", 1, 0).over(Window.orderBy("id"))
    column_running_sum: F.sum("total").over(Window.orderBy("id").rowsBetween(Window.unboundedPreceding, 0))
    column_group_average: F.avg("total").over(Window.partitionBy("channel"))
    column_forward_fill: F.last("discount", ignorenulls=True).over(Window.orderBy("id"))
    column_range: F.count("id").over(Window.orderBy(F.col("ordered_at").cast("long")).rangeBetween(-30 * 86400, 0))
    growth: (F.col("total") - F.lag("total").over(Window.orderBy("id"))) / F.nullif(F.lag("total").over(Window.orderBy("id")), F.lit(0))
    z_score: (F.col("weight") - F.avg("weight").over(Window.partitionBy())) / F.stddev("weight").over(Window.partitionBy())
    statuses_so_far: F.collect_list("status").over(Window.partitionBy("customer_id").orderBy("id"))
    distinct_in_window: F.size(F.collect_set("channel").over(Window.partitionBy("status")))
python:
  deduplicate: orders.withColumn("rn", F.row_number().over(Window.partitionBy("customer_id").orderBy(F.col("shipped_at").desc_nulls_last()))).filter("rn = 1").drop("rn")
  numbering_sorted_rows: orders.orderBy(F.desc("id")).withColumn("n", F.row_number().over(Window.orderBy(F.monotonically_increasing_id()))).select("id", "n")
  close_old_versions: orders.withColumn("until", F.coalesce(F.date_sub(F.lead("order_date").over(Window.partitionBy("customer_id").orderBy("order_date")), 1), F.lit("9999-12-31"))).select("id", "until")
