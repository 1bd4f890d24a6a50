expressions:
  orders:
    discount_percent: concat(round(discount * 100, 1), '%')
    size_band: CASE WHEN total IS NULL THEN 'none' WHEN total BETWEEN 0 AND 99.99 THEN 'small' ELSE 'large' END
    signed_amount: CASE status WHEN 'refunded' THEN -abs(total) WHEN 'open' THEN 0.0 ELSE total END
    in_cents: CAST(round(total * 100) AS BIGINT)
    home_currency: CAST(total * nvl(fx, 1) AS DECIMAL(18,4))
    boxes: ceil(qty / 2)
    is_recent: order_date >= date_sub(DATE '2024-03-31', 30)
    month_key: year(order_date) * 100 + month(order_date)
    previous_month_end: date_trunc('MM', order_date) - INTERVAL 1 DAY
    minutes_to_ship: (CAST(shipped_at AS LONG) - CAST(ordered_at AS LONG)) DIV 60
    day_of_week: extract(DAYOFWEEK FROM ordered_at)
    open_ended: coalesce(shipped_at, '9999-12-31')
    row_hash: sha2(concat_ws('|', id, price, weight, order_date, ordered_at), 256)
    padded_reference: "'ORD-' || lpad(CAST(id AS STRING), 5, '0') || '-' || upper(left(channel, 1))"
    cumulative_share: round(sum(total) OVER (ORDER BY id) / sum(total) OVER (), 3)
    days_since_previous: datediff(order_date, lag(order_date) OVER (PARTITION BY customer_id ORDER BY order_date))
    last_status: last_value(status) OVER (PARTITION BY customer_id ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
  customers:
    user_part: substr(email, 1, locate('@', email) - 1)
    ten_digits: length(regexp_replace(phone, '\\D', '')) = 10
    not_a_test: lower(email) NOT LIKE '%test%' AND country NOT IN ('XX', 'ZZ')
    birthday_key: date_format(birth, 'MMdd')
    word_count: size(split(trim(name), '\\s+'))
  landing:
    number_or_zero: coalesce(try_cast(trim(dirty_number) AS DECIMAL(10,2)), 0)
    iso_with_pattern: to_timestamp(left(iso_ts, 19), "yyyy-MM-dd'T'HH:mm:ss")
    reformatted_date: date_format(to_date(us_date, 'MM/dd/yyyy'), 'dd.MM.yyyy')
    text_month: date_trunc('month', iso_date)
  events:
    first_tag: get(tags, 0)
    json_tags: from_json(get_json_object(payload, '$.tags'), 'ARRAY<STRING>')
    shared_tags: array_intersect(tags, array('new', 'old'))
    only_os: map_filter(attrs, (key, value) -> key = 'os')
sql:
  monthly_report: SELECT date_format(order_date, 'yyyy-MM') AS month, count(*) orders, sum(total) total, round(sum(total) / count(*), 2) basket FROM orders WHERE order_date IS NOT NULL GROUP BY date_format(order_date, 'yyyy-MM') HAVING count(*) > 0
  having_same_name: SELECT channel, sum(total) AS total FROM orders GROUP BY channel HAVING sum(total) > 10
  sort_by_unselected_aggregate: {ordered: true, run: SELECT channel FROM orders GROUP BY channel ORDER BY sum(total) DESC}
  conditional_counts: SELECT count(CASE WHEN qty > 1 THEN 1 END) * 1.0 / count(*) AS bulk, count(DISTINCT CASE WHEN status = 'paid' THEN customer_id END) AS buyers FROM orders
  null_rates: SELECT round(100.0 * count_if(email IS NULL) / count(1), 2) AS email, avg(CASE WHEN phone IS NULL THEN 1.0 ELSE 0 END) AS phone FROM customers
  percentiles: SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY total) AS middle, approx_percentile(qty, 0.9) AS high FROM orders
  rank_of_groups: SELECT channel, sum(total) AS total, rank() OVER (ORDER BY sum(total) DESC) AS place FROM orders GROUP BY channel
  month_over_month: WITH m AS (SELECT trunc(order_date, 'MONTH') AS month, sum(total) AS total FROM orders GROUP BY 1) SELECT month, round((total - lag(total) OVER (ORDER BY month)) / nullif(lag(total) OVER (ORDER BY month), 0) * 100, 1) AS growth FROM m
  cohorts: WITH firsts AS (SELECT customer_id, min(order_date) AS first FROM orders GROUP BY customer_id) SELECT date_trunc('month', f.first) AS cohort, CAST(months_between(o.order_date, f.first) AS INT) AS age, count(DISTINCT o.customer_id) AS n FROM orders o JOIN firsts f USING (customer_id) GROUP BY 1, 2
  latest_with_star: SELECT * EXCEPT (fx, weight) FROM orders QUALIFY row_number() OVER (PARTITION BY customer_id ORDER BY ordered_at DESC NULLS LAST, id) = 1
  latest_by_subquery: SELECT id FROM orders o WHERE ordered_at = (SELECT max(ordered_at) FROM orders WHERE customer_id = o.customer_id)
  duplicate_keys: SELECT customer_id, status, count(*) FROM orders GROUP BY customer_id, status HAVING count(*) > 1
  pair_in_subquery: SELECT sku FROM stock WHERE (sku, cost) IN (SELECT sku, cost FROM deliveries)
  flag_by_exists: SELECT id, CASE WHEN EXISTS (SELECT 1 FROM orders o WHERE o.customer_id = c.id) THEN 'buyer' ELSE 'lead' END AS kind FROM customers c
  flag_by_in: SELECT id, id IN (SELECT customer_id FROM orders WHERE customer_id IS NOT NULL) AS bought FROM customers
  share_of_all: SELECT id, round(total / (SELECT sum(total) FROM orders), 4) AS share FROM orders
  reconcile: SELECT coalesce(s.sku, d.sku) AS sku, CASE WHEN s.sku IS NULL THEN 'insert' WHEN d.sku IS NULL THEN 'delete' WHEN s.cost IS DISTINCT FROM d.cost THEN 'update' ELSE 'same' END AS change FROM stock s FULL OUTER JOIN deliveries d ON s.sku = d.sku
  using_with_stars: SELECT s.*, d.units AS due FROM stock s LEFT JOIN deliveries d USING (sku)
  totals_row: SELECT channel, sum(total) AS total, NULL AS note FROM orders GROUP BY channel UNION ALL SELECT 'all', sum(qty), 'units' FROM orders
  rollup_labels: SELECT coalesce(channel, 'all') AS channel, avg(price) AS price FROM orders GROUP BY channel WITH ROLLUP
  calendar_join: WITH days AS (SELECT explode(sequence(to_date('2024-01-30'), to_date('2024-02-01'))) AS day) SELECT day, coalesce(sum(total), 0) AS total FROM days LEFT JOIN orders ON order_date = day GROUP BY day
  joined_names: SELECT customer_id, concat_ws(', ', sort_array(collect_set(channel))) AS channels FROM orders GROUP BY customer_id
  map_of_totals: SELECT map_from_entries(collect_list(struct(channel, n))) AS counts FROM (SELECT channel, count(*) AS n FROM orders GROUP BY channel)
  split_to_rows: SELECT id, trim(part) AS part FROM customers LATERAL VIEW explode(split(phone, '[ .]')) parts AS part WHERE part <> ''
  hourly_windows: SELECT window.start AS start, count(*) AS n FROM orders GROUP BY window(ordered_at, '12 hours')
  pivot_counts: SELECT * FROM (SELECT year(order_date) AS year, quarter(order_date) AS q, id FROM orders) PIVOT (count(id) FOR q IN (1 AS q1, 4 AS q4))
  cast_and_plain_sums: SELECT sum(weight) AS exact, sum(CAST(weight AS INT)) AS whole FROM orders
  distinct_ordered: {ordered: true, run: "SELECT DISTINCT upper(country) AS country FROM customers ORDER BY upper(country) DESC"}
  mapping_table: SELECT o.id, o.total * r.rate AS fee FROM orders o JOIN (VALUES ('web', 0.029), ('app', 0.3), ('store', 0)) AS r(channel, rate) ON r.channel = o.channel
