sql:
  sort_by_a_time_window_beside_having: >-
    SELECT window.start, count(*) n FROM VALUES (TIMESTAMP '2020-01-01 01:10:00', 1) t(at, x) GROUP BY window(at, '1 hour')
    HAVING sum(x) > 0 ORDER BY window.start
  sort_beside_a_having_that_is_selected_in_other_words: >-
    SELECT a, count_if(a > 0 AND b > 0) n FROM VALUES (1, 2) t(a, b) GROUP BY a HAVING count_if(b > 0 AND 0 < a) > 0 ORDER BY count(*)
  sort_by_an_aggregate_beside_a_having_that_is_selected: {ordered: true, run: "SELECT a, sum(b) s FROM VALUES (1, 2), (1, 3), (2, 9) t(a, b) GROUP BY a HAVING sum(b) > 0 ORDER BY max(b) DESC"}
  sort_by_an_aggregate_beside_a_having_that_is_not:
    error: UNRESOLVED_COLUMN.WITH_SUGGESTION
    run: SELECT a, sum(b) FROM VALUES (1, 2), (1, 3), (2, 9) t(a, b) GROUP BY a HAVING count(*) > 0 ORDER BY sum(b)
  sort_by_an_aggregate_beside_a_window:
    error: UNSUPPORTED_EXPR_FOR_OPERATOR
    run: SELECT a, sum(count(*)) OVER () FROM VALUES (1, 2), (1, 3), (2, 9) t(a, b) GROUP BY a ORDER BY count(*)
  sort_by_a_key_beside_a_window: {ordered: true, run: "SELECT sum(count(*)) OVER () + a s FROM VALUES (1, 2), (1, 3), (2, 9) t(a, b) GROUP BY a HAVING max(b) > 0 ORDER BY a DESC"}
  element_of_a_null_without_a_type: {error: DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE, run: "SELECT get(NULL, 0)"}
  arguments_that_are_null: SELECT randstr(NULL, 0), make_timestamp(DATE '2020-01-01', NULL), make_timestamp_ntz(NULL, NULL), mode(NULL)
  sort_by_the_columns_field: {ordered: true, run: "SELECT 'x' AS address, id FROM events GROUP BY address, id ORDER BY address.city, id"}
  having_on_the_aliases_field: SELECT named_struct('n', count(*)) AS channel FROM orders GROUP BY channel HAVING channel.n > 2
  having_a_number: SELECT channel FROM orders GROUP BY channel HAVING count(*) - 2
  natural_join_takes_the_first: SELECT * FROM stock a JOIN stock b ON a.sku = b.sku + 1 NATURAL JOIN (SELECT 2 AS sku)
  star_of_a_struct_called_as_its_table: SELECT t.t.* FROM (SELECT id, address AS t FROM events) t
  count_of_a_tables_star: {error: INVALID_USAGE_OF_STAR_WITH_TABLE_IDENTIFIER_IN_COUNT, run: SELECT count(stock.*) FROM stock}
  position_beside_a_star: {error: STAR_GROUP_BY_POS, run: "SELECT * FROM (SELECT sku FROM stock) GROUP BY 1"}
  grouped_by_a_lateral_alias: {error: UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_GROUP_BY, run: "SELECT sku AS a, a + 1 AS b FROM stock GROUP BY ALL"}
  median_over_a_frame: {error: INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC, run: SELECT median(units) OVER (ORDER BY sku) FROM stock}
  frame_names: SELECT sum(id) OVER (ORDER BY weight RANGE 1 PRECEDING), sum(id) OVER (ORDER BY id RANGE 1 PRECEDING) FROM orders
  ordered_aggregate_names: SELECT listagg(label) WITHIN GROUP (ORDER BY sku DESC), mode() WITHIN GROUP (ORDER BY region) FROM stock
  untaken_constants: >-
    SELECT CASE WHEN id < 0 THEN 1 / 0 WHEN id < -1 THEN id % 0 ELSE 1 END AS a, coalesce(id, int('x'), 2147483647 + 1) AS b,
    id > 0 OR 1.5 / (1 - 1) > 0 AS c, if(id > 0, DATE '2024-01-01', date('never')) AS d, nanvl(double(id), 1 div 0) AS e FROM orders
  taken_constant: {error: DIVIDE_BY_ZERO, run: "SELECT if(id > 6, 1 / 0, 0) FROM orders"}
  taken_constant_cast: {error: CAST_INVALID_INPUT, run: "SELECT coalesce(qty, int('x')) FROM orders"}
  first_key_called_all: SELECT all, units FROM (SELECT region AS all, units FROM stock) GROUP BY all, units
  names_of_date_arithmetic: >-
    SELECT order_date + INTERVAL 2 DAYS, order_date - INTERVAL 1 MONTH, INTERVAL 1 HOUR + ordered_at, 2 * INTERVAL 1 HOUR,
    shipped_at - ordered_at, order_date + NULL, order_date - INTERVAL 1 DAY, log(id) FROM orders
  names_of_paths: SELECT v:user.id::int, v:amount::double FROM (SELECT parse_json(payload) AS v FROM events WHERE id < 3)
  interval_beside_a_string: {error: DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES, run: SELECT INTERVAL 1 DAY < '2'}
  explode_of_null: {error: DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE, run: SELECT explode(NULL)}
  key_of_another_type: {error: DATATYPE_MISMATCH.MAP_FUNCTION_DIFF_TYPES, run: "SELECT map_contains_key(attrs, 1) FROM events"}
  average_of_timestamps: SELECT avg(shipped_at) AS seconds FROM orders
  range_over_binary: SELECT id, count(*) OVER (ORDER BY binary(channel)) AS n FROM orders
  window_over_sorted_rows: SELECT id, first(id) OVER (PARTITION BY channel) AS a, collect_list(id) OVER (PARTITION BY channel) AS b FROM (SELECT * FROM orders ORDER BY id DESC)
