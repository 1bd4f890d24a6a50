a column's collation decides what a statement matches:
  - CREATE TABLE t (id INT, s STRING COLLATE UTF8_LCASE) TBLPROPERTIES (delta.enableChangeDataFeed = true)
  - INSERT INTO t VALUES (1, 'Abc'); INSERT INTO t VALUES (2, 'abc'); INSERT INTO t VALUES (3, 'd')
  - {sql: DESCRIBE t, rows: [[id, int, null], [s, string collate UTF8_LCASE, null]]}
  - {sql: SELECT id FROM t WHERE s = 'ABC' ORDER BY id, rows: [[1], [2]]}
  - {sql: SELECT id FROM t WHERE s > 'C', rows: [[3]]}
  - {sql: SELECT id FROM t WHERE s LIKE 'D%', rows: [[3]]}
  - {sql: UPDATE t SET s = 'ABC' WHERE s = 'aBC' AND id = 1, rows: [[1]]}
  - {sql: "SELECT s FROM table_changes('t', 4) ORDER BY _change_type", rows: [[ABC], [Abc]]}
  - MERGE INTO t USING (SELECT 'D' COLLATE UTF8_LCASE s) n ON t.s = n.s WHEN MATCHED THEN UPDATE SET id = 9
  - {sql: DELETE FROM t WHERE s IN ('aBc'); SELECT * FROM t, rows: [[9, d]]}

a collation is copied, changed, and kept by views and functions:
  - CREATE TABLE t AS SELECT s COLLATE UNICODE_CI s FROM VALUES 'a', 'A' v(s); CREATE VIEW v AS SELECT s FROM t
  - {sql: SELECT count(DISTINCT s) FROM v, rows: [[1]]}
  - CREATE FUNCTION is_a(x STRING COLLATE UTF8_LCASE) RETURN x = 'A'
  - {sql: "SELECT is_a('a')", rows: [[true]]}
  - {sql: ALTER TABLE t ALTER COLUMN s TYPE STRING; SELECT count(DISTINCT s) FROM t, rows: [[2]]}
  - {sql: "CREATE TABLE p (s STRING COLLATE UTF8_LCASE, n INT) PARTITIONED BY (s)", error: DELTA_INVALID_PARTITION_COLUMN_TYPE}
  - {sql: "CREATE TABLE m (m MAP<STRING COLLATE UTF8_LCASE, INT>)", error: DELTA_UNSUPPORTED_DATA_TYPES}

refreshes group under a collation, and see a change of case:
  - CREATE TABLE t (id INT, s STRING COLLATE UTF8_LCASE); INSERT INTO t VALUES (1, 'a'), (2, 'b')
  - CREATE MATERIALIZED VIEW copy AS SELECT * FROM t
  - CREATE MATERIALIZED VIEW counts AS SELECT lower(s) s, count(*) n FROM t GROUP BY t.s
  - CREATE MATERIALIZED VIEW by_icu AS SELECT count(*) n FROM t GROUP BY s COLLATE UNICODE_CI
  - CREATE STREAMING TABLE once AS SELECT DISTINCT s FROM STREAM t
  - INSERT INTO t VALUES (3, 'A'), (4, 'c')
  - {sql: REFRESH STREAMING TABLE once; SELECT * FROM once ORDER BY s, rows: [[a], [b], [c]]}
  - UPDATE t SET s = 'B' WHERE id = 2
  - {sql: REFRESH MATERIALIZED VIEW copy; SELECT s FROM copy ORDER BY id, rows: [[a], [B], [A], [c]]}
  - {sql: REFRESH MATERIALIZED VIEW counts; SELECT * FROM counts ORDER BY s, rows: [[a, 2], [b, 1], [c, 1]]}
  - {sql: REFRESH MATERIALIZED VIEW by_icu; SELECT * FROM by_icu ORDER BY n, rows: [[1], [1], [2]]}
  - {sql: CREATE STREAMING TABLE icu AS SELECT DISTINCT s COLLATE UNICODE_CI s FROM STREAM once, error: NOT_SUPPORTED}
