expressions:
  events:
    json_field: get_json_object(payload, '$.user.name')
    json_element: get_json_object(payload, '$.tags[0]')
    json_object: get_json_object(payload, '$.user')
    json_number: CAST(get_json_object(payload, '$.amount') AS DECIMAL(10,2))
    from_json: from_json(payload, 'user STRUCT<id:INT,name:STRING>, amount DOUBLE, tags ARRAY<STRING>')
    from_json_timestamp: from_json(payload, 'at TIMESTAMP').at
    from_json_map: from_json(payload, 'MAP<STRING,STRING>')
    to_json: to_json(named_struct('id', id, 'address', address, 'tags', tags))
    json_keys: json_object_keys(payload)
    json_length: json_array_length(get_json_object(payload, '$.tags'))
    json_tags: from_json(get_json_object(payload, '$.tags'), 'ARRAY<STRING>')
sql:
  null_as_an_item_and_as_a_field: >-
    SELECT j, get_json_object(j, '$') a, get_json_object(j, '$.a') b, get_json_object(j, '$[0]') c, get_json_object(j, '$[1]') d
    FROM VALUES 'null', '{"a":null}', '[null]', '[1, null]' t(j)
  json_decimals: SELECT to_json(named_struct('a', 1.50, 'b', array(2.00), 'c', NULL, 'e', map('k', 12345678901234567.89))) a
  json_as_written: SELECT get_json_object('{"a":{"z":1, "b":2.50}}', '$.a') a
  json_wildcard: SELECT get_json_object('{"a":[{"b":1},{"b":2}]}', '$.a[*].b') a
  json_tuple: SELECT id, j.* FROM events LATERAL VIEW json_tuple(payload, 'amount', 'ok') j AS amount, ok
  json_spelling: SELECT get_json_object(j,'$.a') a, get_json_object(j,'$') b FROM VALUES ('{"a":{"z":1, "b":2.50}}'),('{"a":2.50}'),('{"a":"2.50"}'),('{"a":1e3}'),('{"a":12345678.9}'),('{"a":0.00012}'),('{"a":[1, "x y", null, "\\u00e9\\/"]}'),('{"a":-0}'),('{"a":3.0}'),('{"a":1.23456789012345678901}'),('{"a":null}'),('{"a":" { x"}'),('{"a":12345678901234567890123}'),(NULL) t(j)
  json_wildcards: SELECT j, get_json_object(j,'$.a[*].b') a, get_json_object(j,'$.a[*]') b, get_json_object(j,'$.a[0]') c FROM VALUES ('{"a":[{"b":1},{"b":"x"},{"c":2}]}'),('{"a":[{"b":"x"}]}'),('{"a":[]}'),('{"a":1}') t(j)
  json_computed_path: SELECT get_json_object(payload, concat('$.user.', if(id=1,'name','id'))) a FROM events
  query_json_tuple: |-
    SELECT json_tuple('{"a": 2.50, "b": [1, 2]}', 'a', 'b')
  json_as_group_key: SELECT get_json_object(payload,'$.user') u, count(*) n FROM events GROUP BY get_json_object(payload,'$.user')
  paths_in_broken_json: |-
    SELECT id, get_json_object(j, '$.a') a, get_json_object(j, '$[0].a') first, CAST(get_json_object(j, '$.a') AS DOUBLE) n FROM VALUES
      (1, '{"a":1,"b":'), (2, '{"a":1,"b":x}'), (3, '{"a":1} junk'), (4, '[{"a":1},'), (5, '{"a":1,}'), (6, '{"a":1,"b":NaN}'),
      (7, '{"a":1,"b":"x\ny"}'), (8, '{"a":1,"b":"cut'), (9, ''), (10, NULL), (11, '{"a":1,"b":01}'), (12, '{"a":1,"a":2}'), (13, '[{"a":1}]') t(id, j)
  paths_in_single_quotes: |-
    SELECT id, get_json_object(j, '$.a') a, get_json_object(j, '$.b') b FROM VALUES
      (1, "{'a':1}"), (2, "{'a': 'say \"hi\"', 'b': {'c': ['x']}}"), (3, "{'a': \"it's\", 'b': 'it\\'s'}"), (4, "{'a': 1, 'b': None}"),
      (5, "{'a': 'cut"), (6, "{\"a\": \"it's 'so'\"}") t(id, j)
  tuples_of_odd_json: |-
    SELECT id, a, b FROM (SELECT * FROM VALUES (1, '{"a":1,"b":'), (2, "{'a':1,'b':'x'}"), (3, '{"a":1} junk') t(id, j))
    LATERAL VIEW json_tuple(j, 'a', 'b') v AS a, b
  parsing_single_quotes: |-
    SELECT id, from_json(j, 'a INT, b STRING') v FROM VALUES
      (1, "{'a':1}"), (2, "{'a': 2, 'b': 'say \"hi\"'}"), (3, "{'b': \"it's\"}"), (4, "{'a': 1, 'b': None}"), (5, "{\"b\": \"it's 'so'\"}"), (6, NULL) t(id, j)
  parsing_lists_in_single_quotes: |-
    SELECT id, from_json(j, 'ARRAY<STRING>') v FROM VALUES (1, "['x', 'y']"), (2, "[]"), (3, "['x'") t(id, j)
  single_quotes_switched_off: |-
    SELECT from_json(j, 'a INT', map('allowSingleQuotes', 'false')) v FROM VALUES "{'a':1}" t(j)
  parsing_with_text_after: |-
    SELECT id, from_json(j, 'a INT') v FROM VALUES (1, '{"a":1} junk'), (2, '{"a":1}{"a":2}'), (3, '{"a":1},'), (4, ' {"a":1}\n') t(id, j)
  parsing_broken_json: |-
    SELECT id, from_json(j, 'a INT, b STRING') v FROM VALUES (1, '{"a":1,"b":'), (2, 'junk'), (3, ''), (4, '{"a":"x","b":"y"}'), (5, '[{"a":1}]'),
      (6, '{"a":1,"b":"x\ny"}'), (7, 'null'), (8, '{"a":1.5,"b":2}'), (9, '{"a":1,"b":{"c": 2}}') t(id, j)
  parsing_not_a_number: |-
    SELECT id, from_json(j, 'a INT, x DOUBLE') v FROM VALUES (1, '{"a":1,"x":NaN}'), (2, '{"a":1,"x":"NaN"}'), (3, '{"a":1,"x":-Infinity}') t(id, j)
  lengths_and_keys: |-
    SELECT id, json_array_length(j) n, json_object_keys(j) k FROM VALUES (1, '{"a":1}'), (2, ' [1, [2]]'), (3, '[1,'), (4, "['x']"), (5, "{'a':1}"), (6, '7'), (7, '{}'), (8, '[]') t(id, j)
  parsing_numbers_that_do_not_fit: |-
    SELECT id, from_json(j, 'a INT, b BIGINT, c DECIMAL(30,6), d DECIMAL(5,2), e STRING, f ARRAY<INT>, g MAP<STRING,INT>') v FROM VALUES
      (1, '{"a":3000000000,"b":1}'), (2, '{"a":2147483647,"b":9223372036854775808}'), (3, '{"c":12345678901234567890.123456}'),
      (4, '{"d":1.005}'), (5, '{"d":12345.6,"a":1}'), (6, '{"d":"12.50"}'), (7, '{"d":"n/a","a":1}'), (8, '{"e":12345678901234567890123}'),
      (9, '{"f":[1, 3000000000]}'), (10, '{"g":{"x":1,"y":3000000000}}'), (11, '{"f":[1,2],"g":{"x":1},"d":1.5}') t(id, j)
  parsing_moments: |-
    SELECT id, from_json(j, 'at TIMESTAMP, day DATE, more ARRAY<STRUCT<day: DATE>>') v FROM VALUES
      (1, '{"at":1700000000}'), (2, '{"day":"2024-02-01T23:30:00-05:00"}'), (3, '{"day":"soon","at":"2024-02-01"}'),
      (4, '{"more":[{"day":"2024-2-1"},null]}'), (5, NULL) t(id, j)
  parsing_moments_by_format: |-
    SELECT id, from_json(j, 'at TIMESTAMP, day DATE', map('timestampFormat', 'dd/MM/yyyy HH:mm', 'dateFormat', 'dd/MM/yyyy')) v FROM VALUES
      (1, '{"at":"01/02/2024 10:30","day":"01/02/2024"}'), (2, '{"at":"soon","day":"01/02/2024"}') t(id, j)
  failing_fast_on_good_json: |-
    SELECT from_json(j, 'a INT, day DATE', map('mode', 'FAILFAST')) v FROM VALUES '{"a":1,"day":"2024-02-01"}', '{}', NULL t(j)
  failing_fast_on_broken_json:
    error: MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION
    run: |-
      SELECT from_json(j, 'a INT', map('mode', 'FAILFAST')) v FROM VALUES '{"a":1}', '{"a":' t(j)
  failing_fast_on_a_bad_value:
    error: MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION
    run: |-
      SELECT from_json(j, 'a INT', map('mode', 'FAILFAST')) v FROM VALUES '{"a":1}', '{"a":"x"}' t(j)
  failing_fast_on_a_bad_date:
    error: MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION
    run: |-
      SELECT from_json(j, 'day DATE', map('mode', 'FAILFAST')) v FROM VALUES '{"day":"soon"}' t(j)
  a_bad_item_of_an_array: |-
    SELECT from_json(j, 'a ARRAY<INT>') v FROM VALUES '{"a":[1,"x"]}' t(j)
  parsing_inside_a_lambda: |-
    SELECT transform(texts, x -> from_json(x, 'a INT, at TIMESTAMP')) v, transform(texts, x -> get_json_object(x, '$.a')) w
    FROM VALUES array('{"a":1,"at":"2024-02-01"}', "{'a':2}") t(texts)
  parsing_as_a_key: |-
    SELECT from_json(payload, 'amount DOUBLE').amount k, get_json_object(payload, '$.ok') ok, count(*) n, max(from_json(payload, 'at TIMESTAMP').at) at
    FROM events GROUP BY 1, 2
  parsing_in_a_join: |-
    SELECT e.id, c.id c FROM events e JOIN customers c ON from_json(e.payload, 'user STRUCT<id: INT>').user.id - 6 = c.id
    WHERE from_json(e.payload, 'at TIMESTAMP').at IS NOT NULL
  parsing_by_an_inferred_schema: |-
    SELECT id, from_json(payload, schema_of_json('{"amount":1.5,"tags":["a"]}')) v FROM events
  writing_nulls: |-
    SELECT to_json(named_struct('a', a, 'b', array(named_struct('c', a, 'd', 1.50)), 'e', map('k', a), 'f', 'é"'), map('ignoreNullFields', 'false')) v FROM VALUES 1, NULL t(a)
  writing_floats: |-
    SELECT to_json(named_struct('a', a, 'b', array(a))) v FROM VALUES 0.1f, float('nan'), NULL t(a)
  local_time_without_a_zone: SELECT id, to_json(struct(CAST(ordered_at AS TIMESTAMP_NTZ) AS at)) a FROM orders
  object_for_a_list_of_strings: SELECT from_json(j, 'ARRAY<STRING>') a FROM VALUES '{"a":1}', '["x"]' t(j)
  tiny_decimals: SELECT to_json(struct(CAST(x AS DECIMAL(38,10)) AS x)) a FROM VALUES 0, 0.0000000001, -0.00000015, 0.000001, 2.5, NULL t(x)
columns:
  customers:
    row_as_json: F.to_json(F.struct(*customers.columns))
  events:
    column_get_json: F.get_json_object("payload", "$.user.id").cast("int")
  orders:
    column_to_json: F.to_json(F.struct("price", "order_date", "ordered_at", "status"))
python:
  parse_with_schema: events.withColumn("p", F.from_json("payload", T.StructType([T.StructField("user", T.StructType([T.StructField("id", T.LongType())])), T.StructField("tags", T.ArrayType(T.StringType()))]))).select("id", "p.user.id", F.size("p.tags").alias("n"))
  parse_and_flatten: events.select("id", F.from_json("payload", "amount DECIMAL(8,2), ok BOOLEAN").alias("p")).select("id", "p.*")
  parsing_with_options: |-
    events.select("id", F.from_json("payload", T.StructType().add("amount", T.IntegerType()).add("at", T.TimestampType()), {"allowSingleQuotes": False}).alias("v")).select("id", "v.*")
  writing_nulls_of_a_frame: |-
    orders.select(F.to_json(F.struct("id", "status"), {"ignoreNullFields": False}).alias("v"))
