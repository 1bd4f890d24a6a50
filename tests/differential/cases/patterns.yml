expressions:
  customers:
    like: email LIKE '%@%.com'
    ilike: email ILIKE 'alice%'
    like_any: name LIKE ANY ('Bob%', '%Lind')
    digits_only: regexp_replace(phone, '[^0-9]', '')
    collapse_spaces: regexp_replace(name, '\\s+', ' ')
    back_reference: regexp_replace(email, '^(.).*@', '$1***@')
    valid_email: email RLIKE '^[\\w.+-]+@[\\w-]+(\\.[\\w-]+)+$'
    look_ahead: regexp_replace(phone, r'\d(?=\d{2})', '*')
    split_words: split(trim(name), ' +')
    ten_digits: length(regexp_replace(phone, '\\D', '')) = 10
    not_a_test: lower(email) NOT LIKE '%test%' AND country NOT IN ('XX', 'ZZ')
  events:
    extract_group: regexp_extract(line, '\\[(\\w+)\\]', 1)
    extract_all: regexp_extract_all(line, '(\\d+)', 1)
    regexp_substr: regexp_substr(line, 'ERROR|WARN')
    split_with_limit: split(line, ' ', 3)
sql:
  null_pattern_past_the_end: SELECT regexp_replace('b', p, 'x', 2) a, regexp_replace('b', 'b', p, 2) b FROM VALUES 'b', NULL v(p)
  tenth_group: SELECT regexp_replace('abcdefghij', '(a)(b)(c)(d)(e)(f)(g)(h)(i)(j)', '$10$1') a, regexp_replace('ab', '(a)(?:b)', '$10') b
  java_patterns: SELECT regexp_replace('ab', '(a)', '$1x') a, regexp_replace('a.b', '\\.', '\\$') b, 'é' RLIKE '^\\w$' c, regexp_replace('a1', '\\p{Alpha}', '') d, regexp_count('aaa', 'a') e, split('a.b', '\\Q.\\E') f
  backtracking_patterns: SELECT id, name RLIKE '^(?!Bob).+' a, regexp_extract(email,'(?<=@)(\\w+)') b, regexp_replace(phone,'\\d(?=.{4})','*') c, split(name,'(?=[A-Z])') d, regexp_replace(name,'(\\s)\\1','$1$1_') e, regexp_extract_all(phone,'(?<!\\d)(\\d{3})(?!\\d)') f FROM customers
  split_by_nothing_with_a_limit: >-
    SELECT split(s,'',2) a, split(s,'',3) b, split(s,'',1) c, split(s,'',9) d, split(s,'',0) e
    FROM VALUES ('abc'),(''),(NULL),('é😀x y') t(s)
  split_by_a_computed_nothing: >-
    SELECT split(s,p,n) a FROM VALUES ('abc','',2),('abc','',-1),('a,b',',',1),('','',1) t(s,p,n)
  replace_from_a_position: >-
    SELECT regexp_replace(s,'a','X',3) a, regexp_replace(s,'^a','X',2) b, regexp_replace(s,'\\ba','X',2) c,
    regexp_replace(s,'$','X',7) d FROM VALUES ('banana'),(''),(NULL),('aa a') t(s)
  replace_from_position_zero:
    error: DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE
    run: SELECT regexp_replace('abc','a','b',0)
columns:
  customers:
    column_regexp_extract: F.regexp_extract("email", r"@(.+)$", 1)
    column_regexp_replace: F.regexp_replace("phone", r"\D", "")
    column_rlike: F.col("name").rlike("(?i)smith|neil")
    punctuation_removed: F.regexp_replace(F.lower("name"), r"[^\w\s]", "")
    like_pattern: F.col("email").like("%.com%") & ~F.col("email").contains(" ")
  events:
    log_level: F.regexp_extract("line", r"^\S+ (\w+)", 1)
