expressions:
  events:
    struct_field: address.city
    field_of_each: items.sku
    map_value: attrs['lang']
    map_value_by_dot: attrs.lang
    map_value_by_dot_minds_case: attrs.Lang
    map_value_of_call_by_dot: map_concat(attrs, map('source', 'app')).source
    map_value_by_dot_in_lambda: transform(array(attrs), each -> each.os)
    map_value_by_dot_in_struct: struct(attrs.os, id)
    map_keys: array_sort(map_keys(attrs))
    map_concat: map_concat(attrs, map('source', 'app'))
    str_to_map: str_to_map(parse_url(url, 'QUERY'), '&', '=')
    size: size(tags)
    array_contains: array_contains(tags, 'new')
    array_distinct: array_distinct(tags)
    array_join: array_join(tags, ',')
    array_compact: array_compact(tags)
    array_except: array_except(tags, array('sale'))
    sort_array: sort_array(scores)
    array_max: array_max(scores)
    slice: slice(scores, 1, 2)
    last_element: try_element_at(tags, -1)
    transform: transform(tags, tag -> upper(tag))
    filter: filter(items, item -> item.n > 1)
    exists: exists(scores, score -> score > 5)
    aggregate: aggregate(items, 0, (units, item) -> units + item.n)
    arrays_zip: arrays_zip(tags, scores)
    index_out_of_range: {error: INVALID_ARRAY_INDEX, run: "tags[2]"}
    missing_field: {error: FIELD_NOT_FOUND, run: address.street}
    first_tag: get(tags, 0)
    shared_tags: array_intersect(tags, array('new', 'old'))
    only_os: map_filter(attrs, (key, value) -> key = 'os')
sql:
  an_index_is_an_int: {error: DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE, run: "SELECT element_at(array(1, 2), 1L)"}
  after_an_offset: >-
    SELECT id, array_compact(a) c, map_from_arrays(a, a) m, map_from_entries(arrays_zip(a, a)) e, array_max(a) x
    FROM (SELECT id, sequence(id, id + 1) a FROM orders ORDER BY id LIMIT 9 OFFSET 2)
  of_more_groups_than_a_batch_holds: >-
    SELECT count_if(p = k) percentiles, count_if(c[0] = k) lists
    FROM (SELECT id k, percentile_approx(id, 0.5) p, array_compact(collect_list(id)) c FROM range(40000) GROUP BY id)
  stored_structs_in_an_array_of_constants: >-
    SELECT id, array_contains(array(named_struct('a', 1), named_struct('a', NULL)), s) found, array_remove(array(named_struct('a', 1)), s) rest
    FROM (SELECT id, from_json(concat('{"a":', id, '}'), 'a INT') s FROM orders)
  map_of_unequal_arrays: {error: _LEGACY_ERROR_TEMP_2128, run: "SELECT map_from_arrays(a, array(1)) FROM VALUES (array(1, 2)) t(a)"}
  sort_in_no_direction: SELECT id, sort_array(scores, CAST(NULL AS BOOLEAN)) AS value FROM events
  slices_from_the_end: |-
    SELECT id, slice(a, -2, 5) x, slice(a, -4, 2) y, slice(a, n, 2) z FROM VALUES
      (1, array(1, NULL, 3, 4, 5), -1), (2, array(1, 2, 3), 2), (3, array(), -1), (4, NULL, -1), (5, array(1), NULL) t(id, a, n)
  looking_for_null: SELECT id, array_contains(a, n) v FROM VALUES (1, array(1), NULL), (2, array(1), 2), (3, array(1), 1), (4, array(), NULL) t(id, a, n)
  joining_doubles: SELECT array_join(array(x, NULL, 2D), '-') v FROM VALUES 1e10, 0D t(x)
  arrays: SELECT array(1, 2.5) a, array_union(array(1), array(1L, 2)) b, array_min(array(NULL, 1)) c, zip_with(array(1, 2), array(3), (x, y) -> x + y) d, transform_keys(map('a', 1), (k, v) -> upper(k)) e, transform(array('1'), x -> x * 2) f
  computed_index: SELECT id, array(1, 2, 3)[id % 2 + 1] n FROM orders
  expand_struct: SELECT id, address.* FROM events
  map_dots: SELECT attrs.os, e.attrs.lang, upper(attrs.os) AS loud FROM events e WHERE attrs.os <> 'web'
  map_dot_grouped: SELECT attrs.os, count(*) AS n FROM events GROUP BY attrs.os ORDER BY attrs.os
  map_dots_nested: |-
    SELECT s.m.os, ms.x.city FROM (SELECT named_struct('m', attrs) AS s, map('x', address) AS ms FROM events)
  map_zip_with_missing_keys: >-
    SELECT map_zip_with(a,b,(k,x,y)->coalesce(x,0)+coalesce(y,0)+length(k)) z
    FROM VALUES (map('a',1,'bb',2),map('bb',3,'c',NULL)),(map(),NULL),(NULL,map('a',1)),(map(),map()) t(a,b)
  get_before_the_start: SELECT id, get(scores, -1) a, get(scores, id - 2) b FROM events
  array_size_outside_ansi_mode: {settings: {spark.sql.ansi.enabled: "false"}, run: "SELECT id, array_size(tags) a FROM events"}
  overlap_with_an_empty_array: SELECT id, arrays_overlap(scores, array(NULL, 1)) a FROM events
  branches_of_constant_arrays: SELECT id, CASE id WHEN 1 THEN array(1) WHEN 2 THEN array(1, NULL) WHEN 3 THEN array(2) END a FROM events
  lambda_over_a_constant_array: SELECT transform(CAST(array(struct(2, 'b')) AS ARRAY<STRUCT<n:INT,s:STRING>>), x -> x.n) a
  zero_index_beside_null: SELECT array_insert(a, n, 1) x, split_part(s, ',', n) y FROM VALUES (NULL, NULL, 0), (array(2), 'a', 1) t(a, s, n)
  null_arguments: SELECT array_join(tags, ',', string(NULL)) a, map_contains_key(attrs, string(NULL)) b, sort_array(tags, boolean(NULL)) c FROM events
  map_by_patterns: SELECT str_to_map(s, p, '[:=]') a FROM VALUES ('a:1|b=2', '[|]'), ('a', ';'), (NULL, ';') t(s, p)
  slice_from_zero: {error: INVALID_PARAMETER_VALUE.START, run: "SELECT slice(scores, id - 1, 1) FROM events"}
  slice_of_negative_length: {error: INVALID_PARAMETER_VALUE.LENGTH, run: "SELECT slice(scores, 1, -1) FROM events"}
  element_at_zero: {error: INVALID_INDEX_OF_ZERO, run: "SELECT try_element_at(scores, id - 1) FROM events"}
  null_key: {error: NULL_MAP_KEY, run: "SELECT map(url, 1) FROM events"}
  appending_a_decimal_to_integers: {error: DATATYPE_MISMATCH.ARRAY_FUNCTION_DIFF_TYPES, run: "SELECT array_append(scores, 1.5) FROM events"}
  joining_by_a_number: {error: DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE, run: "SELECT array_join(tags, 1) FROM events"}
  map_zip_with_keys_of_two_types: SELECT map_zip_with(map(1.5,'a'),map(2,'b'),(k,x,y)->concat(x,y)) z
  removing_a_float_from_integers: SELECT id, array_remove(scores, 1F) a FROM events
  looking_for_negative_zero: SELECT array_remove(a, -x) p, array_contains(a, -x) q, array_position(a, -x) r FROM VALUES (array(1D, NULL, 0D), 0D), (array(double('NaN')), double('NaN')), (NULL, 1D), (array(1D), NULL) t(a, x)
columns:
  customers:
    failed_checks: F.array_compact(F.array(F.when(F.col("email").isNull(), "no email"), F.when(F.length("name") == 0, "no name")))
  events:
    has_tags: F.size("tags") > 0
    total_units: F.expr("aggregate(transform(items, i -> i.n), 0, (a, n) -> a + n)")
    large_scores: "F.filter('scores', lambda score: score > 1)"
    attribute_or_default: F.coalesce(F.col("attrs")["lang"], F.lit("none"))
    upper_attributes: "F.transform_values('attrs', lambda key, value: F.upper(value))"
    column_with_field: F.col("address").withField("country", F.lit("NO")).dropFields("zip")
    column_map_item: F.col("attrs").getItem("os")
    column_transform: |-
      F.transform("scores", lambda score: score * 2)
  orders:
    column_lookup: F.create_map(F.lit("web"), F.lit(1), F.lit("app"), F.lit(2))[F.col("channel")]
python:
  map_dots_of_frame: events.where(events["attrs.os"] != "web").select("attrs.os", events["attrs.lang"])
  map_dot_in_struct_of_frame: events.select(F.to_json(F.struct("attrs.os", "id")).alias("text"))
  map_dot_grouped_frame: events.groupBy("attrs.os").count()
  map_dot_sorted_frame: events.orderBy("attrs.os", "id").limit(3).select("id")
