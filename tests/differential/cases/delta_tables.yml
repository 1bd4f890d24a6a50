writes: true
sql:
  replace_table:
    - &stocked CREATE TABLE t AS SELECT * FROM stock
    - CREATE OR REPLACE TABLE t AS SELECT region, sum(units) AS units FROM deliveries GROUP BY region
    - SELECT * FROM t
  add_column:
    - *stocked
    - ALTER TABLE t ADD COLUMNS (checked DATE COMMENT 'last count' AFTER label)
    - SELECT * FROM t
  rename_and_drop_column:
    - CREATE TABLE t TBLPROPERTIES ('delta.columnMapping.mode' = 'name') AS SELECT * FROM stock
    - ALTER TABLE t RENAME COLUMN label TO title
    - ALTER TABLE t DROP COLUMN cost
    - SELECT * FROM t
  column_default:
    - CREATE TABLE t (id INT, status STRING DEFAULT 'new') TBLPROPERTIES ('delta.feature.allowColumnDefaults' = 'supported')
    - INSERT INTO t (id) VALUES (1)
    - SELECT * FROM t
  clustered_table:
    - CREATE TABLE t CLUSTER BY (region) AS SELECT * FROM stock
    - SELECT region, count(*) AS n FROM t GROUP BY region
  time_travel:
    - *stocked
    - DELETE FROM t WHERE sku > 1
    - SELECT * FROM t VERSION AS OF 0 EXCEPT SELECT * FROM t
  restore:
    - *stocked
    - INSERT OVERWRITE t SELECT * FROM deliveries
    - RESTORE TABLE t TO VERSION AS OF 0
    - SELECT * FROM t
  change_feed:
    - CREATE TABLE t TBLPROPERTIES (delta.enableChangeDataFeed = true) AS SELECT * FROM stock
    - UPDATE t SET units = 1 WHERE sku = 2
    - SELECT sku, units, _change_type, _commit_version FROM table_changes('t', 1)
  view_sees_later_rows:
    - CREATE TABLE t (sku INT, units INT)
    - CREATE VIEW v AS SELECT sum(units) AS units FROM t
    - INSERT INTO t SELECT sku, units FROM stock
    - SELECT * FROM v
  not_null_violated:
    error: DELTA_NOT_NULL_CONSTRAINT_VIOLATED
    run:
      - CREATE TABLE t (sku INT, units INT NOT NULL)
      - INSERT INTO t SELECT sku, units FROM stock
  check_violated:
    error: DELTA_VIOLATE_CONSTRAINT_WITH_VALUES
    run:
      - CREATE TABLE t (sku INT, units INT)
      - ALTER TABLE t ADD CONSTRAINT in_stock CHECK (units > 0)
      - INSERT INTO t SELECT sku, units FROM deliveries
  check_refused_by_existing_rows:
    error: DELTA_NEW_CHECK_CONSTRAINT_VIOLATION
    run:
      - *stocked
      - ALTER TABLE t ADD CONSTRAINT in_stock CHECK (units > 0)
  insert_overflows_decimal:
    error: CAST_OVERFLOW_IN_TABLE_INSERT
    run:
      - CREATE TABLE t (price DECIMAL(4,2))
      - INSERT INTO t SELECT price FROM orders
  insert_too_few_columns:
    error: DELTA_INSERT_COLUMN_ARITY_MISMATCH
    run:
      - CREATE TABLE t (sku INT, label STRING, units INT)
      - INSERT INTO t SELECT sku FROM stock
  varchar_too_long:
    error: DELTA_EXCEED_CHAR_VARCHAR_LIMIT
    run:
      - CREATE TABLE t (label VARCHAR(3))
      - INSERT INTO t SELECT label FROM stock
