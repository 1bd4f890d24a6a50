# For each workaround, a query that needs it. README.md describes the format.
aggregates._approximate_percentile: dataframes.summary_median
aggregates._extremes: aggregates.max_by_with_a_count_over_a_window
aggregates._listagg: binaries.listagg
aggregates._refuse_distinct:
  refused: true
  sql: >-
    SELECT kurtosis(DISTINCT qty) AS a, count(DISTINCT status) AS b FROM orders
aggregates._theta_intersection:
  sql: SELECT theta_sketch_estimate(theta_intersection_agg(s)) AS a FROM (SELECT theta_sketch_agg(id) AS s FROM orders) WHERE s IS NULL
aggregates._tried_distinct: optimizer.tried_aggregates_of_distinct_values
aggregates.approx_count_distinct: {sql: "SELECT approx_count_distinct(qty, 0.01) AS a FROM orders"}
aggregates.beside_distinct: {sql: "SELECT count(DISTINCT qty) AS a, sum(price) AS b FROM orders"}
aggregates.depends_on_order: &first_of_sorted
  sql: SELECT first(id) AS a, collect_list(id) AS b FROM (SELECT id FROM orders ORDER BY id DESC)
aggregates.in_order: *first_of_sorted
aggregates.median: windows.percentile_over_window
aggregates.mode: aggregates.percentiles_of_intervals
aggregates.percentile_disc: aggregates.percentiles_of_intervals
avro_values._from_avro:
  sql: SELECT from_avro(X'D804', '"long"', map()) AS a
  answer: {columns: [[a, bigint]], rows: [[300]]}
avro_values.to_avro:
  sql: SELECT to_avro(300L, '"long"') AS a
  answer: {columns: [[a, binary]], rows: [[d804]]}
binaries._decrypted: binaries.aes_wrong_key
binaries._encrypted: binaries.aes_short_key
binaries._recoded: binaries.unencodable
binaries._to_binary: binaries.bad_hex
binaries._unbase64: binaries.lenient_base64
binaries.contains: binaries.searches
binaries.endswith: binaries.searches
binaries.is_valid_utf8: binaries.validity
binaries.left: binaries.parts_and_padding
binaries.reverse: binaries.reverse
casts._cast: {sql: "SELECT id, CAST(weight * 1e10 AS STRING) AS a FROM orders"}
collations._sort_key: collations.comparisons
collations.in_lower_case: collations.searches
collections.array_compact: collections.after_an_offset
collections._alike:
  sql: SELECT id, array_union(array(id), scores) AS a, array_append(array(array(id)), scores) AS b, array_except(array(1), scores) AS c, map_concat(map('a', 'b'), attrs) AS d FROM events
collections._among_doubles: collections.looking_for_negative_zero
collections._array_item: collections.index_out_of_range
collections._contains: collections.array_contains
collections._elt: binaries.elt
collections._get: {sql: "SELECT id, get(array(1, 2, 3), id - 3) AS a FROM events"}
collections._of_structs:
  sql: >-
    SELECT id, transform(CAST(array(struct(2, 'b'), struct(1, 'a')) AS ARRAY<STRUCT<n: INT, s: STRING>>), x -> x.n) AS a
    FROM orders
collections._overlap: collections.overlap_with_an_empty_array
collections._plain_keys: ordering.negative_zero_as_a_key
collections._removed:
  sql: >-
    SELECT id, array_remove(array(array(id), array(1), NULL), array(1)) AS a, array_remove(items, named_struct('sku',
    'A', 'n', 2)) AS b FROM events
collections._slice: collections.slice_of_negative_length
collections._struct: {refused: true, sql: "SELECT id, struct() AS a FROM orders"}
collections._zipped: collections.arrays_zip
collections.field: collections.field_of_each
collections.without_maps:
  stays: Without it Sail panics on `SELECT explode(map(1, 2))`, which no test is to provoke.
comparisons._in:
  sql: >-
    SELECT id, scores IN (array(3, 1, 2), array(id)) AS a, id IN (1, 2, 3, NULL) AND id NOT IN (1, 5, 6, NULL) AS b FROM
    events
comparisons._of_containers:
  sql: >-
    SELECT id, CAST(array(DATE '2024-02-29', NULL, DATE '1969-12-31') AS ARRAY<DATE>) >= CAST(array(DATE '2024-01-31')
    AS ARRAY<DATE>) AS a FROM orders
comparisons.with_casts_kept: {sql: "SELECT id FROM orders WHERE CAST(price AS INT) = 19"}
conditions._coalesce:
  sql: >-
    SELECT id, coalesce(qty) AS a, coalesce(nullif(qty <> 0, true), id / qty > 0) AS b FROM orders
conditions._lists_apart: optimizer.in_two_lists
conditions._raise_condition: dates.interval_by_zero_outside_ansi_mode
conditions._short_circuit: {sql: "SELECT id, qty <> 0 AND id / qty > 1 AS a FROM orders"}
conditions._when:
  sql: >-
    SELECT id, CASE WHEN qty = 0 THEN false WHEN id / qty > 1 THEN true ELSE false END AS a FROM orders
conditions._whether_nonzero:
  sql: ["CREATE TABLE t AS SELECT n FROM VALUES 0Y, -128Y, -3Y t(n)", "SELECT n FROM t WHERE cast(n AS BOOLEAN)"]
conditions.lazily:
  sql:
    - CREATE TABLE stored USING delta AS SELECT id, qty FROM orders
    - SELECT id, CASE WHEN qty <> 0 THEN id / qty > 1 AND id / qty < 3 END AS a FROM stored
conditions.nullif_as_when:
  sql: >-
    SELECT id, nullif(weight, -0.0D) AS a, nullif(price, 250) AS b, nullif(qty, 3.0D) AS c FROM orders
conditions.raise_error: scripts.error_in_handler
conditions.with_failures_deferred: conditions.untaken_division_by_zero
csv_schemas._schema_of_csv: csv.schema_of_each_type
csv_values._from_csv: csv.malformed_csv
csv_values._to_csv: java_dialects.doubles_in_documents
date_patterns.parsed: java_dialects.twelve_hours_without_a_half_of_the_day
dates._difference: dates.whole_days_to_ship
dates._exact_second: dates.extract_second
dates._from_epoch_micros: dates.tumbling_window
dates._trunc: dates.computed_units
dates._truncated: dates.computed_units
dates._unix_seconds: {sql: "SELECT id, unix_seconds(timestamp_micros(-id)) AS a FROM orders"}
dates._weekday: dates.date_part
dates.epoch_micros: dates.tumbling_window
dates.floor_mod: dates.tumbling_window
dates.timestamp_micros:
  settings: {spark.sql.session.timeZone: America/Los_Angeles}
  sql: SELECT id, hour(timestamp_micros(id)) AS a, string(timestamp_micros(id)) AS b, date(timestamp_micros(id)) AS c FROM orders
dates.timestamp_millis: dates.seconds_with_a_fraction
dates.try_to_date: dates.several_formats
dates.wrapping_subtract: dates.tumbling_window
decimals._arithmetic: decimals.wide_product
decimals._average: aggregates.frame_shorthand
decimals._negative:
  settings: {spark.sql.ansi.enabled: "false"}
  sql: SELECT id, -price AS a, array(-price) AS b, -price + 1 AS c FROM orders
decimals._total: decimals.decimal_sum_overflow
decimals._whole_quotient: numbers.div_of_a_wide_decimal
decimals.rounded: decimals.round_half_even
definitions._added_on_wall: dates.local_times_where_clocks_change
definitions._make_date: dates.invalid_fields
definitions._make_timestamp: dates.invalid_fields_outside_ansi_mode
definitions._months_between: dates.months_until_an_open_end
definitions._pmod: numbers.pmod_by_a_negative_number
definitions._regexp_instr: strings.position_of_a_null_group
definitions._sha2: {sql: "SELECT id, sha2(name, id * 128) AS a, sha2(name, 100) AS b FROM customers"}
definitions._str_to_map: {sql: "SELECT id, str_to_map(line, ' +', '(?=E)') AS a FROM events"}
definitions._truncated: dates.computed_units
definitions._unix_timestamp: dates.fraction_of_a_second_before_1970
emitter._as_united:
  stays: No query is known to need it, but Sail fails on the same disagreement in comparisons, arrays and lambdas.
emitter.barrier_after_random_struct: optimizer.filter_by_a_random_field
emitter.barrier_before_filter: {sql: "SELECT id FROM orders WHERE qty <> 0 AND id / qty > 1"}
emitter.barrier_before_join_key:
  stays: No query is known to need it. Whether a join's filter reaches a scan depends on timing, so none would be reliable.
emitter.barrier_in_union:
  sql: SELECT a, count(*) AS n FROM (SELECT id AS a FROM orders WHERE false UNION ALL SELECT qty FROM orders UNION ALL SELECT a + 1 FROM (SELECT id AS a FROM customers UNION ALL SELECT 1)) WHERE a > 1 GROUP BY a
emitter.late_sort:
  ordered: true
  python: orders.orderBy(F.desc("id")).coalesce(1).select("id")
far_summers.refused:
  refused: true
  settings: {spark.sql.session.timeZone: America/Los_Angeles}
  sql: >-
    SELECT unix_seconds(TIMESTAMP '2150-07-01') AS a
floats._distinct: ordering.distinct_zeros_and_nans
floats._extreme: ordering.only_infinities_in_a_group
floats._mode:
  stays: Without it an ordered `mode` of 1, 2 and NaN differs from run to run, and is at times right.
floats._past_statistics: ordering.nan_of_either_sign
floats._round: numbers.rounding_to_even
floats.atan2: ordering.negative_zero_as_a_constant
floats.greatest: ordering.nan_of_either_sign
floats.isnan: numbers.nan_test_of_null
floats.plus_zero: ordering.negative_zero_as_a_constant
groups.has_window_over_groups: optimizer.first_group_with_a_window
groups.hidden_key: optimizer.sort_of_exploded_groups
integers._checked: numbers.int_overflow
integers._checked_sum: aggregates.sum_overflow
integers._divided: decimals.price_per_kilo
integers._rounded: numbers.bround_overflows
integers.try_add:
  sql: >-
    SELECT id, try_add(weight, 1D) AS a, try_subtract(weight, 1D) AS b, try_multiply(float(weight), 2F) AS c FROM orders
intervals._aggregated: aggregates.try_sum_of_many_months
intervals._by_amounts:
  stays: Without it only the name of an error changes. The opposite of the least interval of months is an ENGINE_ERROR.
intervals._difference: dates.timestamp_difference
intervals._moved: session_windows.without_grouping
intervals._of_parts: literals.interval_of_parts
intervals.interval_amount: dates.interval_by_zero_outside_ansi_mode
intervals.interval_of: dates.interval_by_zero_outside_ansi_mode
json_structs._from_json: json.a_bad_item_of_an_array
json_structs._to_json: json.local_time_without_a_zone
json_values._array_length: json.lengths_and_keys
json_values._as_number: {stays: It changes no answer. It spares a number that is cast at once the call to Python.}
json_values._with_null_items: json.query_json_tuple
json_values._object_keys: json.lengths_and_keys
json_values._path:
  sql: SELECT '{"a":1}':A AS a
  answer: {columns: [[a, string]], rows: [["1"]]}
legacy_dates._refuse_old_letters:
  refused: true
  settings: {spark.sql.legacy.timeParserPolicy: LEGACY}
  sql: SELECT id, date_format(order_date, 'u') AS a FROM orders
legacy_dates.parsed:
  settings: {spark.sql.legacy.timeParserPolicy: LEGACY}
  sql: >-
    SELECT id, to_date(ts_text, 'yyyy-MM-dd') AS a FROM landing
null_arguments._where_known: bits.xor_with_itself
null_arguments.array_insert:
  sql: >-
    SELECT id, array_insert(array(1), qty + 10, 2) AS a, array_insert(if(qty = 0, NULL, array(1)), qty, 2) AS b FROM
    orders
null_arguments.array_join: collections.null_arguments
null_arguments.bit_get:
  sql: >-
    SELECT id, bit_get(nullif(id, 4), qty) AS a, try_element_at(if(qty = 0, NULL, array(1)), qty) AS b FROM orders
null_arguments.split_part: {sql: "SELECT split_part(status, 'a', 0) AS a FROM orders WHERE id = 6"}
number_texts._format_string: strings.formatting
number_texts._to_number: java_dialects.too_few_digits
numbers._bitmap_position: bits.bit_outside_a_bitmap
numbers._bucket: numbers.too_many_buckets
numbers._factorial: numbers.factorial_out_of_range
numbers._hypot: numbers.hypot_of_huge_numbers
numbers._power: literals.one_to_a_power_of_nan
numbers._unsigned_shift: bits.unsigned_shifts
numbers.~: bits.inverting_the_least_value
ordering._extreme: ordering.extremes_of_arrays
ordering._extreme_by: ordering.extremes_of_arrays
ordering._nulls_last: ordering.extremes_among_arguments
ordering._of_arguments: ordering.extremes_among_arguments
ordering._of_array: {sql: "SELECT id, array_min(array(array(id), array(CAST(NULL AS INT)))) AS a FROM orders"}
ordering.sort_keys: ordering.sorted_by_negated_nan
outer_joins.keys_of: optimizer.sort_by_a_padded_constant
outer_joins.seemingly_constant: optimizer.sort_by_a_padded_constant
patterns._pattern: java_dialects.replacement_names_no_group
patterns._without_defaults: java_dialects.replacement_names_no_group
python_functions._for_each_row:
  python: >-
    orders.select(F.udf(lambda _: __import__("uuid").uuid4().hex)(F.lit(1)).alias("a")).agg(F.count_distinct("a").alias("n"))
python_functions.cogroup_as_group: reshaping.cogroup_by_null_keys
sketches._kll: sketches.kll_of_other_bytes
sketches._of_one_vector: vectors.rounding_of_long_vectors
sketches._of_two_vectors: vectors.product_of_two_dimensions
sketches._of_vectors: vectors.sum_of_two_dimensions
sketches._top_k: sketches.top_k_of_no_rows
statistics._count_of_pairs: statistics.pairs_in_an_empty_frame
statistics._of_pairs: statistics.with_nan
statistics._with_nan: statistics.correlation_with_a_constant
strings._base64: strings.long_base64
strings._character: strings.characters_by_code
strings._characters: strings.ends_of_text
strings._conv: numbers.conv_overflows
strings._end: strings.ends_of_text
strings._format_number: strings.format_number
strings._hash: hashes.hash_of_a_wide_decimal
strings._initcap: strings.proper_name
strings._locate: java_dialects.locate_from_odd_starts
strings._mask: java_dialects.rare_letters
strings._overlay: binaries.overlay
strings._sentences:
  refused: true
  sql: >-
    SELECT sentences('It cost $3.50, e.g. in the U.S. "Really?" he said.') AS a
strings._substring: strings.ends_of_text
strings.quote: java_dialects.rare_letters
strings.shuffle: {sql: "SELECT sort_array(shuffle(array(1, 2), 1)) AS a"}
strings.uuid: {sql: "SELECT length(uuid(1)) AS a"}
urls.as_written: strings.url_with_a_blank
variants._cast: variant.bad_value_outside_ansi_mode
variants._merged_schema:
  sql: >-
    SELECT schema_of_variant_agg(parse_json(j)) AS a FROM VALUES '{"a b":1.5}', '{"a b":100,"c":[null]}' t(j)
variants._parse_json: variant.inside_an_array_as_text
variants._to_json: variant.decimals_keep_their_digits
variants._variant_get: variant.bad_path
variants.is_valid_variant: variant.inside_an_array_as_text
variants.schema_of_variant: variant.decimals_keep_their_digits
variants.to_variant_object: variant.object_of_each_type
variants.with_outer_rows: variant.explode_outer_of_nothing
wall_clock._addition: dates.time_bucket_over_clock_changes
wall_clock._between:
  settings: {spark.sql.session.timeZone: America/Los_Angeles}
  sql: >-
    SELECT TIMESTAMP '2024-03-11' - TIMESTAMP '2024-03-09' AS a
wall_clock._date_of_zoned_text:
  settings: {spark.sql.session.timeZone: America/Los_Angeles}
  sql: >-
    SELECT to_date('2024-01-15 01:00 +00:00', 'yyyy-MM-dd HH:mm XXX') AS a
wall_clock._difference: dates.timestampdiff_over_clock_changes
wall_clock._formatted:
  refused: true
  settings: {spark.sql.session.timeZone: America/Los_Angeles}
  sql: >-
    SELECT date_format(TIMESTAMP '2024-07-01', 'z') AS a
wall_clock._with_interval: dates.months_over_clock_changes
wall_clock._without_zone: dates.local_times_where_clocks_change
wall_clock.time_difference: dates.differences_over_an_old_change_of_offset
wall_clock.timestampdiff: dates.differences_over_an_old_change_of_offset
windows.lowered: resolution.range_over_binary
xml_values._from_xml: xml.from_xml_fails_fast
xml_values._schema_of_xml: xml.schema_of_small_documents
xml_values._to_xml: xml.to_xml_of_containers
xml_values._xpath: xml.xpath_without_namespaces
zones._with_offsets: zones.as_constants
