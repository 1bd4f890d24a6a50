names have three parts and any case:
  - CREATE CATALOG Shop; CREATE SCHEMA shop.Raw; USE CATALOG SHOP; USE SCHEMA raw
  - CREATE TABLE Orders AS SELECT 1 AS Id; INSERT INTO SHOP.RAW.ORDERS VALUES (2)
  - {sql: "SELECT shop.raw.orders.id, raw.orders.ID, orders.id FROM raw.orders", rows: [[1, 1, 1], [2, 2, 2]]}
  - {sql: "SELECT current_catalog(), current_schema()", rows: [[shop, raw]]}
  - {sql: SHOW TABLES, rows: [[raw, orders, false]]}
  - {sql: SHOW SCHEMAS, rows: [[default], [raw]]}
  - {sql: "SHOW CATALOGS LIKE 'sh*'", rows: [[shop]]}
  - {sql: CREATE TABLE ORDERS (a INT), error: TABLE_OR_VIEW_ALREADY_EXISTS}
  - {sql: CREATE SCHEMA nowhere.s, error: NO_SUCH_CATALOG_EXCEPTION}
  - {sql: CREATE TABLE shop.nowhere.t (a INT), error: SCHEMA_NOT_FOUND}
  - {sql: DROP SCHEMA raw, error: SCHEMA_NOT_EMPTY}
  - DROP CATALOG shop CASCADE PURGE
  - {py: "[path.name for path in home.tables.rglob('*.parquet')]", rows: []}

tables of one name in two schemas can be joined:
  - CREATE SCHEMA a; CREATE SCHEMA b; CREATE TABLE a.t AS SELECT 1 id, 'x' v; CREATE TABLE b.t AS SELECT 1 id, 'y' v
  - {sql: "SELECT a.t.v, b.t.v FROM a.t JOIN b.t ON a.t.id = b.t.id", rows: [[x, y]]}

a CTE hides a table only where it is in scope:
  - CREATE TABLE t AS SELECT 1 AS n
  - {sql: "WITH T AS (SELECT n + 1 AS n FROM t) SELECT n, (SELECT max(n) FROM main.default.t) FROM t", rows: [[2, 1]]}

with column mapping, a column can be called anything:
  - SET spark.databricks.delta.properties.defaults.columnMapping.mode = name
  - py: spark.createDataFrame([("a", 1), ("a", 2)], "k string, amount int").groupBy("k").sum().write.saveAsTable("t")
  - ALTER TABLE t ADD COLUMN `a.b c` STRING; UPDATE t SET `a.b c` = 'x', `sum(amount)` = `sum(amount)` + 1
  - {sql: "SELECT `sum(amount)`, `a.b c` FROM t", rows: [[4, x]]}

temporary views stay live:
  - CREATE TABLE t AS SELECT 1 AS n; CREATE TEMP VIEW inner_view AS SELECT n FROM t
  - CREATE TEMP VIEW outer_view AS SELECT sum(n) AS total FROM INNER_VIEW
  - py: spark.table("t").createOrReplaceTempView("frame"); held = spark.sql("SELECT count(*) FROM t")
  - INSERT INTO t VALUES (2)
  - {sql: "SELECT total, (SELECT count(*) FROM frame) FROM outer_view", rows: [[3, 2]]}
  - {py: held, rows: [[2]]}
  - CREATE OR REPLACE TEMP VIEW inner_view AS SELECT n * 10 AS n FROM t
  - {sql: SELECT * FROM outer_view, rows: [[30]]}
  - {py: "spark.table('frame').where('n > 1').createOrReplaceTempView('frame'); spark.table('frame')", rows: [[2]]}
  - {sql: CREATE OR REPLACE TEMP VIEW inner_view AS SELECT * FROM outer_view, error: RECURSIVE_VIEW}
  - {sql: CREATE VIEW v AS SELECT * FROM frame, error: INVALID_TEMP_OBJ_REFERENCE}

a stored view keeps its namespace and its columns:
  - CREATE SCHEMA s; CREATE TABLE t AS SELECT 1 AS a; CREATE VIEW s.v (first COMMENT 'c') AS SELECT * FROM t
  - USE s; ALTER TABLE default.t ADD COLUMN b INT FIRST
  - {sql: SELECT first FROM v, rows: [[1]]}
  - {sql: DESCRIBE v, rows: [[first, int, c]]}
  - {sql: SHOW VIEWS, rows: [[s, v, false, false]]}
  - {sql: INSERT INTO v VALUES (1), error: EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE}
  - {sql: DROP TABLE v, error: WRONG_COMMAND_FOR_OBJECT_TYPE}
  - ALTER VIEW v AS SELECT 7 AS seven
  - {sql: SELECT seven FROM v, rows: [[7]]}

a stored view keeps its types, unless it is made to follow them:
  - CREATE TABLE t AS SELECT 1 a, 'x' b; CREATE VIEW cast_back AS SELECT * FROM t
  - CREATE VIEW bound WITH SCHEMA BINDING AS SELECT a FROM t; CREATE VIEW follows WITH SCHEMA TYPE EVOLUTION AS SELECT a FROM t
  - CREATE OR REPLACE TABLE t AS SELECT 2.5D a, 7 b
  - {sql: "SELECT *, typeof(a) FROM cast_back", rows: [[2, "7", int]]}
  - {sql: DESCRIBE cast_back, rows: [[a, int, null], [b, string, null]]}
  - {sql: CREATE STREAMING TABLE s AS SELECT * FROM STREAM cast_back; SELECT * FROM s, rows: [[2, "7"]]}
  - {sql: CREATE MATERIALIZED VIEW m AS SELECT sum(a) a FROM cast_back; SELECT * FROM m, rows: [[2]]}
  - {sql: SELECT * FROM bound, error: CANNOT_UP_CAST_DATATYPE}
  - {sql: SELECT * FROM follows, rows: [[2.5]]}
  - ALTER VIEW follows AS SELECT a AS c FROM t
  - CREATE OR REPLACE TABLE t AS SELECT 3Y a, 7 b
  - {sql: "SELECT a, typeof(a) FROM bound", rows: [[3, int]]}
  - {sql: SELECT typeof(c) FROM follows, rows: [[tinyint]]}
  - CREATE OR REPLACE TABLE t AS SELECT 'word' a, 7 b
  - {sql: SELECT a FROM cast_back, error: CAST_INVALID_INPUT}

ALTER VIEW changes how a view follows its query:
  - CREATE TABLE t AS SELECT 1 a; CREATE VIEW v AS SELECT * FROM t; CREATE VIEW w WITH SCHEMA EVOLUTION AS SELECT * FROM t
  - ALTER VIEW v WITH SCHEMA TYPE EVOLUTION; ALTER VIEW w WITH SCHEMA COMPENSATION
  - CREATE OR REPLACE TABLE t AS SELECT 4.5D a, 7 b
  - {sql: SELECT * FROM v, rows: [[4.5]]}
  - {sql: SELECT * FROM w, rows: [[4]]}
  - {sql: ALTER VIEW w WITH SCHEMA BINDING; SELECT * FROM w, error: CANNOT_UP_CAST_DATATYPE}
  - {sql: ALTER VIEW w WITH SCHEMA EVOLUTION; SELECT * FROM w, rows: [[4.5, 7]]}

spark.catalog:
  - CREATE TABLE t (a INT COMMENT 'first', p STRING) PARTITIONED BY (p) COMMENT 'mine'; CREATE TEMP VIEW v AS SELECT 1
  - py: "[(t.name, t.tableType, t.description) for t in spark.catalog.listTables()]"
    rows: [[t, MANAGED, mine], [v, TEMPORARY, null]]
  - {py: "[(c.name, c.dataType, c.isPartition) for c in spark.catalog.listColumns('T')]", rows: [[a, int, false], [p, string, true]]}
  - py: "[[spark.catalog.tableExists(name) for name in ('main.default.T', 'v', 'gone', 'no.such.thing')]]"
    rows: [[true, true, false, false]]
  - {py: "spark.catalog.createDatabase('s'); spark.catalog.setCurrentDatabase('s'); [spark.catalog.currentDatabase()]", rows: [s]}
  - {py: "[spark.catalog.dropTempView('v'), spark.catalog.dropTempView('v')]", rows: [true, false]}
  - {py: "[c.name for c in spark.catalog.listCatalogs('ma*')]", rows: [main]}

SHOW CREATE TABLE makes the same table again:
  - >
    CREATE TABLE t (id BIGINT GENERATED ALWAYS AS IDENTITY (START WITH 5) PRIMARY KEY, code VARCHAR(3) DEFAULT 'x' COMMENT 'it\'s',
    twice BIGINT GENERATED ALWAYS AS (length(code) * 2), CONSTRAINT named CHECK (code <> '')) CLUSTER BY (code) TBLPROPERTIES (a = 'b')
  - py: |
      text = spark.sql("SHOW CREATE TABLE t").first()[0]
      spark.sql("DROP TABLE t"), spark.sql(text)
      [spark.sql("SHOW CREATE TABLE t").first()[0] == text]
    rows: [true]

bound values stay values:
  - CREATE TABLE t (v STRING)
  - py: |
      spark.sql("INSERT INTO IDENTIFIER(:name) VALUES (:v)", {"name": "default.t", "v": "x'); DROP TABLE t; -- \\"})
      spark.sql("SELECT v, ? - ?, ? FROM t", [1, -2, 1.5])
    rows: [["x'); DROP TABLE t; -- \\", 3, 1.5]]
  - {py: "spark.sql('SELECT count(*) FROM {rows}', rows=spark.range(3))", rows: [[3]]}
  - {py: "spark.sql('INSERT INTO t SELECT id FROM {rows}', rows=spark.range(3))", rows: [[3, 3]]}
  - {sql: "SELECT :absent", error: UNBOUND_SQL_PARAMETER}

tables in an expression string are found:
  - CREATE TABLE wanted AS SELECT 2 AS id
  - {py: "spark.range(4).where('id IN (SELECT id FROM wanted)')", rows: [[2]]}

every way to a session gives this one:
  - py: |
      from pyspark.sql import SparkSession
      other = SparkSession.builder.master("local[2]").appName("x").config("my.key", 5).getOrCreate()
      other.stop()
      [[other is spark, SparkSession.getActiveSession() is spark, spark.conf.get("my.key"), spark.range(2).count()]]
    rows: [[true, true, "5", 2]]
  - {py: "spark.conf.get('unknown.key')", error: SQL_CONF_NOT_FOUND}
  - SET TIME ZONE 'Asia/Tokyo'
  - {sql: "SELECT hour(CAST(0 AS TIMESTAMP))", rows: [[9]]}
  - RESET spark.sql.session.timeZone
  - {sql: "SELECT hour(CAST(0 AS TIMESTAMP))", rows: [[0]]}

files have metadata that a star does not show:
  - py: |
      folder = home.volumes / "main/default/v"
      folder.mkdir(parents=True)
      (folder / "a.json").write_text('{"n": 1}')
      files = spark.read.json("/Volumes/main/default/v")
  - {py: "files.where('n > 0').select('*', '_metadata.file_name')", rows: [[1, a.json]]}
  - {py: "files.select('n').withColumn('f', F.col('_metadata.file_name'))", rows: [[1, a.json]]}
  - {py: "[files.select('*', '_metadata').where('_metadata.file_size > 0').columns]", rows: [[n, _metadata]]}
  - {py: "files.select(F.input_file_name().endswith('/v/a.json'))", rows: [[true]]}
  - {sql: "SELECT *, _metadata.file_name FROM json.`/Volumes/main/default/v`", rows: [[1, a.json]]}
  - {sql: "SELECT n, f._metadata.file_size FROM read_files('/Volumes/main/default/v', format => 'json') f", rows: [[1, 8]]}
  - {py: "spark.read.json('/Volumes/main/default/v/gone').count()", error: PATH_NOT_FOUND}
  - py: files.write.option("header", True).csv("/Volumes/main/default/v/out")
  - CREATE TABLE t USING CSV OPTIONS (header true) LOCATION '/Volumes/main/default/v/out'
  - {sql: SELECT n FROM t, rows: [["1"]]}

information_schema:
  - CREATE TABLE t (id INT NOT NULL PRIMARY KEY, price DECIMAL(8,2) COMMENT 'net') COMMENT 'mine'; CREATE VIEW v AS SELECT id FROM t
  - ALTER TABLE t SET TAGS ('tier' = 'gold'); ALTER TABLE t ALTER COLUMN price SET TAGS ('pii'); GRANT SELECT ON SCHEMA default TO ana
  - {sql: "SELECT table_name, table_type, comment FROM information_schema.tables", rows: [[t, MANAGED, mine], [v, VIEW, null]]}
  - sql: SELECT column_name, data_type, full_data_type, is_nullable FROM system.information_schema.columns WHERE table_name = 't'
    rows: [[id, INT, int, "NO"], [price, DECIMAL, "decimal(8,2)", "YES"]]
  - {sql: "SELECT table_name, tag_name, tag_value FROM main.information_schema.table_tags", rows: [[t, tier, gold]]}
  - {sql: "SELECT column_name, tag_name FROM information_schema.column_tags", rows: [[price, pii]]}
  - {sql: "SELECT constraint_name, constraint_type FROM information_schema.table_constraints", rows: [[t_pk, PRIMARY KEY]]}
  - sql: SELECT grantee, privilege_type, inherited_from FROM information_schema.table_privileges WHERE table_name = 't'
    rows: [[ana, SELECT, SCHEMA]]
  - {sql: SELECT * FROM information_schema.tables, as: stranger, rows: []}

a keyword can begin a dotted name:
  - CREATE CATALOG catalog; CREATE SCHEMA catalog.history; USE catalog.history; CREATE TABLE history.t (x DOUBLE DEFAULT .5)
  - {sql: DESCRIBE history.t, rows: [[x, double, null]]}
  - GRANT SELECT ON catalog.history.t TO ana

upkeep statements and names with a version:
  - CREATE TABLE t AS SELECT 1 AS n; DELETE FROM t; REORG TABLE t APPLY (PURGE)
  - {py: "spark.table('main.default.t@v0')", rows: [[1]]}
  - {sql: CACHE TABLE c AS SELECT count(*) AS n FROM t; SELECT n FROM c, rows: [[0]]}
  - {sql: TRUNCATE TABLE t PARTITION (n = 1), error: DELTA_TRUNCATE_TABLE_PARTITION_NOT_SUPPORTED}
  - {sql: DESCRIBE EXTENDED t AS JSON, error: NOT_SUPPORTED}
  - py: |
      from delta import DeltaTable
      from delta.exceptions import ConcurrentAppendException, DeltaConcurrentModificationException
      [issubclass(ConcurrentAppendException, DeltaConcurrentModificationException)]
    rows: [true]
  - {py: "DeltaTable.forName(spark, 't').generate('symlink_format_manifest')", error: NOT_SUPPORTED}

what a statement is given outlasts it:
  - py: |
      spark.sql("CREATE TABLE t (id INT, n INT DEFAULT :n)", {"n": 7})
      spark.sql("CREATE TEMP VIEW v AS SELECT * FROM {rows}", rows=spark.range(1))
  - {sql: INSERT INTO t (id) SELECT id FROM v; SELECT * FROM t, rows: [[0, 7]]}
  - ALTER TABLE t ALTER COLUMN n SET TAGS ('pii' = 'no'); CREATE OR REPLACE TABLE t (id INT)
  - {sql: SELECT * FROM information_schema.column_tags, rows: []}
  - {sql: DECLARE x = 1; SET x = 2, error: UNSUPPORTED_FEATURE.SET_VARIABLE_USING_SET}

LIST shows a volume's files:
  - CREATE VOLUME v
  - py: |
      (home.volumes / "main/default/v/inner").mkdir(parents=True)
      (home.volumes / "main/default/v/a.csv").write_text("abc")
      spark.sql("LIST '/Volumes/main/default/v'").drop("modification_time")
    rows: [[/Volumes/main/default/v/a.csv, a.csv, 3], [/Volumes/main/default/v/inner/, inner/, 0]]
  - {as: ana, sql: LIST '/Volumes/main/default/v', error: INSUFFICIENT_PERMISSIONS}

a temporary view's timestamps stay the instants that they were:
  - CREATE TEMP VIEW v AS SELECT * FROM VALUES (TIMESTAMP '2024-07-01 12:00', TIMESTAMP_NTZ '2024-07-01 12:00') t(a, b)
  - SET TIME ZONE 'Asia/Tokyo'
  - {sql: "SELECT string(a), string(b) FROM v", rows: [["2024-07-01 21:00:00", "2024-07-01 12:00:00"]]}

UNPIVOT takes a stored table:
  - CREATE TABLE t AS SELECT 'a' AS k, 1 AS Nov, int(NULL) AS Dec
  - {sql: "SELECT u.* FROM t UNPIVOT (n FOR month IN (Nov, Dec)) u JOIN t ON u.k = t.k", rows: [[a, Nov, 1]]}
  - sql: SELECT month, n / 2 FROM t UNPIVOT INCLUDE NULLS (n FOR month IN (Nov, Dec))
    rows: [[Nov, 0.5], [Dec, null]]

a table's files have metadata, unless a column has that name:
  - CREATE TABLE t AS SELECT 1 AS n; INSERT INTO t VALUES (2); CREATE TABLE own AS SELECT 'mine' AS _metadata
  - {sql: "SELECT count(DISTINCT _metadata.file_path), min(_metadata.file_size) > 0 FROM t", rows: [[2, true]]}
  - {py: "spark.table('t').where(F.col('_metadata.file_name').endswith('.parquet'))", rows: [[1], [2]]}
  - {sql: SELECT _metadata FROM own, rows: [[mine]]}
  - {sql: SELECT * FROM system.access.audit, error: NOT_SUPPORTED}

a view or a function whose result goes by the time zone is not run in another:
  - CREATE TABLE t AS SELECT TIMESTAMP '2024-01-01 23:30:00' at
  - CREATE VIEW days AS SELECT date(at) day FROM t; CREATE VIEW latest AS SELECT unix_seconds(max(at)) s FROM t
  - CREATE FUNCTION hour_of(at TIMESTAMP) RETURN hour(at); CREATE FUNCTION twice(n INT) RETURN 2 * n
  - SET TIME ZONE 'Asia/Tokyo'
  - {sql: SELECT * FROM days, error: NOT_SUPPORTED}
  - {sql: CREATE MATERIALIZED VIEW m AS SELECT * FROM days, error: NOT_SUPPORTED}
  - {sql: CREATE STREAMING TABLE s AS SELECT * FROM STREAM days, error: NOT_SUPPORTED}
  - {sql: SELECT hour_of(at) FROM t, error: NOT_SUPPORTED}
  - {sql: "SELECT s, twice(2) FROM latest", rows: [[1704151800, 4]]}
  - {sql: DESCRIBE days, rows: [[day, date, null]]}
  - {sql: ALTER VIEW days AS SELECT day(at) day FROM t; SELECT * FROM days, rows: [[2]]}

stored values of unusual types in a filter and a default:
  - CREATE TABLE t AS SELECT n, parse_json('{"a":1}') v FROM VALUES 0Y, -128Y, -3Y t(n)
  - {sql: "SELECT count(*), max(coalesce(v:b, 'x')::string) FROM t WHERE cast(n AS BOOLEAN)", rows: [[2, x]]}
