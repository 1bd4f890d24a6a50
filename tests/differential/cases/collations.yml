expressions:
  customers:
    equal: country COLLATE UTF8_LCASE = 'GB'
    by_function: collate(email, 'utf8_lcase') <=> 'ALICE@example.COM'
    less: name < 'bz' COLLATE UTF8_LCASE
    among: country COLLATE UTF8_LCASE IN ('us', 'de')
    between: country COLLATE UTF8_LCASE BETWEEN 'e' AND 'H'
    contains: contains(name COLLATE UTF8_LCASE, 'Smith')
    starts: startswith(email COLLATE UTF8_LCASE, 'aL')
    binary: country COLLATE UTF8_BINARY = 'GB'
    rank: rank() OVER (ORDER BY country COLLATE UTF8_LCASE)
sql:
  sorted: {ordered: true, run: "SELECT id FROM customers ORDER BY country COLLATE UTF8_LCASE DESC, id"}
  special_letters: >-
    SELECT a COLLATE UTF8_LCASE = b AS same, a COLLATE UTF8_LCASE < b AS less, contains(a COLLATE UTF8_LCASE, 'i') AS has_i,
    endswith(a COLLATE UTF8_LCASE, 'K') AS ends_in_k, a FROM VALUES ('ΟΔΟΣ', 'οδοσ'), ('ς', 'Σ'), ('İ', 'i\u0307'), ('ß', 'SS'),
    ('ẞ', 'ß'), ('\u212A', 'k'), ('ı', 'I'), ('_', 'A') t(a, b)
  two_collations: {error: COLLATION_MISMATCH.EXPLICIT, run: SELECT 'a' COLLATE UTF8_LCASE = 'A' COLLATE UTF8_BINARY}
  comparisons: >-
    WITH t AS (SELECT a COLLATE UNICODE_CI_AI a, b COLLATE UNICODE_CI_AI b, a p FROM VALUES ('Abc abC', 'B'), ('abc
    ABC ', 'c '), ('ÄÖ äö', 'ä'), ('ΟΔΟΣ', 'ς'), ('İ', 'i'), ('aAa', 'aa'), ('', ''), ('a', ''), (NULL, 'a'), ('a',
    NULL), ('a,B,c', 'b'), ('ß', 'SS'), ('A ', 'a'), ('é', 'E'), ('a', 'A') t(a, b)) SELECT p, a = b, a < b, a <=>
    b, a IN (b, 'ABC abc'), nullif(a, b), least(a, b), greatest(a, b, 'b') FROM t
  trailing_spaces: >-
    WITH t AS (SELECT a COLLATE UTF8_LCASE_RTRIM a, b COLLATE UTF8_LCASE_RTRIM b, a p FROM VALUES ('Abc abC', 'B'),
    ('abc ABC ', 'c '), ('ÄÖ äö', 'ä'), ('ΟΔΟΣ', 'ς'), ('İ', 'i'), ('aAa', 'aa'), ('', ''), ('a', ''), (NULL, 'a'),
    ('a', NULL), ('a,B,c', 'b'), ('ß', 'SS'), ('A ', 'a'), ('é', 'E'), ('a', 'A') t(a, b)) SELECT p, a = b,
    contains(a, b), endswith(a, b), instr(a, b), split_part(a, b, 2), find_in_set(b, a) FROM t
  searches: >-
    WITH t AS (SELECT a COLLATE UTF8_LCASE a, b COLLATE UTF8_LCASE b, a p FROM VALUES ('Abc abC', 'B'), ('abc ABC ',
    'c '), ('ÄÖ äö', 'ä'), ('ΟΔΟΣ', 'ς'), ('İ', 'i'), ('aAa', 'aa'), ('', ''), ('a', ''), (NULL, 'a'), ('a', NULL),
    ('a,B,c', 'b'), ('ß', 'SS'), ('A ', 'a'), ('é', 'E'), ('a', 'A') t(a, b)) SELECT p, contains(a, b),
    startswith(a, b), endswith(a, b), instr(a, b), locate(b, a, 2), instr(a, 'C') FROM t
  replacing: >-
    WITH t AS (SELECT a COLLATE UTF8_LCASE a, b COLLATE UTF8_LCASE b, a p FROM VALUES ('Abc abC', 'B'), ('abc ABC ',
    'c '), ('ÄÖ äö', 'ä'), ('ΟΔΟΣ', 'ς'), ('İ', 'i'), ('aAa', 'aa'), ('', ''), ('a', ''), (NULL, 'a'), ('a', NULL),
    ('a,B,c', 'b'), ('ß', 'SS'), ('A ', 'a'), ('é', 'E'), ('a', 'A') t(a, b)) SELECT p, replace(a, b, '#'),
    translate(a, b, '1'), split_part(a, b, -1), substring_index(a, b, 2), substring_index(a, b, -1), btrim(a, b),
    ltrim(b, a), rtrim(b, a) FROM t
  patterns: >-
    WITH t AS (SELECT a COLLATE UTF8_LCASE a, b COLLATE UTF8_LCASE b, a p FROM VALUES ('Abc abC', 'B'), ('abc ABC ',
    'c '), ('ÄÖ äö', 'ä'), ('ΟΔΟΣ', 'ς'), ('İ', 'i'), ('aAa', 'aa'), ('', ''), ('a', ''), (NULL, 'a'), ('a', NULL),
    ('a,B,c', 'b'), ('ß', 'SS'), ('A ', 'a'), ('é', 'E'), ('a', 'A') t(a, b)) SELECT p, a LIKE 'A%', a LIKE ANY
    ('%b_', 'x'), a RLIKE 'B.' AS found, regexp_replace(a, 'b', '_') AS replaced, split(a, 'b'), regexp_count(a,
    'a') FROM t
  result_types: >-
    WITH t AS (SELECT a COLLATE UTF8_LCASE a, b COLLATE UTF8_LCASE b, a p FROM VALUES ('Abc abC', 'B'), ('abc ABC ',
    'c '), ('ÄÖ äö', 'ä'), ('ΟΔΟΣ', 'ς'), ('İ', 'i'), ('aAa', 'aa'), ('', ''), ('a', ''), (NULL, 'a'), ('a', NULL),
    ('a,B,c', 'b'), ('ß', 'SS'), ('A ', 'a'), ('é', 'E'), ('a', 'A') t(a, b)) SELECT upper(a), substr(a, 2), a ||
    'x', concat_ws('-', a, b, 1), quote(a), hex(a), md5(a), length(a), cast(a AS STRING), collation(a), coalesce(a,
    'x'), if(a > b, a, 'z'), coalesce(a COLLATE UTF8_BINARY, b), struct(a, p), map('k', a)['k'] FROM t
  arrays: >-
    WITH t AS (SELECT a COLLATE UTF8_LCASE a, b COLLATE UTF8_LCASE b, a p FROM VALUES ('Abc abC', 'B'), ('abc ABC ',
    'c '), ('ÄÖ äö', 'ä'), ('ΟΔΟΣ', 'ς'), ('İ', 'i'), ('aAa', 'aa'), ('', ''), ('a', ''), (NULL, 'a'), ('a', NULL),
    ('a,B,c', 'b'), ('ß', 'SS'), ('A ', 'a'), ('é', 'E'), ('a', 'A') t(a, b)) SELECT p, array_position(array('q',
    a), b), arrays_overlap(array(a), array(b)), array_distinct(array(a, b, a)), array_union(array(a), array(b)),
    array_intersect(array(a), array(b)), array_except(array(a), array(b)), array_remove(array(a, b), b), struct(a) =
    struct(b), filter(array(a, b), x -> x = 'A') FROM t
  aggregates: >-
    WITH t AS (SELECT a COLLATE UNICODE_CI a, b COLLATE UNICODE_CI b, a p FROM VALUES ('Abc abC', 'B'), ('abc ABC ',
    'c '), ('ÄÖ äö', 'ä'), ('ΟΔΟΣ', 'ς'), ('İ', 'i'), ('aAa', 'aa'), ('', ''), ('a', ''), (NULL, 'a'), ('a', NULL),
    ('a,B,c', 'b'), ('ß', 'SS'), ('A ', 'a'), ('é', 'E'), ('a', 'A') t(a, b)) SELECT count(DISTINCT a),
    count(DISTINCT a, b), lower(max(a)), max_by(length(p), a), size(collect_list(a)) FROM t
  groups: >-
    WITH t AS (SELECT a COLLATE UTF8_LCASE a, b COLLATE UTF8_LCASE b, a p FROM VALUES ('Abc abC', 'B'), ('abc ABC ',
    'c '), ('ÄÖ äö', 'ä'), ('ΟΔΟΣ', 'ς'), ('İ', 'i'), ('aAa', 'aa'), ('', ''), ('a', ''), (NULL, 'a'), ('a', NULL),
    ('a,B,c', 'b'), ('ß', 'SS'), ('A ', 'a'), ('é', 'E'), ('a', 'A') t(a, b)) SELECT lower(b), grouping(b), count(*)
    FROM t GROUP BY ROLLUP (b)
  windows: >-
    WITH t AS (SELECT a COLLATE UNICODE_CI a, b COLLATE UNICODE_CI b, a p FROM VALUES ('Abc abC', 'B'), ('abc ABC ',
    'c '), ('ÄÖ äö', 'ä'), ('ΟΔΟΣ', 'ς'), ('İ', 'i'), ('aAa', 'aa'), ('', ''), ('a', ''), (NULL, 'a'), ('a', NULL),
    ('a,B,c', 'b'), ('ß', 'SS'), ('A ', 'a'), ('é', 'E'), ('a', 'A') t(a, b)) SELECT p, rank() OVER (ORDER BY a),
    count(*) OVER (PARTITION BY b) FROM t
  distinct: >-
    WITH t AS (SELECT a COLLATE UTF8_LCASE a, b COLLATE UTF8_LCASE b, a p FROM VALUES ('Abc abC', 'B'), ('abc ABC ',
    'c '), ('ÄÖ äö', 'ä'), ('ΟΔΟΣ', 'ς'), ('İ', 'i'), ('aAa', 'aa'), ('', ''), ('a', ''), (NULL, 'a'), ('a', NULL),
    ('a,B,c', 'b'), ('ß', 'SS'), ('A ', 'a'), ('é', 'E'), ('a', 'A') t(a, b)) SELECT lower(b) FROM (SELECT DISTINCT
    b FROM t)
  set_operations: >-
    WITH t AS (SELECT a COLLATE UTF8_LCASE a, b COLLATE UTF8_LCASE b, a p FROM VALUES ('Abc abC', 'B'), ('abc ABC ',
    'c '), ('ÄÖ äö', 'ä'), ('ΟΔΟΣ', 'ς'), ('İ', 'i'), ('aAa', 'aa'), ('', ''), ('a', ''), (NULL, 'a'), ('a', NULL),
    ('a,B,c', 'b'), ('ß', 'SS'), ('A ', 'a'), ('é', 'E'), ('a', 'A') t(a, b)) SELECT lower(x) FROM ((SELECT a x FROM
    t UNION SELECT b FROM t) UNION ALL (SELECT a FROM t INTERSECT SELECT b FROM t) UNION ALL (SELECT b FROM t EXCEPT
    ALL SELECT a FROM t))
  subqueries: >-
    WITH t AS (SELECT a COLLATE UTF8_LCASE a, b COLLATE UTF8_LCASE b, a p FROM VALUES ('Abc abC', 'B'), ('abc ABC ',
    'c '), ('ÄÖ äö', 'ä'), ('ΟΔΟΣ', 'ς'), ('İ', 'i'), ('aAa', 'aa'), ('', ''), ('a', ''), (NULL, 'a'), ('a', NULL),
    ('a,B,c', 'b'), ('ß', 'SS'), ('A ', 'a'), ('é', 'E'), ('a', 'A') t(a, b)) SELECT p, (SELECT count(*) FROM t u
    WHERE u.b = t.a) n FROM t WHERE a IN (SELECT b FROM t)
  join_by_name: >-
    WITH t AS (SELECT a COLLATE UNICODE_CI a, b COLLATE UNICODE_CI b, a p FROM VALUES ('Abc abC', 'B'), ('abc ABC ',
    'c '), ('ÄÖ äö', 'ä'), ('ΟΔΟΣ', 'ς'), ('İ', 'i'), ('aAa', 'aa'), ('', ''), ('a', ''), (NULL, 'a'), ('a', NULL),
    ('a,B,c', 'b'), ('ß', 'SS'), ('A ', 'a'), ('é', 'E'), ('a', 'A') t(a, b)) SELECT count(*) FROM t JOIN t u USING
    (b)
  two_columns:
    error: INDETERMINATE_COLLATION_IN_EXPRESSION
    run: SELECT a = b FROM (SELECT 'a' COLLATE UTF8_LCASE a, 'A' b)
  two_collations_in_a_union: {error: INCOMPATIBLE_COLUMN_TYPE, run: SELECT 'a' COLLATE UTF8_LCASE UNION SELECT 'a' COLLATE UNICODE}
  no_such_collation: {error: COLLATION_INVALID_NAME, run: SELECT 'a' COLLATE UTF8_LCASE_CI}
  languages: >-
    SELECT x, dense_rank() OVER (ORDER BY x COLLATE bg) bg, dense_rank() OVER (ORDER BY x COLLATE cs_CI) cs,
    dense_rank() OVER (ORDER BY x COLLATE da_CI_AI) da, dense_rank() OVER (ORDER BY x COLLATE de) de, dense_rank()
    OVER (ORDER BY x COLLATE el_CI) el, dense_rank() OVER (ORDER BY x COLLATE en_CI_AI) en, dense_rank() OVER (ORDER
    BY x COLLATE es) es, dense_rank() OVER (ORDER BY x COLLATE fi_CI) fi, dense_rank() OVER (ORDER BY x COLLATE
    fr_CI_AI) fr, dense_rank() OVER (ORDER BY x COLLATE hr) hr, dense_rank() OVER (ORDER BY x COLLATE hu_CI) hu,
    dense_rank() OVER (ORDER BY x COLLATE it_CI_AI) it, dense_rank() OVER (ORDER BY x COLLATE nb) nb, dense_rank()
    OVER (ORDER BY x COLLATE nl_CI) nl, dense_rank() OVER (ORDER BY x COLLATE pl_CI_AI) pl, dense_rank() OVER (ORDER
    BY x COLLATE pt) pt, dense_rank() OVER (ORDER BY x COLLATE ro_CI) ro, dense_rank() OVER (ORDER BY x COLLATE
    ru_CI_AI) ru, dense_rank() OVER (ORDER BY x COLLATE sk) sk, dense_rank() OVER (ORDER BY x COLLATE sl_CI) sl,
    dense_rank() OVER (ORDER BY x COLLATE sv_CI_AI) sv, dense_rank() OVER (ORDER BY x COLLATE tr) tr, dense_rank()
    OVER (ORDER BY x COLLATE uk_CI) uk FROM
    explode(split('a,A,á,ä,å,æ,b,c,č,ch,cs,d,đ,dz,e,é,h,i,I,ı,l,ł,lj,n,ñ,o,ö,ő,ø,s,š,ß,ss,sz,u,ü,v,w,y,z,aa,а,ё,е,й,ґ,α,ς,10,2,_',
    ',')) t(x)
python:
  without_duplicates: customers.select(F.collate("country", "UTF8_LCASE").alias("c")).dropDuplicates(["c"]).select(F.lower("c"))
  declared: spark.createDataFrame([("a",), ("A",), (None,)], "s STRING COLLATE UTF8_LCASE").fillna("x").distinct().select(F.lower("s"))
