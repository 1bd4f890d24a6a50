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
sql:
  latest_per_key: SELECT id FROM (SELECT *, row_number() OVER (PARTITION BY customer_id ORDER BY ordered_at DESC) rn FROM orders) WHERE rn = 1
  qualify: SELECT id, customer_id FROM orders QUALIFY row_number() OVER (PARTITION BY customer_id ORDER BY ordered_at DESC) = 1
  qualify_alias: SELECT id, rank() OVER (PARTITION BY channel ORDER BY total DESC) AS place FROM orders WHERE qty > 0 QUALIFY place = 1
  named_window: SELECT id, min(price) OVER w AS low, max(price) OVER w AS high FROM orders WINDOW w AS (PARTITION BY channel)
  window_over_aggregate: SELECT channel, round(100 * sum(total) / sum(sum(total)) OVER (), 1) AS share FROM orders GROUP BY channel
  sessions: WITH gaps AS (SELECT id, if(datediff(order_date, lag(order_date) OVER (ORDER BY order_date)) > 21, 1, 0) AS starts, order_date FROM orders)
    SELECT id, sum(starts) OVER (ORDER BY order_date) AS visit FROM gaps
columns:
  orders:
    column_rank: F.dense_rank().over(Window.partitionBy("channel").orderBy(F.desc("price")))
    column_lag_default: F.lag("total", 1, 0).over(Window.orderBy("id"))
    column_running_sum: F.sum("total").over(Window.orderBy("id").rowsBetween(Window.unboundedPreceding, 0))
    column_group_average: F.avg("total").over(Window.partitionBy("channel"))
    column_forward_fill: F.last("discount", ignorenulls=True).over(Window.orderBy("id"))
    column_range: F.count("id").over(Window.orderBy(F.col("ordered_at").cast("long")).rangeBetween(-30 * 86400, 0))
python:
  deduplicate: orders.withColumn("rn", F.row_number().over(Window.partitionBy("customer_id").orderBy(F.col("shipped_at").desc_nulls_last()))).filter("rn = 1").drop("rn")
