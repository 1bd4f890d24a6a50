expressions:
  events:
    variant_path: try_parse_json(payload):user.id::int
    variant_get: try_variant_get(try_parse_json(payload), '$.amount', 'double')
sql:
  where_a_function_takes_text: >-
    SELECT upper(v:s) a, length(v:y) b, v:s LIKE 'a%' c, concat_ws('-', v:s, v:o) d, to_date(v:t, 'yyyy-MM-dd') e, to_timestamp(v:y) f,
    try_to_date(v:y) g FROM (SELECT parse_json('{"y": 2024, "s": "ab", "t": "2020-01-02", "o": {"a": 1}}') v)
  bytes_are_no_document: {error: DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE, run: "SELECT from_json(X'7B7D', 'a INT')"}
  a_default_for_a_missing_field: >-
    SELECT coalesce(v:b, 'x')::string b, try_to_date(v:d) d FROM (SELECT to_variant_object(map('d', '2020-01-02')) v FROM orders)
  text_after_a_bare_value: SELECT string(try_parse_json(x)) a FROM VALUES '1,000', 'true x', 'null,', ' 7 ', '"a"b', '-1]' t(x)
  variant_text: SELECT parse_json('{"a":{"b":"x"}}'):a.b::string a, CAST(parse_json('1') AS VARIANT) IS NULL b
  variant_as_text: SELECT pos, key, string(value) v FROM variant_explode(parse_json('{"a":1,"b":[2]}'))
  casts_to_each_scalar: >-
    SELECT try_cast(v AS int) a, try_cast(v AS tinyint) b, try_cast(v AS double) c,
    try_cast(v AS decimal(10,2)) d, try_cast(v AS boolean) e, try_cast(v AS string) f, try_cast(v AS date) g,
    string(try_cast(v AS timestamp)) h, try_cast(v AS timestamp_ntz) i, try_cast(v AS binary) k,
    try_cast(v AS float) l, try_cast(v AS bigint) m FROM (SELECT parse_json(j) v
    FROM VALUES ('1'),('300'),('-1.995'),('1.50'),('1e2'),('1e-7'),('"12"'),('" 12 "'),('"1.5"'),('"2026-03-01"'),('"2026-03-01T10:00:00+02:00"'),('true'),('"yes"'),('null'),(NULL),('[1]'),('{"a":1.10}'),('""'),('0.0'),('3000000000') t(j))
  decimals_keep_their_digits: >-
    SELECT v::string a, v::decimal(38,18) b, schema_of_variant(v) c, to_json(v) d, try_cast(v AS bigint) e
    FROM (SELECT parse_json(j) v
    FROM VALUES ('12345678901234567890.123456789012345678'),('0.05'),('-0.0'),('100.0'),('9223372036854775808'),('-9223372036854775808'),('1E5'),('-0') t(j))
  odd_documents: >-
    SELECT to_json(v) a, schema_of_variant(v) b FROM (SELECT try_parse_json(j) v
    FROM VALUES ('[1,1.5,null]'),('[1,"a",2.5]'),('{"b c":[{"x":1.5},{"y":1e0,"x":2e0}],"1":"\\u001f\\né/"}'),('{"a":1.5,"a":2}'),('1.5x'),('[1.5] x'),('[1.5,]'),('1e400'),('0.123456789012345678901234567890123456789'),(''),('NaN'),('[]'),('{}'),('01'),('1x'),("{'a':1}"),('"a\tb"'),('tru'),('true1') t(j))
  casts_to_containers: >-
    SELECT try_cast(v AS array<int>) a, try_cast(v AS struct<x:int,Y:array<date>>) b,
    try_cast(v AS map<string,string>) c, try_cast(v AS array<variant>) d, try_cast(v AS map<string,variant>) e,
    try_cast(v AS array<struct<x:decimal(4,1)>>) f FROM (SELECT parse_json(j) v
    FROM VALUES ('[1,"2","x",null,[3]]'),('{"x":"4","y":["2020-01-01"],"Y":["2020-01-02",1]}'),('[{"x":1.25},null,{}]'),('1'),('null'),(NULL),('[]'),('{}') t(j))
  bad_element:
    error: INVALID_VARIANT_CAST
    run: SELECT parse_json(j)::array<int> a FROM VALUES ('[1,"x"]') t(j)
  array_as_struct:
    error: INVALID_VARIANT_CAST
    run: SELECT parse_json(j)::struct<a:int> a FROM VALUES ('[1]') t(j)
  overflow:
    error: INVALID_VARIANT_CAST
    run: SELECT parse_json(j)::tinyint a FROM VALUES ('300') t(j)
  number_as_date:
    error: INVALID_VARIANT_CAST
    run: SELECT parse_json(j)::date a FROM VALUES ('3') t(j)
  bad_value_outside_ansi_mode:
    error: INVALID_VARIANT_CAST
    settings: {spark.sql.ansi.enabled: "false"}
    run: SELECT parse_json('"x"')::int a
  bad_value_in_an_untaken_branch: SELECT if(j like '"%', 0, parse_json(j)::int) a FROM VALUES ('"x"'),('1') t(j)
  computed_path: >-
    SELECT variant_get(parse_json('{"a":[1,"2"]}'), p, 'int') a, try_variant_get(parse_json('{"a":[1,"2"]}'), p,
    'string') b FROM VALUES ('$.a[0]'),('$["a"][1]'),('$.b'),(NULL) t(p)
  odd_keys: >-
    SELECT variant_get(v,'$.a') a, variant_get(v,'$["a.b"]') b, variant_get(v,"$['a b']") c,
    variant_get(v,'$[0]') d, variant_get(v,'$.a[1].b') e, variant_get(v,'$.0') f, variant_get(v,'$') g,
    variant_get(v,'$.a b') h FROM (SELECT parse_json(j) v
    FROM VALUES ('{"a":null,"a.b":1,"a b":2,"0":3}'),('[7]'),('{"a":[1,{"b":2}],"A":3}'),('1'),(NULL) t(j))
  bad_path:
    error: INVALID_VARIANT_GET_PATH
    run: SELECT variant_get(parse_json('1'),'a')
  in_a_lambda: >-
    SELECT transform(parse_json(j)::array<variant>, x -> x:a::int) a, is_variant_null(parse_json(j):[0].a) b
    FROM VALUES ('[{"a":null},{"a":"2"},{"a":2.5}]') t(j)
  in_aggregates: >-
    SELECT sum(v:a::decimal(10,2)) s, schema_of_variant_agg(v) g, count(DISTINCT v:b::string) c
    FROM (SELECT parse_json(j) v
    FROM VALUES ('{"a":1.1,"b":1}'),('{"a":"2.2"}'),('{"a":3,"b":"1"}'),(NULL) t(j)) WHERE v:a::double > 1
  inside_an_array_as_text: >-
    SELECT string(array(parse_json('1.50'),parse_json('"a"'),parse_json('null'))) a,
    from_json('{"a":1.50}','variant') b, is_valid_variant(parse_json('1')) c, is_valid_variant(NULL) d
  large_document: >-
    SELECT to_json(parse_json(concat('[', repeat('1.5,',300), '"', repeat('é',40000),
    '",{"k":{"z":-129,"a":[70000]}}]')):[301]) a
  typed_values_in_a_zone:
    settings: {spark.sql.session.timeZone: "America/Los_Angeles"}
    run: >-
      SELECT try_cast(v AS string) a, try_cast(v AS date) b, try_cast(v AS timestamp) c,
      try_cast(v AS timestamp_ntz) d, try_cast(v AS bigint) e, to_json(v) f, try_cast(v AS double) g
      FROM (SELECT cast(date'2020-01-01' AS variant) v UNION ALL SELECT cast(timestamp'2020-01-01 23:02:03.5' AS variant) UNION ALL SELECT cast(timestamp_ntz'2020-01-01 10:00:00' AS variant) UNION ALL SELECT cast(1.1f AS variant) UNION ALL SELECT cast(x'61' AS variant) UNION ALL SELECT parse_json('"2020-01-01 10:00:00"'))
  typed_values_as_json: >-
    SELECT schema_of_variant(v) s, to_json(v) j
    FROM (SELECT cast(1.50 AS variant) v UNION ALL SELECT cast(date'2020-01-01' AS variant) UNION ALL SELECT cast(timestamp'2020-01-01 01:02:03.5' AS variant) UNION ALL SELECT cast(timestamp_ntz'2020-01-01' AS variant) UNION ALL SELECT cast(1.1f AS variant) UNION ALL SELECT cast(x'01' AS variant) UNION ALL SELECT cast(1e20 AS variant)  UNION ALL SELECT cast(5L AS variant))
  object_of_each_type: >-
    SELECT to_variant_object(r) a, schema_of_variant(to_variant_object(r)) b
    FROM (SELECT named_struct('z',int(NULL),'m',map('k',array(1.50,NULL)),'t',timestamp'2020-01-01','n',timestamp_ntz'2020-01-01','d',date'2020-01-01','f',1.1F,'b',x'01','v',parse_json('[1]'),'e',map_filter(map('a',1),(k,v)->false),'s',if(id=0,struct(id),NULL),'l',if(id=0,NULL,array(id))) r
    FROM range(2))
  object_with_number_keys:
    error: DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION
    run: SELECT to_variant_object(map(1,2))
  explode_outer_of_nothing: >-
    SELECT e.* FROM VALUES ('[]'),('{}'),('1'),(NULL),('[1,null]'),('{"b":1,"a":[2]}'),('null') t(j),
    LATERAL variant_explode_outer(parse_json(j)) e
  parse_json_of_a_number:
    error: DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE
    run: SELECT parse_json(1) a
  get_as_varchar: {error: UNSUPPORTED_CHAR_OR_VARCHAR_AS_STRING, run: "SELECT variant_get(parse_json('1'), '$', 'varchar(3)')"}
  char_in_a_schema: {error: UNSUPPORTED_CHAR_OR_VARCHAR_AS_STRING, run: "SELECT from_json('{}', 'a array<char(3)>')"}
